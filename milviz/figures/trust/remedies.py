"""What clipping, or the relative ratio, would do to the weights."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from milviz.analysis.weights import WeightCheck
from milviz.figures import theme


def remedies(check: WeightCheck) -> go.Figure:
    ways = (check.unweighted, check.current, *check.remedies)
    figure = make_subplots(cols=2, shared_yaxes=True, horizontal_spacing=0.06)
    colours = [theme.NEGATIVE, theme.SELECTED] + [theme.SIDE_COLOURS["training"]] * len(ways[2:])
    for column, (title, values, form) in enumerate(
        (
            ("Effective size (more is steadier)", [way.effective_size for way in ways], ",.0f"),
            ("Gap to test (less is closer)", [way.gap for way in ways], ".2f"),
        ),
        start=1,
    ):
        bars = go.Bar(
            x=values,
            y=[way.name for way in ways],
            orientation="h",
            marker={"color": colours},
            texttemplate=f"%{{x:{form}}}",
            textposition="outside",
            cliponaxis=False,
            showlegend=False,
            hovertemplate=f"%{{y}}: %{{x:{form}}}<extra></extra>",
        )
        figure.add_trace(bars, row=1, col=column)
        figure.update_xaxes(title=title, range=[0, 1.2 * max(values) or 1], col=column)
    figure.update_yaxes(autorange="reversed")
    return theme.finish(
        figure,
        "What each remedy would do",
        "A remedy usually trades closeness to test for steadier weights. Chance alone leaves a "
        f"gap of about {check.chance_gap:.2f}.",
        height=90 + 28 * len(ways),
    )
