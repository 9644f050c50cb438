"""Cross-validation folds that keep groups whole and both classes in every training part."""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from milviz._utils.arrays import Array
from milviz._utils.errors import check_count


def bag_folds(
    labels: Array, groups: Array | None, n_folds: int, seed: int
) -> list[tuple[Array, Array]]:
    """(training positions, held-out positions) for each fold.

    There are fewer folds where the rarest class, or the groups, cannot fill them all, and none
    where a class has a single bag.
    """
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    n_folds = min(n_folds, int(counts.min()), len(labels if groups is None else set(groups)))
    if n_folds < 2:
        return []
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    folds = kind(n_folds, shuffle=True, random_state=seed).split(codes, codes, groups)
    return [
        (fit, held) for fit, held in folds if len(held) and len(set(codes[fit])) == len(classes)
    ]


def spread_over_folds(kinds: Array, groups: Array | None, n_folds: int, seed: int) -> Array:
    """A fold for each bag: each kind of bag is dealt evenly, and a group stays together."""
    units = np.arange(len(kinds)) if groups is None else np.unique(groups, return_inverse=True)[1]
    kind_of_unit = np.zeros(units.max() + 1)
    kind_of_unit[units] = kinds
    shuffled = np.random.default_rng(seed).random(len(kind_of_unit))
    return np.argsort(np.lexsort((shuffled, kind_of_unit)))[units] % n_folds


def seed_of(random_state: int | np.random.RandomState | None) -> int:
    """One whole number from any of scikit-learn's kinds of ``random_state``."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    check_count("random_state", random_state, least=0)
    return int(random_state) % 2**32
