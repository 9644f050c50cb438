"""The fitted kernel between the training bags, ordered for the eye."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz.analysis.graphs.layout import principal_coordinates
from milviz.analysis.projection import Projection, rows_to_draw, variance_axes
from milviz.data.labels import class_names
from milviz.models.graphs.base import BagKernelClassifier

MOST_BAGS = 200


@dataclass(frozen=True, eq=False)
class KernelView:
    """Bags ordered by class, and inside a class by their place on the map.

    Attributes
    ----------
    positions : among the training bags.
    projection : the map, by kernel PCA.
    scores : (bags,) the SVM's decision values, or None with more than two classes.
    colour_range : the values between different bags, less their extremes.
    n_bags : all the training bags, of which these may be a sample.
    """

    positions: Array
    labels: Array
    gram: Array
    projection: Projection
    scores: Array | None
    colour_range: tuple[float, float]
    n_bags: int


def kernel_view(model: BagKernelClassifier, kept: list[int]) -> KernelView:
    bags = model.kernel_.bags
    positions = rows_to_draw(np.arange(len(bags)), kept, MOST_BAGS)
    in_kernel = np.argsort(model.positions_)[positions]
    rows = model.kernel_.gram(model.setting_)[in_kernel]
    gram = rows[:, in_kernel]
    points, shares = principal_coordinates(gram)
    labels = class_names(bags)[in_kernel]
    order = np.lexsort((points[:, 0], labels))
    low, high = np.quantile(gram[~np.eye(len(gram), dtype=bool)], [0.01, 0.99])
    return KernelView(
        positions[order],
        labels[order],
        gram[np.ix_(order, order)],
        Projection.of(points[order], *variance_axes("Kernel PC", shares)),
        model.svm_.decision_function(rows)[order] if len(model.classes_) == 2 else None,
        (float(low), float(high)) if high > low else (0.0, float(gram.max())),
        len(bags),
    )
