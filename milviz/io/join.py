"""The one join: tables that describe bags, matched to the instances by a name that both hold."""

import posixpath
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.io.column import Column
from milviz.io.numbers import is_number
from milviz.io.questions import Question
from milviz.io.roles import ID_NAMES, INDEX_NAME, NAMES, name_key, suggested_role
from milviz.io.table import Table
from milviz.io.values import SIDES, id_values, label_values

_OWNERS = set(NAMES["group"])
_BAG_NAMES = {*NAMES["bag"], "filename", "file", "path", *NAMES["bag-like"]} - _OWNERS


class _Match(NamedTuple):
    doubt: tuple[int, ...]  # the least is the best match
    key: str  # the table's column
    through: str  # the column of the bags that it was looked up in
    owners: Array  # for each row, the position of the first bag that it describes, or -1
    rows: Array  # for each bag, the first row that describes it, or -1


def joined(table: Table, chosen_bag: Any = None) -> Table:
    """``table`` with the columns of its side tables, and notes on what matched.

    A table is matched by the bags' names, or by a column that another has brought: slide →
    patient → label.
    """
    if not table.side_tables:
        return table
    at = _bag_column(table, chosen_bag)
    bag, notes = table.spelt_column(at), list(table.notes)
    own = {table.names[at]: id_values(bag.values)}
    for j, column in table.cells.items():
        if j != at and column.is_constant_within(bag):
            own[table.names[j]] = column.texts[bag.first_rows]
    known, matches = dict(own), []
    of_rows: dict[str, Array] = {}
    waiting = {name: _with_sides_as_rows(name, frame) for name, frame in table.side_tables.items()}
    while found := {n: m for n in waiting if (m := _match(waiting[n], known, chosen_bag))}:
        name = min(found, key=lambda n: (found[n].through not in own, not _has_labels(waiting[n])))
        frame, match = waiting.pop(name), found[name]
        matches.append(match)
        notes.append(_report(name, frame[match.key], match, own[table.names[at]]))
        if varying := _bring(name, frame, match, known, own):
            of_rows |= _for_instances(name, frame[varying], match, table, bag, notes)
    added = {name: cells[bag.codes] for name, cells in known.items() if name not in own} | of_rows
    if waiting:
        labelled = [name for name in waiting if _has_labels(waiting[name])]
        said = f"holds the names of the bags, such as {bag.values[0]!r}"
        if labelled and not _has_labels([*added, *table.names[:200]]):
            raise InputError(f"No column of {labelled[0]} {said}.")
        notes.append(f"Passed over, since no column {said}: {listing(waiting, 4)}.")
    table = replace(table, notes=notes, roles=table.roles | {at: "bag"}).with_columns(added)
    if matches and table.names[at] in ("bag", "file") and at in table.beside:  # named by its file
        key, rows = matches[0].key, matches[0].rows
        table.names[at] = table.names[at] if key in table.names else key
        table.order = np.argsort(np.where(rows < 0, rows.max() + 1, rows), kind="stable")
    return table


def _bag_column(table: Table, chosen: Any) -> int:
    fixed = [j for j, role in table.roles.items() if role == "bag"]
    if chosen is not None and not fixed:
        return table.position(chosen)
    shared = [name_key(name) for frame in table.side_tables.values() for name in frame]
    keys = [key for key in (*NAMES["bag"], *NAMES["bag-like"], *shared) if key in table.keys]
    named = [j for j in map(table.keys.index, keys) if not INDEX_NAME.fullmatch(table.names[j])]
    return [*fixed, *named, 0][0]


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
        if set(flags := frame[side].str.lower()) <= {"true", "false", "0", "1"}:
            part = frame[flags.isin(["true", "1"])].drop(columns=sides)
        else:  # a column of names, perhaps with train_label beside it
            own = {c: c[len(side) + 1 :] or "bag" for c in frame if re.match(rf"{side}(_|$)", c)}
            part = frame.loc[frame[side] != "", list(own)].rename(columns=own)
        parts.append(part.assign(split=side.lower()))
    return pd.concat(parts, ignore_index=True).fillna("")


