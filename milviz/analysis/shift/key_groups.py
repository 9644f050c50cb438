"""The sub-concepts among key candidates."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd
from sklearn.metrics import silhouette_score

from milviz._utils.arrays import Array, Matrix, squared_distances
from milviz._utils.k_means import cluster
from milviz.analysis.contrast import row_contrast
from milviz.data.split import Split
from milviz.experiment.concepts import known_kinds

_MOST_CONCEPTS = 5
_LEAST_ROWS_A_CONCEPT = 5
_MAJORITY = 0.6
_AS_GOOD = 0.025


@dataclass(frozen=True, eq=False)
class ConceptShares:
    """Clusters of the candidates, from the most training-like to the most test-like."""

    names: tuple[str, ...]
    train_shares: Array
    test_shares: Array


def concept_shares(
    split: Split, rows: Array, scaled: Matrix, seed: int
) -> tuple[ConceptShares, Array]:
    """The clusters of both sides' candidates together, and each candidate's cluster."""
    labels, is_test = _best_clusters(scaled, seed), rows >= split.train.n_instances
    train, test = (
        np.bincount(labels[side], minlength=labels.max() + 1) / side.sum()
        for side in (~is_test, is_test)
    )
    order = np.argsort(test - train, kind="stable")
    names = tuple(
        f"{letter}: {_hint(split, rows[labels == concept], rows[labels != concept])}"
        for letter, concept in zip(ascii_uppercase, order, strict=False)
    )
    return ConceptShares(names, train[order], test[order]), np.argsort(order)[labels]


def _hint(split: Split, members: Array, others: Array) -> str:
    """A few words on a cluster: what the data calls most of it, or what it has more of."""
    known = known_kinds(split)
    if known is not None and known[members].all():
        shares = pd.Series(known[members]).value_counts(normalize=True)
        if shares.iloc[0] >= _MAJORITY:
            return f"{'mostly ' * (len(shares) > 1)}{shares.index[0]}"
        if shares.iloc[:2].sum() >= _MAJORITY:
            return ", ".join(shares.index[:2])
    if not len(others):
        return "all candidates"
    found = row_contrast(split, members, others)
    if not found.names:
        return "like the rest"
    return found.trait(int(found.effects.argmax()) if found.is_share.all() else 0)


def _best_clusters(rows: Matrix, seed: int) -> Array:
    """k-means, with the smallest k whose silhouette is about the best."""
    distances = np.sqrt(squared_distances(rows, rows))
    np.fill_diagonal(distances, 0)
    most = min(_MOST_CONCEPTS, rows.shape[0] // _LEAST_ROWS_A_CONCEPT)
    tried = [cluster(rows, count, seed) for count in range(2, most + 1)]
    tried = [labels for labels in tried if labels.any()]
    if not tried:
        return np.zeros(rows.shape[0], dtype=int)
    merits = np.array([silhouette_score(distances, each, metric="precomputed") for each in tried])
    return tried[int(np.argmax(merits >= merits.max() - _AS_GOOD))]
