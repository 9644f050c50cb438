"""Step E: the classifier of bags, a weighted sum of one margin for each view of a bag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array, mean_squared_distance, subsample
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import InstanceModel
from milviz.models.miki.kernel_machine import FoldedRidge, KernelMap, KernelSum

MAX_BAG_LANDMARKS = 1000
PROTOTYPES, TOP_INSTANCE, WHOLE_BAG = VIEWS = ("prototypes", "top instance", "whole bag")
_GAMMAS = {PROTOTYPES: 3.0, WHOLE_BAG: 0.7}  # over the mean squared distance between bags
_LEAST_BAGS_TO_BLEND = 5  # of each class; held-out scores of fewer say nothing
_SHARPNESS = 30.0  # a view's share of the blend grows e-fold with each 1/30 of held-out AUC
# Held-out AUC flatters the views that were built from labels: prototypes most, the whole bag least.
_HANDICAPS = {PROTOTYPES: -0.03, TOP_INSTANCE: 0.0, WHOLE_BAG: 0.02}
_LEAST_SPREAD = 0.25


def describe(
    names: Sequence[str], bags: Bags, embedding: Array, scores: Array, model: InstanceModel
) -> dict[str, Array]:
    """The bags in each named view: one number a bag, or a row for a machine to read."""
    makers = {
        PROTOTYPES: lambda: embedding,
        TOP_INSTANCE: lambda: bags.bag_max(scores),
        WHOLE_BAG: lambda: model.kernel_map.bag_directions(bags),
    }
    return {name: makers[name]() for name in names}


@dataclass(frozen=True, eq=False)
class View:
    """It adds ``weight · (machine(description) − threshold)`` to a bag's log-odds."""

    name: str
    machine: KernelSum | None  # None where the description is a number already
    threshold: float
    weight: float

    def margins(self, description: Array) -> Array:
        values = self.machine(description)[:, 0] if self.machine else description
        return self.weight * (values - self.threshold)


@dataclass(frozen=True, eq=False)
class BagClassifier:
    ceilings: Array  # (prototypes,) the most that the classifier sees of each similarity
    views: tuple[View, ...]
    offset: float = 0.0  # log-odds for the class balance

    @property
    def names(self) -> list[str]:
        return [view.name for view in self.views]

    def contributions(self, described: dict[str, Array]) -> Array:
        """(bags, views and any offset); a row's sum is the bag's log-odds of being positive."""
        parts = np.column_stack([view.margins(described[view.name]) for view in self.views])
        return np.c_[parts, np.full(len(parts), self.offset)] if self.offset else parts


def fit_view(
    name: str, rows: Array, is_positive: Array, weights: Array, folds: Array, C: float, seed: int
) -> tuple[View, Array]:
    """A view whose held-out margins have a spread of 1, and those margins.

    Rows go to a least-squares SVM with a Gaussian kernel, which minimises
    Σ Wᵢ (f(vᵢ) − yᵢ)² + ‖f‖²/C for y = ±1. Numbers are cut at the training share of positives.
    """
    if rows.ndim == 1:
        threshold, spread = float(np.quantile(rows, 1 - is_positive.mean())), max(rows.std(), 0.01)
        return View(name, None, threshold, 1 / spread), (rows - threshold) / spread
    landmarks = rows[subsample(np.arange(len(rows)), MAX_BAG_LANDMARKS, seed)]
    kernel_map = KernelMap(landmarks, _GAMMAS[name] / max(mean_squared_distance(rows), 1e-9))
    machine = FoldedRidge(kernel_map.features(rows, 1.0), weights, folds, 1 / C)
    coef, held_out = machine.fit(2.0 * is_positive[:, None] - 1)
    spread = max(held_out.std(), _LEAST_SPREAD)
    view = View(name, kernel_map.as_sum(coef), -float(coef[-1, 0]), 1 / spread)
    return view, held_out[:, 0] / spread


def blended(fitted: Sequence[tuple[View, Array]], is_positive: Array) -> tuple[View, ...]:
    """Shares follow held-out AUC, and a logistic regression turns the sum into log-odds."""
    views, held_out = [view for view, _ in fitted], np.column_stack([m for _, m in fitted])
    shares = np.eye(len(views))[0]
    if min(is_positive.sum(), (~is_positive).sum()) >= _LEAST_BAGS_TO_BLEND:
        aucs = [roc_auc_score(is_positive, m) + _HANDICAPS[view.name] for view, m in fitted]
        shares = softmax(_SHARPNESS * np.array(aucs))
    weights = shares * _log_odds_slope(held_out @ shares, 2.0 * is_positive - 1)
    return tuple(replace(v, weight=v.weight * w) for v, w in zip(views, weights, strict=True))


def _log_odds_slope(margins: Array, signs: Array) -> float:
    """Logistic regression through the origin, so that a probability of ½ is the decision."""

    def loss(slope: float) -> float:
        return float(np.logaddexp(0, -slope * signs * margins).sum() + slope**2 / 2)

    return float(minimize_scalar(loss, bounds=(0.1, 20), method="bounded").x)
