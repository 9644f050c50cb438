"""Methods in rows, each with the paired interval of its difference from one of them."""

import math

import plotly.graph_objects as go

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import Method
from milviz.analysis.verdict import with_interval
from milviz.figures import theme
from milviz.figures.compare.styles import row_names, rows_height, style


def intervals(
    comparison: Comparison, methods: list[Method], reference: Method, metric: str | None, title: str
) -> go.Figure:
    metric = metric or comparison.deciding_metric
    called = "MIKI" if reference is comparison.miki else "no adaptation"
    figure = go.Figure()
    has_bars = False
    for row, method in enumerate(methods):
        own = comparison.estimate(method, metric)
        gap = comparison.difference(method, reference, metric)
        colour, symbol = style(comparison, method)
        has_bar = method is not reference and not math.isnan(gap.low)
        has_bars |= has_bar
        lines = [f"<b>{theme.plain(method.name)}</b>", theme.plain(method.description)]
        lines.append(f"{metric}: {with_interval(own)}")
        if method is not reference:
            lines.append(f"against {called}: {with_interval(gap, '+')}")
        figure.add_scatter(
            x=[own.value],
            y=[row],
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 17 if symbol == "star" else 12},
            error_x={
                "visible": has_bar,
                "array": [min(gap.high - gap.value, 1 - own.value)],
                "arrayminus": [min(gap.value - gap.low, own.value)],
                "color": colour,
                "thickness": 2.5,
                "width": 4,
            },
            customdata=["<br>".join(lines)],
            hovertemplate="%{customdata}<extra></extra>",
            showlegend=False,
        )
        shown = f"<b>{own.value:.2f}</b>" if method is comparison.miki else f"{own.value:.2f}"
        figure.add_annotation(
            x=1, xref="paper", xanchor="left", y=row, text=shown, showarrow=False, font_size=14
        )
    level = comparison.estimate(reference, metric).value
    figure.add_vline(level, line={"color": theme.GUIDE, "dash": "dash", "width": 1.5})
    figure.update_yaxes(
        tickvals=list(range(len(methods))),
        ticktext=row_names(comparison, methods),
        range=[len(methods) - 0.5, -0.5],
        zeroline=False,
        fixedrange=True,
    )
    how_to_read = f"The dashed line is {called}. " + (
        f"A bar that misses it is a clear difference (paired 95% interval over {comparison.unit})."
        if has_bars
        else f"There are too few labelled {comparison.unit} for intervals."
    )
    x = f"{metric[0].upper()}{metric[1:]} on {int(comparison.is_labelled.sum()):,} test bags"
    theme.finish(figure, title, how_to_read, x=x, height=rows_height(len(methods)))
    return figure.update_layout(margin={"r": 45, "t": 80})
