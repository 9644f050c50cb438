"""Which sub-concept each positive bag of a user's data belongs to."""

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.data.bags import Bags, text_array
from milviz.data.features import FeatureSpace

MAX_CONCEPTS = 8
_OTHER = "all others"


def splitting_columns(bags: Bags) -> list[str]:
    """The user's columns that can stand for sub-concepts."""
    return [*bags.columns, *(bags.feature_names[column] for column in bags.schema.categories)]


def found_concepts(bags: Bags, is_positive: Array, count: int) -> tuple[tuple[str, ...], Array]:
    """Cluster the positive bags by their likeliest key; the largest cluster comes first."""
    from milviz.models.miki.negative_distance import Remoteness
    from milviz.models.miki.starts import cluster

    space = FeatureSpace.fit(bags, is_positive, fill_missing=True).transform(bags)
    keyness = bags.instance_labels
    if keyness is None:
        keyness = Remoteness.fit(space, ~is_positive, seed=0).of(space.instances)
    keys = bags.bag_argmax(keyness)[is_positive]
    clusters = cluster(_directions(space, keys), count, seed=0, n_init=10)
    rank = np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))
    concepts = np.full(len(bags), -1)
    concepts[is_positive] = rank[clusters]
    return tuple(f"cluster {k + 1}" for k in range(concepts.max() + 1)), concepts


def column_concepts(bags: Bags, is_positive: Array, column: str) -> tuple[tuple[str, ...], Array]:
    """Each positive bag's commonest value in a column, among its keys where they are known.

    A numeric column with many values, such as a date, is cut at its median.
    """
    frame = pd.DataFrame({"bag": bags.bag_of_instance, "value": _values(bags, column)})
    rows = is_positive[bags.bag_of_instance]
    if bags.instance_labels is not None:
        rows &= bags.instance_labels == bags.bag_max(bags.instance_labels)[bags.bag_of_instance]
    counted = frame[rows].value_counts().reset_index()
    values = counted.drop_duplicates("bag").sort_values("bag")["value"]
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.notna().all() and values.nunique() > MAX_CONCEPTS:
        cut = numbers.quantile(0.5, interpolation="lower")
        values = (numbers > cut).map({False: f"{column} ≤ {cut:g}", True: f"{column} > {cut:g}"})
        names = [f"{column} ≤ {cut:g}", f"{column} > {cut:g}"]
    else:
        if values.nunique() > MAX_CONCEPTS:
            common = values.value_counts().index[: MAX_CONCEPTS - 1]
            values = values.where(values.isin(common), _OTHER)
        names = sorted(set(values))
    if values.nunique() < 2:
        raise InputError(f"Column {column!r} has one value among the positive bags: no shift.")
    concepts = np.full(len(bags), -1)
    concepts[is_positive] = [names.index(value) for value in values]
    return tuple(names), concepts


def _values(bags: Bags, column: str) -> Array:
    if column in bags.columns:
        return text_array(bags.columns[column])
    if column not in splitting_columns(bags):
        raise InputError(f"There is no display or categorical column named {column!r}.")
    position = bags.feature_names.index(column)
    codes = np.nan_to_num(bags.instances[:, position], nan=-1).astype(int)
    return text_array([*bags.schema.categories[position], "missing"])[codes]


def _directions(space: Bags, rows: Array) -> Array:
    """Unit vectors, since k-means on the rows themselves gives one outlier its own cluster."""
    from sklearn.preprocessing import normalize

    return normalize(space.instances[rows])
