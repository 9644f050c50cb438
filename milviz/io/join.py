"""The one join: tables that describe bags, matched to the instances by a name that both hold."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.io import structure
from milviz.io.numbers import is_number
from milviz.io.questions import Question
from milviz.io.roles import ID_NAMES, INDEX_NAME, NAMES, name_key, suggested_role
from milviz.io.table import Column, Table
from milviz.io.values import SIDES, id_values, key_flags, label_values

_KEY_NAMES = (*NAMES["bag"], "filename", "file", "path", *NAMES["bag-like"], *ID_NAMES)


@dataclass(frozen=True)
class _Match:
    """A table's column of keys, and for each bag the first row that holds its key, or -1."""

    key: str
    through: str  # the column of the bags that was looked up
    rows: Array
    doubt: tuple[int, ...]  # the least is the best match


def joined(table: Table, tables: dict[str, pd.DataFrame], chosen_bag: Any = None) -> Table:
    """``table`` with the columns of ``tables`` beside its features, and notes on what matched.

    A table is matched by the bags' names, or by a column that another has brought: slide →
    patient → label.
    """
    if not tables:
        return table
    at = _bag_column(table, tables, chosen_bag)
    bag = table.spelt_column(at)
    known = {table.names[at]: id_values(bag.values)}
    for j, column in table.cells.items():
        if j != at and structure.is_constant_within(column, bag):
            known[table.names[j]] = column.texts[structure.first_rows(bag.codes)]
    own, notes, matches = set(known), list(table.notes), []
    waiting = {name: _with_sides_as_rows(name, frame) for name, frame in tables.items()}
    while found := {
        name: match for name in waiting if (match := _match(waiting[name], known, chosen_bag))
    }:
        name = min(
            found, key=lambda name: (found[name].through not in own, not _has_labels(waiting[name]))
        )
        matches.append(found[name])
        _bring(name, waiting.pop(name), found[name], known, own, notes)
    added = {name: cells for name, cells in known.items() if name not in own}
    for name, frame in waiting.items():
        said = f"No column of {name} holds the names of the bags, such as {bag.values[0]!r}"
        if _has_labels(frame) and not _has_labels([*added, *table.names[:200]]):
            raise InputError(f"{said}.")
        notes.append(f"{said}, so it was passed over.")
    columns = {name: cells[bag.codes] for name, cells in added.items()}
    table = replace(table, notes=notes, roles=table.roles | {at: "bag"}).with_columns(
        at + 1, columns
    )
    if matches and table.names[at] in ("bag", "file") and at in table.beside:  # named by its file
        table.names[at] = table.names[at] if matches[0].key in table.names else matches[0].key
        rows = matches[0].rows
        table.order = np.argsort(np.where(rows < 0, rows.max() + 1, rows), kind="stable")
    return table


def _bag_column(table: Table, tables: dict[str, pd.DataFrame], chosen: Any) -> int:
    fixed = [j for j, role in table.roles.items() if role == "bag"]
    if chosen is not None and not fixed:
        return table.position(chosen)
    keys = {name_key(name): j for j, name in reversed(list(enumerate(table.names)))}
    shared = [name_key(name) for frame in tables.values() for name in frame]
    named = [keys[name] for name in (*NAMES["bag"], *NAMES["bag-like"], *shared) if name in keys]
    return [*fixed, *(j for j in named if not INDEX_NAME.fullmatch(table.names[j])), 0][0]


def _has_labels(names: Any) -> bool:
    return any(suggested_role(name) in ("label", "label-like") for name in names)


def _with_sides_as_rows(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """A split given by a file's name, or as a column for each side, as a column of sides."""
    sides = [column for column in frame if column.lower() in SIDES]
    if len(sides) < 2:
        words = SIDES.keys() & re.split(r"[^a-z]+", posixpath.basename(name).lower())
        return frame.assign(split=min(words)) if len(words) == 1 and "split" not in frame else frame
    parts = []
    for side in sides:
        flags = key_flags(Column(frame[side].array))
        if flags is not None and set(frame[side].str.lower()) <= {"true", "false", "0", "1"}:
            part = frame[flags].drop(columns=sides)
        else:  # a column of names, perhaps with train_label beside it
            own = {c: c[len(side) + 1 :] or "bag" for c in frame if re.match(rf"{side}(_|$)", c)}
            part = frame.loc[frame[side] != "", list(own)].rename(columns=own)
        parts.append(part.assign(split=side.lower()))
    return pd.concat(parts, ignore_index=True).fillna("")


def _keys(cells: Array, wanted: set[str]) -> list[str]:
    """Each cell as the name that it gives: also that of a file, such as ``slides/a.svs``."""
    codes, values = pd.factorize(cells)
    keys = []
    for cell in values:
        name = posixpath.basename(cell.replace("\\", "/"))
        stem, ending = posixpath.splitext(name)
        stems = () if ending[1:].strip("0").isdigit() else (stem, stem.removesuffix(".ome"))
        forms = (cell, name, *stems)
        keys.append(next((form for form in map(_normal, forms) if form in wanted), cell))
    return [keys[code] for code in codes]


def _normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)


