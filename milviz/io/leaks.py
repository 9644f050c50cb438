"""The one leak screen: features that give the label or the split away."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincc, chdtrc, comb, xlogy
from scipy.stats import rankdata, zscore

from milviz._utils.arrays import Array, to_dense
from milviz.data.bags import Bags
from milviz.data.large import shortlist, shortlist_size
from milviz.data.outcomes import as_numbers

ENOUGH_BAGS = 8  # with fewer, a real feature can line up with the labels by chance
_BAGS_A_CLASS = 200
_CHANCE = 0.01  # of any false alarm of one kind in a file
_CLOSE = 0.97  # a rank correlation
_MANY_FLAGS = 10  # so many 0/1 columns are words or a fingerprint, and one may well be decisive
_MISSING = -1e9 / 7  # that a value is missing can tell as much as any value
MARKS_KEYS = "marks instances in the bags of one class only, as instance labels do"
KEPT = "yet it is a feature"


class Leak(NamedTuple):
    """``is_certain``: no measurement behaves so. Otherwise it may be a truly predictive feature."""

    why: str
    is_certain: bool


@np.errstate(all="ignore")
def find_leaks(bags: Bags) -> dict[int, Leak]:
    """Feature → what it gives away. The labels of the file's own test bags are not looked at."""
    found: dict[int, Leak] = {}
    bags = shortlist(bags, shortlist_size(bags)) if bags.is_lazy else bags
    if bags.is_test is not None:  # a measurement may well differ between the sides
        leaks = _giving_away(bags, bags.is_test, "the split")
        found |= {
            j: leak for j, leak in leaks.items() if leak.is_certain and leak.why != MARKS_KEYS
        }
    if bags.labels is not None:
        labels = bags.labels.astype(object)
        labels[[] if bags.is_test is None else bags.is_test] = None
        if bags.outcome:
            found |= _following(bags, as_numbers(labels))
        else:
            found |= _giving_away(bags, labels, "the bag's label")
    if (is_key := bags.instance_labels) is not None and len(is_key) >= 4 and not bags.is_sparse:
        rows = bags.instances[:, : bags.schema.n_plain]
        key, other = rows[is_key.argmax()], rows[is_key.argmin()]
        is_likely = key != other if len(bags) >= ENOUGH_BAGS else (key == 1) & (other == 0)
        is_likely &= (rows[:99] == np.where(is_key[:99, None], key, other)).all(axis=0)
        for j in np.flatnonzero(is_likely).tolist():
            if (rows[:, j] == np.where(is_key, key[j], other[j])).all():
                found[j] = Leak("is a copy of the instance's label", True)
    return found


def _summaries(bags: Bags, sample: Array) -> tuple[Array, Array]:
    """Some columns, and each one's least, greatest, mean and variance in each bag of the sample.

    A categorical column comes again for each of its values, as a column of 0 and 1.
    """
    columns = np.arange(bags.schema.n_plain)
    if bags.is_sparse:  # a column that tells the classes apart is not zero in many rows
        counts = np.bincount(bags.instances.indices, minlength=bags.n_features)
        columns = np.argsort(-counts[columns], kind="stable")[:2000]
    categories = bags.schema.categories.items()
    pairs = [(j, k) for j, values in categories if len(values) > 2 for k in range(len(values))]
    owners, codes = np.array(pairs[:2000], dtype=int).reshape(-1, 2).T
    summaries = []
    for bag in (bags[i] for i in sample):
        rows = np.hstack(
            [to_dense(bag[:, columns]), to_dense(bag[:, owners]) == codes], dtype=float
        )
        rows[np.isnan(rows)] = _MISSING
        summaries.append((rows.min(axis=0), rows.max(axis=0), rows.mean(axis=0), rows.var(axis=0)))
    return np.concatenate([columns, owners]), np.array(summaries).transpose(1, 0, 2)


