"""Bags that are stored one by one, each as a few named arrays: in files, or in groups of a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, TypeAlias
from urllib.parse import unquote

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.lazy_rows import LazyRows
from milviz.data.pieces import Location
from milviz.io.layouts.bag_list import table_of_bags
from milviz.io.layouts.vectors import as_matrix, as_vector, is_numbers
from milviz.io.roles import ID_NAMES, name_key, names_features, names_positions, suggested_role
from milviz.io.table import Beside, Table

UNNAMED = "arr_0"  # as NumPy calls an array that was given no name
Stored: TypeAlias = Mapping[PurePosixPath, Mapping[str, Any]]  # a path without ending → arrays
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_PART = re.compile(r"(.+)[._](index|patches|coords|features|feats|labels?)")  # slide.index.npz


def table_of_records(
    stored: Stored, layout: str, known: Mapping[int, Location], *, names_must_differ: bool = True
) -> Table:
    """Arrays stored under one name are one bag. Folders that differ between bags are columns."""
    matrices, paths, described, empty, unused = {}, [], [], [], set[str]()
    locations: dict[str, Location] = {}
    for name, arrays in _by_bag(stored, names_must_differ).items():
        place = _features_among(arrays, name)
        if place is None or 0 in arrays[place].shape:
            empty.append(name)
            continue
        rows = arrays.pop(place)
        locations |= {name: known[id(rows)]} if id(rows) in known else {}
        rows = rows[0] if rows.shape[:-2] == (1,) else rows
        is_ready = isinstance(rows, LazyRows) or (rows.dtype == np.float32 and rows.ndim == 2)
        matrices[name] = rows if is_ready else as_matrix(rows, name)
        paths.append(place[0])
        described.append(_described(arrays, matrices[name].shape[0], name, unused))
    if not matrices:
        raise InputError("No file holds a matrix of features.")
    sizes = [rows.shape[0] for rows in matrices.values()]
    beside: Beside = [(k, None, np.repeat(cells, sizes)) for k, cells in folders_of(paths).items()]
    for name in dict.fromkeys(name for columns in described for name in columns):
        cells = [c.get(name, np.full(n, None)) for c, n in zip(described, sizes, strict=True)]
        role = "position" if name in ("x", "y") and all("x" in c for c in described) else None
        beside.append((name, role, np.concatenate(cells)))
    notes = [f"Left out, since they hold no instances: {listing(empty, 4)}."] if empty else []
    if unused:
        said = "Left out, since they fit neither bags nor instances"
        notes.append(f"{said}: {listing(sorted(unused))}.")
    ids = np.array(list(matrices), dtype=object)
    table = table_of_bags(layout, list(matrices.values()), ids, beside, notes)
    table.locations = locations if table.n_rows == sum(sizes) else {}  # else they are padded there
    return table


def folders_of(paths: Sequence[PurePosixPath]) -> dict[str, Array]:
    """The folders that tell the paths apart, as columns: ``train/tumour/``, or ``label=1/``."""
    columns: dict[str, Array] = {}
    for depth in range(max(len(path.parent.parts) for path in paths)):
        folders = ["".join(path.parent.parts[depth : depth + 1]) for path in paths]
        key, is_keyed, _ = folders[0].partition("=")
        if is_keyed or len(set(folders)) > 1:
            name = key if is_keyed else f"folder {len(columns) + 1}" if columns else "folder"
            values = [unquote(f.partition("=")[2]) if is_keyed else f for f in folders]
            columns[name] = np.array([v.replace(_HIVE_NULL, "") for v in values], object)
    return columns


def _by_bag(stored: Stored, names_must_differ: bool) -> dict[str, dict[tuple, Any]]:
    """Bag → (path, name of the array) → array."""
    counts = Counter(path.name for path in stored)
    are_kinds = any(_is_kind(folder) for path in stored for folder in path.parent.parts[-2:])
    by_path = max(counts.values()) > 1 and not (names_must_differ or are_kinds)  # ill/1, well/1
    bags: dict[str, dict[tuple, Any]] = defaultdict(dict)
    for path, arrays in stored.items():
        bag, kind = path.name, path.parent.name if counts[path.name] > 1 else ""
        part = _PART.fullmatch(bag)
        if counts[bag] > 1 and any(map(names_features, counts)):  # slide/features.npy
            path, bag, kind = path.parent, path.parent.name, bag
        elif part and (part[1] in counts or f"{part[1]}_features" in counts):
            bag, kind = part[1], "coords" if part[2] in ("index", "patches") else part[2]
        elif by_path:
            bag, kind = path.as_posix(), ""
        for name, array in arrays.items():
            bags[bag][path, name if name != UNNAMED else kind or "features"] = array
    return bags


def _is_kind(name: str) -> bool:
    is_label = suggested_role(name) in ("label", "instance_label")
    return is_label or names_features(name) or names_positions(name)


def _features_among(arrays: Mapping[tuple, Any], bag: str) -> tuple | None:
    numbers = [k for k in arrays if is_numbers(arrays[k]) and not names_positions(k[1])]
    named = [key for key in numbers if names_features(key[1])]
    found = [key for key in named or numbers if arrays[key].ndim > 1] or named
    if len(found) > 1:
        raise InputError(
            f"Any of {listing(f'{path} ({name})' for path, name in found)} could be the features "
            f"of bag {bag}. Give one folder of features, with the tables, and call them 'features'."
        )
    return found[0] if found else None


def _described(arrays: Mapping[tuple, Any], size: int, bag: str, unused: set[str]) -> dict:
    """A bag's other arrays, with one value for each of its instances."""
    columns: dict[str, Array] = {}
    for (_, name), array in arrays.items():
        vector = as_vector(array)
        is_bag, is_id = suggested_role(name) == "bag", name_key(name) in ID_NAMES
        if names_positions(name) and np.shape(array) == (size, 2):
            columns |= dict(zip("xy", array.T, strict=True))
        elif vector is None or len(vector) not in (1, size):
            unused.add(name)
        elif (is_id and 1 < len(set(vector)) < size) or (is_bag and len(set(vector)) > 1):
            raise InputError(f"{bag} holds several bags. Open one set of bags at a time.")
        else:
            columns[name] = np.resize(vector, size)
    return columns
