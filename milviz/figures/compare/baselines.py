"""MIKI beside the baselines and the user's own model."""

import plotly.graph_objects as go

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import BASELINE, OWN
from milviz.figures.compare.disagreement import disagreement
from milviz.figures.compare.intervals import intervals


def baselines(comparison: Comparison, metric: str | None = None) -> go.Figure:
    miki = comparison.miki
    methods = [miki, *comparison.of_kind(OWN), *comparison.of_kind(BASELINE)]
    if not comparison.metrics:
        return disagreement(comparison, methods, miki, "Where other methods disagree with MIKI")
    return intervals(comparison, methods, miki, metric, "MIKI against other methods")
