"""Is it the instances at all? How far bag size, or the bags' other columns, get without them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from milviz._utils.errors import InputError
from milviz._utils.folds import bag_folds
from milviz._utils.words import two_places
from milviz.analysis.metrics import a_figure
from milviz.analysis.targets import target_of
from milviz.experiment.fitting import HELD_OUT_FOLDS
from milviz.experiment.run import Run
from milviz.models.baselines.blind import Additive, Blind, Columns, held_out_margins
from milviz.models.methods import BLIND

TEST, HELD_OUT, _BOTH = "the test bags", "held-out training bags", "both"
NEAR = 0.5  # of the run's lead over guessing
_LEAST_LEAD = 0.4  # of the way to 1, so that two methods that both guess are not called near


@dataclass(frozen=True)
class BlindResult:
    """What a baseline that sees no instance reaches on a run's split.

    Attributes
    ----------
    column : the one that moves its scores most, among ``n_columns``.
    aucs : on `TEST`, on `HELD_OUT` and on both; NaN where the labels give none.
    beats_chance : on the held-out training bags, or on these and the test bags together.
    """

    key: str
    column: str
    n_columns: int
    aucs: dict[str, float]
    beats_chance: bool


@dataclass(frozen=True)
class Shortcut:
    """A blind baseline that comes `NEAR` the run's ``method`` on a ``side``."""

    blind: BlindResult
    side: str
    method: str
    method_auc: float
    name: str = "AUC"  # for an outcome, all these figures are rank correlations

    @property
    def auc(self) -> float:
        return self.blind.aucs[self.side]

    @property
    def sentence(self) -> str:
        what = f"“{self.blind.column}” alone reaches"
        if self.blind.key == "size":
            what = "bag size alone reaches"
        elif self.blind.n_columns > 1:
            what = f"the bags' other columns alone, above all “{self.blind.column}”, reach"
        return (
            f"It may not be the instances: {what} {a_figure(self.name, self.auc)} on {self.side}, "
            f"against {two_places(self.method_auc)} for {self.method}."
        )


def blind_results(run: Run) -> list[BlindResult]:
    """It reads no file of features, so it is quick on any data."""
    found = []
    for key, listed in BLIND.items():
        kind = cast(type[Blind], listed.estimator)
        with suppress(InputError):  # there are no other columns
            found.append(_result(run, key, kind.to_learn_from(run.train), kind.columns(run.test)))
    return found


def shortcuts(run: Run, results: list[BlindResult]) -> list[Shortcut]:
    """The nearest first. It starts no fit: without held-out scores, it goes by the test bags."""
    target = target_of(run)
    ours = {TEST: target.on_test_bags(run)[target.RANKING]}
    if "held_out_scores" in run.findings:
        ours[HELD_OUT] = target.held_out(run)
    found = []
    for blind in results:
        if blind.beats_chance and run.key not in BLIND:
            near = (s for s, auc in ours.items() if blind.aucs[s] >= _bar(auc, target.GUESSING))
            if side := next(near, None):
                found.append(Shortcut(blind, side, run.method, ours[side], target.RANKING))
    return sorted(found, key=lambda each: each.method_auc - each.auc)


def _result(run: Run, key: str, columns: Columns, of_test: Columns) -> BlindResult:
    train, test, target = run.train, run.test, target_of(run)
    truth, test_truth = target.truth(train), target.truth(test)
    at = np.argsort(train.ids)  # `folds_of` would read the features to find an order
    groups = None if train.groups is None else train.groups[at]
    folds = bag_folds(target.strata(truth)[at], groups, HELD_OUT_FOLDS, run.seed)
    learnt = target.one_by_one(truth)
    models = [Additive.fit(columns, y) for y in learnt]
    margins = np.full((len(models), len(train) + len(test)), np.nan)
    for model, y, own in zip(models, learnt, margins, strict=True):
        for fit, held in folds:
            own[at[held]] = held_out_margins(columns, y, at[fit], at[held])
        with suppress(InputError):  # the test bags lack a column
            own[len(train) :] = model.margins(of_test)
    scores = target.joined(list(margins))
    known = np.where(np.isnan(margins[0]), np.nan, np.r_[truth, test_truth])
    units = np.concatenate([b.ids if b.groups is None else b.groups for b in (train, test)])
    parts = {HELD_OUT: slice(len(train)), TEST: slice(len(train), None), _BOTH: slice(None)}
    aucs = {
        side: target.measured(known[at], scores[at])[target.RANKING] for side, at in parts.items()
    }
    beats_chance = any(
        aucs[side] > target.chance_bar(known[parts[side]], units[parts[side]], among=2 * len(BLIND))
        for side in (HELD_OUT, _BOTH)
    )
    column = list(columns)[int(np.argmax(sum(m.parts(columns).std(axis=0) for m in models)))]
    return BlindResult(key, column, len(columns), aucs, beats_chance)


def _bar(auc: float, guessing: float) -> float:
    return float(guessing + NEAR * np.maximum(auc - guessing, _LEAST_LEAD * (1 - guessing)))
