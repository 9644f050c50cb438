"""The frame around every page: navigation, the sidebar, and what happens once on opening."""

from contextvars import ContextVar
from itertools import starmap
from pathlib import Path

import streamlit as st

from milviz.ui import identity

_GROUPS = {
    "Load the data": (("bags", "Bags", "inventory_2"), ("shift", "Shift", "swap_horiz")),
    "See the result": (
        ("overview", "Overview", "dashboard"),
        ("inspector", "Inspector", "search"),
        ("errors", "Errors", "rule"),
        ("teach", "Teach", "school"),
    ),
    "Study the methods": (
        ("miki", "MIKI", "key"),
        ("playground", "Playground", "tune"),
        ("graphs", "Graphs", "hub"),
        ("compare", "Compare", "balance"),
    ),
    "Keep it": (("export", "Save and export", "download"), ("runs", "Recent runs", "history")),
}
PAGES = tuple(page for group in _GROUPS.values() for page in group)
_FIRST = "overview"
_WITHOUT_CHARTS = ("export", "runs")
# Drawn here, since the browser would fetch one of Streamlit's named icons from the internet.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><g fill="#8796A5">'
    '<circle cx="3.5" cy="6" r="2.5"/><circle cx="7" cy="13" r="2.5"/></g>'
    '<circle cx="11.5" cy="5" r="4" fill="#D6337F"/></svg>'
)
_is_open: ContextVar[bool] = ContextVar("is_open", default=False)


def main() -> None:
    st.set_page_config("milviz", _ICON, "wide", "expanded")
    groups = {heading: list(starmap(_page, group)) for heading, group in _GROUPS.items()}
    page = st.navigation(groups, expanded=True)
    st.html(Path(__file__).with_name("page.html"), unsafe_allow_javascript=True)
    visit, name = identity.visit(), page.url_path or _FIRST
    # These are slow the first time, so the frame goes first.
    from milviz.ui import keeper, opening, running, sidebar, slide_folder, state
    from milviz.ui.upload import raw

    opening.once(visit, name)
    state.workspace().shown, state.workspace().page = None, name
    state.workspace().own_settings = ""
    keeper.touch()
    raw.collect()
    running.collect()
    slide_folder.link()
    sidebar.draw()
    token = _is_open.set(True)
    try:
        page.run()
    finally:
        _is_open.reset(token)


def _page(name: str, title: str, icon: str) -> st.Page:
    return st.Page(
        f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == _FIRST
    )


def enter(title: str) -> None:
    """The first call of every page. A deep link runs a page without `app.py`, so open the frame."""
    if not _is_open.get():
        main()
        st.stop()
    from milviz.ui import class_view, filter_panel, state
    from milviz.ui.upload.encoding import waiting_notice

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.title(title, anchor=False, width="content")
        class_view.control()
        if state.workspace().page not in _WITHOUT_CHARTS:
            filter_panel.draw()
    if state.workspace().page != "bags":  # where it depends on the open tab
        with st.container():
            waiting_notice()
