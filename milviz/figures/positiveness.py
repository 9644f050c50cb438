"""What a method makes of instances: their positiveness, their sub-concepts, and the prototypes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz._utils.words import counted, two_places
from milviz.analysis.filters import Shown
from milviz.analysis.instance_map import InstanceMap
from milviz.data.bags import text_array
from milviz.experiment.concepts import MIKI_CONCEPT
from milviz.experiment.frames import CONCEPT_NAME
from milviz.experiment.run import Run
from milviz.figures import bars, filtered, points, theme
from milviz.figures.speakers import BESIDE, Speakers
from milviz.figures.theme import Trace

OUTLINED = {"size": 10, "opacity": 1, "line": {"width": 1, "color": "#4A505C"}}
_SHAPES = "Circles are training instances, and triangles test instances."


@filtered.follows()
def positiveness_map(
    run: Run, *, shown: Shown, view: InstanceMap, round_number: int | None = None, height: int = 420
) -> go.Figure:
    """Instances by positiveness. With ``round_number``, from 1, that round's and its keys.

    With several classes, by the class that each speaks for.
    """
    if speakers := Speakers.of(run, view.rows):
        at, size = view.projection.points[view.rows], 5 if len(view.rows) > 3000 else 7
        traces = speakers.traces(run.split, view.rows, at, size=size)
        how = "Each likely key has the colour and shape of its class."
        figure = points.finish_view(view, traces, "What each instance speaks for", how, height)
        return figure.update_layout(legend=BESIDE)
    is_final = round_number is None
    values, large = run.positiveness, run.prototype_rows
    if not is_final:
        values, large = run.round(round_number).scores, run.round(round_number).candidates
    is_large = np.isin(view.rows, large)
    traces, symbols = [], {side: theme.SIDE_SYMBOLS[side] for side in run.scored_sides}
    for rows, style in ((view.rows[~is_large], {}), (view.rows[is_large], OUTLINED)):
        for side, symbol in symbols.items():
            ours = view.rows_on(side, rows)
            ours = ours[np.argsort(values[ours])]  # keys are drawn last, on top
            marker = points.positiveness_colours(values[ours]) | style | {"symbol": symbol}
            traces.append(points.on_map(view, ours, side, **marker) | {"showlegend": False})
    for side, symbol in symbols.items():
        key = points.unnamed(np.full((1, 2), None), side, color=theme.GUIDE, symbol=symbol)
        traces.append(key | {"legendgroup": side})
    title, how = "Positiveness", f"Pink instances make a bag “{run.positive}”."
    if outcome := run.train.outcome:
        how = f"Pink instances raise their bag's {outcome}, and grey ones lower it."
    elif not is_final:
        title, how = f"Round {round_number}: positiveness", f"{how} Large ones are key candidates."
    elif run.offers("prototypes"):
        title, how = "Positiveness and prototypes", f"{how} Large ones are prototypes."
    layout = points.positiveness_axis()
    if is_final and view.projection.is_exact and "surface" in run.findings:
        x, y, scores = run.findings["surface"]
        traces.insert(0, _surface(x, y, scores))
        layout |= {"xaxis_range": x[[0, -1]], "yaxis_range": y[[0, -1]]}
        how += " The dotted line is 0."
    return points.finish_view(view, traces, title, how, height).update_layout(layout)


def _surface(x: Array, y: Array, scores: Array) -> Trace:
    return {
        "type": "contour",
        "x": x,
        "y": y,
        "z": scores.astype(np.float32),
        "coloraxis": "coloraxis",
        "contours": {"coloring": "heatmap", "start": 0, "end": 0.1, "size": 1},
        "line": {"color": theme.POSITIVENESS, "width": 2, "dash": "dot"},
        "opacity": 0.45,
        "hoverinfo": "skip",
    }


@filtered.follows()
def positiveness_distribution(run: Run, *, shown: Shown, height: int = 420) -> go.Figure:
    """Positiveness on each side, with the candidates' threshold."""
    sides = run.scored_sides
    groups = [
        (s, run.on_side(s, run.positiveness)[shown.rows_on(s)], bars.side_fill(s)) for s in sides
    ]
    figure = bars.log_counts(bars.histogram(groups, np.linspace(-1, 1, 25)))
    how = "Likely keys lie right of 0."
    if run.offers("prototypes"):
        is_candidate = np.isin(np.arange(run.split.n_rows), run.rounds[-1].candidates)
        for side in sides:
            threshold = run.on_side(side, np.where(is_candidate, run.positiveness, np.inf)).min()
            line = {"color": theme.SIDE_COLOURS[side], "dash": "dash", "width": 2}
            name = f"threshold {two_places(threshold)}"
            figure.add_vline(float(threshold), line=line, name=name, showlegend=True)
        how = "Key candidates lie right of their side's dashed threshold"
        how += "." if run.miki.published else "; a bag gives its top instance first."
    title = "Positiveness on each side"
    return theme.finish(figure, title, how, x="Positiveness", y="Instances (log)", height=height)


