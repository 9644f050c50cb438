"""Tables whose cells have types: a pandas frame, Parquet and JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Matrix
from milviz._utils.errors import InputError
from milviz.io.column import Column, cell_text
from milviz.io.files import File, blamed_on
from milviz.io.limits import check_shape
from milviz.io.numbers import is_number
from milviz.io.roles import (
    ID_NAMES,
    ROLES,
    name_key,
    names_features,
    names_positions,
    suggested_role,
)
from milviz.io.table import Table
from milviz.io.values import SIDES

_OUTPUT = re.compile(r"(predictions|logits|uncertainty)( \d+)?")
_VECTOR = re.compile(r"\s*\[(\s*[-+\d.]|\s*nan)[-+\d.,eEnaN\s]*\]\s*")


def read_frame(frame: pd.DataFrame, layout: str = "pandas frame") -> Table:
    check_shape(*frame.shape, is_sparse=True)
    index = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(index).reset_index(drop=True)
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    frame, bag = _with_a_row_an_instance(_with_tags_shown(frame))
    named = [(cell_text(name) * has_header, cells) for name, cells in frame.items()]
    taken = {*frame.columns}
    named = [part for name, cells in named for part in _spread(name, cells, taken)]
    cells = {
        j: _column(name, series) for j, (name, series) in enumerate(named) if not _is_plain(series)
    }
    matrix = _matrix([series for j, (_, series) in enumerate(named) if j not in cells], len(frame))
    table = Table.of_headers(layout, [name for name, _ in named], cells, matrix)
    roles = {j: "bag" for j, (name, _) in enumerate(named) if name == bag}
    roles |= {j: role for j, role in table.roles.items() if role in ROLES}
    beside = dict.fromkeys(range(len(index)), "is the table's index")
    if is_slideflow := "slide" in frame and _is_list(_first(frame.get("locations", ()))):
        outputs = [j for j, name in enumerate(table.names) if _OUTPUT.fullmatch(name)]
        beside |= dict.fromkeys(outputs, "holds the output of Slideflow's model")
    return replace(
        table, has_header=has_header, roles=roles, beside=beside, has_centres=is_slideflow
    )


def with_vectors_spread(table: Table) -> Table:
    """Cells such as ``[0.1, 0.2]`` hold an instance's features."""
    if table.roles or not any(_is_vector_text(_first(c.cells[:9])) for c in table.cells.values()):
        return table
    return replace(read_frame(table.frame(), table.layout), notes=table.notes, locate=table.locate)


def _is_vector_text(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_VECTOR.fullmatch(cell))


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list) or (isinstance(cell, np.ndarray) and cell.ndim > 0)


def _first(cells: Any) -> Any:
    """The first cell that holds something."""
    if getattr(cells, "dtype", np.dtype(object)).kind != "O":
        return None
    return next((c for c in cells if (len(c) if _is_list(c) else cell_text(c))), None)


def _with_tags_shown(frame: pd.DataFrame) -> pd.DataFrame:
    """Beside a whole text, lists of words, spans or codes describe it, and are no instances."""
    texts = (_first(cells) for name, cells in frame.items() if suggested_role(str(name)) == "text")
    if not any(isinstance(text, str) and len(text) > 30 for text in texts):
        return frame

    def holds_tags(name: str, cells: pd.Series) -> bool:
        if not _is_list(first := _first(cells)) or names_features(name):
            return False
        are_codes = isinstance(first[0], int | np.integer) and cells.str.len().nunique() > 1
        return are_codes or isinstance(first[0], str | dict)

    tags = [name for name, cells in frame.items() if holds_tags(str(name), cells)]
    shown = frame.assign(**{name: frame[name].map(_listed) for name in tags})
    return shown.rename(columns={name: f"{name} [display]" for name in tags})


def _listed(cell: Any) -> str:
    return "; ".join(map(str, cell)) if _is_list(cell) else cell_text(cell)


