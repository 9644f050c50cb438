"""Are MIKI's key instances needed by their bags, steady across seeds, and truly keys?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from milviz._utils.arrays import Array, subsample
from milviz._utils.errors import check_count
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import counted, two_places
from milviz.analysis.instance_scores import measured_truth, ranking_inside
from milviz.data.bags import Bags, offsets_of
from milviz.experiment.run import Run

MAX_KEYS = 1000  # a side
N_SEEDS = 10
STEADY = 0.8  # of the seeds
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class KeyCheck:
    """``keys`` has a row for each key candidate of the last round, or a random 1,000 a side.

    Its columns: ``side``; ``row``, among all instances of the run; ``bag`` and ``place``, as
    positions; ``positiveness``; the bag's ``score``; its score ``without_key``, and the ``drop``
    between them; and its score ``without_other``, an instance that is no candidate. These are NaN
    where nothing would be left to score, or to take.
    """

    sentence: str
    keys: pd.DataFrame
    n_candidates: int


@dataclass(frozen=True, eq=False)
class Stability:
    """``times`` is, for each instance of the run, how many of the other seeds chose it as a key."""

    sentence: str
    times: Array
    n_seeds: int


@dataclass(frozen=True)
class Quality:
    """One side against its instance labels. NaN where a figure is undefined.

    In training only positive bags count: MIKI was told that the others hold no key.
    """

    side: str
    auc: float  # inside positive bags
    precision: float  # the share of this side's prototypes that are true keys
    n_prototypes: int
    key_share: float  # of the instances that count: the precision of a blind choice


def check_keys(run: Run, progress: Progress = silent) -> KeyCheck:
    """Score each key's bag again without it. The model stays as it was fitted."""
    candidates = run.rounds[-1].candidates
    is_candidate = np.isin(np.arange(len(run.positiveness)), candidates)
    frames = []
    for number, (side, bags) in enumerate(run.split.sides.items()):
        is_key = run.on_side(side, is_candidate)
        # The score of a test bag that was answered about is partly the answer itself.
        is_free = run.on_side(side, run.is_measured) | (side == "training")
        rows = subsample(np.flatnonzero(is_key & is_free), MAX_KEYS, seed=0)
        owners = bags.bag_of_instance[rows]
        others = bags.bag_argmax(np.random.default_rng(0).random(bags.n_instances) - is_key)[owners]
        report = part_of(progress, number / 2, (number + 1) / 2)
        without = scores_without(run, bags, np.concatenate([rows, others]), report)
        columns = {
            "side": side,
            "row": rows + number * run.n_train_rows,
            "bag": owners,
            "place": rows - bags.offsets[owners],
            "positiveness": run.on_side(side, run.positiveness)[rows],
            "score": run.bag_scores(side)[owners],
            "without_key": without[: len(rows)],
            "without_other": np.where(is_key[others], np.nan, without[len(rows) :]),
        }
        frames.append(pd.DataFrame(columns))
    keys = pd.concat(frames, ignore_index=True)
    keys["drop"] = keys["score"] - keys["without_key"]
    return KeyCheck(_on_drops(keys[keys["side"] == "test"]), keys, len(candidates))


