"""Taking a cross-validation's scores to the Errors page, in place of the run's."""

from functools import lru_cache, partial

import streamlit as st

from milviz.analysis.batch import Results
from milviz.analysis.cross_validation import CrossValidation
from milviz.analysis.out_of_fold import OutOfFold
from milviz.ui import state, widgets
from milviz.ui.text import show_note

_KEY = "out-of-fold"


def open_on_errors(plan: CrossValidation, done: Results, key: str) -> None:
    of_repeat = lru_cache(1)(partial(OutOfFold.of, plan, dict(done), key))
    st.session_state[_KEY] = plan.dataset.fingerprint, plan.whole_repeats(done), of_repeat
    st.switch_page("pages/errors.py")


def opened() -> OutOfFold | None:
    """Under a line that says so. They leave with their data."""
    fingerprint, repeats, of_repeat = st.session_state.get(_KEY, (None, None, None))
    if fingerprint != state.workspace().dataset.fingerprint:
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        line, repeat = st.container(), repeats[0]
        if len(repeats) > 1:
            about = "Each repeat has other folds, and scores every bag once."
            named = "Repeat", "errors-repeat", repeat
            repeat = widgets.remembered(st.selectbox, *named, options=repeats, width=90, help=about)
        st.button("Back to the run", on_click=st.session_state.pop, args=(_KEY,))
    state.workspace().shown = scores = of_repeat(repeat)
    with line:
        show_note(f"These are out-of-fold scores, not the run's: {scores.recipe.caption}.")
    return scores
