"""The one container that every layer speaks."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, stack_rows
from milviz._utils.errors import InputError, listing
from milviz.data.lazy_rows import LazyRows, bag_after_bag
from milviz.data.originals import Document, Photograph
from milviz.data.outcomes import are_measured
from milviz.data.pieces import Location
from milviz.data.schema import Schema

PER_BAG = ("ids", "labels", "groups", "sites", "is_test")
PER_INSTANCE = ("instance_ids", "instance_labels", "texts", "pictures", "coordinates")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bags:
    """Bags of instances. ``bags[i]`` is bag i as an (instances, features) array.

    A slice, a list of positions or a mask gives another `Bags`. Make one with
    `milviz.read_bags` or `Bags.from_arrays`, and treat its arrays as read-only.

    Attributes
    ----------
    instances : (n_instances, n_features) float64 array or CSR array, bag after bag. For large
        bags it is a `LazyRows`, which gives an array when it is indexed.
    offsets : (bags + 1,); bag i is rows ``offsets[i]:offsets[i + 1]``.
    ids : (bags,) distinct texts.
    labels : (bags,) or None. Where only some bags have a label, the others hold None.
    outcome : the labels' name if they are measurements, and None if they are classes.
    groups : (bags,) texts or None. Bags of one group stay on one side of every split.
    sites : (bags,) texts or None: where each bag comes from, such as its hospital.
    is_test : (bags,) booleans or None: the file's own split.
    instance_ids, texts : (n_instances,) texts or None.
    instance_labels : (n_instances,) booleans, True for a key instance, or None.
    pictures : (n_instances,) PNG bytes, or None where one is absent; or None.
    coordinates : (n_instances, 2) or None: where each instance lies in its bag.
    columns : name → (n_instances,) values, kept for display and never learnt from.
    originals : bag id → the photograph or document that it was made from.
    locations : bag id → the file of its own that holds its features.
    notes : what the reader wants the user to know.
    """

    instances: Matrix
    offsets: Array
    ids: Array
    schema: Schema
    labels: Array | None = None
    outcome: str | None = None
    groups: Array | None = None
    sites: Array | None = None
    is_test: Array | None = None
    instance_ids: Array | None = None
    instance_labels: Array | None = None
    texts: Array | None = None
    pictures: Array | None = None
    coordinates: Array | None = None
    columns: dict[str, Array] = field(default_factory=dict)
    originals: dict[str, Photograph | Document] = field(default_factory=dict)
    locations: dict[str, Location] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def from_arrays(
        cls,
        arrays: Sequence[Matrix],
        labels: Any = None,
        ids: Sequence[Any] | None = None,
        outcome: str | None = None,
    ) -> "Bags":
        """Bags from one 2-D array each, dense or sparse. Ids default to positions, from 0.

        Labels are an outcome if they are clearly measurements, or if ``outcome`` names them.
        """
        if sparse.issparse(arrays) or isinstance(arrays, str) or not hasattr(arrays, "__iter__"):
            raise InputError("Bags must be a Bags or a list of 2-D arrays, one for each bag.")
        arrays = list(arrays)
        if not arrays:
            raise InputError("There are no bags.")
        names = text_array(range(len(arrays)) if ids is None else ids)
        if len(names) != len(arrays) or len(set(names)) != len(names):
            raise InputError(f"{len(arrays):,} bags need {len(arrays):,} distinct ids.")
        columns = _frame_columns(arrays, names)
        arrays = [
            array[list(columns)] if columns and hasattr(array, "columns") else array
            for array in arrays
        ]
        parts = [_as_matrix(array, name) for array, name in zip(arrays, names, strict=True)]
        for part, name in zip(parts, names, strict=True):
            if part.shape[1] != parts[0].shape[1]:
                raise InputError(
                    f"Bag {name} has {part.shape[1]:,} features, "
                    f"but bag {names[0]} has {parts[0].shape[1]:,}."
                )
        if labels is not None and np.shape(labels) != (len(parts),):
            raise InputError(f"{len(parts):,} bags need {len(parts):,} labels, one for each.")
        return cls(
            instances=bag_after_bag(parts),
            offsets=offsets_of([part.shape[0] for part in parts]),
            ids=names,
            labels=None if labels is None else np.asarray(labels),
            outcome=outcome or ("outcome" if are_measured(labels) else None),
            schema=Schema(parts[0].shape[1], columns),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Matrix]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):  # scikit-learn asks for bags[positions, ...]
            part = self[key[0]]
            if isinstance(part, Bags):  # an estimator can then undo the cutting of its test bags
                vars(part)["cut_from"] = (self, key[0])
            return part
        if isinstance(key, int | np.integer):
            return self.instances[self.rows(int(key))]
        return self.take(key)

    def __repr__(self) -> str:
        return (
            f"<Bags: {len(self):,} bags, {self.n_instances:,} instances, "
            f"{self.n_features:,} features>"
        )

    @property
    def shape(self) -> tuple[int]:
        """With a shape, scikit-learn's splitters keep a `Bags` whole instead of listing it."""
        return (len(self),)

    @property
    def n_instances(self) -> int:
        return int(self.instances.shape[0])

    @property
    def n_features(self) -> int:
        return int(self.instances.shape[1])

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.schema.feature_names

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.instances))

    @property
    def is_lazy(self) -> bool:
        return isinstance(self.instances, LazyRows)

    @property
    def n_missing(self) -> int:
        if self.is_lazy:
            return sum(piece.n_missing for piece in self.instances.pieces)
        return int(np.isnan(self.instances.data if self.is_sparse else self.instances).sum())

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def bag_of_instance(self) -> Array:
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def position_of(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.ids)}

    @cached_property
    def instance_names(self) -> Array:
        """The user's instance ids, or else each instance's place in its bag, from 1."""
        if self.instance_ids is not None:
            return self.instance_ids
        places = np.arange(self.n_instances) - self.offsets[self.bag_of_instance]
        return text_array(range(1, self.sizes.max(initial=0) + 1))[places]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content. Workspaces keep runs, sweeps and users' scores under it."""
        rows, schema = self.instances, self.schema
        parts = [rows.data, rows.indices, rows.indptr] if sparse.issparse(rows) else [rows]
        parts = [text_array(p.checksum for p in rows.pieces)] if self.is_lazy else parts
        # So it must not change: a field added since counts only where it is set.
        fields = [n for n in PER_BAG + PER_INSTANCE if n != "sites" or self.sites is not None]
        parts += [self.offsets, *(getattr(self, name) for name in fields)]
        parts += self.columns.values()
        if self.outcome and not are_measured(self.labels):
            parts.append(text_array([self.outcome]))
        described = (rows.shape, schema.names, schema.categories, list(self.columns))
        digest = hashlib.sha1(repr(described).encode(), usedforsecurity=False)
        for part in parts:
            if part is None or part.dtype.kind in "OT":
                digest.update(repr(None if part is None else part.tolist()).encode())
            else:
                digest.update(np.ascontiguousarray(part).view(np.uint8).data)
        return digest.hexdigest()

    def rows(self, bag: int) -> slice:
        """Where a bag lies in `instances`."""
        bag = range(len(self))[bag]
        return slice(int(self.offsets[bag]), int(self.offsets[bag + 1]))

    def per_bag(self, values: Array) -> list[Array]:
        """Cut one value per instance into one array per bag."""
        return np.split(values, self.offsets[1:-1])

    def bag_max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.offsets[:-1])

    def bag_argmax(self, values: Array) -> Array:
        """For each bag, the row of `instances` with its largest value; the first of any ties."""
        hits = np.flatnonzero(values == self.bag_max(values)[self.bag_of_instance])
        return hits[np.searchsorted(hits, self.offsets[:-1])]

    def take(self, which: Any) -> "Bags":
        """The bags at some positions, in that order."""
        positions = np.arange(len(self))[which]
        return self.rearranged(positions, self.rows_of(positions))

    def rows_of(self, positions: Array | list[int]) -> Array:
        """The rows of the bags at some positions, bag after bag."""
        sizes = self.sizes[positions]
        offsets = offsets_of(sizes)
        return np.repeat(self.offsets[positions] - offsets[:-1], sizes) + np.arange(offsets[-1])

    def rearranged(self, positions: Array, rows: Array) -> "Bags":
        """``rows`` are all those of the bags at ``positions``, bag after bag."""
        offsets = offsets_of(self.sizes[positions])
        per_bag = {name: _pick(getattr(self, name), positions) for name in PER_BAG}
        per_bag["labels"] = tidy_labels(per_bag["labels"])
        instances = self.instances.of_bags(positions) if self.is_lazy else self.instances[rows]
        return self._on_rows(rows, instances=instances, offsets=offsets, **per_bag)

    def keeping(self, rows: Array) -> "Bags":
        """The same bags in memory, with only these sorted rows, of which each bag needs one."""
        offsets = np.searchsorted(rows, self.offsets)
        kept = self._on_rows(rows, instances=self.instances[rows], offsets=offsets)
        if self.instance_ids is not None:
            return kept
        places = rows - self.offsets[kept.bag_of_instance]
        return replace(kept, instance_ids=text_array(places + 1))

    def singly(self) -> "Bags":
        """Each instance as a bag of its own."""
        places = np.arange(self.n_instances + 1)
        ids = text_array(places[:-1])
        return Bags(instances=self.instances, offsets=places, ids=ids, schema=self.schema)

    def _on_rows(self, rows: Array, **fields: Any) -> "Bags":
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            **fields,
            **{name: _pick(getattr(self, name), rows) for name in PER_INSTANCE},
        )

    def conformed_to(self, schema: Schema) -> "Bags":
        """These bags with the columns of the training bags that ``schema`` describes."""
        rows, merged = schema.conform(self.instances, self.schema, self.texts)
        return self if merged is self.schema else replace(self, instances=rows, schema=merged)

    def with_instances(self, rows: Matrix) -> "Bags":
        """The same bags in another feature space."""
        return replace(self, instances=rows, schema=Schema(rows.shape[1]))

    def without_labels(self) -> "Bags":
        return replace(self, labels=None, instance_labels=None)


