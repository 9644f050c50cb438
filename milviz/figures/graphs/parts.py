"""Pieces that several graph figures share."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis.graphs.bag import Drawing
from milviz.figures import theme

Trace = dict[str, Any]
Shape = dict[str, Any]
Style = theme.Style

METHOD_COLOURS = {"MIGraph": theme.category_colour(0), "miGraph": theme.category_colour(1)}
NO_CLASS: Style = (theme.GUIDE, "circle")
HIDDEN_AXIS = {"visible": False, "fixedrange": True}
HOVER_LABEL = {"bgcolor": "#30343B", "font": {"color": "white"}}
_WIDTHS = (0.6, 1.0, 1.6, 2.4, 3.4, 4.6)
_MOST_NAMED = 20
_LARGE_GRAPH = 80


def segments(starts: Array, ends: Array, **line: Any) -> Trace:
    """Separate lines as one trace."""
    path = np.stack([starts, ends, np.full(starts.shape, np.nan)], axis=1).reshape(-1, 2)
    x, y = path.T.astype(np.float32)
    return {"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}


def strokes(ends: Array, **line: Any) -> Shape:
    """(lines, 2 ends, 2) under the traces, as one path. A trace would make an element of each."""
    path = ("M%.4f,%.4fL%.4f,%.4f" * len(ends)) % tuple(ends.ravel().tolist())
    return {"type": "path", "path": path, "line": line, "layer": "between"}


def edge_shapes(drawing: Drawing, points: Array) -> list[Shape]:
    """One for each of a few widths, since a path has only one."""
    level = np.minimum(np.sqrt(drawing.weights) * len(_WIDTHS), len(_WIDTHS) - 1).astype(int)
    thinning = float(np.clip(np.sqrt(12 / len(points)), 0.25, 1))
    colour = theme.translucent(theme.GUIDE, 0.65)
    return [
        strokes(points[drawing.edges[level == i]], width=width * thinning, color=colour)
        for i, width in enumerate(_WIDTHS)
        if i in level
    ]


def node_trace(drawing: Drawing, points: Array, style: Style) -> Trace:
    """Its customdata starts with each node's place in the bag."""
    names, degrees = theme.plain_list(drawing.names), drawing.degrees
    size: Any = node_size(drawing)
    is_named = len(names) <= _MOST_NAMED and max(map(len, names)) <= 12
    fits_inside = max(map(len, names)) <= 2 and drawing.node_weights is None
    hover = "Instance %{hovertext}<br>%{customdata[1]} edges"
    if drawing.node_weights is not None:
        size = size * np.sqrt(drawing.node_weights / drawing.node_weights.max()) + 1
        hover += "<br>weight 1/%{customdata[2]}"
    return {
        "type": "scattergl" if len(names) >= theme.WEBGL_FROM else "scatter",
        "x": points[:, 0],
        "y": points[:, 1],
        "mode": "markers+text" if is_named else "markers",
        "text": names if is_named else None,
        "textposition": "middle center" if fits_inside else "top center",
        "textfont": {"size": 12, "weight": "bold"} | ({"color": "white"} if fits_inside else {}),
        "hovertext": np.array(names, dtype=object),
        "customdata": np.column_stack([np.arange(len(names)), degrees, degrees + 1]),
        "marker": {
            "color": style[0],
            "symbol": style[1],
            "size": size,
            "opacity": 1,
            "line": {"width": 0.7 if len(names) <= _LARGE_GRAPH else 0, "color": "white"},
        },
        "hovertemplate": hover + "<extra></extra>",
        "hoverlabel": HOVER_LABEL,
        "showlegend": False,
    }


def node_size(drawing: Drawing) -> float:
    return float(np.clip(70 / np.sqrt(len(drawing.points)), 3.5, 19))


def ring(points: Array, size: float) -> Trace:
    """The mark of the selection."""
    return {
        "x": points[:, 0],
        "y": points[:, 1],
        "mode": "markers",
        "marker": {
            "symbol": "circle-open",
            "size": size,
            "color": theme.SELECTED,
            "line": {"width": 3},
        },
        "hoverinfo": "skip",
        "showlegend": False,
    }


def click_targets(x: Array, y: Array, size: float, **more: Any) -> Trace:
    """Unseen points, for what Plotly cannot select: heatmap cells, lines and empty space."""
    marker = {"size": size, "color": "rgba(0,0,0,0)", "symbol": "square"}
    base = {"mode": "markers", "marker": marker, "hoverlabel": HOVER_LABEL, "showlegend": False}
    return {"x": x, "y": y, **base, **more}


def backdrop(x0: float, x1: float, y0: float, y1: float, is_selected: bool = False) -> Trace:
    """A panel behind one bag, without which its clusters would read as bags of their own."""
    line = {"color": theme.SELECTED, "width": 2.5 * is_selected}
    fill = {"fillcolor": theme.translucent(theme.GUIDE, 0.09), "layer": "below", "line": line}
    return {"type": "rect", "x0": x0, "x1": x1, "y0": y0, "y1": y1, **fill}


def colour_bar(title: str) -> dict[str, Any]:
    """Under the figure, where it takes no width."""
    return {
        "title": {"text": title, "side": "top", "font": {"size": 13}},
        "orientation": "h",
        "thickness": 10,
        "y": 0,
        "yref": "container",
        "yanchor": "bottom",
        "outlinewidth": 0,
    }


def without_legend(figure: go.Figure) -> go.Figure:
    """Give the picture the room that the theme keeps for a legend."""
    figure.layout.margin.t -= 22
    return figure


def edges_left_out(*drawings: Drawing) -> str:
    drawn, whole = sum(len(d.edges) for d in drawings), sum(d.n_edges for d in drawings)
    if drawn == whole:
        return ""
    return f" Only each instance's strongest edges are drawn: {drawn:,} of {whole:,}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def class_caption(label: str) -> str:
    """A bare 0 or −1 would read as a number."""
    return f"class {label}" if len(label) <= 2 else label


def shortened(name: str, most: int) -> str:
    """Ids tend to differ at their ends, so those are kept."""
    return name if len(name) <= most else "…" + name[1 - most :]
