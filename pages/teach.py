"""Answer a few questions, and see what they change."""

from functools import partial

import streamlit as st

from milviz.analysis.learning import untaught
from milviz.ui import cutting, running, shell, state, widgets
from milviz.ui.teach import asking, record


def is_current() -> bool:
    """New answers make a result stale too, but giving them is what this page is for."""
    run = state.workspace().run
    return run is not None and untaught(run.recipe) == untaught(state.recipe())


shell.enter("Teach")
if cutting.offer("Teaching"):
    st.stop()
run = running.current_run(is_shown=not is_current())
if run is None or not is_current():
    st.stop()
if not run.offers("answers"):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(f"{run.method} cannot use answers. MIKI can, and yours wait for it.")
        running.run_button("teach-miki", method="MIKI")
    record.record_panel(run)
    st.stop()
panels = {"Questions": asking.questions_panel, "Your answers": record.record_panel}
widgets.lazy_tabs({name: partial(panel, run) for name, panel in panels.items()}, "teach-tab")
