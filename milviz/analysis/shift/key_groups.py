"""The sub-concepts among key candidates, and what sets two sets of candidates apart."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from sklearn.metrics import silhouette_score

from milviz._utils.arrays import Array, Matrix, squared_distances, stack_rows
from milviz.analysis.contrast import Contrast, contrast, word_contrast
from milviz.data.bags import Bags
from milviz.data.schema import Schema
from milviz.data.split import CONCEPT
from milviz.models.miki.starts import cluster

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


@dataclass(frozen=True, eq=False)
class Described:
    """Some training instances, then some test instances, as the user knows them."""

    rows: Matrix
    schema: Schema
    texts: Array | None
    known_concepts: Array | None  # used for names only

    @classmethod
    def of(cls, train: Bags, train_rows: Array, test: Bags, test_rows: Array) -> "Described":
        def both(ours: Array | None, theirs: Array | None) -> Array | None:
            if ours is None or theirs is None:
                return None
            return np.concatenate([ours[train_rows], theirs[test_rows]])

        return cls(
            stack_rows([train.instances[train_rows], test.instances[test_rows]]),
            test.schema,  # it has the training categories, and those that only test has
            both(train.texts, test.texts) if train.schema.text_model else None,
            both(train.columns.get(CONCEPT), test.columns.get(CONCEPT)),
        )

    def contrast(self, in_a: Array, most: int = 10) -> Contrast:
        if self.texts is not None:
            return word_contrast(self.texts[in_a].tolist(), self.texts[~in_a].tolist(), most)
        return contrast(self.rows[in_a], self.rows[~in_a], self.schema, most)

    def hint(self, members: Array) -> str:
        """A few words on a cluster: what the data calls most of it, or what it has more of."""
        if self.known_concepts is not None:
            names, counts = np.unique(self.known_concepts[members].astype(str), return_counts=True)
            names, shares = names[np.argsort(-counts)], np.sort(counts)[::-1] / counts.sum()
            if shares[0] >= _MAJORITY:
                return f"{'' if len(names) == 1 else 'mostly '}{names[0]}"
            if shares[:2].sum() >= _MAJORITY:
                return f"{names[0]}, {names[1]}"
        if members.all():
            return "all candidates"
        found = self.contrast(members)
        if not found.names:
            return "like the rest"
        best = int(found.effects.argmax()) if found.is_share.all() else 0
        is_more, name = found.effects[best] > 0, found.names[best]
        if found.is_share[best]:
            return ("" if is_more else "not ") + (f"“{name}”" if found.by_words else name)
        return f"{'high' if is_more else 'low'} {name}"


def concept_shares(
    scaled: Matrix, described: Described, is_test: Array, seed: int
) -> tuple[ConceptShares, Array]:
    """The clusters of both sides' candidates together, and each candidate's cluster."""
    labels = _best_clusters(scaled, seed)
    train, test = (
        np.bincount(labels[side], minlength=labels.max() + 1) / side.sum()
        for side in (~is_test, is_test)
    )
    order = np.argsort(test - train, kind="stable")
    names = tuple(
        f"{letter}: {described.hint(labels == concept)}"
        for letter, concept in zip(ascii_uppercase, order, strict=False)
    )
    return ConceptShares(names, train[order], test[order]), np.argsort(order)[labels]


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
