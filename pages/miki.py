"""Run MIKI, and look at every step of it."""

from functools import partial

import streamlit as st

from milviz.ui import cutting, running, shell, state, widgets
from milviz.ui.miki import prototypes, scores, settings, walk_through, weights

shell.enter("MIKI")
if cutting.offer("MIKI"):
    st.stop()
if is_chosen := state.workspace().setup.method == "MIKI":
    settings.settings_panel()
run = running.run_or_stop()
if not run.offers("prototypes"):
    st.info(f"This page takes MIKI apart, and the result is of {run.method}.")
    if not is_chosen:
        running.run_button("miki", method="MIKI")
    st.stop()
panels = {
    "Positiveness": scores.positiveness_panel,
    "Prototypes": prototypes.prototypes_panel,
    "Weights": weights.weights_panel,
    "Rounds": weights.rounds_panel,
    "Predictions": scores.predictions_panel,
    "Trust": weights.trust_panel,
    "How it works": walk_through.walk_through_panel,
}
widgets.lazy_tabs({name: partial(panel, run) for name, panel in panels.items()}, "miki-tab")
