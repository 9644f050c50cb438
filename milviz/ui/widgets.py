"""Widgets whose value lives in the workspace, so that it outlives a change of page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from milviz.experiment.controls import Control
from milviz.ui import state


def kept(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    store: Callable[[Any], None],
    /,
    **options: Any,
) -> Any:
    """Draw a widget that shows ``value`` and hands each change to ``store`` before the redraw."""
    key = state.widget_key(name)
    st.session_state[key] = value
    return widget(label, key=key, on_change=lambda: store(st.session_state[key]), **options)


def setting(control: Control) -> None:
    """One of MIKI's settings."""
    value = state.workspace().setup.settings.get(control.name, control.default)
    options: dict[str, Any] = {}
    widget: Callable[..., Any] = st.toggle
    if control.kind is str:
        widget, options = st.selectbox, {"options": control.choices}
    elif control.kind is not bool:
        widget = st.number_input
        value = None if value is None else control.kind(value)
        ends = [control.kind(end) for end in (*control.bounds, value) if end is not None]
        options = {"min_value": min(ends), "max_value": max(ends)}
        options["step"] = 1 if control.kind is int else 0.05 if max(ends) <= 1 else 0.5
        if control.default is None:
            options |= {"value": None, "placeholder": "default"}

    def store(new: Any) -> None:
        state.change_settings(**{control.name: new})

    kept(widget, control.label, control.name, value, store, help=control.help, **options)


def shift_setting(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
    """One field of the `Shift`."""
    value = getattr(state.workspace().setup.shift, name)

    def store(new: Any) -> None:
        state.change_shift(**{name: new})

    kept(widget, label, f"shift-{name}", value, store, **options)


def view_choice(label: str, options: list[str], key: str, help: str) -> str:
    """A choice between a few views, the first by default."""
    if st.session_state.get(key) not in (None, *options):
        del st.session_state[key]
    chosen = st.segmented_control(
        label,
        options,
        default=options[0],
        required=True,
        key=key,
        help=help,
        persist_state="session",
    )
    return chosen or options[0]


def lazy_tabs(panels: dict[str, Callable[[], None]], key: str) -> None:
    """Only the open tab is drawn, and it is still open after a visit to another page."""
    remembered = st.session_state.setdefault("open-tabs", {})
    if key not in st.session_state and remembered.get(key) in panels:
        st.session_state[key] = remembered[key]
    tabs = st.tabs(list(panels), key=key, on_change="rerun")
    for tab, (name, panel) in zip(tabs, panels.items(), strict=True):
        if tab.open:
            remembered[key] = name
            with tab:
                panel()