BagsLike: TypeAlias = Bags | Sequence[Matrix]


def as_bags(bags: BagsLike) -> Bags:
    if not isinstance(bags, Bags):
        return Bags.from_arrays(bags)
    if len(bags) == 0:
        raise InputError("There are no bags.")
    return bags


def joined(sides: Sequence[Bags]) -> Bags:
    """The features of several sets with the same columns, bag after bag. Groups stay apart."""
    groups = [
        f"{side}:{group}"
        for side, bags in enumerate(sides)
        for group in (range(len(bags)) if bags.groups is None else bags.groups)
    ]
    return Bags(
        instances=stack_rows([bags.instances for bags in sides]),
        offsets=offsets_of(np.concatenate([bags.sizes for bags in sides])),
        ids=text_array(range(len(groups))),
        schema=sides[0].schema,
        groups=None if all(bags.groups is None for bags in sides) else text_array(groups),
    )


def check_finite(bags: Bags, *, allow_missing: bool = False) -> None:
    """Refuse infinite and missing values, naming the first one's bag and column."""
    if bags.is_lazy:
        for i, piece in enumerate(bags.instances.pieces):
            if piece.n_infinite or (piece.n_missing and not allow_missing):
                _check_finite(replace(bags[[i]], instances=bags[i]), allow_missing, bags)
    else:
        _check_finite(bags, allow_missing, bags)


