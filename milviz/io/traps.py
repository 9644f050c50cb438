"""What would quietly spoil an experiment: shared bags, dead columns."""

import hashlib

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz._utils.errors import listing
from milviz.data.bags import Bags
from milviz.data.large import in_parts, shortlist, shortlist_size


def column_notes(bags: Bags) -> list[str]:
    """Missing values and constant columns."""
    rows, notes = bags.instances, []
    n_plain, names = bags.schema.n_plain, bags.feature_names
    is_sparse = sparse.issparse(rows)
    if count := bags.n_missing:
        if is_sparse:
            columns = np.unique(rows.indices[np.isnan(rows.data)])
        else:
            columns = np.flatnonzero(sum(np.isnan(p.instances[:]).any(0) for p in in_parts(bags)))
        notes.append(
            f"{counted(count, 'value is', 'values are')} missing, in "
            f"{listing((names[j] for j in columns), 4)}."
        )
    if bags.n_instances > 1 and len(constant := _constant_columns(rows, n_plain)):
        notes.append(
            f"{counted(len(constant), 'column is', 'columns are')} constant and can tell nothing: "
            f"{listing((names[j] for j in constant), 4)}."
        )
    return notes


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _constant_columns(rows: Matrix, n_plain: int) -> Array:
    if sparse.issparse(rows):
        low, high = (to_dense(end).ravel() for end in (rows.min(axis=0), rows.max(axis=0)))
        return np.flatnonzero(low[:n_plain] == high[:n_plain])
    top = rows[:200, :n_plain]
    suspects = np.flatnonzero(~(np.fmin.reduce(top) < np.fmax.reduce(top)))
    rest = rows[:, suspects]
    return suspects[~(np.fmin.reduce(rest) < np.fmax.reduce(rest))]


def shared_bag_notes(train: Bags, test: Bags) -> list[str]:
    """Sentences on bags, and groups, that are on both sides. Equal ids alone prove nothing."""
    notes = []
    if train.n_features == test.n_features:
        size = shortlist_size(train, test)  # equal bags have equal shortlists, in any order
        train, test = shortlist(train, size), shortlist(test, size)
        by_text = train.texts is not None and test.texts is not None and not train.schema.n_plain
        known = {_content(train, i, by_text): train.ids[i] for i in range(len(train))}
        contents = (_content(test, i, by_text) for i in range(len(test)))
        shared = [(test.ids[i], known[key]) for i, key in enumerate(contents) if key in known]
        if shared:
            notes.append(
                f"{counted(len(shared), 'test bag is', 'test bags are')} also among the training "
                f"bags, which flatters every score: test bag {shared[0][0]!r} has the same "
                f"instances as training bag {shared[0][1]!r}."
            )
    if train.groups is not None and test.groups is not None:
        groups = sorted(set(train.groups) & set(test.groups))
        if groups:
            notes.append(
                f"{counted(len(groups), 'group has', 'groups have')} bags in both training and "
                f"test: {listing(groups, 4)}."
            )
    return notes


def _content(bags: Bags, i: int, by_text: bool) -> bytes:
    """A hash of a bag's instances, in any order, whether they are stored dense or sparse."""
    if by_text and bags.texts is not None:
        parts = [text.encode() for text in bags.texts[bags.rows(i)]]
    elif bags.n_features <= 2048:
        parts = [row.tobytes() for row in to_dense(bags[i]) + np.float64(0)]
    else:
        rows = sparse.csr_array(bags[i], copy=True)
        rows.eliminate_zeros()
        rows.sort_indices()
        parts = [
            rows.indices[start:end].astype(np.int64).tobytes() + rows.data[start:end].tobytes()
            for start, end in zip(rows.indptr, rows.indptr[1:], strict=False)
        ]
    return hashlib.sha256(b"\0".join(sorted(parts))).digest()
