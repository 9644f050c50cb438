"""Methods on one split. Each figure takes a `Comparison`."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from milviz._utils.errors import InputError, check_choice
from milviz._utils.words import counted, two_places
from milviz.analysis.comparison import BROKEN, CORRECTED, FLIPPED, UNCHANGED, Comparison
from milviz.analysis.filters import Shown
from milviz.analysis.methods import BASELINE, OWN, RUN, STAGE, VARIANT, Method
from milviz.analysis.metrics import Interval
from milviz.figures import bars, filtered, theme

# A method keeps its colour and shape in every figure.
MIKI_STYLE, UNADAPTED_STYLE = (theme.category_colour(0), "star"), (theme.GUIDE, "pentagon")
KIND_STYLES = {
    RUN: MIKI_STYLE,
    STAGE: (theme.category_colour(1), "circle"),
    VARIANT: (theme.category_colour(4), "diamond"),
    BASELINE: (theme.category_colour(2), "square"),
    OWN: (theme.category_colour(3), "cross"),
}
OTHER_COLOURS = [theme.category_colour(position) for position in (2, 4, 5, 6, 7)]
GUIDE_LINE = {"color": theme.GUIDE, "dash": "dash", "width": 1.5}
_OUTCOMES = {
    UNCHANGED: {"color": theme.FAINT, "symbol": "circle", "size": 8},
    CORRECTED: {"color": theme.category_colour(0), "symbol": "cross", "size": 13},
    BROKEN: {"color": theme.category_colour(2), "symbol": "x", "size": 12},
    FLIPPED: {"color": theme.category_colour(1), "symbol": "hexagon", "size": 12},
}


def miki_ladder(found: Comparison, *, metric: str | None = None) -> go.Figure:
    methods = found.of_kind(STAGE, VARIANT)
    if not found.metrics:
        return _disagreement(found, methods, "Calls that each part of MIKI changes")
    return _intervals(found, methods, metric, "What each part of MIKI adds")


def baseline_scores(found: Comparison, *, metric: str | None = None) -> go.Figure:
    methods = [found.main, *found.of_kind(OWN), *found.of_kind(BASELINE)]
    if not found.metrics:
        return _disagreement(found, methods, f"Where other methods disagree with {found.title}")
    return _intervals(found, methods, metric, f"{found.title} against other methods")


def roc_curves(found: Comparison, methods: Sequence[str] = ()) -> go.Figure:
    if "AUC" not in found.metrics:
        raise InputError("ROC curves need labelled test bags of both classes.")
    figure = go.Figure()
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": theme.FAINT, "width": 1.5})
    others = zip(cycle(OTHER_COLOURS), cycle(("dot", "dashdot", "longdashdot")), strict=False)
    for method in [found.method(name) for name in methods] or found.ends:
        is_main, is_first = method is found.main, method in found.stages[:1]
        colour, dash = _style(found, method)[0], "dash" if is_first else "longdash"
        if not (is_main or is_first or method.kind == OWN):
            colour, dash = next(others)
        false_alarms, hits = found.roc(method)
        auc = two_places(found.estimate(method, "AUC").value)
        figure.add_scatter(
            x=false_alarms,
            y=hits,
            mode="lines",
            line={"color": colour, "width": 3.5, "dash": "solid"}
            if is_main
            else {"color": colour, "width": 2.5, "dash": dash},
            name=f"{theme.plain(found.title if is_main else method.name)}, AUC {auc}",
            hovertemplate="finds %{y:.0%}, with %{x:.0%} false alarms",
        )
    negative, positive, *others_too = found.labels
    how = "Each curve runs through every threshold."
    x = f"False alarms: share of “{negative}” bags called “{positive}”"
    y = f"Share of “{positive}” bags found"
    if others_too:
        how = f"Each curve is the mean of the {len(found.labels)} classes' own, against the rest."
        x, y = "False alarms: share of the other classes' bags", "Share of a class's bags found"
    how += " Nearer the top left corner is better; the diagonal is chance."
    theme.finish(figure, "How well each method ranks the test bags", how, x=x, y=y, height=350)
    figure.update_xaxes(range=[-0.01, 1.01], tickformat=".0%")
    figure.update_yaxes(range=[-0.01, 1.02], tickformat=".0%")
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"}
    return figure.update_layout(legend=legend, showlegend=True, margin={"t": 80})


@filtered.follows("test")
def flipped_bags(
    found: Comparison, before: str | None = None, after: str | None = None, *, shown: Shown
) -> go.Figure:
    """A point's ``customdata`` starts with its bag's position."""
    first, second = (
        found.method(name) if name else usual
        for name, usual in zip((before, after), found.usual_pair, strict=True)
    )
    outcomes, figure = found.outcomes(first, second), go.Figure()
    for outcome, marker in _OUTCOMES.items():
        if len(bags := np.flatnonzero((outcomes == outcome) & shown.bags_on("test"))):
            trace = theme.scatter_type(len(outcomes))(
                x=found.telling_scores(first)[bags],
                y=found.telling_scores(second)[bags],
                mode="markers",
                marker=marker,
                name=f"{outcome} ({len(bags):,})",
                customdata=[[int(bag), theme.plain(found.bag_ids[bag])] for bag in bags],
                hovertemplate="%{customdata[1]}: %{x:.2f} → %{y:.2f}<extra></extra>",
            )
            figure.add_trace(trace)
    how = (
        "The score is that of the bag's label, or without one, of the class that the run calls it."
    )
    if first.scores.ndim == 1:
        figure.add_vline(first.threshold, line=GUIDE_LINE)
        figure.add_hline(second.threshold, line=GUIDE_LINE)
        how = "The dashed lines are the thresholds. Bags flip in the top left and bottom right."
    figure.update_layout(showlegend=True, xaxis_zeroline=False, yaxis_zeroline=False)
    return theme.finish(
        figure,
        "Each test bag's score, before and after",
        how,
        x=f"Before: {first.name}",
        y=f"After: {second.name}",
        height=330,
    )


def in_rows(figure: go.Figure, names: list[str], title: str, how: str, x: str) -> go.Figure:
    """Finish a figure whose y is a row's number, from the top."""
    rows = {"tickvals": list(range(len(names))), "ticktext": names, "fixedrange": True}
    figure.update_yaxes(range=[len(names) - 0.5, -0.5], zeroline=False, **rows)
    return theme.finish(
        figure, title, how, x=x, height=90 + min(30 * len(names), 22 * len(names) + 30)
    )


