"""The bags on a map, near where the kernel finds them alike."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.graphs.kernel import KernelView
from milviz.figures import theme
from milviz.figures.graphs import parts
from milviz.figures.graphs.kernel_matrix import sampled


def kernel_map(
    view: KernelView,
    styles: Mapping[str, parts.Style],
    *,
    selected: str | None = None,
    by_score: bool = False,
    height: int = 380,
) -> go.Figure:
    """``by_score`` puts a two-class SVM's decision value on the first axis.

    A point's customdata starts with its position in ``view.ids``.
    """
    points, title = view.points, "The bags under that kernel"
    how = "Near bags are alike, though two axes show only part of the kernel."
    x, y = (f"Kernel PC {i + 1} ({share:.0%} of variance)" for i, share in enumerate(view.shares))
    shapes = []
    if by_score and view.scores is not None:
        points, x, y = np.column_stack([view.scores, points[:, 0]]), "Score f", x
        title = "The training bags, as the SVM scores them"
        how = "The dashed line is the boundary. New bags are harder to tell apart than these."
        boundary = {"type": "line", "x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1}
        shapes = [boundary | {"line": {"color": theme.GUIDE, "dash": "dash"}}]
    traces = []
    for label in np.unique(view.labels):
        members = np.flatnonzero(view.labels == label).tolist()
        colour, symbol = styles[label]
        traces.append(
            {
                "x": points[members, 0],
                "y": points[members, 1],
                "mode": "markers",
                "name": theme.plain(parts.class_caption(label)),
                "marker": {"color": colour, "symbol": symbol, "size": 9, "opacity": 0.85},
                "customdata": [[i, theme.plain(view.ids[i])] for i in members],
                "hovertemplate": "Bag %{customdata[1]}<extra></extra>",
            }
        )
    traces.append(parts.ring(points[view.ids == selected], 22))
    layout = {"xaxis": {"zeroline": False}, "yaxis": {"zeroline": False}, "shapes": shapes}
    return theme.finish(
        go.Figure(traces, layout), title, how + sampled(view), x=x, y=y, height=height
    )
