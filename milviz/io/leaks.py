"""The one leak screen: features that give the label or the split away."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincc, chdtrc, xlogy

from milviz._utils.arrays import Array
from milviz.data.bags import Bags

ENOUGH_BAGS = 8  # with fewer, a real feature can line up with the labels by chance
_BAGS_A_CLASS = 200
_CHANCE = 0.01  # of any false alarm of one kind in a file
_MANY_FLAGS = 10  # so many 0/1 columns are words or a fingerprint, and one may well be decisive
_MISSING = -1e9 / 7


class Leak(NamedTuple):
    """``is_certain``: no measurement behaves so. Otherwise it may be a truly predictive feature."""

    why: str
    is_certain: bool


MARKS_KEYS = "marks instances in the bags of one class only, as instance labels do"


@np.errstate(all="ignore")
def find_leaks(bags: Bags) -> dict[int, Leak]:
    """Feature → what it gives away. The labels of the file's own test bags are not looked at."""
    found: dict[int, Leak] = {}
    if bags.labels is not None and bags.schema.n_plain:
        labels = bags.labels if bags.is_test is None else np.where(bags.is_test, None, bags.labels)
        found |= dict(_giving_away(bags, labels, "the bag's label"))
    if bags.is_test is not None and bags.schema.n_plain:  # a feature may well differ between sides
        copies = _giving_away(bags, bags.is_test, "the split")
        found = {
            j: leak for j, leak in copies if leak.is_certain and leak.why != MARKS_KEYS
        } | found
    if bags.instance_labels is not None and bags.n_instances >= 4 and not bags.is_sparse:
        copies = _copies_of_keys(bags, bags.instance_labels)
        found |= dict.fromkeys(copies, Leak("is a copy of the instance's label", True))
    return found


def _copies_of_keys(bags: Bags, is_key: Array) -> list[int]:
    rows = bags.instances[:, : bags.schema.n_plain]
    if is_key.all() or not is_key.any():
        return []
    key, other = rows[is_key.argmax()], rows[is_key.argmin()]
    is_usual = (rows[:500] == np.where(is_key[:500, None], key, other)).all(axis=0) & (key != other)
    is_usual &= (len(bags) >= ENOUGH_BAGS) | ((key == 1) & (other == 0))
    return [
        j
        for j in np.flatnonzero(is_usual)
        if (rows[:, j] == np.where(is_key, key[j], other[j])).all()
    ]


def _giving_away(bags: Bags, targets: Array, what: str) -> Iterator[tuple[int, Leak]]:
    codes, classes = pd.factorize(targets)
    if not 2 <= len(classes) <= 100 or bags.n_instances < 4:
        return
    members = [np.flatnonzero(codes == code) for code in range(len(classes))]
    sample = np.concatenate([own[:: len(own) // _BAGS_A_CLASS + 1] for own in members])
    truth, columns = codes[sample], np.arange(bags.schema.n_plain)
    if bags.is_sparse:  # a column that tells the classes apart is not zero in most bags of one
        counts = np.bincount(bags.take(sample).instances.indices, minlength=bags.n_features)
        columns = np.argsort(-counts[columns], kind="stable")[:2000]
    summaries = []
    for i in sample:
        rows = bags[i][:, columns].toarray() if bags.is_sparse else bags[i][:, : len(columns)]
        rows = np.where(np.isnan(rows), _MISSING, rows)
        summaries.append((rows.min(axis=0), rows.max(axis=0), rows.mean(axis=0), rows.var(axis=0)))
    low, high, mean, variance = np.array(summaries).transpose(1, 0, 2)
    least, most = low.min(axis=0), high.max(axis=0)
    is_flag = (least < most) & (
        ((low == least) | (low == most)) & ((high == least) | (high == most))
    ).all(axis=0)
    is_flag &= np.isclose(variance, (mean - least) * (most - mean)).all(axis=0)  # nothing between
    is_rare_flag = is_flag & (is_flag.sum() < _MANY_FLAGS) & (not bags.is_sparse)
    is_of_bag = (low == high).all(axis=0) & (least < most)
    class_means = np.array([mean[truth == code].mean(axis=0) for code in range(len(classes))])
    total = mean.var(axis=0) + variance.mean(axis=0)
    explained = class_means[truth].var(axis=0) / np.where(total > 0, total, np.inf)
    is_enough = len(sample) >= max(ENOUGH_BAGS, 2 * len(classes))
    n_flags, is_two = max(1, int(is_flag.sum())), len(classes) == 2
    for k, j in enumerate(columns.tolist()):
        values = low[:, k]
        if is_of_bag[k] and len(np.unique(values)) == len(classes) and _errors(values, truth) == 0:
            if is_enough or (values == np.asarray(classes, object)[truth]).all():
                yield j, Leak(f"is a copy of {what}", True)
        elif not is_enough or least[k] == most[k]:
            continue
        elif is_of_bag[k] and _tells(values, truth, int(is_of_bag.sum())):
            is_certain = is_rare_flag[k] or not is_flag[k] or is_of_bag.sum() < _MANY_FLAGS
            yield j, Leak(f"has one value in each bag, which all but gives {what} away", is_certain)
        elif (
            is_flag[k]
            and is_two
            and (marks := _marks(low[:, k], high[:, k], truth, n_flags)) is not None
        ):
            is_exact = _errors(marks, truth) == 0
            yield (
                j,
                Leak(MARKS_KEYS if is_exact else f"nearly repeats {what}", bool(is_rare_flag[k])),
            )
        elif explained[k] > 0.6 and _is_beyond_chance(explained[k], truth, len(columns)):
            yield j, Leak(f"alone nearly gives {what} away", bool(is_rare_flag[k]))
        elif (
            is_two
            and (high[:, k] == least[k]).any()
            and _tells(high[:, k] > least[k], truth, len(columns), 0)
        ):
            yield j, Leak(MARKS_KEYS, False)


def _marks(low: Array, high: Array, truth: Array, n_tried: int) -> Array | None:
    """For each bag whether it holds one of a column's two values, if that tells its class."""
    return next((ends for ends in (high, low) if _tells(ends, truth, 2 * n_tried)), None)


def _counts(values: Array, truth: Array) -> Array:
    codes = np.unique(values, return_inverse=True)[1]
    width = truth.max() + 1
    return np.bincount(codes * width + truth, minlength=(codes.max() + 1) * width).reshape(
        -1, width
    )


def _errors(values: Array, truth: Array) -> int:
    """How many bags are not of the class that is commonest with their value."""
    return int(len(truth) - _counts(values, truth).max(axis=1).sum())


def _tells(values: Array, truth: Array, n_tried: int, slack: float = 0.25) -> bool:
    """Whether a bag's value tells its class, with few errors and beyond chance (a G-test)."""
    counts = _counts(values, truth)
    errors = len(truth) - counts.max(axis=1).sum()
    if errors > slack * (len(truth) - counts.sum(axis=0).max()) or 2 * len(counts) > len(truth):
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(truth)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(chdtrc(freedom, 2 * xlogy(counts, counts / expected).sum()) * n_tried < _CHANCE)


def _is_beyond_chance(explained: float, truth: Array, n_tried: int) -> bool:
    """The F-test of a share of variance, with bags as the independent units."""
    return bool(
        betaincc(truth.max() / 2, (len(truth) - truth.max() - 1) / 2, min(explained, 1)) * n_tried
        < _CHANCE
    )
