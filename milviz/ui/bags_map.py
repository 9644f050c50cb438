"""The Bags page's pictures of the data."""

import streamlit as st

from milviz import figures
from milviz.data.split import CONCEPT, Split
from milviz.figures.bags import colourings
from milviz.figures.sources import Unfitted
from milviz.ui import charts, maps, picking, state, widgets


@st.fragment
def map_panel(split: Split) -> None:
    names = {"sub-concept" if by == CONCEPT else by: by for by in colourings(split)}
    with st.container(horizontal=True):
        about = "What the points' colours and shapes stand for."
        by = names[widgets.view_choice("Colour", list(names), "bags-colour", about)]
        choices = maps.controls(split)
    sides, view = Unfitted(split, state.positive_classes()), maps.view(split, choices)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        maps.show(figures.instance_map(sides, by=by, view=view), view, "bags-map")
    with right:
        charts.show(figures.class_balance(sides, height=170), "class-balance")
        charts.show(figures.bag_sizes(sides, height=170), "bag-sizes")
    picking.selection_line(split)
