"""A bag's instances, ranked by positiveness."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.inspection import Inspection
from milviz.figures import map_parts, theme
from milviz.figures.graphs.parts import shortened

_MOST_BARS = 25
_LONGEST_NAME = 10
_CHARACTERS_ACROSS = 70


def instance_ranking(
    bag: Inspection,
    *,
    switched_off: frozenset[int] = frozenset(),
    selected: int | None = None,
    height: int = 260,
) -> go.Figure:
    """A bar's customdata is the instance's place in the bag."""
    places = bag.ranking[:_MOST_BARS]
    if selected is not None and selected not in places:
        places = np.append(places, selected)
    scores, names = bag.positiveness[places], theme.plain_list(bag.instance_names[places])
    marker = map_parts.score_colours(scores) | {
        "opacity": [0.15 if place in switched_off else 1 for place in places],
        "line": {"color": theme.SELECTED, "width": 3 * (places == selected)},
    }
    figure = go.Figure(
        go.Bar(
            y=scores,
            marker=marker,
            customdata=places,
            hovertext=names,
            hovertemplate="Instance %{hovertext}<br>Positiveness %{y:.2f}<extra></extra>",
        ),
        {"coloraxis": map_parts.score_axis() | {"showscale": False}},
    )
    ticks = [shortened(name, _LONGEST_NAME) for name in bag.instance_names[places]]
    longest = max(map(len, ticks))
    is_upright = (longest + 1) * len(ticks) > _CHARACTERS_ACROSS
    figure.layout.xaxis = {
        "tickvals": np.arange(len(places)),
        "ticktext": theme.plain_list(ticks),
        "tickangle": -90 * is_upright,
    }
    figure.layout.yaxis = {"range": [-1, 1]}
    how = "Above 0 leans towards a key. Pale bars are switched off."
    if len(bag.rows) > len(places):
        how += f" The top {_MOST_BARS} of {len(bag.rows):,}."
    extra = max(0, 7 * longest - 14) * is_upright
    theme.finish(figure, "Instances, ranked", how, x="Instance", y="Positiveness", height=height)
    return theme.fix_margins(figure, bottom=54 + extra, may_grow=False)
