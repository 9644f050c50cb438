"""Is MIKI any better than guessing?"""

from dataclasses import dataclass

import numpy as np

from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import counted, two_places
from milviz.analysis.metrics import chance_bar, measured
from milviz.experiment.run import Run

_USELESS = 0.6  # a test AUC from here on is not called chance merely because test bags are few
_DOUBT = "Do not trust its keys, weights or verdicts."


@dataclass(frozen=True)
class Chance:
    """``auc`` is that of held-out training bags, or NaN where they are too few for folds."""

    sentence: str
    is_chance: bool
    auc: float


def check_chance(run: Run, progress: Progress = silent) -> Chance:
    """By the training bags, with the whole method refitted on folds, and by any test labels."""
    run.held_out_scores(part_of(progress, 0, 1, "Is MIKI better than chance? "))
    auc, bar = run.held_out_auc, chance_bar(run.truth(run.train), run.train.groups)
    truth = run.truth(run.test)
    test_auc = measured(truth, run.bag_scores("test"))["AUC"]
    test_bar = chance_bar(truth, run.test.groups)
    held_out = f"its AUC on held-out training bags is {two_places(auc)}"
    if np.isnan(auc):
        held_out = "the training bags are too few to hold any out"
    on_test = f"better than chance on the test bags (AUC {two_places(test_auc)}), though {held_out}"
    if auc > bar and test_auc < min(test_bar, _USELESS):
        return Chance(f"MIKI is no {on_test}. {_DOUBT}", True, auc)
    if auc > bar:
        return Chance(f"MIKI is better than chance: {held_out}.", False, auc)
    if test_auc > test_bar:
        return Chance(f"MIKI is {on_test}.", False, auc)
    reach = "" if np.isnan(auc) else f", and guessing can reach {two_places(min(bar, 1))}"
    bags = counted(len(run.train), "training bag")
    if run.train.groups is not None:
        bags += f" in {counted(len(set(run.train.groups)), 'group')}"
    sentence = f"MIKI is no better than chance, as far as {bags} can tell: {held_out}{reach}."
    return Chance(f"{sentence} {_DOUBT}", True, auc)


def doubted(run: Run, sentence: str) -> str:
    """For a sentence on keys. Even in noise a model leans on some, and may hit true ones."""
    chance = run.findings.get("chance")
    doubt = "MIKI is no better than chance, so this is no sign that it learnt the keys. "
    return doubt * bool(chance and chance.is_chance) + sentence