def add_interval(
    figure: go.Figure,
    row: int,
    own: Interval,
    gap: Interval,
    style: theme.Style,
    hover: list[str],
    shown: str,
    bounds: tuple[float, float],
) -> None:
    """A row's value, with the bar of its ``gap`` from the top row, and ``shown`` in the margin."""
    colour, symbol = style
    figure.add_scatter(
        x=[own.value],
        y=[row],
        mode="markers",
        marker={"color": colour, "symbol": symbol, "size": 17 if symbol == "star" else 12},
        error_x={
            "visible": bool(row and not np.isnan(gap.low)),
            "array": [min(gap.high - gap.value, bounds[1] - own.value)],
            "arrayminus": [min(gap.value - gap.low, own.value - bounds[0])],
            "color": colour,
            "thickness": 2.5,
            "width": 4,
        },
        customdata=["<br>".join(hover)],
        hovertemplate="%{customdata}<extra></extra>",
        showlegend=False,
    )
    figure.add_annotation(
        x=1, xref="paper", xanchor="left", y=row, text=shown, showarrow=False, font_size=14
    )


def _style(found: Comparison, method: Method) -> tuple[str, str]:
    if method is found.main:
        return MIKI_STYLE
    return UNADAPTED_STYLE if method in found.stages[:1] else KIND_STYLES[method.kind]


def _row_names(found: Comparison, methods: list[Method]) -> list[str]:
    own = theme.plain(found.title if methods[0] is found.main else found.main.name)
    return [f"<b>{own}</b>" if each is found.main else theme.plain(each.name) for each in methods]


