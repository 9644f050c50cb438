"""MATLAB files up to version 7, as named arrays. SciPy reads them once their tags are checked."""

import io
import math
import struct
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.errors import InputError, listing
from milviz.io.files import File, blamed_on
from milviz.io.layouts.numpy_files import checked_sparse
from milviz.io.limits import Allowance

_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 2, 3, 4, 5, 16, 17
_BYTES_AN_ARRAY = 200  # what NumPy needs for even an empty one


def read_matlab(file: File, notes: list[str]) -> dict[str, Any]:
    from scipy.io import loadmat

    data = file.read()
    try:
        names = _names_checked(memoryview(data), file.allowance)
    except InputError:
        raise
    except (ValueError, IndexError, struct.error, zlib.error):
        raise InputError("It is damaged or cut short.") from None
    plain = [name for name, has_objects in names.items() if name and not has_objects]
    opaque = [name for name in names if name and name not in plain]
    with warnings.catch_warnings(), blamed_on(file.name):
        warnings.simplefilter("ignore")  # of variables that share a name
        loaded = loadmat(io.BytesIO(data), variable_names=plain, spmatrix=False)
    variables = {name: _simple(value) for name, value in loaded.items() if name[:2] != "__"}
    return with_objects(variables, opaque, file, notes)


def with_objects(
    variables: dict[str, Any], opaque: list[str], file: File, notes: list[str]
) -> dict[str, Any]:
    """Add the string, categorical and table variables among ``opaque``, and name the others."""
    if not opaque:
        return variables
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of classes that it does not know
        from matio import load_from_mat

        (path := Path(folder, "copy.mat")).write_bytes(file.read())
        with suppress(InputError), blamed_on(file.name):
            loaded = load_from_mat(path, variable_names=opaque, spmatrix=False)
            variables |= {name: _simple(loaded[name]) for name in opaque if name in loaded}
    if lost := [
        name for name in opaque if not getattr(variables.get(name, np.empty(0)), "size", 1)
    ]:
        said = (
            f"Only MATLAB can open {listing(lost)}, of a custom MATLAB class. Load the file there "
            "and save plain arrays: the instances, a bag id for each, and the labels."
        )
        if not any(getattr(value, "size", 2) > 1 for value in variables.values()):
            raise InputError(said)
        notes.append(said)
    return variables


def _simple(value: Any) -> Any:
    """A struct as a dict; an array of structs as a dict of cell arrays; an object as nothing."""
    if sparse.issparse(value):
        value = value.tocsc()
        return checked_sparse(value.data, value.indices, value.indptr, value.shape, by_column=True)
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, pd.Categorical) or getattr(value, "dtype", np.dtype("f")).kind == "T":
        words = np.asarray(value, dtype=object)
        return np.where(pd.isna(words), "", words).astype(str)
    if not isinstance(value, np.ndarray):  # also what a struct without fields holds
        return np.empty((0, 0))
    if value.dtype.names:
        fields = {name: _simple(value[name]) for name in value.dtype.names}
        is_one = value.size == 1
        return {name: cells.flat[0] for name, cells in fields.items()} if is_one else fields
    if value.dtype != object:
        return np.asarray(value)
    cells = np.empty(value.shape, dtype=object)
    for at, cell in np.ndenumerate(value):
        cells[at] = _simple(cell)
    return cells


def _names_checked(data: memoryview, allowance: Allowance) -> dict[str, bool]:
    """Each variable, and whether it holds objects. Raises ValueError if the tags are damaged.

    SciPy allocates whatever a tag declares, and crashes if it finds no numbers where it expects.
    """
    order = "<" if data[126:128] == b"IM" else ">"
    names, needed = {}, 0
    for kind, body in _tags(data[128:], order):
        if kind == _COMPRESSED:
            size = struct.unpack(order + "II", zlib.decompressobj().decompress(body[:4096], 8))[1]
            allowance.check(needed + size, "Its arrays")
            body = memoryview(zlib.decompressobj().decompress(body, size + 64))[8:]
        waiting, name, has_objects = [(body, 0)], None, False
        while waiting:
            matrix, depth = waiting.pop()
            (_, flags), *parts = _tags(matrix, order)
            word = struct.unpack_from(order + "I", flags)[0]
            kind, is_complex = word & 0xFF, bool(word & 0x800)
            shape = (
                [1] if kind == _OPAQUE else np.frombuffer(parts.pop(0)[1], order + "i4").tolist()
            )
            if name is None:
                name = bytes(parts[0][1]).decode("latin-1")
                if not name:  # the objects' contents: a file of its own, as an array of bytes
                    parts += _tags(parts[1][1][8:], order)
            if kind in (_STRUCT, _OBJECT):  # its fields' names all have one length
                (_, length), (_, fields) = parts[kind - 1 : kind + 1]
                shape.append(len(fields) // max(1, *struct.unpack(order + "i", length)) or 1)
            needed += _BYTES_AN_ARRAY + 8 * abs((max if kind == _SPARSE else math.prod)(shape))
            allowance.check(needed, "Its arrays")
            n_parts = 1 + is_complex + 2 * (kind == _SPARSE)
            n_numbers = sum(own in _NUMBER_TYPES for own, _ in parts[1 : 1 + n_parts])
            if len(flags) != 8 or depth > 20 or (_CHAR <= kind < _FUNCTION and n_numbers < n_parts):
                raise ValueError
            has_objects |= kind >= _FUNCTION
            waiting += [(part, depth + 1) for own, part in parts if own == _MATRIX and part]
        names[name or ""] = has_objects
    return names


def _tags(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        if kind >> 16:  # up to four bytes share the tag's eight
            kind, size, start, at = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        else:
            start, at = at + 8, at + 8 + size + -size % 8 * (kind != _COMPRESSED)
        if start + size > min(at, len(data)):
            raise ValueError
        yield kind, data[start : start + size]
