"""ROC curves of several methods."""

import plotly.graph_objects as go

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import OWN, Method
from milviz.figures import theme
from milviz.figures.compare.styles import KIND_STYLES, MIKI_STYLE, UNADAPTED_STYLE

_OTHER_COLOURS = [theme.category_colour(position) for position in (2, 1, 4, 5, 6, 7)]


def roc(comparison: Comparison, methods: list[Method]) -> go.Figure:
    figure = go.Figure()
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": theme.FAINT, "width": 1.5})
    n_others = 0
    for method in methods:
        name = "MIKI" if method is comparison.miki else theme.plain(method.name)
        if method is comparison.miki:
            line = {"color": MIKI_STYLE[0], "width": 3.5}
        elif method is comparison.stages[0]:
            line = {"color": UNADAPTED_STYLE[0], "dash": "dash"}
        elif method.kind == OWN:
            line = {"color": KIND_STYLES[OWN][0], "dash": "longdash"}
        else:
            colours, dashes = _OTHER_COLOURS, theme.CATEGORY_DASHES[2:]
            line = {
                "color": colours[n_others % len(colours)],
                "dash": dashes[n_others % len(dashes)],
            }
            n_others += 1
        false_alarms, found = comparison.roc(method)
        figure.add_scatter(
            x=false_alarms,
            y=found,
            mode="lines",
            line={"width": 2.5} | line,
            name=f"{name}, AUC {comparison.estimate(method, 'AUC').value:.2f}",
            hovertemplate="finds %{y:.0%}, with %{x:.0%} false alarms",
        )
    negative, positive = comparison.labels
    theme.finish(
        figure,
        "How well each method ranks the test bags",
        "Each curve runs through every threshold. Nearer the top left corner is better; the "
        "diagonal is chance.",
        x=f"False alarms: share of “{negative}” bags called “{positive}”",
        y=f"Share of “{positive}” bags found",
        height=350,
    )
    figure.update_xaxes(range=[-0.01, 1.01], tickformat=".0%")
    figure.update_yaxes(range=[-0.01, 1.02], tickformat=".0%")
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}
    return figure.update_layout(legend=legend, showlegend=True, margin={"t": 80})
