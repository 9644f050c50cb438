"""Where test bags lie with no training bag near them."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.projection import rows_to_draw
from milviz.analysis.weights import WeightCheck
from milviz.data.split import Split
from milviz.figures import theme
from milviz.figures.detection.marks import rings, side_points

MOST_DRAWN = 3000  # bags a side


def support(check: WeightCheck, split: Split, selected: tuple[str, int] | None = None) -> go.Figure:
    """``selected`` is a side and a bag's position on it."""
    points = dict(zip(split.sides, np.split(check.points, [len(split.train)]), strict=True))
    unsupported = check.unsupported[:MOST_DRAWN]
    train = rows_to_draw(np.arange(len(split.train)), unsupported[:0], MOST_DRAWN)
    test = rows_to_draw(np.arange(len(split.test)), unsupported, MOST_DRAWN)
    sizes = np.clip(8 * np.sqrt(check.weights[train]), 3, 36)
    figure = go.Figure(
        [
            side_points(
                "training", split.train, train, None, points["training"][train], size=sizes
            ),
            side_points("test", split.test, test, None, points["test"][test]),
            rings(points["test"][unsupported], "no support"),
        ]
    )
    if selected:
        figure.add_trace(rings(points[selected[0]][[selected[1]]], "selected", is_selection=True))
    figure.update_layout(legend_itemsizing="constant")
    figure.update_xaxes(zeroline=False)
    figure.update_yaxes(zeroline=False)
    is_sampled = len(train) + len(test) < len(check.points)
    return theme.finish(
        figure,
        "Test bags with no training support",
        "A larger circle weighs more. No weight can reach a ringed test bag. Click a bag."
        + f" About {MOST_DRAWN:,} a side are drawn." * is_sampled,
        x="Bag embedding, PC 1",
        y="Bag embedding, PC 2",
        height=320,
    )
