"""HDF5 files as named arrays, MATLAB 7.3 among them. Links to other files are never followed."""

import io
import math
from typing import Any

import numpy as np

from milviz._utils.errors import InputError
from milviz.io.files import File
from milviz.io.layouts.matlab import OPAQUE
from milviz.io.layouts.numpy_files import checked_sparse


def read_hdf5(file: File, spent: int = 0) -> dict[str, Any]:
    """``spent`` is the memory that other files of the same source have taken."""
    import h5py

    with h5py.File(io.BytesIO(file.read()), "r") as root:
        reader = _Reader(file, root, spent)
        variables = reader.group(root, depth=0)
    if reader.has_opaque and not any(np.size(value) > 1 for value in variables.values()):
        raise InputError(OPAQUE)
    return variables


class _Reader:
    def __init__(self, file: File, root: Any, spent: int) -> None:
        self.allowance, self.root, self.needed = file.allowance, root, spent
        self.is_matlab = file.kind == "matlab 7.3"
        self.has_opaque = False

    def group(self, group: Any, depth: int) -> dict[str, Any]:
        import h5py

        if "pandas_type" in group.attrs:
            raise InputError("This is a pandas HDF store. Save the frame as Parquet or CSV.")
        members = {}
        for name in group:
            link = group.get(name, getlink=True)
            if isinstance(link, h5py.ExternalLink):
                raise InputError(f"{name!r} is a link to another file, which is not followed.")
            if isinstance(link, h5py.HardLink) and not name.startswith("#"):
                members[name] = self.value(group[name], depth + 1)
        return {name: value for name, value in members.items() if value is not None}

    def value(self, node: Any, depth: int) -> Any:
        import h5py

        self._spend(2000, node)  # a node that many references share costs its time each time
        if depth > 12:
            raise InputError(f"{node.name!r} is nested too deeply, or contains itself.")
        if "MATLAB_object_decode" in node.attrs and not isinstance(node, h5py.Group):
            self.has_opaque = True
            return None
        if isinstance(node, h5py.Group):
            members = self.group(node, depth)
            if "MATLAB_sparse" not in node.attrs:
                return members
            ends, nothing = members["jc"].ravel(), np.empty(0)
            parts = [members.get(name, nothing).ravel() for name in ("data", "ir")]
            shape = (node.attrs["MATLAB_sparse"], len(ends) - 1)
            return checked_sparse(parts[0], parts[1], ends, shape, by_column=True)
        return self._dataset(node, depth) if isinstance(node, h5py.Dataset) else None

    def _dataset(self, node: Any, depth: int) -> Any:
        import h5py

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
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            rows = np.atleast_2d(values).astype("<u2")
            return np.array([row.tobytes().decode("utf-16-le", "replace") for row in rows], object)
        return values

    def _spend(self, size: int, node: Any) -> None:
        self.needed += size
        self.allowance.check(self.needed, f"The array {node.name!r}")
