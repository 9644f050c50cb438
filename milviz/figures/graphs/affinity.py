"""A bag's affinity matrix, with each instance's weight beside its row."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis.graphs.bag import MOST_CELLS, AffinityView
from milviz.figures import theme
from milviz.figures.graphs import parts

_MOST_CLICKABLE = 45
_MOST_NAMED = 20
_LONGEST_NAME = 10
_COLOUR = parts.METHOD_COLOURS["miGraph"]


def affinity_figure(
    view: AffinityView,
    *,
    show: Literal["joined", "distances", "compared"] = "joined",
    selected: int | None = None,
    height: int = 325,
) -> go.Figure:
    """Cells and bars have customdata that starts with their row's place in the bag."""
    size, names = len(view.order), theme.plain_list(view.names)
    measure = "Gaussian distance, 1 − k" if view.is_gaussian else "Squared distance"
    name = {"joined": None, "distances": "Distance, scaled", "compared": measure}[show]
    traces = [_cells(view, getattr(view, show), name), *_weight_bars(view, names)]
    if size <= _MOST_CLICKABLE:
        traces.append(_cell_targets(view, names, measure))
    rows: dict[str, Any] = {"showgrid": False, "zeroline": False, "fixedrange": True}
    if size <= _MOST_NAMED:
        rows |= {"tickvals": list(range(size)), "ticktext": [_short(n) for n in view.names]}
    else:
        rows |= {"showticklabels": False, "ticks": ""}
    layout = {
        "xaxis": {**parts.HIDDEN_AXIS, "domain": [0, 0.78], "range": [-0.5, size - 0.5]},
        "xaxis2": {
            "domain": [0.81, 1],
            "fixedrange": True,
            "nticks": 2,
            "tickangle": 0,
            "rangemode": "tozero",
        },
        "yaxis": {**rows, "range": [size - 0.5, -0.5]},
        "shapes": [
            mark
            for row in np.flatnonzero(view.order == selected).tolist()
            for mark in _marks(row, size, on_distances=show != "joined")
        ],
        "hoverdistance": 12,
    }
    figure = go.Figure(traces, layout)
    cut = f"δ = {view.delta:.3g} (distance {view.reach:.3g})"
    title = f"Affinity matrix at {cut}"
    how = "Filled pairs are closer than δ. A block is a clique, whose members share a weight of 1."
    if show != "joined":
        title = f"Distances, cut at {cut}"
        how = "Brighter pairs are closer. An instance with many close neighbours weighs little."
    if (block := int(view.bounds[1])) > 1:
        how += f" A cell averages {block} × {block} pairs."
    theme.finish(figure, title, how, y="Instances", height=height)
    figure.layout.xaxis2.title = {"text": "Weight", "standoff": 4}
    label_width = 7 * min(_LONGEST_NAME, max(map(len, view.names))) if size <= _MOST_NAMED else 0
    theme.fix_margins(figure, 36 + label_width, 46 if name is None else 60, may_grow=False)
    return parts.without_legend(figure)


def _cells(view: AffinityView, values: Array, measure: str | None) -> parts.Trace:
    gap = 1 if len(view.order) <= _MOST_CLICKABLE else 0
    # Plotly paints even cells as one image. The axes cut the last, which may be narrower.
    step = int(view.bounds[1])
    grid = {"x0": (step - 1) / 2, "y0": (step - 1) / 2, "dx": step, "dy": step}
    cells: parts.Trace = {"type": "heatmap", "xgap": gap, "ygap": gap, "zmin": 0, **grid}
    cells["z"] = values.astype(np.float32)
    if gap:
        cells["hoverinfo"] = "skip"
    else:
        cells["hovertemplate"] = (measure or "Share joined") + " %{z:.3g}<extra></extra>"
    if measure is None:
        scale = [[0, theme.translucent(theme.GUIDE, 0.12)], [1, _COLOUR]]
        return cells | {"zmax": 1, "colorscale": scale, "showscale": False}
    under_matrix = {"x": 0, "xanchor": "left", "y": 0, "yref": "paper", "yanchor": "top"}
    return cells | {
        "zmax": float(values.max()) or 1,
        "colorscale": theme.SIMILARITY_SCALE,
        "reversescale": True,
        "colorbar": parts.colour_bar(measure) | under_matrix | {"len": 0.78, "nticks": 4},
    }


def _weight_bars(view: AffinityView, names: list[str]) -> list[parts.Trace]:
    rows, size = np.arange(len(names)), len(names)
    shared = {
        "xaxis": "x2",
        "customdata": list(zip(view.order.tolist(), names, strict=True)),
        "hovertemplate": "Instance %{customdata[1]}<br>weight %{x:.3g}<extra></extra>",
        "showlegend": False,
    }
    if size <= MOST_CELLS:
        marker = {"color": _COLOUR, "line": {"width": 0}}
        bars = {"type": "bar", "orientation": "h", "marker": marker}
        return [{"x": view.weights, "y": rows, **bars, **shared}]
    # Bars thinner than a pixel draw far faster as one outline. Each cell's heaviest takes clicks.
    outline = {"mode": "lines", "line": {"width": 0, "shape": "vh"}, "fillcolor": _COLOUR}
    heaviest = [low + int(view.weights[low:high].argmax()) for low, high in pairwise(view.bounds)]
    targets = shared | {"customdata": [(int(view.order[row]), names[row]) for row in heaviest]}
    return [
        {"x": view.weights, "y": rows, "fill": "tozerox", "xaxis": "x2", **outline}
        | {"hoverinfo": "skip", "showlegend": False},
        parts.click_targets(view.weights[heaviest], rows[heaviest], 4, **targets),
    ]


def _cell_targets(view: AffinityView, names: list[str], measure: str) -> parts.Trace:
    size = len(names)
    rows, columns = np.divmod(np.arange(size * size), size)
    text = [
        f"{names[row]} and {names[column]}: {'joined' if joined else 'apart'}<br>"
        f"Distance: {distance:.3g}<br>{measure}: {compared:.3g}"
        for row, column, joined, distance, compared in zip(
            rows, columns, view.joined.flat, view.distances.flat, view.compared.flat, strict=True
        )
    ]
    places = view.order[rows, None].tolist()
    return parts.click_targets(
        columns, rows, 200 / size, customdata=places, hovertext=text, hoverinfo="text"
    )


def _marks(row: int, size: int, *, on_distances: bool) -> list[dict[str, Any]]:
    low, high = row - 0.5, row + 0.5
    frame: dict[str, Any] = {"type": "rect", "line": {"color": theme.SELECTED, "width": 2.5}}
    marks: list[dict[str, Any]] = [
        frame | {"xref": "paper", "x0": 0, "x1": 1, "y0": low, "y1": high},
        frame | {"x0": low, "x1": high, "y0": -0.5, "y1": size - 0.5},
    ]
    # The selection's colour lies on the distances' scale, so there it needs a rim.
    rims = [mark | {"line": {"color": "white", "width": 5.5}} for mark in marks if on_distances]
    return rims + marks


def _short(name: str) -> str:
    return theme.plain(parts.shortened(name, _LONGEST_NAME))
