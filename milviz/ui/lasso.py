"""What a lasso holds: its rows, and the features that set it apart."""

import numpy as np
import pandas as pd
import streamlit as st

from milviz import figures
from milviz._utils.words import counted
from milviz.analysis.contrast import row_contrast
from milviz.data.split import Split
from milviz.experiment import frames
from milviz.ui import charts, class_view, marking, state


def sentence(split: Split) -> str:
    rows = state.lassoed(split)
    n_test = int((rows >= split.train.n_instances).sum())
    counts = {"training": len(rows) - n_test, "test": n_test}
    held = " and ".join(f"{count:,} {side}" for side, count in counts.items() if count)
    bags = counted(len(np.unique(split.bag_of_row[rows])), "bag")
    return f"The lasso holds {held} instance{'s' * (len(rows) > 1)}, of {bags}."


@st.dialog("In the lasso", position="right", on_dismiss="rerun")
def drawer(split: Split) -> None:
    rows, run = state.lassoed(split), state.workspace().run
    st.markdown(sentence(split))
    marking.control(split, rows.tolist(), "drawer")
    run = run and (run if run.split is split else class_view.view_of(run))
    has_scores = run is not None and run.split.fingerprint == split.fingerprint
    table = run.instances if run and has_scores else frames.instance_table(split)
    instance_table(split, table.iloc[rows], "lasso-rows", height=178)
    if len(others := np.setdiff1d(state.lassoed_among(split), rows)):
        key = ("lasso", split.fingerprint, rows.tobytes(), hash(others.tobytes()))
        result = state.cached(key, lambda: row_contrast(split, rows, others))
        charts.show(
            figures.shift_features(result, names=("the lasso", "the rest")), "lasso-features"
        )
    else:
        st.caption("It holds every instance shown. Draw a smaller one to see what sets it apart.")


def instance_table(split: Split, table: pd.DataFrame, key: str, height: int = 320) -> None:
    """A table whose index holds rows of the split. A click selects the instance."""
    columns = dict.fromkeys(table.select_dtypes("float").columns, charts.SIGNIFICANT)
    columns.pop("positiveness", None)
    named = {"sub-concept": None, frames.CONCEPT_NAME: "sub-concept"}
    charts.table(
        table,
        key,
        on_select=lambda row: state.select_row(split, row.name),
        height=height,
        within=(split, None),
        column_config=columns | (named if frames.CONCEPT_NAME in table else {}),
    )
