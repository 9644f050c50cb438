"""The fitted kernel between the training bags, ordered for the eye."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz.analysis.graphs.layout import principal_coordinates
from milviz.data.labels import class_names
from milviz.models.graphs.base import BagKernelClassifier

MOST_BAGS = 200


@dataclass(frozen=True, eq=False)
class KernelView:
    """Bags ordered by class, and inside a class by their place on the map.

    Attributes
    ----------
    points, shares : (bags, 2) the map by kernel PCA, and each axis's share of the variance.
    scores : (bags,) the SVM's decision values, or None with more than two classes.
    colour_range : the values between different bags, less their extremes.
    n_bags : all the training bags, of which these may be a sample.
    """

    ids: Array
    labels: Array
    gram: Array
    points: Array
    shares: Array
    scores: Array | None
    colour_range: tuple[float, float]
    n_bags: int


def kernel_view(model: BagKernelClassifier, positions: Array) -> KernelView:
    bags = model.kernel_.bags
    rows = model.kernel_.gram(model.setting_)[positions]
    gram = rows[:, positions]
    points, shares = principal_coordinates(gram)
    labels = class_names(bags)[positions]
    order = np.lexsort((points[:, 0], labels))
    low, high = np.quantile(gram[~np.eye(len(gram), dtype=bool)], [0.01, 0.99])
    return KernelView(
        bags.ids[positions][order],
        labels[order],
        gram[np.ix_(order, order)],
        points[order],
        shares,
        model.svm_.decision_function(rows)[order] if len(model.classes_) == 2 else None,
        (float(low), float(high)) if high > low else (0.0, float(gram.max())),
        len(bags),
    )
