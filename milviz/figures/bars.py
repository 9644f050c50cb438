"""Bars of counts for two or more groups, side by side."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.figures import theme

Group = tuple[str, Array, dict[str, Any]]  # a name, its values and its fill


def fill(colour: str, pattern: str) -> dict[str, Any]:
    """A bar's colour, backed by a pattern."""
    overlay = {"shape": pattern, "fillmode": "overlay", "fgcolor": "white", "fgopacity": 0.5}
    return {"color": colour, "pattern": overlay | {"size": 6, "solidity": 0.2}}


def side_fill(side: str) -> dict[str, Any]:
    return fill(theme.SIDE_COLOURS[side], theme.SIDE_PATTERNS[side])


def class_fill(is_positive: bool) -> dict[str, Any]:
    if is_positive:
        return fill(theme.POSITIVE, theme.POSITIVE_PATTERN)
    return fill(theme.NEGATIVE, theme.NEGATIVE_PATTERN)


def histogram(groups: list[Group], edges: Array) -> go.Figure:
    """Only the counts travel to the browser."""
    centres = (edges[:-1] + edges[1:]) / 2
    bars = [
        go.Bar(
            x=centres,
            y=np.histogram(values, edges)[0],
            name=theme.plain(name),
            marker=marker,
            customdata=np.column_stack([edges[:-1], edges[1:]]),
            hovertemplate="%{y:,} from %{customdata[0]:.3g} to %{customdata[1]:.3g}",
        )
        for name, values, marker in groups
    ]
    return go.Figure(bars, {"barmode": "group", "bargap": 0.12, "showlegend": True})


def ratio_histogram(groups: list[Group], least: float, most: float) -> go.Figure:
    """Over ratios, with a bin and a tick for each doubling."""
    low, high = np.round(np.log2([np.clip(least, 2**-7, 0.5), max(most, 2)]))
    powers, step = np.arange(low, high + 1), 1 if high - low > 6 else 0.5
    logs = [(name, np.log2(np.maximum(values, 2**low)), marker) for name, values, marker in groups]
    figure = histogram(logs, np.arange(low - 0.5 - step / 2 * (step < 1), high + 1, step))
    figure.for_each_trace(lambda bar: bar.update(customdata=2**bar.customdata))
    names = [f"{2**power:g}" if power >= 0 else f"1/{2**-power:g}" for power in powers]
    every = 1 + (len(powers) > 7)
    shown = (powers % every == 0).nonzero()[0]
    ticks = {"tickvals": powers[shown], "ticktext": [names[i] for i in shown], "tickangle": 0}
    figure.layout.xaxis = ticks
    line = {"color": theme.GUIDE, "dash": "dot"}
    figure.layout.shapes = [
        {"type": "line", "x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1, "line": line}
    ]
    return figure


def log_counts(figure: go.Figure) -> go.Figure:
    """So that a handful of keys shows beside thousands of other instances."""
    figure.layout.yaxis = {"type": "log", "dtick": 1, "tickformat": "~s"}
    return figure
