"""The one join: tables that describe bags, matched to the instances by a name that both hold."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.io.column import Column
from milviz.io.finding import SEVERAL, loose, owners_of, side_named
from milviz.io.numbers import is_number
from milviz.io.questions import Question
from milviz.io.roles import ID_NAMES, INDEX_NAME, NAMES, name_key, name_words, suggested_role
from milviz.io.table import Table
from milviz.io.values import SIDES, id_values, label_values

_OWNERS = set(NAMES["group"])
_FILE_NAMES = ("file", "filename", "path", "filepath", "slidepath", "imagepath")
_BAG_NAMES = {*NAMES["bag"], *NAMES["bag-like"], *_FILE_NAMES} - _OWNERS
_KEY_NAMES = {*_BAG_NAMES, *_OWNERS, *ID_NAMES}


class _Doubt(NamedTuple):
    """What speaks against a column of keys, the weightiest first."""

    is_not_chosen: bool
    is_row_index: bool
    is_beginning: bool  # it holds only how the bags' names begin
    is_unnamed: bool  # neither named as bags are, nor as the column that it is looked up in
    misses_most: bool


class _Match(NamedTuple):
    doubt: _Doubt
    key: str  # the table's column
    through: str  # the column of the bags that it was looked up in
    owners: Array  # for each row, the position of the first bag that it describes, or -1
    rows: Array  # for each bag, the first row that describes it, or -1


def joined(table: Table, chosen_bag: Any = None) -> Table:
    """``table`` with the columns of its side tables, and notes on what matched.

    A table is matched by the bags' names, by how they begin, or by a column that another has
    brought: slide → patient → label.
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
    listed_as = np.full(len(bag.values), "", dtype=object)
    waiting = {name: _with_sides_as_rows(name, frame) for name, frame in table.side_tables.items()}
    while found := {n: m for n in waiting if (m := _match(n, waiting[n], known, chosen_bag))}:
        # The surest first: numbered patients must not be taken for numbered slides.
        name = min(found, key=lambda n: (*found[n].doubt[1:], not _has_labels(waiting[n])))
        frame, match = waiting.pop(name), found[name]
        if len(unclear := frame[match.key][match.owners == SEVERAL]):
            raise InputError(f"{unclear.iloc[0]!r} in {name} fits several bags. Add its folder.")
        matches.append(match)
        if match.through == table.names[at] and not match.doubt.is_beginning:
            spelt = np.append(frame[match.key].to_numpy(object), "")[match.rows]
            listed_as = np.where(listed_as == "", spelt, listed_as)
        notes.append(_report(name, frame[match.key], match, own[table.names[at]]))
        varying = _bring(name, frame, match, known, own)
        if varying and (fitted := _for_instances(frame[list(varying)], match, table, bag)):
            of_rows |= fitted[0]
            notes.append(f"The rows of {name} were matched to the instances {fitted[1]}.")
        elif clash := [c for c in varying if suggested_role(c) in ("label", "split")]:
            what = "labels" if _has_labels(clash[:1]) else "sides"
            raise InputError(f"{name} gives bag {varying[clash[0]]} two different {what}.")
        elif varying:
            notes.append(f"Left out of {name}, as they differ within a bag: {listing(varying)}.")
    added = {name: cells[bag.codes] for name, cells in known.items() if name not in own} | of_rows
    if waiting:
        labelled = [name for name in waiting if _has_labels(waiting[name])]
        said = f"holds the names of the bags, such as {bag.values[0]!r}"
        if labelled and not _has_labels([*added, *table.names[:200]]):
            raise InputError(f"No column of {labelled[0]} {said}.")
        notes.append(f"Passed over, since no column {said}: {listing(waiting, 4)}.")
    table = replace(table, notes=notes, roles=table.roles | {at: "bag"}).with_columns(added)
    table.listed_as = listed_as
    for match in (match for match in matches if match.doubt.is_beginning):
        if np.bincount(match.rows + 1)[1:].max() > 1 and match.key in added:
            table.roles.setdefault(table.names.index(match.key), "group")
    keys = [match.key for match in matches if match.key == chosen_bag]
    if matches and table.names[at] in ("bag", "file") and at in table.beside:  # named by its file
        keys.append(matches[0].key)
        rows = matches[0].rows
        table.order = np.argsort(np.where(rows < 0, rows.max() + 1, rows), kind="stable")
    if keys and keys[0] not in table.names:
        table.names[at] = keys[0]
    return table


