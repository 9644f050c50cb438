"""Is MIKI any better than guessing?"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted, two_places
from milviz.data.bags import Bags
from milviz.experiment.run import Run

# In standard errors of a blind AUC. Folds share training bags, so a cross-validated AUC varies
# about 1.4 times as much, and this is its one-sided 5% level.
_CLEAR = 2.3
_USELESS = 0.6  # a test AUC from here on is not called chance merely because test bags are few


@dataclass(frozen=True)
class Chance:
    """``auc`` is that of held-out training bags, or NaN where they are too few for folds."""

    sentence: str
    is_chance: bool
    auc: float


def check_chance(run: Run, progress: Progress = silent) -> Chance:
    """By the training bags, with the whole method refitted on folds, and by any test labels."""
    run.held_out_scores(progress)
    auc, bar = run.held_out_auc, chance_bar(run.truth(run.train), run.train.groups)
    test_auc, test_bar = _on_test(run.truth(run.test), run.bag_scores("test"), run.test)
    figures = f"its AUC on held-out training bags is {two_places(auc)}"
    doubt = "Do not trust its keys, weights or verdicts."
    if np.isnan(auc):
        figures = "the training bags are too few to hold any out"
    if auc > bar and test_auc < min(test_bar, _USELESS):
        sentence = (
            f"MIKI is no better than chance on the test bags: its AUC there is "
            f"{two_places(test_auc)}, though {figures}. {doubt}"
        )
        return Chance(sentence, True, auc)
    if auc > bar:
        return Chance(f"MIKI is better than chance: {figures}.", False, auc)
    if test_auc > test_bar:
        sentence = f"MIKI is better than chance on the test bags (AUC {two_places(test_auc)})"
        return Chance(f"{sentence}, though {figures}.", False, auc)
    reach = "" if np.isnan(auc) else f", and guessing can reach {two_places(min(bar, 1))}"
    sentence = (
        f"MIKI is no better than chance, as far as {counted(len(run.train), 'training bag')} can "
        f"tell: {figures}{reach}. {doubt}"
    )
    return Chance(sentence, True, auc)


def chance_bar(truth: Array, groups: Array | None) -> float:
    """The AUC that blind scores seldom pass. Bags of one group that share a label count as one."""
    n_positive, n_negative = truth.sum(), (1 - truth).sum()
    variance = (len(truth) + 1) / (12 * n_positive * n_negative)
    if groups is not None:
        centred = truth - truth.mean()
        by_group = np.bincount(np.unique(groups, return_inverse=True)[1], centred)
        variance *= max(1, by_group @ by_group / (centred @ centred))
    return float(0.5 + _CLEAR * np.sqrt(variance))


def _on_test(truth: Array, scores: Array, bags: Bags) -> tuple[float, float]:
    known = ~np.isnan(truth)
    if len(set(truth[known])) < 2:
        return np.nan, np.nan
    groups = None if bags.groups is None else bags.groups[known]
    return float(roc_auc_score(truth[known], scores[known])), chance_bar(truth[known], groups)
