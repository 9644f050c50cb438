"""What the data says of its instances besides their features: to colour, filter and group by."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import check_choice
from milviz.data.bags import Bags, text_array
from milviz.data.labels import class_names, outcomes_of
from milviz.data.split import CONCEPT, Split
from milviz.experiment.cell_types import cell_type_columns
from milviz.io.numbers import MISSING as MISSING_WORDS
from milviz.io.roles import origin_of

MISSING = "(missing)"
SIDE, LABEL, BAG, SIZE, TEXT = "side", "bag label", "bag", "bag size", "text"
KEY = "true key"
_FEW_NUMBERS = 12  # up to here, numbers are taken for categories
_QUANTILES = np.linspace(0, 1, 6)

_Reader = Callable[[], Array]


@dataclass(frozen=True, eq=False)
class Column:
    """Over the rows of a split.

    Attributes
    ----------
    values : the distinct values in order: floats for a measurement, or else texts.
    codes : (rows,) positions in ``values``, and −1 where a value is missing.
    """

    values: Array
    codes: Array

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind == "f"

    def levels(self, most: int, weights: Array | None = None) -> tuple[list[str], Array]:
        """Names for a few groups of rows, and each row's group.

        A measurement is cut at its quintiles. Of texts, the ``most`` commonest keep their names.
        Rows count by their ``weights``.
        """
        known = self.codes >= 0
        weights = None if weights is None else weights[known]
        counts = np.bincount(self.codes[known], weights, len(self.values))
        if self.is_numeric:
            # Each value's share of the way through the rows, at its own middle.
            way = (counts.cumsum() - counts / 2) / (counts.sum() or 1)
            groups = np.unique(np.digitize(way, _QUANTILES[1:-1]), return_inverse=True)[1]
            parts = (self.values[groups == group] for group in range(groups.max() + 1))
            names = [" to ".join(dict.fromkeys(map(_short, part[[0, -1]]))) for part in parts]
        else:
            kept = np.sort(np.argsort(-counts, kind="stable")[:most])
            kept = kept[counts[kept] > 0]
            groups = np.full(len(counts), len(kept))
            groups[kept] = range(len(kept))
            names = [*self.values[kept], f"({np.count_nonzero(counts) - len(kept):,} more)"]
        return [*names, MISSING], np.append(groups, len(names))[self.codes]


def column_names(split: Split) -> list[str]:
    """The site first, then the user's other columns, then what every set of bags has."""
    own = dict.fromkeys(name for bags in split.sides.values() for name in _readers(bags))
    last = (LABEL, KEY, SIZE, BAG, TEXT)
    return [*(name for name in own if name not in last), SIDE, *(n for n in last if n in own)]


def column(split: Split, name: str) -> Column:
    check_choice("column", name, column_names(split))
    if name == SIDE:
        is_test = np.arange(split.n_rows) >= split.train.n_instances
        return Column(text_array(split.sides), is_test.astype(int))
    parts = [
        _readers(bags).get(name, partial(np.full, bags.n_instances, np.nan))()
        for bags in split.sides.values()
    ]
    is_mixed = any(part.dtype.kind not in "fiu" for part in parts)
    codes, cells = pd.factorize(np.concatenate(parts, dtype=object if is_mixed else None))
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    is_number = np.isfinite(numbers)
    # Sites, groups, ids and cell types are names, even if they are numbers.
    is_own = any(name in map(_own_name, bags.columns) for bags in split.sides.values())
    is_measured = is_own and name not in cell_type_columns(split.train)
    is_outcome = name == LABEL and split.train.outcome is not None
    if name == SIZE or is_outcome or (is_measured and is_number.sum() > _FEW_NUMBERS):
        others = {str(cell).lower().lstrip("-") for cell in cells[~is_number]}
        if others <= MISSING_WORDS | {"inf"}:
            order, values = pd.factorize(np.where(is_number, numbers, np.nan), sort=True)
            return Column(values, np.append(order, -1)[codes])
    texts = [_spelt(cell) for cell in cells.tolist()]
    values = sorted(set(texts) - {""}, key=None if name == TEXT else _natural)
    place = {text: i for i, text in enumerate(values)}
    return Column(text_array(values), np.array([*(place.get(t, -1) for t in texts), -1])[codes])


def _readers(bags: Bags) -> dict[str, _Reader]:
    """Nothing is read until it is asked for: a set of slides has millions of rows."""

    def spread(values: Array) -> Array:
        return np.repeat(values, bags.sizes)

    def category(j: int) -> Array:
        codes = np.nan_to_num(bags.instances[:, j], nan=-1).astype(int)
        return text_array([*bags.schema.categories[j], ""])[codes]

    labels = outcomes_of if bags.outcome else class_names
    ours = {LABEL: lambda: spread(labels(bags)), SIZE: lambda: spread(bags.sizes)}
    ours[BAG] = lambda: spread(bags.ids)
    if (texts := bags.texts) is not None:
        ours[TEXT] = lambda: texts
    if (is_key := bags.instance_labels) is not None:
        ours[KEY] = lambda: text_array(["no", "yes"])[is_key.astype(int)]
    own: dict[str, _Reader] = {}
    if bags.sites is not None:
        own[_role_name(bags, "site")] = partial(spread, bags.sites)
    own |= {name: partial(np.asarray, values) for name, values in bags.columns.items()}
    own |= {bags.feature_names[j]: partial(category, j) for j in bags.schema.categories}
    if bags.groups is not None:
        own[_role_name(bags, "group")] = partial(spread, bags.groups)
    return {_own_name(name): read for name, read in own.items()} | ours


def _own_name(name: str) -> str:
    return f"{name} (yours)" if name in (SIDE, LABEL, BAG, SIZE, TEXT, KEY) else name


def _role_name(bags: Bags, role: str) -> str:
    """What the user's file calls the column with that role."""
    return next((name for _, name, its in origin_of(bags).roles if its == role), role)


def caption(name: str) -> str:
    """A column's name on a page."""
    return "sub-concept" if name == CONCEPT else name


def _spelt(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _short(number: float) -> str:
    return f"{number:.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def _natural(text: str) -> tuple[str, str]:
    """So that site 2 comes before site 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text
