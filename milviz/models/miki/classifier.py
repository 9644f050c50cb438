"""Step E: the classifier of bags, a weighted sum of one margin for each view of a bag."""

from dataclasses import dataclass, replace

import numpy as np

from milviz._utils.arrays import Array, mean_squared_distance, subsample
from milviz.models.miki.kernel_machine import FoldedRidge, KernelMap, KernelSum
from milviz.models.miki.learners import Fit, InstanceLearner
from milviz.models.miki.parts import Parts
from milviz.models.miki.views import VIEWS, ScoredBags
from milviz.models.support import capped

MAX_BAG_LANDMARKS = 1000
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
    views: tuple[View, ...]
    offset: float = 0.0  # log-odds for the class balance
    ceilings: Array | float = 1.0  # the most that it sees of each similarity

    def contributions(self, scored: ScoredBags) -> Array:
        """(bags, views and any offset); a row's sum is the bag's log-odds of being positive."""
        scored = replace(scored, embedding=np.minimum(scored.embedding, self.ceilings))
        parts = np.column_stack([view.margins(scored) for view in self.views])
        return np.c_[parts, np.full(len(parts), self.offset)] if self.offset else parts

    def weighted(self, factors: Array) -> "BagClassifier":
        pairs = zip(self.views, factors.tolist(), strict=True)
        views = tuple(replace(view, weight=view.weight * factor) for view, factor in pairs)
        return replace(self, views=views)


def fit_classifier(
    parts: Parts, learner: InstanceLearner, fit: Fit, embedding: Array, weights: Array, C: float
) -> tuple[BagClassifier, Array]:
    """A classifier whose views have a spread of 1, and their (bags, views) held-out margins.

    A row goes to a least-squares SVM with a Gaussian kernel, which minimises
    Σ Wᵢ (f(vᵢ) − yᵢ)² + ‖f‖²/C for y = ±1. A number is cut at the training share of positives.
    Both come from held-out instance scores, which are like those that new bags will have.
    """
    is_positive, n_bags = learner.is_positive, len(weights)
    ceilings = capped(embedding).max(axis=0) if parts.caps else 1.0
    scores = learner.held_out(fit).first(learner.n_train)
    seen = np.minimum(embedding[:n_bags], ceilings)
    scored = ScoredBags(learner.bags[:n_bags], seen, scores, learner.map, learner.features)

    def fitted(name: str) -> tuple[View, Array]:
        rows = VIEWS[name](scored)
        if rows.ndim == 1:
            threshold, spread = np.quantile(rows, 1 - is_positive.mean()), max(rows.std(), 0.01)
            return View(name, None, threshold, 1 / spread), (rows - threshold) / spread
        landmarks = rows[subsample(np.arange(n_bags), MAX_BAG_LANDMARKS, learner.seed)]
        kernel_map = KernelMap(
            landmarks, parts.views[name] / max(mean_squared_distance(rows), 1e-9)
        )
        machine = FoldedRidge(
            kernel_map.features(rows, 1.0), weights, learner.folds[:n_bags], 1 / C
        )
        coef, held_out = machine.fit(2.0 * is_positive[:, None] - 1)
        spread = max(held_out.std(), _LEAST_SPREAD)
        view = View(name, kernel_map.as_sum(coef), -coef[-1, 0], 1 / spread)
        return view, held_out[:, 0] / spread

    views, margins = zip(*map(fitted, parts.views), strict=True)
    return BagClassifier(views, ceilings=ceilings), np.column_stack(margins)