def scores_without(run: Run, bags: Bags, rows: Array, progress: Progress = silent) -> Array:
    """For each row, its bag's probability of being positive without it; NaN if it is alone."""
    scores = np.full(len(rows), np.nan)
    sizes = bags.sizes[bags.bag_of_instance[rows]]
    batch_of = np.where(sizes > 1, np.cumsum(sizes) // _ROWS_AT_ONCE, -1)
    for batch in np.unique(batch_of[batch_of >= 0]):
        which = np.flatnonzero(batch_of == batch)
        progress(which[0] / len(rows), "Scoring each bag without its key")
        scores[which] = run.scores_of(_bags_without(bags, rows[which]))
    return scores


def key_stability(run: Run, n_seeds: int = N_SEEDS, progress: Progress = silent) -> Stability:
    """Fit MIKI again on the same bags and settings, with the seeds that follow the run's."""
    check_count("n_seeds", n_seeds)
    times = np.zeros(len(run.positiveness), dtype=int)
    for done in range(n_seeds):
        name = f"Seed {done + 1} of {n_seeds}: "
        report = part_of(progress, done / n_seeds, (done + 1) / n_seeds, name)
        other = clone(run.miki).set_params(random_state=run.seed + 1 + done)
        other.fit(run.train, test_bags=run.test.without_labels(), told=run.told, progress=report)
        times[other.rounds_[-1].candidates] += 1
    chosen = times[run.rounds[-1].candidates]
    least = int(np.ceil(STEADY * n_seeds))
    sentence = (
        f"{np.mean(chosen >= least):.0%} of the {counted(len(chosen), 'key instance')} are chosen "
        f"again by at least {least} of {counted(n_seeds, 'other seed')}."
    )
    return Stability(sentence, times, n_seeds)


def instance_quality(run: Run) -> tuple[Quality, ...]:
    """One entry for each side whose instance labels are known, without the bags answered about."""
    is_prototype = np.isin(np.arange(len(run.positiveness)), run.prototype_rows)
    found = []
    for side, bags in run.split.sides.items():
        truth = measured_truth(run, side, run.truth(bags))
        counts = (side == "test") | (truth == 1)[bags.bag_of_instance]
        counts &= run.on_side(side, run.is_measured)
        if bags.instance_labels is None or not counts.any():
            continue
        is_key = bags.instance_labels[counts] * 1.0
        hits = is_key[run.on_side(side, is_prototype)[counts]]
        auc = ranking_inside(bags, truth, run.on_side(side, run.positiveness)).auc
        precision = hits.mean() if len(hits) else np.nan
        found.append(Quality(side, auc, float(precision), len(hits), float(is_key.mean())))
    return tuple(found)


def quality_sentence(quality: Quality) -> str:
    if np.isnan(quality.auc):
        return (
            f"No positive {quality.side} bag is known to hold both keys and other instances, so "
            "there is nothing to rank."
        )
    ranking = (
        f"Inside positive bags, positiveness ranks the true {quality.side} keys with an AUC of "
        f"{two_places(quality.auc)}"
    )
    if not quality.n_prototypes:
        return f"{ranking}; no prototype comes from that side."
    return (
        f"{ranking}, and {quality.precision:.0%} of the {quality.side} prototypes are true keys, "
        f"against {quality.key_share:.0%} by chance."
    )


def _bags_without(bags: Bags, rows: Array) -> Bags:
    """One bag for each row: the rest of that row's bag."""
    owners = bags.bag_of_instance[rows]
    rests = [
        np.setdiff1d(np.arange(bags.offsets[bag], bags.offsets[bag + 1]), row)
        for bag, row in zip(owners, rows, strict=True)
    ]
    kept = np.concatenate(rests)
    return Bags(
        instances=bags.instances[kept],
        offsets=offsets_of(bags.sizes[owners] - 1),
        ids=bags.ids[owners],
        schema=bags.schema,
        texts=None if bags.texts is None else bags.texts[kept],
    )


def _on_drops(keys: pd.DataFrame) -> str:
    """Test keys only, since the classifier has learnt the training bags."""
    keys = keys.dropna(subset="without_key")
    if keys.empty:
        return "No test key has another instance in its bag, so none can be taken away."
    by_key, by_other = ((keys["score"] - keys[f"without_{x}"]).mean() for x in ("key", "other"))
    control = "" if np.isnan(by_other) else f"; without another instance it {_moves(by_other)}"
    return f"Without its key, a test bag's score {_moves(by_key)} on average{control}."


def _moves(drop: float) -> str:
    if abs(drop) < 0.005:
        return "hardly moves"
    return f"{'drops' if drop > 0 else 'rises'} by {two_places(abs(drop))}"
