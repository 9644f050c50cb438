"""The rules for ids with one value in each bag: a group if a few bags each share them."""

import re
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.stats import binom, poisson

from milviz._utils.arrays import Array
from milviz.io.column import Column
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.plan import Plan
from milviz.io.roles import may_name_id, names_covariate, suggested_role
from milviz.io.values import holds_dates, label_values, side_values

Key = TypeVar("Key")

_LEAST_IDS = 10  # fewer values are sites, stages or the like
_CHANCE = 0.001
_CLEAR, _WORDS, _NUMBERS = range(3)  # how surely a column is an id


def find_group(plan: Plan) -> None:
    table, bag, label = plan.table, plan.bag, plan.column("label")
    for j in plan.named("group"):
        column = table.column(j)
        is_label = label is not None and np.array_equal(column.codes, table.column(label).codes)
        is_label = is_label and len(bag.values) >= ENOUGH_BAGS
        if plan.column("group") is None and column.is_constant_within(bag) and not is_label:
            plan.give(j, "group", "was taken as the group of each bag")
    if plan.column("group") is None and plan.like is None:
        columns = [j for j in _left(plan) if not table.beside.get(j)]
        cells = {j: (table.names[j], table.column(j).texts[bag.first_rows]) for j in columns}
        if (j := likely_group(cells, _training_labels(plan) if cells else None)) is not None:
            why = "holds ids that a few bags each share, and those bags stay on one side of a split"
            plan.put_aside(j, why, "group")


def find_ids_of_bags(plan: Plan) -> None:
    """Other ids are no features. Where whole numbers may be ids or measurements, the user says."""
    table, bag, group = plan.table, plan.bag, plan.column("group")
    n_ids = {len(bag.values), len(bag.values if group is None else table.column(group).values)}
    for j in (j for j in _left(plan) if j not in table.beside and bag.rows_a_value >= 1.5):
        column, name = table.column(j), table.names[j]
        is_twin = column.n_classes in n_ids and column.n_classes >= ENOUGH_BAGS
        is_shared = _is_shared(Column(column.texts[bag.first_rows]))
        may_ask = column.is_numeric and table.has_header and plan.like is None
        if not ((is_twin or is_shared) and _may_be_id(name, column)):
            continue
        if may_name_id(name):
            plan.put_aside(j, "is named like an id")
        elif is_twin and not column.is_numeric:
            plan.put_aside(j, "has another value in each bag or group")
        elif may_ask and (is_twin or group is None) and _may_be_serial(column):
            said = f"Column {name!r} may be an id or a measurement. Give it one of those roles."
            raise plan.question(said, "display" if is_twin else "group", [j], "numeric")


def _left(plan: Plan) -> list[int]:
    """The columns without a role that have exactly one value in each bag."""
    free = (j for j in plan.of_bags if j not in plan.roles)
    return [j for j in free if plan.table.column(j).is_constant_within(plan.bag)]


def likely_group(columns: Mapping[Key, tuple[str, Array]], labels: Array | None) -> Key | None:
    """``columns`` has names, and a cell for each bag. ``labels`` has None for a test bag's.

    Of clear ids that nest, as blocks within patients, the outer one wins. Otherwise the one with
    most values does, since a patient's age or town is shared as widely as the patient's id.
    """
    cells = {key: Column(values) for key, (_, values) in columns.items()}
    doubts = {key: _doubt(columns[key][0], cells[key], labels) for key in columns}
    ranks = {key: (d, -len(cells[key].values)) for key, d in doubts.items() if d is not None}
    best = None
    for key in sorted(ranks, key=ranks.__getitem__):
        if best is None or (doubts[key] == _CLEAR and cells[key].is_constant_within(cells[best])):
            best = key
    return best


def _may_be_id(name: str, column: Column) -> bool:
    is_other = suggested_role(name) in ("site", "display", "text", "label", "label-like")
    is_prose = np.mean([len(value.split()) for value in column.values]) >= 4
    is_measured = not column.is_discrete or (names_covariate(name) and not may_name_id(name))
    return not (is_other or is_prose or is_measured or holds_dates(column, as_numbers=False))


def _is_shared(column: Column) -> bool:
    """Whether a cell for each bag has many values, which a few bags each share."""
    counts = np.bincount(column.codes)[column.is_known]
    n_ids, n_bags = len(counts), counts.sum()
    return n_ids >= _LEAST_IDS and 1 < n_bags / n_ids <= 1 + n_ids / 2 and 4 * max(counts) <= n_bags


def _doubt(name: str, column: Column, labels: Array | None) -> int | None:
    values, counts = column.values[column.is_known], np.bincount(column.codes)[column.is_known]
    if not (_is_shared(column) and _may_be_id(name, column)):
        return None
    if may_name_id(name):
        return _CLEAR
    if not column.is_numeric:
        return _CLEAR if all(re.search(r"\d", value) for value in values) else _WORDS
    numbers = np.array(column.parsed)[column.is_known]
    return _NUMBERS if _repeats_beyond_chance(numbers, counts) or _settles(column, labels) else None


def _may_be_serial(column: Column) -> bool:
    """Serial numbers start near 0 or have no gaps, and codes are long. Ages are none of these."""
    numbers = np.unique(column.numbers()[column.is_known[column.codes]])
    low, span = numbers[0], np.ptp(numbers)
    return bool(low >= 0 and (4 * low <= span or span < len(numbers) or low >= 10_000))


def _repeats_beyond_chance(numbers: Array, counts: Array) -> bool:
    """Ages repeat by chance. Ids repeat though their range is vast."""
    step = np.gcd.reduce(np.diff(np.sort(numbers)).clip(1, 2**53).astype(np.int64))
    low, high = np.quantile(numbers, [0.25, 0.75])  # where a measurement is densest
    by_chance = counts.sum() ** 2 / 2 / (1 + (high - low) / step)
    return bool(counts @ (counts - 1) / 2 > poisson.isf(_CHANCE, 3 * by_chance))


def _settles(column: Column, labels: Array | None) -> bool:
    """Whether bags that share a value all but always share their label, beyond any chance."""
    if labels is None:
        return False
    frame = pd.DataFrame({"value": column.numbers(), "label": labels}).dropna()
    n_repeats = len(frame) - frame["value"].nunique()
    n_odd = len(frame) - frame.value_counts().groupby("value").max().sum()
    rarer = 1 - frame["label"].value_counts(normalize=True).max()
    return bool(20 * n_odd <= n_repeats and binom.cdf(n_odd, n_repeats, rarer) < _CHANCE)


def _training_labels(plan: Plan) -> Array | None:
    """For each bag, and None for a test bag."""
    if (j := plan.column("label")) is None:
        return None
    column, rows = plan.table.column(j), plan.bag.first_rows
    labels = np.array(label_values(column, []), dtype=object)[column.codes[rows]]
    if (j := plan.column("split")) is not None:
        column = plan.table.column(j)
        if sides := side_values(column, plan.table.names[j]):
            labels[np.array(sides)[column.codes[rows]] == "test"] = None
    return labels
