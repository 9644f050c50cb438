"""Several files of arrays. Once they prove large, as whole slides do, features stay in place."""

from pathlib import Path
from typing import Any

import numpy as np

from milviz.data.lazy_rows import LazyRows, is_large
from milviz.data.pieces import Location, Piece
from milviz.io.files import File
from milviz.io.layouts.one_file import read_arrays

_LEAST_WIDTH = 8  # narrower arrays are coordinates and the like


def read_array_files(files: list[File], notes: list[str]) -> dict[File, dict[str, Any]]:
    arrays: dict[File, dict[str, Any]] = {}
    waiting, n_matrices, n_rows, spent, has_proved_large = [], 0, 0, 0, False
    for file in files:
        state = Location(str(file.path), "", "").state() if file.is_plain else ()
        arrays[file] = found = read_arrays(file, notes)
        spent += 8 * sum(getattr(value, "size", 0) for value in found.values())
        for name in [name for name in found if _may_be_features(found[name])]:
            waiting.append((file, name, state))
            n_matrices, n_rows = n_matrices + 1, n_rows + found[name].shape[-2]
            has_proved_large |= n_matrices > 1 and is_large(
                n_matrices, n_rows, found[name].shape[-1]
            )
        while has_proved_large and waiting:
            spent -= _leave_in_place(arrays, *waiting.pop())
        file.allowance.check(spent, "The bags")
    return arrays


def locations_in(arrays: dict[File, dict[str, Any]]) -> dict[int, Location]:
    """By the `id` of each array that can be found again."""
    found = ((value, _location(f, name)) for f in arrays for name, value in arrays[f].items())
    return {id(value): location for value, location in found if location}


def _may_be_features(value: Any) -> bool:
    is_real = isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > 0
    return (
        is_real
        and value.shape[:-2] in ((), (1,))
        and value.ndim > 1
        and value.shape[-1] >= _LEAST_WIDTH
    )


def _location(file: File, name: str) -> Location | None:
    if not (file.is_plain and file.kind in ("hdf5", "npy", "npz")):
        return None
    return Location(str(Path(str(file.path)).absolute()), file.kind, name)


def _leave_in_place(arrays: dict[File, dict[str, Any]], file: File, name: str, state: Any) -> int:
    """Gives the bytes that no longer count as unpacked."""
    values, location = arrays[file][name], _location(file, name)
    piece = Piece.of(values.reshape(values.shape[-2:]), location)
    piece.checked_states.add(state)
    arrays[file][name] = LazyRows((piece,), piece.shape[1])
    return 8 * values.size - (0 if location else values.nbytes)
