"""A kernel value as the sum of its terms."""

import plotly.graph_objects as go

from milviz.analysis.graphs.pair import PairParts
from milviz.figures import theme
from milviz.figures.graphs.pair_graphs import LINK_COLOUR
from milviz.figures.graphs.parts import METHOD_COLOURS


def pair_terms(pair: PairParts, *, height: int = 320) -> go.Figure:
    sums = {"As fitted": pair.terms} | ({"Published sum": pair.published} if pair.published else {})
    top_share = pair.contributions.sum() / (pair.terms[0] or 1)
    pieces = [
        ("Top pairs", LINK_COLOUR, ".", [t[0] * top_share for t in sums.values()]),
        ("Other nodes", theme.GUIDE, "", [t[0] * (1 - top_share) for t in sums.values()]),
    ]
    if len(pair.terms) > 1:
        pieces.append(("Edges", METHOD_COLOURS["MIGraph"], "/", [t[1] for t in sums.values()]))
    bars = [
        go.Bar(
            x=[f"{name}<br>{sum(terms):.3g}" for name, terms in sums.items()],
            y=values,
            name=name,
            width=0.55,
            marker={"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay"}},
            hovertemplate=name + " %{y:.3g}<extra></extra>",
        )
        for name, colour, pattern, values in pieces
    ]
    how = "Top pairs and other nodes make up the node term."
    layout = {
        "barmode": "stack",
        "dragmode": False,
        "legend": {"traceorder": "normal", "itemwidth": 30},
        "xaxis": {"range": [-0.6, len(sums) - 0.4]},
    }
    return theme.finish(
        go.Figure(bars, layout), "Their kernel value, taken apart", how, y="Kernel", height=height
    )
