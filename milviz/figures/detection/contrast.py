"""The features that set two sets of instances apart."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.contrast import Contrast
from milviz.figures import theme
from milviz.figures.bars import fill, side_fill

_LONGEST_NAME = 32


def contrast_bars(result: Contrast, name_a: str, name_b: str) -> go.Figure:
    """Sets named "training" and "test" get those sides' colours."""
    means = [
        f"{_value(a, is_share)} vs {_value(b, is_share)}"
        for a, b, is_share in zip(result.means_a, result.means_b, result.is_share, strict=True)
    ]
    verb = "commoner" if result.is_share.all() else "higher"
    figure = go.Figure()
    for name, rows, colour, pattern in (
        (name_a, np.flatnonzero(result.effects > 0), theme.SELECTED, ""),
        (name_b, np.flatnonzero(result.effects < 0), theme.NEGATIVE, "/"),
    ):
        figure.add_bar(
            x=np.abs(result.effects[rows]),
            y=rows,
            orientation="h",
            width=0.8,
            name=theme.plain(f"{verb} in {name}"),
            showlegend=True,
            marker=side_fill(name) if name in theme.SIDE_COLOURS else fill(colour, pattern),
            text=[means[row] for row in rows],
            textposition="outside",
            constraintext="none",
            cliponaxis=False,
            customdata=theme.plain_list(result.names[row] for row in rows),
            hovertemplate="%{customdata}<br>%{text}<br>separation %{x:.2f}<extra></extra>",
        )
    if not result.names:
        figure.add_annotation(text="Nothing differs.", showarrow=False, xref="paper", yref="paper")
    figure.update_layout(barmode="overlay")
    figure.update_xaxes(range=[0, 1.45], tickvals=[0, 0.5, 1])
    figure.update_yaxes(
        tickvals=list(range(len(result.names))),
        ticktext=theme.plain_list(_shortened(name) for name in result.names),
        range=[max(len(result.names), 4) - 0.4, -0.6],
        showgrid=False,
        zeroline=False,
    )
    numbers = "the share of instances" if result.is_share.all() else "the mean"
    return theme.finish(
        figure,
        f"The {'words' if result.by_words else 'features'} that differ most",
        f"Beside each bar, {numbers} in {name_a} ({result.n_a:,}) vs {name_b} ({result.n_b:,}).",
        x="Separation (1 is complete)",
        height=100 + 24 * max(len(result.names), 4),
    )


def _value(mean: float, is_share: bool) -> str:
    if is_share:
        return f"{mean:.0%}"
    return f"{mean:,.0f}" if 100 <= abs(mean) < 1e7 else f"{mean:.3g}"


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
