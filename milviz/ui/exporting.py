"""The panels that take a run away, and bring one back."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from urllib.parse import urljoin

import pandas as pd
import streamlit as st

from milviz._utils.words import counted
from milviz.analysis import findings, summary
from milviz.analysis.targets import has_several
from milviz.analysis.verdict import in_words
from milviz.data.bags import Bags
from milviz.data.places import slides_of
from milviz.encoders.slide_store import is_own
from milviz.encoders.sources import read_source
from milviz.experiment import design
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.export import write_up
from milviz.export.links import query_for
from milviz.export.references import has_own_files
from milviz.export.saving import SUFFIX, load_run, run_bytes
from milviz.export.schema.findings import SAVED_FINDINGS
from milviz.export.script import DATA_FILES, reads_users_files, script_for
from milviz.export.store import megabytes
from milviz.export.tables import all_tables
from milviz.io import write_bags
from milviz.io.printed import FORMATS
from milviz.ui import charts, jobs, opening, state, widgets
from milviz.ui.own_scores import own_scores_panel
from milviz.ui.text import answer, literal, plain_errors, show_note
from milviz.ui.upload import paths
from milviz.ui.upload.files import Source


def save_panel(run: Run) -> None:
    def report() -> bytes:
        from milviz.export.report import report_html

        return report_html(run).encode()

    saved, reported, tabled = st.columns(3, border=True)
    with saved:
        st.markdown(
            "**The run**  \nIts data, shift, settings and results. It reopens with no refit."
        )
        kept = [name for name in SAVED_FINDINGS if name in run.findings]
        name, form = _stem(run) + SUFFIX, _form_of_features(run)
        save = partial(run_bytes, run, form)
        _download(run, "Save the run", name, save, "primary", about=f"{kept}{form}")
    with reported:
        st.markdown("**A report**  \nThe four answers, their figures and the settings, offline.")
        about = str("baselines" in run.findings)
        _download(run, "Report (HTML)", f"{_stem(run)}.html", report, about=about)
    with tabled, st.container(gap="xxsmall"):
        form = widgets.remembered(
            st.segmented_control,
            "**Tables**, as",
            "table-format",
            "CSV",
            options=list(FORMATS),
            required=True,
            help="Markdown and LaTeX are rounded for print, and cut a long table short.",
        )
        (suffix, write), about = FORMATS[form], f"{form}{kept}"
        with st.container(horizontal=True, gap="xsmall"):
            for name, table in all_tables(run).items():
                content = partial(_written, write, table)
                _download(run, name.replace("_", " "), name + suffix, content, "tertiary", about)
    st.caption("Every figure has SVG and PNG buttons under it, and every table its three formats.")
    charts.paragraph_of_methods(write_up.of_run(run))
    with st.expander("What this run was made with"):
        charts.table(summary.settings_table(run), "settings")


def _form_of_features(run: Run) -> str:
    """A choice, where every bag has a file of its own."""
    sides = run.split.sides.values()
    if not all(map(has_own_files, sides)):
        return "auto"
    size = megabytes(sum(bags.instances.nbytes for bags in sides))
    is_inside = st.toggle(
        f"Include the features ({size})",
        value=not any(bags.is_lazy for bags in sides),
        help="Otherwise the run refers to their files. Without those it still opens and predicts.",
    )
    return "inside" if is_inside else "reference"


def _stem(run: Run) -> str:
    """The data's name, and a mark that tells one run on it from another."""
    words = re.findall(r"\w+", run.dataset.sample or Path(run.dataset.name).stem)
    return "-".join([*words[:6], run.fingerprint[:6]])


def open_panel() -> None:
    def receive(upload: Any) -> None:
        opening.adopt(load_run(upload, may_read=lambda path: paths.allowed(path) or is_own(path)))
        st.toast(f"Opened the run on {literal(state.workspace().dataset.name)}.")

    about = "It takes the place of the current data and result, so save those first."
    widgets.uploader("Open a saved run", "saved-run", receive, help=about)
    own_scores_panel()


