"""Each of the four answers with the figure that backs it."""

import plotly.graph_objects as go

from milviz.analysis import findings, summary
from milviz.experiment.run import Run
from milviz.figures.compare.ablation import ablation
from milviz.figures.detection.shares import shares
from milviz.figures.graphs.accuracy import accuracy_figure
from milviz.figures.miki.concepts import prototype_counts

_FIGURES = {"shift": shares, "ablation": ablation, "structure": accuracy_figure}


def answer_with_figure(run: Run, name: str) -> tuple[str, go.Figure]:
    """``name`` is "keys", or one of the run's findings."""
    if name == "keys":
        return summary.keys_sentence(run), prototype_counts(run)
    finding = run.findings[name]
    return finding.sentence, _FIGURES[name](finding)  # type: ignore[operator]


def shift_shares(run: Run) -> go.Figure:
    """Each sub-concept's share of the keys on each side. The first call runs the shift test."""
    return shares(findings.finding(run, "shift"))


def miki_ladder(run: Run) -> go.Figure:
    """MIKI with each part added in turn. The first call fits them."""
    return ablation(findings.finding(run, "ablation"))


def structure_accuracy(run: Run) -> go.Figure:
    """The graph methods beside no graph. The first call cross-validates them."""
    return accuracy_figure(findings.finding(run, "structure"))
