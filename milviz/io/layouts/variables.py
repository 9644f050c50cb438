"""Named arrays, from MATLAB, NumPy, HDF5 or R, as a table. Shapes decide; names break ties."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz._utils.errors import InputError, listing
from milviz.io.column import Column
from milviz.io.layouts.bag_list import table_of_bags
from milviz.io.layouts.bag_records import UNNAMED, table_of_records
from milviz.io.layouts.frames import read_frame
from milviz.io.layouts.vectors import (
    as_matrix,
    as_vector,
    find_bags,
    find_ids,
    is_numbers,
    side_columns,
)
from milviz.io.roles import FEATURE_NAMES, name_key, names_features, names_positions, suggested_role
from milviz.io.table import Beside, Table


def table_of_variables(variables: Mapping[str, Any], layout: str) -> Table:
    for value in variables.values():
        if isinstance(value, dict) and {"data", "nlab", "ident"} <= set(value):
            return _prtools(value)
    frames = {name: v for name, v in variables.items() if isinstance(v, pd.DataFrame)}
    if len(frames) == 1 and all(np.size(v) < 2 for k, v in variables.items() if k not in frames):
        return read_frame(frames.popitem()[1], f"{layout}, one table")
    groups = dict(_groups(variables, PurePosixPath()))
    kinds = Counter(name for group in groups.values() for name in group if _is_matrix(group[name]))
    is_all = all(isinstance(value, dict) or value.size < 2 for value in variables.values())
    if is_all and max(kinds.values(), default=0) > 1:
        layout += ", a group for each bag"
        return table_of_records(groups, layout, {}, names_must_differ=False)
    flat = _flattened(variables)
    if cubes := [v.shape[:2] for v in flat.values() if is_numbers(v) and v.ndim == 3]:
        flat = {k: v.ravel() if is_numbers(v) and v.shape in cubes else v for k, v in flat.items()}
    flat = _with_label_vectors(flat)
    places = _places(flat)
    vectors = {name: v for name, value in flat.items() if (v := as_vector(value)) is not None}
    lists = {name: found for name, value in flat.items() if (found := _list_of_bags(value))}
    if lists:
        bags = lists.pop(name := _only(lists, "a list of bags"))
        vectors.pop(name, None)
        for name, parts in lists.items():  # such as each bag's instance labels
            if all(as_vector(part) is not None for part in parts):
                vectors[name] = np.concatenate([to_dense(part).ravel() for part in parts])
        return _from_bags(bags, None, vectors | places, layout)
    matrices = {k: v for k, v in flat.items() if k not in vectors and _is_matrix(v) and v.size}
    if named := _one_array_a_bag(flat, matrices, vectors):
        rest = {name: vector for name, vector in vectors.items() if name not in named}
        return _from_bags(list(named.values()), list(named), rest, layout)
    if not matrices:  # a single feature, or a single instance
        single = [name for name in vectors if name_key(name) in FEATURE_NAMES[:-1]]
        matrices = {name: vectors.pop(name)[:, None] for name in single[:1]}
    if not matrices:
        held = f"only {listing(flat)}" if flat else "no arrays"
        raise InputError(f"There is no matrix of instances and no list of bags: it holds {held}.")
    name = _only(matrices, "the instances")
    return _from_matrix(as_matrix(matrices[name], name), vectors, places, layout)


def _places(flat: dict[str, Any]) -> dict[str, Array]:
    """Take the coordinates out, be they one matrix or one for each bag."""
    for value in [flat.pop(name) for name in list(flat) if names_positions(name)]:
        parts = _list_of_bags(value) or [value]
        if all(_is_matrix(part) and part.shape[1] == 2 for part in parts):
            x, y = np.vstack([to_dense(part) for part in parts]).T
            return {"x position": x, "y position": y}
    return {}


def _is_matrix(value: Any) -> bool:
    return is_numbers(value) and value.ndim == 2


def _groups(variables: Mapping[str, Any], path: PurePosixPath) -> Iterator[tuple[Any, Any]]:
    """The groups or structs, at any depth, that hold a matrix; or features/a beside labels/a."""
    groups = {name: value for name, value in variables.items() if isinstance(value, dict)}
    is_by_kind = len(groups) > 1 == len({*map(frozenset, groups.values())}) and any(
        map(names_features, groups)
    )
    for name, group in groups.items():
        if is_by_kind:
            yield from ((path / name / bag, {UNNAMED: group[bag]}) for bag in group)
        elif any(map(_is_matrix, group.values())):
            yield path / name, group
        else:
            yield from _groups(group, path / name)


def _with_label_vectors(flat: dict[str, Any]) -> dict[str, Any]:
    """A matrix of marks, a row or a column a class, as one label or as a vector for each class."""
    lengths = [len(bags) for value in flat.values() if (bags := _list_of_bags(value))]
    for name, value in list(flat.items()):
        is_named = suggested_role(name) in ("label", "label-like")
        if not (_is_matrix(value) and min(value.shape) > 1 and (is_named or lengths)):
            continue
        length = next((n for n in lengths if n in value.shape), max(value.shape) * is_named)
        if length not in value.shape or not np.isin(to_dense(value), (-1, 0, 1)).all():
            continue
        marks = to_dense(value if value.shape[0] == length else value.T) > 0
        classes = np.arange(marks.shape[1]).astype(object)
        for other in list(flat):
            words = as_vector(flat[other])
            if words is not None and words.dtype == object and len(words) == len(classes) != length:
                classes = words
                del flat[other]
        del flat[name]
        if (marks.sum(axis=1) == 1).all():
            flat[name] = np.array([str(word) for word in classes], object)[marks.argmax(axis=1)]
        else:
            titles = [
                word.strip() if isinstance(word, str) else f"{name} {word + 1}" for word in classes
            ]
            flat |= dict(zip(titles, marks.T.astype(int), strict=True))
    return flat


def _flattened(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Fields of structs, and columns of a cell array with a row a bag, as variables."""
    flat: dict[str, Any] = {}
    for name, value in variables.items():
        inner = {name: value}
        if isinstance(value, dict):
            inner = _flattened(value)
        elif isinstance(value, pd.DataFrame):
            inner = {str(key): Column(cells.array).texts for key, cells in value.items()}
            if value.shape[1] > 1 and all(kind.kind in "iuf" for kind in value.dtypes):
                inner = {name: value.to_numpy(float)}
        elif sparse.issparse(value):
            pass
        elif value.dtype.names:
            inner = {field: value[field] for field in value.dtype.names}
        elif value.dtype == object and value.ndim == 2 and min(value.shape) > 1:
            for cells in (value, value.T):
                if any(_list_of_bags(c) for c in cells.T) and any(
                    as_vector(c) is not None for c in cells.T
                ):
                    inner = {f"{name}, column {j + 1}": c for j, c in enumerate(cells.T)}
                    break
        flat |= {f"{name}.{key}" if key in flat else key: part for key, part in inner.items()}
    return flat


