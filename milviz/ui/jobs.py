"""Results that take a while: started once, shown with progress, cancellable, then cached."""

import time
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import streamlit as st

from milviz._utils.progress import Progress
from milviz.analysis import findings
from milviz.experiment.run import Run
from milviz.ui import state
from milviz.ui.text import literal, show_error
from milviz.ui.worker import Job

T = TypeVar("T")

_PATIENCE = 0.25  # seconds; work that ends sooner never shows a progress bar


def result(
    name: str, key: Hashable, work: Callable[[Progress], T], *, button: str | None = None
) -> T | None:
    """The result of ``work`` for the inputs that ``key`` stands for, or None while there is none.

    In its place this draws the progress, the error, or the ``button`` that starts the work; without
    a button it starts by itself. A job of the same name for other inputs is cancelled.
    """
    workspace = state.workspace()
    if (done := finished(name, key)) is not None:
        return done
    job = workspace.jobs.get(name)
    if job is None or job.key != key:
        slot = st.empty()
        if button and not slot.button(button, key=f"start-{name}", type="primary"):
            return None
        slot.empty()
        job = start(name, key, work)
        job.wait(_PATIENCE)
    if (done := finished(name, key)) is not None:
        return done
    if job.error or job.is_cancelled:
        _offer_retry(name, job, work)
    else:
        watch(name)
    return None


def finding(
    run: Run,
    name: str,
    *,
    button: str | None = None,
    within: Callable[[], AbstractContextManager] = nullcontext,
) -> Any:
    """`result`, for one of a run's analyses. ``within`` sets up any workers for it."""

    def work(progress: Progress) -> Any:
        with within():
            return findings.finding(run, name, progress)

    if name not in run.findings:
        found = result(name, findings.inputs_of(run, name), work, button=button)
        if found is not None:
            run.findings[name] = found
    return run.findings.get(name)


def finished(name: str, key: Hashable) -> T | None:
    """The result if it is there already. This starts nothing and draws nothing."""
    workspace = state.workspace()
    job = workspace.jobs.get(name)
    if job and job.result is not None and not job.is_cancelled:
        workspace.cache[name, job.key] = job.result
        del workspace.jobs[name]
    return workspace.cache.get((name, key))


def start(name: str, key: Hashable, work: Callable[[Progress], object]) -> Job:
    jobs = state.workspace().jobs
    if name in jobs:
        jobs[name].cancel()
    jobs[name] = Job(key, work)
    return jobs[name]


def ensure(name: str, key: Hashable, work: Callable[[Progress], object]) -> None:
    """Start the work, unless it is done, under way, or has failed."""
    job = state.workspace().jobs.get(name)
    if finished(name, key) is None and (job is None or job.key != key or job.is_cancelled):
        start(name, key, work)


def wait(names: tuple[str, ...], seconds: float) -> None:
    """A newer run of the page ends the wait: Streamlit stops a script where it reads its state."""
    end = time.monotonic() + seconds
    for name in names:
        while (job := state.workspace().jobs.get(name)) and job.is_running:
            if time.monotonic() > end:
                return
            job.wait(0.05)


@st.fragment(run_every=0.5)
def watch(name: str) -> None:
    """A progress bar that names the step. The page redraws when the job ends."""
    job = state.workspace().jobs.get(name)
    if job is None or not job.is_running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share, literal(job.step))
        st.button("Cancel", key=f"cancel-{name}", on_click=job.cancel, type="tertiary")


def _offer_retry(name: str, job: Job, work: Callable[[Progress], object]) -> None:
    if job.error:
        show_error(job.error)
    else:
        st.caption("Cancelled.")
    if st.button("Try again", key=f"retry-{name}"):
        start(name, job.key, work)
        st.rerun()
