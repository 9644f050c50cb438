"""The sub-concepts as their patches or sentences, and the user's names for them."""

from functools import partial

import streamlit as st

from milviz import figures
from milviz._utils.places import writing_to
from milviz.data.places import has_originals
from milviz.experiment.renaming import MAX_NAME
from milviz.experiment.run import Run
from milviz.ui import class_view, filtering, keeper, marking, picking, state, widgets
from milviz.ui.text import literal


def concepts_panel(run: Run) -> None:
    if run.whole is not state.workspace().run:  # renamed within a fragment, which has the old run
        st.rerun()
    if has_originals(run.train):
        gallery, names = st.columns([3, 1], gap="medium")
        with gallery:
            picking.show(
                filtering.draw(figures.prototype_gallery, run), "prototype-gallery", run.split
            )
        with names, st.container(gap="xsmall"):
            _names(run)
    else:
        with st.expander("Rename or reject the sub-concepts"), st.container(horizontal=True):
            _names(run)


def _names(run: Run) -> None:
    def store(old: str, new: str) -> None:
        if workspace.run is not None:
            workspace.run = class_view.view_of(workspace.run).renamed({old: new}).whole
            if (tab := keeper.current()) and tab.store and tab.store.is_on:
                with writing_to(tab.store.folder):
                    tab.store.keep_renames(workspace.run)

    workspace, first = state.workspace(), {new: old for old, new in run.split.renames.items()}
    for name in run.concept_names:
        with st.container(gap=None, width=240):
            widgets.kept(
                st.text_input,
                f"Your name for “{literal(first.get(name, name))}”",
                f"concept-name-{first.get(name, name)}",
                name if name in first else "",
                partial(store, name),
                max_chars=MAX_NAME,
                help="Every page, table and report uses it, and a saved run keeps it.",
            )
            marking.reject_button(run, name)
