"""Load bags, and look at them."""

import streamlit as st

from milviz.ui import bags_map, data, shell, state, widgets
from milviz.ui.text import plain_errors
from milviz.ui.upload import raw
from milviz.ui.upload.classic import classic_panel
from milviz.ui.upload.panel import upload_panel

shell.enter("Bags")
if raw.collect():
    st.rerun()  # the sidebar names the data, and was drawn first
widgets.lazy_tabs(
    {"Samples": data.sample_panel, "Your files": upload_panel, "Classic sets": classic_panel},
    "bags-source",
)
with plain_errors():
    data.about_panel()
bags_map.map_panel(state.split_or_stop())
