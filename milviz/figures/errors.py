"""The test bags' scores, and where they are wrong. Above ``threshold``, a call is positive."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from milviz._utils.errors import InputError, check_choice
from milviz.analysis import columns
from milviz.analysis.class_errors import ClassErrors, errors_of
from milviz.analysis.errors import OUTCOMES, THRESHOLD, Errors, groupings, stands_out
from milviz.analysis.filters import Shown
from milviz.analysis.targets import has_several
from milviz.data.labels import class_names, labels_of
from milviz.experiment.run import Run
from milviz.figures import class_errors, filtered, points, theme
from milviz.figures.sources import class_styles
from milviz.figures.theme import Trace

_GUIDE = {"color": theme.GUIDE, "dash": "dot"}
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, so that bags of like score lie apart


@filtered.follows("test")
def bag_scores(
    run: Run,
    *,
    shown: Shown,
    threshold: float = THRESHOLD,
    selected: int | None = None,
    height: int = 380,
) -> go.Figure:
    """A row for each label, so that none hides another. ``selected`` is a test bag's position."""
    labels, is_several = class_names(run.test), has_several(run)
    if is_several:
        every, called = run.class_scores("test"), np.array(list(map(str, run.classes)))
        scores, styles = every.max(axis=1), class_styles(run)
        is_wrong = labels != called[every.argmax(axis=1)]
    else:
        scores, truth = run.bag_scores("test"), run.truth(run.test)
        styles = {
            str(c): theme.CLASS_STYLES[c == run.positive] for c in (run.positive, run.negative)
        }
        labels = np.select([truth == 1, truth == 0], list(styles), labels)
        is_wrong = truth == (scores <= threshold)
    is_wrong &= pd.notna(labels_of(run.test))
    at = np.column_stack([scores, scores])
    classes = [
        (_class_name(name), labels == name, styles.get(name, theme.NO_CLASS))
        for name in dict.fromkeys([*styles, *sorted(labels.tolist())])
    ]
    names: list[str] = []
    traces: list[Trace] = []
    large = {"size": 10, "opacity": 1, "line": {"color": theme.WRONG, "width": 1.5}}
    for name, members, _ in (each for each in classes if each[1].any()):
        ranks = np.argsort(np.argsort(scores[members], kind="stable"))
        at[members, 1] = len(names) + 0.76 * ((0.5 + ranks * _GOLDEN) % 1 - 0.5)
        names.append(name)
    for layer, style in ((~is_wrong, {"size": 7}), (is_wrong, large)):  # wrong calls on top
        for name, members, (colour, symbol) in classes:
            if not len(bags := np.flatnonzero(members & layer)):
                continue
            codes, marker = points.bag_codes(run.split, "test", bags), {"symbol": symbol, **style}
            trace = points.passing(shown, codes, at[bags], name, color=colour, **marker)
            trace["hovertemplate"] = "%{hovertext}<br>Score %{x:.2f}<extra></extra>"
            traces.append(trace)
    if selected is not None:
        traces.append(theme.ring(at[[selected]]))
    rows = theme.rows(names) | {"tickangle": 0 if is_several else -90}
    figure = go.Figure(traces, {"showlegend": False, "xaxis": theme.UNIT_AXIS, "yaxis": rows})
    how, x = "A bag is called by its highest score.", "Highest score"
    if not is_several:
        figure.add_vline(threshold, line=_GUIDE)
        how = f"Right of the line, at {threshold:g}, a bag is called “{run.positive}”."
        x = f"Score: probability of “{run.positive}”"
    how += " Outlined marks are wrong calls." * bool(is_wrong.any())
    height = max(height, 90 + 28 * len(names))
    return theme.finish(figure, "Test bags by score", how, x=x, y="Label", height=height)


