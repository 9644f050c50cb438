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
    stream = io.BytesIO(data)
    with blamed_on(f"The array {name!r}"):
        is_first = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"The array {name!r} holds pickled Python objects, which can run code and are never "
            "loaded. Save one matrix of instances with a vector of bag ids and one of labels, or "
            "one array for each bag."
        )
    if math.prod(shape) * dtype.itemsize > len(data) or min(shape, default=0) < 0:
        raise InputError(
            f"The array {name!r} declares the shape {shape}, which is more than the file holds: "
            "it is damaged or cut short."
        )
    allowance.check(8 * math.prod(shape), f"The array {name!r}")
    with blamed_on(f"The array {name!r}"):
        return npy.read_array(io.BytesIO(data), allow_pickle=False)


def read_npz(file: File) -> dict[str, Any]:
    archive = file.archive()
    arrays = {}
    for member in archive.filelist:
        name = member.filename.removesuffix(".npy")
        with blamed_on(f"The array {name!r}"), archive.open(member) as stream:
            arrays[name] = parse_npy(stream.read(member.file_size), name, file.allowance)
    file.allowance.check(8 * sum(array.size for array in arrays.values()), file.name)
    if {"data", "indices", "indptr", "shape"} <= set(arrays):  # as scipy.sparse.save_npz writes
        by_column = arrays.pop("format", np.array("csr")).astype(str).tolist() == "csc"
        arrays.pop("_is_array", None)
        parts = [arrays.pop(name) for name in ("data", "indices", "indptr", "shape")]
        arrays["features"] = checked_sparse(*parts, by_column=by_column)
    return arrays


def checked_sparse(
    values: Array, indices: Array, ends: Array, shape: Any, *, by_column: bool = False
) -> Matrix:
    """A CSR array from a file's parts. SciPy trusts indices, and crashes on bad ones."""
    parts = [np.asarray(part) for part in (values, indices, ends, shape)]
    if any(part.ndim != 1 or part.dtype.kind not in "biuf" for part in parts) or len(shape) != 2:
        raise InputError("A sparse matrix is damaged, or does not hold real numbers.")
    n_rows, n_columns = map(int, shape)
    check_shape(max(n_rows, n_columns), min(n_rows, n_columns), is_sparse=True)
    if len(ends) == 0 or (np.diff(ends.astype(np.int64)) < 0).any():
        raise InputError("A sparse matrix is damaged.")
    build = sparse.csc_array if by_column else sparse.csr_array
    stored = (values.astype(float), indices.astype(np.int64), ends.astype(np.int64))
    with blamed_on("A sparse matrix"):
        matrix = build(stored, shape=(n_rows, n_columns))
        matrix.check_format(full_check=True)
    matrix.sum_duplicates()
    return sparse.csr_array(matrix)