def _list_of_bags(value: Any) -> list[Matrix] | None:
    if is_numbers(value) and value.ndim == 3 and value.size:
        return list(value)
    if sparse.issparse(value) or value.dtype != object or value.size != max(value.shape, default=0):
        return None
    cells = list(value.flat)
    if not all(is_numbers(cell) and cell.ndim <= 2 for cell in cells):
        return None
    return cells if any(max(cell.shape, default=0) > 1 for cell in cells) else None


def _only(candidates: Mapping[str, Any], what: str) -> str:
    named = [name for name in candidates if name_key(name) in FEATURE_NAMES]
    if len(candidates) > 1:  # a vector in each cell is the instances' labels, not the instances
        wide = [k for k, v in candidates.items() if _is_wide(v)]
        named = wide if len(wide) == 1 else named
    clashes = any("." in name and name.rpartition(".")[2] in named for name in candidates)
    if len(candidates) > 1 and (len(named) != 1 or clashes):
        raise InputError(
            f"Any of {listing(candidates)} could be {what}. Save each set of bags in a file of "
            "its own, or call the right one 'features'."
        )
    return next(iter(named or candidates))


def _is_wide(value: Any) -> bool:
    return any(min(part.shape) > 1 for part in (value if isinstance(value, list) else [value]))


def _one_array_a_bag(
    flat: Mapping[str, Any], matrices: Mapping[str, Matrix], vectors: Mapping[str, Array]
) -> dict[str, Matrix]:
    """Matrices of one width, with no vector that runs along any of them; else nothing."""
    widths = {matrix.shape[1] for matrix in matrices.values()}
    if len(widths) != 1:
        return {}
    single = (1, *widths)  # a bag of one instance looks like a vector
    bags = {
        name: value
        for name, value in flat.items()
        if name in matrices
        or (is_numbers(value) and value.shape == single and not suggested_role(name))
    }
    lengths = {len(vectors[name]) for name in vectors if name not in bags} - {1, len(bags)}
    is_flat = len(matrices) == 1 or lengths & {matrix.shape[0] for matrix in matrices.values()}
    return {} if is_flat or len(bags) < 3 else bags


