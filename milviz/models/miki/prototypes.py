"""The prototypes: the last round's key candidates, and where each came from."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.models.miki.rounds import Round

MAX_DEFAULT_PROTOTYPES = 500  # a side; the embedding costs instances × prototypes


@dataclass(frozen=True, eq=False)
class PrototypeOrigins:
    """One entry for each prototype, ordered by sub-concept, then side, then falling score.

    Attributes
    ----------
    rows : among the training instances followed by the test instances.
    is_test, bags, places : its side, its bag's position on that side, and its place in the bag.
    concepts, scores : its sub-concept, from 1, and its positiveness.
    """

    rows: Array
    is_test: Array
    bags: Array
    places: Array
    concepts: Array
    scores: Array


def choose_prototypes(
    last: Round, bags: Bags, n_train_bags: int, most_train: int, most_test: int
) -> PrototypeOrigins:
    """Where a side has more candidates than its most, take them evenly from the whole ranking."""
    n_train = bags.offsets[n_train_bags]
    ranked = last.candidates[np.argsort(-last.scores[last.candidates], kind="stable")]
    rows = np.concatenate(
        [
            side[np.linspace(0, len(side) - 1, min(most, len(side))).round().astype(int)]
            for side, most in (
                (ranked[ranked < n_train], most_train),
                (ranked[ranked >= n_train], most_test),
            )
        ]
    )
    rows = rows[np.argsort(last.concepts[rows], kind="stable")]
    owners, is_test = bags.bag_of_instance[rows], rows >= n_train
    return PrototypeOrigins(
        rows=rows,
        is_test=is_test,
        bags=owners - n_train_bags * is_test,
        places=rows - bags.offsets[owners],
        concepts=last.concepts[rows],
        scores=last.scores[rows],
    )
