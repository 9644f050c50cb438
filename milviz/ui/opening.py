"""What a new browser tab opens: files from the command line, a link's sample, or the default."""

import json
import os

import streamlit as st

from milviz._utils.errors import InputError
from milviz.experiment import design
from milviz.experiment.run import Run
from milviz.export.links import from_query
from milviz.export.saving import is_saved_run, load_run
from milviz.ui import FILES_VARIABLE, running, state
from milviz.ui.text import show_error
from milviz.ui.upload import files
from milviz.ui.upload.files import Files, Source


def once() -> None:
    """An error stays on the page until other data is loaded."""
    if "opening" not in st.session_state:
        try:
            error = _open()
        except InputError as problem:
            error = str(problem)
        st.session_state["opening"] = error, state.workspace().epoch
        if state.workspace().run is None:
            running.start()
    error, epoch = st.session_state["opening"]
    if error and epoch == state.workspace().epoch:
        show_error(f"{error} Open now: {state.workspace().dataset.name}.")


def adopt(run: Run) -> None:
    """Make a saved run the current data, settings and result, with no refit."""
    state.load(run.dataset, run.setup, source="a saved run")
    workspace = state.workspace()
    if job := workspace.jobs.pop(running.JOB, None):
        job.cancel()
    if len(run.classes) == len(state.classes()):  # so its split has the data's own labels
        workspace.cache["split", design.split_key(run.dataset, run.setup)] = run.split
    workspace.run = run


def _open() -> str:
    if "sample" in st.query_params:
        query = st.query_params.to_dict()
        st.query_params.clear()  # it would go on naming settings that the user has changed
        state.load(*from_query(query))
    elif request := json.loads(os.environ.get(FILES_VARIABLE, "null")):
        path, test_path = request["file"], request["test"]
        if not is_saved_run(path):
            test = (Source.of_path(test_path, {}),) if test_path else ()
            files.use(Files((Source.of_path(path, request["options"]),), test))
            return " ".join(map(str, files.opened().errors))
        adopt(load_run(path))
        if test_path:
            return "A saved run has its own test bags. Apply it to others under Save and export."
    return ""
