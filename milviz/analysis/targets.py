"""The kinds of target, each with its figures of merit and how they follow from truth and scores.

A truth has a number for each bag, and NaN for a bag without a label.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import average_precision_score

from milviz._utils.arrays import Array
from milviz.analysis import agreement, metrics
from milviz.analysis.metrics import METRICS, Interval, InUnits, Ranking, against_the_rest, calls_of
from milviz.data.bags import Bags, text_array
from milviz.data.classes import REST
from milviz.data.labels import labels_of, outcomes_of, truth_of
from milviz.data.outcomes import strata
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.models.methods import FITTED, REGRESSORS, Listed
from milviz.models.several import log_shares

OF_ONE_CLASS = ("shift", "keys")  # the questions that each of several classes is asked alone
UNSEEN = "a class that training lacks"
_LEAST_EVENNESS = 0.8  # the rarest class's share, against what even classes would have


class Measure(NamedTuple):
    """A figure of merit, by its ``name`` on a page and its ``column`` in a frame."""

    name: str
    column: str
    about: str
    least: float = 0
    most: float = 1
    is_loss: bool = False

    @property
    def is_share(self) -> bool:
        return (self.least, self.most) == (0, 1)

    def interval(self, value: float, low: float, high: float) -> Interval:
        return (InUnits if self.most == np.inf else Interval)(value, low, high)

    def shown(self, value: float) -> str:
        return self.interval(value, np.nan, np.nan).shown

    @property
    def span(self) -> float:
        return self.most - self.least


@dataclass(frozen=True)
class Target(ABC):
    """What is predicted. ``labels`` are the classes that were learnt, or an outcome's name.

    Attributes
    ----------
    MEASURES : all that a cross-validation gives. The first of them, ``METRICS``, judge one split.
    RANKING : the measure that is held against chance, and that picks the best of several methods.
    GUESSING : the `RANKING` of a blind method.
    BALANCE : what `balance` is called in a stored row.
    METHODS : those that can predict it, by their keys.
    LEAD : what a sentence calls the method that a run takes by default.
    NOTE : what a reader must know of the figures, if anything.
    """

    MEASURES: ClassVar[tuple[Measure, ...]]
    METRICS: ClassVar[tuple[str, ...]]
    RANKING: ClassVar[str]
    GUESSING: ClassVar[float] = 0.5
    BALANCE: ClassVar[str]
    METHODS: ClassVar[dict[str, Listed]] = FITTED
    LEAD: ClassVar[str] = "MIKI"
    NOTE: ClassVar[str] = ""

    labels: tuple[Any, ...]

    @property
    def score_names(self) -> list[str]:
        """A heading for each of a bag's scores."""
        return ["score"]

    @abstractmethod
    def truth(self, bags: Bags) -> Array: ...

    def to_learn(self, bags: Bags) -> Array:
        """The labels that a method is fitted on."""
        return np.asarray(bags.labels)

    @property
    def outcome(self) -> str | None:
        """Its name, where a number is predicted. Then no bag is called anything."""
        return None

    def strata(self, truth: Array) -> Array:
        """What folds deal evenly."""
        return truth

    def held_out(self, run: Run) -> float:
        """The `RANKING` of its held-out scores."""
        return run.held_out_auc

    def one_by_one(self, truth: Array) -> list[Array]:
        """What each model learns, where a model gives a single margin."""
        return [truth]

    def joined(self, margins: Sequence[Array]) -> Array:
        """Scores, from the margins of those models."""
        return margins[0]

    @abstractmethod
    def scores(self, run: Run, side: str) -> Array: ...

    @abstractmethod
    def measure(self, truth: Array, scores: Array, threshold: float, counts: Array) -> Array:
        """(rows of ``counts``, `METRICS`), where a row says how many times each bag counts."""

    @abstractmethod
    def of_fold(self, truth: Array, scores: Array) -> list[float]:
        """All `MEASURES`, of bags that all have a label."""

    @abstractmethod
    def metrics_for(self, truth: Array) -> tuple[str, ...]:
        """The first so many of `METRICS` as these labels allow."""

    @abstractmethod
    def chance_bar(self, truth: Array, groups: Array | None, among: int = 1) -> float:
        """The `RANKING` that the best of so many blind methods seldom passes."""

    @abstractmethod
    def balance(self, truth: Array) -> float:
        """What `deciding_metric` needs to know of a test side."""

    @abstractmethod
    def deciding_metric(self, *balances: float) -> str:
        """The one that verdicts on these test sides go by."""

    @abstractmethod
    def texts(self, truth: Array) -> Array:
        """Each bag's truth or call as a table shows it."""

    def worth_in_bags(self, truth: Array) -> Sequence[float]:
        """For each of `METRICS` that is a share, 1 / the most that one bag can weigh in it."""
        return [len(truth)] * len(self.METRICS)

    def named(self, name: str) -> Measure:
        """By its name or its column."""
        return next(each for each in self.MEASURES if name in (each.name, each.column))

    def heading(self, name: str) -> str:
        """A measure's name at the start of an axis's title."""
        return name[0].upper() + name[1:]

    def measured(self, truth: Array, scores: Array, threshold: float = 0.5) -> dict[str, float]:
        """`METRICS` on the bags with a label. Each is NaN where the labels do not give it."""
        if not (known := ~np.isnan(truth)).any():
            return dict.fromkeys(self.METRICS, np.nan)
        figures = self.measure(truth[known], scores[known], threshold, np.ones((1, known.sum())))
        return dict(zip(self.METRICS, figures[0].tolist(), strict=True))

    def on_test_bags(self, run: Run) -> dict[str, float]:
        return self.measured(self.truth(run.test), self.scores(run, "test"))

    def ranking(self, truth: Array, scores: Array, groups: Array | None, among: int = 1) -> Ranking:
        bar = self.chance_bar(truth, groups, among)
        return Ranking(self.measured(truth, scores)[self.RANKING], bar, self.RANKING)


