"""NumPy's .npy and .npz, without pickles and with each array's size checked first."""

import io
import math
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError
from milviz.io.files import File, blamed_on
from milviz.io.limits import Allowance, check_shape


def parse_npy(data: bytes, name: str, allowance: Allowance) -> Array:
    with blamed_on(f"The array {name!r}"):
        stream = io.BytesIO(data)
        is_first = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(stream)
        if dtype.hasobject:
            raise InputError(
                f"The array {name!r} holds pickled Python objects, which can run code and are "
                "never loaded. Save one matrix of instances with a vector of bag ids and one of "
                "labels, or one array for each bag."
            )
        count = math.prod(shape)
        if min(shape, default=0) < 0 or not 0 < dtype.itemsize <= len(data) + 2**16:
            raise ValueError("its header is not valid")
        if count * dtype.itemsize > len(data) - stream.tell():
            raise InputError(
                f"The array {name!r} declares the shape {shape}, which is more than the file "
                "holds: it is damaged or cut short."
            )
        allowance.check(8 * count, f"The array {name!r}")
        values = np.frombuffer(data, dtype, count, stream.tell())
        return values.reshape(shape, order="F" if is_fortran else "C")


def read_npz(file: File) -> dict[str, Any]:
    archive = file.archive()
    arrays = {}
    for member in archive.filelist:
        name = member.filename.removesuffix(".npy")
        with blamed_on(f"The array {name!r}"), archive.open(member) as stream:
            arrays[name] = parse_npy(stream.read(member.file_size), name, file.allowance)
    file.allowance.check(8 * sum(array.size for array in arrays.values()), file.name)
    if {"data", "indices", "indptr", "shape"} <= set(arrays):  # as scipy.sparse.save_npz writes
        by_column = arrays.pop("format", np.array("csr")).astype(str).item() == "csc"
        arrays.pop("_is_array", None)
        parts = [arrays.pop(name) for name in ("data", "indices", "indptr", "shape")]
        arrays["features"] = checked_sparse(*parts, by_column=by_column)
    return arrays


def checked_sparse(
    values: Array, indices: Array, ends: Array, shape: Any, *, by_column: bool = False
) -> Matrix:
    """A CSR array from a file's parts. SciPy trusts indices, and crashes on bad ones."""
    n_rows, n_columns = map(int, shape)
    check_shape(max(n_rows, n_columns), min(n_rows, n_columns), is_sparse=True)
    if len(ends) == 0 or (np.diff(ends.astype(np.int64)) < 0).any() or values.dtype.kind == "c":
        raise ValueError("a sparse matrix is not valid")
    build = sparse.csc_array if by_column else sparse.csr_array
    parts = (values.astype(float), indices.astype(np.int64), ends.astype(np.int64))
    matrix = build(parts, shape=(n_rows, n_columns))
    matrix.check_format(full_check=True)
    matrix.sum_duplicates()
    return sparse.csr_array(matrix)
