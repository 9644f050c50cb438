"""The rules for ids with one value in each bag: a group if a few bags each share them."""

import re

import numpy as np
import pandas as pd
from scipy.stats import binom, poisson

from milviz._utils.arrays import Array
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.plan import Field, Plan
from milviz.io.roles import NAMES, may_name_id, names_covariate
from milviz.io.values import holds_prose, label_values, side_values

_LEAST_IDS = 10  # fewer values are sites, stages or the like
_CHANCE = 0.001
_CLEAR, _WORDS, _NUMBERS = range(3)  # how surely a column is an id


def is_group(f: Field) -> bool:
    """By its name, unless it is the label once more, as `group` and `case` may be."""
    if f.key not in NAMES["group"] or not f.is_even:
        return False
    j = f.plan.column("label") if len(f.plan.bag.values) >= ENOUGH_BAGS else None
    return j is None or not np.array_equal(f.column.codes, f.plan.table.column(j).codes)


def find_group(plan: Plan) -> None:
    """By its values. Of clear ids that nest, as blocks within patients, the outer one wins.

    Otherwise the one with most values does: a patient's town is shared as widely as their id.
    """
    if plan.column("group") is not None or plan.like is not None:
        return
    doubts = {f: doubt for f in plan.fields() if _is_shared(f) and (doubt := _doubt(f)) is not None}
    best = None
    for f in sorted(doubts, key=lambda f: (doubts[f], -f.column.n_classes)):
        if best is None or (doubts[f] == _CLEAR and f.column.is_constant_within(best.column)):
            best = f
    if best is not None:
        why = "holds ids that a few bags each share, and those bags stay on one side of a split"
        plan.put_aside(best.j, why, "group")


def is_id_of_bags(f: Field) -> bool:
    if f.is_beside or f.plan.bag.rows_a_value < 1.5:
        return False
    return (
        _is_twin(f) or _is_shared(f)
        if may_name_id(f.name)
        else _is_twin(f) and not f.column.is_numeric
    )


def ask_about_numbers(plan: Plan) -> None:
    """Whole numbers, one for each bag, may be ids or measurements."""
    for f in plan.fields() if plan.table.has_header and plan.like is None else ():
        is_open = f.is_of_bag and not f.is_beside and f.column.is_numeric
        may_group = is_open and plan.column("group") is None and _is_shared(f)
        if (
            is_open
            and plan.bag.rows_a_value >= 1.5
            and (may_group or _is_twin(f))
            and _may_be_serial(f)
        ):
            said = f"Column {f.name!r} may be an id or a measurement. Give it one of those roles."
            raise plan.question(said, "group" if may_group else "display", [f.j], "numeric")


def _may_be_id(f: Field) -> bool:
    is_other = f.hint in ("site", "text", "label", "label-like") or f.plan.table.beside.get(f.j)
    if is_other or not (f.is_of_bag and f.is_even and f.column.is_discrete):
        return False
    return may_name_id(f.name) or not (names_covariate(f.name) or holds_prose(f.column))


def _is_twin(f: Field) -> bool:
    """Whether it has as many values as there are bags, or groups."""
    ids = (f.plan.table.column(j) for j in f.plan.columns("bag", "group"))
    return _may_be_id(f) and any(f.column.n_classes == c.n_classes >= ENOUGH_BAGS for c in ids)


def _bags_a_value(f: Field) -> Array:
    return np.bincount(f.column.codes[f.plan.bag.first_rows])[f.column.is_known]


def _is_shared(f: Field) -> bool:
    """Whether it has many values, which a few bags each share."""
    if not _may_be_id(f) or len(counts := _bags_a_value(f)) < _LEAST_IDS:
        return False
    return 1 < counts.mean() <= 1 + len(counts) / 2 and 4 * counts.max() <= counts.sum()


def _doubt(f: Field) -> int | None:
    values = f.column.values[f.column.is_known]
    if may_name_id(f.name):
        return _CLEAR
    if not f.column.is_numeric:
        return _CLEAR if all(re.search(r"\d", value) for value in values) else _WORDS
    return _NUMBERS if _repeats_beyond_chance(f) or _settles_the_label(f) else None


def _numbers(f: Field) -> Array:
    return np.sort(np.array(f.column.parsed)[f.column.is_known])


def _may_be_serial(f: Field) -> bool:
    """Serial numbers start near 0 or have no gaps, and codes are long. Ages are none of these."""
    low, span = _numbers(f)[0], np.ptp(_numbers(f))
    return bool(low >= 0 and (4 * low <= span or span < f.column.n_classes or low >= 10_000))


def _repeats_beyond_chance(f: Field) -> bool:
    """Ages repeat by chance. Ids repeat though their range is vast."""
    counts, step = _bags_a_value(f), np.gcd.reduce(np.diff(_numbers(f)).clip(1, 2**53).astype(int))
    low, high = np.quantile(_numbers(f), [0.25, 0.75])  # where a measurement is densest
    by_chance = counts.sum() ** 2 / 2 / (1 + (high - low) / step)
    return bool(counts @ (counts - 1) / 2 > poisson.isf(_CHANCE, 3 * by_chance))


def _settles_the_label(f: Field) -> bool:
    """Whether training bags that share a value all but always share their label, beyond chance."""
    plan, table, rows = f.plan, f.plan.table, f.plan.bag.first_rows
    if (j := plan.column("label")) is None:
        return False
    labels = np.array(label_values(table.column(j), []), dtype=object)[table.column(j).codes]
    for j in plan.columns("split"):
        if sides := side_values(table.column(j), table.names[j]):
            labels[np.array(sides)[table.column(j).codes] == "test"] = None
    frame = pd.DataFrame({"value": f.column.numbers()[rows], "label": labels[rows]}).dropna()
    n_repeats = len(frame) - frame["value"].nunique()
    n_odd = len(frame) - frame.value_counts().groupby("value").max().sum()
    rarer = 1 - frame["label"].value_counts(normalize=True).max()
    return bool(20 * n_odd <= n_repeats and binom.cdf(n_odd, n_repeats, rarer) < _CHANCE)
