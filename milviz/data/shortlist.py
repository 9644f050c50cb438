"""Which instances stand for a large bag: a sample, and those least like the sample."""

import numpy as np
from xxhash import xxh3_64_intdigest

from milviz._utils.arrays import Array, row_blocks, squared_distances

SIZE = 128
_ROUNDS = 4  # so that one odd kind, such as an artefact, cannot take all the places
_NEIGHBOURS = 8  # so that a rare kind stays odd until several of it are on the list
_NARROWING = 8  # only the oddest eighth of the bag stays in the running after the first round


@np.errstate(all="ignore")
def shortlisted_places(bag: Array, size: int) -> Array:
    """Sorted places of at most ``size`` instances. No label or other bag has a say.

    Half are distinct instances, drawn by a hash of their values, so the order of the rows does
    not matter. The others are added in rounds: those farthest from their nearest listed ones.
    """
    if len(bag) <= size:
        return np.arange(len(bag))
    single = np.ascontiguousarray(bag, dtype=np.float32)
    if bag.dtype == np.float32 or np.array_equal(single, bag, equal_nan=True):
        bag = single  # the same list, whichever precision the bag was read in
    hashes = np.fromiter(map(xxh3_64_intdigest, np.ascontiguousarray(bag)), np.uint64, len(bag))
    distinct = np.unique(hashes, return_index=True)[1]
    if len(distinct) <= size:
        return np.sort(distinct)
    listed, others = np.split(distinct, [(size + 1) // 2])
    low, high = np.fmin.reduce(bag), np.fmax.reduce(bag)
    middle, factor = (low + high) / 2, np.where(high > low, 1 / (high - low), 0)

    def scaled(places: Array) -> Array:
        """Each column by its range in this bag. A missing value goes to the middle."""
        rows = bag[places]
        rows -= middle
        rows *= factor
        return rows if np.isfinite(rows.sum()) else np.nan_to_num(rows, posinf=0, neginf=0)

    added, nearest = listed, np.empty((len(others), 0), bag.dtype)
    n_kept = max(size, len(others) // _NARROWING)
    for part in np.array_split(np.arange(size // 2), min(_ROUNDS, size // 2)):
        new, blocks = scaled(added), row_blocks(len(others), bag.shape[1])
        found = np.vstack([squared_distances(scaled(others[block]), new) for block in blocks])
        nearest = np.sort(np.hstack([nearest, found]), axis=1)[:, :_NEIGHBOURS]
        oddest, rest = np.split(np.argsort(-nearest.sum(axis=1), kind="stable"), [len(part)])
        added, others, nearest = others[oddest], others[rest[:n_kept]], nearest[rest[:n_kept]]
        listed = np.append(listed, added)
    return np.sort(listed)
