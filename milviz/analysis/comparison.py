"""Did MIKI help, and which part? Every method on one split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice
from milviz._utils.progress import Progress, part_of, silent
from milviz.analysis import ablation, verdict
from milviz.analysis.baselines import BASELINES, fit_baseline
from milviz.analysis.methods import STAGE, Method
from milviz.analysis.metrics import METRICS, Bootstrap, Interval
from milviz.data.bags import text_array
from milviz.experiment.run import Run

_LEAST_EVEN_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several methods' scores for the same test bags. Tables and intervals follow from them.

    Attributes
    ----------
    methods : the ablation from its lowest stage, then the others.
    bag_ids, truth : (test bags,); the truth is 1, 0, or NaN where a bag has no label.
    groups : (test bags,) or None. Where there are groups, intervals resample them.
    labels : the negative and the positive label, as text.
    skipped : the name of a method that could not run → the reason.
    notes : approximations that methods used.
    """

    methods: tuple[Method, ...]
    bag_ids: Array
    truth: Array
    groups: Array | None
    labels: tuple[str, str]
    skipped: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        """MIKI against its lowest stage: "helps", "hurts", "no clear difference", "cannot tell"."""
        return verdict.verdict(self)

    @property
    def sentence(self) -> str:
        return verdict.ablation_sentence(self)

    @property
    def stages(self) -> list[Method]:
        return self.of_kind(STAGE)

    @property
    def miki(self) -> Method:
        return self.stages[-1]

    @property
    def weights_pair(self) -> tuple[Method, Method]:
        """MIKI without its weights and with them, or the nearest pair that was fitted."""
        weights = [ablation.PARTS[part] for part in ablation.WEIGHTS]
        unweighted = [stage for stage in self.stages if stage.part not in weights][-1]
        if unweighted is not self.miki:
            return unweighted, self.miki
        return self.miki, next(
            (m for m in self.methods if m.name == ablation.ALL_PARTS), unweighted
        )

    @property
    def is_labelled(self) -> Array:
        return ~np.isnan(self.truth)

    @property
    def metrics(self) -> tuple[str, ...]:
        """Those that the test labels allow: none without labels, accuracy alone for one class."""
        return ((), METRICS[:1], METRICS)[len(np.unique(self.truth[self.is_labelled]))]

    @property
    def deciding_metric(self) -> str:
        """Accuracy, unless the test classes are so uneven that it would mislead."""
        if len(self.metrics) < len(METRICS):
            return METRICS[0]
        share = float(np.nanmean(self.truth))
        return METRICS[0] if min(share, 1 - share) >= _LEAST_EVEN_SHARE else METRICS[1]

    @property
    def unit(self) -> str:
        return "bags" if self.groups is None else "groups"

    def of_kind(self, *kinds: str) -> list[Method]:
        return [method for method in self.methods if method.kind in kinds]

    def method(self, name: str) -> Method:
        names = [method.name for method in self.methods]
        check_choice("The method", name, names)
        return self.methods[names.index(name)]

    def with_methods(self, methods: Iterable[Method]) -> "Comparison":
        return replace(self, methods=(*self.methods, *methods))

    def estimate(self, method: Method, metric: str) -> Interval:
        return self._bootstrap.estimate(self.methods.index(method), metric)

    def difference(self, method: Method, reference: Method, metric: str) -> Interval:
        """How far ``method`` is ahead of ``reference``, on the same resamples."""
        position = self.methods.index
        return self._bootstrap.difference(position(method), position(reference), metric)

    def disagreement(self, first: Method, second: Method) -> tuple[int, int]:
        """How many bags only the first calls positive, and how many only the second."""
        return int((first.calls & ~second.calls).sum()), int((second.calls & ~first.calls).sum())

    def outcomes(self, before: Method, after: Method) -> Array:
        """What the change of method does to each bag."""
        is_right = after.calls == self.truth
        cases = [before.calls == after.calls, ~self.is_labelled, is_right]
        return np.select(cases, ["unchanged", "flipped", "mended"], "broken")

    def roc(self, method: Method) -> tuple[Array, Array]:
        """The false and the true positive rates."""
        return roc_curve(self.truth[self.is_labelled], method.scores[self.is_labelled])[:2]

    def metrics_table(self) -> pd.DataFrame:
        """A row for each method and metric, with its paired difference from MIKI."""
        rows = [
            (
                method.name,
                metric,
                *vars(self.estimate(method, metric)).values(),
                *vars(self.difference(method, self.miki, metric)).values(),
            )
            for method in self.methods
            for metric in self.metrics
        ]
        figures = ["value", "low", "high", "minus MIKI", "minus MIKI low", "minus MIKI high"]
        return pd.DataFrame(rows, columns=["method", "metric", *figures])

    def summary_table(self) -> pd.DataFrame:
        """A row for each method, worded for reading."""
        rows = []
        for method in self.methods:
            row: dict[str, object] = {"method": method.name}
            row |= {m: verdict.with_interval(self.estimate(method, m)) for m in self.metrics}
            if self.metrics:
                gap = self.difference(method, self.miki, self.deciding_metric)
                worded = "" if method is self.miki else verdict.with_interval(gap, "+")
                row[f"{self.deciding_metric} minus MIKI's"] = worded
            rows.append(row | {"calls unlike MIKI's": sum(self.disagreement(method, self.miki))})
        return pd.DataFrame(rows)

    def scores_table(self) -> pd.DataFrame:
        """Every method's score for every test bag."""
        scores = {method.name: method.scores for method in self.methods}
        return pd.DataFrame({"bag": self.bag_ids, "label": self._label_texts(), **scores})

    def flips_table(self, before: Method, after: Method) -> pd.DataFrame:
        """The bags that two methods call differently."""
        called = text_array(self.labels)
        table = pd.DataFrame(
            {
                "bag": self.bag_ids,
                "outcome": self.outcomes(before, after),
                "label": self._label_texts(),
                "call before": called[before.calls.astype(int)],
                "call after": called[after.calls.astype(int)],
                "score before": before.scores,
                "score after": after.scores,
            }
        )
        return table[before.calls != after.calls].reset_index(drop=True)

    def _label_texts(self) -> Array:
        return text_array([*self.labels, ""])[np.nan_to_num(self.truth, nan=2).astype(int)]

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        known = self.is_labelled
        if not known.any():
            raise InputError("The test bags have no labels, so there is nothing to measure.")
        return Bootstrap(
            self.truth[known] == 1,
            np.array([method.scores[known] for method in self.methods]),
            np.array([method.calls[known] for method in self.methods]),
            np.arange(known.sum()) if self.groups is None else self.groups[known],
        )


