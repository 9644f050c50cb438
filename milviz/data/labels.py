"""Bag labels as users give them, and which of them is positive."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags, tidy_labels
from milviz.data.outcomes import Cut, are_measured, as_numbers

_STRAY_KEYS = 0.2  # a class's share of bags with keys, against the highest share
# Whole labels, and then words anywhere in a label.
_POSITIVE = re.compile(r"\+|\+?1|p|t|y|.+\+")
_NEGATIVE = re.compile(r"-|-1|0|n|f|.+-")
_POSITIVE_WORDS = re.compile(
    r"pos|positive?|true|yes|case|tumou?rs?|malignant|abnormal|cancer\w*|\w*carcinoma|lesion|sick|ill"
    r"|metasta\w+|diseased?|invasive|infected|defect\w*|fault\w*|anomal\w+|toxic|active|present"
    r"|mutant|mutated|msih?|spam|fraud\w*|ja|oui|s[ií]|да|是|阳性|陽性"
)
_NEGATIVE_WORDS = re.compile(
    r"neg|negative?|false|no|not|non|none|other|rest|normal|healthy|benign|control|background|free"
    r"|inactive|absent|without|harmless|good|ok|clean|stable|wild\w*|wt|mss|nein|нет|否|阴性|陰性"
)


def checked_labels(bags: Bags, y: Any) -> Array:
    """One label for each bag, of at least two classes. ``y=None`` takes the bags' own."""
    if holds_outcome(bags, y):
        raise InputError(needs_classes(bags.outcome or "the label"))
    labels = _one_for_each(bags, y)
    if len(np.unique(labels)) < 2:
        raise InputError(
            f"There is one class only: every bag, from bag {bags.ids[0]} on, is labelled "
            f"{str(labels[0])!r}. Learning needs bags of two classes."
        )
    return labels


def needs_classes(outcome: str) -> str:
    return (
        f"This needs classes, and {outcome!r} is a continuous outcome. Cut it in two, at a value "
        "of your choice (positive=, --positive)."
    )


def holds_outcome(bags: Bags, y: Any) -> bool:
    """By what the bags say of their own labels. Other labels are judged by their values."""
    if y is None or np.array_equal(y, bags.labels):  # type: ignore[arg-type]
        return bags.outcome is not None
    return np.ndim(y) == 1 and are_measured(y)


def checked_outcomes(bags: Bags, y: Any) -> Array:
    """One number for each bag, and not the same for all."""
    values = outcomes_of(replace(bags, labels=_one_for_each(bags, y)))
    if np.ptp(values) == 0:
        raise InputError(
            f"Every training bag has the outcome {values[0]:g}: nothing can be learnt."
        )
    return values


def _one_for_each(bags: Bags, y: Any) -> Array:
    if y is None:
        y = bags.labels
    if y is None:
        raise InputError("The training bags have no labels.")
    given = np.asarray(y, dtype=None if hasattr(y, "dtype") else object)
    if given.shape != (len(bags),):
        raise InputError(
            f"{len(bags):,} bags need {len(bags):,} labels, but the labels have shape "
            f"{given.shape}."
        )
    values = given.tolist()
    for name, label in zip(bags.ids, values, strict=True):
        if is_absent(label):
            raise InputError(f"Bag {name} has no label.")
    if len({isinstance(label, str) for label in values}) > 1:
        raise InputError(f"The labels mix text and numbers: {listing(dict.fromkeys(values))}.")
    return np.array(values) if given.dtype == object else given


def outcomes_of(bags: Bags) -> Array:
    """Each bag's label as a number, and NaN where it has none."""
    labels = labels_of(bags)
    numbers = as_numbers(labels)
    for i in np.flatnonzero(~np.isfinite(numbers) & pd.notna(labels))[:1]:
        raise InputError(f"The outcome of bag {bags.ids[i]} is {str(labels[i])!r}, not a number.")
    return numbers


def measuring(bags: Bags, outcome: str) -> Bags:
    """The same bags, with their labels as that outcome."""
    numbers = outcomes_of(bags)
    labels = tidy_labels(np.where(np.isnan(numbers), np.array(None), numbers))
    return replace(bags, labels=labels, outcome=outcome)


def with_cut(bags: Bags, cut: Cut) -> Bags:
    """The same bags in two classes, which are named as the cut and its opposite are."""
    names = np.array([str(cut.opposite), str(cut), None])
    if set(labels_of(bags)) <= set(names):
        return replace(bags, outcome=None)
    values = outcomes_of(bags)
    labels = names[np.where(np.isnan(values), 2, cut.holds(values))]
    return replace(bags, labels=tidy_labels(labels), outcome=None)


def is_absent(label: Any) -> bool:
    return label is None or str(type(label).__name__) == "NAType" or label != label


