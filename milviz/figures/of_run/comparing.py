"""The figures of the Compare page."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from milviz._utils.errors import InputError
from milviz.analysis import findings
from milviz.analysis.comparison import Comparison
from milviz.analysis.curves import Curves
from milviz.analysis.metrics import METRICS
from milviz.analysis.sweep import Sweep, run_sweep
from milviz.experiment.run import Run
from milviz.figures.compare import sweep_curves as sweep_figure
from milviz.figures.compare.baselines import baselines
from milviz.figures.compare.flips import flips
from milviz.figures.compare.roc import roc


def baseline_scores(run: Run) -> go.Figure:
    """MIKI against every tuned baseline."""
    return baselines(findings.finding(run, "baselines"))


def roc_curves(run: Run, methods: Sequence[str] = ()) -> go.Figure:
    """By default of MIKI, with and without the test bags."""
    comparison = _holding(run, methods)
    if "AUC" not in comparison.metrics:
        raise InputError("ROC curves need labelled test bags of both classes.")
    named = [comparison.method(name) for name in methods]
    return roc(comparison, named or [comparison.miki, comparison.stages[0]])


def flipped_bags(run: Run, before: str | None = None, after: str | None = None) -> go.Figure:
    """Each test bag's score under two methods: by default MIKI without and with its weights."""
    comparison = _holding(run, [name for name in (before, after) if name])
    first, second = (
        comparison.method(name) if name else usual
        for name, usual in zip((before, after), comparison.weights_pair, strict=True)
    )
    return flips(comparison, first, second)


def sweep_curves(
    run: Run, varied: str = "strength", values: Sequence[Any] = (0, 0.5, 1), *, n_seeds: int = 3
) -> go.Figure:
    """Accuracy as the shift's strength, or one of MIKI's settings, varies."""
    sweep = Sweep(run.dataset, run.setup, varied, tuple(values), n_seeds)
    return sweep_figure.sweep_curves(Curves.of(sweep, run_sweep(sweep, {}), METRICS[0]))


def _holding(run: Run, names: Sequence[str]) -> Comparison:
    """The baselines are fitted only if one of the names is not on the ablation."""
    ablation: Comparison = findings.finding(run, "ablation")
    is_enough = set(names) <= {method.name for method in ablation.methods}
    return ablation if is_enough else findings.finding(run, "baselines")
