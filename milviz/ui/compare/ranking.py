"""ROC curves."""

import streamlit as st

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import BASELINE, OWN
from milviz.analysis.verdict import ranking_sentence
from milviz.experiment.run import Run
from milviz.figures.compare.roc import roc
from milviz.ui import charts
from milviz.ui.compare.shared import so_far
from milviz.ui.text import answer, show_note


@st.fragment
def roc_panel(run: Run, ablation: Comparison) -> None:
    if "AUC" not in ablation.metrics:
        show_note(
            "ROC curves need labelled test bags of both classes. The tab “Flipped bags” shows "
            "where the methods disagree."
        )
        return
    comparison = so_far(run, ablation)
    answer(ranking_sentence(comparison))
    figure = st.container()
    usual = [comparison.miki, comparison.stages[0], *comparison.of_kind(OWN)]
    if baselines := comparison.of_kind(BASELINE):
        usual.append(max(baselines, key=lambda method: comparison.estimate(method, "AUC").value))
    names = st.multiselect(
        "Methods",
        [method.name for method in comparison.methods],
        [method.name for method in usual],
        key=f"roc-methods-{[method.name for method in usual]}",
        persist_state="session",
        help="The curves to draw. Baselines join the list once their tab has fitted them.",
    )
    with figure:
        charts.show(roc(comparison, [comparison.method(name) for name in names]), "roc")
