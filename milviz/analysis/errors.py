"""Where a run is wrong on the labelled test bags."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.words import counted, p_value, two_places
from milviz.analysis import columns
from milviz.analysis.metrics import Interval
from milviz.data.split import Split
from milviz.experiment.run import Run

THRESHOLD = 0.5
# A confusion matrix, row after row: positive bags, then negative ones; called positive, then not.
OUTCOMES = FOUND, MISSED, FALSE_ALARM, CLEARED = "found", "missed", "false alarm", "cleared"
NEEDS_LABELS = (
    "Errors need test bags with labels, and these have none. Give the test bags a label column, "
    "or load only the labelled bags, and milviz holds some of them out."
)
_MOST_LEVELS = 25
_MOST_BINS, _LEAST_IN_BIN = 10, 15
_LEVEL = 0.05


class Tally(ABC):
    """Right and wrong calls on the labelled test bags at ``positions``.

    In every interval and test, bags that share one of the ``units`` count as one.
    """

    positions: Array
    scores: Array
    units: Array

    @property
    @abstractmethod
    def is_wrong(self) -> Array: ...

    @property
    @abstractmethod
    def mistakes(self) -> Array:
        """Positions among the test bags, the worst first."""

    @property
    @abstractmethod
    def _calibrated(self) -> tuple[Array, str, str]:
        """What ``scores`` are the probability of, with words for them and for the bags that do."""

    @property
    @abstractmethod
    def _strata(self) -> Array:
        """Each bag's class."""

    @abstractmethod
    def _kinds_of_error(self, held: Array) -> dict[str, int]: ...

    def share(self, is_hit: Array, among: Array) -> Interval:
        """With the interval of Clopper and Pearson, on the effective number of bags."""
        if not among.any():
            return Interval(np.nan, np.nan, np.nan)
        share, n = float(is_hit[among].mean()), among.sum() / self._crowding(among)
        hits, misses = n * share, n * (1 - share)
        low = stats.beta.ppf(_LEVEL / 2, hits, misses + 1) if hits else 0
        high = stats.beta.isf(_LEVEL / 2, hits + 1, misses) if misses else 1
        return Interval(share, float(low), float(high))

    def calibration(self) -> pd.DataFrame:
        """A row for each bin of about as many bags: their mean score, and how often it is right."""
        n_bins = np.clip(len(self.scores) // _LEAST_IN_BIN, 2, _MOST_BINS)
        bins = (stats.rankdata(self.scores, "min") - 1) * n_bins // len(self.scores)
        rows = [
            (held.sum(), self.scores[held].mean(), *self.share(self._calibrated[0], held))
            for held in bins == np.unique(bins)[:, None]
        ]
        return pd.DataFrame(rows, columns=["bags", "score", "share", "low", "high"])

    @property
    def calibration_sentence(self) -> str:
        is_hit, scores, hits = self._calibrated
        share, mean = self.share(is_hit, self.scores >= 0), self.scores.mean()
        verdict = {1: "too low", -1: "too high", 0: "neither clearly too high nor too low"}
        sign = int(mean < share.low) - int(mean > share.high)
        return (
            f"On average {scores} are {verdict[sign]}: their mean is {two_places(mean)}, and "
            f"the share of {hits} {share}."
        )

    def by(self, split: Split, name: str) -> pd.DataFrame:
        """A row for each value of a column. A bag counts under every value that it holds.

        ``expected`` is the error rate of as many bags of each class among all. ``p`` is
        for more errors than that, times the number of values (Bonferroni).
        """
        held = bags_by_value(split, name, self.positions)
        rows = [{"value": value} | self._row(bags) for value, bags in held.items()]
        table = pd.DataFrame(rows)
        return table.assign(p=np.minimum(1, table["p"] * len(table)))

    def _row(self, held: Array) -> dict[str, float]:
        """The test is exact: it shuffles the errors within each class."""
        chances, expected = np.ones(1), 0.0
        for members in self._strata == np.unique(self._strata)[:, None]:
            if drawn := (held & members).sum():
                law = members.sum(), (self.is_wrong & members).sum(), drawn
                chances = np.convolve(chances, stats.hypergeom.pmf(range(min(law) + 1), *law))
                expected += law[1] * drawn / law[0]
        z = stats.norm.isf(min(1, chances[self.is_wrong[held].sum() :].sum()))
        crowding = max(self._crowding(held), self._crowding(~held))
        rate = self.share(self.is_wrong, held)
        return {
            "bags": held.sum(),
            **self._kinds_of_error(held),
            "error rate": rate.value,
            "low": rate.low,
            "high": rate.high,
            "expected": expected / held.sum(),
            "p": stats.norm.sf(z / np.sqrt(crowding)),
        }

    def _crowding(self, among: Array) -> float:
        """By how much groups would raise a variance if each one's bags were all alike."""
        sizes = np.unique(self.units[among], return_counts=True)[1]
        return float(sizes @ sizes / sizes.sum()) if len(sizes) else 1.0


@dataclass(frozen=True, eq=False)
class Errors(Tally):
    """Of two classes. A score above ``threshold`` is a positive call."""

    positions: Array
    is_positive: Array
    scores: Array
    units: Array
    threshold: float = THRESHOLD
    method: str = "It"

    @classmethod
    def of(cls, run: Run, threshold: float = THRESHOLD, among: Array | None = None) -> "Errors":
        """``among`` is a boolean for each test bag."""
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be between 0 and 1, not {threshold!r}.")
        kept, units = labelled_bags(run, truth := run.truth(run.test), among)
        scores = run.bag_scores("test")[kept]
        return cls(kept, truth[kept] == 1, scores, units, threshold, run.method)

    @property
    def is_called(self) -> Array:
        return self.scores > self.threshold

    @property
    def is_wrong(self) -> Array:
        return self.is_called != self.is_positive

    @cached_property
    def outcomes(self) -> Array:
        return np.array(OUTCOMES)[2 * ~self.is_positive + ~self.is_called]

    @property
    def counts(self) -> dict[str, int]:
        return {outcome: int((self.outcomes == outcome).sum()) for outcome in OUTCOMES}

    @property
    def precision(self) -> Interval:
        return self.share(self.is_positive, self.is_called)

    @property
    def recall(self) -> Interval:
        return self.share(self.is_called, self.is_positive)

    @property
    def mistakes(self) -> Array:
        return self.worst_first(MISSED, FALSE_ALARM)

    def worst_first(self, *outcomes: str) -> Array:
        """Positions among the test bags, from the score that is farthest from its label."""
        order = np.argsort(-np.abs(self.is_positive - self.scores), kind="stable")
        return self.positions[order[np.isin(self.outcomes[order], outcomes)]]

    @property
    def sentence(self) -> str:
        counts, n = self.counts, len(self.scores)
        at = "" if self.threshold == THRESHOLD else f" at a threshold of {self.threshold:g}"
        said = (
            f"{self.method} is wrong on {self.is_wrong.sum():,} of "
            f"{counted(n, 'labelled test bag')}{at}: "
            f"{counts[MISSED]:,} missed and {counted(counts[FALSE_ALARM], FALSE_ALARM)}."
        )
        figures = {"Precision": self.precision, "Recall": self.recall}
        return said + "".join(f" {k} {v}." for k, v in figures.items() if not np.isnan(v.value))

    @property
    def _calibrated(self) -> tuple[Array, str, str]:
        return self.is_positive, "the scores", "positive bags"

    @property
    def _strata(self) -> Array:
        return self.is_positive

    def _kinds_of_error(self, held: Array) -> dict[str, int]:
        outcomes = self.outcomes[held]
        return {
            "missed": (outcomes == MISSED).sum(),
            "false alarms": (outcomes == FALSE_ALARM).sum(),
        }


def labelled_bags(run: Run, truth: Array, among: Array | None) -> tuple[Array, Array]:
    """Their positions among the test bags, and their units. ``among`` is a boolean for each."""
    if np.isnan(truth).all():
        raise InputError(NEEDS_LABELS)
    kept, groups = (
        np.flatnonzero(~np.isnan(truth) & (True if among is None else among)),
        run.test.groups,
    )
    return kept, kept if groups is None else pd.factorize(groups[kept])[0]


def bags_by_value(split: Split, name: str, positions: Array) -> dict[str, Array]:
    """For each value of a column, which of the test bags at these positions hold it."""
    n_train, owners = split.train.n_instances, split.test.bag_of_instance
    place = np.full(len(split.test), -1)
    place[positions] = range(len(positions))
    column, is_kept = columns.column(split, name), place[owners] >= 0
    column = columns.Column(column.values, column.codes[n_train:][is_kept])
    names, levels = column.levels(_MOST_LEVELS, 1 / split.test.sizes[owners[is_kept]])
    holds = np.zeros((len(names), len(positions)), dtype=bool)
    holds[levels, place[owners[is_kept]]] = True
    found: dict[str, Array] = {}
    for value, held in zip(names, holds, strict=True):  # ranges may be written alike
        found[value] = found.get(value, False) | held
    return {value: held for value, held in found.items() if held.any()}


def groupings(split: Split) -> list[str]:
    """The columns that errors can be counted by."""
    useless = (columns.SIDE, columns.BAG, columns.TEXT, columns.LABEL, columns.KEY)
    return [name for name in columns.column_names(split) if name not in useless]


def stands_out(table: pd.DataFrame) -> pd.Series:
    return table["p"] < _LEVEL


def by_sentence(table: pd.DataFrame, name: str) -> str:
    """Of a table from `Errors.by`."""
    name, worst = columns.caption(name), table[stands_out(table)].sort_values("p")
    if len(table) == 1:
        return f"These bags have only one value of “{name}”, so there is nothing to compare."
    if worst.empty:
        return f"No value of “{name}” has clearly more errors than its mix of classes explains."
    first = worst.iloc[0]
    more = f" {counted(len(worst) - 1, 'other value')} too." * (len(worst) > 1)
    return (
        f"Errors gather where “{name}” is “{first['value']}”: {first['error rate']:.0%} of its "
        f"{counted(first['bags'], 'bag')}, against {first['expected']:.0%} expected "
        f"({p_value(first['p'])}).{more}"
    )
