"""A sweep's curves, with bands over seeds."""

import math
from typing import Any

import plotly.graph_objects as go

from milviz.analysis.curves import LEAST_SEEDS, Curves
from milviz.analysis.methods import STAGE
from milviz.analysis.sweep import MIKI_ITSELF, STRENGTH, UNADAPTED, WEIGHTS_OFF
from milviz.analysis.verdict import with_interval
from milviz.figures import theme
from milviz.figures.compare.styles import KIND_STYLES, MIKI_STYLE, UNADAPTED_STYLE

_LINES = {
    MIKI_ITSELF: (*MIKI_STYLE, "solid"),
    WEIGHTS_OFF: (*KIND_STYLES[STAGE], "dot"),
    UNADAPTED: (*UNADAPTED_STYLE, "dash"),
}


def sweep_curves(curves: Curves) -> go.Figure:
    numbers = curves.numbers
    places: list[Any] = numbers or list(range(len(curves.values)))
    figure = go.Figure()
    for rank, (name, (colour, symbol, dash)) in reversed(list(enumerate(_LINES.items()))):
        points = curves.lines[name]
        banded = [(x, p) for x, p in zip(places, points, strict=True) if not math.isnan(p.low)]
        has_band = numbers is not None and len(banded) > 1
        if has_band:
            edge = [(x, min(p.high, 1)) for x, p in banded]
            edge += [(x, max(p.low, 0)) for x, p in reversed(banded)]
            figure.add_scatter(
                x=[x for x, _ in edge],
                y=[y for _, y in edge],
                mode="none",
                fill="toself",
                fillcolor=theme.translucent(colour, 0.16),
                hoverinfo="skip",
                legendgroup=name,
                showlegend=False,
            )
        figure.add_scatter(
            x=places if numbers else [x + 0.08 * (rank - 1) for x in places],
            y=[point.value for point in points],
            mode="lines+markers" if numbers else "markers",
            name=name,
            legendgroup=name,
            legendrank=rank,
            line={"color": colour, "dash": dash, "width": 2.5},
            marker={"symbol": symbol, "size": 13 if symbol == "star" else 8},
            error_y={
                "visible": not has_band,
                "array": [min(p.high, 1) - p.value for p in points],
                "arrayminus": [p.value - max(p.low, 0) for p in points],
            },
            customdata=[with_interval(point) for point in points],
            hovertemplate="%{customdata}",
        )
    is_log = bool(numbers and min(numbers) > 0 and max(numbers) >= 10 * min(numbers))
    ticks = theme.plain_list(curves.values)
    figure.update_xaxes(type="log" if is_log else "linear", tickvals=places, ticktext=ticks)
    if numbers is None:
        figure.update_xaxes(range=[-0.5, len(places) - 0.5], zeroline=False)
    varied = "Strength of the shift" if curves.varied == STRENGTH else curves.varied
    fewest, most = min(curves.n_seeds), max(curves.n_seeds)
    seeds = f"{most} seed{'s' * (most > 1)}" if fewest == most else f"{fewest} to {most} seeds"
    bands = ", with 95% intervals" if most >= LEAST_SEEDS else ""
    return theme.finish(
        figure,
        f"Test {curves.metric} with and without adaptation",
        f"Means over {seeds}{bands}. The gap between MIKI and grey is what adaptation adds.",
        x=varied,
        y=f"Test {curves.metric}",
        height=300,
    )
