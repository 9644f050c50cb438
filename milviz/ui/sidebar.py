"""What is loaded and whether its result is current, on every page."""

import streamlit as st

from milviz.experiment import design
from milviz.ui import access, keeper, running, state
from milviz.ui.text import literal


def draw() -> None:
    workspace = state.workspace()
    goes_to_result = workspace.page in ("bags", "shift")
    with st.sidebar, st.container(gap="xsmall"):
        st.markdown(f"**{literal(workspace.dataset.name)}**")
        if (
            design.keeps_own_split(workspace.dataset, workspace.setup)
            and workspace.dataset.test_name
        ):
            st.caption(f"Test bags: **{literal(workspace.dataset.test_name)}**")
        if positive := state.positive_classes():
            st.caption(f"Positive class: **{', '.join(map(literal, positive))}**")
        elif outcome := workspace.dataset.outcome:
            st.caption(f"Outcome: **{literal(outcome)}**, a number")
        else:
            st.caption(f"All **{len(state.classes())} classes** are predicted.")
        running.method_choice()
        if running.run_button("sidebar") and goes_to_result:
            st.switch_page("pages/overview.py")
        if running.is_fitting(workspace) and goes_to_result:
            st.caption("It runs in the background.")
        elif running.is_stale():
            if workspace.page != "playground":  # which is about to renew it
                st.caption(":material/history: The result is stale.")
        elif workspace.run and (check := workspace.run.findings.get("chance")) and check.is_chance:
            st.caption(f":orange[:material/warning: {literal(check.headline)}.]")
        if (tab := keeper.current()) and tab.trouble:
            st.caption(":orange[:material/warning: Not all is kept on disk. See Recent runs.]")
        if not access.is_owner():
            st.caption(
                f":material/lock: For files on this computer, open {access.WHERE_THE_TOKEN_IS}."
            )
