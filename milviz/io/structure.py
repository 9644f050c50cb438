"""What values alone tell: which columns could be labels, which count, and the usual orders."""

import re

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz.io.column import Column
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.table import Table
from milviz.io.values import label_values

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
_IN_RUNS, _SCATTERED, _MOSTLY, _UNPROVEN = range(4)


def usual_orders(table: Table, free: list[int]) -> list[dict[str, int]]:
    """Role → column, for each of the orders that the values bear out best."""
    if len(free) > 2 and table.is_blank(free[0]) and not table.is_blank(free[1]):
        rest = usual_orders(table, free[1:])  # a margin, or else labels that were left blank
        if any("label" in order and table.column(order["label"]).n_classes == 2 for order in rest):
            return rest
    found: dict[int, list[dict[str, int]]] = {}
    for order in (order for order in _ORDERS if len(order) < len(free)):
        columns = {role: table.column(free[k]) for role, k in order.items()}
        if (doubt := _doubt(order, **columns)) is not None:
            found.setdefault(doubt, []).append({role: free[k] for role, k in order.items()})
    first = table.column(free[0]) if len(free) > 1 else None
    if first and first.is_discrete and (first.rows_a_value > 1 or table.n_rows == 1):
        found.setdefault(_UNPROVEN, [{"bag": free[0]}])
    best = min(found, default=_UNPROVEN)
    orders = found.get(best, [])[: 1 if best == _UNPROVEN else None]
    return [_with_instances(table, order, free) for order in orders]


def _doubt(
    order: dict[str, int], bag: Column, label: Column, instance: Column | None = None
) -> int | None:
    is_leading = min(order.values()) >= 0
    if not (bag.is_discrete and label.is_discrete):
        return None
    if order["bag"] and bag.n_classes < len(bag.values):
        return None
    if instance is not None and not _names_rows(instance, bag):
        return None
    if fits_as_label(label, bag):
        if bag.rows_a_value == 1:
            return _UNPROVEN if order["bag"] >= 0 and not instance else None
        if agreement(label, bag) < 1:
            return _MOSTLY if order["bag"] >= 0 else None
        if is_in_runs(bag):
            return _IN_RUNS
        return _SCATTERED if order["bag"] >= 0 or bag.rows_a_value > 1.5 else None
    # Test bags may have one label or none. But a constant 0 may be a rare word's count.
    is_one = label.n_classes < 2 and _has_label_values(label)
    is_count = order["label"] > 0 and label.parsed == [0]
    is_fit = is_leading and not (instance and bag.is_numeric)
    return _UNPROVEN if is_one and is_fit and not is_count else None


def _names_rows(instance: Column, bag: Column) -> bool:
    is_id = instance.is_discrete and (instance.rows_a_value == 1 or not instance.is_numeric)
    return is_id and len(instance.values) > len(bag.values) and instance.is_unique_within(bag)


def _with_instances(table: Table, order: dict[str, int], free: list[int]) -> dict[str, int]:
    """An instance id may follow the bag and the label, and the instances' labels may follow it."""
    free = [j for j in free if j not in order.values()]
    if len(free) < 2 or "instance" in order or free[0] > 2:
        return order
    column, after, bag = (table.column(j) for j in (*free[:2], order["bag"]))
    has_keys = len(free) > 2 and "label" in order
    has_keys = has_keys and marks_keys(after, bag, table.column(order["label"]))
    if column.is_numeric:
        is_id = (has_keys or table.n_rows >= 12) and counts_rows(column.numbers(), bag.codes)
    else:
        is_id = column.rows_a_value == 1 and not any(" " in value for value in column.values)
        is_id = is_id and 2 * column.parsed.count(None) > table.n_rows
    roles = ("instance", "instance_label")[: is_id * (1 + has_keys)]
    return order | dict(zip(roles, free, strict=False))


def marks_keys(column: Column, bag: Column, label: Column) -> bool:
    """Whether a column of 0 and 1 has a 1 in exactly the bags of one class."""
    has_key = np.bincount(bag.codes, column.numbers() > 0) > 0
    pairs = set(zip(has_key, label.codes[bag.first_rows], strict=True))
    is_flag = bool(np.isin(column.numbers(), (-1, 0, 1)).all())
    return is_flag and len(pairs) == len(label.values) == len(set(has_key))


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
    """The columns that count the rows. The largest bag shows which are worth reading."""
    if len(bag_codes) < ENOUGH_ROWS:
        return []
    rows = np.flatnonzero(bag_codes == np.bincount(bag_codes).argmax())
    own = np.sort(to_dense(matrix[rows[:100] if len(rows) > 1 else np.arange(ENOUGH_ROWS)]), axis=0)
    is_likely = (np.diff(own, axis=0) >= 1).all(axis=0) & (own % 1 == 0).all(axis=0)
    spans = np.where(is_likely, own[-1] - own[0], np.inf)
    suspects = [j for j in np.argsort(spans)[:20].tolist() if spans[j] < len(bag_codes)]
    return [j for j in suspects if counts_rows(to_dense(matrix[:, [j]]).ravel(), bag_codes)]


def copies_of(bag: Column, matrix: Matrix) -> list[int]:
    """The columns that repeat a bag's number."""
    if len(bag.values) < ENOUGH_BAGS or not bag.is_numeric:
        return []
    ids = bag.numbers()[:, None]
    suspects = np.flatnonzero((to_dense(matrix[:ENOUGH_ROWS]) == ids[:ENOUGH_ROWS]).all(axis=0))
    return suspects[(to_dense(matrix[:, suspects]) == ids).all(axis=0)].tolist()


def agreement(label: Column, bag: Column) -> float:
    """The share of bags with several rows that have one label, however it is spelt."""
    codes = pd.factorize(np.array(label_values(label, []), dtype=object))[0][label.codes]
    odd = (codes != codes[bag.first_rows][bag.codes]) & (codes >= 0)
    several = int(np.count_nonzero(np.bincount(bag.codes) > 1))
    return 1 - len(np.unique(bag.codes[odd])) / max(1, several)


def _has_label_values(column: Column) -> bool:
    if column.is_numeric:
        return all(x != x or x in (-1, 0, 1) for x in column.parsed)
    return column.n_classes <= 2 and not re.search(r"\d", "".join(column.values))


def fits_as_label(label: Column, bag: Column) -> bool:
    """A few bags may disagree: that is then reported, not read in some other way."""
    if not label.is_discrete or not 2 <= label.n_classes <= min(MOST_CLASSES, len(bag.values)):
        return False
    if bag.rows_a_value == 1 or label.n_classes == len(bag.values):
        return _has_label_values(label) and agreement(label, bag) == 1
    return agreement(label, bag) >= (0.5 if _has_label_values(label) else 0.9)
