"""Step E: the classifier of bags."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array, mean_squared_distance, subsample
from milviz.models.miki.kernel_machine import FoldedRidge, KernelMap, KernelSum

MAX_BAG_LANDMARKS = 1000
VIEWS = ("prototypes", "top instance", "whole bag")
_EMBEDDING_GAMMA, _WHOLE_BAG_GAMMA = 3.0, 0.7  # over the mean squared distance between bags
_LEAST_BAGS_TO_BLEND = 5  # of each class; held-out scores of fewer say nothing
_SHARPNESS = 30.0  # a view's share of the blend grows e-fold with each 1/30 of held-out AUC
# Held-out AUC flatters the views that were built from labels: prototypes most, the whole bag least.
_HANDICAPS = np.array([-0.03, 0.0, 0.02])
_LEAST_SPREAD = 0.25


@dataclass(frozen=True, eq=False)
class BagViews:
    """Three descriptions of the same bags."""

    embedding: Array  # (bags, prototypes), step C
    tops: Array  # (bags,) the highest positiveness
    directions: Array  # (bags, landmarks) the mean of all instances in the kernel's space


@dataclass(frozen=True, eq=False)
class BagMachine:
    """A weighted least-squares SVM with a Gaussian kernel."""

    kernel_part: KernelSum
    intercept: float

    def __call__(self, rows: Array) -> Array:
        return self.kernel_part(rows)[:, 0] + self.intercept


@dataclass(frozen=True, eq=False)
class BagClassifier:
    """A weighted sum of one margin for each of `VIEWS`; above 0 means positive.

    ``shares`` sum to 1, and are (1, 0, 0) in the published algorithm.
    """

    ceilings: Array  # (prototypes,) the most that the classifier sees of each similarity
    on_embedding: BagMachine
    on_directions: BagMachine
    top_threshold: float
    spreads: Array
    shares: Array
    slope: float  # turns the sum into log-odds
    offset: float = 0.0  # log-odds for the class balance that is expected in test

    @classmethod
    def fit(
        cls,
        views: BagViews,
        ceilings: Array,
        is_positive: Array,
        weights: Array,
        folds: Array,
        *,
        ridge: float,
        heard: tuple[bool, bool, bool],
        seed: int,
    ) -> "BagClassifier":
        """``views.tops`` must be held-out scores. ``heard`` says which views may count."""
        signs = 2.0 * is_positive - 1
        (on_embedding, by_embedding), (on_directions, by_directions) = (
            _fit_machine(rows, signs, weights, folds, gamma, ridge, seed)
            for rows, gamma in (
                (np.minimum(views.embedding, ceilings), _EMBEDDING_GAMMA),
                (views.directions, _WHOLE_BAG_GAMMA),
            )
        )
        threshold = float(np.quantile(views.tops, 1 - is_positive.mean()))
        held_out = np.column_stack([by_embedding, views.tops - threshold, by_directions])
        spreads = np.maximum(held_out.std(axis=0), [_LEAST_SPREAD, 0.01, _LEAST_SPREAD])
        held_out /= spreads
        shares = np.array([1.0, 0, 0])
        if min(is_positive.sum(), (~is_positive).sum()) >= _LEAST_BAGS_TO_BLEND:
            aucs = np.array([roc_auc_score(is_positive, margins) for margins in held_out.T])
            shares = softmax(np.where(heard, _SHARPNESS * (aucs + _HANDICAPS), -np.inf))
        slope = _log_odds_slope(held_out @ shares, signs)
        return cls(ceilings, on_embedding, on_directions, threshold, spreads, shares, slope)

    def contributions(self, views: BagViews) -> Array:
        """(bags, views); a row's sum is the bag's log-odds of being positive."""
        margins = np.column_stack(
            [
                self.on_embedding(np.minimum(views.embedding, self.ceilings)),
                views.tops - self.top_threshold,
                self.on_directions(views.directions),
            ]
        )
        parts = margins * (self.slope * self.shares / self.spreads)
        return np.c_[parts, np.full(len(parts), self.offset)] if self.offset else parts

    @property
    def views(self) -> tuple[str, ...]:
        return (*VIEWS, "class balance") if self.offset else VIEWS


def _fit_machine(
    rows: Array, signs: Array, weights: Array, folds: Array, gamma: float, ridge: float, seed: int
) -> tuple[BagMachine, Array]:
    landmarks = rows[subsample(np.arange(len(rows)), MAX_BAG_LANDMARKS, seed)]
    kernel_map = KernelMap(landmarks, gamma / max(mean_squared_distance(rows), 1e-9))
    learner = FoldedRidge(kernel_map.features(rows, 1.0), weights, folds, ridge)
    coef, held_out = learner.fit(signs[:, None])
    return BagMachine(kernel_map.as_sum(coef), float(coef[-1, 0])), held_out[:, 0]


def _log_odds_slope(margins: Array, signs: Array) -> float:
    """Logistic regression through the origin, so that a probability of ½ is the decision."""

    def loss(slope: float) -> float:
        return float(np.logaddexp(0, -slope * signs * margins).sum() + slope**2 / 2)

    return float(minimize_scalar(loss, bounds=(0.1, 20), method="bounded").x)
