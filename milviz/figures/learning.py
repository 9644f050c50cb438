"""What the answers have changed."""

import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz._utils.words import counted, two_places
from milviz.analysis.instance_map import InstanceMap
from milviz.analysis.learning import Learning
from milviz.figures import points, theme

_MOST_NUMBERED = 8  # points of a curve


def learning_curve(found: Learning, *, height: int = 260) -> go.Figure:
    """The fits stand evenly, since one rejected sub-concept is hundreds of answers."""
    curve, figure = found.curve(), go.Figure()
    uppers = curve.idxmax(axis=1)
    for i, (name, values) in enumerate(curve.items()):
        colour, symbol = theme.category_style(i)
        figure.add_scatter(
            y=values.to_numpy(),
            name=name,
            mode="lines+markers" + "+text" * (len(curve) <= _MOST_NUMBERED),
            text=[two_places(value) for value in values],
            textposition=["top center" if upper == name else "bottom center" for upper in uppers],
            marker={"color": colour, "symbol": symbol, "size": 10},
            line={"width": 3},
            hovertemplate="%{text}",
            cliponaxis=False,
        )
    figure.layout.xaxis = theme.ticks(range(len(curve)), (f"{n:,}" for n in curve.index))
    low, high = curve.min(axis=None), curve.max(axis=None)
    room = max(0.015, (high - low) / 4)  # for the numbers
    figure.layout.yaxis.range = low - room, high + room
    figure.layout.yaxis.showticklabels = len(curve) > _MOST_NUMBERED
    figure.layout.showlegend = True
    how = f"Every point is on the same {counted(found.n_measured, 'unanswered test bag')}."
    return theme.finish(figure, "Accuracy over the answers", how, x="Answers", height=height)


def heat_on_map(view: InstanceMap, heat: Array, title: str, *, height: int) -> go.Figure:
    """``view`` has test instances only, and ``heat`` the positiveness of all of those."""
    values = heat[view.rows - view.split.train.n_instances]
    order = values.argsort()
    marker = points.positiveness_colours(values[order]) | {"size": 6}
    trace = points.on_map(view, view.rows[order], "test", **marker)
    figure = points.finish_view(
        view, [trace], title, "Pink test instances are likely keys.", height
    )
    figure.layout.xaxis.visible = figure.layout.yaxis.visible = False
    return figure.update_layout(points.positiveness_axis(showscale=False), showlegend=False)
