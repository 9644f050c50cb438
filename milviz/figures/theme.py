"""One look for every figure. Each colour reads on light and dark, and is backed by a shape."""

import html
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array

Style = tuple[str, str]  # colour, symbol
Trace = dict[str, Any]

SIDE_COLOURS = {"training": "#3D8FD9", "test": "#E69F00"}
SIDE_SYMBOLS = {"training": "circle", "test": "triangle-up"}
SIDE_PATTERNS = {"training": "", "test": "/"}
_LEAST_PREFIX = 10  # as a power of ten: 400µ on an axis in µM would be misread
POSITIVE, NEGATIVE = "#8B5CE0", "#8796A5"  # a bag's class
CLASS_STYLES = {True: (POSITIVE, "diamond"), False: (NEGATIVE, "square")}
SELECTED = "#00B8A9"
GUIDE = "#8A8F98"  # thresholds, reference lines and edges
FAINT = "rgba(135, 150, 165, 0.35)"

NO_CLASS = GUIDE, "circle"

# For sub-concepts and methods.
CATEGORY_COLOURS = (
    "#009E73",
    "#3566C8",
    "#D55E00",
    "#56B4E9",
    "#B3A200",
    "#8C6D4F",
    "#7DC242",
    "#1F7A8C",
)
WRONG = CATEGORY_COLOURS[2]
# Each further one is the farthest from all before it, to normal and to colour-blind eyes.
CLASS_COLOURS = (
    *(colour for colour in CATEGORY_COLOURS if colour != WRONG),
    *("#8800FF", "#883300", "#CCDD99", "#00EEEE", "#444488", "#99AA66"),
    *("#DD44FF", "#FFCC33", "#774444", "#AA6633", "#7777BB", "#6633CC"),
    WRONG,  # last, since it also outlines wrong calls
)
CATEGORY_SYMBOLS = ("circle", "square", "diamond", "cross", "x", "star", "pentagon", "hourglass")
CATEGORY_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")

GRAPH_COLOURS = {"MIGraph": CATEGORY_COLOURS[0], "miGraph": CATEGORY_COLOURS[1]}

POSITIVENESS = "#C8106A"  # nothing else is pink
POSITIVENESS_SCALE = ((0.0, "#7C93A8"), (0.5, "#E3B9C9"), (1.0, POSITIVENESS))
OVERLAY_SCALES = {  # pink is lost on stained tissue, so images start with green
    "green": ((0.0, "#7C93A8"), (0.5, "#19C3A0"), (1.0, "#2BFF00")),
    "pink": POSITIVENESS_SCALE,
    "blue": ((0.0, "#A8A193"), (0.5, "#35C2FF"), (1.0, "#0033E0")),
    "orange": ((0.0, "#7C93A8"), (0.5, "#FFC233"), (1.0, "#F04A00")),
}
SIMILARITY_SCALE = "Viridis"

UNIT_AXIS = {"range": [-0.03, 1.03], "zeroline": False}
HIDDEN_AXIS = {"visible": False, "fixedrange": True}
SELECTION = "selection"  # a trace's meta, or a shape's name, that keeps it out of a saved image
WEBGL_FROM = 8_000  # points; fewer are drawn as SVG sooner than WebGL starts
_TITLE_HEIGHT, _LINE_HEIGHT = 70, 17
_LINE_LENGTH = 110  # letters; Plotly wraps nothing


def plain(text: Any) -> str:
    """Users' text for Plotly, which would render HTML and expand ``%{…}``."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def plain_list(texts: Iterable[Any]) -> list[str]:
    texts = list(map(str, texts))
    whole = "".join(texts)  # ids seldom need escaping, and one look at them all is quick
    return texts if plain(whole) == whole else [plain(text) for text in texts]


def category_colour(position: int) -> str:
    return CATEGORY_COLOURS[position % len(CATEGORY_COLOURS)]


def category_symbol(position: int) -> str:
    return CATEGORY_SYMBOLS[position % len(CATEGORY_SYMBOLS)]


def category_style(position: int) -> Style:
    """The shapes are out of step with the colours from their second turn on."""
    return category_colour(position), category_symbol(position + position // len(CATEGORY_COLOURS))


def class_style(position: int) -> Style:
    """Of one of several classes."""
    return CLASS_COLOURS[position % len(CLASS_COLOURS)], category_style(position)[1]


def cut(name: str, most: int) -> str:
    """Names can differ at either end, so the middle goes."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"


def shortened(names: Iterable[str], most: int) -> list[str]:
    return plain_list(cut(name, most) for name in names)


def class_caption(label: str) -> str:
    """A bare 0 or −1 would read as a number."""
    return f"class {label}" if len(label) <= 2 else cut(label, 18)


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = (int(colour[i : i + 2], 16) for i in (1, 3, 5))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def scatter_type(n_points: int) -> Any:
    return go.Scattergl if n_points >= WEBGL_FROM else go.Scatter


def ring(points: Array, size: float = 22, width: float = 3) -> Trace:
    """The mark of the selection around (points, 2). Clicks and lassos pass through it."""
    marker = {"symbol": "circle-open", "size": size, "color": SELECTED, "line": {"width": width}}
    unlisted = {"meta": SELECTION, "hoverinfo": "skip", "showlegend": False}
    return {"x": points[:, 0], "y": points[:, 1], "mode": "markers", "marker": marker} | unlisted


