"""Running MIKI from any page, and telling when its result is stale."""

from collections.abc import Hashable

import streamlit as st

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz.experiment.run import Run
from milviz.ui import jobs, state
from milviz.ui.text import literal, show_error

JOB = "miki"


def inputs() -> Hashable:
    return state.split_key(), tuple(sorted(state.workspace().setup.settings.items()))


def is_stale() -> bool:
    workspace = state.workspace()
    return workspace.run is not None and workspace.run_inputs != inputs()


def start() -> None:
    """Fit MIKI on the current data and settings, in the background."""
    dataset, setup = state.workspace().dataset, state.workspace().setup
    try:
        split = state.split()
    except InputError:
        split = None  # the job meets the same error, and the page shows it

    def work(progress: Progress) -> Run:
        return Run.fit(dataset, setup, split, progress)

    jobs.start(JOB, inputs(), work)


def collect() -> None:
    """Make a finished fit the current result."""
    workspace = state.workspace()
    job = workspace.jobs.get(JOB)
    if job and job.result is not None and not job.is_cancelled:
        workspace.run, workspace.run_inputs = job.result, job.key
    if job and (job.result is not None or job.is_cancelled):
        del workspace.jobs[JOB]


def run_button(key: str, label: str = "Run MIKI") -> bool:
    return st.button(
        label,
        key=f"run-{key}",
        on_click=start,
        type="primary",
        icon=":material/play_arrow:",
    )


def current_run() -> Run | None:
    """The last result, if any, under its progress bar, error or mark of staleness."""
    workspace = state.workspace()
    if job := workspace.jobs.get(JOB):
        job.wait(0.25 if workspace.run else 1.5)  # with nothing to show yet, a quick fit is awaited
    collect()
    job = workspace.jobs.get(JOB)
    with st.container():
        if job and not job.error:
            jobs.watch(JOB)
        elif job and job.error and job.key == inputs():
            show_error(job.error)
        elif workspace.run is None:
            st.info("There is no result yet. Run MIKI to get one.")
            run_button("first")
        if is_stale() and workspace.run:
            _mark_stale(workspace.run, can_run=job is None or bool(job.error))
    return workspace.run


def run_or_stop() -> Run:
    run = current_run()
    if run is None:
        st.stop()
    return run


def _mark_stale(run: Run, can_run: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(
            f"Stale: this result is from **{literal(run.dataset.name)}**, before the data, "
            "shift or settings changed.",
            icon=":material/history:",
        )
        if can_run:
            run_button("stale", "Run again")
