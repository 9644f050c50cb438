"""Test bags on the Errors page: a few at a time as cards, and all in a table."""

from collections.abc import Callable
from math import ceil
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from milviz import figures
from milviz._utils.arrays import Array
from milviz.analysis.out_of_fold import OutOfFold
from milviz.experiment.run import Run
from milviz.ui import charts, overlay, picking, state, widgets

_ACROSS, _PER_PAGE = 2, 4


def bag_list(
    run: Run,
    positions: Array,
    table: pd.DataFrame,
    said: Callable[[int], str],
    controls: DeltaGenerator,
) -> None:
    """``said`` gives a card's heading. The choice of page joins the ``controls``."""
    if not len(positions):
        return
    last, key = ceil(len(positions) / _PER_PAGE), f"errors-page-{hash(positions.tobytes())}"
    about = "The bags that are farthest from their labels come first. The table below has them all."
    with controls:
        page = widgets.number(f"Page, of {last:,}", key, 1, bounds=(1, last), width=140, help=about)
    here = positions[(page - 1) * _PER_PAGE : page * _PER_PAGE].tolist()
    for start in range(0, len(here), _ACROSS):
        for place, cell in zip(range(start, len(here)), st.columns(_ACROSS), strict=False):
            with cell, st.container(border=True, gap="xxsmall", height="stretch"):
                _card(run, here[place], said(here[place]), f"mistake-{place}")
    charts.table(
        table,
        "errors-bags",
        on_select=lambda row: state.select("test", row["bag"]),
        height=250,
        within=(run.split, "test"),
    )


def _card(run: Run, position: int, said: str, key: str) -> None:
    bag = run.test.ids[position]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(said)
        look: dict[str, Any] = {"type": "tertiary", "icon": ":material/search:"}
        # The Inspector shows the run, which is not the model that made an out-of-fold mistake.
        if not isinstance(run, OutOfFold) and st.button("Inspect", key=f"inspect-{key}", **look):
            state.select("test", bag)
            st.switch_page("pages/inspector.py")
    if overlay.has_picture(run):
        overlay.bag_picture(run, "test", position, key, height=190)
        overlay.top_patches(run, "test", position)
    elif run.on_side("test", run.positiveness).any():
        picking.show(figures.bag_ranking(run, bag, height=160), key, run.split)
