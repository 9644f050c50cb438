"""Drag the shift, and watch MIKI follow."""

import streamlit as st

from milviz.ui import cutting, playground, shell

shell.enter("Playground")
if cutting.offer("The Playground"):
    st.stop()
playground.page()
