"""The part of large bags that a method holds in memory."""

from collections.abc import Iterator

import numpy as np

from milviz._utils.arrays import Array, to_dense
from milviz.data.bags import Bags
from milviz.data.lazy_rows import is_large
from milviz.data.shortlist import SIZE, shortlisted_places


def shortlist_size(*sides: Bags) -> int | None:
    """How many instances stand for a bag by default; None for all of them."""
    dense = [bags for bags in sides if not bags.is_sparse]
    is_needed = any(b.is_lazy or is_large(len(b), b.n_instances, b.n_features) for b in dense)
    return SIZE if is_needed else None


def shortlist_rows(bags: Bags, size: int | None) -> Array:
    """The rows of every bag's shortlist, sorted."""
    if size is None or bags.sizes.max(initial=0) <= size:
        return np.arange(bags.n_instances)
    if bags.is_lazy:
        places = [piece.listed(size) for piece in bags.instances.pieces]
    else:
        places = [shortlisted_places(to_dense(bag), size) for bag in bags]
    return np.concatenate([start + own for start, own in zip(bags.offsets, places, strict=False)])


def shortlist(bags: Bags, size: int | None) -> Bags:
    """The bags in memory, each cut down to its shortlist."""
    if not bags.is_lazy and (size is None or bags.sizes.max(initial=0) <= size):
        return bags
    return bags.keeping(shortlist_rows(bags, size))


def shortlist_note(what: str, size: int | None, *sides: Bags) -> tuple[str, ...]:
    if size is None or all(bags.sizes.max() <= size for bags in sides):
        return ()
    return (
        f"The bags are large, so {what} a shortlist of {size:,} instances from each: half at "
        "random, and half those least like the rest of their bag.",
    )


def in_parts(bags: Bags) -> Iterator[Bags]:
    """The bags, one at a time where they are large, so that each part is cheap to scale."""
    if shortlist_size(bags) is None:
        yield bags
        return
    for i in range(len(bags)):
        yield bags[[i]]
