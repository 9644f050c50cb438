"""Paired intervals for the methods of one split."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from milviz._utils.arrays import Array, row_blocks
from milviz.analysis.methods import Method
from milviz.analysis.metrics import Interval
from milviz.analysis.targets import Target

N_RESAMPLES = 2000
LEAST_UNITS = 6  # with fewer, even a clean sweep happens by chance more than 1 time in 20


class Bootstrap:
    """Every method measured on the same resamples of the labelled bags, or of their groups.

    A plain percentile interval is too sure on few bags: it calls 4 bags corrected and none broken a
    clear gain. So a share also draws from two imaginary bags, one for each side (as in the
    adjusted intervals of Agresti and Coull), and the percentiles widen by Student's t.

    A method with several seeds takes them in turn, so its interval holds their spread too.
    """

    def __init__(
        self, target: Target, truth: Array, groups: Array | None, methods: Sequence[Method]
    ) -> None:
        rng, known = np.random.default_rng(0), np.flatnonzero(~np.isnan(truth))
        unit_of = np.unique(known if groups is None else groups[known], return_inverse=True)[1]
        self._n_units = n = int(unit_of.max()) + 1
        self._imaginary = rng.poisson(1, (2, N_RESAMPLES))
        self._target, self._n_bags = target, target.worth_in_bags(truth[known])
        self._values = {m: target.measured(truth, m.scores, m.threshold) for m in methods}
        # Under the method's own seed, and under all its seeds.
        self._resampled = {m: np.empty((2, N_RESAMPLES, len(target.METRICS))) for m in methods}
        for block in row_blocks(N_RESAMPLES, len(known)):
            drawn = rng.multinomial(n, np.full(n, 1 / n), block.stop - block.start)
            counts = drawn[:, unit_of].astype(float)
            for method, resampled in self._resampled.items():
                seeds = method.seeds[:, known]
                turns = np.arange(block.start, block.stop) % len(seeds)
                for seed, scores in enumerate(seeds):
                    judged, turn = (truth[known], scores, method.threshold), turns == seed
                    if seed == 0:
                        resampled[:, block] = target.measure(*judged, counts)
                    else:
                        resampled[1, block][turn] = target.measure(*judged, counts[turn])

    def estimate(self, method: Method, metric: str) -> Interval:
        resampled = self._resampled[method][1]
        return self._interval(self._values[method][metric], resampled, metric, worst=0)

    def difference(self, method: Method, other: Method, metric: str, over_seeds: bool) -> Interval:
        value = self._values[method][metric] - self._values[other][metric]
        if method is other:
            return Interval(value, value, value)
        resampled = (self._resampled[method] - self._resampled[other])[int(over_seeds)]
        return self._interval(value, resampled, metric, worst=-1)

    def _interval(self, value: float, resampled: Array, metric: str, worst: int) -> Interval:
        n, column = self._n_units, self._target.METRICS.index(metric)
        measure = self._target.named(metric)
        if n < LEAST_UNITS or np.isnan(value):
            return measure.interval(value, np.nan, np.nan)
        (good, bad), n_bags, figures = self._imaginary, self._n_bags[column], resampled[:, column]
        if measure.is_share:
            figures = (n_bags * figures + good + worst * bad) / (n_bags + good + bad)
        tail = stats.norm.cdf(np.sqrt(n / (n - 1)) * stats.t.ppf(0.025, n - 1))
        low, high = np.nanquantile(figures, [tail, 1 - tail])
        return measure.interval(value, float(min(low, value)), float(max(high, value)))
