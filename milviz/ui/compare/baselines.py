"""MIKI against tuned baselines, and against the user's own model."""

import streamlit as st

from milviz.analysis import verdict
from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import BASELINE, OWN
from milviz.experiment.run import Run
from milviz.figures.compare.baselines import baselines
from milviz.ui import charts
from milviz.ui.compare import shared
from milviz.ui.own_scores import own_scores_panel
from milviz.ui.text import answer, literal, show_warning


@st.fragment
def baselines_panel(run: Run, ablation: Comparison) -> None:
    has_baselines = shared.baselines_result(run, ablation) is not None
    comparison = shared.so_far(run, ablation)
    if has_baselines:
        answer(verdict.baseline_sentence(comparison))
    for own in comparison.of_kind(OWN):
        answer(verdict.opponent_sentence(comparison, own, "your model"))
    if comparison.of_kind(BASELINE, OWN):
        figure = st.container()
        metric = shared.metric_choice(comparison.metrics, comparison.deciding_metric, "baselines")
        with figure:
            charts.show(baselines(comparison, metric), "baselines")
    for name, reason in comparison.skipped.items():
        show_warning(f"{name} was skipped. {reason}")
    st.caption(
        "Every baseline tunes γ and C by cross-validation on the training bags, with this run's "
        "scaling. None of them adapts to the test bags. The best one is picked by its test "
        f"result, which favours it a little. {literal(' '.join(comparison.notes))}"
    )
    own_scores_panel(run)
    charts.table(comparison.summary_table(), "all-methods")
    with st.container(horizontal=True):
        if comparison.metrics:
            charts.csv_button(comparison.metrics_table(), "metrics", "Unrounded figures")
        charts.csv_button(comparison.scores_table(), "scores", "Every method's bag scores")
