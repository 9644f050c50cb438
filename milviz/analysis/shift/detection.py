"""Did the key instances shift? A test that needs no test labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.stats import betabinom, fisher_exact

from milviz._utils.arrays import Array, Matrix, subsample
from milviz._utils.errors import InputError, check_choice
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, silent
from milviz._utils.threads import own_threads
from milviz.analysis.contrast import Contrast, row_contrast
from milviz.analysis.metrics import Ranking
from milviz.analysis.shift import candidates, verdict
from milviz.analysis.shift.candidates import MAX_COMPARED_BAGS
from milviz.analysis.shift.key_groups import ConceptShares, concept_shares
from milviz.analysis.shift.two_sample import LEAST_UNITS, compare, comparison_rows
from milviz.analysis.shift.verdict import LEAST_TEACHING_BAGS, Shortage
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite, joined
from milviz.data.features import SCALINGS, categorical_columns
from milviz.data.labels import checked_labels, positive_class
from milviz.data.large import shortlist_note, shortlist_size
from milviz.data.order import arranged
from milviz.data.split import Split
from milviz.models.balance import NO_SHIFT, estimate_balance
from milviz.models.miki import MIKI
from milviz.models.miki.checks import check_settings
from milviz.models.support import novelty, units_of

MAX_ROWS = 20_000  # of the background, and of the training rows that a test key is held against
_RATE_LEVEL = 0.01
_LEAST_SURENESS = 0.05  # a new kind of key scores low, and must still count
_ASK_FOR_SHARE = (
    " If you know the share, the test allows for it "
    "(expected_positive_share=, --expected-positive-share)."
)


def _no_rows() -> Array:
    return np.zeros(0, dtype=int)


@dataclass(frozen=True, eq=False)
class Keys:
    """One side's key candidates, at most one a bag.

    Attributes
    ----------
    rows, bags : positions among the side's instances, and among its bags.
    scores, concepts : positiveness, and a position in `ShiftTest.concepts`.
    novelty : the distance to the nearest training instance of another bag or group. 99% of the
        training candidates are at 1 or below.
    n_compared : the bags that could have given a candidate.
    """

    rows: Array = field(default_factory=_no_rows)
    bags: Array = field(default_factory=_no_rows)
    scores: Array = field(default_factory=_no_rows)
    concepts: Array = field(default_factory=_no_rows)
    novelty: Array = field(default_factory=_no_rows)
    n_compared: int = 0


@dataclass(frozen=True, eq=False)
class ShiftTest:
    """What `shift_test` found. A p-value is NaN where there is too little data to tell.

    Attributes
    ----------
    p_value, background_p_value : for no difference between the sides; at least 0.001.
    size, background_size : the distance between the sides, in units of the instances' spread.
    concepts : each sub-concept's share of the candidates, in training and in test.
    differences : the features that differ most, with test as set a and training as set b.
    notes : sentences on subsamples, and on what to bear in mind.
    shortage : why no test could be made, if none was.
    scorer : how well the scorer ranks the held-out training bags.
    is_thin : whether clearly fewer test bags hold a candidate than training leads one to expect.
    """

    p_value: float = np.nan
    background_p_value: float = np.nan
    size: float = np.nan
    background_size: float = np.nan
    train_keys: Keys = field(default_factory=Keys)
    test_keys: Keys = field(default_factory=Keys)
    concepts: ConceptShares = field(
        default_factory=lambda: ConceptShares((), _no_rows(), _no_rows())
    )
    differences: Contrast | None = None
    notes: tuple[str, ...] = ()
    shortage: Shortage | None = None
    scorer: Ranking = field(default_factory=Ranking)
    is_thin: bool = False

    @property
    def sentence(self) -> str:
        """The finding, at the 5% level."""
        if self.shortage:
            return self.shortage.sentence
        background = self.background_p_value, self.background_size
        return verdict.sentence((self.p_value, self.size), background, self.is_thin, self.scorer)

    @property
    def can_tell(self) -> bool:
        """False with too little data, and where the candidates are no better than chance."""
        return not (self.shortage or self.scorer.is_within_chance)

    @property
    def unlike(self) -> Array:
        """Positions in ``test_keys`` of those unlike anything in training, the farthest first."""
        order = np.argsort(-self.test_keys.novelty, kind="stable")
        return order[self.test_keys.novelty[order] > 1]

    def unlike_by_chance(self, train: Bags) -> int:
        """How many are seldom passed where the test keys are drawn as the training keys are."""
        n_units = len(set(units_of(train)[self.train_keys.bags]))
        n_beyond = int((self.train_keys.novelty > 1).mean() * n_units)
        return int(betabinom.ppf(0.99, len(self.test_keys.rows), n_beyond + 1, n_units - n_beyond))


@own_threads()
def shift_test(
    train: BagsLike,
    y: Any,
    test: BagsLike,
    *,
    positive_label: Any = None,
    expected_positive_share: float | None = None,
    scaling: str = "auto",
    categorical: Sequence[int | str] | None = None,
    fill_missing: bool = False,
    random_state: int | None = 0,
    progress: Progress = silent,
) -> ShiftTest:
    """Test whether the key instances, and the background, differ between training and test.

    Half of the training bags teach a scorer. The top instance of each other bag is a key candidate
    if it scores high enough. A kernel two-sample test compares the two sides' candidates, permuting
    bags, or groups where there are any. docs/diagnostics.md has the method and its limits.

    ``y`` holds the training labels; None takes the bags' own. Test labels are never read. The
    training bags are weighted to the test side's class balance, as stated or estimated. Of
    several classes, ``positive_label`` names the one whose keys are tested. The other parameters
    are those of `MIKI`.
    """
    check_choice("scaling", scaling, SCALINGS)
    check_settings(MIKI(expected_positive_share=expected_positive_share))
    seed, train = seed_of(random_state), as_bags(train)
    labels = checked_labels(train, y)
    is_positive = labels == positive_class(train, labels, positive_label)
    coded = categorical_columns(train, categorical)
    check_finite(train, allow_missing=fill_missing)
    try:
        test = as_bags(test).without_labels().conformed_to(train.schema)
        check_finite(test, allow_missing=fill_missing)
    except InputError as error:
        raise InputError(f"Test bags: {error}") from None

    whole, size = (train, test), shortlist_size(train, test)
    ordered = arranged(train, is_positive, size), arranged(test, None, size)
    train, test, is_positive = ordered[0].bags, ordered[1].bags, is_positive[ordered[0].positions]
    taught, held = candidates.halves(train, is_positive, seed)
    if shortage := _too_few(is_positive[taught], units_of(train)[held], test):
        return ShiftTest(shortage=shortage)
    notes = _notes_on_data(*whole, max(len(held), len(test)), len(taught))
    notes += shortlist_note("the test saw only", size, *whole)
    taught = candidates.teaching_sample(taught, is_positive, seed)
    held, tested = (
        subsample(bags, MAX_COMPARED_BAGS, seed) for bags in (held, np.arange(len(test)))
    )

    progress(0.05, "Teaching a scorer on half of the training bags")
    teaching = train[taught]
    compared = replace(joined([train[held], test[tested]]), schema=test.schema)
    options = {"scaling": scaling, "categorical": coded, "fill_missing": fill_missing}
    scores = candidates.score_instances(teaching, is_positive[taught], compared, options, seed)
    keys = candidates.key_rows(teaching, is_positive[taught], compared, scores)

    progress(0.6, "Comparing the key candidates, and the background")
    pooled = joined([compared, teaching])
    rows = comparison_rows(pooled, scores.scaling, coded, fill_missing)
    owners, units = compared.bag_of_instance, units_of(compared)
    weights, sureness = np.ones(len(compared)), np.ones(len(keys))
    if share := expected_positive_share or _other_share(
        compared, is_positive[held], scores.compared
    ):
        usual = is_positive[held].mean() if np.ptp(is_positive[held] * 1) else is_positive.mean()
        weights[: len(held)] = np.where(is_positive[held], share / usual, (1 - share) / (1 - usual))
        # With few positives, a handful of background candidates would weigh as much as the keys.
        sureness = np.maximum((1 + scores.compared[keys]) / 2, _LEAST_SURENESS)
    background = candidates.background_rows(compared, scores.compared, MAX_ROWS, seed)
    of_keys, of_background = (
        compare(rows[part], units[bags], bags >= len(held), seed, weights[bags] * factor)
        for part, bags, factor in (
            (keys, owners[keys], sureness),
            (background, owners[background], 1),
        )
    )
    is_test = owners[keys] >= len(held)
    tops = compared.bag_max(scores.compared)[: len(held)]
    scorer = Ranking.of(is_positive[held].astype(float), tops, units[: len(held)])
    rates = min(weights[owners[keys][~is_test]].sum() / len(held), 1), is_test.sum() / len(tested)
    is_thin, on_rate = _change_of_rate(rates, np.split(units, [len(held)]))
    if on_rate and not scorer.is_within_chance:
        notes += (on_rate if share else on_rate + _ASK_FOR_SHARE,)
    if np.isnan(of_keys[0]):
        shortage = Shortage("candidates", int((~is_test).sum()), int(is_test.sum()))
        return ShiftTest(
            np.nan, of_background[0], np.nan, of_background[1], notes=notes, shortage=shortage
        )

    progress(0.85, "Describing the difference")
    bags = np.concatenate([held, tested])[owners[keys]]
    starts = np.concatenate([train.offsets[held], test.offsets[tested]])[owners[keys]]
    originals = starts + keys - compared.offsets[owners[keys]]
    split, in_split = Split(train, test), originals + is_test * train.n_instances
    shares, concepts = concept_shares(split, in_split, rows[keys], seed)
    taught_keys = compared.n_instances + teaching.bag_argmax(scores.teaching)
    novelties = _novelties(rows, pooled, range(len(held), len(compared)), keys, taught_keys, seed)
    kept = scores.compared[keys]
    train_keys, test_keys = (
        Keys(
            own.rows[originals[on]],
            own.positions[bags[on]],
            kept[on],
            concepts[on],
            novelties[on],
            n,
        )
        for on, n, own in zip((~is_test, is_test), (len(held), len(tested)), ordered, strict=True)
    )
    return ShiftTest(
        p_value=of_keys[0],
        background_p_value=of_background[0],
        size=of_keys[1],
        background_size=of_background[1],
        train_keys=train_keys,
        test_keys=test_keys,
        concepts=shares,
        differences=row_contrast(split, in_split[is_test], in_split[~is_test]),
        notes=notes,
        scorer=scorer,
        is_thin=is_thin,
    )


def _other_share(compared: Bags, is_positive: Array, scores: Array) -> float | None:
    """The test side's share of positive bags, where it can be told and is not training's."""
    if len(set(is_positive)) < 2:
        return None
    train, test = np.split(compared.bag_max(scores), [len(is_positive)])
    ours, theirs = (len(set(side)) for side in np.split(units_of(compared), [len(is_positive)]))
    found = estimate_balance(train, is_positive, test, NO_SHIFT, (ours, theirs))
    return (
        found.share if found.can_tell and not found.low < is_positive.mean() < found.high else None
    )


def _too_few(taught_positive: Array, held_units: Array, test: Bags) -> Shortage | None:
    if min(taught_positive.sum(), (~taught_positive).sum()) < LEAST_TEACHING_BAGS:
        return Shortage("teaching bags")
    n_held, n_test = len(set(held_units)), len(set(units_of(test)))
    return Shortage("bags", n_held, n_test) if min(n_held, n_test) < LEAST_UNITS else None


def _novelties(
    rows: Matrix, pooled: Bags, test_bags: range, keys: Array, taught_keys: Array, seed: int
) -> Array:
    """A subsample of the training rows keeps their likely keys, or no key would have a match."""
    is_test = np.isin(pooled.bag_of_instance, test_bags)
    own = keys[~is_test[keys]]
    sample = subsample(np.flatnonzero(~is_test), MAX_ROWS, seed)
    reference = np.unique(np.concatenate([sample, own, taught_keys]))
    units = units_of(pooled)[pooled.bag_of_instance[reference]]
    test_rows = rows[keys[is_test[keys]]]
    return np.concatenate(
        novelty(rows[reference], units, np.searchsorted(reference, own), test_rows)
    )


def _notes_on_data(train: Bags, test: Bags, n_compared: int, n_taught: int) -> tuple[str, ...]:
    notes = []
    if n_taught > candidates.MAX_TEACHING_BAGS:
        notes.append(f"A random {candidates.MAX_TEACHING_BAGS:,} training bags taught the scorer.")
    if n_compared > MAX_COMPARED_BAGS:
        notes.append(f"At most {MAX_COMPARED_BAGS:,} bags a side were compared, chosen at random.")
    ours, theirs = (set() if bags.groups is None else set(bags.groups) for bags in (train, test))
    if shared := ours & theirs:
        notes.append(
            f"Groups on both sides ({len(shared):,}) were treated as unrelated, so the "
            "p-values are approximate."
        )
    return tuple(notes)


def _change_of_rate(rates: tuple[float, float], units: list[Array]) -> tuple[bool, str]:
    """Whether clearly fewer test bags hold a candidate, and a note on a change either way.

    Each argument has training's, then test's. A group of bags counts once.
    """
    (ours, theirs), sizes = rates, np.array([len(set(side)) for side in units])
    holding = np.round(sizes * rates).astype(int)
    if fisher_exact([holding, sizes - holding]).pvalue > _RATE_LEVEL:
        return False, ""
    cause = (
        "Test may have fewer positive bags, or keys that are harder to recognise."
        if theirs < ours
        else "Test may have more positive bags, which by itself is no shift of keys."
    )
    return bool(theirs < ours), (
        f"{theirs:.0%} of test bags hold a key candidate, where training leads one to expect "
        f"{ours:.0%}. {cause}"
    )
