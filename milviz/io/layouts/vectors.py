"""The vectors that lie beside the instances, as columns; and which of them says the bag."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz._utils.errors import InputError, listing
from milviz.io import structure
from milviz.io.roles import ID_NAMES, name_key, suggested_role
from milviz.io.table import Beside, Column


def is_numbers(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "biufc"


def as_matrix(value: Any, name: str) -> Matrix:
    if not is_numbers(value) or value.dtype.kind == "c" or value.ndim > 2:
        raise InputError(f"{name!r} is not a matrix of real numbers.")
    return value if sparse.issparse(value) else np.atleast_2d(value).astype(float)


def check_widths(bags: Sequence[Matrix], names: Sequence[str]) -> None:
    for bag, name in zip(bags, names, strict=True):
        if bag.shape[1] != bags[0].shape[1]:
            raise InputError(
                f"Bag {name} has {bag.shape[1]:,} features, but bag {names[0]} has "
                f"{bags[0].shape[1]:,}."
            )


def as_vector(value: Any) -> Array | None:
    """Numbers or texts in one dimension, or None if the value is something else."""
    if not hasattr(value, "shape") or sum(length != 1 for length in value.shape) > 1:
        return None
    vector = to_dense(value).ravel()
    if vector.dtype == object:
        cells = [np.ravel(cell) if hasattr(cell, "flat") else [cell] for cell in vector]
        if not all(len(c) == 1 and isinstance(c[0], str | np.generic) for c in cells):
            return None
        return np.array([cell[0] for cell in cells], dtype=object)
    if vector.dtype.kind in "US":
        return vector.astype(object)
    return vector.astype(vector.dtype.newbyteorder("=")) if vector.dtype.kind in "biuf" else None


def side_columns(
    vectors: Mapping[str, Array],
    n_rows: int,
    notes: list[str],
    *,
    codes: Array | None = None,
    ids: Array | None = None,
    is_named: bool = False,
) -> Beside:
    """The vectors as columns, the bag first. ``codes`` and ``ids`` give the bags, if known."""
    rest = dict(vectors)
    bag_name = "bag"
    if codes is None or ids is None:
        bag_name, ids, codes = _find_bags(rest, n_rows)
        del rest[bag_name]
    elif not is_named and (named := _find_ids(rest, len(ids))):
        bag_name, ids = named, rest.pop(named)
    columns: dict[str, Array] = {}
    for name, vector in rest.items():
        if len(vector) == len(ids) and (len(ids) < n_rows or bag_name == "bag"):
            columns[name] = vector[codes]
        elif len(vector) == n_rows:
            columns[name] = vector
        elif _hint(name) == "label" and len(vector) > 1:
            raise InputError(
                f"{name!r} has {len(vector):,} entries, but there are {len(ids):,} bags and "
                f"{n_rows:,} instances."
            )
    if unused := [name for name, vector in rest.items() if name not in columns and len(vector) > 1]:
        notes.append(f"Left out, since they fit neither bags nor instances: {listing(unused)}.")
    return [(bag_name, "bag", ids[codes]), *((name, None, v) for name, v in columns.items())]


def _hint(name: str) -> str | None:
    role = suggested_role(name)
    return "label" if role == "label-like" else role


def _find_ids(vectors: Mapping[str, Array], n_bags: int) -> str | None:
    for name, vector in vectors.items():
        if len(vector) == n_bags == len(Column(vector).values) and _hint(name) != "label":
            is_id = _hint(name) in ("bag", "bag-like") or name_key(name) in ID_NAMES
            if is_id or (n_bags > 2 and not Column(vector).is_numeric):
                return name
    return None


def _find_bags(vectors: Mapping[str, Array], n_rows: int) -> tuple[str, Array, Array]:
    """The vector of bags, the ids in the order that vectors of bags follow, and each row's bag."""
    columns = {name: Column(vector) for name, vector in vectors.items() if len(vector) == n_rows}
    lengths = {len(vector) for vector in vectors.values()}
    counts = {name: len(c.values) for name, c in columns.items() if structure.is_discrete(c)}

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        is_named = _hint(name) == "bag" and counts[name] > 2
        return is_named, counts[name] in lengths - {n_rows}, counts[name] < n_rows, counts[name]

    for name in sorted(counts, key=lambda name: (*rank(name), _hint(name) == "bag"))[::-1][:1]:
        is_other = _hint(name) in ("label", "instance_label", "instance") or counts[name] <= 2
        has_labels = counts[name] in lengths - {n_rows} or any(
            other != name and structure.is_constant_within(column, columns[name])
            for other, column in columns.items()
        )
        if _hint(name) == "bag" or not is_other or has_labels:
            return name, *_numbered(name, columns[name], lengths - {n_rows})
    for name, vector in vectors.items():  # each bag's size, or where each bag starts
        if vector.dtype.kind in "iuf" and 1 < len(vector) < n_rows and _hint(name) != "label":
            for sizes in (vector, np.diff(vector) if vector[0] == 0 else vector):
                if sizes.sum() == n_rows and (sizes >= 1).all() and (sizes % 1 == 0).all():
                    numbers = np.arange(len(sizes))
                    return name, numbers + 1, np.repeat(numbers, sizes.astype(int))
    found = ", ".join(f"{name!r} has {len(vector):,}" for name, vector in list(vectors.items())[:6])
    raise InputError(
        f"Nothing says which bag each of the {n_rows:,} instances belongs to: that needs a "
        f"vector of as many bag ids. {found or 'There is none'}."
    )


def _numbered(name: str, column: Column, other_lengths: set[int]) -> tuple[Array, Array]:
    """Bags numbered from 0 or 1 index the labels; other ids must leave no doubt of the order."""
    ids, codes = column.values, column.codes
    keys = np.array(column.parsed if column.is_numeric else ids)
    order = np.argsort(keys, kind="stable")
    if len(ids) not in other_lengths or (order == np.arange(len(ids))).all():
        return ids, codes
    if column.is_numeric and keys.min() in (0, 1) and np.ptp(keys) == len(ids) - 1:
        return ids[order], np.argsort(order)[codes]
    raise InputError(
        f"The ids in {name!r} are neither sorted nor numbered from 1, so the order of the values "
        "given for each bag is in doubt. Give the label for each instance instead."
    )
