"""The controls with which the user marks instances, sub-concepts and bags, on any page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from milviz._utils.words import counted
from milviz.data.split import Split
from milviz.experiment import design, teaching
from milviz.experiment.answers import worded
from milviz.experiment.frames import CONCEPT_NAME
from milviz.experiment.lesson import Lesson
from milviz.experiment.run import Run
from milviz.figures import points, theme
from milviz.figures.marks import KEY, NO_KEY
from milviz.ui import marks, running, state, widgets
from milviz.ui.text import literal

_WORDS = {"yes": f"{KEY.sign} Key", "no": f"{NO_KEY.sign} Not a key"}
_SIGNS = {"yes": KEY.sign, "no": NO_KEY.sign}


def control(split: Split, rows: Sequence[int], name: str, *, is_small: bool = False) -> None:
    """Key or not, for all the rows. A second click takes the mark back."""
    if (lesson := marks.lesson(split)) is None:
        return
    if len(rows) > marks.MAX_AT_ONCE:
        st.caption(f"To mark them, draw a lasso of at most {marks.MAX_AT_ONCE:,}.", width="content")
        return

    def store(said: str | None) -> None:
        if said is None:
            marks.unmark(lesson, rows)
        else:
            marks.mark(lesson, rows, is_key=said)

    given = marks.on(split)
    found = {given.get(row) for row in rows}
    widgets.kept(
        st.segmented_control,
        "Mark as a key, or as no key",
        f"mark-{name}-{hash(tuple(rows))}",
        "yes" if found == {KEY} else "no" if found == {NO_KEY} else None,
        partial(_then_redraw, lesson, store),
        options=list(_WORDS),
        format_func=(_SIGNS if is_small else _WORDS).get,
        help="A key is an instance that makes its bag positive. A second click takes it back.",
        label_visibility="collapsed",
    )


def bar(split: Split, inspected: tuple[str, int, int | None] | None = None) -> None:
    """At the foot of the window, for what is inspected, or else selected or in the lasso."""
    selected, rows = inspected or state.selected(split), state.lassoed(split).tolist()
    if not (selected or rows) or (lesson := marks.lesson(split)) is None:
        return
    with st.container(key="marking", horizontal=True, vertical_alignment="center"):
        if rows:
            st.markdown(f"**{counted(len(rows), 'instance')}** in the lasso", width="content")
            control(split, rows, "lasso")
        elif selected:
            _for_selection(lesson, *selected)
        if marks.can_undo():
            undo_button("bar")
        run = state.workspace().shown
        label = worded(lesson.setup.answers) or "Teach"
        if run and not run.offers("answers"):
            label = "Only MIKI learns from marks"
        st.page_link("pages/teach.py", label=label, icon=":material/school:")


def _for_selection(lesson: Lesson, side: str, position: int, place: int | None) -> None:
    split, bags = lesson.split, lesson.split.sides[side]
    if place is None:
        st.caption("Click an instance to mark it.", width="content")
    else:
        name = theme.cut(bags.instance_names[bags.rows(position)][place], 14)
        st.markdown(f"Instance **{literal(name)}**", width="content")
        control(split, [int(split.rows_of(side, position)[place])], "selected")
    if side == "test":
        _label(lesson, position)


def _label(lesson: Lesson, position: int) -> None:
    code = int(points.bag_codes(lesson.split, "test", position))

    def store(label: str | None) -> None:
        if label is None:
            marks.unmark(lesson, [code])
        else:
            bag = lesson.split.test.ids[position]
            marks.add(lesson, [{"side": "test", "bag": bag, "label": label}])

    dataset = design.as_cut(lesson.dataset, lesson.setup)
    classes = [str(label) for label in design.classes_of(dataset)]
    said = (a.label for a, bag, _ in lesson.placed if bag == ~code and a.label in classes)
    widgets.kept(
        st.selectbox,
        "Your label for this test bag",
        f"mark-bag{code}",
        next(said, None),
        partial(_then_redraw, lesson, store),
        options=classes,
        index=None,
        placeholder="Label the bag",
        help="MIKI learns from it, and the bag leaves the figures of merit.",
        label_visibility="collapsed",
        width=150,
    )


def reject_button(run: Run, concept: str) -> None:
    if (lesson := marks.lesson(run.split)) is None:
        return
    rows = run.instances.index[run.instances[CONCEPT_NAME] == concept]
    if not len(rows):
        return
    rejection, given = teaching.rejection(run, concept), marks.on(run.split)
    is_rejected = all(row in given for row in rejection.index)
    st.button(
        f"{NO_KEY.sign} {'Rejected' if is_rejected else 'Reject it'}",
        key=f"reject-{concept}",
        on_click=_then_redraw,
        args=(lesson, marks.add, lesson, rejection),
        disabled=is_rejected,
        type="tertiary",
        help=f"Say that no instance of “{literal(concept)}” is a key.",
    )


def undo_button(name: str, **options: Any) -> None:
    def undo() -> None:
        marks.undo()
        running.drop_outdated_fit()
        st.rerun()

    options |= {"icon": ":material/undo:", "type": "tertiary", "disabled": not marks.can_undo()}
    st.button("Undo", key=f"undo-{name}", on_click=undo, **options)


def _then_redraw(lesson: Lesson, change: Callable[..., object], *args: Any) -> None:
    """The whole page, since every picture has the marks and the result has gone stale."""
    if lesson.dataset.fingerprint != state.workspace().dataset.fingerprint:
        return
    known = lesson.contradictions()
    change(*args)
    now = lesson.with_answers(state.workspace().setup.answers).contradictions()
    if new := [sentence for sentence in now if sentence not in known]:
        more = f" So do those about {counted(len(new) - 1, 'other bag')}." * (len(new) > 1)
        st.toast(literal(new[0] + more), icon=":material/warning:", duration="long")
    st.rerun()
