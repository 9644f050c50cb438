"""One bag as a graph."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis.graphs.bag import Drawing
from milviz.figures import theme
from milviz.figures.graphs import parts

_MOST_MARKED_EDGES = 60


def bag_graph(
    drawing: Drawing,
    *,
    style: parts.Style = parts.NO_CLASS,
    scores: Array | None = None,
    selected: int | None = None,
    marked_edge: int | None = None,
    height: int = 325,
) -> go.Figure:
    """Nodes take the class's ``style``, or else colours from ``scores`` in [−1, 1].

    Only nodes have customdata, and it starts with the instance's place in the bag.
    """
    points, edges = drawing.points, drawing.edges
    nodes = parts.node_trace(drawing, points, style)
    if scores is not None:
        scale = {"colorscale": theme.POSITIVENESS_SCALE, "cmin": -1, "cmax": 1}
        nodes["marker"] |= {"color": scores, "colorbar": parts.colour_bar("Positiveness"), **scale}
        nodes["hovertemplate"] = "Positiveness %{marker.color:.2f}<br>" + nodes["hovertemplate"]
    marked, ringed = edges[:0], [] if selected is None else [selected]
    if marked_edge is not None:
        marked = edges[[marked_edge]]
        ringed = marked[0].tolist()
    elif selected is not None and drawing.degrees[selected] <= _MOST_MARKED_EDGES:
        marked = edges[(edges == selected).any(axis=1)]
    traces = [
        parts.segments(
            *points[marked.T], color=theme.SELECTED, width=4 if len(ringed) > 1 else 1.5
        ),
        *([] if drawing.features is None else [_edge_hover(drawing, drawing.features)]),
        nodes,
        parts.ring(points[ringed], parts.node_size(drawing) + 13),
    ]
    axis = {"visible": False, "range": [-0.07, 1.07]}
    figure = go.Figure(
        [trace for trace in traces if len(trace["x"])],
        {
            "xaxis": axis,
            "yaxis": axis | {"scaleanchor": "x"},
            "shapes": parts.edge_shapes(drawing, points),
        },
    )
    counts = f"{parts.counted(len(points), 'instance')}, {parts.counted(drawing.n_edges, 'edge')}"
    if drawing.features is None:
        title, how = (
            f"Cliques: {counts}",
            "Larger instances weigh more: they have fewer neighbours.",
        )
    else:
        title, how = (
            f"ε-graph: {counts}",
            "Closer pairs have thicker edges; hover on the middle of one for its "
            "features. Places are approximate.",
        )
    how += parts.edges_left_out(drawing)
    return parts.without_legend(theme.finish(figure, title, how, height=height))


def _edge_hover(drawing: Drawing, features: Array) -> parts.Trace:
    names = theme.plain_list(drawing.names)
    text = [
        f"Edge {names[u]} – {names[v]}, weight {weight:.2f}<br>"
        f"At {names[u]}: d = {d_u:.3g}, p = {p_u:.3g}<br>"
        f"At {names[v]}: d = {d_v:.3g}, p = {p_v:.3g}"
        for (u, v), weight, (d_u, p_u, d_v, p_v) in zip(
            drawing.edges.tolist(), drawing.weights.tolist(), features.tolist(), strict=True
        )
    ]
    x, y = drawing.points[drawing.edges].mean(axis=1).T
    # The corners of an unseen line can be hovered on like markers, and cost nothing to draw.
    unseen = {"mode": "lines", "line": {"width": 0}, "hoverlabel": parts.HOVER_LABEL}
    return {
        "x": x,
        "y": y,
        "hovertext": np.array(text, dtype=object),
        "hoverinfo": "text",
        "showlegend": False,
        **unseen,
    }
