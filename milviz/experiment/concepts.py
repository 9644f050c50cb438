"""Which sub-concept each positive bag of a user's data belongs to, and what to call each."""

import itertools

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.k_means import cluster
from milviz.data.bags import Bags, text_array
from milviz.data.features import FeatureSpace
from milviz.data.large import shortlist_size
from milviz.data.order import arranged
from milviz.data.split import BACKGROUND, CONCEPT, Split
from milviz.experiment.cell_types import cell_types
from milviz.experiment.concept_words import names_by_words
from milviz.models.miki.negative_distance import distance_to_negatives

MAX_CONCEPTS = 8
MIKI_CONCEPT = "MIKI {}"  # one of MIKI's sub-concepts, by number, that has no better name
_PURITY = 0.7  # of a cluster, that its name must account for
_LEAST_PART, _LEAST_ON_A_SIDE = 0.3, 3  # the share, and on one side alone the count, that is named
_OTHER = "all others"


def splitting_columns(bags: Bags) -> list[str]:
    """The user's columns that can stand for sub-concepts."""
    return [*bags.columns, *(bags.feature_names[column] for column in bags.schema.categories)]


def found_concepts(bags: Bags, is_positive: Array, count: int) -> tuple[tuple[str, ...], Array]:
    """Cluster the positive bags by their likeliest key; the largest cluster comes first."""
    ordered = arranged(bags, is_positive, shortlist_size(bags))
    bags, is_positive = ordered.bags, is_positive[ordered.positions]
    space = FeatureSpace.fit(bags, is_positive, fill_missing=True).transform(bags)
    keyness = bags.instance_labels
    if keyness is None:
        keyness = distance_to_negatives(space, ~is_positive, seed=0)
    keys = bags.bag_argmax(keyness)[is_positive]
    # Unit vectors, since k-means on the rows themselves gives one outlier its own cluster.
    clusters = cluster(normalize(space.instances[keys]), count, seed=0, n_init=10)
    rank = np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))
    concepts = np.full(len(bags), -1)
    concepts[is_positive] = rank[clusters]
    return tuple(f"cluster {k + 1}" for k in range(concepts.max() + 1)), ordered.restored(concepts)


def column_concepts(bags: Bags, is_positive: Array, column: str) -> tuple[tuple[str, ...], Array]:
    """Each positive bag's commonest value in a column, among its keys where they are known.

    A numeric column with many values, such as a date, is cut at its median.
    """
    frame = pd.DataFrame({"bag": bags.bag_of_instance, "value": _values(bags, column)})
    rows = is_positive[bags.bag_of_instance]
    if bags.instance_labels is not None:
        rows &= bags.instance_labels == bags.bag_max(bags.instance_labels)[bags.bag_of_instance]
    counted = frame[rows].sort_values("value").value_counts().reset_index()  # ties go by value
    values = counted.drop_duplicates("bag").sort_values("bag")["value"]
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.notna().all() and values.nunique() > MAX_CONCEPTS:
        cut = numbers.quantile(0.5, interpolation="lower")
        values = (numbers > cut).map({False: f"{column} ≤ {cut:g}", True: f"{column} > {cut:g}"})
        names = [f"{column} ≤ {cut:g}", f"{column} > {cut:g}"]
    else:
        if values.nunique() > MAX_CONCEPTS:
            common = values.sort_values().value_counts().index[: MAX_CONCEPTS - 1]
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


def known_concepts(split: Split) -> Array | None:
    """(rows,) what the data calls each instance's sub-concept, if it says. For display only."""
    if CONCEPT not in split.train.columns:
        return None
    of_test = split.test.columns.get(CONCEPT, [""] * split.test.n_instances)
    return text_array([*split.train.columns[CONCEPT], *of_test])


def known_kinds(split: Split) -> Array | None:
    """(rows,) what clusters are named after: the data's sub-concepts, or else its cell types."""
    known = known_concepts(split)
    return cell_types(split) if known is None else known


def concept_order(split: Split) -> list[str]:
    """The data's own sub-concepts, in the order that gives each its colour."""
    known = known_concepts(split)
    found = set(() if known is None else known) - {"", BACKGROUND}
    return list(split.concepts) if found and found <= set(split.concepts) else sorted(found)


def cluster_names(split: Split, rows: Array, own_names: Array) -> dict[str, str]:
    """What to show for each cluster that a method found. ``own_names`` has each row's cluster.

    A cluster is named after the `known_kinds` that it holds, or else by its words. Failing both it
    keeps its own name.
    """
    names = {name: name for name in np.unique(own_names).tolist()}
    if (known := known_kinds(split)) is not None:
        for name in names:
            members = rows[(own_names == name) & (known[rows] != "")]
            names[name] = _mixture(known[members], members >= split.train.n_instances) or name
    elif split.train.texts is not None and split.test.texts is not None:
        texts, model = np.append(split.train.texts, split.test.texts), split.train.schema.text_model
        by_words = names_by_words(texts, rows, own_names, not model or model.knows_scripts)
        names = {own: split.renames.get(words, words) for own, words in by_words.items()}
    return names


def _mixture(held: Array, is_test: Array) -> str:
    """``a + b``, or nothing where too much else is held.

    Each side counts by itself too: galleries show them apart, and one may outnumber the other.
    """
    counts = pd.crosstab(held.astype(object), is_test)
    shares = counts.sum(axis=1) / len(held)
    on_a_side = (counts >= _LEAST_PART * counts.sum()) & (counts >= _LEAST_ON_A_SIDE)
    parts = shares[(shares >= _LEAST_PART) | on_a_side.any(axis=1)]
    parts = parts.drop(BACKGROUND, errors="ignore").sort_values(ascending=False, kind="stable")
    return " + ".join(parts.index) if round(parts.sum(), 9) >= _PURITY else ""


def miki_concept_names(split: Split, rows: Array, concepts: Array) -> Array:
    """The name of each of MIKI's sub-concepts, by its number, from the ``rows`` that it holds.

    Of several that hold the same, the largest has the plain name and the others are numbered.
    The user's names come last, so that they change no other's number.
    """
    own = text_array(map(MIKI_CONCEPT.format, range(concepts.max() + 1)))
    given, names = cluster_names(split, rows, own[concepts[rows]]), dict[int, str]()
    taken = {*given.values(), *concept_order(split), *split.renames.values()}
    for number in np.argsort(-np.bincount(concepts[rows], minlength=len(own)), kind="stable"):
        name = given.get(own[number], own[number])
        if name in names.values():
            name = next(new for n in itertools.count(2) if (new := f"{name} ({n})") not in taken)
        names[number] = name
        taken.add(name)
    return text_array(split.renames.get(key, names[number]) for number, key in enumerate(own))
