"""One file of features for each bag, beside a table of labels, as pathology pipelines write."""

import posixpath
from dataclasses import replace
from typing import Any

import numpy as np

from milviz._utils.arrays import Array, Matrix, stack_rows
from milviz._utils.errors import InputError, listing
from milviz.io.files import File, blamed_on
from milviz.io.layouts.hdf5 import read_hdf5
from milviz.io.layouts.numpy_files import parse_npy, read_npz
from milviz.io.layouts.variables import FEATURE_NAMES
from milviz.io.layouts.vectors import POSITION_NAMES, Beside, as_matrix, is_numbers
from milviz.io.roles import NAMES, name_key, suggested_role
from milviz.io.structure import MOST_CLASSES, is_discrete, n_classes
from milviz.io.table import Column, Table
from milviz.io.traps import counted
from milviz.io.values import SIDES

KINDS = ("npy", "npz", "hdf5")


def matching_column(table: Table, files: list[File]) -> tuple[int, dict[str, int]] | None:
    """The column that names the most files, and for each stem its row."""
    stems = {file.stem for file in files}
    best: tuple[int, dict[str, int]] | None = None
    columns = sorted(range(min(len(table.names), 200)), key=lambda j: not _is_named_bag(table, j))
    for j in columns:
        rows: dict[str, int] = {}
        texts = table.spelt_column(j).texts
        for row, text in enumerate(texts):
            name = posixpath.basename(text.replace("\\", "/"))
            stem = name if name in stems else posixpath.splitext(name)[0]  # slide.svs, slide.h5
            if stem in stems and (stem == name or not name.rpartition(".")[2].isdigit()):
                rows.setdefault(stem, row)
        if len(rows) > (len(best[1]) if best else 0):
            best = j, rows
    return best


def _is_named_bag(table: Table, j: int) -> bool:
    return suggested_role(table.names[j]) in ("bag", "bag-like")


def read_bag_files(files: list[File], labels: Table | None) -> Table:
    bags = _load_bags(files)
    notes: list[str] = []
    match = labels and matching_column(labels, files)
    row_of = match[1] if match else {}
    stems = sorted(bags, key=lambda stem: row_of.get(stem, len(bags) + 10**9))
    parts = [bags[stem][0] for stem in stems]
    for stem, part in zip(stems, parts, strict=True):
        if part.shape[1] != parts[0].shape[1]:
            raise InputError(
                f"Bag {stem} has {part.shape[1]:,} features, but bag {stems[0]} has "
                f"{parts[0].shape[1]:,}."
            )
    codes = np.repeat(np.arange(len(stems)), [part.shape[0] for part in parts])
    beside: Beside = [("bag", "bag", np.array(stems, dtype=object)[codes])]
    if labels and match:
        rows = np.array([row_of.get(stem, -1) for stem in stems])
        beside = [(labels.names[match[0]], "bag", beside[0][2])]
        beside += _table_columns(labels, match[0], rows, codes, notes)
    else:
        notes.append("There is no table of labels beside the files, so the bags have no labels.")
    positions = [bags[stem][1] for stem in stems]
    if all(xy is not None for xy in positions):
        xy = np.concatenate(positions)
        beside += [("x", "position", xy[:, 0]), ("y", "position", xy[:, 1])]
    table = Table.of_matrix("one file of features for each bag", stack_rows(parts), beside)
    return replace(table, notes=notes, locate=lambda row: f"the row of bag {stems[codes[row]]}")


def _load_bags(files: list[File]) -> dict[str, tuple[Matrix, Any]]:
    """For each stem: the features, and the positions if there are any."""
    features: dict[str, Matrix] = {}
    positions: dict[str, Array] = {}
    spent = 0
    for file in files:
        with blamed_on(file.name):
            if file.kind == "npy":
                arrays = {"features": parse_npy(file.read(), file.name, file.allowance)}
            else:
                arrays = read_npz(file) if file.kind == "npz" else read_hdf5(file, spent)
        arrays = {name_key(name): array for name, array in arrays.items() if is_numbers(array)}
        spent += 8 * sum(array.size for array in arrays.values())
        file.allowance.check(spent, "The bags")
        for name in set(POSITION_NAMES) & set(arrays):
            positions[file.stem] = arrays.pop(name)
        names = [name for name in FEATURE_NAMES if name in arrays][:1]
        names = names or [name for name in arrays if arrays[name].ndim == 2]
        if not names and file.stem in positions:
            continue  # some pipelines keep the positions in files of their own
        if len(names) != 1:
            raise InputError(f"{file.name} should hold one matrix of features, called 'features'.")
        if file.stem in features:
            raise InputError(f"Two files hold features for bag {file.stem}; one is {file.name}.")
        array = arrays[names[0]]
        array = array[0] if array.ndim == 3 and len(array) == 1 else array
        features[file.stem] = as_matrix(array, file.name)
        if 0 in features[file.stem].shape:
            raise InputError(f"Bag {file.stem} is empty: {file.name} holds no instances.")
    if not features:
        raise InputError("The files hold positions, but no features.")
    fitting = {k: xy for k, xy in positions.items() if k in features}
    fitting = {k: xy for k, xy in fitting.items() if xy.shape == (features[k].shape[0], 2)}
    return {stem: (rows, fitting.get(stem)) for stem, rows in features.items()}


def _table_columns(labels: Table, key: int, rows: Array, codes: Array, notes: list[str]) -> Beside:
    """The table's other columns, repeated for each instance. They are never features."""
    names = labels.spelt_column(key).texts
    used = set(names[rows[rows >= 0]])
    if without := [name for name in names if name not in used]:
        said = counted(len(without), "row of the table has", "rows of the table have")
        notes.append(f"{said} no file of features: {listing(without, 4)}.")
    others = [j for j in range(len(labels.names)) if j != key]
    roles = _roles(labels, others, notes)
    first_row = {name: row for row, name in reversed(list(enumerate(names)))}
    beside: Beside = []
    for j in others:
        texts = labels.spelt_column(j).texts
        for name, text in zip(names, texts, strict=True):
            if roles.get(j) == "label" and name in used and text != texts[first_row[name]]:
                raise InputError(f"The table gives bag {name} two different labels.")
        filler = "train" if roles.get(j) == "split" else ""
        cells = np.append(texts, np.array(filler, dtype=object))[rows][codes]
        beside.append((labels.names[j], roles.get(j, "display"), cells))
    return beside


def _roles(labels: Table, others: list[int], notes: list[str]) -> dict[int, str]:
    keys = {name_key(labels.names[j]): j for j in reversed(others)}
    roles = {j: "split" for j in others if _is_split(labels.column(j))}
    for kind, role in (("label", "label"), ("label-like", "label"), ("group", "group")):
        for j in [keys[name] for name in NAMES[kind] if name in keys][:1]:
            roles[j] = "display" if role in roles.values() else role
    if "label" not in roles.values():
        most = min(MOST_CLASSES, max(2, labels.n_rows - 1))
        fitting = [j for j in others if j not in roles and is_discrete(labels.column(j))]
        fitting = [j for j in fitting if 1 <= n_classes(labels.column(j)) <= most]
        for j in fitting[-1:]:
            roles[j] = "label"
            notes.append(f"Column {labels.names[j]!r} was taken as the bag's label.")
    return roles


def _is_split(column: Column) -> bool:
    return all(value.lower() in SIDES for value in column.values)
