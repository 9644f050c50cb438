"""Finding the bag and its label from the values alone, where names do not tell."""

import re

import numpy as np

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz.io.column import Column
from milviz.io.numbers import is_missing
from milviz.io.table import Table

MOST_CLASSES = 100
ENOUGH_ROWS = 20  # for a column's being all different, or counting up, to mean something
# Where published files keep these columns, the likeliest order first.
_ORDERS = (
    {"instance": 0, "bag": 1, "label": 2},
    {"instance": 0, "label": 1, "bag": 2},
    {"label": 0, "bag": 1},
    {"bag": 0, "label": 1},
    {"bag": 0, "label": -1},
    {"bag": -2, "label": -1},
    {"label": -2, "bag": -1},
)
# How well a column of labels bears out a column of bags, the best first.
_IN_RUNS, _SCATTERED, _MOSTLY, _UNPROVEN, _WEAK = range(5)


def find_bag_and_label(table: Table, free: list[int]) -> dict[int, str]:
    """The usual order that the values bear out best. Whole-number features can look like either."""
    if len(free) > 2 and table.is_blank(free[0]) and not table.is_blank(free[1]):
        rest = find_bag_and_label(table, free[1:])  # a margin, or else labels that were left blank
        if any(rest[j] == "label" and table.column(j).n_classes == 2 for j in rest):
            return rest
    found = []
    for order in (order for order in _ORDERS if len(order) < len(free)):
        columns = {role: table.column(free[k]) for role, k in order.items()}
        if (doubt := _doubt(order, **columns)) is not None:
            found.append((doubt, {free[k]: role for role, k in order.items()}))
    # With a row for each value and no label, it is more likely a table that has no bags.
    first = table.column(free[0]) if len(free) > 1 else None
    if first and first.is_discrete and (first.rows_a_value > 1 or table.n_rows == 1):
        found.append((_UNPROVEN, {free[0]: "bag"}))
    return min(found, key=lambda pair: pair[0], default=(0, {}))[1]


def _doubt(
    order: dict[str, int], bag: Column, label: Column, instance: Column | None = None
) -> int | None:
    if not bag.is_discrete or (order["bag"] and bag.n_classes < len(bag.values)):
        return None
    if instance is not None and not _names_rows(instance, bag):
        return None
    if fits_as_label(label, bag):
        if bag.rows_a_value == 1:
            return _UNPROVEN if order["bag"] >= 0 and not instance else None
        is_exact = agreement(label, bag) == 1
        if is_exact and is_in_runs(bag):
            return _IN_RUNS
        if order["bag"] < 0 and not (is_exact and bag.rows_a_value > 1.5):
            return _WEAK
        return _SCATTERED if is_exact else _MOSTLY
    if min(order.values()) < 0 or not label.is_discrete or (instance and bag.is_numeric):
        return None
    if order["label"] == 0 and label.is_numeric and bag.rows_a_value == 1:
        return _UNPROVEN if label.n_classes <= 2 and bag.is_numeric else None
    # Test bags may have one label or none. But a constant 0 may be a rare word's count.
    is_count = order["label"] > 0 and label.parsed == [0]
    is_mixed = label.n_classes == 2 and not agreement(label, bag)
    is_mixed &= order["label"] > 0 or _has_label_values(bag)
    return _UNPROVEN if _has_label_values(label) and not (is_count or is_mixed) else None


def _names_rows(instance: Column, bag: Column) -> bool:
    is_id = instance.is_discrete and (instance.rows_a_value == 1 or not instance.is_numeric)
    return is_id and len(instance.values) > len(bag.values) and instance.is_unique_within(bag)


def is_in_runs(bag: Column) -> bool:
    """Whether each value's rows lie together, as those of a feature seldom do."""
    return bool((np.diff(bag.codes) >= 0).all())


