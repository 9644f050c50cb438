"""What one file holds: named arrays, or a table."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError
from milviz.io import foreign
from milviz.io.files import File, blamed_on
from milviz.io.layouts.arff import is_arff, read_arff
from milviz.io.layouts.c45 import parse_names, read_c45
from milviz.io.layouts.declared import Attribute
from milviz.io.layouts.delimited import read_delimited
from milviz.io.layouts.excel import read_excel
from milviz.io.layouts.frames import read_frame, read_json, read_parquet, with_vectors_spread
from milviz.io.layouts.matlab import read_matlab
from milviz.io.layouts.numpy_files import parse_npy, read_npz
from milviz.io.layouts.sparse_text import read_sparse_text
from milviz.io.layouts.table_head import has_columns
from milviz.io.roles import Format
from milviz.io.table import Table
from milviz.io.text import as_utf8

ARRAYS = {
    "npy": "NumPy",
    "npz": "NumPy",
    "hdf5": "HDF5",
    "matlab": "MATLAB",
    "matlab 7.3": "MATLAB 7.3",
    "R": "R",
    "fcs": "FCS",
}
_JSON = re.compile(rb'(\s*//.*)*+\s*(\[\s*)?\{\s*"')


@contextmanager
def naming(file: File, notes: list[str]) -> Iterator[None]:
    """Make every error name the file, and say what was left out of it."""
    try:
        yield
    except InputError as error:
        said = str(error) if str(error).startswith(file.name) else f"{file.name}: {error}"
        error.args = (" ".join([said, *notes]),)
        raise


def refusal(file: File) -> InputError:
    """For a file whose format holds no table that milviz reads."""
    said = {
        "pickle": foreign.PICKLE,
        "picture": "a picture. Pictures need a table that names them, one instance a row",
    }.get(file.kind) or foreign.advice(file.full_name, file.read(foreign.HEAD_BYTES))
    return InputError(f"{file.name} is {said}.")


def _text_of(file: File, form: Format) -> tuple[bytes, list[str]]:
    if file.kind not in ("text", "result"):
        raise refusal(file)
    if said := foreign.advice_on_text(file.read(foreign.HEAD_BYTES)):
        raise InputError(f"{file.name} is {said}.")
    return as_utf8(file.read_text(), form.encoding)


def read_arrays(file: File, notes: list[str]) -> dict[str, Any]:
    with naming(file, []):
        if file.kind == "npy":
            return {file.stem: parse_npy(file.read(), file.stem, file.allowance)}
        if file.kind == "npz":
            return read_npz(file)
        if file.kind == "matlab":
            return read_matlab(file, notes)
        if file.kind == "R":
            return _read_r(file)
        from milviz.io.layouts.hdf5 import read_hdf5  # h5py is slow to load

        return read_hdf5(file, notes)


def _read_r(file: File) -> dict[str, Any]:
    import rdata

    def simple(value: Any) -> Any:
        if isinstance(value, dict):
            return {str(name): simple(part) for name, part in value.items()}
        if isinstance(value, list):
            return np.fromiter(map(simple, value), object)
        if isinstance(value, np.ma.MaskedArray):
            return np.ma.filled(value.astype(float), np.nan)
        return value.rename(columns=str) if isinstance(value, pd.DataFrame) else np.asarray(value)

    data = file.read()
    if said := foreign.advice_on_r(data):
        raise InputError(f"{file.name} holds {said}.")
    read = rdata.read_rda if data.startswith(b"RD") else rdata.read_rds
    with warnings.catch_warnings(), blamed_on(file.name):
        warnings.simplefilter("ignore")  # of classes that are read as the plain lists they are
        found = read(io.BytesIO(data))
    return simple(found if isinstance(found, dict) else {"data": found})


def read_alone(file: File, form: Format, names: list[Attribute] | None = None) -> Table:
    """A file that holds all the instances as rows. ``names`` are C4.5's declarations."""
    with naming(file, []):
        if file.kind != "text":
            return with_vectors_spread(read_rows(file, form))
        data, notes = _text_of(file, form)
        if is_arff(data):
            table = read_arff(data, file.allowance)
        elif _JSON.match(data):
            table = read_json(data)
        elif found := read_sparse_text(data):
            table = found
        elif form.header is None and (names := names or _names_beside(file)):
            table = read_c45(data, names, form, file.allowance)
        elif declared_names(file):
            raise InputError("This only declares C4.5 columns. Open the data file with it.")
        else:
            table = with_vectors_spread(read_delimited(data, form, file.allowance))
    table.notes += notes
    return table


def read_rows(file: File, form: Format, *, all_text: bool = False) -> Table:
    """A file as mere rows and columns. ``all_text`` keeps every cell as it is spelt."""
    with naming(file, []):
        if file.kind == "parquet":
            return read_frame(read_parquet(file), "Parquet")
        if file.kind == "excel":
            return read_excel(file, form, all_text=all_text)
        data, notes = _text_of(file, form)
        if is_arff(data):
            raise InputError("It does not belong with the other files. Open it on its own.")
        if _JSON.match(data):
            return read_json(data)
        separator = None if has_columns(data) else "\t"
        table = read_delimited(data, form, file.allowance, separator, all_text or bool(separator))
        return replace(table, notes=table.notes + notes)


def declared_names(file: File) -> list[Attribute] | None:
    if file.kind != "text" or file.size > 2**25:
        return None
    head = file.read(2**16).replace(b"\0", b"")
    if not re.search(rb"(?m)^[^,:\n]+:\s*(continuous|[^,\n]+,)", head) or _JSON.match(head):
        return None
    return parse_names(as_utf8(file.read_text())[0].decode())


def _names_beside(file: File) -> list[Attribute] | None:
    """C4.5 keeps its declarations in a second file, of the same stem."""
    path = file.path and file.path.with_name(f"{file.stem}.names")
    is_there = path and path != file.path and path.is_file()
    return declared_names(File.of_path(path, path.name)) if path and is_there else None
