"""From the file's units to the space in which every method measures distance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, column_ranges, column_variances, to_dense
from milviz._utils.errors import InputError, check_choice
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite
from milviz.data.large import shortlist, shortlist_size
from milviz.data.schema import Schema

SCALINGS = ("auto", "range", "standard", "none")
_WIDEST_SAMPLED = 2000  # columns; wider sparse data is taken to be word counts


@dataclass(frozen=True, eq=False)
class ValueShares:
    """VDM for one categorical column: each value stands for its vector of class shares."""

    column: int
    values: Array  # (values,) sorted codes seen in training
    shares: Array  # (values + 1, classes); the last row, the overall shares, is for unseen values

    @classmethod
    def fit(cls, column: int, codes: Array, classes: Array) -> "ValueShares":
        values, position = np.unique(codes, return_inverse=True)
        counts = np.zeros((len(values) + 1, classes.max() + 1))
        np.add.at(counts, (position, classes), 1)
        counts[-1] = counts.sum(axis=0)
        return cls(column, values, counts / counts.sum(axis=1, keepdims=True))

    def transform(self, codes: Array) -> Array:
        position = np.minimum(np.searchsorted(self.values, codes), len(self.values) - 1)
        return self.shares[np.where(self.values[position] == codes, position, -1)]

    def distances(self) -> Array:
        """VDM between the seen values, shape (values, values)."""
        seen = self.shares[:-1]
        return ((seen[:, None] - seen[None]) ** 2).sum(axis=2)


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """Filling, scaling and VDM, all learnt from training bags alone.

    Its output has the numeric columns first, then the class shares of each categorical one.
    Dense output is centred, which changes no distance and keeps them accurate. It has the
    training bags' precision. Large training bags are represented by their shortlists.
    """

    schema: Schema
    scaling: str  # never "auto"
    numeric: Array  # the input's numeric columns
    centre: Array  # (numeric,)
    factor: Array  # (numeric,)
    vdm: tuple[ValueShares, ...]
    fill: Array | None  # (features,) what stands for a missing value, if the user agreed
    is_sparse: bool
    limit: float | None = None  # scaled values are cut back to this magnitude

    @classmethod
    def fit(
        cls,
        bags: Bags,
        labels: Array | None,
        *,
        scaling: str = "auto",
        categorical: Sequence[int | str] | None = None,
        fill_missing: bool = False,
    ) -> "FeatureSpace":
        check_choice("scaling", scaling, SCALINGS)
        check_finite(bags, allow_missing=fill_missing)
        bags = shortlist(bags, shortlist_size(bags)) if bags.is_lazy else bags
        coded = categorical_columns(bags, categorical)
        fill = _typical_values(bags.instances, coded) if fill_missing else None
        rows = _filled(bags.instances, fill)
        numeric = np.setdiff1d(np.arange(bags.n_features), coded)
        measured = rows[:, numeric] if coded else rows
        is_plain = numeric < bags.schema.n_plain
        if scaling == "auto":
            scaling = _choose_scaling(measured if is_plain.all() else measured[:, is_plain], coded)
        # Dimensions made from text share one unit, which scaling them apart would destroy.
        factor = np.where(is_plain, _factors(measured, scaling), 1.0)
        is_sparse = sparse.issparse(rows)
        centre = np.zeros(len(numeric)) if is_sparse else measured.mean(axis=0, dtype=float)
        if bags.instances.dtype == np.float32:
            centre, factor = centre.astype(np.float32), factor.astype(np.float32)
        vdm = _fit_vdm(bags, rows, labels, coded)
        return cls(bags.schema, scaling, numeric, centre, factor, vdm, fill, is_sparse)

    def bounded(self, train: Bags) -> "FeatureSpace":
        """Where columns are scaled, no value may exceed twice the largest in training.

        A column that hardly varies in training can otherwise swamp every distance in test.
        """
        if self.scaling == "none":
            return self
        return replace(
            self, limit=2 * float(abs(self.transform_rows(train.instances)).max()) or None
        )

    def transform(self, bags: BagsLike) -> Bags:
        bags = as_bags(bags).conformed_to(self.schema)
        check_finite(bags, allow_missing=self.fill is not None)
        return bags.with_instances(self.transform_rows(bags.instances))

    def transform_rows(self, rows: Matrix) -> Matrix:
        """Rows that already have the training bags' columns."""
        rows = _filled(sparse.csr_array(rows) if self.is_sparse else to_dense(rows), self.fill)
        measured = rows[:, self.numeric] if self.vdm else rows
        shares = [vdm.transform(_column(rows, vdm.column)) for vdm in self.vdm]
        if self.is_sparse:
            scaled = measured @ sparse.diags_array(self.factor)
            if self.limit:
                scaled.data = scaled.data.clip(-self.limit, self.limit)
            return sparse.csr_array(sparse.hstack([scaled, *shares]) if shares else scaled)
        scaled = np.subtract(measured, self.centre, dtype=self.centre.dtype)
        scaled *= self.factor
        if self.limit:
            scaled.clip(-self.limit, self.limit, out=scaled)
        return np.hstack([scaled, *shares], dtype=scaled.dtype) if shares else scaled


