"""Raw files as the rows of a table: what their folders say, and what a table of labels says."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.encoders.rows import FOLDER, Rows, column_named, table_in
from milviz.io.files import File
from milviz.io.values import SIDES

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_PAPERWORK = re.compile(
    r"(.*/)?((readme|licen[cs]e|copying)(\.\w+)?|.*\.(py|r|json|xml|ya?ml))", re.IGNORECASE
)


def is_paperwork(file: File) -> bool:
    return bool(_PAPERWORK.fullmatch(file.name))


def is_table(file: File) -> bool:
    return file.kind in ("excel", "parquet") or file.name.lower().endswith(TABLE_SUFFIXES)


class Finder:
    """Finds a file by the end of its path, in any letter case, with or without its extension."""

    def __init__(self, files: list[File]) -> None:
        self._files: dict[str, list[File]] = defaultdict(list)
        for file in files:
            for key in dict.fromkeys(_keys(file.name)):
                self._files[key].append(file)

    def candidates(self, name: str) -> list[File]:
        return next((self._files[key] for key in _keys(name) if key in self._files), [])

    def find(self, name: str) -> File | None:
        found = self.candidates(name)
        if len(found) > 1:
            raise InputError(
                f"{name!r} fits several files: {listing(file.name for file in found)}. Give "
                "their folders too, or rename them."
            )
        return found[0] if found else None


def _keys(name: str) -> list[str]:
    """The most telling first. A spreadsheet drops the zeros of 007."""
    *folders, last = name.replace("\\", "/").casefold().split("/")
    stem = re.sub(r"\.[a-z]\w{1,3}$", "", last)
    ends = [last, stem, str(int(stem))] if stem.isdecimal() else [last, stem]
    return ["/".join([*folders[i:], end]) for i in range(len(folders) + 1) for end in ends if end]


def rows_of_files(
    files: list[File], tables: list[File], options: Mapping[str, Any], *, keep_all: bool
) -> tuple[list[File], Rows]:
    """The files that are bags, and a row for each. ``keep_all`` keeps those that a table omits."""
    names = [PurePosixPath(file.name).name for file in files]
    ids = names if len(set(names)) == len(names) else [file.name for file in files]
    frame = pd.DataFrame({"file": ids} | _folder_columns(files), dtype=str)
    if len(set(ids)) < len(ids):
        raise InputError(f"Two files are called {frame.file[frame.file.duplicated()].iloc[0]!r}.")
    if not tables:
        return files, Rows(frame, "file")
    finder = Finder(files)
    table, key, name = _table_of_labels(tables, finder, options)
    found = [finder.find(cell) for cell in table[key]]
    position = {file: i for i, file in enumerate(files)}
    notes = []
    if absent := [cell for cell, file in zip(table[key], found, strict=True) if file is None]:
        notes.append(
            f"{name} has {counted(len(absent), 'row')} with no file: {listing(absent, 4)}."
        )
    table.index = [position[file] if file else -1 for file in found]
    table = table[table.index >= 0]
    if table.index.has_duplicates:
        twice = files[table.index[table.index.duplicated()][0]].name
        raise InputError(f"{name} has two different rows for {twice}. Keep one of them.")
    others = frame.drop(index=table.index)
    is_kept = others.get("split", others.file).isin(["test", "testing"]) | keep_all
    if not is_kept.all():
        notes.append(
            f"{name} has no row for {counted(int((~is_kept).sum()), 'file')}, left out: "
            f"{listing(others.file[~is_kept], 4)}."
        )
    sides = {name: "test" for name in table if table[name].str.lower().isin(SIDES).all()}
    table = pd.concat([table, pd.DataFrame({key: others.file[is_kept]} | sides)]).fillna("")
    table = table.join(frame[[c for c in frame.columns[1:] if c not in table.columns]])
    return [files[i] for i in table.index], Rows(table.reset_index(drop=True), key, notes)


def _folder_columns(files: list[File]) -> dict[str, list[str]]:
    """``split`` from folders such as train and test, and a column for each other level."""
    paths = [PurePosixPath(file.name).parts[:-1] for file in files]
    sides = [next((p.lower() for p in path if p.lower() in SIDES), "") for path in paths]
    paths = [tuple(p for p in path if p.lower() not in SIDES) for path in paths]
    depth = max(map(len, paths))
    levels = [[path[i] if i < len(path) else "" for path in paths] for i in range(depth)]
    levels = [level for level in levels if len(set(level)) > 1] or levels[-1:]
    names = [FOLDER] if len(levels) == 1 else [f"{FOLDER} {i + 1}" for i in range(len(levels))]
    split = {"split": sides} if len(set(sides)) > 1 else {}
    return split | dict(zip(names, levels, strict=True))


def _table_of_labels(
    tables: list[File], finder: Finder, options: Mapping[str, Any]
) -> tuple[pd.DataFrame, str, str]:
    """The one table that names the files, the column that does, and the table's own name."""
    matches = []
    for file in tables:
        table = table_in(file, options).drop_duplicates()
        chosen = options.get("picture")
        columns = table.columns[:200] if chosen is None else [column_named(table, chosen)]
        hits = {c: len({f for cell in table[c] for f in finder.candidates(cell)}) for c in columns}
        if max(hits.values()):
            matches.append((table, max(hits, key=hits.__getitem__), file.name))
    if not matches:
        raise InputError(f"No column of {tables[0].name} holds the names of the files beside it.")
    if len(matches) == 1:
        return matches[0]
    names = listing(name for _, _, name in matches)
    sides = [{*re.split(r"[\W_]+", name.lower())} & {*SIDES} for _, _, name in matches]
    if any(len(side) != 1 for side in sides) or len({key for _, key, _ in matches}) > 1:
        raise InputError(f"Several tables name the files: {names}. Keep one of them.")
    parts = [
        table.assign(split=min(side)) for (table, *_), side in zip(matches, sides, strict=True)
    ]
    return pd.concat(parts).fillna(""), matches[0][1], "The table"
