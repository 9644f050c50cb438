"""One look for every figure. Each colour reads on light and dark, and is backed by a shape."""

import html
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import plotly.graph_objects as go

from milviz._utils.arrays import Array

Style = tuple[str, str]  # colour, symbol
Trace = dict[str, Any]

SIDE_COLOURS = {"training": "#3D8FD9", "test": "#E69F00"}
SIDE_SYMBOLS = {"training": "circle", "test": "triangle-up"}
SIDE_PATTERNS = {"training": "", "test": "/"}
POSITIVE, NEGATIVE = "#D6337F", "#8796A5"
POSITIVE_SYMBOL, NEGATIVE_SYMBOL = "diamond", "square"
POSITIVE_PATTERN, NEGATIVE_PATTERN = "x", ""
SELECTED = "#00B8A9"
GUIDE = "#8A8F98"  # thresholds, reference lines and edges
FAINT = "rgba(135, 150, 165, 0.35)"

# For sub-concepts, methods, and classes beyond two.
CATEGORY_COLOURS = (
    "#009E73",
    "#9467D8",
    "#D55E00",
    "#56B4E9",
    "#B3A200",
    "#CC79A7",
    "#8C6D4F",
    "#5566CC",
)
CATEGORY_SYMBOLS = ("circle", "square", "diamond", "cross", "x", "star", "pentagon", "hourglass")
CATEGORY_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")

# Positiveness in [−1, 1]: from the negative colour to the positive one.
POSITIVENESS_SCALE = ((0.0, "#7C93A8"), (0.5, "#E3B9C9"), (1.0, "#C8106A"))
SIMILARITY_SCALE = "Viridis"  # kernels, embeddings and distances

SELECTION = "selection"  # a trace's meta, or a shape's name, that keeps it out of a saved image
WEBGL_FROM = 8_000  # points; fewer are drawn as SVG sooner than WebGL starts
_TITLE_HEIGHT = 70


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


def class_style(position: int, n_classes: int, is_positive: bool) -> tuple[str, str]:
    """The colour and symbol of a class of bags."""
    if n_classes > 2:
        return category_colour(position), category_symbol(position // 2)
    return (POSITIVE, POSITIVE_SYMBOL) if is_positive else (NEGATIVE, NEGATIVE_SYMBOL)


def class_styles(classes: Sequence[Any], positive: Collection[Any]) -> dict[str, Style]:
    """Each class's colour and symbol, by its label as text."""
    return {
        str(label): class_style(i, len(classes), label in positive)
        for i, label in enumerate(classes)
    }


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
    layout.margin = {"l": 10, "r": 10, "t": 30 + _TITLE_HEIGHT, "b": 10}
    layout.font = {"size": 13}
    layout.hoverlabel = {"align": "left"}
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 13}}
    layout.legend = layout.legend.to_plotly_json() | legend
    for axes, name in ((figure.select_xaxes(), x), (figure.select_yaxes(), y)):
        for axis in axes:
            axis.automargin, axis.tickfont = True, {"size": 13}
            if name is not None:
                axis.title = {"text": plain(name), "standoff": 14}
    return figure


def fix_margins(
    figure: go.Figure, left: int = 58, bottom: int = 50, *, may_grow: bool = True
) -> go.Figure:
    """For short tick labels. The browser draws a figure anew for each margin it has to find.

    With ``may_grow``, a long legend or a colour bar still makes room for itself.
    """
    layout = figure.layout
    layout.margin.l, layout.margin.b, layout.margin.autoexpand = left, bottom, may_grow
    layout.xaxis.automargin = layout.yaxis.automargin = False
    return figure


def lift_title(figure: go.Figure) -> tuple[str, str]:
    """Take a finished figure's title and how-to-read line out of it, as escaped HTML.

    Plotly cannot wrap them, so a page shows them above the figure.
    """
    layout = figure.layout
    lines = layout.title.text, layout.title.subtitle.text
    layout.title = {"text": ""}
    layout.height -= _TITLE_HEIGHT
    layout.margin.t -= _TITLE_HEIGHT
    return lines
