"""Where every analysis of a run starts, and is remembered."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, silent
from milviz.analysis import keys
from milviz.analysis.chance import check_chance
from milviz.analysis.comparison import Comparison, add_baselines, compare
from milviz.analysis.graphs.study import GraphStudy, graph_methods, study_graphs
from milviz.analysis.instance_map import InstanceMap
from milviz.analysis.projection import project
from milviz.analysis.shift.detection import ShiftTest, shift_test
from milviz.analysis.structure import StructureComparison, compare_structure
from milviz.analysis.weights import check_weights
from milviz.experiment import design
from milviz.experiment.run import Run

QUESTIONS = {
    "shift": "Did the key instances shift?",
    "keys": "Which instances make a bag positive?",
    "ablation": "Does MIKI help here, and which part?",
    "structure": "What does the structure inside a bag add?",
}
MAX_UNASKED = 25_000  # instances; on more, the comparisons wait until the user asks for them


def finding(run: Run, name: str, progress: Progress = silent) -> Any:
    """The result of one of `ANALYSES`: computed on first use, and then kept with the run."""
    if name not in run.findings:
        run.findings[name] = ANALYSES[name](run, progress)
    return run.findings[name]


def inputs_of(run: Run, name: str) -> Hashable:
    """All that a finding depends on, so that a change of anything else does not repeat it."""
    options = repr(feature_options(run))
    if name == "structure":
        return design.unshifted_bags(run.dataset, run.split).fingerprint, options
    return (run.split.fingerprint, run.positive, options) if name == "shift" else run.fingerprint


def is_slow(run: Run, name: str) -> bool:
    return name != "shift" and run.split.n_rows > MAX_UNASKED


def complete(run: Run) -> dict[str, str]:
    """Compute the answers that the run lacks, unless they are slow. Gives why any is absent."""
    absent = {}
    for name in (name for name in QUESTIONS if name in ANALYSES and name not in run.findings):
        if is_slow(run, name):
            absent[name] = (
                f"Not computed, since the data has over {MAX_UNASKED:,} instances. Open the run "
                "in the explorer to compute it."
            )
            continue
        try:
            finding(run, name)
        except InputError as error:
            absent[name] = f"This cannot be told: {error}"
    return absent


def default_map(run: Run) -> InstanceMap:
    prototypes = run.prototypes.rows
    return InstanceMap.of(run.split, finding(run, "projection"), always=prototypes)


def feature_options(run: Run) -> dict[str, Any]:
    return {name: getattr(run.model, name) for name in ("scaling", "fill_missing", "categorical")}


def _shift(run: Run, progress: Progress) -> ShiftTest:
    options = feature_options(run) | {"positive_label": run.positive}
    return shift_test(run.train, None, run.test, progress=progress, **options)


def _structure(run: Run, progress: Progress) -> StructureComparison:
    bags = design.unshifted_bags(run.dataset, run.split)
    return compare_structure(graph_methods(bags, **feature_options(run)), bags, progress=progress)


def _baselines(run: Run, progress: Progress) -> Comparison:
    return add_baselines(finding(run, "ablation"), run, progress=progress)


def _graphs(run: Run, progress: Progress) -> GraphStudy:
    return study_graphs(graph_methods(run.train, **feature_options(run)), run.split.sides)


def _surface(run: Run, progress: Progress) -> tuple[Array, Array, Array]:
    """For data with two features: a grid's x and y, and the positiveness at its points."""
    points = finding(run, "projection").points
    margin = 0.04 * np.ptp(points, axis=0) + 1e-9
    x, y = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, 50).T
    grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return x, y, run.model.positiveness([grid])[0].reshape(len(y), len(x))


ANALYSES: dict[str, Callable[[Run, Progress], Any]] = {
    "chance": check_chance,
    "shift": _shift,
    "ablation": lambda run, progress: compare(run, baselines=(), progress=progress),
    "baselines": _baselines,
    "structure": _structure,
    "weight check": check_weights,
    "key check": keys.check_keys,
    "key stability": lambda run, progress: keys.key_stability(run, progress=progress),
    "key quality": lambda run, _: keys.instance_quality(run),
    "graphs": _graphs,
    "projection": lambda run, _: project(run.split, scaling=run.model.scaling),
    "surface": _surface,
}
