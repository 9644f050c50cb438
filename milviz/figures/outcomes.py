"""A continuous outcome: its values, their predictions, and each instance's part in them."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.errors import InputError, check_choice
from milviz._utils.words import in_units
from milviz.analysis import columns
from milviz.analysis.errors import groupings, stands_out
from milviz.analysis.filters import Shown
from milviz.analysis.inspection import Inspection
from milviz.analysis.residuals import Residuals
from milviz.data.bags import Bags
from milviz.data.labels import outcomes_of
from milviz.data.outcomes import Cut
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.figures import bars, filtered, points, theme
from milviz.figures.comparing import GUIDE_LINE, in_rows
from milviz.figures.sources import Source

_BINS, _MOST_BARS = 20, 24
_GOLDEN = (5**0.5 - 1) / 2


@filtered.follows()
def outcome_histogram(run: Source, *, shown: Shown, height: int = 300) -> go.Figure:
    """The outcome's true values on each side."""
    name = _outcome_of(run)
    sides = {side: outcomes_of(bags)[shown.bags_on(side)] for side, bags in run.split.sides.items()}
    values = np.concatenate(list(sides.values()))
    edges = np.histogram_bin_edges(values[~np.isnan(values)], _BINS)
    figure = bars.histogram([(s, own, bars.side_fill(s)) for s, own in sides.items()], edges)
    how = "From {} to {}.".format(*(in_units(end, np.ptp(edges)) for end in edges[[0, -1]]))
    return theme.finish(figure, f"Bags by {name}", how, x=name, y="Bags", height=height)


def cut_histogram(bags: Bags, cut: Cut, height: int = 150) -> go.Figure:
    """The two classes that a cut makes of the outcome."""
    values = outcomes_of(bags)
    is_positive = cut.holds(values)
    classes = (str(cut), True), (str(cut.opposite), False)
    groups = [(name, values[is_positive == own], bars.class_fill(own)) for name, own in classes]
    figure = bars.histogram(groups, np.histogram_bin_edges(values, 2 * _BINS))
    figure.update_layout(barmode="stack").add_vline(cut.value, line=GUIDE_LINE)
    how = f"{is_positive.sum():,} of {len(values):,} bags are positive."
    return theme.finish(figure, f"Cut at {cut}", how, x=cut.name, y="Bags", height=height)


@filtered.follows("test")
def predicted_against_true(run: Run, *, shown: Shown, height: int = 380) -> go.Figure:
    """The test bags. Without labels, their predictions alone."""
    name, predicted, truth = _outcome_of(run), run.bag_scores("test"), run.truth(run.test)
    if np.isnan(truth).all():
        values = predicted[shown.bags_on("test")]
        edges = np.histogram_bin_edges(values, _BINS)
        figure = bars.histogram([("test", values, bars.side_fill("test"))], edges)
        how, x = "They have no labels to set the predictions against.", f"Predicted {name}"
        return theme.finish(figure, "Test bags by prediction", how, x=x, y="Bags", height=height)
    known = np.flatnonzero(~np.isnan(truth))
    at = np.column_stack([truth, predicted])[known]
    trace = _bags(run, shown, known, at, "True %{x:.4g}, predicted %{y:.4g}")
    low, high = at.min() - 0.04 * np.ptp(at), at.max() + 0.04 * np.ptp(at)
    axis = {"range": [low, high], "zeroline": False}
    figure = go.Figure([trace], {"xaxis": axis, "yaxis": axis, "showlegend": False})
    figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line=GUIDE_LINE)
    how = "Each point is a test bag. A perfect prediction lies on the dashed line."
    x, y = f"True {name}", f"Predicted {name}"
    return theme.finish(figure, "Predicted against true", how, x=x, y=y, height=height)


