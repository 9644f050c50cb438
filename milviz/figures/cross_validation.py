"""Methods on the same folds."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.fold_statistics import FoldResults
from milviz.analysis.methods import BASELINE
from milviz.figures import theme
from milviz.figures.comparing import GUIDE_LINE, KIND_STYLES, MIKI_STYLE, add_interval, in_rows


def fold_scores(found: FoldResults, measure: str = "") -> go.Figure:
    """Each row has the paired interval of its difference from the top row."""
    drawn = found.target.named(measure := measure or found.target.RANKING)
    figure, name, first = go.Figure(), drawn.name, found.titles[found.first]
    for row, (key, title) in enumerate(found.titles.items()):
        own, gap = found.estimate(key, measure), found.difference(key, found.first, measure)
        style = MIKI_STYLE if key == "MIKI" else KIND_STYLES[BASELINE]
        values = found.values(key, measure)
        figure.add_scatter(
            x=values,
            y=np.full(len(values), row + 0.3),
            mode="markers",
            marker={"symbol": "circle-open", "size": 6, "color": theme.GUIDE},
            hovertemplate="One fold: %{x:.2f}<extra></extra>",
        )
        lines = [f"<b>{title}</b>", f"{name}: {own}", *([f"minus {first}: {gap}"] if row else [])]
        add_interval(figure, row, own, gap, style, lines, own.shown, (drawn.least, drawn.most))
    if not np.isnan(reference := found.estimate(found.first, measure).value):
        figure.add_vline(reference, line=GUIDE_LINE)
    how = (
        f"The dashed line is {first}. A bar that misses it is a clear difference (paired 95% "
        "interval). Rings are single folds."
    )
    better = "lower" if drawn.is_loss else "higher"
    axis = f"{found.target.heading(name)} on held-out bags ({better} is better)"
    in_rows(figure, list(found.titles.values()), f"Methods over {found.protocol}", how, axis)
    return figure.update_layout(margin={"r": 45, "t": 80}, showlegend=False)
