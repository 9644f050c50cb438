"""Fitting the method that a setup names for each of several classes, against the rest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone

from milviz._utils.arrays import Array
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, part_of
from milviz.data.bags import Bags
from milviz.data.classes import against_rest, class_folds
from milviz.data.split import Split
from milviz.experiment import fitting
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.lesson import Lesson
from milviz.models.auto import Auto
from milviz.models.background import background_of
from milviz.models.calibration import refitted
from milviz.models.given import GivenScores
from milviz.models.methods import OF_RUNS
from milviz.models.miki import MIKI
from milviz.models.several import (
    OneAgainstRest,
    check_classes,
    class_by_class,
    class_log_odds,
    log_shares,
)

Fields = dict[str, Any]  # of a `Run`
_SUREST = 1e-12


def results(dataset: Dataset, setup: Setup, split: Split, progress: Progress) -> Fields:
    """The fields of a `SeveralClassRun` that come from the method."""
    model: Any = OF_RUNS[setup.method].estimator(**setup.settings)
    check_classes(model, np.asarray(split.train.labels))
    if isinstance(model, Auto):
        return _chosen(model, dataset, setup, split, progress)
    background = background_of(split.train)
    if isinstance(model, GivenScores):
        return _given(model, setup, split, background)
    if isinstance(model, MIKI):
        fits = _one_by_one(dataset, setup, split, background, progress)
    else:
        fits = _calibrated(model, split, background, progress)
    return joined(np.unique(np.asarray(split.train.labels)).tolist(), background, list(fits))


def joined(classes: list[Any], background: Any, fits: list[Fields]) -> Fields:
    """From the fields of each class's two-class run."""
    log_odds = [fit["contributions"].sum(axis=1) for fit in fits]
    lines = [(c.slope, c.sign * c.offset) if (c := fit["calibration"]) else (1, 0) for fit in fits]
    members = tuple(fit["model"] for fit in fits)
    of_keys = [fit["positiveness"] for fit, c in zip(fits, classes, strict=True) if c != background]
    return {
        "model": OneAgainstRest(np.array(classes), background, members, np.array(lines, float)),
        "calibration": None,
        "contributions": class_log_odds(log_odds, classes, background),
        "positiveness": np.max(of_keys, axis=0),
        "test_distances": fits[0]["test_distances"],
        "fits": tuple({"findings": {}} | fit for fit in fits),
        "findings": {k: v for k, v in fits[0].get("findings", {}).items() if k == "choice"},
    }


def split_against_rest(split: Split, name: Any, background: Any) -> tuple[Split, str]:
    """`against_rest` for both sides. Only positive bags keep their sub-concept."""
    (train, positive), (test, _) = (against_rest(b, name, background) for b in split.sides.values())
    concepts: dict[str, Any] = {
        field: np.where(bags.labels == positive, own, -1)
        for field, bags in (("train_concepts", train), ("test_concepts", test))
        if (own := getattr(split, field)) is not None
    }
    return replace(split, train=train, test=test, **concepts), positive


def shares_from(scores: list[Array], classes: list[Any], background: Any) -> Array:
    """(bags, classes) from the probabilities of each two-class run. A row with a NaN is all NaN."""
    log_odds = [logit(own.clip(_SUREST, 1 - _SUREST)) for own in scores]
    return np.exp(log_shares(class_log_odds(log_odds, classes, background)))


def _one_by_one(
    dataset: Dataset, setup: Setup, split: Split, background: Any, progress: Progress
) -> Iterator[Fields]:
    for name, step in class_by_class(split.train, progress):
        own, positive = split_against_rest(split, name, background)
        told = Lesson(dataset, setup, own, positive).told
        yield fitting.results(own, positive, setup, told, step)


def _calibrated(model: Any, split: Split, background: Any, progress: Progress) -> Iterator[Fields]:
    """All classes have the same folds, so that a method can share each fold's kernel among them."""
    train, test = split.train, split.test.without_labels()
    whole = OneAgainstRest.fit(model, train, background, part_of(progress, 0, 0.15))
    assert whole.extent_ is not None
    distances = whole.extent_.distances(test)  # other units are refused before the long work
    folds = class_folds(train, fitting.HELD_OUT_FOLDS, seed_of(model.random_state))

    def fit(bags: Bags, step: Progress) -> list[Any]:
        return list(model._fits_of_classes(bags, background, step))

    refits = list(refitted(fit, train, folds, part_of(progress, 0.15, 0.75)))
    for i, (name, step) in enumerate(class_by_class(train, part_of(progress, 0.75, 1))):
        step(0, "Scoring the bags")
        own, positive = against_rest(train, name, background)
        judged = [(members[i], fitted, held) for members, fitted, held in refits]
        found = fitting.with_calibration(whole.estimators_[i], own, test, positive, judged)
        yield found | {"model": whole.estimators_[i], "test_distances": distances}


def _given(model: GivenScores, setup: Setup, split: Split, background: Any) -> Fields:
    """The run's class scores are the user's own, and only scaled to sum to 1."""
    classes = np.unique(np.asarray(split.train.labels)).tolist()
    table = fitting.score_table(setup.scores, split)
    choices = model.score_column, model.threshold, model.id_column
    whole, columns = table.matched_classes(split.test, classes, *choices)
    scores, fits = whole.scores.clip(_SUREST, 1 - _SUREST), []
    for name, own, column in zip(classes, scores.T, columns, strict=True):
        column = replace(column, description=whole.description)
        if name == background:
            own, column = 1 - own, replace(column, instance_scores=None)
        member = clone(model)
        fit = fitting.from_scores(member, split_against_rest(split, name, background)[0], column)
        fit["contributions"][len(split.train) :, 0] = logit(own)
        fits.append(fit | {"model": member})
    found = joined(classes, background, fits)
    found["contributions"][len(split.train) :] = np.log(scores) / (1 - 1 / len(classes))
    return found


def _chosen(auto: Auto, dataset: Dataset, setup: Setup, split: Split, progress: Progress) -> Fields:
    """One method for all classes, whose held-out scores repeat the choice in every fold."""
    labels = np.asarray(split.train.labels)
    choice, nested = auto.choose_and_check(split.train, labels, part_of(progress, 0, 0.8))
    winner = replace(setup, method=choice.winner)
    found = results(dataset, winner, split, part_of(progress, 0.8, 1))
    for name, fit, own in zip(np.unique(labels), found["fits"], nested.T, strict=True):
        own = 1 - own if name == found["model"].background_ else own
        fit["findings"] = {"choice": choice, "held_out_scores": own}
    return found | {"findings": {"choice": choice, "held_out_scores": nested}}
