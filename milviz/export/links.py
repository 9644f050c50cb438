"""A sample's shift and settings as the query of a URL, and back."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any
from urllib.parse import urlencode

from milviz._utils.errors import InputError, check_choice
from milviz.data.split import Shift
from milviz.experiment.controls import CONTROLS, changed
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup, positive_classes
from milviz.experiment.recipe import Recipe
from milviz.models.methods import FITTED

# A field that shares its name with a setting of MIKI gets a prefix.
_SHIFT_FIELDS = {
    "shift_" * (part.name in CONTROLS) + part.name: part.name for part in fields(Shift)
}


def query_for(recipe: Recipe) -> str:
    """For a recipe on a sample."""
    shift = recipe.shift.changes() if recipe.shift else {}
    values = {key: shift[name] for key, name in _SHIFT_FIELDS.items() if name in shift}
    if recipe.shift and not recipe.is_drawn:
        values["own_split"] = False
    values |= dict(recipe.settings) | {"positive": recipe.positive}
    if recipe.method != Setup.method:
        values["method"] = recipe.method
    compact = {name: json.dumps(value, separators=(",", ":")) for name, value in values.items()}
    return urlencode({"sample": recipe.sample} | compact, safe=",")


def from_query(query: Mapping[str, str]) -> tuple[Dataset, Setup]:
    """Names that are no setting are passed over, since other tools add their own to links."""
    values = {
        name: _parsed(text)
        for name, text in query.items()
        if name in (*_SHIFT_FIELDS, *CONTROLS, "positive", "method", "own_split")
    }
    settings = {name: _checked(name, value) for name, value in values.items() if name in CONTROLS}
    try:
        shift = Shift(**{name: values[key] for key, name in _SHIFT_FIELDS.items() if key in values})
        positive = values.get("positive", [])
        names = tuple(
            str(name) for name in (positive if isinstance(positive, list) else [positive])
        )
        hash(shift)
    except (TypeError, ValueError) as error:
        raise InputError(f"The link's shift is not valid: {error}") from None
    check_choice("The link's method", method := str(values.get("method", Setup.method)), FITTED)
    dataset = Dataset.from_sample(query["sample"])
    own_split = values.get("own_split") is not False
    setup = Setup(shift, own_split, names, changed(settings)).with_method(method)
    positive_classes(dataset, setup)  # a class that the sample lacks is refused, not passed over
    return dataset, setup


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _checked(name: str, value: Any) -> Any:
    control = CONTROLS[name]
    if control.kind is str:
        check_choice(name, value, control.choices)
        return value
    if control.kind is float and type(value) is int:
        value = float(value)
    low, high = control.bounds
    is_of_kind = type(value) is control.kind
    if not (is_of_kind and low <= value <= high):
        wanted = "true or false" if control.kind is bool else f"a number from {low:g} to {high:g}"
        raise InputError(f"The link's {name} must be {wanted}, not {value!r}.")
    return value