def categorical_columns(bags: Bags, named: Sequence[int | str] | None) -> list[int]:
    """The columns that the bags know as categorical, and those named by position or name."""
    columns = set(bags.schema.categories)
    for column in () if named is None else named:
        if isinstance(column, str) and column in bags.feature_names:
            columns.add(bags.feature_names.index(column))
        elif np.issubdtype(type(column), np.integer) and 0 <= int(column) < bags.n_features:
            columns.add(int(column))
        else:
            raise InputError(
                f"categorical names {column!r}, which is neither a column's name nor a position "
                f"from 0 to {bags.n_features - 1}."
            )
    return sorted(columns)


def _column(rows: Matrix, column: int) -> Array:
    return to_dense(rows[:, [column]]).ravel()


def _fit_vdm(
    bags: Bags, rows: Matrix, labels: Array | None, coded: list[int]
) -> tuple[ValueShares, ...]:
    if not coded:
        return ()
    if labels is None:
        raise InputError("Distances between categories (VDM) need the training bags' labels.")
    classes = np.unique(labels, return_inverse=True)[1][bags.bag_of_instance]
    return tuple(ValueShares.fit(column, _column(rows, column), classes) for column in coded)


def _choose_scaling(rows: Matrix, coded: list[int]) -> str:
    """Leave counts, TF-IDF and pixels alone; bring measurements in mixed units to one range."""
    if coded:
        return "range"  # VDM is bounded, so the numeric columns must be too
    if rows.shape[1] == 0 or (sparse.issparse(rows) and rows.shape[1] > _WIDEST_SAMPLED):
        return "none"
    sample = to_dense(rows[:: max(1, rows.shape[0] // 10_000)])
    tops = sample.max(axis=0)
    graded = sample[:, ((sample != 0) & (sample != tops)).any(axis=0)]  # flags say nothing of units
    if graded.size == 0 or sample.min() < 0:
        return "range"
    zeros = (graded == 0).mean()
    like_word_counts = zeros >= 0.8 and graded.shape[1] >= 20
    like_pixels = zeros >= 0.3 and tops.max() <= 4 * np.median(tops[tops > 0])
    return "none" if like_word_counts or like_pixels else "range"


def _factors(rows: Matrix, scaling: str) -> Array:
    if scaling == "none" or rows.shape[1] == 0:
        return np.ones(rows.shape[1])
    ranges = column_ranges(rows)
    spread = ranges if scaling == "range" else np.sqrt(column_variances(rows))
    return np.divide(1, spread, out=np.zeros(len(spread)), where=(ranges > 0) & (spread > 0))


def _typical_values(rows: Matrix, coded: list[int]) -> Array:
    """Each column's median, or its commonest category; 0 for sparse rows and empty columns."""
    typical = np.zeros(rows.shape[1])
    for column in coded if sparse.issparse(rows) else range(rows.shape[1]):
        values = _column(rows, column)
        values = values[~np.isnan(values)]
        if len(values) and column in coded:
            distinct, counts = np.unique(values, return_counts=True)
            typical[column] = distinct[counts.argmax()]
        elif len(values):
            typical[column] = np.median(values)
    return typical


def _filled(rows: Matrix, fill: Array | None) -> Matrix:
    if fill is None:
        return rows
    if not sparse.issparse(rows):
        return np.where(np.isnan(rows), fill, rows)
    rows = rows.copy()
    rows.data = np.where(np.isnan(rows.data), fill[rows.indices], rows.data)
    return rows
