"""The prototypes: the last round's key candidates, and where each came from."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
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


def prototype_rows(last: Round, most_train: int, most_test: int) -> Array:
    """Where a side has more candidates than its most, take them evenly from the whole ranking."""
    ranked = last.candidates[np.argsort(-last.scores[last.candidates], kind="stable")]
    is_test = ranked >= len(last.labels)
    rows = np.concatenate(
        [
            side[np.linspace(0, len(side) - 1, min(most, len(side))).round().astype(int)]
            for side, most in ((ranked[~is_test], most_train), (ranked[is_test], most_test))
        ]
    )
    return rows[np.argsort(last.concepts[rows], kind="stable")]