def _from_bags(
    bags: list[Matrix], names: list[str] | None, vectors: dict[str, Array], layout: str
) -> Table:
    notes, key = [], None if names else find_ids(vectors, len(bags))
    if names and any(len(vector) == len(bags) for vector in vectors.values()):
        if names == sorted(names):  # as HDF5 lists them, with bag10 before bag2
            order = np.argsort([len(name) for name in names], kind="stable").tolist()
            bags, names = [bags[i] for i in order], [names[i] for i in order]
        notes.append(f"The labels were given to the bags in this order: {listing(names, 3)}.")
    ids = vectors.pop(key) if key else np.array(names or range(1, len(bags) + 1), dtype=object)
    bags = [as_matrix(bag, f"bag {name}") for bag, name in zip(bags, ids, strict=True)]
    heights, widths = ({bag.shape[axis] for bag in bags} for axis in (0, 1))
    if len(heights) == 1 < len(widths):
        bags = [bag.T for bag in bags]
        notes.append("Each bag is stored with one instance a column.")
    elif len(heights) == 1:
        notes.append("All bags have one shape, so their rows were taken as the instances.")
    codes = np.repeat(np.arange(len(bags)), [bag.shape[0] for bag in bags])
    beside = side_columns(vectors, len(bags), codes, notes)
    return table_of_bags(f"{layout}, a matrix for each bag", bags, ids, beside, notes, key or "bag")


def _from_matrix(
    matrix: Matrix, vectors: Mapping[str, Array], places: dict[str, Array], layout: str
) -> Table:
    notes, layout = [], f"{layout}, one matrix"
    vectors = {name: vector for name, vector in vectors.items() if len(vector) > 1}
    if not vectors and not sparse.issparse(matrix):  # the bag and its label are columns of it
        return read_frame(pd.DataFrame(matrix), layout)
    across = (Column(vector) for vector in vectors.values() if len(vector) == matrix.shape[1])
    is_along = matrix.shape[0] in map(len, vectors.values())
    if not is_along and any(column.is_discrete and column.rows_a_value > 1 for column in across):
        matrix = sparse.csr_array(matrix.T) if sparse.issparse(matrix) else matrix.T
        notes.append("The matrix is stored with one instance a column.")
    key, ids, codes = find_bags(vectors, matrix.shape[0])
    del vectors[key]
    beside = [(key, "bag", ids[codes]), *side_columns(vectors | places, len(ids), codes, notes)]
    return replace(Table.of_matrix(layout, matrix, beside), notes=notes)


def _prtools(dataset: dict[str, Any]) -> Table:
    """``nlab`` counts from 1 into the list of labels, and is 0 where there is none."""
    ident, names = dataset["ident"], np.asarray(dataset.get("lablist", ()))
    ids = as_vector(ident["milbag"]) if isinstance(ident, dict) and "milbag" in ident else None
    numbers = as_vector(dataset["nlab"])
    matrix = as_matrix(dataset["data"], "data")
    if ids is None or numbers is None or not len(ids) == len(numbers) == matrix.shape[0]:
        raise InputError("This PRTools data set does not give each instance a bag (ident.milbag).")
    if names.dtype == object and names.ndim == 2 and names.shape[1] == 4:  # several label lists
        names = names[int(np.ravel(names[-1, 1])[0]) - 1, 0]
    classes = as_vector(names)
    labels = np.array(["", *([] if classes is None else classes)], dtype=object)
    if numbers.dtype == object or (
        len(labels) > 1 and not np.isin(numbers, range(len(labels))).all()
    ):
        raise InputError(
            "The labels of this PRTools data set (nlab) are not in its list of labels."
        )
    labels = labels[numbers.astype(int)] if len(labels) > 1 else np.where(numbers, numbers, np.nan)
    is_of_bag = Column(labels).is_constant_within(Column(ids))
    beside: Beside = [
        ("milbag", "bag", ids),
        ("nlab", "label" if is_of_bag else "instance_label", labels),
    ]
    return Table.of_matrix("MATLAB, PRTools data set", matrix, beside)
