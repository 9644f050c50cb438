"""Widgets whose value lives in the workspace, so that it outlives a change of page."""

import math
from collections.abc import Callable
from inspect import signature
from typing import Any

import streamlit as st

from milviz._utils.errors import InputError
from milviz.experiment.controls import Control
from milviz.ui import state
from milviz.ui.text import literal, plain_errors, show_error


def kept(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    store: Callable[[Any], None],
    /,
    **options: Any,
) -> Any:
    """Draw a widget that shows ``value`` and hands each change to ``store`` before the redraw.

    If ``store`` raises `InputError`, the widget goes back to ``value``, above the reason.
    """
    key = state.widget_key(name)
    refusals = st.session_state.setdefault("refusals", {})

    def changed() -> None:
        if key != state.widget_key(name):  # the browser still spoke of data that is gone
            return
        refusals.pop(key, None)
        try:
            store(st.session_state[key])
        except InputError as error:
            refusals[key] = value, str(error)

    st.session_state[key] = value
    if key in refusals and refusals[key][0] != value:
        del refusals[key]
    with st.container(gap="xxsmall", width=_frame_width(widget, options)):
        shown = widget(label, key=key, on_change=changed, **options)
        if key in refusals:
            st.markdown(f":small[:red[:material/error: {literal(refusals[key][1])}]]")
    return shown


def remembered(
    widget: Callable[..., Any], label: str, key: str, default: Any, /, **options: Any
) -> Any:
    """A widget that keeps its own value, over a change of page and a reload."""
    held = state.held("views")
    value, offered = held.get(key, default), options.get("options")
    if offered is not None and not {*(value if isinstance(value, list) else [value])} <= {*offered}:
        value = default
    return kept(widget, label, key, value, lambda new: held.update({key: new}), **options)


def _frame_width(widget: Callable[..., Any], options: dict[str, Any]) -> Any:
    return options.get("width", signature(widget).parameters["width"].default)


def number(
    label: str,
    name: str,
    value: Any,
    store: Callable[[Any], None] | None = None,
    *,
    bounds: tuple[float, float],
    step: float = 1,
    optional: str = "",
    **options: Any,
) -> Any:
    """A number field, whole where ``step`` is. It refuses a value outside ``bounds``.

    Without ``store``, ``value`` is only its first value. ``optional`` names what empty means.
    """
    (low, high), kind = bounds, type(step)
    held = state.held_with_data("numbers")
    if store is None and low <= held.get(name, math.nan) <= high:
        value = held[name]
    value = None if value is None else kind(value)

    def checked(new: Any) -> None:
        # Streamlit's own bounds leave a wrong value on screen, unused.
        if new is None and not optional:
            raise InputError("This needs a number.")
        if new is not None and not low <= new <= high:
            raise InputError(f"{new:.10g} is refused: give {low:,.10g} to {high:,.10g}.")
        if store is None:
            held[name] = new
        else:
            store(new)

    options |= {"value": None, "placeholder": optional} if optional else {}
    shape = "%d" if kind is int else "%g"
    return kept(st.number_input, label, name, value, checked, step=step, format=shape, **options)


def uploader(label: str, name: str, receive: Callable[[Any], None], **options: Any) -> None:
    """An upload box that hands over each drop and empties itself, so that it shows nothing stale.

    An `InputError` from ``receive`` stands under it until the next drop.
    """
    drops, refusal = st.session_state.setdefault("drops", {}).get(name, (0, ""))
    key = f"upload-{name}-{drops}"

    def dropped() -> None:
        if uploads := st.session_state[key]:
            st.session_state["drops"][name] = drops + 1, ""
            try:
                receive(uploads)
            except InputError as error:
                st.session_state["drops"][name] = drops + 1, f"{error} Nothing has changed."

    st.file_uploader(label, key=key, on_change=dropped, **options)
    if refusal:
        show_error(refusal)


def setting(control: Control) -> None:
    """One of MIKI's settings."""
    value = state.workspace().setup.settings.get(control.name, control.default)

    def store(new: Any) -> None:
        state.change_settings(**{control.name: new})

    named = control.label, control.name, value, store
    if control.kind is bool:
        kept(st.toggle, *named, help=control.help)
    elif control.kind is str:
        kept(st.selectbox, *named, help=control.help, options=control.choices)
    else:
        step = 1 if control.kind is int else 0.05 if control.bounds[1] <= 1 else 0.5
        optional = "default" if control.default is None else ""
        number(*named, bounds=control.bounds, step=step, optional=optional, help=control.help)


def view_choice(label: str, options: list[str], key: str, help: str) -> str:
    """A choice between a few views, the first by default."""
    views = state.held("views")
    wanted = st.session_state.get(key) or views.get(key)
    st.session_state[key] = views[key] = wanted if wanted in options else options[0]
    st.segmented_control(label, options, required=True, key=key, help=help)
    return views[key]


def open_tab(key: str) -> str | None:
    """Of `lazy_tabs`, before they are drawn."""
    return st.session_state.get(key) or state.held("open tabs").get(key)


def lazy_tabs(panels: dict[str, Callable[[], None]], key: str) -> None:
    """Only the open tab is drawn, and it is still open after a visit to another page."""
    remembered = state.held("open tabs")
    if key not in st.session_state and remembered.get(key) in panels:
        st.session_state[key] = remembered[key]
    tabs = st.tabs(list(panels), key=key, on_change="rerun")
    for tab, (name, panel) in zip(tabs, panels.items(), strict=True):
        if tab.open:
            remembered[key] = name
            with tab, plain_errors():
                panel()
