"""The one tuner: which bags and folds a grid of settings is tried on, and which setting wins."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import convolve1d
from sklearn import config_context, svm
from sklearn.svm import SVC

from milviz._utils.arrays import Array, subsample
from milviz._utils.cluster import for_each_result
from milviz._utils.folds import bag_folds
from milviz._utils.progress import Progress
from milviz.data.bags import Bags
from milviz.data.outcomes import are_values, strata

Fold = tuple[Array, Array]
# The solver behind `SVC`, whose checks take nine times as long, in each of a thousand fits. It is
# private, so a later scikit-learn may lack it.
_LIBSVM = getattr(svm, "_libsvm", None)
N_FOLDS = 5
MAX_TUNING_BAGS = 500  # for up to ten classes, and in proportion for more


class HeldOut(NamedTuple):
    """Training bags' margins under the chosen setting, each from a fit without its fold.

    They calibrate a model with no further tuning, but flatter it a little, so they measure nothing.
    """

    margins: Array  # above 0 for ``classes_[1]``
    is_second: Array
    groups: Array | None

    @classmethod
    def of(
        cls, margins: Array, is_second: Array, groups: Array | None, folds: Sequence[Fold]
    ) -> "HeldOut":
        """``margins`` stand fold after fold, and the others as the bags do."""
        held = np.array([bag for _, bags in folds for bag in bags], dtype=int)
        return cls(margins, is_second[held], None if groups is None else groups[held])


class Tuner:
    """Folds of the training bags, or of a sample of them, that keep groups together.

    Attributes
    ----------
    bags, targets : what is tuned on; classes count from 0, and an outcome is in standard units.
    folds : empty where the bags are too few.
    notes : what the user should know of that.
    """

    def __init__(
        self, bags: Bags, targets: Array, seed: int, max_instances: float = np.inf
    ) -> None:
        self.notes: tuple[str, ...] = ()
        classes = strata(targets) if are_values(targets) else targets.astype(int)
        most = MAX_TUNING_BAGS * max(1, len(set(classes)) / 10)
        share = min(most / len(bags), max_instances / bags.n_instances)
        if share < 1:
            members = (np.flatnonzero(classes == each) for each in np.unique(classes))
            chosen = np.concatenate(
                [subsample(m, max(N_FOLDS, round(share * len(m))), seed) for m in members]
            )
            bags, classes, targets = bags[chosen], classes[chosen], targets[chosen]
            self.notes += (f"The settings were tuned on a sample of {len(bags):,} bags.",)
        self.bags, self.targets = bags, targets
        self.folds = _inner_folds(classes, bags.groups, seed)
        if not self.folds:
            self.notes += ("There are too few bags to tune on, so usual settings were taken.",)

    @staticmethod
    def run(tasks: Iterable[Any], n_tasks: int, progress: Progress) -> list[Array]:
        """The results of delayed tasks, in order, from the active joblib backend."""
        results: list[Array] = []

        def take(result: Array) -> None:
            results.append(result)
            progress(len(results) / n_tasks, "Tuning")

        progress(0, "Tuning")
        for_each_result(tasks, take, ordered=True)
        return results

    @staticmethod
    def best(losses: Array, n_gammas: int) -> tuple[int, int]:
        """The row and column of the lowest of (settings, costs) losses, in which γ varies fastest.

        Each loss is first averaged with those of the neighbouring γ, so that no lucky one wins.
        """
        by_gamma = losses.reshape(-1, n_gammas, losses.shape[1])
        smooth = convolve1d(by_gamma, [0.25, 0.5, 0.25], axis=1, mode="nearest")
        return divmod(int(smooth.argmin()), losses.shape[1])


def fit_svm(gram: Array, classes: Array, cost: float, **options: Any) -> SVC:
    """On a hundred bags, checking the input again would take longer than the fit."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(C=cost, kernel="precomputed", **options).fit(gram, classes)


def svm_losses(gram: Array, classes: Array, folds: Sequence[Fold], costs: Sequence[float]) -> Array:
    """For each C, in rising order, the squared hinge loss summed over the held-out bags.

    Accuracy on a hundred bags moves in steps and ties often; this loss ranks settings steadily.
    """
    losses = np.zeros(len(costs))
    first, second = np.array(list(combinations(range(classes.max() + 1), 2))).T
    # (bags, pairs of classes): the side on which each bag belongs, or 0 if on neither.
    signs = (classes[:, None] == first).astype(float) - (classes[:, None] == second)
    for fit, held in folds:
        fitted, across = gram[np.ix_(fit, fit)], gram[np.ix_(held, fit)]
        for i, cost in enumerate(costs):
            margins, largest = _ovo_margins(fitted, classes[fit], cost, across)
            loss = (np.maximum(0, np.abs(signs[held]) - signs[held] * margins) ** 2).sum()
            if largest < cost:  # a larger C would give the same SVM
                losses[i:] += loss
                break
            losses[i] += loss
    return losses


def _ovo_margins(gram: Array, classes: Array, cost: float, across: Array) -> tuple[Array, float]:
    """(bags, pairs of classes), above 0 for a pair's first; and the largest dual coefficient."""
    if _LIBSVM is None:
        model = fit_svm(gram, classes, cost, decision_function_shape="ovo")
        margins = model.decision_function(across)
        return margins if margins.ndim > 1 else -margins[:, None], np.abs(model.dual_coef_).max()
    _LIBSVM.set_verbosity_wrap(0)
    given = np.ascontiguousarray(gram, float), classes.astype(float)
    model = _LIBSVM.fit(*given, kernel="precomputed", C=cost)[:7]
    margins = _LIBSVM.decision_function(
        np.ascontiguousarray(across, float), *model, kernel="precomputed"
    )
    return margins, np.abs(model[3]).max()


def _inner_folds(classes: Array, groups: Array | None, seed: int) -> list[Fold]:
    """A class of a single bag cannot be held out, so it stays in every training part."""
    is_single = np.bincount(classes)[classes] == 1
    if groups is not None:
        is_single = np.isin(groups, groups[is_single])
    always, rest = np.flatnonzero(is_single), np.flatnonzero(~is_single)
    if len(set(classes[rest])) < 2:
        return []
    folds = bag_folds(classes[rest], None if groups is None else groups[rest], N_FOLDS, seed)
    if len({classes[rest[bag]] for _, held in folds for bag in held}) < 2:
        return []
    return [(np.concatenate([rest[fit], always]), rest[held]) for fit, held in folds]
