"""The distances inside a bag, and where the thresholds cut them."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.figures import theme
from milviz.figures.graphs.parts import METHOD_COLOURS


def distance_histogram(
    histogram: tuple[Array, Array],
    *,
    epsilon: float | None = None,
    reach: float | None = None,
    height: int = 325,
) -> go.Figure:
    """``reach`` is δ as a Euclidean distance."""
    counts, bins = histogram
    top = 1.1 * max(1, counts.max())
    bars = {
        "type": "bar",
        "x": (bins[:-1] + bins[1:]) / 2,
        "y": counts,
        "width": 0.92 * np.diff(bins),
        "marker": {"color": theme.translucent(theme.GUIDE, 0.6)},
        "hovertemplate": "%{y:,} pairs near %{x:.3g}<extra></extra>",
        "showlegend": False,
    }
    cuts = [
        {
            "x": [cut, cut],
            "y": [0, top],
            "name": name,
            "mode": "lines",
            "line": {"color": METHOD_COLOURS[method], "dash": dash, "width": 3},
            "hoverinfo": "skip",
            "showlegend": True,
        }
        for name, cut, method, dash in (
            ("ε", epsilon, "MIGraph", "solid"),
            ("δ", reach, "miGraph", "dot"),
        )
        if cut is not None
    ]
    y_axis = {"range": [0, top], "tickformat": "~s", "dtick": 1 if top < 6 else None}
    figure = go.Figure([bars, *cuts], {"yaxis": y_axis, "dragmode": False})
    theme.finish(
        figure,
        "Distances in the bag",
        "Pairs to the left of a threshold's line are joined.",
        x="Distance, scaled",
        y="Pairs",
        height=height,
    )
    return theme.fix_margins(figure, 56, 46, may_grow=False)
