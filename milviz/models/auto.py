"""Choosing a method by cross-validation on the training bags."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from joblib import delayed
from sklearn.base import BaseEstimator

from milviz._utils.arrays import Array
from milviz._utils.cluster import for_each_result
from milviz._utils.errors import InputError
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.data.classes import class_folds
from milviz.data.order import folds_of
from milviz.data.outcomes import strata
from milviz.models.base import SharedArguments
from milviz.models.methods import METHODS
from milviz.models.one_fit import probabilities
from milviz.models.several import mean_auc
from milviz.models.tuning import N_FOLDS, Fold

# benchmarks/auto.py chose these. Each further candidate is one more that luck can put first.
# The earlier one wins a tie, and only MIKI gains under a shift, which no fold can show.
CANDIDATES = ("MIKI", "miGraph", "no-graph")
# For an outcome: every regressor that looks at the instances. The simplest comes first.
REGRESSING = (
    *("mean-logistic", "max-logistic", "no-graph", "miGraph", "MIGraph"),
    *("pooling", "softmax", "attention"),
)


@dataclass(frozen=True, eq=False)
class Choice:
    """``fold_aucs`` is (folds,) for each candidate that could run, on the folds that judged all.

    For an outcome it holds R² in place of the AUC.
    """

    fold_aucs: dict[str, Array]

    @classmethod
    def of(cls, fold_aucs: dict[str, list[float]]) -> "Choice":
        """An AUC is NaN where a method cannot run, or the fold holds one class."""
        ran = {key: np.array(a) for key, a in fold_aucs.items() if not np.isnan(a).all()}
        is_judged = ~np.isnan(sum(ran.values()))
        return cls({key: aucs[is_judged] for key, aucs in ran.items() if is_judged.any()})

    @property
    def aucs(self) -> dict[str, float]:
        return {key: float(aucs.mean()) for key, aucs in self.fold_aucs.items()}

    @property
    def winner(self) -> str:
        return max(self.aucs, key=lambda key: round(self.aucs[key], 9), default="MIKI")


class Auto(SharedArguments, BaseEstimator):
    """It only chooses: a run then fits the winner. Every candidate takes these arguments."""

    TITLE = "Automatic choice"
    DESCRIPTION = "Cross-validates a few methods on the training bags, and fits the best."
    MERIT = "AUC"

    @property
    def candidates(self) -> tuple[str, ...]:
        return CANDIDATES

    def candidate(self, key: str) -> Any:
        return METHODS[key].estimator(**self.get_params())

    def choose(self, train: Bags, labels: Array, progress: Progress = silent) -> Choice:
        """``labels`` are True and False, or three or more classes, whose AUCs are averaged."""
        folds = self._folds(train, labels)
        scores = self._scores(train, labels, folds, progress)
        return self._choice(labels, [(at, s) for (_, at), s in zip(folds, scores, strict=True)])

    def choose_and_check(
        self, train: Bags, labels: Array, progress: Progress = silent
    ) -> tuple[Choice, Array]:
        """Also each bag's nested probability, from a method chosen and fitted without its fold.

        A fit without two folds serves the inner choice of both, which halves the work.
        """
        folds = self._folds(train, labels)
        helds, pairs = [held for _, held in folds], list(combinations(range(len(folds)), 2))
        inner = [
            (np.intersect1d(folds[i][0], folds[j][0]), np.r_[helds[i], helds[j]]) for i, j in pairs
        ]
        scores = self._scores(train, labels, folds + inner, progress)
        outer, without = scores[: len(folds)], dict(zip(pairs, scores[len(folds) :], strict=True))
        nested = np.full(self._truth(labels).shape, np.nan)
        for i, held in enumerate(helds):
            others = [(h, without[min(i, j), max(i, j)]) for j, h in enumerate(helds) if j != i]
            nested[held] = outer[i][self._choice(labels, others).winner][held]
        return self._choice(labels, list(zip(helds, outer, strict=True))), nested

    def _folds(self, train: Bags, labels: Array) -> list[Fold]:
        if labels.dtype == bool:
            return folds_of(train, labels, N_FOLDS, seed_of(self.random_state))
        return class_folds(replace(train, labels=labels), N_FOLDS, seed_of(self.random_state))

    def _scores(
        self, train: Bags, labels: Array, folds: list[Fold], progress: Progress
    ) -> list[dict[str, Array]]:
        """For each fold and candidate, probabilities that are NaN outside the fold."""
        train, found = replace(train, labels=labels), []

        def take(scores: dict[str, Array]) -> None:
            found.append(scores)
            progress(len(found) / len(folds), f"Choosing a method: {len(found)} of {len(folds)}")

        progress(0, "Choosing a method")
        for_each_result((delayed(self._on_fold)(train, *f) for f in folds), take, ordered=True)
        return found

    def _on_fold(self, train: Bags, fit: Array, held: Array) -> dict[str, Array]:
        shape = self._truth(np.asarray(train.labels)).shape
        scores = {key: np.full(shape, np.nan) for key in self.candidates}
        for key, own in scores.items():
            with suppress(InputError, MemoryError):  # a fault of all is met again in the last fit
                own[held] = self._predicted(self.candidate(key), train, fit, held)
        return scores

    def _predicted(self, model: Any, train: Bags, fit: Array, held: Array) -> Array | float:
        labels = np.asarray(train.labels)
        has_all = set(labels[fit]) == set(labels)
        return probabilities(model, train[fit], train[held]) if has_all else np.nan

    def _truth(self, labels: Array) -> Array:
        """In the shape of the scores."""
        return labels if labels.dtype == bool else labels[:, None] == np.unique(labels)

    def _merit(self, truth: Array, held: Array, scores: Array) -> float:
        return np.nan if np.isnan(scores[held]).any() else mean_auc(truth[held], scores[held])

    def _choice(self, labels: Array, judged: list[tuple[Array, dict[str, Array]]]) -> Choice:
        """From each fold's held-out positions and scores."""
        truth = self._truth(labels)
        return Choice.of(
            {k: [self._merit(truth, held, s[k]) for held, s in judged] for k in self.candidates}
        )


class AutoRegressor(Auto):
    """The same for an outcome, by the squared error of its predictions."""

    MERIT = "R²"

    @property
    def candidates(self) -> tuple[str, ...]:
        return REGRESSING

    def _folds(self, train: Bags, labels: Array) -> list[Fold]:
        return folds_of(train, strata(labels), N_FOLDS, seed_of(self.random_state))

    def _predicted(self, model: Any, train: Bags, fit: Array, held: Array) -> Array:
        return model.fit(train[fit]).predict(train[held])

    def _truth(self, labels: Array) -> Array:
        return labels

    def _merit(self, truth: Array, held: Array, scores: Array) -> float:
        """R² against the variance of all bags, since a small fold's own is unsteady."""
        return float(1 - np.mean((truth - scores)[held] ** 2) / truth.var())

    def _choice(self, labels: Array, judged: list[tuple[Array, dict[str, Array]]]) -> Choice:
        found = super()._choice(labels, judged)
        return found if found.aucs else Choice({REGRESSING[0]: np.array([np.nan])})
