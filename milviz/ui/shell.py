"""The frame around every page: navigation, the sidebar, and what happens once on opening."""

from contextvars import ContextVar
from pathlib import Path

import streamlit as st

PAGES = (
    ("overview", "Overview", "dashboard"),
    ("bags", "Bags", "inventory_2"),
    ("shift", "Shift", "swap_horiz"),
    ("miki", "MIKI", "key"),
    ("inspector", "Inspector", "search"),
    ("graphs", "Graphs", "hub"),
    ("compare", "Compare", "balance"),
    ("export", "Save and export", "download"),
)
# Drawn here, since the browser would fetch one of Streamlit's named icons from the internet.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><g fill="#8796A5">'
    '<circle cx="3.5" cy="6" r="2.5"/><circle cx="7" cy="13" r="2.5"/></g>'
    '<circle cx="11.5" cy="5" r="4" fill="#D6337F"/></svg>'
)
_is_open: ContextVar[bool] = ContextVar("is_open", default=False)


def main() -> None:
    st.set_page_config("milviz", _ICON, "wide", "expanded")
    page = st.navigation(
        [
            st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=i == 0)
            for i, (name, title, icon) in enumerate(PAGES)
        ]
    )
    st.html(Path(__file__).with_name("page.html"), unsafe_allow_javascript=True)
    from milviz.ui import (  # slow the first time, so the frame goes first
        opening,
        running,
        sidebar,
        state,
    )

    opening.once()
    state.workspace().shown = None
    running.collect()
    sidebar.draw(goes_to_result=page.title in ("Bags", "Shift"))
    token = _is_open.set(True)
    try:
        page.run()
    finally:
        _is_open.reset(token)


def enter(title: str) -> None:
    """The first call of every page. A deep link runs a page without `app.py`, so open the frame."""
    if not _is_open.get():
        main()
        st.stop()
    st.title(title, anchor=False)
