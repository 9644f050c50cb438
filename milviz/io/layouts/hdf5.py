"""HDF5 files as named arrays, MATLAB 7.3 among them. Links to other files are never followed."""

import io
import math
from typing import Any

import h5py
import numpy as np

from milviz._utils.errors import InputError
from milviz.io.files import File, blamed_on
from milviz.io.layouts.matlab import with_objects
from milviz.io.layouts.numpy_files import checked_sparse
from milviz.io.roles import suggested_role

_TO_ANNDATA = "Save it as AnnData (.h5ad), with each cell's sample in obs"
# Formats inside HDF5, by the members or attributes that a group of theirs has.
_FOREIGN = {
    ("pandas_type",): "a pandas HDF store. Save the frame as Parquet or CSV",
    ("row_attrs", "col_attrs"): f"a loom file. {_TO_ANNDATA}",
    ("barcodes", "indptr"): f"a matrix of Cell Ranger's. {_TO_ANNDATA}",
    ("assays", "cell.names"): f"an h5Seurat file. {_TO_ANNDATA}",
    ("model_weights",): "a Keras model, not data",
}


def read_hdf5(file: File, notes: list[str]) -> dict[str, Any]:
    data = file.open() if file.is_plain else io.BytesIO(file.read())
    with data, blamed_on(file.name), h5py.File(data, "r") as root:
        reader = _Reader(file, root)
        variables = reader.group(root, depth=0)
        for name in ("#refs#", "#subsystem#") if reader.opaque else ():  # where objects lie
            if name in root:
                reader.value(root[name], depth=1)
    return with_objects(variables, reader.opaque, file, notes)


class _Reader:
    def __init__(self, file: File, root: Any) -> None:
        self.allowance, self.root, self.needed = file.allowance, root, 0
        self.is_matlab = file.kind == "matlab 7.3"
        self.name = ""  # of the variable at hand
        self.opaque: list[str] = []

    def group(self, group: Any, depth: int) -> dict[str, Any]:
        for signs, said in _FOREIGN.items():
            if all(sign in group.attrs or sign in group for sign in signs):
                raise InputError(f"This is {said}.")
        members = _attributes(group)
        for name in group:
            link = group.get(name, getlink=True)
            if isinstance(link, h5py.ExternalLink):
                raise InputError(f"{name!r} is a link to another file, which is not followed.")
            if isinstance(link, h5py.HardLink) and isinstance(name, str) and name[0] != "#":
                self.name = self.name if depth else name
                members[name] = self.value(group[name], depth + 1)
        return {
            k: v for k, v in members.items() if v is not None and (depth or k not in self.opaque)
        }

    def value(self, node: Any, depth: int) -> Any:
        self._spend(2000, node)  # a node that many references share costs its time each time
        if depth > 12:
            raise InputError(f"{node.name!r} is nested too deeply, or contains itself.")
        if isinstance(node, h5py.Dataset):
            if "MATLAB_object_decode" in node.attrs and self.name not in self.opaque:
                self.opaque.append(self.name)
            values = self._dataset(node, depth)
            described = _attributes(node) if np.ndim(values) == 2 else {}
            return (
                {"features": values, **described}
                if "label" in map(suggested_role, described)
                else values
            )
        members = self.group(node, depth) if isinstance(node, h5py.Group) else None
        if members is None or "MATLAB_sparse" not in node.attrs:
            return members
        values, rows, ends = (np.ravel(members.get(name, [])) for name in ("data", "ir", "jc"))
        shape = (node.attrs["MATLAB_sparse"], len(ends) - 1)
        return checked_sparse(values, rows, ends, shape, by_column=True)

    def _dataset(self, node: Any, depth: int) -> Any:
        if node.is_virtual or node.external:
            raise InputError(f"{node.name!r} is stored in another file, which is not followed.")
        if node.shape is None or node.attrs.get("MATLAB_empty", 0):
            return np.empty((0, 0))
        size = max(math.prod(node.shape), math.prod(node.chunks or ()))
        self._spend(size * max(8, node.dtype.itemsize), node)
        if h5py.check_string_dtype(node.dtype):
            return np.asarray(node.asstr(encoding="utf-8", errors="replace")[()], dtype=object)
        if node.dtype.hasobject and not h5py.check_ref_dtype(node.dtype):
            return None
        values = np.asarray(node[()])
        values = values.T if self.is_matlab else values  # MATLAB stores column after column
        if h5py.check_ref_dtype(node.dtype):
            cells = np.empty(values.shape, dtype=object)
            for at, reference in np.ndenumerate(values):
                cells[at] = self.value(self.root[reference], depth + 1)
            return cells
        if node.attrs.get("MATLAB_class") in (b"char", "char") and values.dtype.kind == "u":
            rows = np.atleast_2d(values).astype("<u2")
            return np.array([row.tobytes().decode("utf-16-le", "replace") for row in rows], object)
        return values

    def _spend(self, size: int, node: Any) -> None:
        self.needed += size
        self.allowance.check(self.needed, f"The array {node.name!r}")


def _attributes(node: Any) -> dict[str, Any]:
    """Those that are named as a role, such as a bag's label."""
    names = [name for name in node.attrs if isinstance(name, str) and suggested_role(name)]
    return {name: np.asarray(node.attrs[name]) for name in names}
