"""Images or text files as the rows of a table, with what their folders and tables say of them."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags, text_array
from milviz.encoders.rows import Rows, table_of
from milviz.io.column import Column
from milviz.io.contents import Contents
from milviz.io.files import File
from milviz.io.finding import side_named
from milviz.io.join import joined
from milviz.io.recognise import table_in
from milviz.io.roles import FileBags, Format, suggested_role
from milviz.io.table import Table
from milviz.io.values import SIDES, spelling_key

_NO_CLASS = re.compile(r"(?i)(jpeg)?images|imgs|unsup|unlabell?ed")


def rows_of_files(contents: Contents, options: Mapping[str, Any], like: Bags | None) -> Rows:
    """Training leaves out the files to which neither a folder nor a table gives a label."""
    files, (ids, names) = contents.items, _names(contents.items)
    folders = _folder_columns(files, like)
    table = table_of({"file": Column(names)} | folders, {"file": "bag"}, notes=[*contents.notes])
    for file in contents.tables:
        if found := table_in(file, Format.of(options), {*names}):
            table.side_tables[file.name] = found.texts()
            table.notes += found.notes
        else:
            table.notes.append(f"Passed over, as no table with rows: {file.name!r}.")
    table = joined(table, options.get("picture", options.get("bag")))
    listed_as = np.full(len(files), "") if table.listed_as is None else table.listed_as
    if len(set(spelt := np.where(listed_as == "", ids, listed_as))) == len(files):
        ids = spelt
    columns = {name: table.column(j).texts if j else ids for j, name in enumerate(table.names)}
    columns |= {name: columns.pop(name) for name in folders}  # the table's keep their positions
    roles = {table.names[j]: role for j, role in table.roles.items()}
    if isinstance(like, FileBags):  # a folder of new files need not be named after a class
        known = {spelling_key(str(label)) for label in (() if like.labels is None else like.labels)}
        for name in folders.keys() - {"split"}:
            roles[name] = "label" if known & {*map(spelling_key, columns[name])} else "display"
        kept = [r for r in like.origin.roles if not (r[2] == "label" and r[1].startswith("folder"))]
        like = replace(like, origin=replace(like.origin, roles=tuple(kept)))
    elif "folder" in folders and _are_classes(folders["folder"], table):
        roles["folder"] = "label"

    def rows_at(at: Array, notes: list[str]) -> Rows:
        cells = {name: Column(texts[at]) for name, texts in columns.items()}
        part = table_of(cells, roles, notes=notes, locate=lambda row: files[at[row]].name)
        rows = Rows.of(part, options, like, [files[i] for i in at])
        if roles.get("folder") == "label" and rows.roles[part.position("folder")] == "label":
            rows.notes.append("The folders' names were taken as the labels.")
        return rows

    order = np.arange(len(files)) if table.order is None else table.order
    rows = rows_at(order, table.notes)
    if like or rows.bags is None or rows.bags.labels is None or len(rows.bags) < len(files):
        return rows
    is_stray = np.array([label is None for label in rows.bags.labels]) & (listed_as[order] == "")
    is_stray &= True if rows.bags.is_test is None else ~rows.bags.is_test
    if not is_stray.any():
        return rows
    said = f"Left out {counted(int(is_stray.sum()), 'file')} with no label"
    return rows_at(order[~is_stray], [*table.notes, f"{said}: {listing(ids[order[is_stray]], 4)}."])


def _are_classes(folder: Column, table: Table) -> bool:
    """Not if a column is named as the label; nor, beside a table, part_1 and part_2."""
    is_numbered = len({re.sub(r"\d+", "", name) for name in folder.values if name}) == 1
    named = {suggested_role(name) for name in table.names if name.lower() != "y"}
    return named.isdisjoint(("label", "label-like")) and not (is_numbered and table.side_tables)


def _names(files: list[File]) -> tuple[Array, Array]:
    """Each file's id, and the name that a table is matched to: both as short as can be."""
    top = posixpath.commonpath([posixpath.dirname(file.name.lstrip("/")) for file in files])
    paths = [file.name.lstrip("/")[len(top) :].lstrip("/") for file in files]
    if (column := Column(text_array(paths))).rows_a_value > 1:
        twice = column.values[np.bincount(column.codes).argmax()]
        raise InputError(f"Two files are called {twice!r}.")
    lasts = [posixpath.basename(path) for path in column.texts]
    stems, bare = ([posixpath.splitext(name)[0] for name in each] for each in (lasts, column.texts))
    ids, names = (
        next(text_array(each) for each in choices if len(set(each)) == len(files))
        for choices in ((lasts, column.texts), (stems, bare, column.texts))
    )
    return ids, names


def _folder_columns(files: list[File], like: Bags | None) -> dict[str, Column]:
    """``split`` from folders such as train and test, and a column for each other level."""
    paths = [[p for p in f.bare_path.parent.parts if not _NO_CLASS.fullmatch(p)] for f in files]
    sides, levels = [""] * len(files), []
    while any(paths):
        level = [path[0] if path else "" for path in paths]
        side_of = {name: side_named(name) for name in set(level) - {""}}
        # A class may be called train, or valid.
        are_sides = 2 * sum(map(bool, side_of.values())) > len(side_of)
        if len(set(level)) > 1 and (are_sides or any(SIDES.get(name.lower()) for name in side_of)):
            sides = [side_of.get(name) or side for name, side in zip(level, sides, strict=True)]
            paths = [path[1:] if path and side_of[path[0]] else path for path in paths]
        else:
            levels.append(level)
            paths = [path[1:] for path in paths]
    levels = [level for level in levels if len(set(level)) > 1] or levels[-1:] * bool(like)
    names = ["folder"] if len(levels) == 1 else [f"folder {i + 1}" for i in range(len(levels))]
    columns = ({"split": sides} if any(sides) else {}) | dict(zip(names, levels, strict=True))
    return {name: Column(text_array(cells)) for name, cells in columns.items()}
