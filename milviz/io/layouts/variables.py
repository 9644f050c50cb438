"""Named arrays, from MATLAB, NumPy or HDF5, as a table. Shapes decide; names only break ties."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, stack_rows, to_dense
from milviz._utils.errors import InputError, listing
from milviz.io import structure
from milviz.io.layouts.frames import read_frame
from milviz.io.layouts.vectors import POSITION_NAMES, as_matrix, as_vector, is_numbers, side_columns
from milviz.io.roles import name_key, suggested_role
from milviz.io.table import Column, Table

FEATURE_NAMES = ("features", "feats", "x", "data", "instances", "embeddings", "bags")


def table_of_variables(variables: Mapping[str, Any], layout: str) -> Table:
    for value in variables.values():
        if isinstance(value, dict) and {"data", "nlab", "ident"} <= set(value):
            return _prtools(value)
    flat = _flattened(variables)
    vectors = {name: v for name, value in flat.items() if (v := as_vector(value)) is not None}
    lists = {name: found for name, value in flat.items() if (found := _list_of_bags(value))}
    if lists:
        name = _only(lists, "a list of bags")
        return _from_bags(
            lists[name], None, {k: v for k, v in vectors.items() if k != name}, layout
        )
    matrices = {k: v for k, v in flat.items() if k not in vectors and is_numbers(v) and v.ndim == 2}
    matrices = {name: matrix for name, matrix in matrices.items() if min(matrix.shape)}
    positions = [m for name, m in matrices.items() if name_key(name) in POSITION_NAMES]
    matrices = {k: m for k, m in matrices.items() if name_key(k) not in POSITION_NAMES}
    if bags := _one_array_a_bag(flat, matrices, vectors):
        rest = {name: vector for name, vector in vectors.items() if name not in bags}
        return _from_bags(list(bags.values()), list(bags), rest, layout)
    if not matrices:  # a single feature, or a single instance
        named = [name for name in vectors if name_key(name) in FEATURE_NAMES[:-1]]
        matrices = {name: vectors.pop(name)[:, None] for name in named[:1]}
    if not matrices:
        held = f"only {listing(flat)}" if flat else "no arrays"
        raise InputError(f"There is no matrix of instances and no list of bags: it holds {held}.")
    name = _only(matrices, "the instances")
    return _from_matrix(as_matrix(matrices[name], name), vectors, positions, layout)


def _flattened(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Fields of structs, and columns of a cell array with a row a bag, as variables."""
    flat: dict[str, Any] = {}
    for name, value in variables.items():
        inner = {name: value}
        if isinstance(value, dict):
            inner = _flattened(value)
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
        wide = [k for k, v in candidates.items() if any(min(b.shape) > 1 for b in _parts(v))]
        named = wide if len(wide) == 1 else named
    clashes = any("." in name and name.rpartition(".")[2] in named for name in candidates)
    if len(candidates) > 1 and (len(named) != 1 or clashes):
        raise InputError(
            f"Any of {listing(candidates)} could be {what}. Save each set of bags in a file of "
            "its own, or call the right one 'features'."
        )
    return next(iter(named or candidates))


def _parts(value: Any) -> list[Matrix]:
    return value if isinstance(value, list) else [value]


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
    bags: list[Matrix], ids: list[str] | None, vectors: Mapping[str, Array], layout: str
) -> Table:
    notes: list[str] = []
    if ids is not None and any(len(vector) == len(bags) for vector in vectors.values()):
        if ids == sorted(ids):  # as HDF5 lists them, with bag10 before bag2
            order = np.argsort([len(name) for name in ids], kind="stable").tolist()
            bags, ids = [bags[i] for i in order], [ids[i] for i in order]
        notes.append(f"The labels were given to the bags in this order: {listing(ids, 3)}.")
    names = np.array(ids or [str(i + 1) for i in range(len(bags))], dtype=object)
    bags = [as_matrix(bag, f"bag {name}") for bag, name in zip(bags, names, strict=True)]
    for name, bag in zip(names, bags, strict=True):
        if 0 in bag.shape:
            raise InputError(f"Bag {name} is empty: a bag needs at least one instance.")
    heights, widths = ({bag.shape[axis] for bag in bags} for axis in (0, 1))
    if len(heights) == 1 < len(widths):
        bags = [bag.T for bag in bags]
        notes.append("Each bag is stored with one instance a column.")
    elif len(widths) > 1:
        odd = next(i for i, bag in enumerate(bags) if bag.shape[1] != bags[0].shape[1])
        raise InputError(
            f"Bag {names[odd]} has {bags[odd].shape[1]:,} features, "
            f"but bag {names[0]} has {bags[0].shape[1]:,}."
        )
    elif len(heights) == 1:
        notes.append("All bags have one shape, so their rows were taken as the instances.")
    codes = np.repeat(np.arange(len(bags)), [bag.shape[0] for bag in bags])
    beside = side_columns(vectors, len(codes), notes, codes=codes, ids=names, is_named=bool(ids))
    table = Table.of_matrix(f"{layout}, a matrix for each bag", stack_rows(bags), beside)
    _mark_trailing_keys(table, notes)
    return replace(table, notes=notes)


