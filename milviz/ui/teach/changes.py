"""What the last refit changed."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from milviz._utils.arrays import Array
from milviz._utils.words import counted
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

_HEIGHT = 230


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
        left_out = f" The figures leave out {counted(whole.n_left_out, 'answered test bag')}."
        st.caption(f"Taught by {run.recipe.teaching}.{left_out * bool(whole.n_left_out)}")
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
        state.select("test", run.test.ids[row.name])

    before, after = found.heats(run)
    draw = partial(_on_map, run)
    if overlay.has_picture(run):
        moved = np.where(run.asked, -1, run.test.bag_max(np.abs(after.clip(0) - before.clip(0))))
        position = flips.index[0] if len(flips) else moved.argmax()
        is_chosen = held.get("run") == run.whole.fingerprint
        draw = partial(_on_bag, run, int(held["position"] if is_chosen else position))
    *curve, left, right = st.columns([5, 4, 4] if found.n_measured else 2)
    for column in curve:
        with column:
            charts.show(learning_curve(found, height=_HEIGHT), "learning-curve")
    with left:
        draw("Before", before, found.before.test_scores)
    with right:
        draw("After", after, found.now.test_scores)
    if len(flips):
        table = flips if found.n_measured else flips.drop(columns="verdict")
        table = table.rename(columns={"bag": "bag that flipped"})
        charts.table(table, "flipped-bags", on_select=show_bag, height=250)
    picking.selection_line(run.split)


def _on_bag(run: Run, position: int, when: str, heat: Array, scores: Array) -> None:
    bags, rows = run.test, run.split.rows_of("test", position)
    values, target = heat[bags.rows(position)], target_of(run.whole)
    called = target.texts(calls_of(scores).astype(float))[position]
    title, which = f"{when}: “{theme.cut(called, 18)}”", f"Bag {theme.cut(bags.ids[position], 24)}."
    if shown_as(bags) == "document":
        with st.container(gap="xxsmall"):
            st.markdown(f"**{literal(title)}**  \n:small[{literal(which)}]")
            overlay.document(run, "test", position, values, when, height=_HEIGHT + 30)
        return
    clicks = run.split, rows, overlay.selected_place(run, "test", position)
    figure = overlays.overlay(
        bags, position, values, "", clicks, height=_HEIGHT, **overlay.look(run)
    )
    figure.layout.title.text = theme.plain(title)
    figure.layout.title.subtitle.text = theme.plain(f"{which} Likely keys are coloured.")
    figure.layout.coloraxis.showscale = False
    picking.show(figure, when, run.split, scene=(run.fingerprint, position))


def _on_map(run: Run, when: str, heat: Array, _: Array) -> None:
    view = maps.view(run.split, eligible=np.arange(run.n_train_rows, run.split.n_rows))
    maps.show(heat_on_map(view, heat, when, height=_HEIGHT), view, when)
