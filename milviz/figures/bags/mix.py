"""The mix of sub-concepts on both sides of a split."""

import numpy as np
import plotly.graph_objects as go

from milviz.data.split import Split
from milviz.figures import bars, theme


def concept_mix(
    split: Split, title: str, *, top: int | None = None, height: int = 200
) -> go.Figure:
    """``top`` fixes the axis, so that two such figures can be compared."""
    figure = go.Figure(
        [
            go.Bar(
                x=theme.plain_list(split.concepts),
                y=counts,
                text=np.char.mod("%d", counts),
                textposition="outside",
                cliponaxis=False,
                name=side,
                marker=bars.side_fill(side),
            )
            for side, counts in split.concept_counts().items()
        ]
    )
    figure.update_xaxes(type="category").update_yaxes(range=[0, 1.3 * top] if top else None)
    how = "Positive bags of each sub-concept."
    return theme.finish(figure, title, how, y="Positive bags", height=height)
