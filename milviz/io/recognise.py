"""From files to a table: which layout each has, told from its content, and how they belong."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from milviz._utils.errors import InputError, NoRows, listing
from milviz.data.bags import Bags, text_array
from milviz.io import npz_format
from milviz.io.files import File
from milviz.io.finding import owners_of
from milviz.io.layouts.bag_records import UNNAMED, table_of_records
from milviz.io.layouts.frames import with_vectors_spread
from milviz.io.layouts.large_files import locations_in, read_array_files
from milviz.io.layouts.one_file import (
    ARRAYS,
    declared_names,
    naming,
    read_alone,
    read_arrays,
    read_rows,
    refusal,
)
from milviz.io.layouts.table_parts import stacked
from milviz.io.layouts.variables import table_of_variables
from milviz.io.layouts.vectors import as_vector, is_numbers
from milviz.io.roles import Format, names_features, names_positions, suggested_role
from milviz.io.scans import is_slide, without_parts
from milviz.io.single_cell.reading import cell_files, read_cells
from milviz.io.table import Table
from milviz.io.tiles import is_bag_settings

_PAPERWORK = re.compile(
    r"(.*/)?((readme|licen[cs]e|copying|citation\b|sample_?submission|process_list"
    r"|_(success|logs?|config|(common_)?metadata|committed|started))[^/]*"
    r"|.*\.(md|rst|py|ipynb|m|r|sh|ya?ml|toml|ini|cfg|log|geojson|xml|wsp"
    r"|pdf|docx?|pptx?|html?)|zarr\.json)"
)
_UNREAD = ("foreign", "pickle")
_A_FILE_EACH = "one file of features for each bag"
_OF_LABELS = re.compile(r"(?i)label|split|annotation|truth|target")


def recognise(files: list[File], form: Format) -> Table | Bags:
    """A table, or bags where milviz itself wrote them."""
    files = without_parts(files)
    data, notes = _data_among(files), list[str]()
    passed = [
        file.name
        for file in files
        if file not in data and file.kind != "picture" and file.size
        if not (is_slide(file) or is_bag_settings(file))  # these are read later
    ]
    names = {file: found for file in data if len(data) > 1 and (found := declared_names(file))}
    first, *others = rest = [file for file in data if file not in names] or list(data)
    if cells := cell_files(rest):
        stems = {file.bare_path.name for file in cells}
        beside = [file for file in rest if file not in cells and file.kind not in ARRAYS]
        sides = {f.name: each.texts() for f in beside if (each := table_in(f, form, stems))}
        table = replace(read_cells(cells, form), side_tables=sides)
        passed += [file.name for file in rest if file not in cells and file.name not in sides]
    elif others:
        table = _several(rest, form, notes, passed)
    elif first.kind in ARRAYS:
        variables = read_arrays(first, notes)
        with naming(first, notes):
            if npz_format.VERSION_KEY in variables:
                return npz_format.from_arrays(variables)
            if _is_one_slide(variables):
                table = table_of_records({first.bare_path: variables}, _A_FILE_EACH, {})
            else:
                table = table_of_variables(variables, ARRAYS[first.kind])
    else:
        own = (names[file] for file in names if file.stem == first.stem or len(names) == 1)
        table = read_alone(first, form, next(own, None))
    unread = [file for file in files if file.kind in _UNREAD and not is_paperwork(file)]
    if len(unread) > max(len(data), table.n_rows // 2):  # the table only lists scans or slides
        raise refusal(unread[0])
    if passed:
        notes.append(f"Passed over, as no part of the bags: {listing(passed, 4)}.")
    table.notes += notes
    table.files = [max(rest, key=lambda file: file.size), *files]
    return table


def _is_one_slide(variables: dict[str, Any]) -> bool:
    """Features and their places, with nothing that could part them into bags."""
    features = [v for name, v in variables.items() if names_features(name) and is_numbers(v)]
    places = [name for name in variables if names_positions(name)]
    others = (v for k, v in variables.items() if suggested_role(k) != "instance_label")
    is_one_matrix = len(features) == 1 and features[0].shape[:-2] in ((), (1,))
    return is_one_matrix and bool(places) and sum(getattr(v, "size", 2) > 1 for v in others) == 2


def _data_among(files: list[File]) -> dict[File, None]:
    """Without logs and settings. JSON is settings, unless it holds the instances or the labels."""
    files = [file for file in files if not is_paperwork(file)] or files
    data = [file for file in files if file.kind not in (*_UNREAD, "picture")]
    has_arrays = any(file.kind in ARRAYS for file in data)
    has_tables = any(file.kind not in ARRAYS for file in data)
    for file in sorted(files, key=lambda file: file.kind == "picture"):
        is_labels = file.kind in _UNREAD and not has_tables and _OF_LABELS.search(file.stem)
        if not data or is_labels or (file.kind == "pickle" and not has_arrays):
            raise refusal(file)
    if has_arrays or not max(data, key=lambda file: file.size).name.lower().endswith(".json"):
        data = [f for f in data if _OF_LABELS.search(f.stem) or f.name[-5:].lower() != ".json"]
    return dict.fromkeys(data)


def is_paperwork(file: File) -> bool:
    return file.kind not in ARRAYS and bool(_PAPERWORK.fullmatch(file.name.lower()))


def _several(files: list[File], form: Format, notes: list[str], passed: list[str]) -> Table:
    """Sort the files into those that hold the instances and those that describe them."""
    arrays, tables = read_array_files([file for file in files if file.kind in ARRAYS], notes), {}
    stems = {file.bare_path.name for file in files if file.kind in ARRAYS}
    for file in (file for file in files if file not in arrays):
        if table := table_in(file, form, stems):
            tables[file] = table
        else:
            passed.append(file.name)
    wide = [file for file in arrays if any(as_vector(v) is None for v in arrays[file].values())]
    lists = [table for table in tables.values() if len(table.names) <= 200]
    if arrays and (
        (len(wide) > 1 and stems <= {file.bare_path.name for file in wide})
        or len(stems) > 12
        or len(stems) < len(arrays)
        or any(_names_one(t.column(j).values, stems) for t in lists for j in range(len(t.names)))
    ):
        stored: dict[Any, dict[str, Any]] = {}
        for file, variables in arrays.items():
            own = {UNNAMED: variables[file.stem]} if file.kind == "npy" else variables
            stored.setdefault(file.bare_path, {}).update(own)
        table = table_of_records(
            stored, _A_FILE_EACH, locations_in(arrays), names_must_differ=bool(tables)
        )
    elif arrays or not (found := stacked(tables)):
        table = _parts_of_one_set(arrays, tables, has_matrix=bool(wide))
    else:
        table, used = found
        others = tables.keys() - used
        tables = {file: read_rows(file, form, all_text=True) for file in tables if file in others}
    notes += dict.fromkeys(note for each in tables.values() for note in each.notes)
    return replace(table, side_tables={file.name: each.texts() for file, each in tables.items()})


def table_in(file: File, form: Format, stems: set[str]) -> Table | None:
    """None for an empty file, a log or odd JSON. ``stems`` name the files that are bags."""
    try:
        table = read_rows(file, form, all_text=bool(stems))
    except InputError as error:
        is_log = re.search(r"(?i)log|config|setting|param|note", file.stem)
        may_be_other = isinstance(error, NoRows) or (stems and file.name.endswith(".json"))
        if is_log or (may_be_other and not _OF_LABELS.search(file.stem)):
            return None
        raise
    first = table.names[:2] * table.has_header  # a first row that names a file is no header
    if _names_one(first, stems) and not any(n.isdigit() or suggested_role(n) for n in first):
        return read_rows(file, replace(form, header=False), all_text=True)
    return table if stems else with_vectors_spread(table)


def _names_one(cells: Any, stems: set[str]) -> bool:
    return bool(stems) and bool((owners_of(text_array(cells), text_array(stems)) != -1).any())


def _parts_of_one_set(
    arrays: dict[File, dict[str, Any]], tables: dict[File, Table], has_matrix: bool
) -> Table:
    """A matrix and vectors, a file each. The tables that are used leave ``tables``."""
    variables: dict[str, Any] = {}
    heights = {
        np.shape(v)[0] for found in arrays.values() for v in found.values() if np.ndim(v) > 1
    }
    for file, table in sorted(tables.items(), key=lambda pair: -pair[0].size):
        columns = range(len(table.names))
        if len(columns) == 1 or table.n_rows in heights:
            names = table.names if table.has_header or len(columns) > 1 else [file.stem]
            found = {name: table.spelt_column(j).texts for j, name in enumerate(names)}
        elif not has_matrix or (not table.has_header and table.n_rows == 1):
            with naming(file, []):
                found = {file.stem: np.column_stack([table.numbers(j) for j in columns])}
            has_matrix, heights = True, {table.n_rows}
        else:
            continue
        arrays = arrays | {file: found}
        del tables[file]
    for file, found in arrays.items():
        variables |= {f"{file.stem}.{k}" if k in variables else k: v for k, v in found.items()}
    return table_of_variables(variables, "several files")
