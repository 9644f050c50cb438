"""The directions in which positive bags vary and negative bags do not.

Among many features, noise and artefacts lie as far from the negative instances as keys do.
Directions tell them apart: whitening by the negative bags takes off tissues and artefacts.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace

N_DIRECTIONS, N_FOLDS = 8, 5
_LEAST_BAG_SIZE, _LEAST_FEATURES, _MOST_FEATURES = 50, 100, 2600
_MOST_ROWS = 200_000  # for the covariances
_SHRINKAGE = 0.05


@dataclass(frozen=True, eq=False)
class KeyDirections:
    """How far an instance lies along any direction. At 0 it is as far as negative ones get."""

    centre: Array
    directions: Array  # (features, directions)

    def of(self, rows: Array) -> Array:
        along = rows @ self.directions.astype(rows.dtype) - self.centre @ self.directions
        return np.log2(0.5 + 0.5 * np.square(along).max(axis=1))


def suits_contrast(train: Bags, is_positive: Array) -> bool:
    """A bag's own mean is taken off, which only large bags can afford."""
    is_wide = not train.is_sparse and _LEAST_FEATURES <= train.n_features <= _MOST_FEATURES
    has_enough = min(is_positive.sum(), (~is_positive).sum()) >= N_FOLDS
    return is_wide and has_enough and np.median(train.sizes) >= _LEAST_BAG_SIZE


def fit_contrast(
    sides: list[Bags], listed: Bags, space: FeatureSpace, is_positive: Array, folds: Array
) -> tuple[KeyDirections, list[Array]]:
    """Also gives each side's values. Those of a training bag come from the other ``folds``.

    ``listed`` has the scaled shortlists of the training bags, which hold their odd instances.
    """
    step = -(-sum(side.n_instances for side in sides) // _MOST_ROWS)
    # Each fold's negative bags, its positive bags, and last the test bags.
    kinds = np.append(2 * folds + is_positive, np.full(sum(map(len, sides[1:])), -1))
    scatters = np.zeros((2 * N_FOLDS + 2, *[listed.n_features] * 2), listed.instances.dtype)
    counts = np.zeros(len(scatters), scatters.dtype)
    for kind, bag in zip(kinds, (bag for side in sides for bag in side), strict=True):
        if step > 1:  # by their values, so that the order of the rows does not matter
            bag = bag[np.argsort(bag.sum(axis=1))[step // 2 :: step]]
        rows = space.transform_rows(bag)
        rows -= rows.mean(axis=0)  # takes the slide's stain off
        scatters[kind] += rows.T @ rows
        counts[kind] += len(rows)

    def without(fold: int) -> KeyDirections:
        of_fold, is_other = np.divmod(np.arange(len(counts)), 2)
        usual, other = (
            np.tensordot(used, scatters, 1) / (used @ counts)
            for used in ((of_fold != fold) & (is_other == k) for k in (0, 1))
        )
        usual += _SHRINKAGE * (np.diag(usual).mean() or 1) * np.eye(len(usual))
        directions = eigh(
            other, usual, subset_by_index=(max(0, len(usual) - N_DIRECTIONS), len(usual) - 1)
        )
        negatives = listed[~is_positive & (folds != fold)].instances
        centre = negatives.mean(axis=0)
        reach = np.abs((negatives - centre) @ directions[1]).max(axis=0)
        return KeyDirections(centre, directions[1] / np.maximum(reach, 1))

    *held, whole = map(without, [*range(N_FOLDS), -1])
    models = [held[fold] for fold in folds], [whole] * len(sides[-1])
    return whole, [
        np.concatenate([m.of(space.transform_rows(bag)) for m, bag in zip(own, side, strict=True)])
        for own, side in zip(models, sides, strict=False)
    ]