class Classes(Target):
    """A truth is a position in ``labels``. Classes that training lacks count down from −1."""

    MEASURES = (
        Measure("accuracy", "accuracy", "Accuracy is the share of bags called rightly."),
        Measure(
            "balanced accuracy",
            "balanced_accuracy",
            "Balanced accuracy gives each class the same weight.",
        ),
        Measure("AUC", "auc", "AUC judges the ranking of bags, whatever the threshold."),
        Measure(
            "average precision",
            "average_precision",
            "Average precision judges the top of that ranking.",
        ),
        Measure(
            "Brier score",
            "brier",
            "The Brier score is the mean squared error of the probabilities.",
            is_loss=True,
        ),
    )
    METRICS, RANKING = METRICS, "AUC"

    def measure(self, truth: Array, scores: Array, threshold: float, counts: Array) -> Array:
        return metrics.measure(truth, scores, calls_of(scores, threshold), counts)

    def of_fold(self, truth: Array, scores: Array) -> list[float]:
        pairs = against_the_rest(truth, scores)
        precisions = [average_precision_score(*p) for p in pairs if 0 < p[0].sum() < len(truth)]
        # Two classes have one pair, which holds half of the squared error.
        brier = sum(np.mean((own - is_own) ** 2) for is_own, own in pairs) / min(len(pairs), 2)
        precision = float(np.mean(precisions)) if precisions else np.nan
        return [*self.measured(truth, scores).values(), precision, brier]

    def metrics_for(self, truth: Array) -> tuple[str, ...]:
        return ((), METRICS[:1], METRICS)[min(len(_counts(truth)), 2)]

    def chance_bar(self, truth: Array, groups: Array | None, among: int = 1) -> float:
        return metrics.chance_bar(truth, groups, among)

    def deciding_metric(self, *balances: float) -> str:
        """Accuracy, unless the classes of some side are so uneven that it would mislead."""
        least = min((self._evenness(b) for b in balances if not np.isnan(b)), default=0)
        return METRICS[1] if 0 < least < _LEAST_EVENNESS else METRICS[0]

    def texts(self, truth: Array) -> Array:
        places = np.nan_to_num(truth, nan=len(self.labels)).clip(-1).astype(int)
        return text_array([*map(str, self.labels), "", UNSEEN])[places]

    def worth_in_bags(self, truth: Array) -> Sequence[float]:
        counts = _counts(truth)
        return len(truth), len(counts) * counts.min(), len(counts) * counts.min()

    def _evenness(self, balance: float) -> float:
        return balance


class TwoClasses(Classes):
    """``labels`` are the negative and the positive class, whose score a bag has."""

    BALANCE = "positive share"

    def truth(self, bags: Bags) -> Array:
        return truth_of(bags, np.array(sorted(self.labels)), self.labels[1])

    def to_learn(self, bags: Bags) -> Array:
        return self.truth(bags) == 1

    def joined(self, margins: Sequence[Array]) -> Array:
        return expit(margins[0])

    def scores(self, run: Run, side: str) -> Array:
        return run.bag_scores(side)

    def balance(self, truth: Array) -> float:
        return float(pd.Series(truth).mean())

    def _evenness(self, balance: float) -> float:
        return 2 * min(balance, 1 - balance)


