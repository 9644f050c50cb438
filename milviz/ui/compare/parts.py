"""Did MIKI help, and which part?"""

import streamlit as st

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import STAGE, VARIANT
from milviz.experiment.run import Run
from milviz.figures.compare.ablation import ablation as ablation_figure
from milviz.ui import charts
from milviz.ui.compare.shared import metric_choice
from milviz.ui.text import answer, literal, show_warning


@st.fragment
def parts_panel(run: Run, ablation: Comparison) -> None:
    answer(ablation.sentence)
    figure = st.container()
    metric = metric_choice(ablation.metrics, ablation.deciding_metric, "parts")
    with figure:
        charts.show(ablation_figure(ablation, metric), "ablation")
    for name, reason in ablation.skipped.items():
        show_warning(f"{name} was skipped. {reason}")
    with st.expander("What each row is"):
        rows = ablation.of_kind(STAGE, VARIANT)
        st.markdown("\n".join(f"- **{literal(m.name)}.** {literal(m.description)}" for m in rows))
    charts.table(ablation.summary_table(), "ablation-table")