def counts_rows(numbers: Array, bag_codes: Array) -> bool:
    """Whether the numbers count up by one: through the file, or afresh in each bag."""
    if len(numbers) > 1 and (np.diff(np.sort(numbers)) == 1).all():
        return True
    order = np.lexsort((numbers, bag_codes))
    place = np.arange(len(order)) - np.searchsorted(bag_codes[order], bag_codes[order])
    return bool(place.any()) and any((numbers[order] == place + k).all() for k in (0, 1))


def counting_columns(matrix: Matrix, bag_codes: Array) -> list[int]:
    """The columns that count the rows. Only those that start so are read in full."""
    if len(bag_codes) < ENOUGH_ROWS:
        return []
    top = to_dense(matrix[:ENOUGH_ROWS])
    is_new_bag = np.diff(bag_codes[:ENOUGH_ROWS])[:, None] != 0
    suspects = ((np.diff(top, axis=0) == 1) | (is_new_bag & (top[1:] <= 1))).all(axis=0)
    suspects = np.flatnonzero(suspects)[:20].tolist()
    return [j for j in suspects if counts_rows(to_dense(matrix[:, [j]]).ravel(), bag_codes)]


def marks_keys(column: Column, bag: Column, label: Column) -> bool:
    """Whether a column of 0 and 1 has a 1 in exactly the bags of one class."""
    numbers = column.numbers()
    if not np.isin(numbers, (-1, 0, 1)).all():
        return False
    has_key = np.bincount(bag.codes, numbers > 0) > 0
    classes = label.codes[bag.first_rows]
    pairs = set(zip(has_key.tolist(), classes.tolist(), strict=True))
    return len(pairs) == len(set(classes)) == len(set(has_key))


def agreement(label: Column, bag: Column) -> float:
    """The share of bags with several rows that have one label."""
    values = label.numbers() if label.is_numeric else label.codes  # 1 and 1.0 agree
    odd = values != values[bag.first_rows][bag.codes]
    odd &= ~np.array([is_missing(value) for value in label.values])[label.codes]
    several = int(np.count_nonzero(np.bincount(bag.codes) > 1))
    return 1 - len(np.unique(bag.codes[odd])) / max(1, several)


def _has_label_values(column: Column) -> bool:
    known = {value for value in column.values if not is_missing(value)}
    if column.is_numeric:
        return all(x != x or x in (-1, 0, 1) for x in column.parsed)
    return len(known) <= 2 and not any(re.search(r"\d", value) for value in known)


def fits_as_label(label: Column, bag: Column) -> bool:
    """A few bags may disagree: that is then reported, not read in some other way."""
    if not label.is_discrete or not 2 <= label.n_classes <= min(MOST_CLASSES, len(bag.values)):
        return False
    if bag.rows_a_value == 1 or label.n_classes == len(bag.values):
        return _has_label_values(label) and agreement(label, bag) == 1
    return agreement(label, bag) >= (0.5 if _has_label_values(label) else 0.9)


def find_instance_columns(table: Table, roles: dict[int, str], free: list[int]) -> dict[int, str]:
    """An instance id straight after the bag and label, and an instance label after that."""
    at = {role: table.column(j) for j, role in roles.items() if role in ("bag", "label")}
    if len(free) < 2 or "instance" in roles.values() or free[0] > 2:
        return {}
    column, may_have_keys = table.column(free[0]), "instance_label" not in roles.values()
    may_have_keys &= len(free) > 2 and "label" in at
    has_keys = may_have_keys and marks_keys(table.column(free[1]), at["bag"], at["label"])
    if column.is_numeric:
        is_id = (has_keys or table.n_rows >= 12) and counts_rows(column.numbers(), at["bag"].codes)
    else:
        pairs = zip(column.values, column.parsed, strict=True)
        names = sum(" " not in value and number is None for value, number in pairs)
        is_id = len(column.values) == table.n_rows < 2 * names
    return dict(zip(free, ("instance", "instance_label")[: is_id * (1 + has_keys)], strict=False))
