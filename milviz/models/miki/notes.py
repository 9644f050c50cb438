"""What the user should know about the data of a fit."""

from collections.abc import Iterator

import numpy as np

from milviz._utils.arrays import Array, to_dense
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.models.miki.embedding import capped
from milviz.models.support import outside_sentence, support

LONE_GROUP = (
    "All training bags of one class are in one group, so the inner folds had to split groups, and "
    "the probabilities may be too sure for a new group."
)


def notes_on(
    sides: list[Bags],
    both: Bags,
    embedding: Array,
    distances: Array,
    max_landmarks: int,
    limit: float | None,
) -> Iterator[str]:
    """``both`` holds the sides in the feature space, whose values end at ``limit``."""
    if len(sides) > 1 and (
        outside := outside_sentence(support(capped(embedding), sides[0], distances), *sides)
    ):
        yield outside
    if limit:
        highest, lowest = (
            to_dense(end(axis=1)) for end in (both.instances.max, both.instances.min)
        )
        if count := np.count_nonzero(np.maximum(highest, -lowest) >= limit):
            yield (
                "Values far outside the training range were cut back to twice its reach, in "
                f"{counted(int(count), 'test instance')}."
            )
    if both.n_instances > max_landmarks:
        yield (
            f"The instance model used low-rank features: {max_landmarks:,} landmarks for "
            f"{both.n_instances:,} instances."
        )
