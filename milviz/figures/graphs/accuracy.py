"""Cross-validated accuracy with and without a graph."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.structure import StructureComparison
from milviz.figures import theme
from milviz.figures.graphs.parts import METHOD_COLOURS


def accuracy_figure(comparison: StructureComparison, *, height: int = 280) -> go.Figure:
    accuracies = comparison.accuracies
    colours = [METHOD_COLOURS.get(method, theme.GUIDE) for method in accuracies]
    bars = go.Bar(
        x=list(accuracies.values()),
        y=list(range(len(accuracies))),
        orientation="h",
        width=0.6,
        marker={"color": [theme.translucent(colour, 0.4) for colour in colours]},
        hovertemplate="%{x:.1%} of bags<extra></extra>",
    )
    folds = [
        go.Scatter(
            x=values,
            y=row + np.linspace(-0.2, 0.2, len(values)),
            mode="markers",
            marker={"color": colours[row], "size": 9},
            hovertemplate="%{x:.1%} in this fold<extra></extra>",
        )
        for row, values in enumerate(comparison.fold_accuracies.values())
    ]
    layout = {
        "xaxis": {"range": [0, 1.02], "tickformat": ".0%", "showgrid": True},
        "yaxis": {
            "tickvals": list(range(len(accuracies))),
            "ticktext": [f"{method}  <b>{value:.0%}</b>" for method, value in accuracies.items()],
            "range": [len(accuracies) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
        },
        "showlegend": False,
        "dragmode": False,
    }
    figure = go.Figure([bars, *folds], layout)
    figure.add_vline(
        comparison.majority,
        line={"color": theme.GUIDE, "dash": "dash"},
        annotation={"text": "always the commonest class", "yanchor": "bottom"},
        annotation_position="top",
    )
    return theme.finish(
        figure,
        "Accuracy with and without a graph",
        "A bar is all held-out bags, and a dot one fold. Every method is tuned alike in each fold.",
        x="Cross-validated accuracy",
        height=height,
    )
