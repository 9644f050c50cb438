"""Which data and choices made a result, and how others differ from them, in words."""

from collections.abc import Hashable
from typing import Any

from milviz.experiment import design
from milviz.experiment.controls import CONTROLS, changed
from milviz.experiment.design import Dataset, Setup

SHIFT_LABELS = {
    "strength": "Shift strength",
    "train_mix": "Training mix",
    "test_mix": "Test mix",
    "test_positive_share": "Share of positive test bags",
    "drift": "Drift of the keys",
    "background": "Shift of the background",
    "train_keys": "Most keys in a training bag",
    "test_keys": "Most keys in a test bag",
    "by": "Split by",
    "n_concepts": "Sub-concepts to find",
    "test_share": "Share of test bags",
    "seed": "Shift's seed",
}


def content_key(dataset: Dataset, setup: Setup) -> Hashable:
    """Equal for two sets of inputs exactly when they make the same run."""
    return design.split_key(dataset, setup), repr(sorted(changed(setup.settings).items()))


def described(dataset: Dataset, setup: Setup) -> str:
    """The data, the sides, the positive class, and whatever is not at its default."""
    choices = _choices(dataset, setup)
    usual = _choices(dataset, Setup(own_split=setup.own_split, test_site=setup.test_site))
    unusual = [
        f"{label}: {value}"
        for label, value in choices.items()
        if value != usual[label] or label in ("Positive class", "Shift strength")
    ]
    defaults = [] if changed(setup.settings) else ["default settings"]
    return " · ".join([_source(dataset, setup), *unusual, *defaults])


def differences(then: tuple[Dataset, Setup], now: tuple[Dataset, Setup]) -> list[str]:
    """What changed. Under other data, the choices are not compared."""
    if _source(*then) != _source(*now):
        return [f"the data became {_source(*now)}"]
    before, after = _choices(*then), _choices(*now)
    found = [
        f"“{label}” went from {before[label]} to {value}"
        for label, value in after.items()
        if value != before.get(label, value)
    ]
    (old, _), (new, _) = then, now
    for name, was, is_now in zip(
        (new.name, _test_name(new)), old.fingerprint[1:], new.fingerprint[1:], strict=True
    ):
        if was != is_now and was and is_now:
            found.append(f"{name} has other content, or its columns are read differently")
    return found


def origin_of_sides(dataset: Dataset, setup: Setup) -> str:
    if setup.test_site is not None:
        return f"with site {setup.test_site} as the test side"
    if design.keeps_own_split(dataset, setup):
        return "as your files give them"
    if setup.shift.is_plain:
        return "drawn at random, with no shift"
    return f"with an artificial shift of strength {setup.shift.strength:g}"


def _source(dataset: Dataset, setup: Setup) -> str:
    if setup.test_site is not None:
        return f"{dataset.name}, tested on site {setup.test_site}"
    if not design.keeps_own_split(dataset, setup):
        how = "at random" if setup.shift.is_plain else "by a shift"
        return dataset.name if dataset.world else f"{dataset.name}, split {how}"
    if dataset.test is None:
        return f"{dataset.name}, with its own split"
    return f"{dataset.name} (training) and {_test_name(dataset)} (test)"


def _test_name(dataset: Dataset) -> str:
    return dataset.test_name or "".join(dataset.files[1:]) or "your test bags"


def _choices(dataset: Dataset, setup: Setup) -> dict[str, str]:
    """By the labels that their controls have."""
    values: dict[str, Any] = {
        "Positive class": " + ".join(map(str, design.positive_classes(dataset, setup)))
    }
    if dataset.world or design.needs_splitting(dataset, setup):
        values |= {label: getattr(setup.shift, name) for name, label in SHIFT_LABELS.items()}
    for name, control in CONTROLS.items():
        values[control.label] = setup.settings.get(name, control.default)
    return {label: _worded(value) for label, value in values.items()}


def _worded(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "default", True: "on", False: "off"}[value]
    if isinstance(value, tuple):
        return "/".join(map(_worded, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
