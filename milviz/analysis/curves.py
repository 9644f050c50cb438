"""A sweep's results, summed up over seeds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from milviz._utils.arrays import Array
from milviz.analysis.metrics import METRICS, Interval
from milviz.analysis.sweep import METHODS, MIKI_ITSELF, STRENGTH, UNADAPTED, Results, Sweep
from milviz.analysis.verdict import in_words, with_interval

FLATTERY = (
    "Picking a setting by its test accuracy flatters the result. Confirm your choice on bags that "
    "the sweep never saw."
)
GAIN = "gain from adaptation"
LEAST_SEEDS = 3  # a t interval on two would cover the whole figure


@dataclass(frozen=True, eq=False)
class Curves:
    """One metric at each value that has a result: the mean over seeds, and its 95% t interval.

    Attributes
    ----------
    lines : each of `METHODS`, and `GAIN` (paired by seed) → an interval for each value.
    n_seeds : how many seeds are done, for each value.
    caveat : what the intervals leave out, if anything.
    """

    varied: str
    metric: str
    values: list[str]
    lines: dict[str, list[Interval]]
    n_seeds: list[int]
    caveat: str

    @classmethod
    def of(cls, sweep: Sweep, done: Results, metric: str) -> "Curves":
        by_value: dict[str, list[Array]] = {value: [] for value in sweep.value_texts}
        for cell in sweep.cells:
            if cell in done and not np.isnan(figures := done[cell][:, METRICS.index(metric)]).any():
                by_value[cell[0]].append(figures)
        values = [value for value, rows in by_value.items() if rows]
        if all(map(_is_number, values)):
            values.sort(key=float)
        tables = [dict(zip(METHODS, np.transpose(by_value[v]), strict=True)) for v in values]
        lines = {name: [_over_seeds(table[name]) for table in tables] for name in METHODS}
        lines[GAIN] = [_over_seeds(table[MIKI_ITSELF] - table[UNADAPTED]) for table in tables]
        n_seeds = [len(by_value[value]) for value in values]
        return cls(sweep.varied, metric, values, lines, n_seeds, _caveat(sweep))

    @property
    def numbers(self) -> list[float] | None:
        return list(map(float, self.values)) if all(map(_is_number, self.values)) else None

    @property
    def sentence(self) -> str:
        if not self.values:
            return f"There is no {self.metric} to show: it needs test bags of both classes."
        if max(self.n_seeds) < LEAST_SEEDS:
            return f"It takes at least {LEAST_SEEDS} seeds to tell a gain from chance."
        gains = dict(zip(self.values, self.lines[GAIN], strict=True))
        findings = [
            f"{verb} at {'each value tried' if len(at) == len(gains) > 1 else in_words(at)}"
            for sign, verb in ((1, "helps"), (-1, "hurts"), (0, "makes no clear difference"))
            if (at := [value for value, gain in gains.items() if _is_judged(gain, sign)])
        ]
        name = "the shift's strength" if self.varied == STRENGTH else self.varied
        return f"As {name} varies, adaptation {'; it '.join(findings)} (by {self.metric})."

    def table(self) -> pd.DataFrame:
        worded = {
            name: [with_interval(point, "+" if name == GAIN else "") for point in line]
            for name, line in self.lines.items()
        }
        return pd.DataFrame({self.varied: self.values, "seeds": self.n_seeds, **worded})


def _over_seeds(figures: Array) -> Interval:
    n, mean = len(figures), float(figures.mean())
    half = (
        float(stats.t.ppf(0.975, n - 1) * figures.std(ddof=1) / n**0.5)
        if n >= LEAST_SEEDS
        else np.nan
    )
    return Interval(mean, mean - half, mean + half)


def _is_judged(gain: Interval, sign: int) -> bool:
    return gain.sign == sign and not np.isnan(gain.low)


def _is_number(text: str) -> bool:
    return text[0].isdigit()


def _caveat(sweep: Sweep) -> str:
    if sweep.has_fixed_split:
        return (
            "The split is the data's own, so a seed changes only MIKI's random choices. The "
            "intervals say nothing of other test bags."
        )
    if not sweep.dataset.world:
        return "Every seed splits the same bags again, so the intervals hold for these bags only."
    return ""
