"""The Bags page's pictures of the data."""

import streamlit as st

from milviz.data.split import Split
from milviz.experiment.tables import instance_table
from milviz.figures.bags.balance import class_balance
from milviz.figures.bags.instances import colourings, instance_map
from milviz.figures.bags.sizes import bag_sizes
from milviz.ui import charts, lasso, maps, picking, state, widgets


@st.fragment
def map_panel(split: Split) -> None:
    with st.container(horizontal=True):
        by = widgets.view_choice(
            "Colour",
            colourings(split),
            "bags-colour",
            "What the points' colours and shapes stand for.",
        )
        choices = maps.controls(split)
    view = maps.view(split, choices)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        figure = instance_map(view, by, state.classes(), state.positive_classes())
        maps.show(figure, view, "bags-map")
        picking.selection_line(split, names_lasso=False)
    with right:
        if not lasso.contrast_panel(view):
            charts.show(class_balance(split), "class-balance")
            charts.show(bag_sizes(split), "bag-sizes")
    lasso.rows_panel(split, lambda: instance_table(split))
