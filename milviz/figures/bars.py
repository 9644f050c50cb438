"""Bars of counts for two or more groups, side by side."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.figures import theme

Group = tuple[str, Array, dict[str, Any]]  # a name, its values and its fill

LABELLED = {"textposition": "outside", "cliponaxis": False, "constraintext": "none"}


def fill(colour: str, pattern: str) -> dict[str, Any]:
    """A bar's colour, backed by a pattern."""
    overlay = {"shape": pattern, "fillmode": "overlay", "fgcolor": "white", "fgopacity": 0.5}
    return {"color": colour, "pattern": overlay | {"size": 6, "solidity": 0.2}}


def side_fill(side: str) -> dict[str, Any]:
    return fill(theme.SIDE_COLOURS[side], theme.SIDE_PATTERNS[side])


def class_fill(is_positive: bool) -> dict[str, Any]:
    return fill(theme.POSITIVE, "x") if is_positive else fill(theme.NEGATIVE, "")


def by_side(
    names: Iterable[Any], sides: Mapping[str, Any], *, form: str = ",", top: float = 0
) -> go.Figure:
    """A pair of bars for each name, with their values in ``form``. The axis reaches ``top``."""
    x, top = theme.plain_list(names), max(top, *(max(y, default=0) for y in sides.values()))
    look = {"texttemplate": f"%{{y:{form}}}", "hovertemplate": f"%{{x}}: %{{y:{form}}}", **LABELLED}
    bars = [
        go.Bar(x=x, y=y, name=side, marker=side_fill(side), **look) for side, y in sides.items()
    ]
    y_axis = {
        "range": [0, 1.25 * top or 1],
        "tickformat": form,
        "dtick": 1 if 1 <= top < 4 else None,
    }
    return go.Figure(bars, {"xaxis_type": "category", "yaxis": y_axis})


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
    low, high = np.round(np.log2([np.clip(least, 2**-6, 0.5), max(most, 2)]))
    step = 1 if high - low > 6 else 0.5
    logs = [(name, np.log2(np.maximum(values, 2**low)), marker) for name, values, marker in groups]
    figure = histogram(logs, np.arange(low - 0.5 - step / 2 * (step < 1), high + 1, step))
    figure.for_each_trace(lambda bar: bar.update(customdata=2**bar.customdata))
    powers = np.arange(low, high + 1)
    powers = powers[powers % (1 + len(powers) // 8) == 0]
    names = [f"{2**power:g}" if power >= 0 else f"1/{2**-power:g}" for power in powers]
    if powers[0] == low and least < 2 ** (low - 0.5):
        names[0] = f"≤{names[0]}"
    figure.layout.xaxis = theme.ticks(powers, names) | {"tickangle": 0}
    return figure.add_vline(0, line={"color": theme.GUIDE, "dash": "dot"})


def log_counts(figure: go.Figure) -> go.Figure:
    """So that a handful of keys shows beside thousands of other instances.

    The axis starts below 1: left to itself, it can lie between two powers of ten, with no tick.
    """
    top = np.log10(max(10, *(max(bar.y) for bar in figure.data)))
    figure.layout.yaxis = {
        "type": "log",
        "range": [-0.3, top + 0.1],
        "dtick": 1,
        "tickformat": "~s",
    }
    return figure
