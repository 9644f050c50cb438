"""The one choice of the class whose keys the pages show, where all of several are predicted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from milviz.analysis.targets import has_several
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.run import Run
from milviz.ui import state, widgets

_HELD = "class in view"
_OF_THE_DATA = ("shift", "playground")  # pages that follow the current data, and not the last run
_WITHOUT_KEYS = ("bags", "graphs", "errors", "compare", "export", "runs")


def chosen(classes: Sequence[Any], background: Any = None) -> Any:
    """At first, the first class that has keys."""
    usual = next(name for name in classes if name != background)
    wanted = state.held_with_data(_HELD).get("name")
    return next((name for name in classes if str(name) == wanted), usual)


def view_of(run: Run) -> Run:
    whole = run.whole
    return whole.in_view(chosen(whole.classes, whole.background)) if has_several(whole) else run


def whole_split(split: Split) -> Split:
    """A view's split with every class, so that maps and the filter are the same in all views."""
    for run in filter(None, (state.workspace().shown, state.workspace().run)):
        if has_several(run) and view_of(run).split is split:
            return run.split
    return split


def is_shown() -> bool:
    """Whether the open page shows anything of a single class."""
    return state.workspace().page not in _WITHOUT_KEYS


def control() -> None:
    workspace = state.workspace()
    dataset, setup, run = workspace.dataset, workspace.setup, workspace.run
    if workspace.page in _OF_THE_DATA and design.predicts_all(dataset, setup):
        classes, background = state.classes(), dataset.background
    elif workspace.page not in _OF_THE_DATA and is_shown() and run and has_several(run):
        classes, background = run.classes, run.background
    else:
        return
    st.markdown("Class in view", width="content")
    widgets.kept(
        st.selectbox,
        "Class in view",
        "class-in-view",
        str(chosen(classes, background)),
        partial(state.held_with_data(_HELD).__setitem__, "name"),
        options=list(map(str, classes)),
        format_func=lambda name: name + " (background)" * (name == str(background)),
        label_visibility="collapsed",
        width=210,
        help="Whose positiveness, prototypes, weights and shift test to show. Nothing is refitted.",
    )


def colour_control(view: Run) -> None:
    if view.whole is not view:
        store = partial(state.held_with_data(_HELD).__setitem__, "by class")
        about = "Give each instance the colour of the class that it speaks for."
        named = "Colour by class", "colour-by-class", coloured(view) is not view, store
        widgets.kept(st.toggle, *named, help=about)


def coloured(view: Run) -> Run:
    """What a bag's pictures are drawn from. Of a whole run they show every class at once."""
    return view.whole if state.held_with_data(_HELD).get("by class") else view