def apply_panel(run: Run) -> None:
    held = state.held("new bags")

    def receive(uploads: list) -> None:
        _applied(run, source := Source.of_uploads(uploads))  # a refused file changes nothing
        held.update(source=source, for_data=run.dataset.name)

    widgets.uploader(
        "New bags to score",
        "new-bags",
        receive,
        accept_multiple_files=True,
        help="Of the same kind as this run's training bags. They need no labels. Nothing is "
        "fitted again: for MIKI to adapt to them, load them as test bags.",
    )
    if held.get("for_data") != run.dataset.name:
        st.caption("Drop a file of bags here to score them with the current run.")
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f":material/description: {literal(held['source'].name)}")
        st.button("Remove", on_click=held.clear, type="tertiary")
    with plain_errors():
        notes, table = _applied(run, held["source"])
        calls, bags = table["prediction"], counted(len(table), "bag")
        if isinstance(run, OutcomeRun):
            low, high = run.worded(calls.min()), run.worded(calls.max())
            answer(f"For {bags}, {run.method} predicts {run.outcome} from {low} to {high}.")
        elif has_several(run):
            counts = in_words([f"{n:,} “{name}”" for name, n in calls.value_counts().items()])
            answer(f"Of {bags}, {run.method} calls {counts}.")
        else:
            answer(
                f"{run.method} calls {(calls == run.positive).sum():,} of {bags} “{run.positive}”."
            )
        for note in notes:
            show_note(note)
        charts.table(table, "new-predictions")


def _applied(run: Run, source: Source) -> tuple:
    def score() -> tuple:
        options = design.test_options(run.dataset.reading, {})
        bags = read_source(source.content, options, run.train)
        return bags.notes, run.predict(bags)

    return state.cached(("applied", run.fingerprint, source.digest), score)


def reproduce_panel(run: Run) -> None:
    dataset, script = run.dataset, script_for(run)
    st.markdown("**The script that gives this result**")
    st.code(script)
    with st.container(horizontal=True):
        _download(run, "Script", "reproduce.py", script.encode)
        if not dataset.sample and not reads_users_files(run.recipe):
            for name, bags in zip(DATA_FILES, (dataset.bags, dataset.test), strict=True):
                if bags is not None:
                    _download(run, name, name, partial(_npz_bytes, bags))
    if dataset.sample and run.offers("new bags"):
        st.markdown("**A link that restores this sample, its shift and its settings**")
        query = query_for(run.recipe)
        st.code(
            urljoin(st.context.url or "http://localhost:8501/", f"./?{query}"),
            None,
            wrap_lines=True,
        )
        if run.recipe.teaching:
            st.caption("The link holds none of your answers. The script and the saved run do.")
    else:
        st.caption("Run it in the folder that holds the data. Only samples have links.")


def _npz_bytes(bags: Bags) -> bytes:
    with TemporaryDirectory() as folder:
        write_bags(bags, path := Path(folder) / DATA_FILES[0])
        return path.read_bytes()


def _written(write: Callable[[pd.DataFrame], bytes], table: Callable[[], pd.DataFrame]) -> bytes:
    return write(table())


def _download(
    run: Run,
    label: str,
    file_name: str,
    content: Callable[[], bytes],
    kind: Literal["primary", "secondary", "tertiary"] = "secondary",
    about: str = "",
) -> None:
    """The file is made first: Streamlit drops one made on a click if the page redraws meanwhile.

    ``about`` is whatever else than the run the content depends on.
    """
    key = run.fingerprint, repr(run.recipe), slides_of(run.train, run.test)
    button = f"Prepare: {label}" if findings.is_slow(run, "export") else None
    if data := jobs.result(f"file-{label}", (key, about), lambda _: content(), button=button):
        icon = ":material/download:"
        st.download_button(label, data, file_name, on_click="ignore", type=kind, icon=icon)
