"""Bags of three or more classes: as two classes, in folds, and what is amiss with some class."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import listing
from milviz._utils.folds import spread_over_folds
from milviz._utils.words import counted
from milviz.data.bags import Bags, tidy_labels
from milviz.data.labels import labels_of
from milviz.data.large import shortlist_size
from milviz.data.order import arranged

REST = "other classes"
LEAST_BAGS = 5  # of a class in training; with fewer, no method can check what it learnt
REMEDY = "Add bags of it, give them another class's label, or leave them out."


def class_codes(bags: Bags, classes: list[Any]) -> Array:
    """Each bag's position among the classes; −1 for no label, and for that of another class."""
    known = {key: i for i, name in enumerate(classes) for key in (name, str(name))}
    return np.array([known.get(label, known.get(str(label), -1)) for label in labels_of(bags)])


def against_rest(bags: Bags, name: Any, background: Any) -> tuple[Bags, str]:
    """The bags labelled as one class or `REST`, and which of the two is positive.

    The background has no keys, so there the rest is. Keys of a negative class are no keys here.
    """
    positive = REST if name == background else str(name)
    if bags.labels is None:
        return bags, positive
    labels = np.where(class_codes(bags, [name]) == 0, str(name), REST).astype(object)
    labels[pd.isna(bags.labels)] = None
    keys = bags.instance_labels
    if keys is not None:
        keys = keys & (labels == positive)[bags.bag_of_instance]
    return replace(bags, labels=tidy_labels(labels), instance_labels=keys), positive


def class_folds(bags: Bags, n_folds: int, seed: int) -> list[tuple[Array, Array]]:
    """As `folds_of`, but a rare class costs the others no fold.

    A class that lies within one fold is never held out, so that every fit knows every class.
    """
    ordered, at, _ = arranged(bags, bags.labels, shortlist_size(bags))
    codes = np.unique_inverse(np.asarray(ordered.labels))[1]
    folds = spread_over_folds(codes, ordered.groups, n_folds, seed)
    stays = pd.Series(folds).groupby(codes).transform("nunique").to_numpy() == 1
    if ordered.groups is not None:
        stays = np.isin(ordered.groups, ordered.groups[stays])
    helds = [(folds == fold) & ~stays for fold in range(n_folds)]
    return [(at[~held], at[held]) for held in helds if held.any()]


def small_class_notes(train: Bags) -> list[str]:
    counts = pd.Series(labels_of(train)).value_counts().sort_index()
    return [
        f"Class {str(name)!r} has only {counted(count, 'training bag')}, too few to learn it "
        f"from or to judge it by: that takes {LEAST_BAGS}. {REMEDY}"
        for name, count in counts[counts < LEAST_BAGS].items()
    ]


def unseen_class_notes(test: Bags, classes: list[Any]) -> list[str]:
    """Empty unless some test bags are of none of the training ``classes``."""
    labels = labels_of(test)
    unseen = labels[(class_codes(test, classes) < 0) & pd.notna(labels)]
    if not len(unseen):
        return []
    return [
        f"Training has no bag of {listing(sorted(set(map(str, unseen))))}, the label of "
        f"{counted(len(unseen), 'test bag')}, so no method can predict it. If it is a misspelling, "
        "correct it; if it is a class, add training bags of it."
    ]
