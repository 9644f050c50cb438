"""What a run shows, in figures and in single sentences."""

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.words import counted, two_places
from milviz.analysis import findings, verdict
from milviz.analysis.class_summary import background_sentence, shares_sentence
from milviz.analysis.filters import Shown
from milviz.analysis.targets import has_several, key_views, target_of
from milviz.experiment import design
from milviz.experiment.frames import CONCEPT_NAME
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.models.density_ratio import effective_size
from milviz.models.support import outside_sentence

_TUNED = ("start_", "gamma_", "C_", "cost_", "normalisation_")  # what some methods choose
_FEW_BAGS = 0.25  # an effective share of a class under which the warning is given


def answer(run: Run, name: str) -> str:
    """To one of `findings.QUESTIONS`, or on the "baselines"."""
    if name == "keys":
        return keys_sentence(run)
    found = findings.finding(run, name)
    worded = {"ablation": verdict.ablation_sentence, "baselines": verdict.baseline_sentence}
    return worded[name](found) if name in worded else found.sentence


def predictions_sentence(run: Run, shown: Shown | None = None) -> str:
    """Of all test bags, or of those that pass a filter."""
    passes = (shown or Shown.all_of(run.split)).bags_on("test")
    if not passes.any():
        return "No test bag passes the filter."
    target = target_of(run)
    truth, scores = target.truth(run.test)[passes], target.scores(run, "test")[passes]
    n_known = int((~np.isnan(truth)).sum())
    bags = counted(len(truth), "filtered test bag" if shown else "test bag")
    if target.outcome:
        return _values_sentence(f"{run.method} predicts {target.outcome} for {bags}", run, passes)
    start, auc = f"{run.method} sorts {bags} into {len(run.classes)} classes", "mean AUC"
    if not has_several(run):
        start, auc = (
            f"{run.method} calls {(scores > 0.5).sum():,} of {bags} “{run.positive}”",
            "AUC",
        )
    if not n_known:
        return f"{start}. {_why_unmeasured(run)}, so its accuracy is unknown."
    found = target.measured(truth, scores)
    which = _measured_on(run, passes, n_known)
    auc = "" if np.isnan(found["AUC"]) else f" ({auc} {two_places(found['AUC'])})"
    return f"{start}, with an accuracy of {two_places(found['accuracy'])}{which}{auc}."


def _measured_on(run: Run, passes: Array, n_known: int) -> str:
    if n_asked := int(run.asked[passes].sum()):
        return f" on {n_known:,} of them, leaving out {counted(n_asked, 'answered bag')}"
    return "" if n_known == passes.sum() else f" on the {n_known:,} with a label"


def _why_unmeasured(run: Run) -> str:
    return "None with a label is left unanswered" if run.n_left_out else "They have no labels"


def _values_sentence(start: str, run: Run, passes: Array) -> str:
    truth = run.truth(run.test)[passes]
    if not (n_known := int((~np.isnan(truth)).sum())):
        return f"{start}. {_why_unmeasured(run)}, so its error is unknown."
    target = target_of(run)
    found = target.measured(truth, run.bag_scores("test")[passes])
    figures = [
        f"{name} {target.named(name).shown(value)}"
        for name, value in found.items()
        if not np.isnan(value)
    ]
    which = _measured_on(run, passes, n_known)
    return f"{start}, with {verdict.in_words(figures)}{which}."


def share_sentence(run: Run) -> str:
    """The share of positive test bags, from no test label, beside training's."""
    if isinstance(run, OutcomeRun):
        return f"In training, its mean is {run.worded(run.baseline)}."
    if has_several(run):
        return f"{background_sentence(run)} {shares_sentence(run)}"
    training = f"In training, {run.truth(run.train).mean():.0%} of the bags are positive."
    if not run.offers("new bags"):  # nothing is known of how the user's model was fitted
        return training
    if not run.offers("adaptation"):
        return f"{training} {run.method} does not adapt to the test bags, nor to their share."
    stated, found = run.settings["expected_positive_share"], run.miki.balance_
    if found is None:
        taken = f"{stated:.0%}" if stated else "the same"
        return f"{training} This run took the test side's share to be {taken}."
    span = f"{found.low:.0%} to {found.high:.0%}"
    if not found.can_tell:
        used = f"MIKI uses your {stated:.0%}" if stated else "MIKI keeps training's threshold"
        return f"{training} The test side's share cannot be told, so {used}."
    used = f", and uses your {stated:.0%}" if stated else ""
    return f"{training} MIKI estimates {found.share:.0%} in test (plausibly {span}){used}."


