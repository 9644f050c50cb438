"""Several methods on one split, and what follows from their scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import counted, in_units
from milviz.analysis.baselines import fit_baseline
from milviz.analysis.bootstrap import Bootstrap
from milviz.analysis.chance import Chance
from milviz.analysis.methods import (
    ALL_PARTS,
    ANSWERS,
    BASELINE,
    RUN,
    STAGE,
    VARIANT,
    WEIGHT_PARTS,
    Method,
    Skipped,
)
from milviz.analysis.metrics import Interval, Ranking, Skill, against_the_rest, skill_of
from milviz.analysis.targets import Target, target_for, target_of
from milviz.experiment.run import Run
from milviz.io.results import LEFT_OUT
from milviz.models.methods import METHODS

UNCHANGED, FLIPPED, CORRECTED, BROKEN = "unchanged", "flipped", "corrected", "broken"
_BESIDE = 1e-12
UNTOLD_SHARE = "Only MIKI is told the expected share, so AUC is the fairer measure of baselines."
UNTAUGHT = "The other methods cannot use your answers, so MIKI had more to learn from."


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several methods' scores for the same test bags. Tables and intervals follow from them.

    Attributes
    ----------
    methods : the run's own, for MIKI as an ablation from its lowest stage; then the others.
    bag_ids, truth : (test bags,); the truth is as the `target` gives it.
    groups : (test bags,) or None. Where there are groups, intervals resample them.
    labels : those of the `target`, as text.
    skipped : the methods that could not run, by their keys.
    notes : approximations that methods used.
    held_out : how the run's method ranks held-out training bags, where that is known.
    n_left_out : the bags that have no truth here, because the user answered about them.
    """

    methods: tuple[Method, ...]
    bag_ids: Array
    truth: Array
    groups: Array | None
    labels: tuple[str, ...]
    skipped: dict[str, Skipped] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    held_out: Ranking = field(default_factory=Ranking)
    n_left_out: int = 0

    @classmethod
    def of(cls, run: Run, methods: Iterable[Method]) -> "Comparison":
        test, target = run.test, target_of(run)
        known = test.ids, target.truth(test), test.groups, tuple(map(str, target.labels))
        return cls(
            tuple(methods), *known, held_out=Chance.of(run).held_out, n_left_out=run.n_left_out
        )

    @property
    def target(self) -> Target:
        return target_for(self.labels)

    @property
    def stages(self) -> list[Method]:
        return self.of_kind(STAGE)

    @property
    def main(self) -> Method:
        """The run's own method."""
        return self.of_kind(STAGE, RUN)[-1]

    @property
    def title(self) -> str:
        """Of `main`. Away from the ablation, its last stage is simply MIKI."""
        return "MIKI" if self.stages else self.main.name

    @property
    def is_taught(self) -> bool:
        """Whether `main` has had answers, which neither its lower stages nor its opponents have."""
        return any(stage.key == ANSWERS for stage in self.stages)

    @property
    def adaptation(self) -> str:
        """What parts the two `ends`."""
        return "adaptation" + " plus your answers" * self.is_taught

    @property
    def left_out(self) -> str:
        """To follow a sentence with a figure of merit."""
        return leaving_out(self.n_left_out)

    @property
    def ends(self) -> list[Method]:
        """`main` and, for MIKI, itself without the test bags."""
        return [self.main, *self.stages[:1]]

    @property
    def usual_pair(self) -> tuple[Method, Method]:
        """MIKI without its weights and with them, or the nearest pair that was fitted."""
        if not self.stages:
            return next(iter(self.of_kind(BASELINE)), self.main), self.main
        if self.is_taught:
            return self.stages[-2], self.main
        unweighted = [stage for stage in self.stages if stage.key not in WEIGHT_PARTS][-1]
        if unweighted is not self.main:
            return unweighted, self.main
        return self.main, next((m for m in self.methods if m.key == ALL_PARTS), unweighted)

    @property
    def is_labelled(self) -> Array:
        return ~np.isnan(self.truth)

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.target.metrics_for(self.truth)

    @property
    def deciding_metric(self) -> str:
        return self.target.deciding_metric(self.target.balance(self.truth))

    @property
    def unit(self) -> str:
        return "bags" if self.groups is None else "groups"

    def of_kind(self, *kinds: str) -> list[Method]:
        return [method for method in self.methods if method.kind in kinds]

    def method(self, name: str) -> Method:
        """By the name that it is shown under."""
        named = {self.title: self.main} | {method.name: method for method in self.methods}
        check_choice("The method", name, named)
        return named[name]

    def with_methods(self, methods: Iterable[Method]) -> "Comparison":
        return replace(self, methods=(*self.methods, *methods))

    def estimate(self, method: Method, metric: str) -> Interval:
        return self._bootstrap.estimate(method, metric)

    def difference(self, method: Method, reference: Method, metric: str) -> Interval:
        """How far ``method`` is ahead, on the same resamples, and over all seeds that pair up."""
        forms = [each for each in (method, reference) if each.kind in (STAGE, VARIANT)]
        over_seeds = all(form.other_seeds is not None for form in forms)
        return self._bootstrap.difference(method, reference, metric, over_seeds)

    def by_seed(self, method: Method, metric: str) -> list[float]:
        return [self.target.measured(self.truth, s, method.threshold)[metric] for s in method.seeds]

    def best_baseline(self, metric: str) -> Method:
        """Other metrics part a tie."""
        order = (metric, *reversed(self.metrics))
        signs = {name: -1 if self.target.named(name).is_loss else 1 for name in order}
        return max(
            self.of_kind(BASELINE),
            key=lambda method: [sign * self.by_seed(method, n)[0] for n, sign in signs.items()],
        )

    def ranking(self, method: Method) -> Ranking:
        """Any but the `ends` is one of many tried, and has a higher bar."""
        among = 1 if method in self.ends else len(self.of_kind(method.kind))
        return self.target.ranking(self.truth, method.scores, self.groups, among)

    @property
    def is_blind(self) -> bool:
        """Whether `main` is no better than chance, by the same verdict as the run's `Chance`."""
        return skill_of(self.held_out, self.ranking(self.main)) is Skill.NO_BETTER

    def are_at_chance(self, *methods: Method) -> bool:
        """Whether none ranks the test bags clearly better than guessing; False if unknown."""
        return all(self.ranking(method).is_within_chance for method in methods)

    def disagreement(self, first: Method, second: Method) -> int:
        """On how many bags their calls differ."""
        return int((first.calls != second.calls).sum())

    def gap(self, first: Method, second: Method) -> float:
        """How far apart their predictions of an outcome are, as a root mean square."""
        return float(np.sqrt(np.mean((first.scores - second.scores) ** 2)))

    def outcomes(self, before: Method, after: Method) -> Array:
        """What the change of method does to each bag."""
        is_right = after.calls == self.truth
        cases = [before.calls == after.calls, ~self.is_labelled, is_right]
        return np.select(cases, [UNCHANGED, FLIPPED, CORRECTED], BROKEN)

    def roc(self, method: Method) -> tuple[Array, Array]:
        """The false and the true positive rates. Of several classes, the mean of their curves."""
        pairs = against_the_rest(self.truth[self.is_labelled], method.scores[self.is_labelled])
        curves = [roc_curve(*pair)[:2] for pair in pairs if pair[0].any()]
        if len(curves) == 1:
            return curves[0]
        steps = np.unique(np.concatenate([curve[0] for curve in curves]))
        sides = (steps[:, None] + [-_BESIDE, _BESIDE]).ravel()  # a curve may rise upright there
        return steps.repeat(2), np.mean([np.interp(sides, *curve) for curve in curves], axis=0)

    def metrics_table(self) -> pd.DataFrame:
        """A row for each method and metric, with its paired difference from `main`."""
        rows = [
            (method.name, metric, *self.estimate(method, metric), *gap)
            for method in self.methods
            for metric in self.metrics
            for gap in [self.difference(method, self.main, metric)]
        ]
        figures = [
            "value",
            "low",
            "high",
            *(f"minus {self.title}{e}" for e in ("", " low", " high")),
        ]
        return with_left_out(
            pd.DataFrame(rows, columns=["method", "metric", *figures]), self.n_left_out
        )

    def summary_table(self) -> pd.DataFrame:
        """A row for each method, worded for reading."""
        rows = []
        for method in self.methods:
            row: dict[str, object] = {"method": method.name}
            row |= {m: str(self.estimate(method, m)) for m in self.metrics}
            if self.metrics:
                gap = self.difference(method, self.main, self.deciding_metric)
                shown = "" if method is self.main else str(gap)
                row[f"{self.deciding_metric} minus {self.title}'s"] = shown
            if self.target.outcome:
                row[f"RMS difference from {self.title}'s"] = in_units(self.gap(method, self.main))
            else:
                row[f"calls unlike {self.title}'s"] = self.disagreement(method, self.main)
            rows.append(row)
        return with_left_out(pd.DataFrame(rows), self.n_left_out)

    def scores_table(self) -> pd.DataFrame:
        """Every method's score for every test bag."""
        table = {"bag": self.bag_ids, "label": self.target.texts(self.truth)}
        for method in self.methods:
            names = (name.replace("score", method.name, 1) for name in self.target.score_names)
            table |= zip(names, np.atleast_2d(method.scores.T), strict=True)
        return pd.DataFrame(table)

    def telling_scores(self, method: Method) -> Array:
        """One for each bag. Of several, that of its label, or without one that of `main`'s call."""
        if method.scores.ndim == 1:
            return method.scores
        places = np.where(self.is_labelled, self.truth, self.main.calls).astype(int)
        return np.where(places < 0, 0, method.scores[np.arange(len(places)), places.clip(0)])

    def flips_table(self, before: Method, after: Method) -> pd.DataFrame:
        """The bags that two methods call differently."""
        texts = self.target.texts
        table = pd.DataFrame(
            {
                "bag": self.bag_ids,
                "outcome": self.outcomes(before, after),
                "label": texts(self.truth),
                "call before": texts(before.calls * 1.0),
                "call after": texts(after.calls * 1.0),
                "score before": self.telling_scores(before),
                "score after": self.telling_scores(after),
            }
        )
        table = table if self.metrics else table.drop(columns=["outcome", "label"])
        return table[before.calls != after.calls].reset_index(drop=True)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        if not self.metrics:
            raise InputError("The test bags have no labels, so there is nothing to measure.")
        units = self.bag_ids if self.groups is None else self.groups  # by name, in any order
        return Bootstrap(self.target, self.truth, units, self.methods)


