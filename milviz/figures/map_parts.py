"""What every map of instances is built from. A point's customdata is its row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis.instance_map import InstanceMap
from milviz.figures import theme

Trace = dict[str, Any]
_HOVER_TEXT_LENGTH = 90


def points(view: InstanceMap, rows: Array, name: str, marker: dict[str, Any], **more: Any) -> Trace:
    """Hovering names the bag and the instance, and gives the score if colours are scores."""
    x, y = view.projection.points[rows].astype(np.float32).T
    has_scores = isinstance(marker.get("color"), np.ndarray)
    score = "<br>Positiveness %{marker.color:.2f}" if has_scores else ""
    size = 4 if len(view.rows) > 3000 else 6 if len(view.rows) > 600 else 8
    return {
        "type": "scattergl" if len(view.rows) >= theme.WEBGL_FROM else "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": theme.plain(name),
        "customdata": rows,
        "hovertext": _hover(view, rows),
        "hovertemplate": "%{hovertext}" + score + "<extra></extra>",
        "marker": {"size": size, "opacity": 0.8} | marker,
    } | more


def legend_entry(name: str, **marker: Any) -> Trace:
    """A key for a shape that several traces share."""
    marker = {"color": theme.GUIDE, "size": 9} | marker
    return {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": name} | {
        "marker": marker
    }


def points_by_side(
    view: InstanceMap, rows: Array, name: str, marker: Callable[[Array], dict[str, Any]]
) -> list[Trace]:
    """Each side in its shape, under one entry of the legend. ``marker`` styles some rows.

    Plotly checks and draws one shape for a trace far sooner than one for each point.
    """
    traces: list[Trace] = []
    for side, symbol in theme.SIDE_SYMBOLS.items():
        if len(ours := view.rows_on(side, rows)):
            style = marker(ours) | {"symbol": symbol}
            traces.append(points(view, ours, name, style, legendgroup=name, showlegend=not traces))
    return traces


def score_colours(scores: Array) -> dict[str, Any]:
    return {"color": scores.astype(np.float32), "coloraxis": "coloraxis"}


def score_axis() -> dict[str, Any]:
    bar = {"title": {"text": "Positiveness", "side": "right"}, "thickness": 12, "outlinewidth": 0}
    return {"colorscale": theme.POSITIVENESS_SCALE, "cmin": -1, "cmax": 1, "colorbar": bar}


def finish_map(
    view: InstanceMap,
    traces: list[Trace],
    title: str,
    how_to_read: str,
    height: int,
    *,
    may_grow: bool = True,
) -> go.Figure:
    """Ring the selection, and name the axes."""
    ring = {"symbol": "circle-open", "color": theme.SELECTED, "opacity": 1}
    rings = [
        points(view, rows, "selected", ring | {"size": size, "line": {"width": width}})
        | {"showlegend": size < 20}
        for rows, size, width in ((view.marked, 12, 1.5), (view.pointed, 20, 3))
        if len(rows)
    ]
    axis = {"zeroline": False, "showgrid": False}
    layout = {"xaxis": axis, "yaxis": axis, "legend": {"itemsizing": "constant"}}
    figure = go.Figure([*traces, *rings], layout)
    x, y = view.projection.axes
    theme.finish(figure, title, how_to_read + view.subsample_note, x=x, y=y, height=height)
    return theme.fix_margins(figure, left=66, may_grow=may_grow)


def _hover(view: InstanceMap, rows: Array) -> Array:
    lines = np.empty(len(rows), dtype=object)
    n_train = view.split.train.n_instances
    for side, bags in view.split.sides.items():
        is_here = (rows >= n_train) == (side == "test")
        local = rows[is_here] - n_train * (side == "test")
        ids, names = bags.ids[bags.bag_of_instance[local]], bags.instance_names[local]
        named = zip(theme.plain_list(ids), theme.plain_list(names), strict=True)
        here = [f"Bag {bag} ({side}), instance {name}" for bag, name in named]
        if bags.texts is not None:
            texts = (theme.plain(text[:_HOVER_TEXT_LENGTH]) for text in bags.texts[local])
            here = [f"{line}<br>{text}" for line, text in zip(here, texts, strict=True)]
        lines[is_here] = here
    return lines
