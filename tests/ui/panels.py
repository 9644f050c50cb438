"""One panel of the Bags page under AppTest, with a switch that stands for leaving the page."""

from streamlit.testing.v1 import AppTest

SCRIPT = """
import streamlit as st
from milviz.ui import state, upload

state.workspace()
if not st.session_state.get("away"):
    upload.{panel}()
"""


def open_panel(panel):
    return AppTest.from_string(SCRIPT.format(panel=panel), default_timeout=60).run()
