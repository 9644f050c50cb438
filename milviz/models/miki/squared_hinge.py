"""Linear SVMs with the squared hinge loss, for targets that change a little from fit to fit.

The loss is a least-squares one on the rows inside the margin, so Newton's method ends in a few
steps (Keerthi and DeCoste, 2005). Each fit starts from the last, which liblinear cannot do.
"""

from copy import copy

import numpy as np
from scipy.linalg import cho_solve

from milviz._utils.arrays import Array, factored, times_narrow, weighted_gram
from milviz._utils.threads import in_threads

_TOLERANCE = 1e-5  # a step that promises less than this share of the loss is the last
_MAX_STEPS = 100
_STEP_SIZES = 0.5 ** np.arange(12)


class SquaredHinge:
    """For each column of ±1 targets, minimises ‖β‖²/2 + Σ wᵢ max(0, 1 − tᵢ Fᵢ β)²."""

    def __init__(self, features: Array, weights: Array) -> None:
        self._features, self._weights = features, weights
        self._coef = np.zeros((features.shape[1], 0))
        self._at_zero = _Curvature(features, weights)

    def fit(self, targets: Array) -> Array:
        """β, of shape (features, columns)."""
        features, weights = self._features, self._weights[:, None]
        if (n_columns := targets.shape[1]) != self._coef.shape[1]:
            self._coef = np.zeros((features.shape[1], n_columns))
            self._curvatures = [copy(self._at_zero) for _ in range(n_columns)]
        coef, left = self._coef, np.arange(n_columns)
        slack = 1 - targets * times_narrow(features, coef)
        for _ in range(_MAX_STEPS):
            signs, inside = targets[:, left], np.maximum(slack[:, left], 0)
            pull = (2 * weights * signs * inside).astype(features.dtype)
            descent = (pull.T @ features).T - coef[:, left]
            tasks = [(self._curvatures[c], inside[:, i], descent[:, i]) for i, c in enumerate(left)]
            steps = np.column_stack(list(in_threads(lambda t: t[0].step(*t[1:]), tasks)))
            gains = signs * times_narrow(features, steps)
            promised, goes_on = (steps * descent).sum(axis=0), []
            for column, step, gain, promise in zip(left, steps.T, gains.T, promised, strict=True):
                before = self._loss(coef[:, column], slack[:, column])
                for size in _STEP_SIZES:
                    moved = coef[:, column] + size * step, slack[:, column] - size * gain
                    if self._loss(*moved) < before:
                        coef[:, column], slack[:, column] = moved
                        if promise > _TOLERANCE * before:
                            goes_on.append(column)
                        break
            if not len(left := np.array(goes_on)):
                break
        return coef.copy()

    def _loss(self, coef: Array, slack: Array) -> float:
        return float(coef @ coef / 2 + self._weights @ np.maximum(slack, 0) ** 2)


class _Curvature:
    """One SVM's Hessian, which is mended for the rows that enter or leave the margin."""

    def __init__(self, features: Array, weights: Array) -> None:
        self._features, self._roots = features, np.sqrt(2 * weights).astype(features.dtype)
        self._counted = np.ones(len(features), dtype=bool)
        self._hessian = np.eye(features.shape[1]) + self._gram(self._counted)

    def step(self, slack: Array, descent: Array) -> Array:
        is_inside = slack > 0
        if (is_inside != self._counted).sum() > is_inside.sum():
            self._counted, self._hessian = np.zeros_like(is_inside), np.eye(len(descent))
        entered, left = is_inside & ~self._counted, self._counted & ~is_inside
        self._hessian = self._hessian + self._gram(entered) - self._gram(left)
        self._counted = is_inside
        return cho_solve(factored(self._hessian.copy()), descent, check_finite=False)

    def _gram(self, chosen: Array) -> Array:
        return weighted_gram(self._features, np.flatnonzero(chosen), self._roots)
