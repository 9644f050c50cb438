"""What the user has told MIKI about single instances, and about test bags."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array, subsample
from milviz.data.bags import Bags, offsets_of

_LEAST_POSITIVENESS = 0.05  # of a confirmed key; a denied one has at most its opposite


@dataclass(frozen=True, eq=False)
class Told:
    """Each entry is 1 for yes, −1 for no, or 0. Training comes first, and then any test side.

    Attributes
    ----------
    keys : (rows,) whether an instance is a key.
    labels : (bags,) whether a bag is positive. MIKI reads it only for test bags.
    """

    keys: Array
    labels: Array

    @classmethod
    def nothing(cls, *sides: Bags) -> "Told":
        n_rows, n_bags = sum(bags.n_instances for bags in sides), sum(map(len, sides))
        return cls(np.zeros(n_rows, np.int8), np.zeros(n_bags, np.int8))

    def __bool__(self) -> bool:
        return bool(self.keys.any() or self.labels.any())

    def at(self, rows: Array | slice, bags: Array | slice) -> "Told":
        return Told(self.keys[rows], self.labels[bags])

    def of_training(self, train: Bags, positions: Array, *others: Bags) -> "Told":
        """About ``train[positions]`` alone, followed by nothing about the ``others``."""
        rows = np.concatenate([np.arange(*train.offsets[i : i + 2]) for i in positions])
        rest = Told.nothing(*others)
        return Told(
            np.append(self.keys[rows], rest.keys), np.r_[self.labels[positions], rest.labels]
        )

    def verdicts(self, *sides: Bags) -> Array:
        """(bags,) what follows for each: one key makes it positive, and no key at all negative."""
        most = np.maximum.reduceat(self.keys, offsets_of(np.hstack([b.sizes for b in sides]))[:-1])
        return np.where(most != 0, most, self.labels)

    def rows_to_list(self, sides: Sequence[Bags], most: int, seed: int = 0) -> list[Array]:
        """For each side, the answered rows: at most so many keys a bag, and as many others."""
        found = []
        for bags, keys in zip(sides, np.split(self.keys, [sides[0].n_instances]), strict=False):
            rows = [
                start + subsample(np.flatnonzero(own == answer), most, seed)
                for start, own in zip(bags.offsets, bags.per_bag(keys), strict=False)
                for answer in (1, -1)
            ]
            found.append(np.concatenate(rows))
        return found

    def tops(self, bags: Bags, values: Array) -> Array:
        """Each bag's row of the highest value. Confirmed keys come first, and denied ones last."""
        return bags.bag_argmax(np.select([self.keys > 0, self.keys < 0], [np.inf, -np.inf], values))

    def imposed_on(self, positiveness: Array) -> Array:
        """With each answered instance on its side of 0."""
        is_wrong = (self.keys != 0) & (self.keys * positiveness < _LEAST_POSITIVENESS)
        forced = np.where(is_wrong, self.keys * _LEAST_POSITIVENESS, positiveness)
        return forced.astype(positiveness.dtype)
