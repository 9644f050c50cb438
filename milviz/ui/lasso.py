"""What a lasso holds: its rows, and the features that set it apart."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from milviz._utils.arrays import Array
from milviz.analysis.contrast import row_contrast
from milviz.analysis.instance_map import InstanceMap
from milviz.data.split import Split
from milviz.experiment import tables
from milviz.figures.detection.contrast import contrast_bars
from milviz.figures.graphs.parts import counted
from milviz.ui import charts, state
from milviz.ui.text import answer


def contrast_panel(view: InstanceMap) -> bool:
    """Beside a map. Draws nothing, and gives False, where there is no lasso."""
    split, rows = view.split, state.lassoed(view.split)
    if len(rows) == 0:
        return False
    state.take_new_lasso()
    with st.container(horizontal=True, vertical_alignment="center"):
        answer(_sentence(split, rows))
        st.button("Clear", on_click=state.drop_lasso, help="Drop the lasso.")
    _features(split, rows, view.eligible, "the others shown")
    return True


def rows_panel(split: Split, table: Callable[[], pd.DataFrame]) -> bool:
    """``table`` has a row for each instance of the split."""
    rows = state.lassoed(split)
    if len(rows):
        st.markdown("**The instances in the lasso**")
        instance_table(split, table().iloc[rows], "lasso-rows")
    return len(rows) > 0


def summary_line(split: Split) -> bool:
    """For a panel with no room for the two above, which a new lasso opens over the page."""
    rows = state.lassoed(split)
    if len(rows):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(_sentence(split, rows))
            if st.button("What sets it apart") | state.take_new_lasso():
                _dialog(split)
            st.button("Clear", on_click=state.drop_lasso, help="Drop the lasso.", type="tertiary")
    return len(rows) > 0


def instance_table(split: Split, table: pd.DataFrame, key: str) -> None:
    """A table whose index holds rows of the split. A click selects the instance."""
    charts.table(table, key, on_select=lambda row: state.select_row(split, row.name), height=320)


@st.dialog("What sets it apart", width="large", on_dismiss="rerun")
def _dialog(split: Split) -> None:
    rows, run = state.lassoed(split), state.workspace().run
    answer(_sentence(split, rows))
    left, right = st.columns(2, gap="medium")
    with left:
        _features(split, rows, state.lassoed_among(split), "the rest of its chart")
    with right:
        has_scores = run is not None and run.split.fingerprint == split.fingerprint
        table = run.instances if run and has_scores else tables.instance_table(split)
        instance_table(split, table.iloc[rows], "lasso-rows")


def _sentence(split: Split, rows: Array) -> str:
    n_test = int((rows >= split.train.n_instances).sum())
    n_bags = len(np.unique(split.bag_of_row[rows]))
    counts = {"training": len(rows) - n_test, "test": n_test}
    held = " and ".join(f"{count:,} {side}" for side, count in counts.items() if count)
    return f"The lasso holds {held} instance{'s' * (len(rows) > 1)}, of {counted(n_bags, 'bag')}."


def _features(split: Split, rows: Array, among: Array, others_name: str) -> None:
    others = np.setdiff1d(among, rows)
    if len(others) == 0:
        st.caption("It holds every instance shown. Draw a smaller one to see what sets it apart.")
        return
    key = ("lasso", split.fingerprint, rows.tobytes(), hash(others.tobytes()))
    result = state.cached(key, lambda: row_contrast(split, rows, others))
    charts.show(contrast_bars(result, "the lasso", others_name), "lasso-features")
