"""Which layout a source has, told from its content, and the table that it holds."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.io import npz_format
from milviz.io.encoding import as_utf8
from milviz.io.files import File, blamed_on, gather
from milviz.io.layouts import bag_files
from milviz.io.layouts.arff import is_arff, read_arff
from milviz.io.layouts.c45 import parse_names, read_c45
from milviz.io.layouts.declared import Attribute
from milviz.io.layouts.delimited import read_delimited
from milviz.io.layouts.frames import read_excel, read_frame, read_parquet
from milviz.io.layouts.hdf5 import read_hdf5
from milviz.io.layouts.matlab import read_matlab
from milviz.io.layouts.numpy_files import parse_npy, read_npz
from milviz.io.layouts.sparse_text import read_sparse_mill, sparse_separator
from milviz.io.layouts.table_head import has_columns
from milviz.io.layouts.variables import table_of_variables
from milviz.io.pictures import picture_finder
from milviz.io.roles import Format
from milviz.io.table import Table

_ARRAYS = {
    "npy": "NumPy",
    "npz": "NumPy",
    "hdf5": "HDF5",
    "matlab": "MATLAB",
    "matlab 7.3": "MATLAB 7.3",
}
_TABLES = ("text", "excel", "parquet")
_REFUSED = {
    "pickle": "is a Python pickle, which can run code and is never loaded. Save the arrays as "
    ".npy, .npz or HDF5",
    "xls": "is an old Excel or an OpenDocument file, or has a password. Save it as .xlsx or CSV",
    "other archive": "is an archive that is neither zip nor gzip. Unpack it first",
    "pdf": "is a PDF, not a table",
    "picture": "is a picture. Pictures need a table that names them, one instance a row",
}
_PAPERWORK = re.compile(r"(.*/)?((readme|licen[cs]e|copying)[^/]*|.*\.(md|rst|py|m|r|json|ya?ml))")


def load(source: Any, form: Format) -> Table | Bags:
    """A table; or bags, where milviz itself wrote the file."""
    if isinstance(source, pd.DataFrame):
        with blamed_on("The frame"):
            return read_frame(source)
    with blamed_on("The source"), np.errstate(all="ignore"):
        files = gather(source)
        data = [file for file in files if file.kind not in _REFUSED]
        data = [file for file in data if not _PAPERWORK.fullmatch(file.name.lower())] or data
        pickles = [file for file in files if file.kind == "pickle"]
        if not data or (pickles and all(file.kind in _TABLES for file in data)):
            refused = (pickles or files)[0]
            raise InputError(f"{refused.name} {_REFUSED[refused.kind]}.")
        names = {f: found for f in data if len(data) > 1 and (found := _declared_names(f))}
        data = [file for file in data if file not in names] or data
        if len(data) > 1:
            return _load_several(data, form)
        file = data[0]
        attributes = next((names[f] for f in names if f.stem == file.stem or len(names) == 1), None)
        with _reading(file):
            loaded = _load_one(file, form, attributes or _names_beside(file))
        if isinstance(loaded, Table):
            top = file.path and file.path.parents[len(Path(file.name).parts) - 1]
            loaded.find_picture = picture_finder(file, files, top)
        return loaded


def load_texts(name: str, data: bytes) -> Table:
    """One table that need not describe bags."""
    with blamed_on(name):
        file, *others = gather({name: data})
    if others or file.kind not in _TABLES:
        raise InputError(f"{name} is not one table. Save it as CSV, Excel or Parquet.")
    return _plain_table(file, Format())


@contextmanager
def _reading(file: File) -> Iterator[None]:
    """Make every error name the file."""
    try:
        with blamed_on(file.name):
            yield
    except InputError as error:
        if not str(error).startswith(file.name):
            error.args = (f"{file.name}: {error}",)
        raise


def _load_one(file: File, form: Format, attributes: list[Attribute] | None) -> Table | Bags:
    if file.kind in _ARRAYS:
        variables = _variables(file)
        if npz_format.VERSION_KEY in variables:
            return npz_format.from_arrays(variables)
        return table_of_variables(variables, _ARRAYS[file.kind])
    if file.kind == "parquet":
        return read_parquet(file)
    if file.kind == "excel":
        return read_excel(file, form)
    data, notes = as_utf8(file.read_text(), form.encoding)
    if is_arff(data):
        table = read_arff(data, file.allowance)
    elif separator := sparse_separator(data):
        table = read_sparse_mill(data, separator)
    elif attributes and form.header is None:
        table = read_c45(data, attributes, form, file.allowance)
    elif _declared_names(file):
        raise InputError("This only declares C4.5 columns. Open the data file that goes with it.")
    else:
        table = read_delimited(data, form, file.allowance)
    table.notes += notes
    return table


def _variables(file: File) -> dict[str, Any]:
    if file.kind == "npy":
        return {file.stem: parse_npy(file.read(), file.stem, file.allowance)}
    return {"npz": read_npz, "matlab": read_matlab}.get(file.kind, read_hdf5)(file)


def _plain_table(file: File, form: Format) -> Table:
    with _reading(file):
        if file.kind == "parquet":
            return read_parquet(file)
        if file.kind == "excel":
            return read_excel(file, form, all_text=True)
        data, _ = as_utf8(file.read_text(), form.encoding)
        return read_delimited(data, form, file.allowance, all_text=True)


def _declared_names(file: File) -> list[Attribute] | None:
    if file.kind != "text" or file.size > 2**25:
        return None
    if not re.search(
        rb"(?m)^[^,:\n]+:\s*(continuous|[^,\n]+,)", file.read(2**16).replace(b"\0", b"")
    ):
        return None
    return parse_names(as_utf8(file.read_text())[0].decode())


def _names_beside(file: File) -> list[Attribute] | None:
    """C4.5 keeps its declarations in a second file, of the same stem."""
    if file.path is None or file.kind != "text":
        return None
    path = file.path.with_name(f"{file.stem}.names")
    is_there = path != file.path and path.is_file()
    return _declared_names(File.of_path(path, path.name)) if is_there else None


def _load_several(files: list[File], form: Format) -> Table:
    arrays = [file for file in files if file.kind in _ARRAYS]
    tables = [file for file in files if file.kind in _TABLES]
    may_be_bags = arrays and all(file.kind in bag_files.KINDS for file in arrays)
    if may_be_bags and (table := _as_bag_files(arrays, tables, form)):
        return table
    is_vector = {file: file.kind == "text" and _is_one_column(file, form) for file in tables}
    if not arrays and not any(is_vector.values()):
        raise InputError(
            f"There are several tables: {listing(file.name for file in files)}. Open one at a "
            "time, the training bags first and then the test bags."
        )
    variables: dict[str, Any] = {}
    for file in files:
        with _reading(file):
            found = (
                _variables(file) if file in arrays else _text_variable(file, form, is_vector[file])
            )
        variables |= {f"{file.stem}.{k}" if k in variables else k: v for k, v in found.items()}
        file.allowance.check(8 * sum(getattr(v, "size", 0) for v in variables.values()), file.name)
    return table_of_variables(variables, "several files")


def _as_bag_files(arrays: list[File], tables: list[File], form: Format) -> Table | None:
    """The layout with a file a bag; None if the files are rather the parts of one set."""
    matches, unreadable = [], []
    for file in tables:
        try:
            table = _plain_table(file, form)
        except InputError as error:
            unreadable.append(error)
            continue
        if len(table.names) > 1 and bag_files.matching_column(table, arrays):
            matches.append((file, table))
    if len(matches) > 1:
        names = listing(file.name for file, _ in matches)
        raise InputError(f"Several tables name the files of features: {names}. Keep one of them.")
    if matches:
        return bag_files.read_bag_files(arrays, matches[0][1])
    for file in arrays[:8]:
        with _reading(file):
            shapes = [getattr(value, "shape", ()) for value in _variables(file).values()]
        if not any(math.prod(shape[1:]) > 1 for shape in shapes):
            return None  # a vector of bag ids or of labels
    if len(arrays) == 1:
        return None
    if unreadable:
        raise unreadable[0]
    if tables:
        raise InputError(
            f"No column of {tables[0].name} holds the names of the files of features, such as "
            f"{arrays[0].stem!r}."
        )
    return bag_files.read_bag_files(arrays, None)


def _is_one_column(file: File, form: Format) -> bool:
    with _reading(file):
        return not has_columns(as_utf8(file.read_text(), form.encoding)[0])


def _text_variable(file: File, form: Format, is_vector: bool) -> dict[str, Any]:
    """A text file that is one part of a set: a matrix of numbers, or one value a line."""
    if file.kind != "text":
        raise InputError("It does not belong with the other files. Open it on its own.")
    data, _ = as_utf8(file.read_text(), form.encoding)
    if is_vector:
        table = read_delimited(data, form, file.allowance, separator="\t", all_text=True)
        return {table.names[0] if table.has_header else file.stem: table.column(0).texts}
    table = read_delimited(data, form, file.allowance)
    columns = [table.numbers(j) for j in range(len(table.names))] if table.cells else None
    return {file.stem: table.matrix if columns is None else np.column_stack(columns)}
