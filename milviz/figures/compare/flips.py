"""Every test bag's score under two methods, with the flipped calls standing out."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import Method
from milviz.figures import theme

_STYLES = {
    "unchanged": {"color": theme.FAINT, "symbol": "circle", "size": 8},
    "mended": {"color": theme.category_colour(0), "symbol": "cross", "size": 13},
    "broken": {"color": theme.category_colour(2), "symbol": "x", "size": 12},
    "flipped": {"color": theme.category_colour(1), "symbol": "hexagon", "size": 12},
}


def flips(
    comparison: Comparison, before: Method, after: Method, selected: int | None = None
) -> go.Figure:
    """A point's ``customdata`` starts with its bag's position."""
    outcomes = comparison.outcomes(before, after)
    scatter = theme.scatter_type(len(outcomes))
    figure = go.Figure()
    for outcome, marker in _STYLES.items():
        if len(bags := np.flatnonzero(outcomes == outcome)):
            trace = scatter(
                x=before.scores[bags],
                y=after.scores[bags],
                mode="markers",
                marker=marker,
                name=f"{outcome} ({len(bags):,})",
                customdata=[[int(bag), theme.plain(comparison.bag_ids[bag])] for bag in bags],
                hovertemplate="%{customdata[1]}: %{x:.2f} → %{y:.2f}<extra></extra>",
            )
            figure.add_trace(trace)
    if selected is not None:
        ring = {"color": theme.SELECTED, "symbol": "circle-open", "size": 22, "line": {"width": 3}}
        figure.add_scatter(
            x=[before.scores[selected]],
            y=[after.scores[selected]],
            mode="markers",
            marker=ring,
            showlegend=False,
            hoverinfo="skip",
        )
    guide = {"color": theme.GUIDE, "dash": "dash", "width": 1.5}
    figure.add_vline(before.threshold, line=guide)
    figure.add_hline(after.threshold, line=guide)
    figure.update_layout(showlegend=True, xaxis_zeroline=False, yaxis_zeroline=False)
    theme.finish(
        figure,
        "Each test bag's score, before and after",
        "Bags flip in the top left and bottom right. Click one to select and ring it.",
        x=f"Before: {before.name}",
        y=f"After: {after.name}",
        height=390,
    )
    return figure.update_yaxes(title_standoff=16)