def compare(
    run: Run, *, baselines: Sequence[str] = tuple(BASELINES), progress: Progress = silent
) -> Comparison:
    """The ablation and the named baselines on the run's split. No method sees a test label."""
    _check_names(baselines)
    test, truth = run.split.test, run.truth(run.split.test)
    recipes = ablation.recipes(run.model, run.split)
    end = 0.25 if baselines else 1.0
    methods, skipped = [], {}
    for i, recipe in enumerate(recipes):
        name = recipe.name.removeprefix("+ ")
        step = part_of(progress, end * i / len(recipes), end * (i + 1) / len(recipes), f"{name}: ")
        if recipe.is_the_run:
            methods.append(recipe.method(run.bag_scores("test")))
            continue
        try:
            methods.append(recipe.method(ablation.refit(run.model, run.split, recipe, step)))
        except InputError as error:
            if recipe.kind == STAGE:
                raise
            skipped[recipe.name] = str(error)
    labels = str(run.negative), str(run.positive)
    comparison = Comparison(tuple(methods), test.ids, truth, test.groups, labels, skipped)
    return add_baselines(comparison, run, baselines, part_of(progress, end, 1))


def add_baselines(
    comparison: Comparison,
    run: Run,
    names: Sequence[str] = tuple(BASELINES),
    progress: Progress = silent,
) -> Comparison:
    """The comparison with baselines, whose tuning runs on the active joblib backend."""
    _check_names(names)
    names = list(dict.fromkeys(names))
    methods, skipped, notes = [], dict(comparison.skipped), list(comparison.notes)
    for i, key in enumerate(names):
        title = BASELINES[key].title
        step = part_of(progress, i / len(names), (i + 1) / len(names), f"{title}: ")
        try:
            method, its_notes = fit_baseline(key, run, step)
        except InputError as error:
            skipped[title] = str(error)
        except MemoryError:
            skipped[title] = "It needs more memory than is free."
        else:
            methods.append(method)
            notes += [f"{title}: {note}" for note in its_notes]
    return replace(comparison.with_methods(methods), skipped=skipped, notes=tuple(notes))


def _check_names(baselines: Sequence[str]) -> None:
    for name in baselines:
        check_choice("A baseline", name, BASELINES)
