"""The instances of large bags, which are never stacked: each bag stays where it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, stack_rows
from milviz._utils.memory import require_memory
from milviz.data.pieces import Piece

LARGE_CELLS = 2**25  # instances × features; 134 MB in single precision
MANY_INSTANCES = 2**18  # however few their features, since each meets hundreds of landmarks
LARGE_BAG = 256  # instances, on average


@dataclass(frozen=True, eq=False)
class LazyRows:
    """A matrix with a piece for each bag. Indexing reads what is asked for, and gives an array."""

    pieces: tuple[Piece, ...]
    width: int

    ndim = 2

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self._starts[-1]), self.width

    @cached_property
    def dtype(self) -> np.dtype:
        return np.result_type(np.float32, *{piece.dtype for piece in self.pieces})

    @property
    def size(self) -> int:
        return self.shape[0] * self.width

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> Array:
        """Rows by a number, a slice, positions or a mask; and then columns in the same ways."""
        which, columns = key if isinstance(key, tuple) else (key, slice(None))
        if isinstance(which, int | np.integer):
            return self[[which], columns][0]
        rows = self._positions(which)
        owners = np.searchsorted(self._starts, rows, side="right") - 1
        tail = np.empty((0, self.width))[:, columns].shape[1:]
        if len(rows) and isinstance(which, slice) and tail == (self.width,):
            piece, start = self.pieces[owners[0]], self._starts[owners[0]]
            if np.array_equal(rows, start + np.arange(piece.shape[0])):
                return piece.read()[:, columns].astype(self.dtype, copy=False)
        needed = len(rows) * int(np.prod(tail)) * self.dtype.itemsize
        if needed > LARGE_CELLS:
            remedy = "Use fewer bags, or a larger machine."
            require_memory(2 * needed, f"Holding {len(rows):,} instances at once", remedy)
        found = np.empty((len(rows), *tail), self.dtype)
        order = np.argsort(owners, kind="stable")
        for at in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if needed else ():
            owner = owners[at[0]]
            places, repeats = np.unique(rows[at] - self._starts[owner], return_inverse=True)
            found[at] = self.pieces[owner].read(places)[:, columns][repeats]
        return found

    def of_bags(self, positions: Array) -> "LazyRows":
        return LazyRows(tuple(self.pieces[i] for i in positions), self.width)

    def take(self, columns: Array, axis: int) -> "LazyRows":
        assert axis == 1
        return LazyRows(tuple(piece.with_columns(columns) for piece in self.pieces), len(columns))

    @cached_property
    def _starts(self) -> Array:
        return np.cumsum([0, *(piece.shape[0] for piece in self.pieces)])

    def _positions(self, which: Any) -> Array:
        if isinstance(which, slice):
            return np.arange(*which.indices(len(self)))
        which = np.asarray(which)
        if which.dtype == bool and which.shape == (len(self),):
            return np.flatnonzero(which)
        if which.dtype == bool or (which >= len(self)).any() or (which < -len(self)).any():
            raise IndexError(f"There are {len(self):,} rows.")
        return which.astype(np.int64) % max(1, len(self))


def is_large(n_bags: int, n_instances: int, n_features: int) -> bool:
    is_much = n_instances * n_features > LARGE_CELLS or n_instances > MANY_INSTANCES
    return is_much and n_instances > LARGE_BAG * n_bags


def bag_after_bag(parts: Sequence[Matrix]) -> Matrix:
    """The instances of bags of one width: one matrix of doubles, or `LazyRows` for large bags."""
    n_rows, width = sum(part.shape[0] for part in parts), parts[0].shape[1]
    if any(map(sparse.issparse, parts)):
        return stack_rows(
            [p.astype(float) if sparse.issparse(p) else np.asarray(p, float) for p in parts]
        )
    if not (is_large(len(parts), n_rows, width) or any(isinstance(p, LazyRows) for p in parts)):
        return np.concatenate(parts, dtype=float)
    pieces = (part.pieces[0] if isinstance(part, LazyRows) else Piece.of(part) for part in parts)
    return LazyRows(tuple(pieces), width)