def _leaning(label: Any, other: Any) -> int:
    """1 if a label's wording is that of a finding, -1 if that of none, and else 0."""
    if not isinstance(label, str):
        return 1 if label > 0 else -1
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower())
    text, other = label.strip().lower(), other.strip().lower()
    if _NEGATIVE.fullmatch(text) or any(map(_NEGATIVE_WORDS.fullmatch, words)):
        return -1
    if _POSITIVE.fullmatch(text) or any(map(_POSITIVE_WORDS.fullmatch, words)):
        return 1
    is_denial = text in (f"non{other}", f"in{other}", f"un{other}")
    return -1 if is_denial and not _NEGATIVE_WORDS.fullmatch(other) else 0


def guess_positive(classes: Array) -> Any:
    """The positive one of two sorted classes: by its wording, or else the later one."""
    first, second = classes.tolist()
    return classes[0] if _leaning(first, second) > _leaning(second, first) else classes[1]


def is_positive_evident(classes: Array) -> bool:
    """Whether the wording of two classes tells which is positive."""
    first, second = classes.tolist()
    return _leaning(first, second) != _leaning(second, first)


def classes_with_keys(bags: Bags, labels: Array) -> list[Any]:
    """The classes that the instance labels mark keys in, unless that is all of them.

    A few stray marks do not count. A bag whose label is None has no say.
    """
    if bags.instance_labels is None:
        return []
    shares = pd.Series(bags.bag_max(bags.instance_labels)).groupby(labels).mean()
    marked = shares.index[shares > _STRAY_KEYS * shares.max()].tolist()
    return marked if len(marked) < len(shares) else []


def usual_positive(bags: Bags, labels: Array) -> list[Any]:
    """Of two classes, the one that holds the keys, or else by the wording. Of more, none."""
    if len(classes := np.unique(labels)) > 2:
        return []
    marked = classes_with_keys(bags, labels)
    return [find_class(classes, marked[0] if marked else guess_positive(classes))]


def labels_of(bags: Bags) -> Array:
    """Each bag's label, or None. Numbers stay numbers, so that −1 is not escaped in a CSV."""
    return np.full(len(bags), None) if bags.labels is None else bags.labels.astype(object)


def training_labels(bags: Bags) -> Array:
    """Each bag's label, but None on the test side of the file's own split."""
    labels = labels_of(bags)
    if bags.is_test is not None and not bags.is_test.all():
        labels[bags.is_test] = None
    return labels


def positive_note(bags: Bags) -> str | None:
    """Which class is positive unless the user chooses, and why."""
    if bags.outcome:
        return (
            f"{bags.outcome!r} is a continuous outcome, so runs predict its value. To have two "
            "classes, cut it (positive=, --positive)."
        )
    labels = training_labels(bags)
    classes = np.array(sorted(set(labels) - {None}))
    if len(classes) != 2:
        return None
    if marked := classes_with_keys(bags, labels):
        return f"The positive class is {listing(marked)}, since its bags hold the key instances."
    said = f"The positive class is {str(guess_positive(classes))!r}"
    if is_positive_evident(classes):
        return f"{said}, going by its name."
    return (
        f"{said}, only because it sorts last. Nothing tells whether it or {str(classes[0])!r} "
        "marks the bags that hold key instances, so choose (positive=, --positive)."
    )


def find_class(classes: Array, name: Any) -> Any:
    """The class that ``name`` means, be it the label itself or its text."""
    for label in classes.tolist():
        if label == name or str(label) == str(name):
            return label
    raise InputError(f"The positive class {name!r} is not among the labels: {listing(classes)}.")


def positive_class(bags: Bags, labels: Array, named: Any = None) -> Any:
    """The one named, or else the usual one of two."""
    classes = np.unique(labels)
    if named is not None:
        return find_class(classes, named)
    if len(classes) != 2:
        raise InputError(
            f"There are {len(classes)} classes: {listing(classes)}. Name the one whose keys are "
            "meant (positive_label=)."
        )
    return usual_positive(bags, labels)[0]


def truth_of(bags: Bags, classes: Array, positive: Any) -> Array:
    """1 for a positive bag, 0 for a negative one, and NaN for no label or a further class.

    Strange labels are refused where they seem to stand in place of the classes, not beside them.
    """
    if bags.labels is None:
        return np.full(len(bags), np.nan)
    known: dict[Any, float] = {None: np.nan}
    for label in classes.tolist():
        known[label] = known[str(label)] = float(label == positive)
    labels = [label if label in known else str(label) for label in bags.labels.tolist()]
    strange = sorted({label for label in labels if label not in known})
    present = {str(label) for label in labels if label is not None and label in known}
    if strange and len(present) < (2 if len(classes) == 2 else 1):
        raise InputError(
            f"The test labels {listing(strange)} are not among the training labels, "
            f"{listing(classes)}."
        )
    return np.array([known.get(label, np.nan) for label in labels])


def class_names(bags: Bags) -> Array:
    """Each bag's label, as text to show."""
    return np.array(["no label" if label is None else str(label) for label in labels_of(bags)])
