"""Documents before they are cut into sentences: text files, or the rows of tables."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.encoders.folders import rows_of_files
from milviz.encoders.rows import Rows, table_of
from milviz.io.column import Column
from milviz.io.contents import contents_of
from milviz.io.files import File
from milviz.io.following import match_names
from milviz.io.layouts.one_file import naming
from milviz.io.questions import Question
from milviz.io.reading import parse
from milviz.io.roles import (
    FEATURE_ROLES,
    ID_NAMES,
    NAMES,
    ROLES,
    Format,
    name_key,
    names_id,
    origin_of,
    suggested_role,
)
from milviz.io.table import Table
from milviz.io.text import as_utf8
from milviz.io.values import holds_dates

_CODE = re.compile(r"(?=.*[^\W\d])\S*\d\S*")  # such as laptop-007
_DOCUMENT_NAMES = [name for name in NAMES["bag-like"] if name.startswith(("doc", "article"))]


def document_rows(source: Any, options: Mapping[str, Any], like: Bags | None) -> Rows:
    """A row for each text file, or else the rows of the tables."""
    notes: list[str] = []
    if not isinstance(source, pd.DataFrame):
        contents = contents_of(source, options, "documents")
        if contents.items:
            return rows_of_files(contents, options, like)
        source, notes = contents.tables, contents.notes
    table = parse(source, Format.of(options))
    if not isinstance(table, Table):
        raise InputError("This file holds features, not documents: read it with read_bags.")
    columns = {name: _spelt(table, j) for j, name in enumerate(table.names)}
    roles = _declared(table, options, like)
    free = {name: column for name, column in columns.items() if name not in roles}
    if "text" not in roles.values():
        roles[text := _text_column(free, notes)] = "text"
        del free[text]
    if "bag" not in roles.values():
        if not (bag := _id_column(free, table.names[0])):
            bag = "document" if "document" not in columns else "document's row"
            columns[bag] = Column(np.arange(table.n_rows) + 1)
            notes.append("No column has a distinct id for each document, so they count from 1.")
        roles[bag] = "bag"
    kept = {
        name: getattr(table, name) for name in ("has_header", "verbatim", "locate", "side_tables")
    }
    return Rows.of(table_of(columns, roles, notes=table.notes + notes, **kept), options, like)


def texts_of(rows: Rows, encoding: str | None) -> Iterator[str]:
    """One for each instance of the described bags."""
    if (texts := rows.described().texts) is not None:
        return iter(texts)
    return (_text_in(file, encoding, rows.notes) for file in rows.files)


def _text_in(file: File, encoding: str | None, notes: list[str]) -> str:
    data = file.read()
    if not data.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        return ""
    with naming(file, []):
        data, said = as_utf8(data, encoding)
    notes += said
    return data.decode()


def _spelt(table: Table, j: int) -> Column:
    """Reading a column again is slow, and only ids need it."""
    is_id = table.column(j).is_discrete and not {*table.column(j).values} <= {"0", "1", ""}
    return table.spelt_column(j) if is_id else table.column(j)


def _declared(table: Table, options: Mapping[str, Any], like: Bags | None) -> dict[str, str]:
    """Column → the role that the file, the training bags or the user gives it."""
    unfit = (*FEATURE_ROLES, "bag") if table.is_bag_by_bag or table.is_declared else FEATURE_ROLES
    roles = {table.names[j]: role for j, role in table.roles.items() if role not in unfit}
    theirs = {name: role for _, name, role in origin_of(like).roles} if like else {}
    for name, j in match_names(table.names, list(theirs)).items():
        roles |= {table.names[j]: theirs[name]} if theirs[name] in ("bag", "text") else {}
    for role in ROLES.keys() & options.keys():
        for column in np.atleast_1d(np.array(options[role], dtype=object)):
            with suppress(InputError):  # it may be a column of another table
                roles[table.names[table.position(column)]] = role
    return roles


def _text_column(free: dict[str, Column], notes: list[str]) -> str:
    """The one called text; or else the one that is far the longest."""
    lengths = {name: np.mean([len(cell) for cell in free[name].texts[:2000]]) for name in free}
    found = [name for name in free if name_key(name) == "text"]
    found = found or [name for name in free if lengths[name] > max(lengths.values()) / 2]
    if not found or not any(any(map(str.isalpha, cell)) for cell in free[found[0]].values):
        raise InputError(f"No column holds text; the columns are {listing(free)}.")
    if len(found) > 1:
        samples = {name: [cell[:60] for cell in free[name].values[:2]] for name in found}
        raise Question("Which column holds the documents?", "text", samples)
    if name_key(found[0]) != "text":
        notes.append(f"Column {found[0]!r} was taken as the documents.")
    return found[0]


def _id_column(free: dict[str, Column], first: str) -> str | None:
    """One named as bags or documents are; or else one that tells all the rows apart."""

    def doubt(name: str) -> int | None:
        column, key, values = free[name], name_key(name), free[name].values
        is_short = all(0 < len(value) <= 80 for value in values)
        if suggested_role(name) == "bag" or (key in _DOCUMENT_NAMES and is_short):
            return int(key in _DOCUMENT_NAMES)
        if column.rows_a_value > 1 or not is_short:
            return None
        if names_id(name) or key in (*NAMES["bag-like"], *ID_NAMES, "file", "filename"):
            return 2 if key == "id" else 3
        if suggested_role(name) not in (None, "text") or holds_dates(column, as_numbers=True):
            return None
        is_count = name == first and (np.diff(column.numbers()) == 1).all()
        return 4 if is_count or all(map(_CODE.fullmatch, values)) else None

    doubts = {name: found for name in free if (found := doubt(name)) is not None}
    return min(doubts, key=doubts.__getitem__, default=None)
