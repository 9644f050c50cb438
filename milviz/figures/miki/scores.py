"""The score of every test bag."""

import numpy as np
import plotly.graph_objects as go

from milviz.experiment.run import Run
from milviz.figures import theme


def bag_scores(run: Run, *, selected: int | None = None, height: int = 380) -> go.Figure:
    """A point's customdata is the bag's position among the test bags."""
    test, scores = run.split.test, run.bag_scores("test")
    ranks, truth = 1 + np.argsort(np.argsort(-scores, kind="stable")), run.truth(test)
    scatter = theme.scatter_type(len(test))
    figure = go.Figure(layout={"showlegend": True})
    for name, members, colour, symbol in (
        (f"labelled {run.positive}", truth == 1, theme.POSITIVE, theme.POSITIVE_SYMBOL),
        (f"labelled {run.negative}", truth == 0, theme.NEGATIVE, theme.NEGATIVE_SYMBOL),
        ("no label", np.isnan(truth), theme.SIDE_COLOURS["test"], theme.SIDE_SYMBOLS["test"]),
    ):
        if members.any():
            figure.add_trace(
                scatter(
                    x=ranks[members],
                    y=scores[members],
                    mode="markers",
                    name=theme.plain(name),
                    marker={"color": colour, "symbol": symbol, "size": 8},
                    customdata=np.flatnonzero(members),
                    hovertext=theme.plain_list(test.ids[members]),
                    hovertemplate="Bag %{hovertext}<br>Score %{y:.3f}<extra></extra>",
                )
            )
    if selected is not None:
        ring = {"symbol": "circle-open", "color": theme.SELECTED, "size": 18, "line": {"width": 3}}
        at = {"x": ranks[[selected]], "y": scores[[selected]]}
        figure.add_trace(scatter(**at, mode="markers", marker=ring, name="selected"))
    figure.add_hline(0.5, line={"color": theme.GUIDE, "dash": "dot"})
    figure.update_yaxes(range=[-0.04, 1.04])
    how = f"Above the line, a bag is called “{run.positive}”."
    y = f"Score: probability of {run.positive}"
    return theme.finish(figure, "Test bags by score", how, x="Rank", y=y, height=height)
