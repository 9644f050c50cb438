"""Scoring every setting and C on held-out bags."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np
from scipy.ndimage import convolve1d
from sklearn.svm import SVC

from milviz._utils.arrays import Array

Fold = tuple[Array, Array]
C_FACTORS = (1.0, 3.0, 10.0, 100.0)


def candidate_costs(gram: Array) -> list[float]:
    """Values of C in units of the bags' variance under the kernel, which γ moves a thousandfold."""
    variance = max(float(gram.diagonal().mean() - gram.mean()), 1e-6)
    return [factor / variance for factor in C_FACTORS]


def held_out_losses(
    gram: Array, classes: Array, folds: Sequence[Fold], costs: Sequence[float]
) -> Array:
    """For each C, in rising order, the squared hinge loss summed over the held-out bags.

    Accuracy on a hundred bags moves in steps and ties often; this loss ranks settings steadily.
    """
    losses = np.zeros(len(costs))
    for fit, held in folds:
        fitted, across = gram[np.ix_(fit, fit)], gram[np.ix_(held, fit)]
        signs = _signs(classes[held], int(classes.max()) + 1)
        for i, cost in enumerate(costs):
            margins, largest_dual = _svm_margins(fitted, classes[fit], cost, across)
            loss = (np.maximum(0, np.abs(signs) - signs * margins) ** 2).sum()
            if largest_dual < cost:  # a larger C would give the same SVM
                losses[i:] += loss
                break
            losses[i] += loss
    return losses


def best_candidate(losses: Array, n_gammas: int) -> tuple[int, int]:
    """The row and column of the lowest of (settings, costs) losses, in which γ varies fastest.

    Each loss is first averaged with those of the neighbouring γ, so that a lucky one does not win.
    """
    by_gamma = losses.reshape(-1, n_gammas, losses.shape[1])
    smooth = convolve1d(by_gamma, [0.25, 0.5, 0.25], axis=1, mode="nearest")
    return divmod(int(smooth.argmin()), losses.shape[1])


def _signs(classes: Array, n_classes: int) -> Array:
    """(bags, pairs of classes): the side on which each bag belongs, or 0 if on neither."""
    first, second = np.array(list(combinations(range(n_classes), 2))).T
    signs = (classes[:, None] == first).astype(float) - (classes[:, None] == second)
    return -signs if n_classes == 2 else signs  # scikit-learn turns the two-class margin round


def _svm_margins(gram: Array, classes: Array, cost: float, across: Array) -> tuple[Array, float]:
    """An SVM's (bags, pairs of classes) margins on ``across``, and its largest dual coefficient."""
    if classes.max() == 1:
        # On a hundred bags SVC spends nine tenths of its time checking input, so call its solver
        # directly. That is private to scikit-learn: if it changes, SVC takes over.
        with suppress(ImportError, AttributeError, TypeError):
            from sklearn.svm import _libsvm

            _libsvm.set_verbosity_wrap(0)
            solved = _libsvm.fit(gram, classes.astype(float), kernel="precomputed", C=cost)
            support, dual, intercept = solved[0], solved[3], solved[4]
            return -(across[:, support] @ dual.T + intercept), np.abs(dual).max()
    svm = SVC(C=cost, kernel="precomputed", decision_function_shape="ovo").fit(gram, classes)
    return svm.decision_function(across).reshape(len(across), -1), np.abs(svm.dual_coef_).max()
