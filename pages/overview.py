"""The result at a glance, and four answers with their evidence."""

import streamlit as st

from milviz.ui import answers, running, shell
from milviz.ui.text import literal

shell.enter("Overview")
run = running.run_or_stop()
if run.dataset.description:
    st.caption(literal(run.dataset.description))
answers.result_panel(run)
answers.four_answers(run)
