"""The Bags page's pictures of the data."""

import streamlit as st

from milviz import figures
from milviz.analysis.columns import caption
from milviz.data.split import Split
from milviz.figures.bags import colourings
from milviz.figures.sources import Unfitted
from milviz.ui import charts, filtering, maps, picking, state, widgets


@st.fragment
def map_panel(split: Split) -> None:
    names, held = colourings(split), state.held_with_data("bags-map")
    by = held["by"] if held.get("by") in names else names[0]
    with st.container(horizontal=True):
        about = "Any column that is no numeric feature. Filter, at the top, takes the same."
        look = {"options": names, "format_func": caption, "help": about, "width": 240}
        widgets.kept(
            st.selectbox, "Colour", "bags-colour", by, lambda new: held.update(by=new), **look
        )
        choices = maps.controls(split)
    sides, view = Unfitted(split, state.positive_classes()), maps.view(split, choices)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        maps.show(filtering.draw(figures.instance_map, sides, by=by, view=view), view, "bags-map")
    with right:
        labels = figures.outcome_histogram if split.train.outcome else figures.class_balance
        charts.show(filtering.draw(labels, sides, height=170), "class-balance")
        charts.show(filtering.draw(figures.bag_sizes, sides, height=170), "bag-sizes")
    picking.selection_line(split)
