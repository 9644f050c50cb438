"""Two bags side by side, linked where their instances are most alike."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.graphs.bag import Drawing
from milviz.analysis.graphs.pair import PairParts
from milviz.figures import theme
from milviz.figures.graphs import parts

LINK_COLOUR = theme.category_colour(2)
_SHIFT = 1.3
_MANY = 20


def pair_graphs(
    drawings: Sequence[Drawing],
    ids_and_labels: Sequence[tuple[str, str]],
    styles: Sequence[parts.Style],
    pair: PairParts,
    *,
    selected: int | None = None,
    height: int = 320,
) -> go.Figure:
    """``selected`` is an instance of the first bag.

    A node's customdata starts with its place in its bag, and ends with that bag: 0 or 1.
    """
    placed = [drawing.points + np.array([_SHIFT * i, 0]) for i, drawing in enumerate(drawings)]
    edges, lines, nodes = [], [], []
    for i, (drawing, points, style) in enumerate(zip(drawings, placed, styles, strict=True)):
        edges += parts.edge_shapes(drawing, points)
        nodes.append(parts.node_trace(drawing, points, style))
        if len(points) > _MANY:  # a panel is smaller here than in `bag_graph`
            nodes[-1]["marker"]["size"] *= 0.75
        nodes[-1]["customdata"] = np.column_stack(
            [nodes[-1]["customdata"], np.full(len(points), i)]
        )
    strengths = pair.contributions / (pair.contributions[0] or 1)
    for (a, b), strength in zip(pair.pairs, strengths, strict=True):
        colour = theme.translucent(LINK_COLOUR, round(0.35 + 0.55 * strength, 2))
        line = {"color": colour, "width": 0.8 + 1.7 * strength, "dash": "dot"}
        lines.append(parts.segments(placed[0][[a]], placed[1][[b]], **line))
    if selected is not None:
        nodes.append(parts.ring(placed[0][[selected]], parts.node_size(drawings[0]) + 13))
    captions = [
        f"Bag {parts.shortened(name, 18)}, {parts.class_caption(parts.shortened(label, 14))}"
        for name, label in ids_and_labels
    ]
    layout = {
        "shapes": [parts.backdrop(x - 0.1, x + 1.1, -0.1, 1.1) for x in (0, _SHIFT)] + edges,
        "xaxis": {"visible": False, "range": [-0.11, _SHIFT + 1.11]},
        "yaxis": {"visible": False, "range": [-0.25, 1.11], "scaleanchor": "x"},
        "annotations": [
            {"x": 0.5 + _SHIFT * i, "y": -0.18, "text": theme.plain(caption), "showarrow": False}
            for i, caption in enumerate(captions)
        ],
    }
    figure = theme.finish(
        go.Figure(lines + nodes, layout),
        "Two bags, and the instances that make them alike",
        f"Dotted lines join the {parts.counted(len(pair.pairs), 'pair')} that add most."
        + parts.edges_left_out(*drawings),
        height=height,
    )
    return parts.without_legend(figure)
