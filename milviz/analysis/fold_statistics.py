"""From the figures of folds to means, paired differences and a verdict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from milviz._utils.arrays import Array
from milviz._utils.words import two_places
from milviz.analysis.metrics import LEVEL, Interval, with_article
from milviz.analysis.targets import Target
from milviz.analysis.verdict import in_words


def corrected_interval(
    values: Array, held_share: float, n_units: float, level: float = LEVEL
) -> Interval:
    """The mean of a figure over folds, with the interval of Nadeau and Bengio (2003).

    Folds share training bags, so the variance of their mean is not s² / J, but
    s² (1 / J + held-out bags / training bags). Two things are ours, and both widen it. Repeats
    bring no new bags, so t has the degrees of freedom of one repeat. And folds can all agree by
    luck, so it reaches at least as far as the rule of three does for that many bags or groups.
    """
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Interval(float(values[0]) if len(values) else np.nan, np.nan, np.nan)
    variance = values.var(ddof=1) * (1 / len(values) + held_share / (1 - held_share))
    n_folds = np.clip(round(1 / held_share), 2, len(values))
    reach = stats.t.isf(level / 2, n_folds - 1) * np.sqrt(variance)
    reach, mean = max(reach, -np.log(level) / n_units), float(values.mean())
    return Interval(mean, float(mean - reach), float(mean + reach))


@dataclass(frozen=True, eq=False)
class FoldResults:
    """A cross-validation as far as it is done. Differences are from the first method.

    Attributes
    ----------
    by_fold : as `milviz.cross_validate` gives it.
    titles : of the methods, by key.
    truth, groups : (bags,) of all the bags; ``groups`` may be None.
    protocol : such as "5 × 10 folds".
    is_whole : whether all folds are done.
    """

    by_fold: pd.DataFrame
    titles: dict[str, str]
    target: Target
    truth: Array
    groups: Array | None
    protocol: str
    is_whole: bool

    @property
    def first(self) -> str:
        return next(iter(self.titles))

    def values(self, key: str, name: str) -> Array:
        """``name`` is a measure's, or its column."""
        column = self.target.named(name).column
        return self.by_fold.loc[self.by_fold["method"] == key, column].to_numpy(float)

    def estimate(self, key: str, name: str) -> Interval:
        found, measure = self._interval(self.values(key, name), name), self.target.named(name)
        return measure.interval(*np.clip(found, measure.least, measure.most).tolist())

    def difference(self, key: str, other: str, name: str, among: int = 1) -> Interval:
        """With ``among``, the interval holds for that many differences at once."""
        gaps, span = self.values(key, name) - self.values(other, name), self.target.named(name).span
        found = np.clip(self._interval(gaps, name, LEVEL / among), -span, span)
        return self.target.named(name).interval(*found.tolist())

    @property
    def best(self) -> str:
        return max(self.titles, key=lambda key: self.estimate(key, self.target.RANKING).value)

    @property
    def beats_chance(self) -> bool:
        bar = self.target.chance_bar(self.truth, self.groups, len(self.titles))
        return self.estimate(self.best, self.target.RANKING).value > bar

    @property
    def clearly_behind(self) -> list[str]:
        """Any method might have come first, so all pairs share the level."""
        best, n_pairs = self.best, len(self.titles) * (len(self.titles) - 1) // 2
        others, name = (key for key in self.titles if key != best), self.target.RANKING
        return [key for key in others if self.difference(best, key, name, n_pairs).sign > 0]

    @property
    def sentence(self) -> str:
        best, titles, name = self.best, self.titles, self.target.RANKING
        figure, over = self.estimate(best, name), f"Over {self.protocol}"
        if np.isnan(figure.value):
            return f"No fold holds out two different labels, so there is no {name}."
        highest = f"the highest {name} is {two_places(figure.value)}, for {titles[best]}"
        if not self.is_whole:
            return f"{over}, {highest}. The verdict waits for the other folds."
        if not self.beats_chance:
            return f"{over}, no method is clearly better than chance: {highest}."
        behind = self.clearly_behind
        level = [titles[key] for key in titles if key not in (best, *behind)]
        has = f"the highest {name}," if len(titles) > 1 else f"{with_article(name)} of"
        said = f"{over}, {titles[best]} has {has} {figure}."
        if behind:
            said += f" Clearly behind it: {in_words([titles[key] for key in behind])}."
        return f"{said} Not clearly behind it: {in_words(level)}." if level else said

    def table(self) -> pd.DataFrame:
        """A row for each method and measure, with its paired difference from the first method."""
        rows = [
            (key, name, *self.estimate(key, name), self.first, *self._from_first(key, name))
            for key in self.titles
            for name in (measure.column for measure in self.target.MEASURES)
        ]
        gaps = ["compared with", "difference", "difference low", "difference high"]
        return pd.DataFrame(rows, columns=["method", "measure", "mean", "low", "high", *gaps])

    def worded_table(self, *, differences: bool = False) -> pd.DataFrame:
        """A row for each method: its means, or else their differences from the first method's."""
        figure = self._from_first if differences else self.estimate
        return pd.DataFrame(
            {"method": f"{title} minus {self.titles[self.first]}" if differences else title}
            | {each.name: str(figure(key, each.name)) for each in self.target.MEASURES}
            for key, title in self.titles.items()
            if not (differences and key == self.first)
        )

    def _from_first(self, key: str, name: str) -> Interval:
        return Interval(0, 0, 0) if key == self.first else self.difference(key, self.first, name)

    def _interval(self, values: Array, name: str, level: float = LEVEL) -> Interval:
        n_bags = len(self.truth)
        n_units = n_bags if self.groups is None else len(set(self.groups))
        of_three = n_units if self.target.named(name).is_share else np.inf  # a rule for shares
        return corrected_interval(values, self.by_fold["bags"].mean() / n_bags, of_three, level)
