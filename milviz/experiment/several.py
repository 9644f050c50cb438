"""A run of three or more classes, and the two-class run that each class gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.classes import against_rest, class_codes, small_class_notes
from milviz.data.split import Split
from milviz.experiment import answer_table, class_fitting, frames, renaming
from milviz.experiment.answers import Answers
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.lesson import Lesson
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run, installed_versions
from milviz.models.several import OneAgainstRest, class_by_class, log_shares, mean_auc


@dataclass(frozen=True, eq=False, kw_only=True)
class SeveralClassRun(Run):
    """What only two classes have, such as prototypes or one score a bag, is asked of `in_view`.

    Attributes
    ----------
    positive, calibration : None.
    model : a `OneAgainstRest`.
    contributions : (training bags + test bags, classes) each class's log-odds against the rest.
    positiveness : (rows,) the highest for any class.
    fits : for each class, the fields of its view that come from the method.
    """

    model: OneAgainstRest  # type: ignore[assignment]
    fits: tuple[dict[str, Any], ...]

    @classmethod
    def on(
        cls,
        dataset: Dataset,
        setup: Setup,
        split: Split,
        positive: Any,
        progress: Progress = silent,
    ) -> Self:
        results = class_fitting.results(dataset, setup, split, progress)
        return cls(dataset, setup, split, None, versions=installed_versions(), **results)

    @property
    def background(self) -> Any:
        return self.model.background_

    def in_view(self, name: Any) -> "ClassView":
        check_choice("The class", str(name), self._views)
        return self._views[str(name)]

    @cached_property
    def _views(self) -> dict[str, "ClassView"]:
        views = {}
        for name, fit in zip(self.classes, self.fits, strict=True):
            split, positive = class_fitting.split_against_rest(self.split, name, self.background)
            split = replace(split, renames=renaming.of_class(self.split.renames, name))
            given = self.dataset, self.setup, split, positive
            views[str(name)] = ClassView(*given, versions=self.versions, **fit, run=self, name=name)
        return views

    def class_scores(self, side: str) -> Array:
        return np.exp(log_shares(self.on_side(side, self.contributions, per_bag=True)))

    def bag_scores(self, side: str) -> NoReturn:
        self._needs_class()

    def truth(self, bags: Bags) -> NoReturn:
        self._needs_class()

    @property
    def negative(self) -> NoReturn:
        self._needs_class()

    @property
    def miki(self) -> NoReturn:
        self._needs_class()

    def _needs_class(self) -> NoReturn:
        raise InputError(
            f"This needs one of the run's classes, as in run.in_view({self.key_classes[0]!r})."
        )

    @property
    def scored_sides(self) -> list[str]:
        return self.in_view(self.classes[0]).scored_sides

    def offers(self, what: str) -> bool:
        """Whether its views do."""
        return self.in_view(self.classes[0]).offers(what)

    def _questions(self, lesson: Lesson, n: int) -> pd.DataFrame:
        """Shared among the classes, each of which is named in a column ``keys_of``."""
        parts, answers = list[pd.DataFrame](), lesson.setup.answers
        for done, name in enumerate(self.key_classes):
            if wanted := -((sum(map(len, parts)) - n) // (len(self.key_classes) - done)):
                parts.append(self.in_view(name).questions(wanted, answers).assign(keys_of=name))
                as_skips = parts[-1].assign(is_key=None)
                answers = answer_table.added(lesson.with_answers(answers), as_skips)[0]
        return pd.concat(parts)

    @property
    def prototype_rows(self) -> Array:
        rows = [self.in_view(name).prototype_rows for name in self.key_classes]
        return np.unique(np.concatenate(rows))

    @property
    def notes(self) -> Sequence[str]:
        return (*small_class_notes(self.train), *super().notes)

    def predict(self, bags: BagsLike | None = None) -> pd.DataFrame:
        """``score`` is the probability of the predicted class, and each class has a column too."""
        if bags is not None:
            return self.applied_to(bags).predict()
        scores = self.class_scores("test")
        calls = scores.argmax(axis=1)
        # A bag's top instance is the one that speaks most for the class that it is given.
        by_class = [self.on_side("test", fit["positiveness"]) for fit in self.fits]
        own = np.array(by_class)[calls[self.test.bag_of_instance], range(self.test.n_instances)]
        table = frames.predictions(self.test, self.model.classes_[calls], scores.max(axis=1), own)
        columns = {f"score {name}": scores[:, i] for i, name in enumerate(self.classes)}
        more = {frames.DISTANCE: self.test_distances, "method": self.form}
        return pd.concat([table, pd.DataFrame(columns | more)], axis=1)

    def applied_to(self, bags: BagsLike) -> "SeveralClassRun":
        bags, fits = as_bags(bags), []
        for name, fit in zip(self.classes, self.fits, strict=True):
            own, _ = against_rest(bags, name, self.background)
            applied = Run.applied_to(self.in_view(name), own)
            fits.append({field: getattr(applied, field) for field in fit})
        found = class_fitting.joined(self.classes, self.background, fits)
        found["findings"]["lesson"] = self.lesson
        return replace(self, split=Split(self.train, bags), **found)

    def judged(self, bags: BagsLike) -> tuple[Array, Array]:
        applied = self.applied_to(bags)
        parts = applied.on_side("test", applied.contributions, per_bag=True)
        return applied.on_side("test", applied.positiveness), parts

    def scores_of(self, bags: BagsLike) -> Array:
        """(bags, classes)"""
        return self.model.predict_proba(bags)

    @property
    def held_out_auc(self) -> float:
        """The mean over the classes, each against the rest."""
        scores = self.held_out_scores()
        known = ~np.isnan(scores).any(axis=1)
        truth = np.eye(len(self.classes))[class_codes(self.train, self.classes)]
        return mean_auc(truth[known], scores[known])

    def held_out_scores(self, progress: Progress = silent) -> Array:
        """(training bags, classes)"""
        if "held_out_scores" not in self.findings:
            steps = class_by_class(self.train, progress)
            scores = [self.in_view(name).held_out_scores(step) for name, step in steps]
            shares = class_fitting.shares_from(scores, self.classes, self.background)
            self.findings["held_out_scores"] = shares
        return self.findings["held_out_scores"]

    @cached_property
    def instances(self) -> pd.DataFrame:
        results = {"positiveness": self.positiveness, "speaks for": self.speaks_for}
        own = {f"positiveness {c}": self.in_view(c).positiveness for c in self.key_classes}
        return frames.instance_table(self.split, results | own)

    @property
    def concept_names(self) -> list[str]:
        names = (name for each in self.key_classes for name in self.in_view(each).concept_names)
        return list(dict.fromkeys(names))

    def renamed(self, names: Mapping[str, str]) -> Run:
        """A name that several classes have changes in the first of them."""
        run: Run = self
        for old, new in names.items():
            views = [run.in_view(name) for name in self.key_classes]
            view = next((view for view in views if old in view.concept_names), views[0])
            run = view.renamed({old: new}).whole
        return run

    def with_findings(self, is_kept: Callable[[str], bool]) -> Run:
        fits = [
            fit | {"findings": self.in_view(name).with_findings(is_kept).findings}
            for name, fit in zip(self.classes, self.fits, strict=True)
        ]
        return replace(super().with_findings(is_kept), fits=tuple(fits))  # type: ignore[call-arg]


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassView(Run):
    """One class against the rest, under the setup and recipe of the whole run.

    In the background's view the rest is positive, since that is where the keys are.
    """

    run: SeveralClassRun
    name: Any

    @property
    def whole(self) -> Run:
        return self.run

    @property
    def recipe(self) -> Recipe:
        return self.run.recipe

    @property
    def method(self) -> str:
        """So that no sentence on one class reads as the whole result."""
        return f"{self.run.method} for “{self.name}”"

    def in_view(self, name: Any) -> Run:
        return self

    def _questions(self, lesson: Lesson, n: int) -> pd.DataFrame:
        return super()._questions(lesson, n).assign(keys_of=self.positive)

    def with_answers(self, answers: Answers, progress: Progress = silent) -> Any:
        return self.run.with_answers(answers, progress).in_view(self.name)

    def applied_to(self, bags: BagsLike) -> Run:
        return self.run.applied_to(bags).in_view(self.name)

    def renamed(self, names: Mapping[str, str]) -> Run:
        own = renaming.renames_after(self.split, self._found_concepts, names)
        renames = renaming.with_those_of_class(self.run.split.renames, self.name, own)
        return self.run.with_renames(renames).in_view(self.name)
