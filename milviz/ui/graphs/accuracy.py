"""Whether structure helps on the current data."""

import pandas as pd
import streamlit as st

from milviz import figures
from milviz._utils.words import p_value
from milviz.analysis.graphs.study import graph_methods
from milviz.analysis.structure import BASELINE, StructureComparison, compare_structure
from milviz.experiment import design
from milviz.ui import charts, jobs, state
from milviz.ui.graphs import settings
from milviz.ui.text import answer, show_note

_MOST_UNASKED = 10_000  # instances; on more, the user starts the work


def accuracy_panel() -> None:
    dataset, options = state.workspace().dataset, settings.options()
    bags = design.unshifted_bags(dataset, state.split_or_stop())
    which = "the training side's" if dataset.world or dataset.has_own_split else "all"
    comparison = jobs.result(
        "structure",
        (bags.fingerprint, tuple(options.items())),
        lambda report: compare_structure(graph_methods(bags, **options), bags, progress=report),
        button="Cross-validate" if bags.n_instances > _MOST_UNASKED else None,
    )
    if comparison is not None:
        answer(comparison.sentence)
        charts.show(figures.structure_accuracy(comparison), "structure-accuracy")
    st.caption(
        f"Cross-validation on {which} {len(bags):,} bags, with no shift between the folds. "
        "A clear difference is one that passes a sign test on the bags, or on their groups, at the "
        "5% level, shared between the methods."
    )
    if comparison is not None:
        for note in comparison.notes:
            show_note(note)
        charts.table(_table(comparison), "structure-accuracies")


def _table(comparison: StructureComparison) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": method,
            "Accuracy": accuracy,
            "Worst fold": comparison.fold_accuracies[method].min(),
            "Best fold": comparison.fold_accuracies[method].max(),
            "Against no graph": "" if method == BASELINE else p_value(comparison.p_value(method)),
        }
        for method, accuracy in comparison.accuracies.items()
    )