def _bag_column(table: Table, chosen: Any) -> int:
    fixed = [j for j, role in table.roles.items() if role == "bag"]
    theirs = [name for frame in table.side_tables.values() for name in frame]
    if chosen is not None and not fixed and (chosen in table.names or chosen not in theirs):
        return table.position(chosen)
    likely = (*NAMES["bag"], *NAMES["bag-like"], *map(name_key, theirs))
    keys = [key for key in likely if key in table.keys]
    named = [j for j in map(table.keys.index, keys) if not INDEX_NAME.fullmatch(table.names[j])]
    return [*fixed, *named, 0][0]


def _has_labels(names: Any) -> bool:
    return any(suggested_role(name) in ("label", "label-like") for name in names)


def _with_sides_as_rows(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """A split given by a file's name, or by columns for each side, as one column of sides."""
    columns = [column for column in frame if not INDEX_NAME.fullmatch(column)]
    of_side: dict[str, dict[str, str]] = {}  # side → column → its name without the side
    for column in columns:
        if len(found := SIDES.keys() & (words := name_words(column))) == 1:
            rest = "_".join(word for word in words if word not in SIDES)
            of_side.setdefault(min(found), {})[column] = rest or "bag"
    bare = {side: c for side, own in of_side.items() for c in own if own[c] in ("bag", "is")}
    flags = frame[list(bare.values())].apply(lambda cells: cells.str.lower())
    if len(bare) > 1 and flags.isin(["true", "false", "0", "1"]).all(axis=None):
        others = frame.drop(columns=flags.columns)
        parts = {side: others[flags[bare[side]].isin(["true", "1"])] for side in bare}
    elif len(bare) > 1 or 1 < len(of_side) <= len(columns) == sum(map(len, of_side.values())):
        parts = {side: frame[list(own)].rename(columns=own) for side, own in of_side.items()}
        parts = {side: part[(part != "").any(axis=1)] for side, part in parts.items()}
    else:
        side = side_named(posixpath.basename(name))
        return frame.assign(split=side) if side and "split" not in frame else frame
    rows = [part.loc[:, ~part.columns.duplicated()].assign(split=s) for s, part in parts.items()]
    return pd.concat(rows, ignore_index=True).fillna("")


def _beginnings(names: Array, cells: Array) -> Array:
    """For each name, the longest cell that it begins with, as a slide's does with its patient's."""
    known, found = {loose(cell) for cell in cells}, []
    for name in names:
        starts = [name[: gap.start()] for gap in re.finditer(r"[\W_]", name)]
        found.append(next((start for start in starts[::-1] if loose(start) in known), ""))
    return np.array(found, dtype=object)


def _match(name: str, frame: pd.DataFrame, known: dict[str, Array], chosen: Any) -> _Match | None:
    """The best column of keys. Where several are as good and disagree, the user is asked."""
    keys = [key for key in frame.columns[:200] if len(frame) and not _has_labels([key])]
    found = [match for key in keys for match in _matches(name, frame, key, known, key == chosen)]
    best = min(found, key=lambda match: (match.doubt, (match.rows < 0).sum()), default=None)
    if best is None or (best.doubt.is_row_index and not _KEY_NAMES.isdisjoint(map(name_key, keys))):
        return None
    ties = [match for match in found if match.doubt == best.doubt]
    for other in (m for m in ties if ((m.rows != best.rows) & (m.rows >= 0)).any()):
        if other.key == best.key:
            raise InputError(
                f"Column {best.key!r} could mean {best.through!r} or {other.through!r}. Head it "
                "with the right one of those names."
            )
        candidates = {match.key: frame[match.key][:3].tolist() for match in ties}
        raise Question("Several columns could hold the names of the bags.", "bag", candidates)
    return best


def _matches(
    title: str, frame: pd.DataFrame, key: str, known: dict[str, Array], is_chosen: bool
) -> Iterator[_Match]:
    """A row index, or a measurement, can equal numbered bags by chance."""
    column, cells = frame[key], frame[key].to_numpy(object)
    word = name_key(key)
    is_named = is_chosen or word in _KEY_NAMES or word.endswith("id")
    is_index = bool(INDEX_NAME.fullmatch(key) and (np.diff(Column(cells).numbers()) == 1).all())
    for k, (through, names) in enumerate(known.items()):
        is_owner = name_key(through) in _OWNERS
        is_same = word == name_key(through) and (is_named or column.is_unique)
        is_same |= is_owner and word in _OWNERS
        if k and not (is_same or (is_owner and word in ID_NAMES)):
            continue
        owners = owners_of(cells, names, lambda row: [*title.split("/"), *frame.iloc[row]])
        is_key = is_named or (column.is_unique and not is_number(cells[0]))
        if is_beginning := not k and is_key and not is_index and owners.max() < 0:
            names = _beginnings(names, cells)
            owners = owners_of(cells, names)
        first_row = {names[i]: row for row, i in reversed(list(enumerate(owners))) if i >= 0}
        rows = np.array([first_row.get(name, -1) for name in names])
        count, most = int((rows >= 0).sum()), min(len(cells), len(names))
        if count and (is_named or not is_number(cells[0]) or 2 * len(first_row) > most):
            misses_most = 2 * count < most
            # A `slide` of 1, 2, 1, 2 counts each patient's slides, and names no file.
            is_count = misses_most and (owners >= 0).sum() > len(first_row)
            is_unnamed = is_count or not (is_same or word in _BAG_NAMES)
            doubt = _Doubt(not is_chosen, is_index, is_beginning, is_unnamed, misses_most)
            yield _Match(doubt, key, through, owners, rows)


def _report(name: str, keys: pd.Series, match: _Match, ids: Array) -> str:
    """What matched, and what on each side found no partner."""
    said = f"{name} describes {(match.rows >= 0).sum():,} of the {counted(len(ids), 'bag')}"
    how = ", with which their names begin" if match.doubt.is_beginning else ""
    said += f", by its column {match.key!r}{how}."
    if len(lacking := ids[match.rows < 0]):
        said += f" It lacks {listing(lacking, 4)}."
    if len(spare := keys[match.owners < 0].unique()):
        said += f" It has rows with no file of features: {listing(spare, 4)}."
    return said


def _bring(
    name: str, frame: pd.DataFrame, match: _Match, known: dict[str, Array], own: dict[str, Array]
) -> dict[str, str]:
    """Add the columns with one value a bag to ``known``. Gives each other one → a bag with two."""
    varying, is_used = {}, match.owners >= 0
    columns = [c for c in frame if c != match.key or match.doubt.is_beginning]
    for column in (c for c in columns if not (INDEX_NAME.fullmatch(c) and frame[c].is_unique)):
        cells = frame[column].to_numpy(object)
        meanings = _meanings(cells)
        if len(odd := np.flatnonzero((meanings != meanings[match.rows[match.owners]]) & is_used)):
            varying[column] = frame[match.key].iloc[odd[0]]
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
    frame: pd.DataFrame, match: _Match, table: Table, bag: Column
) -> tuple[dict[str, Array], str] | None:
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
        return None
    columns = {c: np.append(frame[c].to_numpy(object), "")[rows] for c in frame if c not in shared}
    return columns, f"by {listing(shared)}" if shared else "in their order within each bag"


def _meanings(cells: Array) -> Array:
    """So that 1 and 1.0 agree."""
    column = Column(cells)
    return np.array(label_values(column, []), dtype=object)[column.codes]