@filtered.follows("test")
def confusion_matrix(
    run: Run, *, shown: Shown, threshold: float = THRESHOLD, height: int = 260
) -> go.Figure:
    """Labels against calls. A cell's customdata is its place, row after row."""
    if isinstance(errors := _errors(run, shown, threshold), ClassErrors):
        return class_errors.confusion_matrix(errors, height)
    counts = np.reshape(list(errors.counts.values()), (2, 2))
    names = [_class_name(run.positive), _class_name(run.negative)]
    across = theme.ticks([0, 1], theme.plain_list(names)) | {"side": "top", "fixedrange": True}
    labels, is_called = class_names(run.test), run.bag_scores("test") > threshold
    is_unseen = (
        np.isnan(run.truth(run.test)) & pd.notna(labels_of(run.test)) & shown.bags_on("test")
    )
    for name in np.unique(labels[is_unseen]).tolist():
        counts = np.vstack([counts, np.bincount(~is_called[is_unseen & (labels == name)], None, 2)])
        names.append(_class_name(name))
    down = theme.rows(names) | {"tickangle": 0 if is_unseen.any() else -90}
    layout = {"xaxis": across, "yaxis": down, "showlegend": False}
    figure = go.Figure([theme.confusion_cells(counts)], layout)
    for place, (outcome, count) in enumerate(
        zip_longest(OUTCOMES, counts.flat, fillvalue="never learnt")
    ):
        text = f"<b>{count:,}</b><br>{outcome}" + "s" * bool(place == 2 and count != 1)
        figure.add_annotation(x=place % 2, y=place // 2, text=text, showarrow=False, font_size=15)
    how = f"Orange cells are mistakes. {_at(threshold)}"
    how += " Only this figure counts the classes that training lacks." * bool(is_unseen.any())
    height += 50 * (len(names) - 2)
    return theme.finish(figure, "Confusion matrix", how, x="Called", y="Label", height=height)


@filtered.follows("test")
def precision_recall(
    run: Run, *, shown: Shown, threshold: float = THRESHOLD, height: int = 340
) -> go.Figure:
    """Both with 95% intervals: at every threshold, or for each of several classes."""
    errors, cuts = _errors(run, shown, threshold), np.arange(101) / 100
    if isinstance(errors, ClassErrors):
        return class_errors.precision_recall(errors, height)
    steps, traces = [replace(errors, threshold=cut) for cut in cuts], []
    for i, name in enumerate(("precision", "recall")):
        value, low, high = np.array([getattr(step, name) for step in steps]).T
        known, colour = ~np.isnan(value), theme.category_colour(i)
        band = {"fill": "toself", "fillcolor": theme.translucent(colour, 0.15), "mode": "none"}
        x, y = (np.append(a[known], b[known][::-1]) for a, b in ((cuts, cuts), (low, high)))
        unlisted = {"hoverinfo": "skip", "showlegend": False, "legendgroup": name}
        line = {"color": colour, "dash": theme.CATEGORY_DASHES[i], "width": 2.5}
        hover = f"Threshold %{{x:.2f}}: {name} %{{y:.2f}}<extra></extra>"
        look = {"name": name, "legendgroup": name, "line": line, "hovertemplate": hover}
        traces += [{"x": x, "y": y} | band | unlisted]
        traces += [{"x": cuts, "y": value, "customdata": cuts, "mode": "lines"} | look]
    figure = go.Figure(traces, {"xaxis": theme.UNIT_AXIS, "yaxis": theme.UNIT_AXIS}).add_vline(
        threshold, line=_GUIDE
    )
    how = (
        "The share of positive calls that are right, and of positive bags found, with 95% "
        f"intervals. {_at(threshold)}"
    )
    return theme.finish(figure, "Precision and recall", how, x="Threshold", height=height)


@filtered.follows("test")
def calibration_curve(run: Run, *, shown: Shown, height: int = 340) -> go.Figure:
    """Bags in bins by score, against the share of them that is positive, or called rightly."""
    bins, hit = _errors(run, shown).calibration(), "right" if has_several(run) else "positive"
    trace = {
        "x": bins["score"],
        "y": bins["share"],
        "error_y": theme.whiskers(bins["share"], bins["low"], bins["high"]),
        "text": bins["bags"],
        "mode": "markers",
        "marker": {"color": theme.POSITIVE, "symbol": "diamond", "size": 10},
        "hovertemplate": "%{text} bags: score %{x:.2f}, %{y:.0%} " + f"{hit}<extra></extra>",
    }
    figure = go.Figure(
        [trace], {"xaxis": theme.UNIT_AXIS, "yaxis": theme.UNIT_AXIS, "showlegend": False}
    )
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=_GUIDE)
    how = (
        "A point is a bin of bags, with its 95% interval. Scores that can be read as "
        "probabilities lie on the dotted line."
    )
    x, y = "Mean score", f"Share labelled “{theme.cut(str(run.positive), 24)}”"
    if has_several(run):
        x, y = "Mean score of the class that is called", "Share called rightly"
    return theme.finish(figure, "Calibration", how, x=x, y=y, height=height)


@filtered.follows("test")
def errors_by(
    run: Run, column: str | None = None, *, shown: Shown, threshold: float = THRESHOLD
) -> go.Figure:
    """The error rate for each value of a column: by default the site, or else the first."""
    column = groupings(run.split)[0] if column is None else column
    check_choice("column", column, groupings(run.split))
    table, traces = _errors(run, shown, threshold).by(run.split, column), []
    names = [f"{theme.cut(v, 28)} ({n:,})" for v, n in table[["value", "bags"]].to_numpy()]
    kinds = {"error rate": (theme.NEGATIVE, "circle"), "clearly more": (theme.WRONG, "diamond")}
    for stands, (name, (colour, symbol)) in enumerate(kinds.items()):
        part = table[stands_out(table) == stands]
        traces.append(
            {
                "x": part["error rate"],
                "y": part.index,
                "error_x": theme.whiskers(part["error rate"], part["low"], part["high"]),
                "name": name,
                "mode": "markers",
                "marker": {"color": colour, "symbol": symbol, "size": 11},
                "hovertemplate": "%{x:.0%} wrong<extra></extra>",
            }
        )
    tick = {"symbol": "line-ns-open", "color": theme.category_colour(1), "size": 16}
    at = np.column_stack([table["expected"], table.index])
    traces.append(points.unnamed(at, "expected", line={"width": 2}, **tick))
    reach = table["high"].to_numpy().max(initial=0.1)
    across = {"range": [-0.03 * reach, 1.03 * reach], "tickformat": ".0%", "showgrid": True}
    figure = go.Figure(traces, {"xaxis": across, "yaxis": theme.rows(names)})
    how = (
        "With 95% intervals, and the number of bags in brackets. Expected is the rate over all "
        "values, for the same mix of classes."
    ) + f" {_at(threshold)}" * (not has_several(run))
    title, height = f"Errors by {columns.caption(column)}", 130 + 26 * len(table)
    return theme.finish(figure, title, how, x="Share of bags called wrongly", height=height)


def _errors(run: Run, shown: Shown, threshold: float = THRESHOLD) -> Errors | ClassErrors:
    errors = errors_of(run, threshold, shown.bags_on("test"))
    if not len(errors.positions):
        raise InputError("None of these test bags has a label.")
    return errors


def _at(threshold: float) -> str:
    """A saved picture must not pass a tuned threshold off as the run's own."""
    tuned = ", set by hand with the test labels in view" * bool(threshold != THRESHOLD)
    return f"Threshold {threshold:g}{tuned}."


def _class_name(label: object) -> str:
    return theme.class_caption(str(label))
