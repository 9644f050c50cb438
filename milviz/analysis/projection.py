"""One map of the instances, shared by training and test."""

import threading
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsRegressor

from milviz._utils.arrays import Array, Matrix, stack_rows, subsample, to_dense
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, silent
from milviz.data.features import FeatureSpace
from milviz.data.large import in_parts, shortlist, shortlist_size
from milviz.data.split import Split

MAX_DRAWN = 5_000  # more cover each other on a chart of the usual size
_FAR_IN_RADII = 4  # of the ball that holds three quarters of the rows
_FAR_IN_SPANS = 2  # of the bulk of a map's points
_MAX_PCA_ROWS, _MAX_LARGE_PCA_ROWS = 20_000, 8_000
_MAX_UMAP_ROWS = 20_000
_LEAST_UMAP_ROWS = 20
_UMAP_INPUT_DIMENSIONS = 50
# Two fits at once abort the process under numba's default threading layer.
_UMAP_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class Projection:
    """``points`` is (rows, 2). Those that are ``is_off`` the map have been moved to its edge."""

    points: Array
    axes: tuple[str, str]
    is_off: Array
    is_exact: bool = False  # the axes are the data's own two features

    @classmethod
    def of(cls, points: Array, x: str, y: str, *, is_exact: bool = False) -> "Projection":
        """Frame the bulk of the points, so that a few far ones cannot shrink it to a dot."""
        low, high = np.transpose([_bulk_range(axis[~np.isnan(axis)]) for axis in points.T])
        is_off = ((points < low) | (points > high)).any(axis=1)
        return cls(np.clip(points, low, high), (x, y), is_off, is_exact)


def variance_axes(prefix: str, shares: Array) -> list[str]:
    return [f"{prefix} {i + 1} ({share:.0%} of variance)" for i, share in enumerate(shares)]


def project(
    split: Split, method: str = "PCA", scaling: str = "auto", progress: Progress = silent
) -> Projection:
    """Two-dimensional data is left as it is. Missing values are filled, for this picture only."""
    train, test = split.train, split.test
    if train.n_features == 2 and not train.schema.categories:
        points = to_dense(stack_rows([train.instances, test.instances]))
        if np.isfinite(points).all():
            return Projection.of(points, *train.feature_names, is_exact=True)
    size = shortlist_size(train, test)
    space = FeatureSpace.fit(
        shortlist(train, size), train.labels, scaling=scaling, fill_missing=True
    )
    if size:
        count = _UMAP_INPUT_DIMENSIONS if method == "UMAP" else 2
        rows, shares = _streamed_components(split, space, count)
    else:
        rows = stack_rows([space.transform(train).instances, space.transform(test).instances])
    if method == "UMAP":
        return Projection.of(_umap(rows, progress), "UMAP 1", "UMAP 2")
    points, shares = (rows, shares) if size else principal_components(rows, 2)
    return Projection.of(points, *variance_axes("PC", shares))


def _streamed_components(split: Split, space: FeatureSpace, count: int) -> tuple[Array, Array]:
    """Of large bags: the axes are a random sample's, and every instance is placed on them."""
    sides, share = split.sides.values(), _MAX_LARGE_PCA_ROWS / split.n_rows
    drawn = (subsample(np.arange(b.n_instances), ceil(share * b.n_instances), 0) for b in sides)
    sample = [space.transform_rows(b.instances[rows]) for b, rows in zip(sides, drawn, strict=True)]
    parts = (space.transform(part).instances for bags in sides for part in in_parts(bags))
    return principal_components(stack_rows(sample), count, parts)


def rows_to_draw(
    candidates: Array, always: Array | Sequence[int] = (), most: int = MAX_DRAWN
) -> Array:
    """At most about ``most`` of the candidate rows, the same each time, and all of ``always``."""
    return np.union1d(subsample(candidates, most, seed=0), always).astype(int)


def principal_components(
    rows: Matrix, count: int, parts: Iterable[Matrix] | None = None
) -> tuple[Array, Array]:
    """Scores and shares of variance, padded with zeros where the data has fewer directions.

    The axes and the shares are those of the bulk: one far row would take an axis for itself.
    With ``parts``, the scores are those of their rows.
    """
    bulk = _without_outliers(rows[:: max(1, rows.shape[0] // _MAX_PCA_ROWS)])
    if sparse.issparse(rows) and min(bulk.shape) <= count:
        used = np.union1d(bulk.indices, [0])
        rows, bulk = rows[:, used].toarray(), bulk[:, used].toarray()
    parts, kept = [rows] if parts is None else parts, min(count, *bulk.shape)
    if not _varies(bulk):
        return np.zeros((sum(part.shape[0] for part in parts), count)), np.zeros(count)
    model, padding = PCA(kept, random_state=0).fit(bulk), (0, count - kept)
    scores = np.vstack([model.transform(part) for part in parts], dtype=float)
    return np.pad(scores, ((0, 0), padding)), np.pad(model.explained_variance_ratio_, padding)


def _without_outliers(rows: Matrix) -> Matrix:
    centred = rows if sparse.issparse(rows) else rows - np.median(rows, axis=0)
    distances = np.sqrt((centred**2).sum(axis=1))
    bulk = rows[distances <= _FAR_IN_RADII * np.quantile(distances, 0.75)]
    return bulk if _varies(bulk) else rows


def _varies(rows: Matrix) -> bool:
    return bool(abs(rows.max(axis=0) - rows.min(axis=0)).max() > 0)


def _bulk_range(values: Array) -> tuple[float, float]:
    """The bulk is all but a few at each end, or all but 15% where more than a few lie far out."""
    few = np.clip(5 / len(values), 0.02, 0.15)
    lowest, low, high, highest = np.quantile(values, [few, 0.15, 0.85, 1 - few], method="nearest")
    if not 0 < 15 * (high - low) < highest - lowest:
        low, high = lowest, highest
    reach = _FAR_IN_SPANS * (high - low) or np.inf
    near = values[(low - reach <= values) & (values <= high + reach)]
    gap = 0.08 * np.ptp(near)  # parts the points on the edge from those on the map
    return near.min() - gap, near.max() + gap


def _umap(rows: Matrix, progress: Progress) -> Array:
    """Fitted on at most 20,000 rows; each other row goes to the mean of its three nearest."""
    if rows.shape[0] < _LEAST_UMAP_ROWS:
        raise InputError(f"UMAP needs at least {_LEAST_UMAP_ROWS} instances. Use PCA.")
    if sparse.issparse(rows) or rows.shape[1] > _UMAP_INPUT_DIMENSIONS:
        rows, _ = principal_components(rows, _UMAP_INPUT_DIMENSIONS)
    fitted = subsample(np.arange(len(rows)), _MAX_UMAP_ROWS, seed=0)
    while not _UMAP_LOCK.acquire(timeout=0.5):
        progress(0.0, "Waiting for another tab's UMAP")
    try:
        progress(0.05, "Loading UMAP, which can take a minute the first time")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about TensorFlow, and about duplicate rows
            from umap import UMAP

            progress(0.4, "Laying out the instances")
            model = UMAP(random_state=0, n_jobs=1, init="pca", compatibility_layout=False)
            layout = np.nan_to_num(model.fit_transform(rows[fitted]))
    finally:
        _UMAP_LOCK.release()
    if len(fitted) == len(rows):
        return layout
    progress(0.8, "Placing the other instances")
    points = KNeighborsRegressor(3).fit(rows[fitted], layout).predict(rows)
    points[fitted] = layout
    return points
