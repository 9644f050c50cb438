"""The Export page's copies of AnnData files, with the run's scores in obs."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from milviz.experiment.run import Run
from milviz.export.scored_cells import COLUMNS, write_scored_copy
from milviz.ui import jobs, state
from milviz.ui.text import literal
from milviz.ui.upload import files
from milviz.ui.upload.files import Source


def scored_cells_panel(run: Run) -> None:
    st.markdown(
        "**A copy of your .h5ad file**, with two more columns in `obs`: each cell's "
        f"`{COLUMNS[0]}`, and its sample's `{COLUMNS[1]}`."
    )
    st.caption(
        "The method has seen the labels of its training samples, so judge it by the others. For "
        "any other file, drop that under “Apply to new bags”, and come back here."
    )
    now, new = files.opened(), state.held("new bags")
    sources = [each.source for each in (*now.training, *now.test) if each.bags is not None]
    if now.dataset is None or now.dataset.fingerprint != run.dataset.fingerprint:
        sources = []
    if new.get("for_data") == run.dataset.name:
        sources.append(new["source"])
    for source in {source.digest: source for source in sources}.values():
        name, key = f"{Path(source.name).stem}-scored.h5ad", (run.fingerprint, repr(source.options))
        work, button = partial(_copy, run, source), f"Make a copy of {literal(source.name)}"
        if data := jobs.result(f"scored-{source.digest}", key, work, button=button):
            icon, widget = ":material/download:", f"copy-{source.digest}"
            st.download_button(literal(name), data, name, key=widget, on_click="ignore", icon=icon)


def _copy(run: Run, source: Source, _: object) -> bytes:
    with TemporaryDirectory() as folder:
        write_scored_copy(run, source.content, path := Path(folder, "copy.h5ad"), source.options)
        return path.read_bytes()