def keys_sentence(run: Run) -> str:
    """It speaks of held-out bags once the finding "chance" is there, and never waits for that."""
    chance, method = run.findings.get("chance"), run.method
    keys = run.prototype_rows if run.offers("prototypes") else np.flatnonzero(run.positiveness > 0)
    taken = f"takes {counted(len(keys), 'instance')} as keys"
    taken += f", {(keys >= run.n_train_rows).sum():,} of them from test bags"
    if run.offers("prototypes"):
        taken += f", in {counted(run.instances[CONCEPT_NAME].iloc[keys].nunique(), 'sub-concept')}"
    if chance and chance.is_chance:
        return f"None can be named, since {chance.headline}. It still {taken}."
    known = [bags.instance_labels for bags in run.split.sides.values()]
    keys = keys[run.is_measured[keys]]
    if len(keys) and all(labels is not None for labels in known):
        is_key = np.concatenate([labels for labels in known if labels is not None])
        n_out = len(np.unique(run.split.bag_of_row[~run.is_measured]))
        where = f"outside the {counted(n_out, 'answered bag')}, " * bool(n_out)
        return (
            f"{method} {taken}; {where}{is_key[keys].mean():.0%} are true keys, against "
            f"{is_key[run.is_measured].mean():.0%} of all instances."
        )
    if chance is None or np.isnan(held_out := chance.held_out.auc):
        return f"{method} {taken}."
    trust = "well" if held_out >= 0.9 else "moderately" if held_out >= 0.75 else "poorly"
    auc = two_places(held_out)
    return f"{method} {taken}; it tells the class of held-out training bags {trust} (AUC {auc})."


def weights_sentence(run: Run) -> str:
    weights = run.bag_weights
    positive_share = weights @ run.truth(run.split.train) / weights.sum()
    return (
        f"The {len(weights):,} training bags count as {effective_size(weights):,.0f} equal ones "
        f"(effective sample size); positive bags are {run.truth(run.split.train).mean():.0%} of "
        f"them and hold {positive_share:.0%} of the weight."
    )


def weight_warnings(run: Run) -> list[str]:
    """On test bags outside the training bags, and on each class that a few bags carry."""
    if not run.offers("weights"):
        return []
    if has_several(run):
        views = key_views(run)
        return [f"{view.method}: {said}" for view in views for said in weight_warnings(view)]
    outside = outside_sentence(findings.finding(run, "support"), run.train, run.test)
    warnings, truth = [outside] * bool(outside), run.truth(run.split.train)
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
    keys = f"{counted(int((now.labels > 0).sum()), 'training instance')} labelled as keys"
    size = f"the instance weights' effective size is {effective_size(now.instance_weights):,.0f}"
    if number == 1:
        return f"Round 1, from the “{run.miki.start_}” start: {keys}, and {size}."
    before = run.rounds[number - 2]
    relabelled = int(((now.labels > 0) != (before.labels > 0)).sum())
    new = len(np.setdiff1d(now.candidates, before.candidates))
    return (
        f"Round {number}: {keys} ({relabelled:,} changed), {counted(new, 'new candidate')} of "
        f"{len(now.candidates):,}, and {size}."
    )


def settings_table(run: Run) -> pd.DataFrame:
    """Everything that the run was made with, defaults included."""
    shift = vars(run.setup.shift)
    if not (run.dataset.world or design.needs_splitting(run.dataset, run.setup)):
        site = run.setup.test_site
        shift = {"split": "the data's own"} if site is None else {"test site": site}
    chosen: dict[str, object] = {"scaling used": run.space.scaling}
    for name in _TUNED:
        if name in vars(run.model):
            chosen[f"{name.removesuffix('_')} used"] = vars(run.model)[name]
    taught = {"given": run.recipe.teaching} if run.recipe.teaching else {}
    parts = {"Shift": shift, run.method: run.settings | chosen, "Answers": taught}
    parts["Version"] = run.versions
    return pd.DataFrame(
        [
            (part, name, "default" if value is None else str(value))
            for part, values in parts.items()
            for name, value in values.items()
        ],
        columns=["part", "setting", "value"],
    )
