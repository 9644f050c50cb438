"""All of the user's answers: listed, taken back, and in and out as a table."""

from dataclasses import replace
from typing import Any

import streamlit as st

from milviz._utils.words import counted
from milviz.experiment import answer_table
from milviz.experiment.answers import undone, worded
from milviz.experiment.lesson import Lesson
from milviz.experiment.run import Run
from milviz.ui import charts, marking, marks, running, state, widgets
from milviz.ui.teach import asking
from milviz.ui.text import answer, literal

_MOST_NOTES = 200
_SHOWN = ("side", "bag", "instance", "is_key", "label", "keys_of", "rejected", "simulated")


def record_panel(run: Run) -> None:
    setup = state.workspace().setup
    lesson = replace(run.lesson, setup=setup)
    with st.container(horizontal=True, vertical_alignment="center"):
        answer(f"You have {worded(setup.answers) or 'no answers'}.")
        if running.is_stale() and not running.is_fitting(state.workspace()):
            running.run_button("answers", "Refit")
        marking.undo_button("record")
        if setup.answers:
            about = "Undo brings them back."
            st.button("Remove all", on_click=_remove_all, type="tertiary", help=about)
    if setup.uses_instance_labels or run.train.instance_labels is not None:
        widgets.kept(
            st.toggle,
            "Learn from the training bags' instance labels too",
            "uses-instance-labels",
            setup.uses_instance_labels,
            lambda is_on: state.choose(uses_instance_labels=is_on),
            help="Your data has them. Those of the test bags are never used.",
        )
    _warn([*lesson.contradictions(), *lesson.unused()])
    if setup.answers:
        _table(lesson)
    _upload(lesson)


def _remove_all() -> None:
    marks.change(())
    asking.end_batch()
    running.drop_outdated_fit()


def _table(lesson: Lesson) -> None:
    answers, table = lesson.setup.answers, answer_table.table(lesson)
    shown = table[[name for name in _SHOWN if table[name].any()]][::-1]
    key = f"answers-{hash(answers)}"  # a selection is of places, which a change would move
    height = min(35 * (len(table) + 1) + 2, 280)
    picked = st.dataframe(shown, key=key, hide_index=True, on_select="rerun", height=height)

    def take_back() -> None:
        kept = state.workspace().setup.answers
        for place in shown.index[picked.selection.rows]:
            kept = undone(kept, answers[place])
        marks.change(kept)

    with st.container(horizontal=True, vertical_alignment="center"):
        charts.csv_button(table, "answers", "Save as CSV")
        about = "Tick rows on their left. A rejected sub-concept goes as a whole."
        is_none = not picked.selection.rows
        st.button("Take back the ticked rows", on_click=take_back, disabled=is_none, help=about)


def _upload(lesson: Lesson) -> None:
    held = state.held_with_data("answers read")

    def receive(upload: Any) -> None:
        held.clear()
        earlier = set(state.workspace().setup.answers)
        refused = marks.add(lesson, (upload.name, upload.getvalue()))
        new = counted(len(set(state.workspace().setup.answers) - earlier), "new answer")
        held.update(said=f"{upload.name} gave {new}.", refused=refused)

    widgets.uploader(
        "Add answers from a table",
        "answers",
        receive,
        help="It needs the columns bag, instance and is_key (yes or no), or bag and label.",
    )
    if held:
        st.caption(literal(held["said"]))
        _warn(held["refused"])


def _warn(sentences: list[str]) -> None:
    if sentences:
        with st.container(height=200 if len(sentences) > 4 else "content", border=False):
            st.warning("  \n".join(map(literal, sentences[:_MOST_NOTES])))
        if len(sentences) > _MOST_NOTES:
            st.caption(f"These are the first {_MOST_NOTES} of {len(sentences):,}.")