def _following(bags: Bags, outcome: Array) -> dict[int, Leak]:
    """The features that rise or fall with an outcome, as it does in other units, or once cut."""
    known = np.flatnonzero(~np.isnan(outcome))
    sample = known[:: len(known) // (2 * _BAGS_A_CLASS) + 1]
    if len(set(outcome[sample])) < 3 or len(sample) < 2 * ENOUGH_BAGS:
        return {}
    sample = sample[np.argsort(outcome[sample])]
    columns, (low, high, mean, _) = _summaries(bags, sample)
    ranks = zscore(rankdata(mean, axis=0))
    is_close = np.abs(zscore(rankdata(outcome[sample])) @ ranks) > _CLOSE * len(sample)
    steps = np.diff(low, axis=0)
    n_alike = (low == np.median(low, axis=0)).sum(axis=0)
    is_in_step = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & (
        comb(len(sample), n_alike) * _CHANCE > 2 * len(columns)  # a rare flag may be so by chance
    )
    is_of_bag = (low == high).all(axis=0) & (bags.n_instances > len(bags))
    copy = Leak("has one value in each bag, which all but gives the outcome away", True)
    near = Leak("alone nearly gives the outcome away", False)
    suspects = np.flatnonzero(is_close | (is_in_step & is_of_bag))
    return {int(columns[k]): copy if is_of_bag[k] else near for k in suspects}


def _giving_away(bags: Bags, targets: Array, what: str) -> dict[int, Leak]:
    codes, classes = pd.factorize(targets)
    if not 2 <= len(classes) <= 100 or bags.n_instances < 4:
        return {}
    members = [np.flatnonzero(codes == code) for code in range(len(classes))]
    sample = np.concatenate([own[:: len(own) // _BAGS_A_CLASS + 1] for own in members])
    truth, is_enough = codes[sample], len(sample) >= max(ENOUGH_BAGS, 2 * len(classes))
    n_groups = len(sample) if bags.groups is None else max(ENOUGH_BAGS, len({*bags.groups[sample]}))
    columns, (low, high, mean, variance) = _summaries(bags, sample)
    least, most = low.min(axis=0), high.max(axis=0)
    is_of_bag = (low == high).all(axis=0) & (least < most)
    # Only a column with nothing between its two ends has so great a variance in every bag.
    spread = (mean - least) * (most - mean)
    is_flag = (np.abs(variance - spread) < 1e-9 * (most - least) ** 2).all(axis=0)
    is_own = np.arange(len(columns)) < bags.schema.n_plain
    is_odd = is_flag & is_own & ((is_flag & is_own).sum() < _MANY_FLAGS) & (not bags.is_sparse)
    class_means = np.array([mean[truth == code].mean(axis=0) for code in range(len(classes))])
    explained = class_means[truth].var(axis=0) / (mean.var(axis=0) + variance.mean(axis=0))
    # The F-test of that share of the variance, with the bags as its independent units.
    freedom = (len(classes) - 1) / 2, (len(sample) - len(classes)) / 2
    is_strong = (explained > 0.6) & (
        betaincc(*freedom, explained.clip(0, 1)) < _CHANCE / max(1, len(most))
    )
    if len(classes) == 2 and 2 * len(most) < _CHANCE * comb(len(truth), truth.sum()):
        for own in (truth == 0, truth == 1):  # a threshold parts every instance of the two classes
            is_strong |= high[own].max(axis=0) < low[~own].min(axis=0)
    has_marks = (is_flag | (high == least).any(axis=0)) & (least < most) & (len(classes) == 2)

    def leak_in(k: int) -> Leak | None:
        values = low[:, k]
        if is_of_bag[k] and is_own[k] and (pd.factorize(values)[0] == truth).all():
            is_same = (values == np.asarray(classes, object)[truth]).all()
            return Leak(f"is a copy of {what}", True) if is_enough or is_same else None
        if not is_enough:
            return None
        is_few = 2 * len(set(values)) <= n_groups  # else it may only tell the patients apart
        if is_of_bag[k] and is_few and _errors(values, truth, is_of_bag.sum()) is not None:
            why = f"has one value in each bag, which all but gives {what} away"
            return Leak(why, not is_flag[k] or (is_flag & is_of_bag & is_own).sum() < _MANY_FLAGS)
        n_tried = 2 * (is_flag if is_flag[k] else has_marks).sum()
        marked = (high[:, k] > least[k], low[:, k] < most[k]) if has_marks[k] else ()
        errors = {_errors(holds, truth, n_tried) for holds in marked} - {None}
        if 0 in errors:
            return Leak(MARKS_KEYS, bool(is_odd[k]))
        is_near = is_strong[k] or (errors and is_flag[k] and is_own[k])
        return Leak(f"alone nearly gives {what} away", bool(is_odd[k])) if is_near else None

    suspects = np.flatnonzero((is_of_bag | is_strong | has_marks) & (least < most))[::-1]
    return {int(columns[k]): leak for k in suspects if (leak := leak_in(k))}


def _errors(values: Array, truth: Array, n_tried: int) -> int | None:
    """How many bags a value misclassifies; None unless few, and fewer than by chance (a G-test)."""
    codes, distinct = pd.factorize(values)
    counts = np.zeros((len(distinct), truth.max() + 1))
    np.add.at(counts, (codes, truth), 1)
    errors = len(truth) - counts.max(axis=1).sum()
    if 4 * errors > len(truth) - counts.sum(axis=0).max():
        return None
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(truth)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    chance = chdtrc(freedom, 2 * xlogy(counts, counts / expected).sum())
    return int(errors) if chance * n_tried < _CHANCE else None
