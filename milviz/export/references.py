"""A saved run's features: inside its file, or as references to their own files, with checksums."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice
from milviz.data.bags import Bags
from milviz.data.lazy_rows import LazyRows
from milviz.data.pieces import AbsentFeatures, Location, Piece
from milviz.experiment.run import Run

FORMS = ("auto", "inside", "reference")
Finder: TypeAlias = Callable[[str], str | None]  # a saved path → where to read it, if anywhere
_MOVED_LEVELS = 3


@dataclass(frozen=True, eq=False)
class SmallRows(LazyRows):
    """References for bags that were in memory, and go back there if their files are at hand."""

    were_in_memory: bool = True


@dataclass(frozen=True)
class Unread:
    """An array that is read only as it is written, so that one is in memory at a time."""

    piece: Piece

    @property
    def nbytes(self) -> int:
        return self.piece.shape[0] * self.piece.shape[1] * np.dtype(self.piece.dtype).itemsize

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.piece.read()


def rewriter(run: Run, features: str) -> Callable[[Any], Any]:
    """What to save in place of each of a run's objects."""
    check_choice("features", features, FORMS)
    has_references = any(bags.is_lazy for bags in run.split.sides.values())
    known: dict[Location, Piece] = {}

    def rewritten(value: Any) -> Any:
        if features == "inside":
            if isinstance(value, Piece) and value.location:
                unread: Any = Unread(value)
                return replace(value, values=unread, location=None, columns=None)
        elif isinstance(value, Bags) and (has_references or features == "reference"):
            if rows := _references(value, known):
                return replace(value, instances=rows)
            if features == "reference":
                raise InputError(
                    "Features can be saved by reference only where each bag was read, with all its "
                    "columns, from a .h5, .npy or .npz file of its own that is still unchanged. "
                    "Save them inside the run."
                )
        return value

    return rewritten


def sets_of(run: Run) -> list[Bags | None]:
    """Once a run has been saved, these no longer share what their bags were made from."""
    return [run.dataset.bags, run.dataset.test, run.train, run.test]


def has_own_files(bags: Bags) -> bool:
    if bags.is_lazy:
        return all(piece.location for piece in bags.instances.pieces)
    return not bags.is_sparse and set(bags.ids) <= bags.locations.keys()


def _references(bags: Bags, known: dict[Location, Piece]) -> LazyRows | None:
    if not has_own_files(bags):
        return None
    if bags.is_lazy:
        return bags.instances
    locations = [bags.locations[name] for name in bags.ids]
    for location, rows in zip(locations, bags, strict=True):
        if location not in known:
            try:
                known[location] = Piece.at(location)
            except AbsentFeatures:
                return None
        if not np.array_equal(known[location].read(), rows, equal_nan=True):
            return None
    return SmallRows(tuple(known[location] for location in locations), bags.n_features)


def restorer(find: Finder) -> Callable[[Any], Any]:
    """What to make of each object of a saved run."""

    def restored(value: Any) -> Any:
        if isinstance(value, Location):
            path = find(value.path) if value.is_open else None
            return replace(value, path=path or value.path, is_open=path is not None)
        if isinstance(value, Bags) and isinstance(value.instances, SmallRows):
            own = zip(value.ids, value.instances.pieces, strict=True)
            locations = {name: piece.location for name, piece in own if piece.location}
            try:
                rows = np.asarray(value.instances, float)
            except AbsentFeatures:
                return value
            return replace(value, instances=rows, locations=locations)
        return value

    return restored


def finder(run_file: Path | None, may_read: Callable[[Path], bool] | None) -> Finder:
    def find(saved: str) -> str | None:
        path = _found_near(run_file, saved) if run_file else saved
        return path if (may_read(Path(path)) if may_read else run_file) else None

    return find


def _found_near(run_file: Path, saved: str) -> str:
    """A folder may have moved along with the run. The checksum tells if it is the same file."""
    parts, folder = Path(saved).parts[1:], run_file.absolute().parent
    tails = [parts[-count:] for count in range(_MOVED_LEVELS, 0, -1)]
    places = (
        Path(saved),
        *(top.joinpath(*tail) for tail in tails for top in (folder, folder.parent)),
    )
    return str(next((place for place in places if os.path.isfile(place)), saved))  # noqa: PTH113 (it never raises)
