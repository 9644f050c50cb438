"""What two sides have in common: copies of a bag, and groups."""

from dataclasses import replace

import numpy as np

from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.data.labels import class_names
from milviz.data.order import has_copy_in, with_copies_grouped
from milviz.data.split import Split


def kept_apart(train: Bags, test: Bags, *, by_group: bool) -> Split:
    """Training gives up its copies of test bags and, if ``by_group``, the test bags' groups.

    Otherwise the user put those groups on both sides, as for later visits of the same patients.
    """
    shared = {"the same instances as": (has_copy_in(train, test), True)}
    if train.groups is not None and test.groups is not None:
        shared["the same group as"] = np.isin(train.groups, test.groups), by_group
    labels, kept, notes = class_names(train), np.ones(len(train), dtype=bool), []
    for how, (is_shared, must_leave) in shared.items():
        if not len(ids := train.ids[is_shared & kept]):
            continue
        said = f"{counted(len(ids), 'training bag')} with {how} a test bag, such as {min(ids)!r}"
        if must_leave and len(set(labels[kept & ~is_shared])) > 1:
            kept &= ~is_shared
            notes.append(f"So as not to flatter its test scores, a run leaves out {said}.")
        else:  # as where the training file is also given as the test file
            notes.append(f"The test scores are flattered by {said}.")
    return Split(train if kept.all() else train[kept], test, notes=tuple(notes))


def overlap_notes(bags: Bags) -> tuple[str, ...]:
    """On the two sides of a file's own split."""
    if bags.is_test is None or not 0 < bags.is_test.sum() < len(bags):
        return ()
    return kept_apart(bags[~bags.is_test], bags[bags.is_test], by_group=False).notes


def grouping_copies(split: Split) -> Split:
    """So that every fold and interval counts a bag and its copies once."""
    return replace(
        split, train=with_copies_grouped(split.train), test=with_copies_grouped(split.test)
    )
