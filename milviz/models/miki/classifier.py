"""Step E: the classifier of bags, a weighted sum of one margin for each view of a bag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from milviz._utils.arrays import Array, mean_squared_distance, subsample
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import InstanceModel
from milviz.models.miki.kernel_machine import FoldedRidge, KernelMap, KernelSum
from milviz.models.miki.learners import Fit, InstanceLearner
from milviz.models.miki.views import PROTOTYPES, VIEWS, WHOLE_BAG, ScoredBags

MAX_BAG_LANDMARKS = 1000
_GAMMAS = {PROTOTYPES: 3.0, WHOLE_BAG: 0.7}  # over the mean squared distance between bags
_LEAST_SPREAD = 0.25


@dataclass(frozen=True, eq=False)
class View:
    """It adds ``weight · (machine(description) − threshold)`` to a bag's log-odds."""

    name: str  # one of `VIEWS`
    machine: KernelSum | None  # None where the description is a number already
    threshold: float
    weight: float

    def margins(self, scored: ScoredBags) -> Array:
        description = VIEWS[self.name](scored)
        values = self.machine(description)[:, 0] if self.machine else description
        return self.weight * (values - self.threshold)


@dataclass(frozen=True, eq=False)
class BagClassifier:
    ceilings: Array  # (prototypes,) the most that the classifier sees of each similarity
    views: tuple[View, ...]
    offset: float = 0.0  # log-odds for the class balance

    def contributions(self, bags: Bags, embedding: Array, model: InstanceModel) -> Array:
        """(bags, views and any offset); a row's sum is the bag's log-odds of being positive."""
        capped = np.minimum(embedding, self.ceilings)
        scored = ScoredBags(bags, capped, model.scores(bags.instances), model.kernel_map)
        parts = np.column_stack([view.margins(scored) for view in self.views])
        return np.c_[parts, np.full(len(parts), self.offset)] if self.offset else parts

    def weighted(self, factors: Array, offset: float = 0.0) -> "BagClassifier":
        pairs = zip(self.views, factors.tolist(), strict=True)
        views = tuple(replace(view, weight=view.weight * factor) for view, factor in pairs)
        return BagClassifier(self.ceilings, views, offset)


def fit_classifier(
    names: Sequence[str],
    learner: InstanceLearner,
    fit: Fit,
    embedding: Array,
    ceilings: Array,
    weights: Array,
    C: float,
) -> tuple[BagClassifier, Array]:
    """A classifier whose views have a spread of 1, and their (bags, views) held-out margins.

    A row goes to a least-squares SVM with a Gaussian kernel, which minimises
    Σ Wᵢ (f(vᵢ) − yᵢ)² + ‖f‖²/C for y = ±1. A number is cut at the training share of positives.
    Both come from held-out instance scores, which are like those that new bags will have.
    """
    is_positive, n_bags = learner.is_positive, len(weights)
    capped = np.minimum(embedding[:n_bags], ceilings)
    scores = learner.held_out(fit).first(learner.n_train)
    scored = ScoredBags(learner.bags[:n_bags], capped, scores, learner.map)

    def fitted(name: str) -> tuple[View, Array]:
        rows = VIEWS[name](scored)
        if rows.ndim == 1:
            threshold, spread = np.quantile(rows, 1 - is_positive.mean()), max(rows.std(), 0.01)
            return View(name, None, threshold, 1 / spread), (rows - threshold) / spread
        landmarks = rows[subsample(np.arange(n_bags), MAX_BAG_LANDMARKS, learner.seed)]
        kernel_map = KernelMap(landmarks, _GAMMAS[name] / max(mean_squared_distance(rows), 1e-9))
        machine = FoldedRidge(
            kernel_map.features(rows, 1.0), weights, learner.folds[:n_bags], 1 / C
        )
        coef, held_out = machine.fit(2.0 * is_positive[:, None] - 1)
        spread = max(held_out.std(), _LEAST_SPREAD)
        return View(name, kernel_map.as_sum(coef), -coef[-1, 0], 1 / spread), held_out[
            :, 0
        ] / spread

    views, margins = zip(*map(fitted, names), strict=True)
    return BagClassifier(ceilings, views), np.column_stack(margins)
