"""The panels that take a run away, and bring one back."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urljoin

import streamlit as st

from milviz.analysis import summary
from milviz.data.bags import Bags
from milviz.experiment import design, tables
from milviz.experiment.run import Run
from milviz.export.links import query_for
from milviz.export.saving import SUFFIX, load_run, run_bytes
from milviz.export.script import DATA_FILES, reads_users_files, script_for
from milviz.io import read_bags, safe_csv, write_bags
from milviz.ui import charts, opening, state, widgets
from milviz.ui.text import answer, literal, plain_errors, show_note
from milviz.ui.upload.files import Source


def save_panel(run: Run) -> None:
    def report() -> str:
        from milviz.export.report import report_html

        return report_html(run)

    saved, reported, tabled = st.columns(3, border=True)
    with saved:
        st.markdown(
            "**The run**  \nIts data, shift, settings and results. It reopens with no refit."
        )
        _download("Save the run", lambda: run_bytes(run), _stem(run) + SUFFIX, kind="primary")
    with reported:
        st.markdown("**A report**  \nThe four answers, their figures and the settings, offline.")
        _download("Report (HTML)", report, f"{_stem(run)}.html")
    with tabled, st.container(gap="xxsmall"):
        st.markdown("**Tables**, as CSV")
        with st.container(horizontal=True, gap="xsmall"):
            for name, table in tables.TABLES.items():
                _download(name, lambda table=table: safe_csv(table(run)), f"{name}.csv", "tertiary")  # type: ignore[misc]
    st.caption("Every figure has SVG and PNG buttons under it, and every table a CSV button.")
    with st.expander("What this run was made with"):
        charts.table(summary.settings_table(run), "settings")


def _stem(run: Run) -> str:
    """The data's name, and a mark that tells one run on it from another."""
    words = re.findall(r"\w+", run.dataset.sample or Path(run.dataset.name).stem)
    return "-".join([*words[:6], run.fingerprint[:6]])


def open_panel() -> None:
    def receive(upload: Any) -> None:
        opening.adopt(load_run(upload))
        st.toast(f"Opened the run on {literal(state.workspace().dataset.name)}.")

    about = "It takes the place of the current data and result, so save those first."
    widgets.uploader("Open a saved run", "saved-run", receive, help=about)


def apply_panel(run: Run) -> None:
    uploads = st.file_uploader(
        "New bags to score",
        accept_multiple_files=True,
        help="With the columns of this run's training bags. They need no labels. MIKI is not "
        "fitted again, so it does not adapt to them: for that, load them as test bags.",
    )
    if not uploads:
        st.caption("Drop a file of bags here to score them with the current run.")
        return
    with plain_errors():
        key = ("applied", run.fingerprint, tuple(upload.file_id for upload in uploads))
        notes, table = state.cached(key, lambda: _applied(run, uploads))
        called = int((table["prediction"] == run.positive).sum())
        answer(f"MIKI calls {called:,} of these {len(table):,} bags “{run.positive}”.")
        for note in notes:
            show_note(note)
        charts.table(table, "new-predictions")


def _applied(run: Run, uploads: list) -> tuple:
    options = design.test_options(run.dataset.reading, {})
    bags = read_bags(Source.of_uploads(uploads).content, like=run.train, **options)
    return bags.notes, run.predict(bags)


def reproduce_panel(run: Run) -> None:
    dataset, script = run.dataset, script_for(run)
    st.markdown("**The script that gives this result**")
    st.code(script)
    with st.container(horizontal=True):
        _download("Script", lambda: script, "reproduce.py")
        if not dataset.sample and not reads_users_files(dataset):
            for name, bags in zip(DATA_FILES, (dataset.bags, dataset.test), strict=True):
                if bags is not None:
                    _download(name, lambda bags=bags: _npz_bytes(bags), name)  # type: ignore[misc]
    if dataset.sample:
        st.markdown("**A link that restores this sample, its shift and its settings**")
        query = query_for(dataset.sample, run.setup)
        st.code(
            urljoin(st.context.url or "http://localhost:8501/", f"./?{query}"),
            None,
            wrap_lines=True,
        )
    else:
        st.caption("Run it in the folder that holds the data. Only samples have links.")


def _npz_bytes(bags: Bags) -> bytes:
    with TemporaryDirectory() as folder:
        write_bags(bags, path := Path(folder) / DATA_FILES[0])
        return path.read_bytes()


def _download(
    label: str, content: Callable[[], bytes | str], file_name: str, kind: str = "secondary"
) -> None:
    st.download_button(
        label,
        content,
        file_name,
        on_click="ignore",
        type=kind,  # type: ignore[arg-type]
        icon=":material/download:",
    )
