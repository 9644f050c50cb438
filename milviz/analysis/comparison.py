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
from milviz.analysis.baselines import BASELINES, fit_baseline
from milviz.analysis.methods import ALL_PARTS, STAGE, VARIANT, Method
from milviz.analysis.metrics import (
    Bootstrap,
    Interval,
    chance_bar,
    deciding_metric,
    measured,
    metrics_for,
)
from milviz.data.bags import text_array
from milviz.experiment.run import Run

UNCHANGED, FLIPPED, CORRECTED, BROKEN = "unchanged", "flipped", "corrected", "broken"
UNTOLD_SHARE = "Only MIKI is told the expected share, so AUC is the fairer measure of baselines."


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

    @classmethod
    def of(cls, run: Run, methods: Iterable[Method]) -> "Comparison":
        test, labels = run.test, (str(run.negative), str(run.positive))
        return cls(tuple(methods), test.ids, run.truth(test), test.groups, labels)

    @property
    def stages(self) -> list[Method]:
        return self.of_kind(STAGE)

    @property
    def miki(self) -> Method:
        return self.stages[-1]

    @property
    def weights_pair(self) -> tuple[Method, Method]:
        """MIKI without its weights and with them, or the nearest pair that was fitted."""
        unweighted = [stage for stage in self.stages if not stage.part.endswith("weights")][-1]
        if unweighted is not self.miki:
            return unweighted, self.miki
        return self.miki, next((m for m in self.methods if m.name == ALL_PARTS), unweighted)

    @property
    def is_labelled(self) -> Array:
        return ~np.isnan(self.truth)

    @property
    def metrics(self) -> tuple[str, ...]:
        return metrics_for(self.truth)

    @property
    def positive_share(self) -> float:
        return float(np.nanmean(self.truth)) if self.metrics else np.nan

    @property
    def deciding_metric(self) -> str:
        return deciding_metric(self.positive_share)

    @property
    def unit(self) -> str:
        return "bags" if self.groups is None else "groups"

    def of_kind(self, *kinds: str) -> list[Method]:
        return [method for method in self.methods if method.kind in kinds]

    def method(self, name: str) -> Method:
        """A stage's "Plus" may be written "+"."""
        named = {"MIKI": self.miki} | {method.name: method for method in self.methods}
        name = f"Plus {name[2:]}" if str(name).startswith("+ ") else name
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
        return [measured(self.truth, scores, method.threshold)[metric] for scores in method.seeds]

    def are_at_chance(self, *methods: Method) -> bool:
        """Whether none ranks the test bags clearly better than guessing; False if unknown."""

        def bar(method: Method) -> float:
            is_main = method in (self.miki, self.stages[0])  # any other is one of many tried
            among = 1 if is_main else len(self.of_kind(method.kind))
            return chance_bar(self.truth, self.groups, among)

        return all(measured(self.truth, each.scores)["AUC"] <= bar(each) for each in methods)

    def disagreement(self, first: Method, second: Method) -> tuple[int, int]:
        """How many bags only the first calls positive, and how many only the second."""
        return int((first.calls & ~second.calls).sum()), int((second.calls & ~first.calls).sum())

    def outcomes(self, before: Method, after: Method) -> Array:
        """What the change of method does to each bag."""
        is_right = after.calls == self.truth
        cases = [before.calls == after.calls, ~self.is_labelled, is_right]
        return np.select(cases, [UNCHANGED, FLIPPED, CORRECTED], BROKEN)

    def roc(self, method: Method) -> tuple[Array, Array]:
        """The false and the true positive rates."""
        return roc_curve(self.truth[self.is_labelled], method.scores[self.is_labelled])[:2]

    def metrics_table(self) -> pd.DataFrame:
        """A row for each method and metric, with its paired difference from MIKI."""
        rows = [
            (method.name, metric, *self.estimate(method, metric), *gap)
            for method in self.methods
            for metric in self.metrics
            for gap in [self.difference(method, self.miki, metric)]
        ]
        figures = ["value", "low", "high", "minus MIKI", "minus MIKI low", "minus MIKI high"]
        return pd.DataFrame(rows, columns=["method", "metric", *figures])

    def summary_table(self) -> pd.DataFrame:
        """A row for each method, worded for reading."""
        rows = []
        for method in self.methods:
            row: dict[str, object] = {"method": method.name}
            row |= {m: str(self.estimate(method, m)) for m in self.metrics}
            if self.metrics:
                gap = self.difference(method, self.miki, self.deciding_metric)
                row[f"{self.deciding_metric} minus MIKI's"] = str(gap) * (method is not self.miki)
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
        table = table if self.metrics else table.drop(columns=["outcome", "label"])
        return table[before.calls != after.calls].reset_index(drop=True)

    def _label_texts(self) -> Array:
        return text_array([*self.labels, ""])[np.nan_to_num(self.truth, nan=2).astype(int)]

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        if not self.metrics:
            raise InputError("The test bags have no labels, so there is nothing to measure.")
        units = self.bag_ids if self.groups is None else self.groups  # by name, in any order
        return Bootstrap(self.truth, units, self.methods)


def add_baselines(
    comparison: Comparison,
    run: Run,
    names: Sequence[str] = tuple(BASELINES),
    progress: Progress = silent,
) -> Comparison:
    """The comparison with baselines, whose tuning runs on the active joblib backend."""
    names = list(dict.fromkeys(names))
    for name in names:
        check_choice("A baseline", name, BASELINES)
    methods, skipped, notes = [], dict(comparison.skipped), list(comparison.notes)
    notes += [UNTOLD_SHARE] * bool(names and run.settings["expected_positive_share"])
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
