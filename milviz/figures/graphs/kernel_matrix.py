"""The kernel between all bags, ordered by class."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.graphs.kernel import KernelView
from milviz.figures import theme
from milviz.figures.graphs import parts


def kernel_matrix(
    view: KernelView,
    styles: Mapping[str, parts.Style],
    *,
    selected: str | None = None,
    height: int = 380,
) -> go.Figure:
    """A cell's customdata is its row and its column, as positions in ``view.ids``."""
    size, ids = len(view.ids), theme.plain_list(view.ids)
    cells = {
        "type": "heatmap",
        "z": view.gram.astype(np.float32),
        "zmin": view.colour_range[0],
        "zmax": view.colour_range[1],
        "colorscale": theme.SIMILARITY_SCALE,
        "colorbar": {"title": {"text": "Kernel"}, "thickness": 12, "outlinewidth": 0},
        "hoverinfo": "skip",
    }
    rows, columns = np.divmod(np.arange(size * size, dtype=np.int32), size)
    text = [
        f"{ids[row]} and {ids[column]}: {value:.3g}"
        for row, column, value in zip(rows, columns, view.gram.ravel().tolist(), strict=True)
    ]
    targets = parts.click_targets(columns, rows, 300 / size, hovertext=text, hoverinfo="text")
    targets["customdata"] = np.column_stack([rows, columns])
    labels, starts, counts = np.unique(view.labels, return_index=True, return_counts=True)
    band = 0.025 * size
    shapes = []
    for label, low, high in zip(labels, starts - 0.5, starts + counts - 0.5, strict=True):
        fill = {"type": "rect", "fillcolor": styles[label][0], "line": {"width": 0}}
        shapes.append(
            fill | {"x0": -0.5 - 1.4 * band, "x1": -0.5 - 0.4 * band, "y0": low, "y1": high}
        )
        shapes.append(
            fill | {"y0": -0.5 - 1.4 * band, "y1": -0.5 - 0.4 * band, "x0": low, "x1": high}
        )
    for row in np.flatnonzero(view.ids == selected):
        frame = {"x0": -0.5, "x1": size - 0.5, "y0": row - 0.5, "y1": row + 0.5}
        shapes.append({"type": "rect", "line": {"color": "white", "width": 1}, **frame})
    axis = {
        "tickvals": starts + counts / 2 - 0.5,
        "ticktext": theme.plain_list(
            parts.class_caption(parts.shortened(label, 16)) for label in labels
        ),
        "showgrid": False,
        "zeroline": False,
    }
    span = [-0.5 - 1.4 * band, size - 0.5]
    layout = {
        "xaxis": {**axis, "range": span, "side": "top"},
        "yaxis": {**axis, "range": span[::-1], "tickangle": -90 if len(labels) <= 3 else 0},
        "shapes": shapes,
        "hoverdistance": 10,
    }
    figure = go.Figure([cells, theme.scatter_type(size * size)(targets)], layout)
    how = "Brighter bags are more alike. Click a cell to open its pair."
    return theme.finish(
        figure, "The kernel between training bags", how + sampled(view), height=height
    )


def sampled(view: KernelView) -> str:
    shown = len(view.ids)
    return f" A sample: {shown:,} of {view.n_bags:,} bags." if shown < view.n_bags else ""
