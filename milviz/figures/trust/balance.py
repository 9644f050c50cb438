"""Training against test, before and after weighting."""

import plotly.graph_objects as go

from milviz.analysis.weights import WeightCheck
from milviz.figures import theme


def balance(check: WeightCheck) -> go.Figure:
    before, after, test = check.shares
    hover = "%{y:.0%} of the bags"
    figure = go.Figure(
        go.Bar(
            x=check.centres,
            y=test,
            name="test",
            marker={"color": theme.translucent(theme.SIDE_COLOURS["test"], 0.6)},
            hovertemplate=hover,
        )
    )
    for name, shares, dash, width in (
        ("training", before, "dot", 2),
        ("training, weighted", after, "solid", 3),
    ):
        line = {"color": theme.SIDE_COLOURS["training"], "dash": dash, "width": width}
        figure.add_scatter(
            x=check.centres, y=shares, name=name, mode="lines", line=line, hovertemplate=hover
        )
    figure.update_layout(bargap=0.05)
    figure.update_yaxes(tickformat=".0%", rangemode="tozero")
    return theme.finish(
        figure,
        "Training against test, before and after weighting",
        "With good weights, the solid line follows the bars.",
        x="From the mean training bag (0) to the mean test bag (1)",
        y="Share of bags",
        height=320,
    )
