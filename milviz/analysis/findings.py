"""Where every analysis of a run starts, and is remembered."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, part_of, silent
from milviz.analysis import key_features, keys, learning, weights
from milviz.analysis.ablation import ablate
from milviz.analysis.baselines import DATA_OPTIONS
from milviz.analysis.chance import check_chance, doubted
from milviz.analysis.comparison import Comparison, add_baselines, alone
from milviz.analysis.embedding import embedding_of
from milviz.analysis.graphs.study import GraphStudy, graph_methods, study_graphs
from milviz.analysis.projection import Projection, project
from milviz.analysis.shift.candidate_projection import project_candidates
from milviz.analysis.shift.detection import ShiftTest, shift_test
from milviz.analysis.shortcuts import Shortcut, blind_results, shortcuts
from milviz.analysis.structure import StructureComparison, compare_structure
from milviz.analysis.targets import OF_ONE_CLASS, has_several, key_views
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.run import Run
from milviz.models.methods import BASELINES
from milviz.models.support import capped, support

QUESTIONS = {
    "shift": "Did the key instances shift?",
    "keys": "Which instances make a bag positive?",
    "ablation": "Does MIKI help here, and which part?",
    "structure": "What does the structure inside a bag add?",
}
MAX_UNASKED = 25_000  # instances; on more, the comparisons wait until the user asks for them
MAX_UNASKED_BASELINES = 5_000  # training instances
_FITTING_EACH_CLASS = ("ablation", "baselines")


def questions(run: Run) -> dict[str, str]:
    """Those that its method can answer. They are all about classes."""
    if run.train.outcome:
        return {}
    return {n: text for n, text in QUESTIONS.items() if n != "ablation" or run.offers("adaptation")}


def finding(run: Run, name: str, progress: Progress = silent) -> Any:
    """The result of one of `ANALYSES`: computed on first use, and then kept with the run."""
    if name not in run.findings:
        run.findings[name] = ANALYSES[name](run, progress)
    return run.findings[name]


def inputs_of(run: Run, name: str) -> Hashable:
    """All that a finding depends on, so that a change of anything else does not repeat it."""
    if name == "structure":
        bags = design.unshifted_bags(run.dataset, run.split)
        return bags.fingerprint, repr(feature_options(run))
    if name == "shift":
        return shift_inputs(run.split, run.positive, run.setup)
    return run.fingerprint


def is_slow(run: Run, name: str) -> bool:
    n_fits = len(run.classes) if has_several(run) and name in _FITTING_EACH_CLASS else 1
    if name == "baselines" and n_fits * run.n_train_rows > MAX_UNASKED_BASELINES:
        return True
    return name != "shift" and n_fits * run.split.n_rows > MAX_UNASKED


def complete(run: Run, progress: Progress = silent) -> dict[str, str]:
    """Compute what a report shows and the run lacks, unless it is slow. Gives why any is absent."""
    absent, names = {}, [n for n in ("chance", *questions(run), "baselines") if n != "keys"]
    if learning.is_wanted(run):
        finding(run, learning.FINDING, part_of(progress, 0, 0))
    for done, name in enumerate(names):
        if name != "chance" and name not in run.findings and is_slow(run, name):
            absent[name] = "Not computed, since the data is large. The explorer does it on request."
            continue
        try:
            for each in key_views(run) if name in OF_ONE_CLASS else [run]:
                finding(each, name, part_of(progress, done / len(names), (done + 1) / len(names)))
        except InputError as error:
            absent[name] = f"This cannot be told: {error}"
    return absent


def shortcuts_of(run: Run) -> list[Shortcut]:
    """What comes near the run without looking at an instance. It takes a moment on any data."""
    return shortcuts(run, finding(run, "blind"))


def own_forms(run: Run) -> str:
    """The finding that other methods are added to."""
    return "ablation" if run.offers("adaptation") else "alone"


def with_baselines(run: Run, keys: Sequence[str], progress: Progress = silent) -> Comparison:
    """The run beside MIKI and some of the baselines. Only the whole set is kept with the run."""
    own = finding(run, own_forms(run), progress)
    if set(keys) >= set(BASELINES):
        return finding(run, "baselines", progress)
    return add_baselines(own, run, ["MIKI", *keys], progress)


def feature_options(run: Run) -> dict[str, Any]:
    return {name: run.settings[name] for name in DATA_OPTIONS}


def shift_of(split: Split, positive: Any, setup: design.Setup, progress: Progress) -> ShiftTest:
    """The one finding that needs no fit of MIKI."""
    options = _shift_options(positive, setup)
    return shift_test(split.train, None, split.test, progress=progress, **options)


def shift_inputs(split: Split, positive: Any, setup: design.Setup) -> Hashable:
    return split.fingerprint, repr(_shift_options(positive, setup))


def _shift_options(positive: Any, setup: design.Setup) -> dict[str, Any]:
    names = (*DATA_OPTIONS, "expected_positive_share")
    given = {name: value for name, value in setup.settings.items() if name in names}
    return dict(sorted(given.items()), positive_label=positive)


def _structure(run: Run, progress: Progress) -> StructureComparison:
    bags = design.unshifted_bags(run.dataset, run.split)
    return compare_structure(graph_methods(bags, **feature_options(run)), bags, progress=progress)


def _baselines(run: Run, progress: Progress) -> Comparison:
    return add_baselines(finding(run, own_forms(run)), run, progress=progress)


def _doubted(analysis: Callable[..., Any], run: Run, progress: Progress) -> Any:
    if not is_slow(run, "chance"):
        finding(run, "chance", part_of(progress, 0, 0.3))
    found = analysis(run, progress=part_of(progress, 0.3, 1))
    return replace(found, sentence=doubted(run, found.sentence))


def _projection(run: Run, progress: Progress) -> Projection:
    if run.whole is not run:
        return finding(run.whole, "projection")
    return project(run.split, scaling=run.settings["scaling"])


def _graphs(run: Run, progress: Progress) -> GraphStudy:
    return study_graphs(graph_methods(run.train, **feature_options(run)), run.split.sides)


def _surface(run: Run, progress: Progress) -> tuple[Array, Array, Array]:
    """For data with two features: a grid's x and y, and the positiveness at its points."""
    points = finding(run, "projection").points
    margin = 0.04 * np.ptp(points, axis=0) + 1e-9
    x, y = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, 50).T
    grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return x, y, run.judged([grid])[0].reshape(len(y), len(x))


ANALYSES: dict[str, Callable[[Run, Progress], Any]] = {
    "chance": check_chance,
    "shift": lambda run, progress: shift_of(run.split, run.positive, run.setup, progress),
    "ablation": ablate,
    "alone": lambda run, _: alone(run),
    "baselines": _baselines,
    "blind": lambda run, _: blind_results(run),
    "structure": _structure,
    "support": lambda run, _: support(capped(embedding_of(run)), run.train, run.test_distances),
    "weight check": weights.check_weights,
    "key check": partial(_doubted, keys.check_keys),
    "key stability": partial(_doubted, keys.key_stability),
    "key quality": lambda run, _: keys.instance_quality(run),
    "key features": lambda run, _: key_features.key_groups(run),
    "graphs": _graphs,
    "projection": _projection,
    "candidate map": lambda run, _: project_candidates(
        finding(run, "shift"), run.split, run.settings["scaling"]
    ),
    "surface": _surface,
    learning.FINDING: learning.first_fit,
}