def _check_finite(bags: Bags, allow_missing: bool, whole: Bags) -> None:
    values = bags.instances.data if bags.is_sparse else bags.instances
    bad = np.isinf(values) if allow_missing else ~np.isfinite(values)
    if not bad.any():
        return
    first = int(bad.argmax())
    if bags.is_sparse:
        row = int(np.searchsorted(bags.instances.indptr, first, side="right")) - 1
        column = int(bags.instances.indices[first])
    else:
        row, column = divmod(first, bags.n_features)
    where = f"in bag {bags.ids[bags.bag_of_instance[row]]}, column {bags.feature_names[column]!r}"
    if np.isinf(values.flat[first]):
        raise InputError(f"There is an infinite value {where}.")
    raise InputError(
        f"A value is missing (NaN) {where}; {whole.n_missing:,} in all. Mend the data, or agree to "
        "fill them from the training bags (fill_missing=, --fill-missing)."
    )


def offsets_of(sizes: Any) -> Array:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def text_array(values: Any) -> Array:
    """An object array of `str`: one long text does not widen all the others."""
    return np.array([str(value) for value in values], dtype=object)


def tidy_labels(labels: Array | None) -> Array | None:
    """None if no bag has a label, and the labels' own dtype if every bag has one."""
    if labels is None or labels.dtype != object:
        return labels
    absent = [label is None for label in labels]
    if any(absent):
        return None if all(absent) else labels
    return np.array(labels.tolist())


def _pick(values: Array | None, positions: Array) -> Any:
    return None if values is None else values[positions]


def _frame_columns(arrays: Sequence[Any], ids: Array) -> tuple[str, ...] | None:
    """The names of the columns, where bags are data frames that have such names."""
    given = {
        name: tuple(a.columns) for a, name in zip(arrays, ids, strict=True) if hasattr(a, "columns")
    }
    first = next(iter(given.values()), ())
    if not first or not all(isinstance(column, str) for column in first):
        return None
    for name, columns in given.items():
        if set(columns) != set(first) or len(set(columns)) < len(columns):
            raise InputError(
                f"Bag {name} has the columns {listing(columns)}, but each bag needs "
                f"{listing(dict.fromkeys(first))}, once each."
            )
    return first


def _as_matrix(array: Any, name: str) -> Matrix:
    try:
        if np.iscomplexobj(array):
            raise TypeError
        convert = sparse.csr_array if sparse.issparse(array) else np.asarray
        is_single = isinstance(array, np.ndarray) and array.dtype in (np.float16, np.float32)
        matrix = convert(array, dtype=array.dtype if is_single else float)
    except (TypeError, ValueError):
        raise InputError(f"Bag {name} is not a table of real numbers.") from None
    if matrix.ndim >= 1 and matrix.shape[0] == 0:
        raise InputError(f"Bag {name} is empty: a bag needs at least one instance.")
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise InputError(
            f"Bag {name} has shape {matrix.shape}, but a bag is (instances, features)."
        )
    return matrix
