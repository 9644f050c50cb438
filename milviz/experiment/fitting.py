"""Fitting the method that a setup names, and refitting it on folds of the training bags."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, part_of
from milviz.data.bags import Bags
from milviz.data.labels import truth_of
from milviz.data.order import folds_of
from milviz.data.split import Split
from milviz.experiment.design import ScoreFile, Setup
from milviz.experiment.score_table import Matched, ScoreTable
from milviz.models.auto import Auto
from milviz.models.base import BagEstimator
from milviz.models.calibration import Calibration, Refit, refitted
from milviz.models.extent import OtherUnits
from milviz.models.given import GivenScores
from milviz.models.methods import OF_RUNS, listed_as
from milviz.models.miki import MIKI
from milviz.models.miki.told import Told
from milviz.models.one_fit import miki_probabilities, probabilities

HELD_OUT_FOLDS = 5
_ANSWERED_LOG_ODDS = 3.0  # at least: a probability of 0.95


def results(
    split: Split, positive: Any, setup: Setup, told: Told, progress: Progress
) -> dict[str, Any]:
    """The fields of a `Run` that come from the method. No method is handed a test label."""
    model = _estimator(setup, positive)
    if isinstance(model, GivenScores):
        return {"model": model} | _given(model, split, setup.scores)
    if isinstance(model, Auto):
        return _chosen(model, split, positive, setup, told, progress)
    sides = split.train, split.test.without_labels()
    if isinstance(model, MIKI):
        return {"model": model} | _adapted(model, *sides, told, progress)
    return {"model": model} | _calibrated(model, *sides, positive, progress)


def _estimator(setup: Setup, positive: Any) -> BagEstimator:
    model = OF_RUNS[setup.method].estimator(**setup.settings)
    if "positive_label" in model.get_params():
        model.set_params(positive_label=positive)
    return model


def _adapted(model: Any, train: Bags, test: Bags, told: Told, progress: Progress) -> dict[str, Any]:
    model.fit(train, test_bags=test, told=told, progress=part_of(progress, 0, 0.9))
    progress(0.9, "Scoring the bags")
    positiveness = model.rounds_[-1].scores
    parts = map(model._contributions, (train, test), np.split(positiveness, [train.n_instances]))
    contributions, known = np.vstack(list(parts)), told.verdicts(train, test)
    known[: len(train)] = 0
    if known.any():  # a test bag whose class follows from the answers is called so
        lacking = np.maximum(_ANSWERED_LOG_ODDS - known * contributions.sum(axis=1), 0)
        contributions = np.c_[contributions, known * lacking]
    return {
        "calibration": None,
        "contributions": contributions,
        "positiveness": positiveness,
        "test_distances": model.test_distances_,
    }


def _calibrated(
    model: BagEstimator, train: Bags, test: Bags, positive: Any, progress: Progress
) -> dict[str, Any]:
    model.fit(train, progress=part_of(progress, 0, 0.2))
    assert model.extent_ is not None
    distances = model.extent_.distances(test)  # other units are refused before the long work
    truth = truth_of(train, model.classes_, positive)
    folds = folds_of(train, truth, HELD_OUT_FOLDS, seed_of(model.random_state))
    step = part_of(progress, 0.2, 0.95)
    refits = refitted(lambda bags, at: clone(model).fit(bags, progress=at), train, folds, step)
    return with_calibration(model, train, test, positive, refits) | {"test_distances": distances}


def with_calibration(
    model: BagEstimator, train: Bags, test: Bags, positive: Any, refits: Iterable[Refit]
) -> dict[str, Any]:
    """The scores of a fitted model other than MIKI."""
    truth = truth_of(train, model.classes_, positive)
    calibration, held_out, known = Calibration.fit(model, train, truth, refits)
    sides = calibration.judged(model, train, known), calibration.judged(model, test)
    positiveness, parts = zip(*sides, strict=True)
    return {
        "calibration": calibration,
        "contributions": np.vstack(parts),
        "positiveness": np.concatenate(positiveness),
        "findings": {"held_out_scores": expit(held_out)},
    }


def _chosen(
    auto: Auto, split: Split, positive: Any, setup: Setup, told: Told, progress: Progress
) -> dict[str, Any]:
    """A run of the winner, but for its held-out scores, which repeat the choice in every fold."""
    is_positive = np.asarray(split.train.labels) == positive
    choice, nested = auto.choose_and_check(split.train, is_positive, part_of(progress, 0, 0.8))
    found = results(
        split, positive, replace(setup, method=choice.winner), told, part_of(progress, 0.8, 1)
    )
    return found | {"findings": {"choice": choice, "held_out_scores": nested}}


def scores_of_one_fit(setup: Setup, train: Bags, test: Bags) -> Array:
    """The test bags' `probabilities` or predicted values, without a run's refits."""
    model: Any = listed_as(setup.method, train.outcome).estimator(**setup.settings)
    if isinstance(model, Auto):
        model = model.candidate(model.choose(train, np.asarray(train.labels)).winner)
    return model.fit(train).predict(test) if train.outcome else probabilities(model, train, test)


def _given(model: GivenScores, split: Split, file: ScoreFile | None) -> dict[str, Any]:
    choices = model.score_column, model.threshold, model.id_column
    return from_scores(model, split, score_table(file, split).matched(split.test, *choices))


def score_table(file: ScoreFile | None, split: Split) -> ScoreTable:
    if file is None:
        raise InputError("Your own model needs a table of its scores (scores=, --scores).")
    if file.sides not in ("", split.fingerprint):
        raise InputError(f"{file.name} scores other test bags than these. Add their scores anew.")
    return ScoreTable.read(file.name, file.content)


def from_scores(model: GivenScores, split: Split, own: Matched) -> dict[str, Any]:
    """Only the test bags are scored, since the user's model may have learnt the others."""
    notes, positiveness = [own.description], own.positiveness
    if positiveness is None or not (own.has_attention or _varies(split.test, positiveness)):
        notes.append(
            "No instance is marked. That needs a row for each, with a column 'instance', and its "
            "own score or a column 'attention'."
        )
        positiveness = np.zeros(split.test.n_instances)
    train = split.train
    model.fit(train, tuple(notes))
    return {
        "calibration": None,
        "contributions": np.append(np.full(len(train), np.nan), own.log_odds)[:, None],
        "positiveness": np.append(np.full(train.n_instances, np.nan), positiveness),
        "test_distances": np.full(len(split.test), np.nan),
        "findings": {"held_out_scores": np.full(len(train), np.nan)},
    }


def _varies(bags: Bags, scores: Array) -> bool:
    """A bag's score that is repeated in each of its rows says nothing of its instances."""
    return bags.sizes.max() == 1 or bool((bags.bag_max(scores) != -bags.bag_max(-scores)).any())


def held_out_scores(
    fitted: MIKI, train: Bags, truth: Array, told: Told, progress: Progress
) -> Array:
    """Each training bag's probability from a refit that had its fold as unlabelled test bags.

    It is told only of the training bags that it learns from.
    """
    scores = np.full(len(train), np.nan)
    folds = folds_of(train, truth, HELD_OUT_FOLDS, seed_of(fitted.random_state))
    model = clone(fitted).set_params(
        expected_positive_share=None, max_bag_size=fitted.max_bag_size_
    )
    for done, (kept, held) in enumerate(folds):
        ends = done / len(folds), (done + 1) / len(folds)
        step = part_of(progress, *ends, f"Fold {done + 1} of {len(folds)}: ")
        with suppress(OtherUnits):  # a stray training bag must not end the check of the others
            sides = train[kept], train[held]
            known = told.of_training(train, kept, sides[1])
            scores[held] = miki_probabilities(model, *sides, told=[known], progress=step)
    return scores
