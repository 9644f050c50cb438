"""What each view of a bag adds to its score."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.figures import theme
from milviz.models.miki.classifier import VIEWS


def score_evidence(contributions: Array, *, height: int = 260) -> go.Figure:
    bar = go.Bar(
        x=list(VIEWS),
        y=contributions,
        marker_color=np.where(contributions > 0, theme.POSITIVE, theme.NEGATIVE).tolist(),
        texttemplate="%{y:+.1f}",
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    reach = 1.25 * max(1.0, np.abs(contributions).max())
    figure = go.Figure(bar).update_yaxes(range=[-reach, reach])
    how = "The three add up to the log-odds that the bag is positive."
    return theme.fix_margins(
        theme.finish(figure, "The score, taken apart", how, y="Log-odds", height=height)
    )
