"""The Errors page's panels for several classes."""

from functools import partial

import streamlit as st

from milviz import figures
from milviz._utils.words import counted, two_places
from milviz.analysis.class_errors import ClassErrors
from milviz.experiment.run import Run
from milviz.ui import charts, filtering, mistakes, picking, state, widgets
from milviz.ui.text import literal

_ANY, _WRONG = "any class", "any wrong class"


def mistakes_panel(run: Run, errors: ClassErrors) -> None:
    held = state.held_with_data("confusions")

    def open_cell(cell: charts.Point) -> None:
        label, call = divmod(int(cell[0]), errors.n_learnt)
        held.update(Labelled=errors.names[label], Called=errors.names[call])

    def choice(label: str, names: list[str], usual: str) -> int | None:
        name = held[label] if held.get(label) in names else usual
        store, about = partial(held.__setitem__, label), "A click on a cell opens its bags."
        look = {"options": [usual, *names], "width": 200, "help": about}
        widgets.kept(st.selectbox, label, f"errors-{label}", name, store, **look)
        return names.index(name) if name in names else None

    charts.show(filtering.draw(figures.confusion_matrix, run), "confusion", on_click=open_cell)
    with (row := st.container(horizontal=True, vertical_alignment="bottom")):
        label = choice("Labelled", errors.names, _ANY)
        call = choice("Called", errors.names[: errors.n_learnt], _WRONG)
        among = errors.is_wrong if call is None else errors.calls == call
        positions = errors.worst_first(among & (label is None or errors.truth == label))
    st.caption(f"{counted(len(positions), 'bag')}, the worst first.")

    def said(position: int) -> str:
        at = errors.positions.searchsorted(position)
        called, labelled = (literal(errors.names[p[at]]) for p in (errors.calls, errors.truth))
        score, bag = two_places(errors.scores[at]), literal(run.test.ids[position])
        return f"{bag}: **{labelled}**, called **{called}** ({score})"

    mistakes.bag_list(run, positions, run.predict().iloc[positions], said, row)


def classes_panel(run: Run, errors: ClassErrors) -> None:
    charts.table(errors.table(), "errors-classes", within=(run.split, "test"))
    st.caption("Each class against the rest. Recall and precision have 95% intervals.")
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(filtering.draw(figures.precision_recall, run, height=270), "precision-recall")
    with right:
        picking.show(filtering.draw(figures.bag_scores, run, height=270), "error-scores", run.split)


def calibration_panel(run: Run, errors: ClassErrors) -> None:
    charts.show(filtering.draw(figures.calibration_curve, run), "calibration")
    st.caption(literal(errors.calibration_sentence))