def _with_a_row_an_instance(frame: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """Where a cell holds a list of instances, a row is a bag. Also gives the column of bags."""
    lists = {name: cells for name, cells in frame.items() if _is_list(_first(cells))}
    firsts = {name: _first(cells)[0] for name, cells in lists.items()}
    words = [name for name, cell in firsts.items() if isinstance(cell, str)]
    nested = [name for name, cell in firsts.items() if _is_list(cell) or isinstance(cell, dict)]
    ids = [n for n in frame if suggested_role(str(n)) == "bag" or name_key(str(n)) in ID_NAMES]
    ids = [name for name in ids if name not in lists]
    if not nested and (not words or (ids and frame[ids[0]].map(str).duplicated().any())):
        return frame, None
    ids += [
        n for n in frame if suggested_role(str(n)) == "bag-like" and frame[n].map(str).is_unique
    ]
    bag = ids[0] if ids else "bag"
    frame = frame if ids else frame.assign(bag=np.arange(len(frame)) + 1)
    sizes = {k: [len(c) if _is_list(c) else 0 for c in cells] for k, cells in lists.items()}
    lead = [*nested, *words][0]
    for name, size, is_again in zip(
        frame[bag], sizes[lead], frame[bag].map(str).duplicated(), strict=True
    ):
        if is_again or not size:
            raise InputError(f"Bag {name} is {'given twice' if is_again else 'empty'}.")
    frame = frame.explode([name for name in lists if sizes[name] == sizes[lead]], ignore_index=True)
    return frame.infer_objects(), bag


def _spread(name: str, cells: pd.Series, taken: set[Any]) -> Iterator[tuple[str, pd.Series]]:
    """A column of vectors, or of structs, as several columns."""
    first = _first(cells)
    if cells.dtype.kind == "c":
        raise InputError(f"Column {name!r} holds complex numbers.")
    if isinstance(first, dict):
        fields = pd.DataFrame([cell if isinstance(cell, dict) else {} for cell in cells])
        if set(fields) == {"type", "size", "indices", "values"}:  # a vector of Spark's
            if not fields["type"].all():
                raise InputError(
                    f"Column {name!r} holds Spark's sparse vectors: use vector_to_array."
                )
            fields = fields[["values"]]
        for key, field in fields.items():
            yield from _spread(
                f"{name}.{key}" if key in taken else str(key), field, taken | {*fields}
            )
    elif _is_list(first) or _is_vector_text(first):
        lists = [
            c.strip("[] \n").replace(",", " ").split() if isinstance(c, str) else c for c in cells
        ]
        lists = [c if _is_list(c) and len(c) else [None] * len(_first(lists)) for c in lists]
        if _is_list(first) and all(isinstance(c, str) and not is_number(c) for c in first):  # tags
            yield f"{name} [display]", cells.map(str)
            return
        if len(set(map(len, lists))) > 1 or _is_list(_first(lists)[0]):
            raise InputError(f"The cells of {name!r} must be lists of numbers of one length.")
        parts = pd.DataFrame(np.vstack(lists) if isinstance(first, np.ndarray) else lists)
        is_place = names_positions(name) and parts.shape[1] == 2
        for k, values in parts.infer_objects().items():
            yield f"{'xy'[k]} [position]" if is_place else f"{name} {k + 1}", values
    else:
        yield name, cells


def _is_plain(series: pd.Series) -> bool:
    """Numbers that a float holds exactly, which long ids are not."""
    if series.dtype.kind in "iu" and not isinstance(series.dtype, pd.SparseDtype):
        return not ((series > 2**53) | (series < -(2**53))).any()
    return series.dtype.kind in "iuf"


def _column(name: str, series: pd.Series) -> Column:
    is_text = isinstance(series.dtype, pd.StringDtype)
    cells = series.array if is_text else series.astype(object).to_numpy()
    is_nested = series.dtype == object and any(
        isinstance(c, list | dict | np.ndarray) for c in cells
    )
    is_coded = series.dtype == "category" and series.cat.categories.dtype.kind in "iuf"
    is_coded = is_coded and not suggested_role(name)
    return Column(series.map(str).array if is_nested else cells, None, is_coded=is_coded)


def _matrix(columns: list[pd.Series], n_rows: int) -> Matrix:
    floats = (series.to_numpy(dtype=float, na_value=np.nan) for series in columns)
    if any(isinstance(series.dtype, pd.SparseDtype) for series in columns):
        return sparse.hstack([sparse.csc_array(cells[:, None]) for cells in floats], "csr")
    return np.array(list(floats)).reshape(len(columns), n_rows).T


def read_json(data: bytes) -> Table:
    """A list of objects, or an object a line. Each is an instance, or a bag with its instances."""
    is_lines = re.match(rb"\s*\{.*\}[ \t]*\n\s*\{", data)
    with blamed_on("Its JSON"):
        texts = filter(bytes.strip, data.split(b"\n")) if is_lines else [data]
        found = [json.loads(text) for text in texts]
    if not is_lines:
        found = _objects_in(found[0]) if isinstance(found[0], dict) else found[0]
    if not all(isinstance(each, dict) for each in found):
        raise InputError("This JSON is not a list of objects, one for each bag or instance.")
    return read_frame(pd.DataFrame(found), "JSON")


def _objects_in(top: dict[str, Any]) -> list[Any]:
    """One object may hold the list, or columns, or something under each bag's name; or be a bag."""
    lists = [value for value in top.values() if _is_list(value) and isinstance(_first(value), dict)]
    are_nested = [isinstance(value, list | dict) for value in top.values()]
    if len(lists) == 1 and "label" not in top:
        return lists[0]
    if all(are_nested) and any(suggested_role(k) in ("bag", "label") or k in SIDES for k in top):
        columns = {name: pd.Series(cells, dtype=object) for name, cells in top.items()}
        return pd.DataFrame(columns).to_dict("records")
    if all(isinstance(value, dict) for value in top.values()):
        return [{"bag": name, **value} for name, value in top.items()]
    return [top] if any(are_nested) else [{"bag": name, "value": top[name]} for name in top]


def read_parquet(file: File) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import parquet

    data = pa.BufferReader(file.read())
    with blamed_on(file.name):
        meta = parquet.read_metadata(data)
        check_shape(meta.num_rows, meta.num_columns)
        groups = [meta.row_group(i) for i in range(meta.num_row_groups)]
        chunks = [group.column(j) for group in groups for j in range(group.num_columns)]
        declared = sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
        file.allowance.check(declared, "The table")
        # As dictionaries, since one long text repeated in every row takes no room in the file.
        texts = [
            c.path for c in meta.schema if c.physical_type == "BYTE_ARRAY" and c.path == c.name
        ]
        table = parquet.ParquetFile(data, read_dictionary=texts).read(use_threads=False)
        table.validate(full=True)
        return table.to_pandas(use_threads=False)