@filtered.follows("test")
def residuals_by(run: Run, column: str | None = None, *, shown: Shown) -> go.Figure:
    """The residuals for each value of a column: by default the site, or else the first."""
    name, column = _outcome_of(run), groupings(run.split)[0] if column is None else column
    assert isinstance(run, OutcomeRun)
    check_choice("column", column, groupings(run.split))
    found = Residuals.of(run, shown.bags_on("test"))
    if not len(found.positions):
        raise InputError("None of these test bags has a label.")
    table, traces = found.by(column), []
    for row, held in enumerate(found.bags_by(column).values()):
        rows = row + 0.6 * (np.arange(held.sum()) * _GOLDEN % 1 - 0.5)
        at, look = np.column_stack([found.values[held], rows]), {"size": 6, "opacity": 0.45}
        trace = _bags(run, shown, found.positions[held], at, "Residual %{x:.3g}", **look)
        traces.append(trace | {"showlegend": False})
    kinds = {"mean": (theme.NEGATIVE, "circle"), "clearly other": theme.category_style(2)}
    for stands, (kind, (colour, symbol)) in enumerate(kinds.items()):
        part = table[stands_out(table) == stands]
        at = np.column_stack([part["mean residual"], part.index])
        whiskers = {"array": part["high"] - part["mean residual"], "width": 0, "thickness": 2.5}
        mean = points.unnamed(at, kind, color=colour, symbol=symbol, size=13)
        traces.append(mean | {"error_x": whiskers})
    names = [f"{theme.cut(v, 28)} ({n:,})" for v, n in table[["value", "bags"]].to_numpy()]
    figure = go.Figure(traces, {"xaxis_zeroline": False}).add_vline(0, line=GUIDE_LINE)
    how = (
        "Right of the line, the prediction is too low. Triangles are test bags, bars are 95% "
        "intervals of their mean, and brackets give their number."
    )
    title, x = f"Residuals by {columns.caption(column)}", f"True minus predicted {name}"
    figure = in_rows(figure, theme.plain_list(names), title, how, x)
    return figure.update_layout(height=figure.layout.height + 60)


def bag_parts(
    run: Run,
    bag: Any,
    *,
    side: str = "test",
    switched_off: frozenset[int] = frozenset(),
    selected: int | None = None,
    height: int = 260,
) -> go.Figure:
    """What each instance adds to its bag's value. The other arguments are places in the bag."""
    name, shown = _outcome_of(run), Inspection.of(run, bag, side)
    assert isinstance(run, OutcomeRun)
    parts, ranking = run.parts[shown.rows], shown.ranking
    largest = np.argsort(-np.abs(parts), kind="stable")[:_MOST_BARS]
    places = ranking[np.isin(ranking, largest) | (ranking == selected)]
    names, opacities = (
        shown.instance_names[places],
        [0.15 if p in switched_off else 1 for p in places],
    )
    bar = go.Bar(
        y=parts[places],
        marker=points.positiveness_colours(shown.positiveness[places]) | {"opacity": opacities},
        customdata=shown.rows[places],
        hovertext=theme.plain_list(names),
        hovertemplate="Instance %{hovertext}<br>Adds %{y:+.3g}<extra></extra>",
    )
    frames = [theme.frame(i - 0.5, i + 0.5, 0, 1) for i in np.flatnonzero(places == selected)]
    layout = points.positiveness_axis(showscale=False) | {
        "xaxis": theme.ticks(range(len(places)), theme.shortened(names, 10)),
        "shapes": [frame | {"yref": "paper"} for frame in frames],
    }
    how = (
        f"Together they take {name} from the training mean, {run.worded(run.baseline)}, to the "
        f"prediction, {run.worded(shown.score)}."
    )
    how += f" The largest {_MOST_BARS} of {len(parts):,}." * (len(parts) > len(places))
    figure, title = go.Figure(bar, layout), f"Each instance's part in bag {shown.name}"
    return theme.finish(figure, title, how, x="Instance", y="Part", height=height)


def _bags(
    run: Run, shown: Shown, positions: np.ndarray, at: np.ndarray, hover: str, **look: Any
) -> theme.Trace:
    """In double precision, since an outcome may vary little beside its offset."""
    kept = shown.bags_on("test")[positions]
    codes, (x, y) = points.bag_codes(run.split, "test", positions[kept]), at[kept].T
    trace = points.scatter(run.split, codes, at[kept], "test", **points.side_marker("test"), **look)
    return trace | {"x": x, "y": y, "hovertemplate": f"%{{hovertext}}<br>{hover}<extra></extra>"}


def _outcome_of(source: Source) -> str:
    if (name := source.split.train.outcome) is None:
        raise InputError("This figure is of a continuous outcome, and these bags have classes.")
    return name
