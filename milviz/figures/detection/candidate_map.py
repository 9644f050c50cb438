"""The key candidates of training and test on one map."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.projection import Projection, rows_to_draw
from milviz.analysis.shift.detection import ShiftTest
from milviz.data.split import Split
from milviz.figures import theme
from milviz.figures.detection.marks import rings, side_points

_MOST_OTHERS = 900


def candidate_map(
    result: ShiftTest, split: Split, projection: Projection, selected_row: int | None = None
) -> go.Figure:
    """``selected_row`` counts the training instances, then the test instances."""
    points, n_train = projection.points, split.train.n_instances
    rows = np.concatenate([result.train_keys.rows, n_train + result.test_keys.rows])
    placed = np.flatnonzero(~np.isnan(points[:, 0]))
    others = rows_to_draw(np.setdiff1d(placed, rows), rows[:0], _MOST_OTHERS)
    figure = go.Figure(
        go.Scatter(
            x=points[others, 0],
            y=points[others, 1],
            mode="markers",
            name="others",
            marker={"color": theme.FAINT, "size": 4},
            hoverinfo="skip",
        )
    )
    for side, keys, first in (
        ("training", result.train_keys, 0),
        ("test", result.test_keys, n_train),
    ):
        bags = split.sides[side]
        places = keys.rows - bags.offsets[keys.bags]
        figure.add_trace(side_points(side, bags, keys.bags, places, points[first + keys.rows]))
    figure.add_trace(rings(points[n_train + result.test_keys.rows[result.unlike]], "unlike"))
    if selected_row is not None:
        figure.add_trace(rings(points[[selected_row]], "selected", is_selection=True))
    concepts = np.concatenate([result.train_keys.concepts, result.test_keys.concepts])
    for concept, name in enumerate(result.concepts.names):
        x, y = np.median(points[rows[concepts == concept]], axis=0)
        figure.add_annotation(
            x=x,
            y=y,
            xshift=20,  # beside a tight cluster, not over it
            text=f"<b>{theme.plain(name.partition(':')[0])}</b>",
            showarrow=False,
            font={"color": "white"},
            bgcolor="rgba(40, 44, 52, 0.75)",
            borderpad=2,
        )
    figure.update_xaxes(zeroline=False)
    figure.update_yaxes(zeroline=False)
    return theme.finish(
        figure,
        "Key candidates of both sides",
        "With no shift, the sides mingle. Letters mark sub-concepts. Click a point.",
        x=projection.axes[0],
        y=projection.axes[1],
        height=340,
    )
