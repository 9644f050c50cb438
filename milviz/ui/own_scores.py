"""The scores of the user's own model."""

import hashlib

import pandas as pd
import streamlit as st

from milviz.analysis.methods import Method
from milviz.analysis.own_scores import own_model
from milviz.experiment.run import Run
from milviz.ui import charts, state
from milviz.ui.text import literal, plain_errors


def own_file_key() -> str:
    return state.widget_key("own-scores-file")


def own_method(run: Run) -> Method | None:
    """The uploaded scores, matched to this run's test bags. May raise `InputError`."""
    if (held := st.session_state.get(own_file_key())) is None:
        return None
    name, data, digest = held
    key = ("own scores", name, digest, run.split.fingerprint)
    return state.cached(key, lambda: own_model(name, data, run.split.test))


def own_scores_panel(run: Run) -> None:
    # An uploader forgets its file on another page, so the file is held apart from it.
    held, uploader = own_file_key(), state.widget_key("own-scores-upload")

    def keep() -> None:
        st.session_state[held] = None
        if file := st.session_state[uploader]:
            data = file.getvalue()
            st.session_state[held] = file.name, data, hashlib.sha256(data).hexdigest()

    with st.container(border=True):
        st.file_uploader(
            "Add your own model: a table with the columns bag and score",
            key=uploader,
            on_change=keep,
            help="One row for each test bag, or for each of their instances, where a bag takes its "
            "top score. A higher score means positive: above 0.5 if all lie between 0 and 1, or "
            "else above 0. Train your model on this run's training bags only.",
        )
        with plain_errors():
            if own := own_method(run):
                st.caption(literal(own.description))
        with st.container(horizontal=True):
            template = pd.DataFrame({"bag": run.split.test.ids, "score": ""})
            charts.csv_button(template, "your-scores", "A table to fill in")
            if st.session_state.get(held) and not st.session_state[uploader]:
                st.button("Remove your model", type="tertiary", on_click=keep)
