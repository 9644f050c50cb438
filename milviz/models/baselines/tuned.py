"""What pooling, MILES and mi-SVM share: a feature space, and γ and C by cross-validation."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from joblib import delayed

from milviz._utils.arrays import Array, subsample
from milviz._utils.cluster import for_each_result
from milviz._utils.folds import bag_folds, seed_of
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.models.tuning import best_candidate

Scorer: TypeAlias = Callable[[Bags], Array]
N_FOLDS = 5
MOST_TUNING_BAGS = 500


class TunedBaseline:
    """A subclass gives its grid and its fit. Everything is refitted inside each fold.

    Attributes
    ----------
    gamma_, cost_ : the chosen multiples of the data's own scale.
    notes_ : what the user should know of this fit.
    """

    GAMMAS: tuple[float, ...]
    COSTS: tuple[float, ...]
    MOST_TUNING_INSTANCES = 50_000

    def __init__(
        self,
        *,
        scaling: str = "auto",
        categorical: Sequence[int | str] | None = None,
        fill_missing: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self._options: dict[str, Any] = {
            "scaling": scaling,
            "categorical": categorical,
            "fill_missing": fill_missing,
        }
        self._seed = seed_of(random_state)

    def fit(self, bags: Bags, is_positive: Array, *, progress: Progress = silent) -> Self:
        self.notes_ = self._check_size(bags)
        self.gamma_, self.cost_, self.threshold_ = self._tune(bags, is_positive, progress)
        progress(0.9, "Fitting")
        self.space_ = FeatureSpace.fit(bags, is_positive, **self._options)
        self._scorer = self._fit(self.space_.transform(bags), is_positive, self.gamma_, self.cost_)
        return self

    def decision_function(self, bags: Bags) -> Array:
        """Above 0 for a positive bag."""
        return self._scorer(self.space_.transform(bags)) - self.threshold_

    def _check_size(self, bags: Bags) -> tuple[str, ...]:
        """Refuse bags that are too large, or give notes on what is done about their size."""
        raise NotImplementedError

    def _fit(self, bags: Bags, is_positive: Array, gamma: float, cost: float) -> Scorer:
        raise NotImplementedError

    def _grid_margins(self, bags: Bags, is_positive: Array, held: Bags) -> Iterator[Array]:
        """The held-out bags' margins for each γ, and within it for each C."""
        raise NotImplementedError

    def _judge(self, margins: Array, is_positive: Array) -> tuple[float, float]:
        """The loss of held-out margins, and the threshold to use with them."""
        return float((np.maximum(0, 1 - np.where(is_positive, margins, -margins)) ** 2).mean()), 0.0

    def _tune(
        self, bags: Bags, is_positive: Array, progress: Progress
    ) -> tuple[float, float, float]:
        share = min(MOST_TUNING_BAGS / len(bags), self.MOST_TUNING_INSTANCES / bags.n_instances)
        if share < 1:
            classes = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
            chosen = np.concatenate(
                [subsample(c, max(N_FOLDS, round(share * len(c))), self._seed) for c in classes]
            )
            bags, is_positive = bags[chosen], is_positive[chosen]
            self.notes_ += (f"The settings were tuned on a sample of {len(bags):,} bags.",)
        folds = bag_folds(is_positive, bags.groups, N_FOLDS, self._seed)
        is_held_positive = is_positive[[bag for _, held in folds for bag in held]]
        if len(set(is_held_positive)) < 2:
            self.notes_ += ("There are too few bags to tune on, so usual settings were taken.",)
            return self.GAMMAS[len(self.GAMMAS) // 2], self.COSTS[len(self.COSTS) // 2], 0.0
        tasks = (delayed(self._fold_margins)(bags, is_positive, *fold) for fold in folds)
        parts: list[Array] = []

        def take(margins: Array) -> None:
            parts.append(margins)
            progress(0.9 * len(parts) / len(folds), "Tuning γ and C")

        progress(0, "Tuning γ and C")
        for_each_result(tasks, take, ordered=True)
        judged = np.array([self._judge(row, is_held_positive) for row in np.hstack(parts)])
        losses, thresholds = judged.T.reshape(2, len(self.GAMMAS), len(self.COSTS))
        gamma, cost = best_candidate(losses, len(self.GAMMAS))
        return self.GAMMAS[gamma], self.COSTS[cost], float(thresholds[gamma, cost])

    def _fold_margins(self, bags: Bags, is_positive: Array, fit: Array, held: Array) -> Array:
        scaled = FeatureSpace.fit(bags[fit], is_positive[fit], **self._options).transform(bags)
        return np.array(list(self._grid_margins(scaled[fit], is_positive[fit], scaled[held])))
