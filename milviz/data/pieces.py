"""One large bag's features: an array in memory, or in a file that must stay as it was."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from xxhash import xxh3_128

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.data.shortlist import SIZE, shortlisted_places


class AbsentFeatures(InputError):
    """A file of features is gone, or is no longer what was read."""


@dataclass(frozen=True)
class Location:
    """``kind`` is "hdf5", "npy" or "npz", and ``name`` is the array's within the file."""

    path: str
    kind: str
    name: str
    is_open: bool = True  # False for a stranger's reference, which is never followed

    def state(self) -> tuple[int, ...]:
        """It differs after any write to the file."""
        if not self.is_open:
            raise PermissionError(self.path)
        found = Path(self.path).stat()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """The array, which is read where it is indexed."""
        if not Path(self.path).is_file():
            raise FileNotFoundError(self.path)
        if self.kind == "npy":
            yield np.load(self.path, mmap_mode="r", allow_pickle=False)
        elif self.kind == "npz":
            with np.load(self.path, allow_pickle=False) as arrays:
                yield arrays[self.name]
        elif layout := _plain_layout(self, self.state()):
            yield np.memmap(self.path, mode="r", **layout)
        else:
            with _in_hdf5(self) as stored:
                yield stored


@contextmanager
def _in_hdf5(location: Location) -> Iterator[Any]:
    import h5py  # slow to load

    # Through a stream, HDF5 takes no lock, and ignores the user's own handles.
    with Path(location.path).open("rb") as stream, h5py.File(stream, "r") as file:
        if not isinstance(file.get(location.name, getlink=True), h5py.HardLink):
            raise KeyError(location.name)
        yield file[location.name]


@lru_cache(maxsize=2**14)
def _plain_layout(location: Location, state: tuple[int, ...]) -> dict[str, Any]:
    """Where an HDF5 file holds its array just as NumPy would. Mapping that is far quicker."""
    from h5py import h5t

    with _in_hdf5(location) as stored:
        is_plain = stored.dtype.kind in "iuf" and stored.id.get_type() == h5t.py_create(
            stored.dtype
        )
        offset = is_plain and stored.id.get_offset()  # None for chunks
        return {"dtype": stored.dtype, "offset": offset, "shape": stored.shape} if offset else {}


@dataclass(frozen=True, eq=False)
class Piece:
    """It has either ``values`` or a ``location``.

    Attributes
    ----------
    shape, dtype : of what `read` gives, which is at least single precision.
    checksum : XXH3-128 of those values.
    shortlist : the places of the shortlist of the usual size.
    columns : the file's columns that are used, or None for all.
    checked_states : those of the file in which it passed the checksum.
    """

    shape: tuple[int, int]
    dtype: str
    checksum: str
    n_missing: int
    n_infinite: int
    shortlist: Array
    values: Array | None = None
    location: Location | None = None
    columns: Array | None = None
    checked_states: set[tuple[int, ...]] = field(default_factory=set, init=False)

    @classmethod
    def of(
        cls, values: Array, location: Location | None = None, columns: Array | None = None
    ) -> "Piece":
        """With a ``location``, the values that were read from it are not kept."""
        rows = _as_floats(values)
        with np.errstate(all="ignore"):
            is_finite = np.isfinite(rows.sum())
        counts = [0 if is_finite else int(is_bad(rows).sum()) for is_bad in (np.isnan, np.isinf)]
        return cls(
            (rows.shape[0], rows.shape[1]),
            rows.dtype.name,
            xxh3_128(rows.data).hexdigest(),
            counts[0],
            counts[1],
            shortlisted_places(rows, SIZE),
            None if location else values,
            location,
            columns if location else None,
        )

    @classmethod
    def at(cls, location: Location) -> "Piece":
        with _needing(location), location.opened() as stored:
            return cls.of(_matrix(stored), location)

    def listed(self, size: int) -> Array:
        """The places of its shortlist of any size."""
        if size not in self._lists:
            self._lists[size] = shortlisted_places(self.read(), size)
        return self._lists[size]

    @cached_property
    def _lists(self) -> dict[int, Array]:
        return {SIZE: self.shortlist}

    def with_columns(self, columns: Array) -> "Piece":
        in_file = columns if self.columns is None else self.columns[columns]
        return Piece.of(self.read()[:, columns], self.location, in_file)

    def read(self, places: Array | None = None) -> Array:
        """All rows, or those at sorted and distinct places."""
        which = slice(None) if places is None else places
        if self.location is None:
            assert self.values is not None
            return _as_floats(self.values[which])
        with _needing(self.location):
            return self._from_file(self.location, which)

    @property
    def is_at_hand(self) -> bool:
        with suppress(AbsentFeatures):
            return len(self.read(np.zeros(1, dtype=int))) == 1
        return False

    def _from_file(self, location: Location, which: Any) -> Array:
        """A part is read on its own only while the file is in a state that passed the checksum."""
        state = location.state()
        with location.opened() as stored:
            if stored.shape[-2] != self.shape[0]:
                raise ValueError("another shape")
            if state in self.checked_states:
                is_few = not isinstance(which, slice) and 8 * len(which) < self.shape[0]
                rows = self._used(stored[..., which, :]) if is_few else self._used(stored)[which]
                if location.state() == state:
                    return rows
            rows = self._used(stored)
        if rows.shape != self.shape or xxh3_128(rows.data).hexdigest() != self.checksum:
            raise ValueError("another checksum")
        self.checked_states.add(state)
        return rows[which]

    def _used(self, stored: Any) -> Array:
        rows = _matrix(stored)
        return _as_floats(rows if self.columns is None else rows[:, self.columns])


@contextmanager
def _needing(location: Location) -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, ValueError, TypeError, AttributeError, EOFError, BadZipFile):
        raise AbsentFeatures(
            f"This needs the features in {location.path!r}, and that file is missing, changed or "
            "not open to you. Put the original back to see this."
        ) from None


def _matrix(stored: Any) -> Array:
    """A copy, since a mapped file could change under it."""
    rows = np.array(stored) if isinstance(stored, np.memmap) else stored[...]
    return rows.reshape(rows.shape[-2:])


def _as_floats(values: Array) -> Array:
    is_single = np.can_cast(values.dtype, np.float32)
    return np.ascontiguousarray(values, dtype=np.float32 if is_single else np.float64)
