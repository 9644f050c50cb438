"""Split one set of labelled bags so that the mix of sub-concepts differs between the sides."""

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.data.labels import checked_outcomes, needs_classes
from milviz.data.large import shortlist_size
from milviz.data.order import arranged
from milviz.data.outcomes import strata as strata_of
from milviz.data.split import Shift, Split, as_shares, whole_counts
from milviz.experiment.concepts import column_concepts, found_concepts

_LEAST_SHARE = 0.15  # by default, of each sub-concept's bags, on either side
_TOLERANCE = 0.05
_TRAIN, _TEST, _UNUSED = 0, 1, 2


def concepts_for(bags: Bags, is_positive: Array, shift: Shift) -> tuple[tuple[str, ...], Array]:
    """The sub-concepts' names, and each bag's position among them (−1 for a negative bag)."""
    if min(is_positive.sum(), (~is_positive).sum()) < 2:
        raise InputError("A split needs at least two positive and two negative bags.")
    if shift.by is None:
        return found_concepts(bags, is_positive, shift.n_concepts)
    return column_concepts(bags, is_positive, shift.by)


def default_mixes(counts: Array, test_share: float) -> tuple[Array, Array]:
    """A strong shift that still uses every bag: the later sub-concepts go mostly to test."""
    if not 0 < test_share < 1:
        raise InputError("The test side needs a share of the bags above 0 and below 1.")
    least = min(_LEAST_SHARE, test_share, 1 - test_share)
    in_test = least * counts
    for concept in reversed(range(len(counts))):
        wanted = test_share * counts.sum() - in_test.sum()
        in_test[concept] += min(wanted, (1 - 2 * least) * counts[concept])
    return (counts - in_test) / (counts - in_test).sum(), in_test / in_test.sum()


def split_bags(bags: Bags, names: tuple[str, ...], concepts: Array, shift: Shift) -> Split:
    """No bag, copy or group is on both sides. Bags that a mix has no room for are left out."""
    strata = np.where(concepts < 0, len(names), concepts)
    counts = np.bincount(strata, minlength=len(names) + 1)
    wanted = _wanted_shares(counts, shift)
    ordered = arranged(bags, strata, shortlist_size(bags))
    groups, quotas = ordered.bags.groups, _quotas(counts, wanted)
    train, test = map(ordered.restored, assigned(strata[ordered.positions], groups, quotas, shift))
    if len(set(concepts[train] >= 0)) < 2 or not test.any():
        remedy = "Bring the share of test bags nearer to a half"
        remedy += "" if shift.is_plain else ", weaken the shift, or change the mix"
        whole = "" if groups is None else f" The bags form {counted(len(set(groups)), 'group')}."
        raise InputError(
            "This split leaves the training side without both classes, or the test side empty."
            f"{whole} {remedy}."
        )
    made = np.array([np.bincount(strata[side], minlength=len(counts)) for side in (train, test)])
    notes = []
    if misses := _misses(made, wanted, () if shift.is_plain else names):
        cause = "There are few bags" if groups is None else "Each group stays whole"
        notes.append(f"{cause}, so the split made is not the one asked for: {'; '.join(misses)}.")
    notes += unused_notes(train, test)
    return Split(
        bags[train], bags[test], names, concepts[train], concepts[test], notes=tuple(notes)
    )


def split_outcome(bags: Bags, shift: Shift) -> Split:
    """At random, with low and high values in proportion. A shift is made among positive bags."""
    if not shift.is_plain:
        raise InputError(f"A shift was asked for. {needs_classes(str(bags.outcome))}")
    codes = strata_of(checked_outcomes(bags, None))
    counts, ordered = np.bincount(codes), arranged(bags, codes, shortlist_size(bags))
    in_test = whole_counts(counts / len(bags), round(shift.test_share * len(bags)))
    quotas = np.array([counts - in_test, in_test])
    sides = assigned(codes[ordered.positions], ordered.bags.groups, quotas, shift)
    train, test = map(ordered.restored, sides)
    if train.sum() < 2 or not test.any():
        raise InputError(
            "This split leaves one side with too few bags. Bring the share of test bags nearer to "
            "a half, or add bags of other groups."
        )
    return Split(bags[train], bags[test])


