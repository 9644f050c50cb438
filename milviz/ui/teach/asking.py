"""A batch of questions, one at a time, and the one refit that follows it."""

from functools import partial
from typing import Any

import streamlit as st

from milviz.experiment import teaching
from milviz.experiment.answers import worded
from milviz.experiment.frames import IDS
from milviz.experiment.lesson import Lesson
from milviz.experiment.run import Run
from milviz.ui import marking, marks, running, state
from milviz.ui.teach import changes
from milviz.ui.teach.question import question_html
from milviz.ui.text import literal, plain_errors

BATCH = 10
_REPLIES = {"Yes": "yes", "No": "no", "Skip": ""}


def questions_panel(run: Run) -> None:
    if running.is_fitting(state.workspace()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Refitting with {state.recipe().teaching or 'no answers'}.**")
            marking.undo_button("teach", shortcut="U")
        return
    if not _open(run) and not state.recipe().teaching and not running.is_stale():
        _draw_batch(run)
    if _open(run):
        _question(run)
        return
    if run.recipe.teaching:
        changes.panel(run, partial(_between_batches, run))
    else:
        _between_batches(run)


def _lesson(run: Run) -> Lesson:
    return run.lesson.with_answers(state.workspace().setup.answers)


def _subject(run: Run) -> tuple[str, str]:
    """The rows of a batch mean nothing in another split, or for another class."""
    return run.split.fingerprint, str(run.positive)


def _batch(run: Run) -> list[int]:
    held = state.held_with_data("questions")
    return held["rows"] if held.get("subject") == _subject(run) else []


def _open(run: Run) -> list[int]:
    """The batch outlasts its refit, so that Undo brings the last question back."""
    seen = set(_lesson(run).seen_rows.tolist())
    return [row for row in _batch(run) if row not in seen]


def _draw_batch(run: Run) -> None:
    rows = run.questions(BATCH, state.workspace().setup.answers).index.tolist()
    state.held_with_data("questions").update(subject=_subject(run), rows=rows)


def end_batch() -> None:
    state.held_with_data("questions").clear()


@st.fragment
def _question(run: Run) -> None:
    if not (rows := _open(run)):
        st.rerun()
    batch, (noun, shown) = _batch(run), question_html(run.split, rows[0])
    number = len(batch) - len(rows) + 1
    st.subheader(f"Is {noun} a key of “{literal(run.positive)}”?", anchor=False)
    st.caption(f"Question {number} of {len(batch)}. A key makes its bag “{literal(run.positive)}”.")
    st.html(shown)
    with st.container(key="replies", horizontal=True, vertical_alignment="center"):
        for label, said in _REPLIES.items():
            # A key of its own for each question: a press counts only for the one on screen.
            key, reply = f"{label}-{rows[0]}", partial(_reply, run, rows[0], said)
            kind: Any = "primary" if said else "secondary"
            st.button(label, key, on_click=reply, type=kind, shortcut=label[0], width=130)
        marking.undo_button("teach", shortcut="U")
        if running.is_stale():
            st.button("Refit now", on_click=_stop_asking, type="tertiary")
        elif run.recipe.teaching:
            st.button("See what changed", on_click=_stop_asking, type="tertiary")
    _simulate_button(run, len(rows))


def _reply(run: Run, row: int, said: str) -> None:
    if _open(run)[:1] == [row]:
        marks.mark(_lesson(run), [row], is_key=said)
        if not _open(run):
            _refit()


def _stop_asking() -> None:
    end_batch()
    _refit()


def _refit() -> None:
    if running.is_stale():  # skips alone change nothing
        running.start()
    st.rerun()


def _between_batches(run: Run) -> None:
    if running.is_stale():
        with st.container(horizontal=True, vertical_alignment="center"):
            now = worded(state.recipe().answers) or "no answers"
            st.warning(f"Your answers have changed since this result. You now have {now}.")
            running.run_button("teach", "Refit")
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(_lesson(run).seen_rows) < run.split.n_rows:
            ask = partial(_draw_batch, run)
            st.button(f"Ask me {BATCH} more", on_click=ask, type="primary", shortcut="A")
            _simulate_button(run, BATCH)
        else:
            st.caption("No question is left.", width="content")
        marking.undo_button("teach", shortcut="U")


def _simulate_button(run: Run, count: int) -> None:
    def simulate() -> None:
        if running.is_fitting(state.workspace()):  # a second click, before the page redrew
            return
        if not _open(run):
            _draw_batch(run)
        with plain_errors():
            asked = run.instances.loc[_open(run), IDS].assign(keys_of=str(run.positive))
            marks.add(_lesson(run), teaching.simulated(run, asked))
            _refit()

    if all(bags.instance_labels is not None for bags in run.split.sides.values()):
        label = f"Answer {count} for me (simulated)"
        st.button(label, "simulate", on_click=simulate, icon=":material/smart_toy:")
