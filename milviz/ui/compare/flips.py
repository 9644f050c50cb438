"""The bags that flip between any two methods."""

import streamlit as st

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import Method
from milviz.analysis.verdict import flips_sentence
from milviz.experiment.run import Run
from milviz.figures.compare.flips import flips
from milviz.ui import charts, picking, state
from milviz.ui.compare.shared import so_far
from milviz.ui.text import answer


@st.fragment
def flips_panel(run: Run, ablation: Comparison) -> None:
    comparison = so_far(run, ablation)
    sentence = st.container()
    left, right = st.columns([3, 2], gap="medium")
    with right:
        before, after = (
            _method_choice(comparison, label, usual)
            for label, usual in zip(("Before", "After"), ablation.weights_pair, strict=True)
        )
        table = comparison.flips_table(before, after)
        if len(table):
            charts.table(
                table,
                "flipped-bags",
                on_select=lambda row: state.select("test", row["bag"]),
                height=min(215, 38 + 35 * len(table)),
                column_config=dict.fromkeys(("label", "call before", "call after")),
            )
    with sentence:
        answer(flips_sentence(comparison, before, after))
    side, bag, _ = state.selected(run.split) or (None, None, None)
    bag = bag if side == "test" else None
    with left:
        picking.show(flips(comparison, before, after, bag), "flips", run.split, picking.test_bag)
    with right:
        picking.selection_line(run.split)


def _method_choice(comparison: Comparison, label: str, usual: Method) -> Method:
    names = [method.name for method in comparison.methods]
    name = st.selectbox(
        label,
        names,
        index=names.index(usual.name),
        key=f"flips-{label}-{usual.name}",
        persist_state="session",
        help="Any two methods can be set side by side. At first they are MIKI without its weights "
        "and with them. Baselines join the list once their tab has fitted them.",
    )
    return comparison.method(name)