def frame(x0: float, x1: float, y0: float, y1: float) -> Trace:
    """The mark of the selection, as a shape."""
    look = {"type": "rect", "line": {"color": SELECTED, "width": 2.5}, "name": SELECTION}
    return {"x0": x0, "x1": x1, "y0": y0, "y1": y1} | look


def ticks(places: Iterable[float | str], texts: Iterable[str]) -> dict[str, Any]:
    """An axis of names, which are escaped already."""
    bare = {"showgrid": False, "zeroline": False, "tickmode": "array"}
    return {"tickvals": list(places), "ticktext": list(texts)} | bare


def rows(names: list[str]) -> dict[str, Any]:
    """An axis of plain names, from the top down."""
    down = {"range": [len(names) - 0.5, -0.5], "fixedrange": True}
    return ticks(range(len(names)), plain_list(names)) | down


def whiskers(value: Any, low: Any, high: Any) -> Trace:
    above, below = np.subtract(high, value), np.subtract(value, low)
    return {"array": above, "arrayminus": below, "width": 0, "thickness": 1.5}


def confusion_cells(counts: Array) -> Trace:
    """(labels, calls), shaded by their share of the row. A cell's customdata is its flat place."""
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    stops = (0, WRONG, 0.75), (0.5, WRONG, 0.04), (0.5, GUIDE, 0.08), (1, GUIDE, 0.4)
    return {
        "type": "heatmap",
        "z": np.sqrt(shares) * (2 * np.eye(*counts.shape) - 1),
        "zmin": -1,
        "zmax": 1,
        "colorscale": [(at, translucent(colour, alpha)) for at, colour, alpha in stops],
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "customdata": np.arange(counts.size).reshape(counts.shape).tolist(),
        "hoverinfo": "none",
    }


def colour_bar(title: str) -> dict[str, Any]:
    look = {"thickness": 12, "outlinewidth": 0, "minexponent": _LEAST_PREFIX}
    return {"title": {"text": title, "side": "right"}} | look


def heatmap(values: Array, measure: str, **more: Any) -> Trace:
    """For kernels, embeddings and distances."""
    hover = measure + " %{z:.3g}<extra></extra>"
    look = {"colorscale": SIMILARITY_SCALE, "colorbar": colour_bar(measure)}
    return {"type": "heatmap", "z": values.astype(np.float32), "hovertemplate": hover} | look | more


def say(figure: go.Figure, text: str) -> None:
    """In the middle of a figure that has nothing to show."""
    figure.add_annotation(text=text, showarrow=False, xref="paper", yref="paper")


def finish(
    figure: go.Figure,
    title: str,
    how_to_read: str,
    *,
    x: str | None = None,
    y: str | None = None,
    height: int = 360,
) -> go.Figure:
    """Give a figure its title, its line on how to read it, its axes' names and the shared layout.

    Pass all four as plain text: they are escaped here.
    """
    # Plain assignments, since `update_layout` takes several times as long.
    layout = figure.layout
    layout.title = {"text": plain(title), "subtitle": {"text": plain(how_to_read)}, "x": 0.01}
    layout.height = height + _TITLE_HEIGHT
    for_legend = 22 * (layout.showlegend is not False)
    layout.margin = {"l": 10, "r": 10, "t": 8 + for_legend + _TITLE_HEIGHT, "b": 10}
    layout.font = {"size": 13}
    layout.hoverlabel = {"align": "left"}
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 13}}
    layout.legend = layout.legend.to_plotly_json() | legend | {"bgcolor": "rgba(0, 0, 0, 0)"}
    for axes, name in ((figure.select_xaxes(), x), (figure.select_yaxes(), y)):
        for axis in axes:
            axis.automargin, axis.tickfont = True, {"size": 13}
            axis.minexponent = _LEAST_PREFIX
            if name is not None:
                axis.title = {"text": plain(name), "standoff": 10}
    return figure


def wrapped(text: str) -> list[str]:
    """Plain text as escaped lines that fit a saved figure."""
    return plain_list(textwrap.wrap(text, _LINE_LENGTH, break_on_hyphens=False))


def preface(figure: go.Figure, note: str) -> go.Figure:
    """Put plain text before a finished figure's line on how to read it."""
    how = figure.layout.title.subtitle
    how.text = f"{plain(note)} {how.text}".strip()
    return figure


def sign(figure: go.Figure, made_by: str) -> go.Figure:
    """Say under a finished figure's title what made it, for when it is seen on its own."""
    layout, lines = figure.layout, wrapped(made_by)
    layout.title.subtitle.text = "<br>".join([layout.title.subtitle.text, *lines])
    layout.title.y, layout.title.yanchor, layout.title.pad = 1, "top", {"t": 14}
    layout.height += _LINE_HEIGHT * len(lines)
    layout.margin.t += _LINE_HEIGHT * len(lines)
    return figure


def lift_title(figure: go.Figure) -> tuple[str, str]:
    """Take a finished figure's title and how-to-read line out of it, as escaped HTML.

    Plotly cannot wrap them, so a page shows them above the figure. It says itself what made it.
    """
    layout = figure.layout
    title, (how_to_read, *signed) = layout.title.text, layout.title.subtitle.text.split("<br>")
    layout.title = {"text": ""}
    layout.height -= _TITLE_HEIGHT + _LINE_HEIGHT * len(signed)
    layout.margin.t -= _TITLE_HEIGHT + _LINE_HEIGHT * len(signed)
    return title, how_to_read
