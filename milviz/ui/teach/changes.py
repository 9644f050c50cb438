"""What the last refit changed."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from milviz._utils.arrays import Array
from milviz.analysis import findings, learning
from milviz.analysis.learning import Learning
from milviz.analysis.metrics import calls_of
from milviz.analysis.targets import target_of
from milviz.data.places import shown_as
from milviz.experiment.run import Run
from milviz.figures import overlays, theme
from milviz.figures.learning import heat_on_map, learning_curve
from milviz.ui import charts, jobs, maps, overlay, picking, state
from milviz.ui.text import answer, literal, show_warning

_HEIGHT = 190


def panel(run: Run, buttons: Callable[[], None]) -> None:
    """``run`` is that of the class in view. The figures of merit are of all classes."""
    heading, whole = st.container(gap="xxsmall"), run.whole
    buttons()
    button = "Compare with no answers" if findings.is_slow(whole, learning.FINDING) else None
    if (earlier := jobs.finding(whole, learning.FINDING, button=button)) is None:
        return
    found = Learning(whole, earlier)
    with heading:
        answer(found.sentence)
        st.caption(literal(f"Taught by {run.recipe.teaching}. {whole.asked_sentence}"))
    if not whole.asked.all():
        _evidence(run, found)
    for note in run.answer_notes[:5]:
        show_warning(note)
    if len(run.answer_notes) > 5:
        st.caption("The tab “Your answers” has the rest.")


@st.fragment
def _evidence(run: Run, found: Learning) -> None:
    flips, held = found.flips(), state.held_with_data("flipped bag")

    def show_bag(row: pd.Series) -> None:
        held.update(run=run.whole.fingerprint, position=row.name)
        state.select("test", row["bag"])

    left, right = st.columns(2, gap="medium")
    if found.n_measured:
        with left:
            charts.show(learning_curve(found, height=_HEIGHT), "learning-curve")
    with right if found.n_measured else left, st.container(gap="xxsmall"):
        st.markdown("**The bags that flipped**" if len(flips) else "**No bag flipped**")
        if len(flips):
            table = flips if found.n_measured else flips.drop(columns="verdict")
            charts.table(table, "flipped-bags", on_select=show_bag, height=_HEIGHT + 20)
    before, after = found.heats(run)
    draw = partial(_on_map, run)
    if overlay.has_picture(run):
        moved = np.where(run.asked, -1, run.test.bag_max(np.abs(after - before)))
        position = flips.index[0] if len(flips) else moved.argmax()
        is_chosen = held.get("run") == run.whole.fingerprint
        draw = partial(_on_bag, run, int(held["position"] if is_chosen else position))
    left, right = st.columns(2, gap="medium")
    with left:
        draw("Before", before, found.before.test_scores)
    with right:
        draw("After", after, found.now.test_scores)
    picking.selection_line(run.split)


def _on_bag(run: Run, position: int, when: str, heat: Array, scores: Array) -> None:
    bags, rows = run.test, run.split.rows_of("test", position)
    values, target = heat[bags.rows(position)], target_of(run.whole)
    called = target.texts(calls_of(scores).astype(float))[position]
    title = f"{when}: {theme.cut(bags.ids[position], 18)} is called “{called}”"
    if shown_as(bags) == "document":
        st.markdown(f"**{literal(title)}**")
        overlay.document(run, "test", position, values, when, height=_HEIGHT + 30)
        return
    clicks = run.split, rows, overlay.selected_place(run, "test", position)
    figure = overlays.overlay(
        bags, position, values, 0, clicks, height=_HEIGHT, **overlay.look(run)
    )
    figure.layout.title.text = theme.plain(title)
    figure.layout.title.subtitle.text = "Likely keys are coloured."
    picking.show(figure, when, run.split, scene=(run.fingerprint, position))


def _on_map(run: Run, when: str, heat: Array, _: Array) -> None:
    view = maps.view(run.split, eligible=np.arange(run.n_train_rows, run.split.n_rows))
    maps.show(heat_on_map(view, heat, when, height=_HEIGHT), view, when)