def _loose(name: str) -> str:
    """As a name survives Windows and spreadsheets: in any case, and 007 as 7."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", unicodedata.normalize("NFKC", name).casefold())


def _owners(cells: Array, names: Array) -> Array:
    """For each cell, the first of the names that it gives, perhaps as ``slides/a.svs``; or -1."""
    exact = {name: i for i, name in reversed(list(enumerate(names))) if name}
    counts = Counter(map(_loose, exact))
    loose = {_loose(name): i for name, i in exact.items() if counts[_loose(name)] == 1}
    codes, values = pd.factorize(cells)
    taken, found = {exact.get(value) for value in values}, []
    for cell in values:
        name = posixpath.basename(cell.replace("\\", "/"))
        stem, ending = posixpath.splitext(name)
        stems = () if ending[1:].strip("0").isdigit() else (stem, stem.removesuffix(".ome"))
        hits = [exact[form] for form in (cell, name, *stems) if form in exact]
        near = () if hits else (loose.get(_loose(form), -1) for form in (cell, name, *stems))
        found.append([*hits, *(i for i in near if i >= 0 and i not in taken), -1][0])
    return np.array(found, dtype=int)[codes]


def _match(frame: pd.DataFrame, known: dict[str, Array], chosen: Any) -> _Match | None:
    """The best column of keys. A row index, or a measurement, can equal numbered bags by chance."""
    found, bag = [], next(iter(known))
    for key in (key for key in frame.columns[:200] if len(frame) and not _has_labels([key])):
        cells, word = frame[key].to_numpy(object), name_key(key)
        is_named = word in {*_BAG_NAMES, *_OWNERS, *ID_NAMES} or word.endswith("id")
        is_index = bool(INDEX_NAME.fullmatch(key)) and is_number(cells[0]) and key != chosen
        is_index = is_index and bool((np.diff(Column(cells).numbers()) == 1).all())
        for through, names in known.items():
            is_same = {word, name_key(through)} <= _OWNERS or (
                is_named and word == name_key(through)
            )
            if through != bag and not is_same:
                continue
            owners = _owners(cells, names)
            first_row = {i: row for row, i in reversed(list(enumerate(owners.tolist()))) if i >= 0}
            by_name = {names[i]: row for i, row in first_row.items()}
            rows = np.array([by_name.get(name, -1) for name in names])
            count, most = int((rows >= 0).sum()), min(len(cells), len(names))
            is_likely = is_named or not is_number(cells[0]) or 2 * len(first_row) > most
            if count and (is_likely or key == chosen):
                is_bags = word in _BAG_NAMES or (is_same and key == through)
                doubt = (key != chosen, is_index, 2 * count < most, not is_bags, -count)
                found.append(_Match(doubt, key, through, owners, rows))
    best = min(found, key=lambda match: (match.doubt, match.through != bag), default=None)
    if best is None or (best.doubt[1] and {*map(name_key, frame)} & {*_BAG_NAMES, *ID_NAMES}):
        return None
    ties = [match for match in found if match.doubt == best.doubt]
    if any(match.key != best.key and (match.rows != best.rows).any() for match in ties):
        candidates = {match.key: frame[match.key][:3].tolist() for match in ties}
        raise Question("Several columns could hold the names of the bags.", "bag", candidates)
    return best


def _report(name: str, keys: pd.Series, match: _Match, ids: Array) -> str:
    """What matched, and what on each side found no partner."""
    said = f"{name} describes {(match.rows >= 0).sum():,} of the {counted(len(ids), 'bag')}"
    said += f", by its column {match.key!r}."
    if len(lacking := ids[match.rows < 0]):
        said += f" It lacks {listing(lacking, 4)}."
    if len(spare := keys[match.owners < 0].unique()):
        said += f" It has rows with no file of features: {listing(spare, 4)}."
    return said


def _bring(
    name: str, frame: pd.DataFrame, match: _Match, known: dict[str, Array], own: dict[str, Array]
) -> list[str]:
    """Add the columns with one value a bag to ``known``, and give the names of the others."""
    varying, is_used = [], match.owners >= 0
    for column in (c for c in frame if c != match.key and not INDEX_NAME.fullmatch(c)):
        cells = frame[column].to_numpy(object)
        meanings = _meanings(cells)
        if len(odd := np.flatnonzero((meanings != meanings[match.rows[match.owners]]) & is_used)):
            if suggested_role(column) in ("label", "split") and len(frame) < 2 * len(match.rows):
                what = "labels" if _has_labels([column]) else "sides"
                bag = frame[match.key].iloc[odd[0]]
                raise InputError(f"{name} gives bag {bag} two different {what}.")
            varying.append(column)
            continue
        cells = np.append(cells, np.array("", dtype=object))[match.rows]
        same = next((other for other in known if name_key(other) == name_key(column)), column)
        ours, theirs = np.split(
            _meanings(np.concatenate([known.setdefault(same, cells), cells])), 2
        )
        if ((ours != theirs) & (known[same] != "") & (cells != "")).any():
            known[f"{name}: {column}"] = cells
        elif same not in own:
            known[same] = np.where(cells == "", known[same], cells)
    return varying


def _for_instances(
    name: str, frame: pd.DataFrame, match: _Match, table: Table, bag: Column, notes: list[str]
) -> dict[str, Array]:
    """A table with a row an instance is matched by ids or places that both have, or by order."""
    shared = [c for c in frame if name_key(c) in {"x", "y", *NAMES["instance"]} & {*table.keys}]
    keys = [np.concatenate([bag.codes, match.owners])]
    for column in shared:
        ours = table.spelt_column(table.keys.index(name_key(column))).texts
        keys.append(pd.factorize(_meanings(np.concatenate([ours, frame[column]])))[0])
    is_theirs = np.arange(len(keys[0])) >= table.n_rows
    keys.append(pd.Series(is_theirs).groupby([is_theirs, *keys]).cumcount().to_numpy())
    both = pd.MultiIndex.from_arrays(keys)
    rows = both[is_theirs].get_indexer(both[~is_theirs])
    is_whole = ((rows >= 0) == (match.rows >= 0)[bag.codes]).all()
    if not (is_whole and (shared or (rows >= 0).sum() == (match.owners >= 0).sum())):
        notes.append(f"{name} has rows that fit no instances, so {listing(frame)} were left out.")
        return {}
    how = f"by {listing(shared)}" if shared else "in their order within each bag"
    notes.append(f"The rows of {name} were matched to the instances {how}.")
    return {c: np.append(frame[c].to_numpy(object), "")[rows] for c in frame if c not in shared}


def _meanings(cells: Array) -> Array:
    """So that 1 and 1.0 agree."""
    column = Column(cells)
    return np.array(label_values(column, []), dtype=object)[column.codes]
