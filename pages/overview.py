"""The result at a glance, and four answers with their evidence."""

import streamlit as st

from milviz.analysis.choice import choice_sentence
from milviz.analysis.findings import shortcuts_of
from milviz.data.classes import small_class_notes, unseen_class_notes
from milviz.experiment.outcome_run import OutcomeRun
from milviz.ui import answers, outcomes, running, shell
from milviz.ui.text import literal, show_note, show_warning

shell.enter("Overview")
run = running.run_or_stop()
for shortcut in shortcuts_of(run.whole):
    show_warning(shortcut.sentence)
if len(classes := run.whole.classes) > 2:
    for note in small_class_notes(run.whole.train) + unseen_class_notes(run.whole.test, classes):
        show_warning(note)
if chosen := choice_sentence(run.whole):
    show_note(chosen)
if run.dataset.description:
    st.caption(literal(run.dataset.description))
if isinstance(run, OutcomeRun):
    outcomes.overview_panel(run)
    st.stop()
answers.result_panel(run)
answers.four_answers(run)
answers.keys_panel(run)
