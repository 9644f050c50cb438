"""What a saved run leaves out, because the rest of it gives the same again."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milviz._utils.arrays import Array, Matrix
from milviz.data.bags import Bags
from milviz.experiment.run import Run
from milviz.models.miki import MIKI

LARGEST_EMBEDDING = 2**24  # bytes
_BULKY = ("instances", "texts", "pictures")


@dataclass(frozen=True, eq=False)
class PickedRows:
    """It stands for a side's part of an array of the data set."""

    picked_from: Matrix
    rows: Array


def without_derived(run: Run, value: Any) -> Any:
    """What to save in place of one of a run's objects, in a file that holds its features."""
    if isinstance(value, MIKI) and _has_spare_embedding(value):
        value = copy(value)
        value.embedding_ = None
    if run.dataset.bags and any(value is side for side in run.split.sides.values()):
        return _as_part_of(run.dataset.bags, value)
    return value


def with_derived(value: Any) -> Any:
    """What to make of each object of a saved run. The embedding waits until it is needed."""
    if not isinstance(value, PickedRows):
        return value
    if len(np.unique(value.rows)) < len(value.rows):  # a small file could else fill any memory
        raise ValueError("it repeats rows")
    return value.picked_from[value.rows]


def _has_spare_embedding(miki: MIKI) -> bool:
    """That of large bags is of the rows that the fit listed, which only the fit knows."""
    is_large = miki.embedding_ is not None and miki.embedding_.nbytes > LARGEST_EMBEDDING
    return is_large and miki.max_bag_size_ is None


def _as_part_of(whole: Bags, side: Bags) -> Bags:
    if side.instances is whole.instances or not set(side.ids) <= whole.position_of.keys():
        return side
    rows = whole.rows_of([whole.position_of[name] for name in side.ids])
    sources = {name: array for name in _BULKY if (array := getattr(whole, name)) is not None}
    picked = replace(side, **{name: array[rows] for name, array in sources.items()})
    if picked.fingerprint != side.fingerprint:
        return side
    parts: dict[str, Any] = {name: PickedRows(array, rows) for name, array in sources.items()}
    return replace(side, **parts)