def _mark_trailing_keys(table: Table, notes: list[str]) -> None:
    """Many public cell arrays end each bag's matrix in a column of instance labels."""
    at = {role: table.column(j) for j, role in table.roles.items()}
    last = len(table.names) - 1
    if "label" not in at or "instance_label" in at or table.matrix.shape[1] < 2:
        return
    column = table.column(last)
    is_telling = len(at["bag"].values) >= 8 and len(at["label"].values) == 2
    if (
        is_telling
        and structure.marks_keys(column, at["bag"], at["label"])
        and not structure.is_constant_within(column, at["bag"])
    ):
        table.roles[last] = "instance_label"
        notes.append(
            f"Column {table.names[last]!r} is 1 only in the bags of one class, and in each of "
            "them: it was taken as the instance labels, not as a feature."
        )


def _from_matrix(
    matrix: Matrix, vectors: Mapping[str, Array], positions: list[Matrix], layout: str
) -> Table:
    notes: list[str] = []
    vectors = {name: vector for name, vector in vectors.items() if len(vector) > 1}
    if not vectors and not sparse.issparse(matrix):  # the bag and its label are columns of it
        return read_frame(pd.DataFrame(matrix), f"{layout}, one matrix")
    lengths = {len(vector) for vector in vectors.values()}
    if matrix.shape[0] not in lengths and matrix.shape[1] in lengths:
        discrete = (
            structure.is_discrete(column) and len(column.values) < matrix.shape[1]
            for column in (Column(v) for v in vectors.values() if len(v) == matrix.shape[1])
        )
        if any(discrete):
            matrix = sparse.csr_array(matrix.T) if sparse.issparse(matrix) else matrix.T
            notes.append("The matrix is stored with one instance a column.")
    beside = side_columns(vectors, matrix.shape[0], notes)
    for xy in positions[:1]:
        if xy.shape == (matrix.shape[0], 2):
            beside += [(axis, "position", c) for axis, c in zip("xy", to_dense(xy).T, strict=True)]
    return replace(Table.of_matrix(f"{layout}, one matrix", matrix, beside), notes=notes)


def _prtools(dataset: dict[str, Any]) -> Table:
    """``nlab`` counts from 1 into the list of labels, and is 0 where there is none."""
    ident, names = dataset["ident"], dataset.get("lablist", np.empty(0))
    ids = as_vector(ident["milbag"]) if isinstance(ident, dict) and "milbag" in ident else None
    numbers = as_vector(dataset["nlab"])
    matrix = as_matrix(dataset["data"], "data")
    if ids is None or numbers is None or not len(ids) == len(numbers) == matrix.shape[0]:
        raise InputError("This PRTools data set does not give each instance a bag (ident.milbag).")
    if names.dtype == object and names.ndim == 2 and names.shape[1] == 4:  # several label lists
        names = names[int(np.ravel(names[-1, 1])[0]) - 1, 0]
    classes = as_vector(names)
    labels = np.array(["", *([] if classes is None else classes)], dtype=object)
    labels = labels[numbers.astype(int)] if len(labels) > 1 else np.where(numbers, numbers, np.nan)
    is_of_bag = structure.is_constant_within(Column(labels), Column(ids))
    beside = [("milbag", "bag", ids), ("nlab", "label" if is_of_bag else "instance_label", labels)]
    return Table.of_matrix("MATLAB, PRTools data set", matrix, beside)