def leaving_out(count: int) -> str:
    return f" This leaves out {counted(count, 'answered test bag')}." if count else ""


def with_left_out(table: pd.DataFrame, count: int) -> pd.DataFrame:
    return table.assign(**{LEFT_OUT: count}) if count else table


def alone(run: Run) -> Comparison:
    """For a method that has no parts to take away."""
    scores = target_of(run).scores(run, "test")
    own = Method(run.method, RUN, "The run itself.", scores, key=run.key)
    return Comparison.of(run, [own])


def add_baselines(
    comparison: Comparison,
    run: Run,
    keys: Sequence[str] = tuple(METHODS),
    progress: Progress = silent,
) -> Comparison:
    """With these `METHODS`, but for the run's own. Tuning runs on the active joblib backend."""
    for key in keys:
        check_choice("A baseline", key, METHODS)
    listed = target_of(run).METHODS
    methods, skipped, notes = [], dict(comparison.skipped), list(comparison.notes)
    if unable := [METHODS[key].title for key in keys if key not in listed]:
        notes.append(f"Left out, as unable to predict a number: {', '.join(unable)}.")
    keys = [key for key in dict.fromkeys(keys) if key != run.key and key in listed]
    if keys and run.settings.get("expected_positive_share"):
        notes.append(UNTOLD_SHARE)
    if keys and run.is_taught:
        notes.append(UNTAUGHT)
    for i, key in enumerate(keys):
        title = listed[key].title
        step = part_of(progress, i / len(keys), (i + 1) / len(keys), f"{title}: ")
        try:
            method, its_notes = fit_baseline(key, run.split, target_of(run), run.settings, step)
        except InputError as error:
            skipped[key] = Skipped(title, str(error))
        except MemoryError:
            skipped[key] = Skipped(title, "It needs more memory than is free.")
        else:
            methods.append(method)
            notes += [f"{title}: {note}" for note in its_notes]
    return replace(comparison.with_methods(methods), skipped=skipped, notes=tuple(notes))