class SeveralClasses(Classes):
    """A bag has a score for each class, and is called by the highest."""

    BALANCE = "evenness of classes"
    NOTE = "With several classes, an AUC is the mean of each class's own against the rest."

    @property
    def score_names(self) -> list[str]:
        return [f"score {label}" for label in self.labels]

    def truth(self, bags: Bags) -> Array:
        places: dict[Any, float] = {None: np.nan}
        for place, label in enumerate(self.labels):
            places[label] = places[str(label)] = place
        labels = [label if label in places else str(label) for label in labels_of(bags)]
        places |= {label: -n for n, label in enumerate(sorted({*labels} - {*places}), 1)}
        return np.array([places[label] for label in labels], dtype=float)

    def heading(self, name: str) -> str:
        is_mean = name in ("AUC", "average precision")
        return f"Mean {name} of {len(self.labels)} classes" if is_mean else super().heading(name)

    def one_by_one(self, truth: Array) -> list[Array]:
        return [truth == place for place in range(len(self.labels))]

    def joined(self, margins: Sequence[Array]) -> Array:
        return np.exp(log_shares(np.column_stack(margins)))

    def scores(self, run: Run, side: str) -> Array:
        return run.class_scores(side)

    def balance(self, truth: Array) -> float:
        counts = _counts(truth)
        return float(counts.min() / counts.mean()) if len(counts) else np.nan


class Number(Target):
    """A truth and a score are both values of the outcome."""

    MEASURES = (
        Measure(
            "R²",
            "r2",
            "R² is the share of the variance explained: 1 is perfect, and the bags' mean gets 0.",
            least=-np.inf,
        ),
        Measure(
            "RMSE",
            "rmse",
            "RMSE is the typical error, in the outcome's units.",
            most=np.inf,
            is_loss=True,
        ),
        Measure(
            "rank correlation",
            "rank_correlation",
            "Rank correlation (Spearman's) judges only the order of the bags.",
            least=-1,
        ),
    )
    METRICS = tuple(each.name for each in MEASURES)
    RANKING, GUESSING, BALANCE = "rank correlation", 0.0, "mean outcome"
    METHODS, LEAD = REGRESSORS, "the automatic choice"

    @property
    def outcome(self) -> str:
        return str(self.labels[0])

    def truth(self, bags: Bags) -> Array:
        return outcomes_of(bags)

    def strata(self, truth: Array) -> Array:
        return strata(truth)

    def held_out(self, run: Run) -> float:
        scores = run.held_out_scores()
        truth = np.where(np.isnan(scores), np.nan, self.truth(run.train))
        return self.measured(truth, scores)[self.RANKING]

    def scores(self, run: Run, side: str) -> Array:
        return run.bag_scores(side)

    def measure(self, truth: Array, scores: Array, threshold: float, counts: Array) -> Array:
        return agreement.measure(truth, scores, counts)

    def of_fold(self, truth: Array, scores: Array) -> list[float]:
        return list(self.measured(truth, scores).values())

    def metrics_for(self, truth: Array) -> tuple[str, ...]:
        return self.METRICS if len(_counts(truth)) > 1 else ()

    def chance_bar(self, truth: Array, groups: Array | None, among: int = 1) -> float:
        return agreement.chance_bar(truth, groups, among)

    def balance(self, truth: Array) -> float:
        return float(pd.Series(truth).mean())

    def deciding_metric(self, *balances: float) -> str:
        return self.METRICS[0]

    def texts(self, truth: Array) -> Array:
        return truth


def target_for(labels: Sequence[Any]) -> Target:
    return {1: Number, 2: TwoClasses}.get(len(labels), SeveralClasses)(tuple(labels))


def target_among(classes: Sequence[Any], positive: Any) -> Target:
    """``positive`` is one of two classes, or None for several."""
    return target_for(sorted(classes, key=lambda label: label == positive))


def target_of(run: Run) -> Target:
    return target_among([run.train.outcome] if run.train.outcome else run.classes, run.positive)


def has_several(run: Run) -> bool:
    """Whether it predicts three or more classes. A view of one of them does not."""
    return len(run.classes) > 2


def key_views(run: Run) -> list[Run]:
    """A two-class run for each class that has keys."""
    return [run.in_view(name) for name in run.key_classes] if has_several(run) else [run]


def planned_target(dataset: Dataset, setup: Setup) -> Target:
    """That of the runs which these would give."""
    if outcome := design.predicted_outcome(dataset, setup):
        return target_for([outcome])
    classes = design.classes_of(design.as_cut(dataset, setup)).tolist()
    positive = design.positive_classes(dataset, setup)
    if positive and len(classes) > 2:
        return target_for([REST, " + ".join(map(str, positive))])
    return target_among(classes, positive[0] if positive else None)


def _counts(truth: Array) -> Array:
    """Of each class that occurs."""
    return np.unique(truth[~np.isnan(truth)], return_counts=True)[1]
