"""The map of instances, coloured by positiveness."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis import findings
from milviz.analysis.instance_map import InstanceMap
from milviz.experiment.run import Run
from milviz.figures import map_parts, theme


def positiveness_map(
    run: Run, *, view: InstanceMap | None = None, round_number: int | None = None, height: int = 420
) -> go.Figure:
    """With ``round_number``, from 1, that round's scores and key candidates."""
    view = view or findings.default_map(run)
    state = run.round(round_number)
    is_final = round_number is None
    large = run.prototypes.rows if is_final else state.candidates
    is_large = np.isin(view.rows, large)
    has_surface = is_final and view.projection.is_exact
    traces = [_surface(run)] if has_surface else []
    outline = {"size": 10, "opacity": 1, "line": {"width": 1, "color": "#3A3F4A"}}
    for rows, style in ((view.rows[~is_large], {}), (view.rows[is_large], outline)):
        for side in view.split.sides:
            ours = view.rows_on(side, rows)
            ours = ours[np.argsort(state.scores[ours])]  # keys are drawn last, on top
            marker = map_parts.score_colours(state.scores[ours]) | style
            marker["symbol"] = theme.SIDE_SYMBOLS[side]
            traces.append(map_parts.points(view, ours, side, marker, showlegend=False))
    what = "prototype" if is_final else "candidate"
    traces += [map_parts.legend_entry(side, symbol=s) for side, s in theme.SIDE_SYMBOLS.items()]
    traces.append(map_parts.legend_entry(what, color=theme.POSITIVE, **outline))
    title = "Positiveness and prototypes" if is_final else f"Round {round_number}: positiveness"
    how = f"Pink instances make a bag “{run.positive}”. Large ones are {what}s."
    how += " The dotted line is 0." * has_surface
    figure = map_parts.finish_map(view, traces, title, how, height)
    if has_surface:
        x, y, _ = findings.finding(run, "surface")
        figure.update_layout(xaxis_range=x[[0, -1]], yaxis_range=y[[0, -1]])
    return figure.update_layout(coloraxis=map_parts.score_axis())


def _surface(run: Run) -> map_parts.Trace:
    x, y, scores = findings.finding(run, "surface")
    return {
        "type": "contour",
        "x": x,
        "y": y,
        "z": scores.astype(np.float32),
        "coloraxis": "coloraxis",
        "contours": {"coloring": "heatmap", "start": 0, "end": 0.1, "size": 1},
        "line": {"color": theme.POSITIVE, "width": 2, "dash": "dot"},
        "opacity": 0.45,
        "hoverinfo": "skip",
    }