def _intervals(
    found: Comparison, methods: list[Method], metric: str | None, title: str
) -> go.Figure:
    """Each row has the paired interval of its difference from the top row."""
    metric, reference, figure = metric or found.deciding_metric, methods[0], go.Figure()
    check_choice("The metric", metric, found.metrics)
    bounds = found.target.named(metric).least, found.target.named(metric).most
    called = found.title if reference is found.main else "no adaptation"
    for row, method in enumerate(methods):
        own, gap = found.estimate(method, metric), found.difference(method, reference, metric)
        lines = [f"<b>{theme.plain(method.name)}</b>", theme.plain(method.description)]
        lines += [f"{metric}: {own}", *[f"minus {called}: {gap}"] * bool(row)]
        shown = ("<b>{}</b>" if method is found.main else "{}").format(own.shown)
        add_interval(figure, row, own, gap, _style(found, method), lines, shown, bounds)
    seeds = [(x, y) for y, each in enumerate(methods) for x in found.by_seed(each, metric)[1:]]
    if seeds:
        (x, y), ring = np.transpose(seeds), {"symbol": "circle-open", "size": 6}
        marks = {"marker": ring | {"color": theme.GUIDE}, "hoverinfo": "skip", "showlegend": False}
        figure.add_scatter(x=x, y=y + 0.3, mode="markers", name="other seeds", **marks)
    figure.add_vline(found.estimate(reference, metric).value, line=GUIDE_LINE)
    how = f"A bar that misses it is a clear difference (paired 95% interval over {found.unit})."
    if np.isnan(own.low):
        how = f"There are too few labelled {found.unit} for intervals."
    elif found.are_at_chance(*methods):
        how = "The test bags are too few for the differences to mean anything."
        if found.is_blind:
            how = f"{found.title} is no better than chance, and guessing could match every row."
    how = f"The dashed line is {called}. {how}"
    if seeds:
        which = "every bar" if reference is found.main else "only MIKI's bar"
        how += f" Rings are other seeds, which {which} takes in."
    axis = f"{found.target.heading(metric)} on {counted(found.is_labelled.sum(), 'test bag')}"
    in_rows(figure, _row_names(found, methods), title, how, axis)
    return figure.update_layout(margin={"r": 45, "t": 80})


def _disagreement(found: Comparison, methods: list[Method], title: str) -> go.Figure:
    """How many bags each row calls differently from the top row. It needs no labels."""
    if found.target.outcome:
        gaps = [found.gap(method, methods[0]) for method in methods]
        bar = go.Bar(x=gaps, y=list(range(len(gaps))), orientation="h", marker_color=theme.GUIDE)
        how = "Without labels, a longer bar is neither better nor worse."
        axis = "Root mean square difference from the top row's predictions"
        return in_rows(go.Figure(bar), _row_names(found, methods), title, how, axis)
    flips = np.array([method.calls != methods[0].calls for method in methods])
    calls = np.array([method.calls for method in methods])
    figure = go.Figure(layout={"barmode": "stack", "legend_traceorder": "normal"})
    kinds = [("another class", flips, {"color": theme.GUIDE})]
    if len(found.labels) == 2:
        kinds = [(found.labels[c], flips & (calls == c), bars.class_fill(c)) for c in (True, False)]
    for name, flipped, fill in kinds:
        figure.add_bar(
            x=flipped.sum(axis=1),
            y=list(range(len(methods))),
            orientation="h",
            name=f"flips to {theme.plain(name)}",
            marker=fill,
            hovertemplate="%{x}",
        )
    for row, total in enumerate(flips.sum(axis=1).tolist()):
        figure.add_annotation(x=total, y=row, text=f"{total:,}", xanchor="left", showarrow=False)
    figure.update_xaxes(range=[0, 1.1 * max(5, flips.sum(axis=1).max())])
    how = (
        "Each bar counts the bags called differently from the top row. Without labels, a longer "
        "bar is neither better nor worse."
    )
    axis = f"Test bags, of {len(found.truth):,}"
    return in_rows(figure, _row_names(found, methods), title, how, axis)
