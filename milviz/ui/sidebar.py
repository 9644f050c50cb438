"""What is loaded and whether its result is current, on every page."""

import streamlit as st

from milviz.experiment import design
from milviz.ui import running, state
from milviz.ui.text import literal


def draw(*, goes_to_result: bool) -> None:
    workspace = state.workspace()
    with st.sidebar, st.container(gap="xsmall"):
        st.markdown(f"**{literal(workspace.dataset.name)}**")
        if (
            design.keeps_own_split(workspace.dataset, workspace.setup)
            and workspace.dataset.test_name
        ):
            st.caption(f"Test bags: **{literal(workspace.dataset.test_name)}**")
        st.caption(f"Positive class: **{', '.join(map(literal, state.positive_classes()))}**")
        if running.run_button("sidebar") and goes_to_result:
            st.switch_page("pages/overview.py")
        job = workspace.jobs.get(running.JOB)
        if job and job.is_running and goes_to_result:
            st.caption("MIKI runs in the background.")
        elif running.is_stale():
            st.caption(":material/history: The result is stale.")
        elif workspace.run and (check := workspace.run.findings.get("chance")) and check.is_chance:
            st.caption(":orange[:material/warning: MIKI is no better than chance here.]")
