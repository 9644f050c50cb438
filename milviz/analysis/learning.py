"""What the answers have changed: a run beside the fits that it had with fewer of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted, two_places
from milviz.analysis.metrics import calls_of
from milviz.analysis.targets import target_of
from milviz.experiment.answers import Answers
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run

FINDING = "earlier fits"
MENDED, BROKEN = "now right", "now wrong"


@dataclass(frozen=True, eq=False)
class Stage:
    """One fit, as far as later ones are held against it.

    Attributes
    ----------
    n_told : the instances and bags that it was told about.
    test_scores : as its target gives them.
    heat : each class's view of the test instances' positiveness; None once it is not needed.
    """

    answers: Answers
    uses_instance_labels: bool
    n_told: int
    test_scores: Array
    heat: dict[str, Array] | None

    @classmethod
    def of(cls, run: Run) -> "Stage":
        views = [run.in_view(name) for name in run.classes]
        heat = {str(v.positive): v.on_side("test", v.positiveness).astype("f2") for v in views}
        answers, uses_labels = run.recipe.answers, run.recipe.uses_instance_labels
        n_told = len(answers) + uses_labels * run.train.n_instances
        return cls(answers, uses_labels, n_told, target_of(run).scores(run, "test"), heat)

    def leads_to(self, recipe: Recipe) -> bool:
        """Whether the recipe has all its answers, and more."""
        ours = {*self.answers, *["labels"] * self.uses_instance_labels}
        return ours < {*recipe.answers, *["labels"] * recipe.uses_instance_labels}


def untaught(recipe: Recipe) -> Recipe:
    return replace(recipe, answers=(), uses_instance_labels=False)


def first_fit(run: Run, progress: Progress = silent) -> tuple[Stage, ...]:
    """For a run that has not grown out of one with no answers."""
    setup = run.setup.untaught()
    return (Stage.of(run.on(run.dataset, setup, run.split, run.positive, progress)),)


def is_wanted(run: Run) -> bool:
    """Whether its figures need those of the `first_fit` beside them.

    Questions go to doubtful bags, so leaving those out raises a figure with no learning at all.
    """
    return bool(run.n_left_out) and run.is_taught


def left_out_sentence(run: Run) -> str:
    """For every figure of merit. Empty if no bag has left them. It starts no fit."""
    if not (count := run.n_left_out):
        return ""
    has_kin = count > run.lesson.asked[len(run.train) :].sum()
    said = f"The figures leave out {counted(count, 'test bag')} that you answered about"
    said += ", or that share a group with one." if has_kin else "."
    if FINDING not in run.findings or (curve := Learning(run, run.findings[FINDING]).curve()).empty:
        return said
    figures = " and ".join(f"{name} {two_places(x)}" for name, x in curve.iloc[0].items())
    return f"{said} With no answers, the same remaining bags give {figures}."


def follow(earlier: Run | None, run: Run) -> None:
    """Let ``run`` keep the fits that led to it, so that none is made again."""
    if earlier is None or not run.recipe.teaching or not run.offers("answers"):
        return
    if untaught(earlier.recipe) != untaught(run.recipe):
        return
    stages = [*earlier.findings.get(FINDING, ()), Stage.of(earlier)]
    stages = [stage for stage in stages if stage.leads_to(run.recipe)]
    if stages and not stages[0].n_told:
        stages[1:-1] = [replace(stage, heat=None) for stage in stages[1:-1]]
        run.findings[FINDING] = tuple(stages)


@dataclass(frozen=True, eq=False)
class Learning:
    """Everything here is about the test bags that ``run`` was never asked about.

    Each earlier fit had only some of its answers, so none of them was asked about those either.
    """

    run: Run
    earlier: tuple[Stage, ...]

    @property
    def before(self) -> Stage:
        return next(stage for stage in reversed(self.earlier) if stage.heat is not None)

    @cached_property
    def now(self) -> Stage:
        return Stage.of(self.run)

    def heats(self, view: Run) -> tuple[Array, Array]:
        """The test instances' positiveness for one class, before and now."""
        assert self.before.heat is not None
        before = self.before.heat[str(view.positive)].astype(np.float32)
        return before, view.on_side("test", view.positiveness)

    @property
    def truth(self) -> Array:
        return target_of(self.run).truth(self.run.test)

    @property
    def n_measured(self) -> int:
        return int((~np.isnan(self.truth)).sum())

    def curve(self) -> pd.DataFrame:
        """A row for each fit, under its number of answers. Empty if no bag has a label."""
        target, stages = target_of(self.run), [*self.earlier, self.now]
        rows = [target.measured(self.truth, stage.test_scores) for stage in stages]
        curve = pd.DataFrame(rows, [stage.n_told for stage in stages])
        return curve[["accuracy", "AUC"]].dropna(axis="columns")

    def flips(self) -> pd.DataFrame:
        """The bags that are called otherwise than before, by position, the largest move first."""
        target, truth = target_of(self.run), self.truth
        then, now = self.before.test_scores, self.now.test_scores
        was, called = (calls_of(scores).astype(float) for scores in (then, now))
        table = pd.DataFrame(
            {
                "bag": self.run.test.ids,
                "before": target.texts(was),
                "after": target.texts(called),
                "verdict": np.select([called == truth, was == truth], [MENDED, BROKEN], ""),
            }
        )
        order = np.argsort(-np.abs(now - then).reshape(len(now), -1).max(axis=1), kind="stable")
        return table.iloc[order][((was != called) & ~self.run.asked)[order]]

    @property
    def sentence(self) -> str:
        if not (n_bags := int((~self.run.asked).sum())):
            return "You have answered about every test bag, so none is left to measure."
        flips, curve = self.flips(), self.curve()
        more = counted(self.now.n_told - self.before.n_told, "answer")
        said = f"The {'last ' * bool(self.before.n_told)}{more} flipped {len(flips) or 'none'} of "
        said += f"the {counted(n_bags, 'unanswered test bag')}"
        if curve.empty:
            return f"{said}. Those have no labels, so their accuracy is unknown."
        if len(flips):
            said += f", {(flips['verdict'] == MENDED).sum() or 'none'} to the right class"
        first, last = map(two_places, curve["accuracy"].iloc[[0, -1]])
        return f"Accuracy is {last}, against {first} with no answers. {said}."
