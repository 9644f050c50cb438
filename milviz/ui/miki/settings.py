"""MIKI's settings."""

import streamlit as st

from milviz.experiment import controls
from milviz.ui import running, state, widgets


def settings_panel() -> None:
    settings = state.workspace().setup.settings
    with st.expander("Settings", key="miki-settings", icon=":material/tune:"):
        with st.container(width=460):
            widgets.setting(controls.EXPECTED_SHARE)
        _row(controls.MAIN)
        _row(controls.PARTS)
        with st.expander("Expert settings"):
            _row(controls.EXPERT[1:5])
            _row(controls.EXPERT[5:9])
            _row(controls.EXPERT[9:])
            widgets.setting(controls.EXPERT[0])
        with st.container(horizontal=True):
            running.run_button("settings")
            about_data = {k: v for k, v in settings.items() if k in state.feature_options()}
            st.button(
                "Restore the defaults",
                on_click=state.choose,
                kwargs={"settings": about_data},
                disabled=settings == about_data,
            )


def _row(row: tuple[controls.Control, ...]) -> None:
    for column, control in zip(st.columns(4), row, strict=False):
        with column:
            widgets.setting(control)
