"""One bag of a run, by its id and side."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.analysis.inspection import Inspection
from milviz.analysis.instance_map import InstanceMap
from milviz.experiment.run import Run
from milviz.figures import bars, points, theme
from milviz.figures.canvas import tints
from milviz.figures.positiveness import OUTLINED
from milviz.figures.speakers import BESIDE, Speakers

_MOST_BARS = 25


def bag_ranking(
    run: Run,
    bag: Any,
    *,
    side: str = "test",
    switched_off: frozenset[int] = frozenset(),
    selected: int | None = None,
    height: int = 260,
) -> go.Figure:
    """Its instances, ranked by positiveness. The other arguments are places in the bag."""
    shown = Inspection.of(run, bag, side)
    places = shown.ranking[:_MOST_BARS]
    if selected is not None and selected not in places:
        places = np.append(places, selected)
    scores, names = shown.positiveness[places], shown.instance_names[places]
    opacities = [0.15 if place in switched_off else 1 for place in places]
    bar = go.Bar(
        y=scores,
        marker=points.positiveness_colours(scores) | {"opacity": opacities},
        customdata=shown.rows[places],
        hovertext=theme.plain_list(names),
        hovertemplate="Instance %{hovertext}<br>Positiveness %{y:.2f}<extra></extra>",
    )
    how = "Above 0 leans towards a key."
    if speakers := Speakers.of(run, shown.rows[places]):
        how = "Above 0 speaks for a class, named on its first bar."
        bar.marker = {
            "color": [fill[:7] for fill in tints(scores, 1, speakers)],
            "opacity": opacities,
        }
        is_named = (scores > 0) & ~pd.Series(speakers.places).duplicated()
        bar.text = theme.shortened(np.where(is_named, speakers.spoken_for, "").tolist(), 14)
        bar.hovertext = theme.plain_list(map("{}, for {}".format, names, speakers.spoken_for))
        bar.update(textangle=-90, textposition="auto", constraintext="none", cliponaxis=False)
    layout = points.positiveness_axis(showscale=False) | {
        "xaxis": theme.ticks(range(len(places)), theme.shortened(names, 10)),
        "yaxis_range": [-1, 1],
        "shapes": [
            theme.frame(i - 0.5, i + 0.5, -1, 1) for i in np.flatnonzero(places == selected)
        ],
    }
    how += _without(shown, switched_off)
    if len(shown.rows) > len(places):
        how += f" The top {_MOST_BARS} of {len(shown.rows):,}."
    figure, title = go.Figure(bar, layout), f"Bag {shown.name}, ranked"
    return theme.finish(figure, title, how, x="Instance", y="Positiveness", height=height)


def bag_evidence(
    run: Run,
    bag: Any,
    *,
    side: str = "test",
    switched_off: frozenset[int] = frozenset(),
    height: int = 260,
) -> go.Figure:
    """What each of the method's views adds to its score."""
    shown = Inspection.of(run, bag, side)
    added = shown.contributions(switched_off)
    bar = go.Bar(
        x=[view.replace(" ", "<br>", 1) for view in run.views],
        y=added,
        marker_color=np.where(added > 0, theme.POSITIVE, theme.NEGATIVE).tolist(),
        texttemplate="%{y:+.1f}",
        hoverinfo="skip",
        **bars.LABELLED,
    )
    reach = 1.35 * max(1.0, np.abs(added).max())
    figure = go.Figure(bar, {"yaxis_range": [-reach, reach], "xaxis_tickangle": 0})
    how = f"They add up to the log-odds of “{run.positive}”.{_without(shown, switched_off)}"
    theme.finish(figure, f"The score of bag {bag}", how, y="Log-odds", height=height)
    return figure.update_xaxes(tickfont_size=11)  # six names share a part of a page


def _without(shown: Inspection, switched_off: frozenset[int]) -> str:
    if not switched_off:
        return ""
    names = listing(shown.instance_names[sorted(switched_off)].tolist())
    return f" With {counted(len(switched_off), 'instance')} switched off: {names}."


def bag_positions(run: Run, bag: Any, *, side: str = "test") -> go.Figure:
    """Its instances at the file's coordinates."""
    shown = Inspection.of(run, bag, side)
    if (at := shown.coordinates) is None:
        raise InputError("These bags have no coordinates.")
    marker: dict[str, Any] = {"opacity": 1, "size": float(np.clip(200 / np.sqrt(len(at)), 3, 22))}
    how = "At the file's coordinates, with y downwards as in a picture."
    if speakers := Speakers.of(run, shown.rows):
        figure = go.Figure(speakers.traces(run.split, shown.rows, at, **marker))
        how += " Keys have the colour of their class."
    else:
        marker |= points.positiveness_colours(shown.positiveness) | {"symbol": "square"}
        figure = go.Figure([points.scatter(run.split, shown.rows, at, side, **marker)])
        figure.update_layout(points.positiveness_axis(), showlegend=False)
        outcome = run.train.outcome
        how += f" Pink instances raise {outcome}." if outcome else " Pink instances are keys."
    figure.update_yaxes(scaleanchor="x", autorange="reversed")
    theme.finish(figure, f"Bag {shown.name}, by position", how, x="x", y="y", height=340)
    return figure.update_layout(legend=BESIDE)


def bag_on_map(shown: Inspection, view: InstanceMap, *, height: int) -> go.Figure:
    """Its instances among all others."""
    at, order = view.projection.points, shown.ranking[::-1]
    rows = shown.rows[order]
    marker = points.positiveness_colours(shown.positiveness[order]) | OUTLINED
    marker["symbol"] = theme.SIDE_SYMBOLS[shown.side]
    traces = [
        points.unnamed(at[view.rows], "others", color=theme.translucent(theme.GUIDE, 0.2), size=3),
        points.on_map(view, rows, shown.side, **marker),
    ]
    if speakers := Speakers.of(shown.run, rows):
        traces[1:] = speakers.traces(view.split, rows, at[rows], **OUTLINED)
    how = "Its instances, in the same colours."
    figure = points.finish_map(view.projection, rows, traces, "On the map", how, height)
    return figure.update_layout(points.positiveness_axis(showscale=False), showlegend=False)
