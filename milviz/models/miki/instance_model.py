"""Step A: a weighted (K+1)-class model of the instances, and their positiveness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC

from milviz._utils.arrays import Array, Matrix, mean_squared_distance, subsample
from milviz.data.bags import Bags
from milviz.models.miki.kernel_machine import FoldedRidge, KernelMap, KernelSum, spread_over_folds
from milviz.models.miki.negative_distance import Remoteness
from milviz.models.miki.variants import Variant

GAMMA = 2.0  # over the mean squared distance
RIDGE = 1.0
_FOLDS = 10
_SHARPNESS = 2.0  # of the softmax over one-against-rest margins, which aim at ±1
_HINGE_C = 10.0
_MAX_GRAM_ROWS = 6000


def probabilities(margins: Array) -> Array:
    return softmax(_SHARPNESS * margins, axis=1)


def positiveness(margins: Array) -> Array:
    """S = max over k ≥ 1 of (Prᵏ − Pr⁰), in [−1, 1]."""
    chances = probabilities(margins)
    return chances[:, 1:].max(axis=1) - chances[:, 0]


def likeliest_concept(margins: Array) -> Array:
    return 1 + margins[:, 1:].argmax(axis=1)


@dataclass(frozen=True, eq=False)
class InstanceModel:
    """One margin for the negative class and one for each sub-concept that is left."""

    kernel_part: KernelSum
    remoteness: Remoteness | None
    slope: Array  # (classes,) of the remoteness
    intercept: Array  # (classes,)

    @cached_property
    def kernel_map(self) -> KernelMap:
        return KernelMap(self.kernel_part.landmarks, self.kernel_part.gamma)

    def margins(self, rows: Matrix, remoteness: Array | None = None) -> Array:
        """(rows, classes). Pass the rows' remoteness if it is known already."""
        margins = self.kernel_part(rows) + self.intercept
        if self.remoteness:
            remoteness = self.remoteness.of(rows) if remoteness is None else remoteness
            margins += remoteness[:, None] * self.slope
        return margins


@dataclass(frozen=True, eq=False)
class Fit:
    """Where step A ended. Rows are the training instances, then the test instances."""

    labels: Array  # positions in `classes`
    classes: Array  # 0, then the sub-concepts that are left, by the numbers that they were given
    coef: Array
    held_out: Array  # margins from a model that saw no label of the row's bag, where there is one


class InstanceLearner:
    """Fits step A again and again on features that are computed once.

    ``bags`` holds the training bags, then any test bags; ``is_positive`` covers the former.
    """

    def __init__(
        self, bags: Bags, is_positive: Array, variant: Variant, rank: int, seed: int
    ) -> None:
        self.bags, self.is_positive, self.variant = bags, is_positive, variant
        self.n_train = int(bags.offsets[len(is_positive)])
        kinds = np.append(is_positive, np.full(len(bags) - len(is_positive), 2))
        self.folds = spread_over_folds(kinds, bags.groups, _FOLDS, seed)
        self._seed = seed
        self._in_positive = np.zeros(bags.n_instances, dtype=bool)
        self._in_positive[: self.n_train] = is_positive[bags.bag_of_instance[: self.n_train]]

        self._remoteness = Remoteness.fit(bags, kinds == 0, seed)
        self.remoteness = self._remoteness.of(bags.instances)
        self.scale = mean_squared_distance(bags.instances[: self.n_train])
        self.map = KernelMap(bags.instances[self._landmarks(rank)], GAMMA / self.scale)
        self.features = self.map.features(
            bags.instances, self.remoteness if variant.remoteness_feature else 0.0, 1.0
        )

    def machine(self, weights: Array) -> "FoldedRidge | HingeMachine":
        """A learner for these instance weights; a weight of 0 leaves a row out."""
        if self.variant.held_out_relabelling:
            return FoldedRidge(self.features, weights, self.folds[self.bags.bag_of_instance], RIDGE)
        return HingeMachine(self.features, weights, self._seed)

    def fit(self, machine: "FoldedRidge | HingeMachine", labels: Array) -> Fit:
        """Steps A2 to A5. Only instances of positive training bags are relabelled."""
        classes = np.arange(labels.max() + 1)
        most = self.variant.max_relabellings
        for step in range(most + 1):
            left, labels = np.unique(labels, return_inverse=True)  # sub-concepts may vanish
            classes = classes[left]
            coef, margins = machine.fit(2.0 * np.eye(labels.max() + 1)[labels] - 1)
            relabelled = self._relabelled(labels, margins)
            if step == most or np.array_equal(relabelled, labels):
                break
            labels = relabelled
        return Fit(labels, classes, coef, margins)

    def training_views(self, fit: Fit) -> tuple[Array, Array]:
        """Each training bag's highest held-out positiveness, and its `bag_directions`."""
        n_bags = len(self.is_positive)
        tops = self.bags.bag_max(positiveness(fit.held_out))[:n_bags]
        parts = self.bags.per_bag(self.features[:, : self.map.rank])[:n_bags]
        return tops, normalize([part.sum(axis=0, dtype=float) for part in parts])

    def margins(self, fit: Fit, *, exact: bool) -> Array:
        """As `model` gives them: exactly, or more quickly in single precision."""
        if exact:
            return self.model(fit).margins(self.bags.instances, self.remoteness)
        return (self.features @ fit.coef.astype(np.float32)).astype(float)

    def model(self, fit: Fit) -> InstanceModel:
        remoteness = self._remoteness if self.variant.remoteness_feature else None
        return InstanceModel(self.map.as_sum(fit.coef), remoteness, fit.coef[-2], fit.coef[-1])

    def _relabelled(self, labels: Array, margins: Array) -> Array:
        labels = np.where(self._in_positive, margins.argmax(axis=1), labels)
        n_bags = len(self.is_positive)
        is_empty = self.is_positive & (self.bags.bag_max(labels)[:n_bags] == 0)
        tops = self.bags.bag_argmax(positiveness(margins))[:n_bags][is_empty]
        labels[tops] = likeliest_concept(margins[tops])
        return labels

    def _landmarks(self, rank: int) -> Array:
        """All rows if there is room; else each bag's likeliest key, and others at random."""
        keys = subsample(self.bags.bag_argmax(self.remoteness), rank // 2, self._seed)
        others = np.setdiff1d(np.arange(self.bags.n_instances), keys)
        return np.union1d(keys, subsample(others, rank - len(keys), self._seed))


class HingeMachine:
    """The published learner: weighted SVMs, one against the rest, judged on their own rows."""

    def __init__(self, features: Array, weights: Array, seed: int) -> None:
        self.features, self._seed = features, seed
        self._rows = np.flatnonzero(weights > 0)
        self._weights, self._used = weights[self._rows], features[self._rows].astype(float)
        self._gram = self._used @ self._used.T if len(self._rows) <= _MAX_GRAM_ROWS else None

    def fit(self, targets: Array) -> tuple[Array, Array]:
        coef = np.column_stack([self._one(target[self._rows] > 0) for target in targets.T])
        return coef, (self.features @ coef.astype(np.float32)).astype(float)

    def _one(self, is_member: Array) -> Array:
        if self._gram is None:
            linear = LinearSVC(dual=False, fit_intercept=False, tol=1e-2, random_state=self._seed)
            return linear.fit(self._used, is_member, sample_weight=self._weights).coef_[0]
        svm = SVC(C=_HINGE_C, kernel="precomputed")
        svm.fit(self._gram, is_member, sample_weight=self._weights)
        coef = svm.dual_coef_[0] @ self._used[svm.support_]
        coef[-1] += svm.intercept_[0]  # the last feature is the constant 1
        return coef
