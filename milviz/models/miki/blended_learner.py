"""The default step A: the held-out learner, with a single-instance model beside it."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import eigh

from milviz._utils.arrays import Array, Matrix, times_narrow, to_dense
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import InstanceModel, Scores, SingleInstance
from milviz.models.miki.kernel_machine import FoldedRidge
from milviz.models.miki.learners import Fit, HeldOutLearner

MAX_LINEAR_FEATURES = 128
_MAX_BASIS_CELLS = 10_000_000
_SINGLE_RIDGE = 5.0
_SINGLE_ANSWER = 2.0  # more would let a few answers drown the bags' faint evidence


class BlendedLearner(HeldOutLearner):
    """One more least-squares SVM learns each instance's bag label, with every bag of equal weight.

    It also sees linear features, which still rank where a Gaussian kernel is silent. `Scores.of`
    mixes it into the positiveness.
    """

    def __init__(self, bags: Bags, is_positive: Array, *args: Any, **kwargs: Any) -> None:
        super().__init__(bags, is_positive, *args, **kwargs)
        wide, self.features = self.features, self.features[:, : self.map.rank + 2]
        n_bags, owners = len(is_positive), bags.bag_of_instance
        weights = (owners < n_bags) * self.n_train / (n_bags * bags.sizes[owners])
        targets = np.where(self.told.keys, self.told.keys, 2.0 * self.in_positive - 1)
        machine = FoldedRidge(
            wide, self.weighed(weights, _SINGLE_ANSWER), self.folds[owners], _SINGLE_RIDGE
        )
        self._coef, self._held_out = machine.fit(targets[:, None])
        self._fitted = wide @ self._coef.astype(np.float32)
        margins = self._held_out[: self.n_train, 0]
        tops = bags.bag_max(self._held_out[:, 0])[:n_bags]
        self.single = SingleInstance(
            threshold=float(np.quantile(tops, 1 - is_positive.mean())),
            spread=max(float(margins.std()), 0.01),
            typical=float(np.median(margins[~self.in_positive[: self.n_train]])),
        )

    def held_out(self, fit: Fit) -> Scores:
        return Scores.of(np.hstack([fit.held_out, self._held_out]), self.single)

    def rough_scores(self, fit: Fit) -> Scores:
        margins = times_narrow(self.features, fit.coef)
        return Scores.of(np.hstack([margins, self._fitted], dtype=float), self.single)

    def model(self, fit: Fit) -> InstanceModel:
        own, linear = np.split(self._coef, [len(fit.coef)])
        coef, linear = np.hstack([fit.coef, own]), np.pad(linear, [(0, 0), (len(fit.classes), 0)])
        coef[-1] -= self._centre @ linear
        kernel_model = super().model(replace(fit, coef=coef))
        return replace(kernel_model, linear_part=self._basis @ linear, single=self.single)

    def _features(self) -> Array:
        self._basis = _leading_directions(self.map.landmarks) / np.sqrt(2 * self.scale)
        linear = self.bags.instances @ self._basis.astype(self.bags.instances.dtype, copy=False)
        self._centre = linear[: self.n_train].mean(axis=0)
        linear -= self._centre
        return self.map.features(self.bags.instances, self.distances, 1.0, *linear.T)


def _leading_directions(rows: Matrix) -> Array:
    """(features, directions), orthonormal: every feature, or else the rows' singular vectors."""
    rows, (n_rows, width) = rows.astype(float, copy=False), rows.shape
    if width <= MAX_LINEAR_FEATURES:
        return np.eye(width)
    count = min(MAX_LINEAR_FEATURES, n_rows, 1 + _MAX_BASIS_CELLS // width)
    values, vectors = (part[..., -count:] for part in eigh(to_dense(rows @ rows.T), driver="evd"))
    kept = values > 1e-9 * max(values[-1], 0)
    return rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))
