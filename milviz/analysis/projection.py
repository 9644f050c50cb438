"""One map of the instances, shared by training and test."""

import threading
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, stack_rows, subsample, to_dense
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, silent
from milviz.data.features import FeatureSpace
from milviz.data.split import Split

MAX_DRAWN = 5_000  # more cover each other on a chart of the usual size
_MAX_PCA_ROWS = 20_000
_MAX_UMAP_ROWS = 20_000
_LEAST_UMAP_ROWS = 20
_UMAP_INPUT_DIMENSIONS = 50
# Two fits at once abort the process under numba's default threading layer.
_UMAP_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class Projection:
    """``points`` is (training instances + test instances, 2), in that order."""

    points: Array
    axes: tuple[str, str]
    is_exact: bool = False  # the axes are the data's own two features


def project(
    split: Split, method: str = "PCA", scaling: str = "auto", progress: Progress = silent
) -> Projection:
    """Two-dimensional data is left as it is. Missing values are filled, for this picture only."""
    train, test = split.train, split.test
    if train.n_features == 2 and not train.schema.categories:
        points = to_dense(stack_rows([train.instances, test.instances]))
        if np.isfinite(points).all():
            return Projection(points, (train.feature_names[0], train.feature_names[1]), True)
    space = FeatureSpace.fit(train, train.labels, scaling=scaling, fill_missing=True)
    rows = stack_rows([space.transform(train).instances, space.transform(test).instances])
    if method == "UMAP":
        return Projection(_umap(rows, progress), ("UMAP 1", "UMAP 2"))
    points, shares = _principal_components(rows, 2)
    first, second = (f"PC {i + 1} ({share:.0%} of variance)" for i, share in enumerate(shares))
    return Projection(points, (first, second))


def rows_to_draw(candidates: Array, always: Array, most: int = MAX_DRAWN) -> Array:
    """At most about ``most`` of the candidate rows, the same each time, and all of ``always``."""
    return np.union1d(subsample(candidates, most, seed=0), always).astype(int)


def _principal_components(rows: Matrix, count: int) -> tuple[Array, Array]:
    """Scores and shares of variance, padded with zeros where the data has fewer directions."""
    from sklearn.decomposition import PCA

    scores, shares = np.zeros((rows.shape[0], count)), np.zeros(count)
    if sparse.issparse(rows) and min(rows.shape) <= count:
        rows = rows[:, np.union1d(rows.indices, [0])].toarray()
    kept = min(count, *rows.shape)
    if abs(rows.max(axis=0) - rows.min(axis=0)).max() > 0:
        model = PCA(kept, random_state=0).fit(rows[:: max(1, rows.shape[0] // _MAX_PCA_ROWS)])
        scores[:, :kept], shares[:kept] = model.transform(rows), model.explained_variance_ratio_
    return scores, shares


def _umap(rows: Matrix, progress: Progress) -> Array:
    """Fitted on at most 20,000 rows; each other row goes to the mean of its three nearest."""
    from sklearn.neighbors import KNeighborsRegressor

    if rows.shape[0] < _LEAST_UMAP_ROWS:
        raise InputError(f"UMAP needs at least {_LEAST_UMAP_ROWS} instances. Use PCA.")
    if sparse.issparse(rows) or rows.shape[1] > _UMAP_INPUT_DIMENSIONS:
        rows, _ = _principal_components(rows, _UMAP_INPUT_DIMENSIONS)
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
