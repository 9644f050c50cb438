"""Accuracy, balanced accuracy and AUC, with paired bootstrap intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from milviz._utils.arrays import Array, row_blocks

METRICS = ("accuracy", "balanced accuracy", "AUC")
N_RESAMPLES = 2000
LEAST_UNITS = 6  # with fewer, even a clean sweep happens by chance more than 1 time in 20


@dataclass(frozen=True)
class Interval:
    """A figure and its 95% interval. What cannot be estimated is NaN."""

    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """1 if clearly above 0, −1 if clearly below, or else 0."""
        return int(self.low > 0) - int(self.high < 0)


def measure(is_positive: Array, scores: Array, calls: Array, counts: Array | None = None) -> Array:
    """(rows of ``counts``, `METRICS`), where a row says how many times each bag counts."""
    counts = np.ones((1, len(scores))) if counts is None else counts
    positives, negatives = counts * is_positive, counts * ~is_positive
    n_positive, n_negative = positives.sum(axis=1), negatives.sum(axis=1)
    found, cleared = positives @ calls, negatives @ ~calls
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]
    above, below = (np.add.reduceat(c[:, order], ties, axis=1) for c in (positives, negatives))
    ranked_rightly = (above * (below.cumsum(axis=1) - below / 2)).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return np.column_stack(
            [
                (found + cleared) / (n_positive + n_negative),
                (found / n_positive + cleared / n_negative) / 2,
                ranked_rightly / (n_positive * n_negative),
            ]
        )


class Bootstrap:
    """Every method measured on the same resamples of ``units``, which are bags or their groups.

    A plain percentile interval is too sure on few bags: it calls 4 bags mended and none broken a
    clear gain. So each resample also draws from two imaginary bags, one for each side (as in the
    adjusted intervals of Agresti and Coull), and the percentiles widen by Student's t.

    ``scores`` and ``calls`` are (methods, bags).
    """

    def __init__(self, is_positive: Array, scores: Array, calls: Array, units: Array) -> None:
        rng = np.random.default_rng(0)
        unit_of = np.unique(units, return_inverse=True)[1]
        self.n_units = n = int(unit_of.max()) + 1
        self._imaginary = rng.poisson(1, (2, N_RESAMPLES))
        rarer = 2 * min(is_positive.sum(), (~is_positive).sum())
        self._n_bags = (len(is_positive), rarer, rarer)  # 1 / what one bag can weigh in a metric
        methods = list(zip(scores, calls, strict=True))
        self._values = np.vstack([measure(is_positive, *method) for method in methods])
        self._resampled = np.empty((len(methods), N_RESAMPLES, len(METRICS)))
        for block in row_blocks(N_RESAMPLES, len(is_positive)):
            drawn = rng.multinomial(n, np.full(n, 1 / n), block.stop - block.start)
            counts = drawn[:, unit_of].astype(float)
            for i, method in enumerate(methods):
                self._resampled[i, block] = measure(is_positive, *method, counts)

    def estimate(self, method: int, metric: str) -> Interval:
        m = METRICS.index(metric)
        return self._interval(self._values[method, m], self._resampled[method, :, m], m, worst=0)

    def difference(self, method: int, reference: int, metric: str) -> Interval:
        m = METRICS.index(metric)
        value = self._values[method, m] - self._values[reference, m]
        if method == reference:
            return Interval(float(value), float(value), float(value))
        resampled = self._resampled[method, :, m] - self._resampled[reference, :, m]
        return self._interval(value, resampled, m, worst=-1)

    def _interval(self, value: float, resampled: Array, metric: int, worst: int) -> Interval:
        n, n_bags = self.n_units, self._n_bags[metric]
        if n < LEAST_UNITS or np.isnan(value):
            return Interval(float(value), np.nan, np.nan)
        good, bad = self._imaginary
        adjusted = (n_bags * resampled + good + worst * bad) / (n_bags + good + bad)
        tail = stats.norm.cdf(np.sqrt(n / (n - 1)) * stats.t.ppf(0.025, n - 1))
        low, high = np.nanquantile(adjusted, [tail, 1 - tail])
        return Interval(float(value), float(min(low, value)), float(max(high, value)))