def _match(frame: pd.DataFrame, known: dict[str, Array], chosen: Any) -> _Match | None:
    """The best column of keys. A row index, or a measurement, can equal numbered bags by chance."""
    found, bag = [], next(iter(known))
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(_KEY_NAMES))}
    for key in frame.columns[:200]:
        cells = frame[key].to_numpy(object)
        is_named = name_key(key) in ranks or name_key(key).endswith("id") or key == chosen
        is_index = bool(INDEX_NAME.fullmatch(key)) and cells.tolist() in (
            [str(i + first) for i in range(len(cells))] for first in (0, 1)
        )
        for through, names in known.items():
            are_owners = {name_key(key), name_key(through)} <= set(NAMES["group"])
            is_same = are_owners or (is_named and name_key(key) == name_key(through))
            if through != bag and not is_same:
                continue
            wanted = [_normal(name) for name in names]
            keys = _keys(cells, {*wanted})
            first_row = {name: row for row, name in reversed(list(enumerate(keys))) if name}
            rows = np.array([first_row.get(name, -1) for name in wanted])
            count, most = int((rows >= 0).sum()), min(len(cells), len(wanted))
            is_likely = is_named or not is_number(cells[0]) or 2 * len(set(rows) - {-1}) > most
            if count and is_likely and not _has_labels([key]):
                rank = ranks.get(name_key(key), len(ranks))
                doubt = (key != chosen, is_index, 2 * count < most, not is_named, -count, rank)
                found.append(_Match(key, through, rows, doubt))
    best = min(found, key=lambda match: match.doubt, default=None)
    if best is None or (best.doubt[1] and any(name_key(key) in ranks for key in frame)):
        return None
    ties = [match for match in found if match.doubt == best.doubt]
    if any(match.key != best.key and (match.rows != best.rows).any() for match in ties):
        candidates = {match.key: frame[match.key][:3].tolist() for match in ties}
        raise Question("Several columns could hold the names of the bags.", "bag", candidates)
    return best


def _bring(
    name: str,
    frame: pd.DataFrame,
    match: _Match,
    known: dict[str, Array],
    own: set[str],
    notes: list[str],
) -> None:
    """Add a table's columns to ``known``, and say what on each side found no partner."""
    ids, rows = next(iter(known.values())), match.rows
    keys = np.array(_keys(frame[match.key].to_numpy(object), {*map(_normal, known[match.through])}))
    is_used = np.isin(keys, keys[rows[rows >= 0]])
    said = f"{name} describes {(rows >= 0).sum():,} of the {counted(len(ids), 'bag')}"
    said += f", by its column {match.key!r}."
    if (rows < 0).any():
        said += f" It lacks {listing(ids[rows < 0], 4)}."
    if not is_used.all():
        said += f" It has rows with no file of features: {listing(frame[match.key][~is_used], 4)}."
    notes.append(said)
    for column in frame.columns.drop(match.key):
        cells = frame[column].to_numpy(object)
        if INDEX_NAME.fullmatch(column):
            continue
        pairs = pd.DataFrame({"key": keys, "cell": _meanings(cells)})[is_used].drop_duplicates()
        if len(twice := pairs.key[pairs.key.duplicated()]):
            what = "labels" if _has_labels([column]) else f"values of {column!r}"
            said = f"{name} gives bag {twice.iloc[0]} two different {what}"
            if suggested_role(column) in ("label", "split"):
                raise InputError(f"{said}.")
            notes.append(f"{said}, so that column was left out.")
            continue
        cells = np.append(cells, np.array("", dtype=object))[rows]
        same = next((other for other in known if name_key(other) == name_key(column)), None)
        if same is None:
            known[column] = cells
            continue
        ours, theirs = np.split(_meanings(np.concatenate([known[same], cells])), 2)
        if ((ours != theirs) & (known[same] != "") & (cells != "")).any():
            known[f"{name}: {column}"] = cells
        elif same not in own:
            known[same] = np.where(cells == "", known[same], cells)


def _meanings(cells: Array) -> Array:
    """So that 1 and 1.0 agree."""
    column = Column(cells)
    return np.array(label_values(column, []), dtype=object)[column.codes]
