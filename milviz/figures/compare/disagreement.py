"""How many bags each method calls differently from one of them. It needs no labels."""

import plotly.graph_objects as go

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import Method
from milviz.figures import theme
from milviz.figures.compare.styles import row_names, rows_height


def disagreement(
    comparison: Comparison, methods: list[Method], reference: Method, title: str
) -> go.Figure:
    counts = [comparison.disagreement(method, reference) for method in methods]
    rows = list(range(len(methods)))
    figure = go.Figure()
    for side, label, colour, pattern in (
        (0, comparison.labels[1], theme.POSITIVE, theme.POSITIVE_PATTERN),
        (1, comparison.labels[0], theme.NEGATIVE, theme.NEGATIVE_PATTERN),
    ):
        figure.add_bar(
            x=[count[side] for count in counts],
            y=rows,
            orientation="h",
            name=f"flips to {theme.plain(label)}",
            marker={"color": colour, "pattern": {"shape": pattern}},
            hovertemplate="%{x} bags",
        )
    for row, count in enumerate(counts):
        total = f"{sum(count):,}"
        figure.add_annotation(x=sum(count), y=row, text=total, xanchor="left", showarrow=False)
    figure.update_layout(barmode="stack", legend_traceorder="normal")
    figure.update_xaxes(range=[0, 1.1 * max(5, *map(sum, counts))])
    figure.update_yaxes(
        tickvals=rows, ticktext=row_names(comparison, methods), range=[len(rows) - 0.5, -0.5]
    )
    return theme.finish(
        figure,
        title,
        "Each bar counts the bags called differently from the top row. Without labels, a longer "
        "bar is neither better nor worse.",
        x=f"Test bags, of {len(comparison.truth):,}",
        height=rows_height(len(methods)) + 20,
    )
