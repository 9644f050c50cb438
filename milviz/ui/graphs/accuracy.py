"""Whether structure helps on the current data."""

import pandas as pd
import streamlit as st

from milviz.analysis.graphs.study import graph_methods
from milviz.analysis.structure import BASELINE, StructureComparison, compare_structure
from milviz.data.bags import Bags
from milviz.experiment import design
from milviz.figures.graphs.accuracy import accuracy_figure
from milviz.ui import charts, jobs, state
from milviz.ui.graphs import settings
from milviz.ui.text import answer, show_note

_MOST_UNASKED = 10_000  # instances; on more, the user starts the work


def _comparison() -> StructureComparison | None:
    """The result, or None while its progress is drawn."""
    bags, options = _bags_to_compare()[0], settings.options()
    methods = graph_methods(bags, **options)
    return jobs.result(
        "structure",
        (bags.fingerprint, tuple(options.items())),
        lambda report: compare_structure(methods, bags, progress=report),
        button="Cross-validate" if bags.n_instances > _MOST_UNASKED else None,
    )


def accuracy_panel() -> None:
    bags, which = _bags_to_compare()
    comparison = _comparison()
    if comparison is not None:
        answer(comparison.sentence)
        charts.show(accuracy_figure(comparison), "structure-accuracy")
    st.caption(
        f"Cross-validation on {which} {len(bags):,} bags, with no shift between the folds. "
        "A clear difference is one that passes a sign test on the bags at the 5% level, shared "
        "between the methods."
    )
    if comparison is not None:
        for note in comparison.notes:
            show_note(note)
        charts.table(_table(comparison), "structure-accuracies")


def _bags_to_compare() -> tuple[Bags, str]:
    dataset = state.workspace().dataset
    bags = design.unshifted_bags(dataset, state.split_or_stop())
    return bags, "the training side's" if dataset.world or dataset.has_own_split else "all"


def _table(comparison: StructureComparison) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Method": method,
            "Accuracy": accuracy,
            "Worst fold": comparison.fold_accuracies[method].min(),
            "Best fold": comparison.fold_accuracies[method].max(),
            "p, against no graph": None if method == BASELINE else comparison.p_value(method),
        }
        for method, accuracy in comparison.accuracies.items()
    )
