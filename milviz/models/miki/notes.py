"""What the user should know about a fit."""

from collections.abc import Iterator

import numpy as np

from milviz._utils.arrays import to_dense
from milviz._utils.words import counted
from milviz.data.large import shortlist_note
from milviz.models.miki.kernel_machine import MAX_HINGE_ROWS
from milviz.models.miki.steps import Steps
from milviz.models.support import capped, outside_sentence, support


def notes_on(steps: Steps) -> Iterator[str]:
    miki, sides, learner = steps.miki, steps.sides, steps.learner
    if sides.has_lone_group:
        yield (
            "All training bags of one class are in one group, so the inner folds had to split "
            "groups, and the probabilities may be too sure for a new group."
        )
    if miki.balance_ and not (miki.balance_.can_tell or miki.expected_positive_share):
        yield (
            "The share of positive test bags cannot be told, so MIKI adapts less and keeps "
            "training's threshold. If you know the share, and have two classes, state it "
            "(expected_positive_share=, --expected-positive-share)."
        )
    if steps.adapts:
        distances = miki.test_distances_[sides.positions[sides.n_train :] - sides.n_train]
        found = support(capped(steps.embedding), sides.listed[0], distances)
        yield from filter(None, [outside_sentence(found, *sides.listed)])
    rows = learner.bags.instances
    if limit := miki.space_.limit:
        highest, lowest = (to_dense(end(axis=1)) for end in (rows.max, rows.min))
        if count := np.count_nonzero(np.maximum(highest, -lowest) >= limit):
            yield (
                "Values far outside the training range were cut back to twice its reach, in "
                f"{counted(int(count), 'test instance')}."
            )
    if rows.shape[0] > learner.map.rank:
        yield (
            f"The instance model used low-rank features: {learner.map.rank:,} landmarks for "
            f"{rows.shape[0]:,} instances."
        )
    yield from shortlist_note(
        "MIKI scored every instance, but learnt from", sides.learnt_size, *sides.whole
    )
    if learner.contrast:
        yield "Keys were sought along directions in which only positive and test bags vary."
    yield from steps.weigher.notes.values()
    if miki.published and learner.n_train > MAX_HINGE_ROWS:
        yield (
            f"With over {MAX_HINGE_ROWS:,} training instances, the published instance model "
            "minimised the squared hinge loss with C = 1, as the hinge loss would take too long."
        )
    if not steps.calibration.folds:
        yield (
            "Too few bags of one class could be held out to calibrate the probabilities, so they "
            "may be too sure."
        )
