"""MIKI learns from a shortlist of each large bag, and then scores every instance, bag by bag."""

from collections.abc import Iterable, Sequence

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.data.large import in_parts, shortlist_rows, shortlist_size
from milviz.models.miki.instance_model import InstanceModel, scores_by
from milviz.models.miki.negative_distance import MAX_REFERENCE_ROWS

_REFERENCE_ROWS = 250
_LISTED_ROWS, _LISTED_CELLS = 2**14, 2**24  # lists are halved while they exceed both
_LEAST_SIZE = 32
_ROWS_AT_ONCE = 4096
N_BEST = 8  # instances of a bag that step E sees beside the shortlist


def size_for(sides: Sequence[Bags], asked: int | None) -> int | None:
    """The size of the shortlists, or None if no bag is to be cut."""
    size = asked or shortlist_size(*sides)
    if size is None or all(bags.sizes.max() <= size for bags in sides):
        return None
    if any(bags.is_sparse for bags in sides):
        if asked:
            raise InputError(
                "Sparse bags have no shortlists: set no size (max_bag_size=, --max-bag-size)."
            )
        return None
    return size


def learnt_size(sides: Sequence[Bags], size: int | None) -> int | None:
    """Of many wide bags, the usual lists are cut to bound the memory. Step E still sees all."""
    if size != shortlist_size(*sides):
        return size
    most_rows = max(_LISTED_ROWS, _LISTED_CELLS // sides[0].n_features)
    while size and size > _LEAST_SIZE and size * sum(map(len, sides)) > most_rows:
        size //= 2
    return size


def budget(size: int | None, max_landmarks: int) -> tuple[int, int]:
    """Landmarks and reference rows: fewer for large bags, whose every instance meets each."""
    if size is None:
        return max_landmarks, MAX_REFERENCE_ROWS
    return max(2, max_landmarks // 2), _REFERENCE_ROWS


def scored(
    models: Sequence[InstanceModel], space: FeatureSpace, bags: Bags, progress: Progress = silent
) -> tuple[Array, Array]:
    """Positiveness and the likeliest sub-concept, each of shape (models, instances)."""
    positiveness = np.empty((len(models), bags.n_instances), space.centre.dtype)
    concepts, done = np.empty(positiveness.shape, np.int16), 0
    for part in in_parts(bags):
        progress(done / bags.n_instances, "Scoring every instance")
        rows = slice(done, done := done + part.n_instances)
        for i, found in enumerate(scores_by(models, space.transform(part).instances)):
            positiveness[i, rows], concepts[i, rows] = found.positiveness, found.concepts
    return positiveness, concepts


def best_rows(bags: Bags, values: Array) -> Array:
    """The `N_BEST` rows of each bag with the highest values."""
    starts = zip(bags.offsets, bags.per_bag(values), strict=False)
    return np.concatenate([at + np.argsort(-own, kind="stable")[:N_BEST] for at, own in starts])


def deciding(bags: Bags, size: int | None, scores: Array, which: Array) -> Bags:
    """What step E sees of some bags: a shortlist, and the best instances wherever they are."""
    part = bags[which]
    if size is None:
        return part
    best = best_rows(part, scores[bags.rows_of(which)])
    return part.keeping(np.union1d(shortlist_rows(part, size), best))


def deciding_in_parts(bags: Bags, size: int | None, scores: Array | None) -> Iterable[Bags]:
    """The same of all the bags, a few at a time."""
    if size is None or scores is None:
        return in_parts(bags)
    n_parts = -(-len(bags) // max(1, _ROWS_AT_ONCE // size))
    parts = np.array_split(np.arange(len(bags)), n_parts)
    return (deciding(bags, size, scores, which) for which in parts)
