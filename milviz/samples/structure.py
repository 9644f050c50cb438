"""Generated bags whose classes differ only in how the instances of a bag lie together."""

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags, offsets_of, text_array
from milviz.data.schema import Schema

TITLE = "Flocks and pairs"
DESCRIPTION = (
    "Generated birds over a field, each with a position. In a positive bag those in the east fly "
    "as one flock. In a negative bag those in the west flock instead, two by two. Every place is "
    "as likely in one class as in the other, so a single bird says nothing."
)

_BIRDS_PER_SIDE = (3, 5)  # times two
_EAST = np.array([2.0, 0.0])
_SIDE_SPREAD = 1.0
_FLOCK_SPREAD = 0.2
_PAIR_SPREAD = 0.02


def make_bags(n_bags: int = 120, seed: int = 0) -> Bags:
    rng = np.random.default_rng(seed)
    is_positive = rng.permutation(n_bags) % 2 == 1
    bags = []
    for positive in is_positive:
        west = _side(rng, is_flock=not positive, in_pairs=not positive) - _EAST
        east = _side(rng, is_flock=positive, in_pairs=False) + _EAST
        bags.append(rng.permutation(np.concatenate([west, east])))
    return Bags(
        instances=np.round(np.concatenate(bags), 3),
        offsets=offsets_of([len(bag) for bag in bags]),
        ids=text_array(f"field-{i + 1:03d}" for i in range(n_bags)),
        labels=np.where(is_positive, "positive", "negative"),
        schema=Schema(2, ("east", "north")),
    )


def _side(rng: np.random.Generator, *, is_flock: bool, in_pairs: bool) -> Array:
    """A sum of three Gaussian steps. Birds that share a step are close, yet spread the same."""
    size = 2 * rng.integers(_BIRDS_PER_SIDE[0], _BIRDS_PER_SIDE[1] + 1)
    flock = rng.normal(0, _SIDE_SPREAD, (1 if is_flock else size, 2))
    pair = rng.normal(0, _FLOCK_SPREAD, (size, 2))
    if in_pairs:
        pair[1::2] = pair[::2]
    return flock + pair + rng.normal(0, _PAIR_SPREAD, (size, 2))