@filtered.follows()
def label_map(
    run: Run, *, shown: Shown, view: InstanceMap, round_number: int = 1, height: int = 325
) -> go.Figure:
    """One round: the labels that step A gave, the key candidates, and the instance weights."""
    state = run.round(round_number)
    labels = np.zeros(len(state.scores), dtype=int)
    labels[state.candidates] = state.concepts[state.candidates]
    labels[: len(state.labels)] = state.labels
    weights = np.pad(state.instance_weights, (0, run.test.n_instances), constant_values=1)
    is_crowded = len(view.rows) >= 1000

    def marker(rows: Array) -> dict[str, Any]:
        usual = 9 if labels[rows[0]] or not is_crowded else 5
        return {
            "size": np.clip(usual * np.sqrt(weights[rows]), usual / 2, 40).astype(np.float32),
            "line": {"color": "#5F6673", "width": 1.0 * np.isin(rows, state.candidates)},
        }

    keys, others = view.rows[labels[view.rows] > 0], view.rows[labels[view.rows] == 0]
    final = dict(zip(run.prototypes.concepts, prototype_names(run), strict=True))
    final |= {n: MIKI_CONCEPT.format(n) for n in np.unique(labels[keys]) if n not in final}
    names = text_array(map(final.get, labels[keys]))
    traces = _by_side(view, others, "no key", theme.FAINT, marker)
    for name, (colour, _) in points.concept_styles(run.split, final.values()).items():
        traces += _by_side(view, keys[names == name], name, colour, marker)
    how = f"Colour is the sub-concept, area the weight, and an outline a key candidate. {_SHAPES}"
    how += " Grey ones have a smaller scale." * is_crowded
    how += " Those off the shortlists have no weight." * (not weights.all())
    title = f"Round {round_number}: labels, candidates and weights"
    return points.finish_view(view, traces, title, how, height)


@filtered.follows()
def prototype_map(run: Run, *, shown: Shown, view: InstanceMap, height: int = 420) -> go.Figure:
    """The prototypes among the other instances."""
    rows, names = run.prototypes.rows, prototype_names(run)
    is_kept = shown.rows[rows]
    rows, names = rows[is_kept], names[is_kept]
    others = points.on_map(view, np.setdiff1d(view.rows, rows), "others", color=theme.FAINT)
    traces = [others | {"showlegend": False}]
    for name, (colour, _) in points.concept_styles(run.split, prototype_names(run)).items():
        traces += _by_side(view, rows[names == name], name, colour, lambda _: {"size": 10})
    how = f"Colour is the sub-concept. {_SHAPES}"
    return points.finish_view(view, traces, counted(len(rows), "prototype"), how, height)


@filtered.follows()
def prototype_counts(run: Run, *, shown: Shown, height: int = 260) -> go.Figure:
    """How many prototypes each sub-concept has."""
    names, is_test = prototype_names(run), run.prototypes.is_test
    order = list(points.concept_styles(run.split, names))
    is_kept = shown.rows[run.prototypes.rows]
    counts = {
        side: [(names[is_kept & (is_test == (side == "test"))] == name).sum() for name in order]
        for side in run.split.sides
    }
    figure, title = bars.by_side(order, counts), "Prototypes by sub-concept"
    how = "The kinds of key that MIKI found, and the side that their prototypes came from."
    return theme.finish(figure, title, how, x="Sub-concept", y="Prototypes", height=height)


def prototype_names(run: Run) -> Array:
    """Each prototype's sub-concept."""
    return run.instances[CONCEPT_NAME].iloc[run.prototypes.rows].to_numpy(object)


def _by_side(
    view: InstanceMap, rows: Array, name: str, colour: str, marker: Callable[[Array], dict]
) -> list[Trace]:
    """Each side in its shape, under one entry of the legend. ``marker`` styles some rows."""
    traces: list[Trace] = []
    for side, symbol in theme.SIDE_SYMBOLS.items():
        if len(ours := view.rows_on(side, rows)):
            trace = points.on_map(view, ours, name, color=colour, symbol=symbol, **marker(ours))
            traces.append(trace | {"showlegend": not traces})
    return traces
