"""What a run shows, in figures and in single sentences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from milviz.experiment.run import Run
from milviz.models.density_ratio import effective_size

_FEW_BAGS = 0.25  # an effective share of a class under which the warning is given


@dataclass(frozen=True)
class Accuracy:
    n_labelled: int
    accuracy: float
    auc: float | None  # None unless both classes are there


def scores_on_test(run: Run) -> Accuracy | None:
    """None where no test bag has a label."""
    truth, scores = run.truth(run.split.test), run.bag_scores("test")
    known = ~np.isnan(truth)
    if not known.any():
        return None
    truth, scores = truth[known], scores[known]
    auc = float(roc_auc_score(truth, scores)) if len(set(truth)) == 2 else None
    return Accuracy(len(truth), float(((scores > 0.5) == truth).mean()), auc)


def predictions_sentence(run: Run) -> str:
    called, test = int((run.bag_scores("test") > 0.5).sum()), run.split.test
    start = f"MIKI calls {called:,} of {len(test):,} test bags “{run.positive}”"
    if (scores := scores_on_test(run)) is None:
        return (
            f"{start}. They have no labels, so its accuracy is unknown. It expects about "
            f"{run.truth(run.train).mean():.0%} of them to be positive, as in training, and can do "
            "harm if far fewer are."
        )
    which = "" if scores.n_labelled == len(test) else f" of the {scores.n_labelled:,} with a label"
    auc = "" if scores.auc is None else f" (AUC {scores.auc:.2f})"
    return f"{start}, and gets {scores.accuracy:.0%}{which} right{auc}."


def keys_sentence(run: Run) -> str:
    """The answer to: which instances make a bag positive?"""
    origins, model = run.prototypes, run.model
    n_concepts = len(set(origins.concepts))
    start = (
        f"MIKI takes {len(origins.rows):,} instances as keys, {origins.is_test.sum():,} of them "
        f"from test bags, in {n_concepts} sub-concept{'s' * (n_concepts != 1)}"
    )
    known = [bags.instance_labels for bags in run.split.sides.values()]
    if all(labels is not None for labels in known):
        precision = np.concatenate(known)[origins.rows].mean()  # type: ignore[arg-type]
        return f"{start}; {precision:.0%} are true keys."
    if model.published:
        return f"{start}."
    auc = model.start_scores_[model.start_]
    trust = "well" if auc >= 0.9 else "moderately" if auc >= 0.75 else "poorly, so doubt them"
    return f"{start}; a held-out bag's top instance tells its class {trust} (AUC {auc:.2f})."


def weights_sentence(run: Run) -> str:
    weights = run.bag_weights
    positive_share = weights @ run.truth(run.split.train) / weights.sum()
    return (
        f"The {len(weights):,} training bags count as {effective_size(weights):,.0f} equal ones "
        f"(effective sample size); positive bags are {run.truth(run.split.train).mean():.0%} of "
        f"them and hold {positive_share:.0%} of the weight."
    )


def weight_warnings(run: Run) -> list[str]:
    """One for each class in which a few bags carry the fit."""
    warnings, truth = [], run.truth(run.split.train)
    for label, members in ((run.positive, truth == 1), (run.negative, truth == 0)):
        weights = np.sort(run.bag_weights[members])[::-1]
        if effective_size(weights) < _FEW_BAGS * len(weights):
            few = 1 + int(np.searchsorted(np.cumsum(weights), weights.sum() / 2))
            warnings.append(
                f"A few bags carry the fit: half of the weight of class “{label}” lies on "
                f"{few:,} of its {len(weights):,} bags. Clipping or the relative ratio spreads it."
            )
    return warnings


def round_sentence(run: Run, number: int) -> str:
    """``number`` counts from 1."""
    now = run.rounds[number - 1]
    keys = f"{(now.labels > 0).sum():,} training instances are labelled as keys"
    size = f"the instance weights' effective size is {effective_size(now.instance_weights):,.0f}"
    if number == 1:
        return f"Round 1, from the “{run.model.start_}” start: {keys}, and {size}."
    before = run.rounds[number - 2]
    relabelled = int(((now.labels > 0) != (before.labels > 0)).sum())
    new = len(np.setdiff1d(now.candidates, before.candidates))
    return (
        f"Round {number}: {keys} ({relabelled:,} changed), {new:,} of {len(now.candidates):,} "
        f"candidates are new, and {size}."
    )


def settings_table(run: Run) -> pd.DataFrame:
    """Everything that the run was made with, defaults included."""
    dataset, setup, model = run.dataset, run.setup, run.model
    keeps_own = setup.own_split and dataset.has_own_split
    shift = {"split": "the data's own"} if keeps_own else vars(setup.shift)
    chosen = {"scaling used": model.space_.scaling, "start used": model.start_}
    parts = {"Shift": shift, "MIKI": model.get_params() | chosen, "Version": run.versions}
    return pd.DataFrame(
        [
            (part, name, "default" if value is None else str(value))
            for part, values in parts.items()
            for name, value in values.items()
        ],
        columns=["part", "setting", "value"],
    )
