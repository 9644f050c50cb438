"""How far an instance lies from the instances of negative bags."""

from dataclasses import dataclass, replace

import numpy as np

from milviz._utils.arrays import Array, Matrix, squared_distances, squared_norms, subsample
from milviz._utils.threads import joined_blocks
from milviz.data.bags import Bags
from milviz.models.support import units_of

NEIGHBOURS = 3
MAX_REFERENCE_ROWS = 2000
_LEAST_WHOLE_BAGS = 5
_MANY_REFERENCES = 1000
_TOO_NEAR = 1e-4  # of the largest squared norm; single precision cannot rank nearer neighbours


@dataclass(frozen=True, eq=False)
class NegativeDistance:
    """The mean distance to the 3 nearest reference rows, in standard deviations of their own.

    A reference row is measured against the other bags only, or training negatives would seem
    nearer than any test instance can.
    """

    reference: Matrix  # instances of negative training bags
    owners: Array  # (reference rows,) the bag of each
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(
        cls, bags: Bags, is_negative: Array, seed: int, most: int = MAX_REFERENCE_ROWS
    ) -> "NegativeDistance":
        rows = _reference_rows(bags, is_negative, seed, most)
        raw = cls(bags.instances[rows], bags.bag_of_instance[rows])
        own = raw.of(raw.reference)
        return cls(raw.reference, raw.owners, float(own.mean()), float(own.std()) or 1.0)

    def from_other_groups(self, bags: Bags) -> Array:
        """For the bags that it was fitted on, each as far as a bag of a new group would be."""
        has_whole_bags = bags.sizes[np.unique(self.owners)].sum() == len(self.owners)
        if bags.groups is None and has_whole_bags:
            return self.of(bags.instances)
        units = units_of(bags)
        by_group = replace(self, owners=units[self.owners])
        return by_group.of(bags.instances, units[bags.bag_of_instance])

    def of(self, rows: Matrix, owners: Array | None = None) -> Array:
        """Without the rows' ``owners``, a row belongs where a reference row equals it."""
        precision = 2e-5 if self.reference.dtype == np.float32 else 1e-12
        norms = squared_norms(self.reference)
        rounding = precision * norms.max()
        outside_largest_bag = len(self.owners) - np.bincount(self.owners).max()
        count = min(NEIGHBOURS, outside_largest_bag or len(self.owners))

        def mean_distance(block: slice | Array) -> Array:
            distances = squared_distances(rows[block], self.reference)
            each = np.arange(len(distances))
            if outside_largest_bag and owners is not None:
                distances[owners[block, None] == self.owners] = np.inf
            elif outside_largest_bag:
                same = np.flatnonzero(distances.min(axis=1) <= rounding)
                owner = self.owners[(distances[same] <= rounding).argmax(axis=1)]
                distances[same] = np.where(self.owners == owner[:, None], np.inf, distances[same])
            total = np.zeros(len(distances))
            for _ in range(count):  # several times quicker than a partition
                nearest = distances.argmin(axis=1)
                found = distances[each, nearest]
                total += np.sqrt(np.where(found > rounding, found, 0))
                distances[each, nearest] = np.inf
            return total / count

        def quickly(block: slice) -> Array:
            """Single precision picks the neighbours, and double precision measures them."""
            own = rows[block]
            with np.errstate(all="ignore"):
                ranks = np.c_[own / unit, np.ones(len(own))].astype(np.float32) @ columns
            nearest, found = ranks.argmin(axis=1), np.empty((count, len(own)))
            is_own = (own == self.reference[nearest]).all(axis=1)
            mine = np.where(is_own, self.owners[nearest], -1) if owners is None else owners[block]
            if outside_largest_bag and np.isin(mine, self.owners).any():
                ranks[mine[:, None] == self.owners] = np.inf
                nearest = ranks.argmin(axis=1)
            for i, squared in enumerate(found):
                nearest = ranks.argmin(axis=1) if i else nearest
                squared[:] = squared_norms(own - self.reference[nearest])
                ranks[np.arange(len(own)), nearest] = np.inf
            means = np.sqrt(found).mean(axis=0)
            if len(near := np.flatnonzero(found.min(axis=0) <= _TOO_NEAR * unit**2)):
                means[near] = mean_distance(block.start + near)
            return means

        is_dense = isinstance(rows, np.ndarray) and isinstance(self.reference, np.ndarray)
        is_quick = is_dense and self.reference.dtype == float and len(norms) > _MANY_REFERENCES
        if is_quick:
            unit = np.sqrt(norms.max()) or 1.0
            columns = np.c_[-2 * self.reference / unit, norms / unit**2].T.astype(np.float32)
        means = joined_blocks(quickly if is_quick else mean_distance, rows.shape[0], len(norms))
        return (means - self.mean) / self.spread


def _reference_rows(bags: Bags, is_negative: Array, seed: int, most: int) -> Array:
    """All rows of the negative bags, or as many whole bags as fit."""
    rows = np.flatnonzero(is_negative[bags.bag_of_instance])
    small = np.flatnonzero(is_negative & (bags.sizes <= most // _LEAST_WHOLE_BAGS))
    if len(rows) <= most or len(small) < _LEAST_WHOLE_BAGS:
        return subsample(rows, most, seed)
    order = np.random.default_rng(seed).permutation(small)
    chosen = order[np.cumsum(bags.sizes[order]) <= most]
    return np.flatnonzero(np.isin(bags.bag_of_instance, chosen))


def distance_to_negatives(bags: Bags, is_negative: Array, seed: int) -> Array:
    """Of each of the bags' own instances."""
    return NegativeDistance.fit(bags, is_negative, seed).of(bags.instances)
