"""MIKI built up one adaptive part at a time, and its other forms."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress, part_of, silent
from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import (
    ALL_PARTS,
    ANSWERS,
    STAGE,
    VARIANT,
    WEIGHT_PARTS,
    Method,
    Skipped,
)
from milviz.analysis.targets import target_of
from milviz.analysis.verdict import in_words
from milviz.experiment.run import Run
from milviz.models.one_fit import miki_probabilities

# In the ablation's order. The weights come last, so that one stage is MIKI without them.
PARTS = {
    "use_test_prototypes": "test prototypes",
    "self_training": "self-training",
    "weigh_instances": "instance weights",
    "weigh_bags": "bag weights",
}
NO_WEIGHTS: dict[str, Any] = dict.fromkeys(WEIGHT_PARTS, False)
UNADAPTED = "Training prototypes only"
THRESHOLD = "Plus the threshold"
TRUE_WEIGHTS = "MIKI, true bag weights"
PUBLISHED = "MIKI as published"
N_SEEDS = 5  # behind a verdict, the run's own among them


@dataclass(frozen=True)
class _Form:
    """How one row differs from the run's own model."""

    key: str
    name: str
    kind: str
    description: str
    changes: dict[str, Any] = field(default_factory=dict)
    part: str = ""


def ablate(run: Run, progress: Progress = silent) -> Comparison:
    """Every form of MIKI on the run's split. None sees a test label.

    Any answers are the last stage, so that no part gets their credit. The variants have them too.
    """
    latest = Latest()
    unadapted, miki = with_and_without_test_bags(run, part_of(progress, 0, 0.5), latest=latest)
    methods, skipped, forms = [unadapted], {}, _forms(run)
    for done, form in enumerate(forms):
        method = Method(
            form.name, form.kind, form.description, miki.scores, part=form.part, key=form.key
        )
        is_before_answers = run.is_taught and form.kind == STAGE and form.key != ANSWERS
        if not (form.changes or is_before_answers):
            methods.append(replace(method, other_seeds=miki.other_seeds))
            continue
        progress(0.5 + 0.3 * done / len(forms), form.name)
        if "published" in form.changes:  # it has another step A
            latest = Latest()
        try:
            scores = refit(run, latest=latest, taught=not is_before_answers, **form.changes)
            methods.append(replace(method, scores=scores))
        except InputError as error:
            if form.kind == STAGE:
                raise
            skipped[form.key] = Skipped(form.name, str(error))
    run.held_out_scores(part_of(progress, 0.8, 1))  # the verdict on chance needs them
    return replace(Comparison.of(run, methods), skipped=skipped)


def with_and_without_test_bags(
    run: Run, progress: Progress = silent, n_seeds: int = N_SEEDS, latest: Latest | None = None
) -> tuple[Method, Method]:
    """MIKI without test bags or answers, then the run itself, each also under the next seeds.

    The fit under the run's own seed comes last, and leaves its steps in ``latest``.
    """
    unadapted, adapted = ([target_of(run).scores(run, "test")] * n_seeds for _ in range(2))
    for done, i in enumerate(reversed(range(n_seeds))):
        step = part_of(progress, done / n_seeds, (done + 1) / n_seeds, f"Seed {done + 1}: ")
        shared = latest if latest and not i else Latest()
        fit = partial(refit, run, latest=shared, random_state=run.seed + i)
        unadapted[i] = fit(part_of(step, 0, 0.5), adapt=False)
        if i:
            adapted[i] = fit(part_of(step, 0.5, 1))
    first, last = (
        Method(name, STAGE, description, scores[0], other_seeds=np.array(scores[1:]), key=key)
        for key, name, description, scores in (
            ("unadapted", UNADAPTED, "Fitted without the test bags.", unadapted),
            ("MIKI", "MIKI", "The run itself.", adapted),
        )
    )
    return first, last


def refit(
    run: Run,
    progress: Progress = silent,
    *,
    adapt: bool = True,
    taught: bool = True,
    sample_weight: Array | None = None,
    latest: Latest | None = None,
    **settings: Any,
) -> Array:
    """The test bags' probabilities, from the run's model with other settings."""
    if not run.offers("adaptation"):
        raise InputError(f"This needs a run of MIKI, and this run is of {run.method}.")
    given = clone(run.model).set_params(**settings), run.train, run.test.without_labels()
    options: dict[str, Any] = {"latest": latest}
    if taught and adapt and run.is_taught:  # the answers change step A, so none is shared
        options = {"told": [run.in_view(name).told for name in run.classes]}
    scores = miki_probabilities(
        *given, adapt=adapt, sample_weight=sample_weight, progress=progress, **options
    )
    if "told" in options:  # or the calls that follow from the answers would seem to flip
        scores[run.asked] = target_of(run).scores(run, "test")[run.asked]
    return scores


def _forms(run: Run) -> list[_Form]:
    """The stages that see the test bags, of which the last is the run itself, then the variants."""
    offered = [
        part for part in PARTS if not (run.settings["published"] and part == "self_training")
    ]
    on, rows = [part for part in offered if run.settings[part]], []
    used = "Sees the test bags, but only for its kernel and to set its threshold by their share."
    last = " (MIKI)" * (not run.is_taught)
    name = THRESHOLD if on else THRESHOLD + last
    rows.append(_Form("threshold", name, STAGE, used, dict.fromkeys(on, False), "the threshold"))
    for i, part in enumerate(on):
        later = on[i + 1 :]
        is_unweighted = part not in NO_WEIGHTS and set(later) <= set(NO_WEIGHTS)
        mark = last if not later else " (weights off)" if is_unweighted else ""
        used = f"Sees the test bags, and uses {_names(on[: i + 1])}."
        changes = dict.fromkeys(later, False)
        rows.append(_Form(part, f"Plus {PARTS[part]}{mark}", STAGE, used, changes, PARTS[part]))
    if run.is_taught:
        used = f"The run itself, which also has {run.recipe.teaching}. The stages before have none."
        rows.append(_Form(ANSWERS, "Plus your answers (MIKI)", STAGE, used, part="your answers"))
    if off := [part for part in offered if part not in on]:
        used = f"Also uses {_names(off)}, which this run has switched off."
        rows.append(
            _Form(ALL_PARTS, "MIKI, every part on", VARIANT, used, dict.fromkeys(off, True))
        )
    if run.split.true_weights is not None:
        used = "The sample's own p_test / p_train stands in for the estimated bag weights."
        rows.append(
            _Form(
                "true_weights",
                TRUE_WEIGHTS,
                VARIANT,
                used,
                {"sample_weight": run.split.true_weights},
            )
        )
    if not run.settings["published"]:
        used = "The published algorithm with all its parts, and this run's other settings."
        rows.append(
            _Form("published", PUBLISHED, VARIANT, used, dict.fromkeys((*PARTS, "published"), True))
        )
    return rows


def _names(parts: list[str]) -> str:
    return in_words([PARTS[part] for part in parts])
