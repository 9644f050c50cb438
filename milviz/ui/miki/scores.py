"""The Positiveness and Predictions tabs."""

import numpy as np
import streamlit as st

from milviz import figures
from milviz.analysis import summary
from milviz.experiment.run import Run
from milviz.ui import charts, filtering, lasso, maps, picking, state, widgets
from milviz.ui.text import answer, literal

_KEYS_ONLY = "Keys only"


@st.fragment
def positiveness_panel(run: Run) -> None:
    with st.container(horizontal=True):
        shown = widgets.view_choice(
            "Show",
            ["All instances", _KEYS_ONLY],
            "miki-shown",
            "Keys only hides every instance that is not a key candidate.",
        )
        choices = maps.controls(run.split)
    eligible = run.rounds[-1].candidates if shown == _KEYS_ONLY else None
    prototypes = run.prototypes.rows
    view = maps.view(run.split, choices, eligible=eligible, always=prototypes)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        figure = filtering.draw(figures.positiveness_map, run, view=view, height=320)
        maps.show(figure, view, "positiveness-map")
    with right:
        charts.show(
            filtering.draw(figures.positiveness_distribution, run, height=300), "positiveness"
        )
    picking.selection_line(run.split)
    answer(summary.answer(run, "keys"))
    ranked = view.eligible[np.argsort(-run.positiveness[view.eligible], kind="stable")]
    lasso.instance_table(run.split, run.instances.iloc[ranked], "instances")
    for note in run.notes:
        st.caption(literal(note))


@st.fragment
def predictions_panel(run: Run) -> None:
    run = run.whole
    answer(summary.predictions_sentence(run, filtering.active(run.split)))
    left, right = st.columns([2, 3], gap="medium")
    with left:
        picking.show(
            filtering.draw(figures.bag_scores, run), "bag-scores", run.split, scene=run.fingerprint
        )
    with right:
        table = run.predict()
        charts.table(
            table,
            "predictions",
            on_select=lambda row: state.select("test", row["bag"]),
            height=420,
            within=(run.split, "test"),
        )
    picking.selection_line(run.split)
