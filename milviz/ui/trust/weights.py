"""Whether the bag weights balance the sides, and the remedies for unsteady ones."""

from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from milviz.analysis.weights import WeightCheck, check_weights
from milviz.figures.trust.balance import balance
from milviz.figures.trust.remedies import remedies
from milviz.figures.trust.support import support
from milviz.ui import charts, jobs, picking, running, state, text

if TYPE_CHECKING:
    from milviz.experiment.run import Run


def weight_panel(run: "Run") -> None:
    check = jobs.result("weight-check", run.fingerprint, lambda report: check_weights(run, report))
    if check is None:
        return
    text.answer(check.sentence)
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(balance(check), "weight-balance")
    with right:
        selected = state.selected(run.split)
        figure = support(check, run.split, selected[:2] if selected else None)
        picking.show(figure, "weight-support", run.split, picking.marked_place)
    picking.selection_line(run.split)
    if len(check.unsupported):
        with st.expander("List the test bags with no training support"):
            _unsupported(check, run)
    if check.remedies:
        _remedies(check)
    else:
        st.caption("Switch the bag weights on, and run again, to see what the remedies would do.")


def _unsupported(check: WeightCheck, run: "Run") -> None:
    st.caption(
        "The distance is to the nearest training bag; 99% of training bags are within 1. A few "
        "exceed it by chance. Where many do, label some bags like them."
    )
    bags = check.unsupported
    frame = pd.DataFrame(
        {
            "bag": run.split.test.ids[bags],
            "distance": check.novelty[bags],
            "score": run.bag_scores("test")[bags],
        }
    )
    charts.table(frame, "unsupported-bags", on_select=lambda row: state.select("test", row["bag"]))


def _remedies(check: WeightCheck) -> None:
    left, right = st.columns([5, 2], gap="medium", vertical_alignment="center")
    with left:
        charts.show(remedies(check), "weight-remedies")
    settings = {remedy.name: remedy.settings for remedy in check.remedies}
    name = right.selectbox(
        "Remedy",
        settings,
        key="weight-remedy",
        help="Clipping caps each weight at a multiple of the mean. The relative ratio compares "
        "test with a blend of both sides, which bounds it. Its figures are estimates, since a new "
        "run may choose other keys.",
    )
    if right.button(
        "Apply and run",
        key="apply-remedy",
        icon=":material/play_arrow:",
        disabled=running.is_stale(),
        help="Put this remedy in MIKI's settings, in place of any other, and fit again. A stale "
        "result must be run again first.",
    ):
        state.change_settings(**settings[name])
        running.start()
        st.rerun()
