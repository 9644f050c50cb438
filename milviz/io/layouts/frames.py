"""Tables whose cells have types: a pandas frame, Parquet and Excel."""

import csv
import io
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Matrix
from milviz._utils.errors import InputError, listing
from milviz.io.files import File
from milviz.io.layouts.delimited import read_delimited
from milviz.io.limits import check_shape
from milviz.io.roles import Format, split_tag, suggested_role
from milviz.io.table import Column, Table, cell_text, clean_text, distinct_names, side_by_side


def read_frame(frame: pd.DataFrame, layout: str = "pandas frame") -> Table:
    check_shape(*frame.shape, is_sparse=True)
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    names, columns, categorical = [], [], []
    for j, (header, series) in enumerate(frame.items()):
        name = clean_text(cell_text(header)) if has_header else ""
        if series.dtype.kind == "c":
            raise InputError(f"Column {name or j + 1!r} holds complex numbers.")
        if (vectors := _as_vectors(series, name)) is not None:  # an embedding in each cell
            names += [f"{name} {k + 1}" for k in range(vectors.shape[1])]
            columns += [pd.Series(values) for values in vectors.T]
            continue
        if (
            isinstance(series.dtype, pd.CategoricalDtype)
            and series.cat.categories.dtype.kind in "iuf"
        ):
            categorical += [] if suggested_role(name) else [len(names)]
        names.append(name)
        columns.append(series)

    cells = {j: _column(series) for j, series in enumerate(columns) if not _is_plain(series)}
    tagged = [split_tag(name) for name in names]
    roles = {j: role for j, (_, role) in enumerate(tagged) if role and "sparse" not in role}
    table = Table(
        layout,
        distinct_names([name for name, _ in tagged]),
        cells,
        _matrix([series for j, series in enumerate(columns) if j not in cells], len(frame)),
        has_header=has_header,
        roles=roles,
        verbatim=set(roles),
    )
    table.categorical.update(categorical)
    return table


def _as_vectors(series: pd.Series, name: str) -> Any:
    if (
        series.dtype != object
        or not len(series)
        or not isinstance(series.iloc[0], list | np.ndarray)
    ):
        return None
    try:
        vectors = np.array(series.tolist(), dtype=float)
    except (TypeError, ValueError):
        vectors = np.empty(0)
    if vectors.ndim != 2:
        raise InputError(f"The cells of column {name!r} must be lists of numbers of one length.")
    return vectors


def _is_plain(series: pd.Series) -> bool:
    """Numbers that a float holds exactly, which long ids are not."""
    if series.dtype.kind in "iu" and not isinstance(series.dtype, pd.SparseDtype):
        return not ((series > 2**53) | (series < -(2**53))).any()
    return series.dtype.kind in "iuf"


def _column(series: pd.Series) -> Column:
    is_text = isinstance(series.dtype, pd.StringDtype)
    return Column(series.array if is_text else series.astype(object).to_numpy(), decimal=None)


def _matrix(columns: list[pd.Series], n_rows: int) -> Matrix:
    if any(isinstance(series.dtype, pd.SparseDtype) for series in columns):
        parts = [sparse.csc_array(_floats(series)[:, None]) for series in columns]
        return sparse.csr_array(sparse.hstack(parts))
    return side_by_side([_floats(series) for series in columns], n_rows)


def _floats(series: pd.Series) -> Any:
    return series.to_numpy(dtype=float, na_value=np.nan)


def read_parquet(file: File) -> Table:
    import pyarrow as pa
    from pyarrow import parquet

    data = pa.BufferReader(file.read())
    meta = parquet.read_metadata(data)
    check_shape(meta.num_rows, meta.num_columns)
    groups = [meta.row_group(i) for i in range(meta.num_row_groups)]
    chunks = [group.column(j) for group in groups for j in range(group.num_columns)]
    declared = sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
    file.allowance.check(declared, "The table")
    # As dictionaries, since one long text repeated in every row takes no room in the file.
    texts = [c.path for c in meta.schema if c.physical_type == "BYTE_ARRAY"]
    table = parquet.ParquetFile(data, read_dictionary=texts).read(use_threads=False)
    table.validate(full=True)
    return read_frame(table.to_pandas(use_threads=False), "Parquet")


def read_excel(file: File, form: Format, *, all_text: bool = False) -> Table:
    """A sheet is read as text, since it has the same titles and blank rows as any other table."""
    from openpyxl import load_workbook

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions that openpyxl drops
        book = load_workbook(io.BytesIO(file.read()), read_only=True, data_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        if form.sheet is not None and form.sheet not in titles:
            raise InputError(f"There is no sheet {form.sheet!r}. The sheets are {listing(titles)}.")
        wanted = (
            [form.sheet] if form.sheet else [t for t in titles if book[t].sheet_state == "visible"]
        )
        sheets = {title: rows for title in wanted if (rows := _sheet_rows(book[title], file))}
    if not sheets:
        raise InputError("The workbook is empty.")
    title = max(sheets, key=lambda title: _sheet_rank(sheets[title]))
    rows = sheets.pop(title)
    width = max(map(len, rows))
    margin = min(next(j for j, cell in enumerate(row) if cell) for row in rows if row)
    file.allowance.check(8 * len(rows) * width, f"Sheet {title!r}")
    stream = io.StringIO()
    csv.writer(stream).writerows((row + [""] * (width - len(row)))[margin:] for row in rows)
    data = stream.getvalue().encode()
    table = read_delimited(data, form, file.allowance, separator=",", all_text=all_text)
    if sheets:
        table.notes.append(
            f"Sheet {title!r} was read, and not {listing(sheets)} (choose with sheet=, --sheet)."
        )
    return replace(table, layout="Excel")


def _sheet_rank(rows: list[list[str]]) -> int:
    """The first sheet with a column of bags wins, or else the largest."""
    names = (cell for row in rows[:20] for cell in row[:200] if len(row) > 2)
    return 2**62 if any(suggested_role(name) == "bag" for name in names) else sum(map(len, rows))


def _sheet_rows(sheet: Any, file: File) -> list[list[str]]:
    sheet.reset_dimensions()  # the size that a sheet states may be anything
    rows: list[list[str]] = []
    n_cells = 0
    for values in sheet.iter_rows(values_only=True):
        n_cells += 8 + len(values)
        file.allowance.check(8 * n_cells, f"Sheet {sheet.title!r}")
        row = ["" if value is None else cell_text(value) for value in values]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
    while rows and not rows[-1]:
        rows.pop()
    return rows
