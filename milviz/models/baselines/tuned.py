"""What the baselines share: a feature space, and a grid of two settings by cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from joblib import delayed

from milviz._utils.arrays import Array
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.threads import own_threads
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite
from milviz.data.large import in_parts, shortlist, shortlist_note, shortlist_size
from milviz.data.order import arranged
from milviz.models.base import BagEstimator, SharedArguments, or_several
from milviz.models.extent import Extent
from milviz.models.tuning import Fold, HeldOut, Tuner

Grid = Sequence[float]


class _Fitted(BagEstimator):
    positive_label_: Any
    gamma_: float  # the chosen member of `GAMMAS`
    cost_: float  # and of `COSTS`
    threshold_: float
    max_bag_size_: int | None  # where bags are large, the size of the shortlists for them
    terms_: Any  # what `_fits` learnt; it is saved, so keep to numbers, arrays, tuples and dicts


@dataclass(kw_only=True, eq=False, repr=False)
class TunedBaseline(SharedArguments, _Fitted):
    """A subclass gives its grid, `_fits` and `_margins`.

    These see scaled bags. Their targets are whether each bag is positive or, if the method
    `REGRESSES`, may be an outcome. Everything is refitted inside each fold.

    Parameters
    ----------
    positive_label, scaling, categorical, fill_missing, random_state : as for `MIKI`.
    """

    GAMMAS: ClassVar[Grid] = (1.0,)  # a kernel's width, or what else shapes the model
    COSTS: ClassVar[Grid] = (1.0,)  # how closely it fits the training bags, rising
    MAX_TUNING_INSTANCES: ClassVar[int] = 50_000

    positive_label: Any = None

    def _fits(self, bags: Bags, targets: Array, gammas: Grid, costs: Grid) -> Iterator[Any]:
        """The terms of a fitted model for each γ, and within it for each cost."""
        raise NotImplementedError

    def _margins(self, terms: Any, bags: Bags) -> Array:
        """Above 0 for a positive bag."""
        raise NotImplementedError

    def _check_size(self, bags: Bags) -> tuple[str, ...]:
        """Refuse bags that are too large, or give notes on what is done about their size."""
        return ()

    def _judge(self, margins: Array, is_positive: Array) -> tuple[float, float]:
        """The loss of held-out margins, and the threshold to use with them."""
        return float((np.maximum(0, 1 - np.where(is_positive, margins, -margins)) ** 2).mean()), 0.0

    @own_threads()
    def fit(self, bags: BagsLike, y: Any = None, *, progress: Progress = silent) -> Self:
        if self._fitted_several(bags := as_bags(bags), y, progress):
            return self
        classes, self.positive_label_ = np.empty(0), None
        if (targets := self._standard_outcome(bags, y)) is None:
            labels, self.positive_label_ = self._two_classes(bags, y)
            classes, targets = np.unique(labels), labels == self.positive_label_
        check_finite(bags, allow_missing=self.fill_missing)
        self.max_bag_size_ = shortlist_size(bags)
        notes = shortlist_note("the baselines saw only", self.max_bag_size_, bags)
        bags, at, _ = arranged(bags, targets, self.max_bag_size_)
        targets, notes = targets[at], notes + self._check_size(bags)
        self._seed = seed_of(self.random_state)
        tuner = Tuner(bags, targets, self._seed, self.MAX_TUNING_INSTANCES)
        self.gamma_, self.cost_, self.threshold_ = self._tune(tuner, part_of(progress, 0, 0.9))
        progress(0.9, "Fitting")
        self.space_ = self._space(bags, targets)
        self.extent_ = Extent.fit(bags, self.space_, self.max_bag_size_)
        scaled = self.space_.transform(bags)
        self.terms_ = next(self._fits(scaled, targets, [self.gamma_], [self.cost_]))
        self.classes_, self.n_features_in_ = classes, bags.n_features
        self.notes_ = notes + tuner.notes
        return self

    @or_several
    def decision_function(self, bags: BagsLike) -> Array:
        """Above 0 for ``classes_[1]``, as in scikit-learn, whichever class is positive."""
        bags = self._in_training_units(bags)
        scaled = self.space_.transform(shortlist(bags, self.max_bag_size_))
        margins = self._margins(self.terms_, scaled) - self.threshold_
        return margins if self.units_ or self.positive_label_ == self.classes_[1] else -margins

    @or_several
    def instance_scores(self, bags: BagsLike) -> list[Array]:
        """For each bag, its instances' margins as bags of their own; higher is more like a key."""
        bags = self._in_training_units(bags)
        parts = map(self.space_.transform, in_parts(bags))
        return [own for p in parts for own in p.per_bag(self._instance_margins(p))]

    def _instance_margins(self, bags: Bags) -> Array:
        return self._margins(self.terms_, bags.singly())

    def tuning_margins(self) -> HeldOut:
        """Only after a fit: they are not saved."""
        margins, is_positive, groups = self._tuned
        is_second = self.positive_label_ == self.classes_[1]
        return self._tuned if is_second else HeldOut(-margins, ~is_positive, groups)

    def _tune(self, tuner: Tuner, progress: Progress) -> tuple[float, float, float]:
        targets, costs = tuner.targets, self._costs
        self._tuned = HeldOut.of(np.zeros(0), targets, None, [])
        if not tuner.folds:
            return self.GAMMAS[len(self.GAMMAS) // 2], costs[len(costs) // 2], 0.0
        tasks = (delayed(self._held_out)(tuner.bags, targets, fold) for fold in tuner.folds)
        margins = np.hstack(tuner.run(tasks, len(tuner.folds), progress))
        truth = targets[np.concatenate([held for _, held in tuner.folds])]
        judge = _squared_error if self.units_ else self._judge
        judged = np.array([judge(row, truth) for row in margins])
        losses, thresholds = judged.T.reshape(2, len(self.GAMMAS), len(costs))
        gamma, cost = tuner.best(losses, len(self.GAMMAS))
        chosen = margins[gamma * len(costs) + cost] - thresholds[gamma, cost]
        self._tuned = HeldOut.of(chosen, targets, tuner.bags.groups, tuner.folds)
        return self.GAMMAS[gamma], costs[cost], float(thresholds[gamma, cost])

    @property
    def _costs(self) -> Grid:
        return self.COSTS

    def _held_out(self, bags: Bags, targets: Array, fold: Fold) -> Array:
        """(settings, held-out bags) margins."""
        fit, held = fold
        scaled = self._space(bags[fit], targets[fit]).transform(bags)
        others = scaled[held]
        fits = self._fits(scaled[fit], targets[fit], self.GAMMAS, self._costs)
        return np.array([self._margins(terms, others) for terms in fits])


def _squared_error(margins: Array, values: Array) -> tuple[float, float]:
    return float(((margins - values) ** 2).mean()), 0.0
