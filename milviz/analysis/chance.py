"""Is the run's method any better than guessing? The one verdict that all sentences go by."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import counted, two_places
from milviz.analysis.metrics import Ranking, Skill, skill_of
from milviz.analysis.targets import target_of
from milviz.experiment.run import Run

_WORDS = {
    Skill.BETTER: "is better than chance",
    Skill.NO_BETTER: "is no better than chance",
    Skill.UNTOLD: "cannot be told from chance",
}


@dataclass(frozen=True)
class Chance:
    """How a method ranks the ``held_out`` training bags, and the ``test`` bags.

    ``n_bags`` and ``n_groups`` are training's, and there is no bag where milviz did not fit.
    """

    method: str
    held_out: Ranking
    test: Ranking
    n_bags: int
    n_groups: int | None

    @classmethod
    def of(cls, run: Run) -> "Chance":
        """It starts no fit: without held-out scores, it goes by the test bags alone."""
        train, target, held_out = run.train, target_of(run), Ranking()
        if "held_out_scores" in run.findings:
            bar = target.chance_bar(target.truth(train), train.groups)
            held_out = Ranking(target.held_out(run), bar, target.RANKING)
        test = target.ranking(target.truth(run.test), target.scores(run, "test"), run.test.groups)
        n_groups = None if train.groups is None else len(set(train.groups))
        n_bags = len(train) if "training" in run.scored_sides else 0
        return cls(run.method, held_out, test, n_bags, n_groups)

    @property
    def skill(self) -> Skill:
        return skill_of(self.held_out, self.test)

    @property
    def is_chance(self) -> bool:
        """Whether it may be mere chance, so that its results are in doubt."""
        return self.skill is not Skill.BETTER

    @property
    def headline(self) -> str:
        return f"{self.method} {_WORDS[self.skill]}"

    @property
    def sentence(self) -> str:
        held_out, test = self.held_out, self.test
        name, on_test = (
            test.name,
            f"{self.headline} on the test bags ({test.name} {two_places(test.auc)})",
        )
        why = f"its {name} on held-out training bags is {two_places(held_out.auc)}"
        if not self.n_bags:
            why = "milviz has only its scores, and takes it that it never learnt the test bags"
        elif np.isnan(held_out.auc):
            why = "the training bags are too few to hold any out"
        elif held_out.is_within_chance:
            bags = counted(self.n_bags, "training bag")
            if self.n_groups is not None:
                bags += f" in {counted(self.n_groups, 'group')}"
            why += f", and with {bags} {held_out.reach}"
        if test.is_decisive and np.isnan(held_out.auc) and name != "AUC":
            said = f"{on_test}."
        elif test.is_decisive and test.skill is not held_out.skill:
            said = f"{on_test}; {why}."
        else:
            said = f"{self.headline}: {why}."
        if test.is_within_chance and not test.is_decisive:
            said += (
                f" On the test bags its {name} is {two_places(test.auc)}, but they are too few to "
                f"judge by: {test.reach}."
            )
        return f"{said} Do not trust its keys, scores or verdicts." if self.is_chance else said


def check_chance(run: Run, progress: Progress = silent) -> Chance:
    """By the training bags, with the whole method refitted on folds, and by any test labels."""
    if run.train.outcome and (found := Chance.of(run)).test.is_decisive:
        return found  # which spares repeating the choice of a regressor in every fold
    run.held_out_scores(part_of(progress, 0, 1, f"Is {run.method} better than chance? "))
    for view in {run.in_view(name) for name in run.classes} - {run}:  # the same refits judge them
        view.findings["chance"] = Chance.of(view)
    return Chance.of(run)


def doubted(run: Run, sentence: str) -> str:
    """For a sentence on keys. Even in noise a model leans on some, and may hit true ones."""
    if (chance := run.findings.get("chance")) and chance.is_chance:
        return f"{chance.headline}, so this is no sign that it learnt the keys. {sentence}"
    return sentence
