"""The ablation: what each adaptive part of MIKI adds."""

import plotly.graph_objects as go

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import STAGE, VARIANT
from milviz.figures.compare.disagreement import disagreement
from milviz.figures.compare.intervals import intervals


def ablation(comparison: Comparison, metric: str | None = None) -> go.Figure:
    """The evidence for ``comparison.sentence``. Without test labels, where the stages disagree."""
    methods, lowest = comparison.of_kind(STAGE, VARIANT), comparison.stages[0]
    if not comparison.metrics:
        return disagreement(comparison, methods, lowest, "Calls that each part of MIKI changes")
    return intervals(comparison, methods, lowest, metric, "What each part of MIKI adds")
