"""Split bags of several classes: each class in proportion, and with a shift inside each."""

from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.data.classes import REMEDY
from milviz.data.large import shortlist_size
from milviz.data.order import arranged
from milviz.data.split import Shift, Split, as_shares, whole_counts
from milviz.experiment.concepts import column_concepts, found_concepts
from milviz.experiment.splitting import assigned, default_mixes, unused_notes


def concepts_of_classes(bags: Bags, background: Any, shift: Shift) -> tuple[tuple[str, ...], Array]:
    """As `concepts_for`. Clusters are found within each class, whose largest is its first."""
    labels = np.asarray(bags.labels)
    if shift.by is not None:
        return column_concepts(bags, labels != background, shift.by)
    key_classes = [name for name in np.unique(labels) if name != background]
    found = [found_concepts(bags, labels == name, shift.n_concepts) for name in key_classes]
    names, concepts = zip(*found, strict=True)
    return max(names, key=len), np.max(concepts, axis=0)


def split_classes(
    bags: Bags, background: Any, names: tuple[str, ...], concepts: Array, shift: Shift
) -> Split:
    """As `split_bags`, with the mixes applied within every class but the background."""
    classes, codes = np.unique_inverse(np.asarray(bags.labels))
    strata = codes * len(names) + concepts.clip(0)
    counts = np.bincount(strata, minlength=len(classes) * len(names)).reshape(len(classes), -1)
    natural = counts.sum(axis=1) / len(bags)
    in_test = shift.between(natural, class_shares(bags, background, shift))
    wanted = np.array([(1 - shift.test_share) * natural, shift.test_share * in_test])
    ordered = arranged(bags, strata, shortlist_size(bags))
    quotas = _quotas(counts, wanted, classes == background, shift).reshape(2, -1)
    train, test = map(
        ordered.restored, assigned(strata[ordered.positions], ordered.bags.groups, quotas, shift)
    )
    if len(set(codes[train])) < 2 or not test.any():
        raise InputError(
            "This split leaves the training side without two classes, or the test side empty. "
            "Bring the share of test bags nearer to a half, or weaken the shift."
        )
    units = np.arange(len(bags)) if ordered.bags.groups is None else ordered.bags.groups
    notes = [
        f"Class {str(name)!r} is too small to split: it is a single bag or group. {REMEDY}"
        for name in classes
        if len(set(units[ordered.bags.labels == name])) == 1
    ]
    notes += unused_notes(train, test)
    return Split(
        bags[train], bags[test], names, concepts[train], concepts[test], notes=tuple(notes)
    )


def class_shares(bags: Bags, background: Any, shift: Shift) -> Array:
    """Each class's share of the test side, at full strength."""
    classes, sizes = np.unique_counts(np.asarray(bags.labels))
    if shift.test_class_mix is not None:
        return as_shares(shift.test_class_mix, len(classes), "test class", "class")
    if (share := shift.test_positive_share) is None:
        return sizes / len(bags)
    if background is None:
        raise InputError(
            f"No class of {listing(classes)} is the background, so there is no share of positive "
            "bags. Give each class's share instead (test_class_mix)."
        )
    keyed = sizes * (classes != background)
    return np.where(classes == background, 1 - share, share * keyed / keyed.sum())


def _quotas(counts: Array, wanted: Array, is_background: Array, shift: Shift) -> Array:
    """(2, classes, sub-concepts) whole bags. A rare sub-concept costs only its own class bags.

    ``wanted`` is (2, classes): each side's share of all bags.
    """
    if not 0 < shift.test_share < 1:
        raise InputError("The test side needs a share of the bags above 0 and below 1.")
    needed = wanted.sum(axis=0)
    sizes = needed * (counts.sum(axis=1) / needed).min()
    quotas = []
    for own, size, sides, is_plain in zip(
        counts, sizes, (wanted / needed).T, is_background, strict=True
    ):
        shares = sides[:, None] * (own / own.sum() if is_plain else _mixes(own, sides[1], shift))
        both = shares.sum(axis=0)
        size = max(1, round(min(size, (own[both > 0] / both[both > 0]).min())))
        used = np.minimum(whole_counts(both, size), own)
        n_test = min(max(round(size * sides[1]), int(sides[1] > 0)), size - 1)
        test = np.minimum(whole_counts(shares[1] / (sides[1] or 1), n_test), used)
        quotas.append([used - test, test])
    return np.swapaxes(quotas, 0, 1)


def _mixes(counts: Array, test_share: float, shift: Shift) -> Array:
    """(2, sub-concepts) within one class. A mix counts only among those that the class has."""
    mixes = np.array(default_mixes(counts.astype(float), test_share or shift.test_share))
    for mix, asked, side in zip(
        mixes, (shift.train_mix, shift.test_mix), ("training", "test"), strict=True
    ):
        if asked is not None and (own := as_shares(asked, len(counts), side) * (counts > 0)).any():
            mix[:] = own / own.sum()
    natural = counts * (mixes[0] > 0)
    return shift.between(natural / natural.sum(), mixes)
