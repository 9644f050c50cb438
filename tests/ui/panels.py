"""One panel of the Bags page under AppTest, with a switch that stands for leaving the page."""

from streamlit.testing.v1 import AppTest

SCRIPT = """
import streamlit as st
from milviz.ui import data, state
from milviz.ui.upload import raw
from milviz.ui.upload.classic import classic_panel
from milviz.ui.upload.panel import upload_panel

raw.collect()
if not st.session_state.get("away"):
    {panel}()
    data.sample_panel()
    data.about_panel()
"""


def open_panel(panel):
    return AppTest.from_string(SCRIPT.format(panel=panel), default_timeout=60).run()
