"""The default step A: the held-out learner, with a linear model and a single-instance one."""

from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from milviz._utils.arrays import Array, Matrix, column_ranges, to_dense
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import InstanceModel, Scores, SingleInstance
from milviz.models.miki.kernel_machine import FoldedRidge
from milviz.models.miki.learners import RIDGE, Fit, HeldOutLearner, Machine

LINEAR_SHARE = 0.15
MAX_LINEAR_FEATURES = 128
_MAX_BASIS_CELLS = 10_000_000
_LINEAR_RIDGE, _SINGLE_RIDGE = 0.1, 5.0


class BlendedLearner(HeldOutLearner):
    """On wide data, each margin is 0.85 of the kernel model's and 0.15 of a linear model's.

    With many features, new instances lie far from the training ones. There a Gaussian kernel is
    silent, and a linear model still ranks. With few, a linear model only blurs the sub-concepts.
    One more least-squares SVM, on all features, learns each instance's bag label, with every bag
    of equal weight. `Scores.of` mixes it into the positiveness.

    The features are the kernel's, the distance to the negatives, 1, and then the linear ones.
    """

    N_FOLDS = 5

    def __init__(self, bags: Bags, is_positive: Array, *args: int, **kwargs: int) -> None:
        super().__init__(bags, is_positive, *args, **kwargs)
        n_varying = np.count_nonzero(column_ranges(self.map.landmarks))
        self._linear_share = LINEAR_SHARE if n_varying > MAX_LINEAR_FEATURES else 0.0
        n_bags, owners = len(is_positive), bags.bag_of_instance
        weights = (owners < n_bags) * self.n_train / (n_bags * bags.sizes[owners])
        machine = FoldedRidge(self.features, weights, self.folds[owners], _SINGLE_RIDGE)
        self._single_coef, self._single_held_out = machine.fit(2.0 * self.in_positive[:, None] - 1)
        margins = self._single_held_out[: self.n_train, 0]
        tops = bags.bag_max(self._single_held_out[:, 0])[:n_bags]
        self.single = SingleInstance(
            threshold=float(np.quantile(tops, 1 - is_positive.mean())),
            spread=max(float(margins.std()), 0.01),
            typical=float(np.median(margins[~self.in_positive[: self.n_train]])),
        )

    def share_with_single(self, share: float) -> None:
        self.single = replace(self.single, share=share)

    def machine(self, weights: Array) -> Machine:
        folds = self.folds[self.bags.bag_of_instance]
        return _Averaged(self.features, self.map.rank + 1, weights, folds, self._linear_share)

    def held_out(self, fit: Fit) -> Scores:
        return Scores.of(np.hstack([fit.held_out, self._single_held_out]), self.single)

    def rough_scores(self, fit: Fit) -> Scores:
        coef = np.hstack([fit.coef, self._single_coef]).astype(np.float32)
        return Scores.of((self.features @ coef).astype(float), self.single)

    def model(self, fit: Fit) -> InstanceModel:
        coef, linear = np.split(np.hstack([fit.coef, self._single_coef]), [self.map.rank + 2])
        coef[-1] -= self._centre @ linear
        kernel_model = super().model(replace(fit, coef=coef))
        return replace(kernel_model, linear_part=self._basis @ linear, single=self.single)

    def _features(self) -> Array:
        self._basis = _leading_directions(self.map.landmarks) / np.sqrt(2 * self.scale)
        linear = self.bags.instances @ self._basis.astype(self.bags.instances.dtype, copy=False)
        self._centre = linear[: self.n_train].mean(axis=0)
        linear -= self._centre
        return self.map.features(self.bags.instances, self.distances, 1.0, *linear.T)


class _Averaged:
    """Two machines, on the features up to the constant and on those from it on."""

    def __init__(
        self, features: Array, constant: int, weights: Array, folds: Array, linear_share: float
    ) -> None:
        self._width = features.shape[1]
        self._parts = [
            (share, columns, FoldedRidge(features[:, columns], weights, folds, ridge))
            for share, columns, ridge in (
                (1 - linear_share, slice(constant + 1), RIDGE),
                (linear_share, slice(constant, None), _LINEAR_RIDGE),
            )
            if share
        ]

    def fit(self, targets: Array) -> tuple[Array, Array]:
        coef, held_out = np.zeros((self._width, targets.shape[1])), np.zeros(targets.shape)
        for share, columns, machine in self._parts:
            own_coef, own_held_out = machine.fit(targets)
            coef[columns] += share * own_coef
            held_out += share * own_held_out
        return coef, held_out


def _leading_directions(rows: Matrix) -> Array:
    """(features, directions), orthonormal: every feature, or else the rows' singular vectors."""
    rows, (n_rows, width) = rows.astype(float, copy=False), rows.shape
    if width <= MAX_LINEAR_FEATURES:
        return np.eye(width)
    count = min(MAX_LINEAR_FEATURES, n_rows, 1 + _MAX_BASIS_CELLS // width)
    values, vectors = (part[..., -count:] for part in eigh(to_dense(rows @ rows.T), driver="evd"))
    kept = values > 1e-9 * max(values[-1], 0)
    return rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))
