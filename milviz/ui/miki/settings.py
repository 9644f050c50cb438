"""MIKI's settings."""

from collections.abc import Sequence

import streamlit as st

from milviz.experiment import controls, design
from milviz.ui import running, state, widgets

_COLUMNS = 4


def settings_panel() -> None:
    settings = state.workspace().setup.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.kept(
            st.segmented_control,
            "Form of MIKI",
            "published",
            design.form_of(state.workspace().setup),
            lambda form: state.change_settings(published=form == controls.FORMS[True]),
            options=list(controls.FORMS.values()),
            required=True,
            label_visibility="collapsed",
            width="content",
            help="The manual lists each departure, and what it is worth.",
        )
        st.caption(
            "To cite the paper's method, run it as published. milviz's form departs from it."
        )
    with st.expander("Settings", key="miki-settings", icon=":material/tune:"):
        if state.positive_classes() or controls.EXPECTED_SHARE.name in settings:
            with st.container(width=460):
                widgets.setting(controls.EXPECTED_SHARE)
        _rows(controls.MAIN)
        _rows(controls.PARTS)
        with st.expander("Expert settings"):
            _rows(sorted(controls.EXPERT, key=lambda control: control.kind is bool))
        with st.container(horizontal=True):
            running.run_button("settings")
            about_data = {k: v for k, v in settings.items() if k in state.feature_options()}
            st.button(
                "Restore the defaults",
                on_click=state.choose,
                kwargs={"settings": about_data},
                disabled=settings == about_data,
            )


def _rows(listed: Sequence[controls.Control]) -> None:
    for start in range(0, len(listed), _COLUMNS):
        columns = st.columns(_COLUMNS)
        for column, control in zip(columns, listed[start:], strict=False):
            with column:
                widgets.setting(control)