def unused_notes(train: Array, test: Array) -> list[str]:
    unused = int((~train & ~test).sum())
    said = f"To reach the mix, the split leaves out {unused:,} of {len(train):,} bags."
    return [said] if unused else []


def _misses(made: Array, wanted: Array, names: tuple[str, ...]) -> list[str]:
    """The shares that differ from those asked for by more than rounding usually does."""
    told = names[:1] if len(names) == 2 else names  # one of two shares implies the other

    def shares(table: Array) -> dict[str, float]:
        found = {"the test side has {} of the bags": table[1].sum() / table.sum()}
        for side, row in zip(("training", "test"), table, strict=True):
            positives = row[:-1].sum()
            found[f"{{}} of the {side} bags are positive"] = positives / row.sum()
            for name, count in zip(told, row, strict=False):
                found[f"{{}} of the positive {side} bags are {name}"] = count / (
                    positives or np.nan
                )
        return found

    asked = shares(wanted)
    return [
        phrase.replace("{}", f"{share:.0%} (not {asked[phrase]:.0%})", 1)
        for phrase, share in shares(made).items()
        if abs(share - asked[phrase]) > _TOLERANCE
    ]


def _wanted_shares(counts: Array, shift: Shift) -> Array:
    """(2, strata): each side's share of all bags, by sub-concept and then for the negatives."""
    positives = counts[:-1]
    defaults = default_mixes(positives.astype(float), shift.test_share)
    train_mix, test_mix = (
        default if asked is None else as_shares(asked, len(positives), side)
        for asked, default, side in zip(
            (shift.train_mix, shift.test_mix), defaults, ("training", "test"), strict=True
        )
    )
    natural = as_shares(positives * (train_mix > 0), len(positives), "training")
    balance = positives.sum() / counts.sum()
    return np.array(
        [
            size * np.append(share * shift.between(natural, mix), 1 - share)
            for size, share, mix in (
                (1 - shift.test_share, balance, train_mix),
                (shift.test_share, shift.positive_share_in_test(balance), test_mix),
            )
        ]
    )


def _quotas(counts: Array, wanted: Array) -> Array:
    """The most whole bags that stand in the wanted shares."""
    needed = wanted.sum(axis=0)
    total = (counts[needed > 0] / needed[needed > 0]).min()
    used = np.minimum(np.round(total * needed), counts)
    share_in_test = np.divide(wanted[1], needed, out=np.zeros(len(needed)), where=needed > 0)
    exact = used * share_in_test
    # Positives are rounded together, so that rounding does not tilt the class balance.
    n_positive = round(exact[:-1].sum())
    in_test = np.append(whole_counts(exact[:-1] / max(exact[:-1].sum(), 1e-12), n_positive), 0)
    in_test[-1] = round(exact[-1])
    in_test = np.minimum(in_test, used)
    return np.array([used - in_test, in_test])


def assigned(
    strata: Array, groups: Array | None, quotas: Array, shift: Shift
) -> tuple[Array, Array]:
    """Which bags are for training, and which for test.

    Each group, in random order, goes to the side whose quotas it brings closest.
    """
    unit_of = (
        np.arange(len(strata)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )
    contents = np.zeros((unit_of.max() + 1, quotas.shape[1]))
    np.add.at(contents, (unit_of, strata), 1)
    room = quotas.astype(float)
    side_of = np.full(len(contents), _UNUSED)
    for unit in np.random.default_rng(shift.seed).permutation(len(contents)):
        content = contents[unit]
        gains = (2 * room - content) @ content
        if not shift.is_plain:
            gains[(quotas == 0) @ content > 0] = -np.inf
        # A group that overfills a quota a little is still worth keeping.
        if shift.is_plain or gains.max() > -(content @ content) + 1e-9:
            side_of[unit] = gains.argmax()
            room[side_of[unit]] -= content
    return side_of[unit_of] == _TRAIN, side_of[unit_of] == _TEST
