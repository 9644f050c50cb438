"""MATLAB files up to version 7, as named arrays. SciPy reads them once their tags are checked."""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.errors import InputError
from milviz.io.files import File
from milviz.io.layouts.numpy_files import checked_sparse
from milviz.io.limits import check_shape

OPAQUE = (
    "It holds an object of a custom MATLAB class, which only MATLAB can open. Load it there and "
    "save plain arrays: the instances, a bag id for each, and the labels."
)
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_BYTES_AN_ARRAY = 200  # what NumPy needs for even an empty one


def read_matlab(file: File) -> dict[str, Any]:
    from scipy.io import loadmat

    plain, has_opaque = _Checker(file).plain_variables()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of variables that share a name
        loaded = loadmat(io.BytesIO(plain), spmatrix=False)
    variables = {name: _simple(value) for name, value in loaded.items() if name[:2] != "__"}
    if has_opaque and not any(np.size(value) > 1 for value in variables.values()):
        raise InputError(OPAQUE)
    return variables


def _simple(value: Any) -> Any:
    """A struct as a dict; an array of structs as a dict of cell arrays."""
    if sparse.issparse(value):
        return checked_sparse(value.data, value.indices, value.indptr, value.shape, by_column=True)
    value = np.asarray(value)
    if value.dtype.names:
        fields = {name: _simple(value[name]) for name in value.dtype.names}
        return (
            {name: cells.flat[0] for name, cells in fields.items()} if value.size == 1 else fields
        )
    if value.dtype != object:
        return value
    cells = np.empty(value.shape, dtype=object)
    for at, cell in np.ndenumerate(value):
        cells[at] = _simple(cell)
    return cells


class _Checker:
    """Walks the file's elements. SciPy allocates what a tag declares, and crashes on odd types."""

    def __init__(self, file: File) -> None:
        self.data = memoryview(file.read())
        self.allowance = file.allowance
        self.order = "<" if self.data[126:128] == b"IM" else ">"
        self.needed = 0
        self.has_opaque = False

    def plain_variables(self) -> tuple[bytes, bool]:
        """The file again, uncompressed and without its opaque variables."""
        parts: list[Any] = [self.data[:128]]
        at, number = 128, 0
        while at < len(self.data):
            number += 1
            try:
                kind, size = struct.unpack_from(self.order + "II", self.data, at)
                if at + 8 + size > len(self.data):
                    raise ValueError
                element = self.data[at : at + 8 + size]
                if kind == _COMPRESSED:
                    element = self._inflated(element[8:])
                kind, body = next(self._elements(element))
                if kind != _MATRIX:
                    raise ValueError
                if self._check_matrix(body, depth=0):
                    parts.append(element[: 8 + len(body)])
            except InputError:
                raise
            except (ValueError, IndexError, StopIteration, struct.error, zlib.error):
                raise InputError(f"Variable number {number} is damaged or cut short.") from None
            at += 8 + size
        return b"".join(parts), self.has_opaque

    def _spend(self, size: int) -> None:
        self.needed += size
        self.allowance.check(self.needed, "Its arrays")

    def _inflated(self, packed: memoryview) -> memoryview:
        size = struct.unpack(self.order + "II", zlib.decompressobj().decompress(packed[:4096], 8))[
            1
        ]
        self.allowance.check(self.needed + size, "Its arrays")
        inflater = zlib.decompressobj()
        element = inflater.decompress(packed, size + 64)
        if not inflater.eof:  # only at the end is the checksum compared
            raise ValueError
        return memoryview(element)

    def _elements(self, data: memoryview) -> Iterator[tuple[int, memoryview]]:
        at = 0
        while at < len(data):
            kind, size = struct.unpack_from(self.order + "II", data, at)
            if kind >> 16:  # up to four bytes share the tag's eight
                kind, size, start, end = kind & 0xFFFF, kind >> 16, at + 4, at + 8
            else:
                start, end = at + 8, at + 8 + size + -size % 8
            if start + size > min(end, len(data)):
                raise ValueError
            yield kind, data[start : start + size]
            at = end

    def _check_matrix(self, body: memoryview, depth: int) -> bool:
        """Whether SciPy may read this array."""
        self._spend(_BYTES_AN_ARRAY)
        if not body:
            return True
        elements = self._elements(body)
        flags_type, flags = next(elements)
        if flags_type != 6 or len(flags) != 8 or depth > 20:
            raise ValueError
        word = struct.unpack_from(self.order + "I", flags)[0]
        kind, is_complex = word & 0xFF, bool(word & 0x800)
        if kind in (_FUNCTION, _OPAQUE):
            self.has_opaque = True
            if depth:
                raise InputError(OPAQUE)
            return False
        shape = np.frombuffer(next(elements)[1], self.order + "i4").tolist()
        next(elements)  # the name
        count = math.prod(shape)
        if len(shape) < 2 or min(shape) < 0:
            raise ValueError
        if kind == _SPARSE:
            check_shape(max(shape), min(shape), is_sparse=True)
            self._spend(2 * len(body) + 8 * max(shape))
        else:
            self._spend(8 * count)
        if kind in (_CELL, _STRUCT, _OBJECT):
            if kind == _OBJECT:
                next(elements)  # the class's name
            if kind != _CELL:
                length = struct.unpack(self.order + "i", next(elements)[1])[0]
                count *= len(next(elements)[1]) // max(1, length)
            return self._check_children(elements, count, depth)
        types = [part_type for part_type, _ in elements]
        n_parts = (3 if kind == _SPARSE else 1) + (is_complex and kind != _CHAR)
        if not _CHAR <= kind <= 15 or len(types) != n_parts or not _NUMBER_TYPES.issuperset(types):
            raise ValueError
        return True

    def _check_children(
        self, elements: Iterator[tuple[int, memoryview]], count: int, depth: int
    ) -> bool:
        for kind, child in elements:
            if kind != _MATRIX:
                raise ValueError
            self._check_matrix(child, depth + 1)
            count -= 1
        if count:
            raise ValueError
        return True
