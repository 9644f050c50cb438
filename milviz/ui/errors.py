"""The Errors page's panels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from milviz import figures
from milviz._utils.errors import InputError
from milviz._utils.words import counted, two_places
from milviz.analysis import columns
from milviz.analysis.class_errors import ClassErrors, errors_of
from milviz.analysis.errors import (
    CLEARED,
    FALSE_ALARM,
    FOUND,
    MISSED,
    OUTCOMES,
    THRESHOLD,
    Errors,
    Tally,
    by_sentence,
    groupings,
)
from milviz.data.classes import unseen_class_notes
from milviz.data.places import shown_as
from milviz.experiment.run import Run
from milviz.export.store import run_key
from milviz.ui import charts, class_errors, filtering, mistakes, picking, state, widgets
from milviz.ui.text import answer, literal, show_note

_LISTS = {
    "Mistakes": (MISSED, FALSE_ALARM),
    "Missed": (MISSED,),
    "False alarms": (FALSE_ALARM,),
    "Found": (FOUND,),
    "Cleared": (CLEARED,),
}


@st.fragment
def errors_panel(run: Run) -> None:
    shown = filtering.shown(run.split)
    try:
        errors = errors_of(run, _choices(run).get("threshold", THRESHOLD), shown.bags_on("test"))
    except InputError as error:
        show_note(str(error))
        st.page_link("pages/bags.py", label="Load other files", icon=":material/arrow_forward:")
        picking.show(filtering.draw(figures.bag_scores, run, height=240), "error-scores", run.split)
        picking.selection_line(run.split)
        return
    if not len(errors.positions):
        show_note("No labelled test bag passes the filter. Widen it above, or clear it.")
        return
    answer("Within the filter, " * bool(shown.said) + errors.sentence)
    if isinstance(errors, ClassErrors):
        panels: dict[str, Any] = {
            "Mistakes": class_errors.mistakes_panel,
            "Each class": class_errors.classes_panel,
            "Calibration": class_errors.calibration_panel,
        }
    else:
        for note in unseen_class_notes(run.test, run.classes):
            show_note(note)
        _threshold(run, errors)
        panels = {"Mistakes": _mistakes, "Precision, recall and calibration": _curves}
    panels["By site or column"] = _by_column
    widgets.lazy_tabs({name: partial(p, run, errors) for name, p in panels.items()}, "errors-tab")
    picking.selection_line(run.split)


def _choices(run: Run) -> dict[str, Any]:
    """A threshold that was tried on one result means nothing for the next."""
    held = state.held("errors")
    if held.get("run") not in (run_key(run), run.fingerprint):  # format 2 has the latter
        held["threshold"] = THRESHOLD
    held["run"] = run_key(run)
    return held


def _setter(run: Run, name: str) -> Callable[[Any], None]:
    return partial(_choices(run).__setitem__, name)


def _threshold(run: Run, errors: Errors) -> None:
    store = _setter(run, "threshold")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", wrap=False):
        ends = {"min_value": 0.0, "max_value": 1.0, "step": 0.01, "width": 340}
        about = (
            f"A bag that scores above it is called “{literal(run.positive)}”. Nothing is refitted."
        )
        named = "Threshold", "errors-threshold", errors.threshold, store
        widgets.kept(st.slider, *named, help=about, **ends)
        if errors.threshold == THRESHOLD:
            st.caption(
                f"Drag it to explore. The run's own calls, on every page, stay at {THRESHOLD}."
            )
            return
        st.markdown(
            ":orange-background[This is exploration on the test labels.] A threshold chosen here "
            "flatters these figures: confirm it on other bags before you report it."
        )
        st.button(f"Back to {THRESHOLD}", on_click=store, args=(THRESHOLD,), type="tertiary")


def _mistakes(run: Run, errors: Errors) -> None:
    def open_cell(cell: charts.Point) -> None:
        outcome = OUTCOMES[int(cell[0]) :][:1]  # none for a class that training lacks
        _choices(run)["list"] = next((n for n, its in _LISTS.items() if its == outcome), "Mistakes")

    left, right = st.columns([1, 2], gap="medium")
    with left:
        figure = filtering.draw(
            figures.confusion_matrix, run, threshold=errors.threshold, height=230
        )
        charts.show(figure, "confusion", on_click=open_cell)
        figure = filtering.draw(figures.bag_scores, run, threshold=errors.threshold, height=260)
        picking.show(figure, "error-scores", run.split, scene=run.fingerprint)
    with right:
        _bags(run, errors)


def _bags(run: Run, errors: Errors) -> None:
    name = _choices(run).get("list", "Mistakes")
    positions = errors.worst_first(*_LISTS[name])
    with (row := st.container(horizontal=True, vertical_alignment="bottom")):
        widgets.kept(
            st.segmented_control,
            f"{counted(len(positions), 'bag')}, the worst first. A click on a cell opens its bags.",
            "errors-list",
            name,
            _setter(run, "list"),
            options=list(_LISTS),
            required=True,
            help="A missed bag is positive, and called negative. A false alarm is the reverse.",
        )
    table = run.predict().iloc[positions].drop(columns="prediction")
    outcomes = errors.outcomes[np.searchsorted(errors.positions, positions)]
    table.insert(1, f"at threshold {errors.threshold:g}", outcomes)
    mistakes.bag_list(run, positions, table, partial(_heading, run, errors), row)


def _heading(run: Run, errors: Errors, position: int) -> str:
    bag, place = run.test.ids[position], np.searchsorted(errors.positions, position)
    label = run.positive if errors.is_positive[place] else run.negative
    said = f"**{errors.outcomes[place].capitalize()}**"
    if shown_as(run.test) == "image":  # whose title has the rest
        return said
    return (
        f"{said} {literal(bag)}: score {two_places(errors.scores[place])}, label {literal(label)}"
    )


def _curves(run: Run, errors: Errors) -> None:
    def move(point: charts.Point) -> None:
        _choices(run)["threshold"] = round(float(point[0]), 2)

    left, right = st.columns(2, gap="medium")
    with left:
        figure = filtering.draw(
            figures.precision_recall, run, threshold=errors.threshold, height=270
        )
        charts.show(figure, "precision-recall", on_click=move)
        st.caption("Click a curve to move the threshold there.")
    with right:
        charts.show(filtering.draw(figures.calibration_curve, run, height=270), "calibration")
        st.caption(literal(errors.calibration_sentence))


def _by_column(run: Run, errors: Tally) -> None:
    at = {"threshold": errors.threshold} if isinstance(errors, Errors) else {}
    names, held = groupings(run.split), _choices(run).get("column")
    name = held if held in names else names[0]
    table = errors.by(run.split, name)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        about = "A bag counts under every value that one of its instances has."
        look = {"options": names, "format_func": columns.caption, "help": about}
        widgets.kept(st.selectbox, "Errors by", "errors-by", name, _setter(run, "column"), **look)
        answer(by_sentence(table, name))
        st.caption("Each further column that you try is one more chance of a false lead.")
    with right:
        charts.show(
            filtering.draw(figures.errors_by, run, name, **at),
            "errors-by-column",
        )
    table = table.assign(**at)
    formats = {"p": charts.SIGNIFICANT}
    charts.table(table, "errors-table", column_config=formats, within=(run.split, "test"))
