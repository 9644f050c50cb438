"""Each sub-concept's share of the key candidates, in training and in test."""

import textwrap

import plotly.graph_objects as go

from milviz.analysis.shift.detection import ShiftTest
from milviz.figures import theme
from milviz.figures.bars import side_fill


def shares(result: ShiftTest) -> go.Figure:
    concepts, figure = result.concepts, go.Figure()
    for side, values, keys in (
        ("training", concepts.train_shares, result.train_keys),
        ("test", concepts.test_shares, result.test_keys),
    ):
        figure.add_bar(
            x=list(range(len(values))),
            y=values,
            name=f"{side} ({len(keys.rows):,})",
            marker=side_fill(side),
            texttemplate="%{y:.0%}",
            textposition="outside",
            cliponaxis=False,
            customdata=theme.plain_list(concepts.names),
            hovertemplate=f"%{{customdata}}<br>%{{y:.0%}} of the {side} candidates<extra></extra>",
        )
    if not concepts.names:
        figure.add_annotation(
            text="Too few candidates to compare.", showarrow=False, xref="paper", yref="paper"
        )
    figure.update_xaxes(
        tickvals=list(range(len(concepts.names))),
        ticktext=[
            "<br>".join(theme.plain_list(textwrap.wrap(name, 12, max_lines=3, placeholder="…")))
            for name in concepts.names
        ],
        tickangle=0,
    )
    figure.update_yaxes(tickformat=".0%", range=[0, 1.1], dtick=0.25)
    return theme.finish(
        figure,
        "Sub-concepts of the key candidates",
        "Clusters of each bag's likeliest key. With no shift, the two bars of a pair are level.",
        y="Share of candidates",
        height=280,
    )
