"""How often other seeds choose the same key instances."""

import pandas as pd
import plotly.graph_objects as go

from milviz.analysis.keys import Stability
from milviz.figures import theme
from milviz.figures.bars import side_fill


def stability(keys: pd.DataFrame, result: Stability) -> go.Figure:
    """``keys`` is `KeyCheck.keys`."""
    figure = go.Figure()
    for side in theme.SIDE_COLOURS:
        figure.add_histogram(
            x=result.times[keys.loc[keys["side"] == side, "row"]],
            xbins={"start": -0.5, "end": result.n_seeds + 0.5, "size": 1},
            name=side,
            marker=side_fill(side),
            hovertemplate="%{y} keys, chosen %{x} times",
        )
    figure.update_layout(bargap=0.15)
    figure.update_xaxes(range=[-0.5, result.n_seeds + 0.5], dtick=1)
    return theme.finish(
        figure,
        "How often each key is chosen again",
        "On the right, steady keys. On the left, those owed to this run's seed.",
        x=f"Times chosen by {result.n_seeds} other seeds",
        y="Key instances",
        height=320,
    )
