"""Starting, stopping and watching a sweep, or the sites."""

from collections.abc import Callable

import streamlit as st

from milviz._utils.progress import Progress
from milviz._utils.words import counted
from milviz.analysis.baselines import BASELINES
from milviz.analysis.batch import Batch, Results
from milviz.ui import charts, jobs, state, widgets
from milviz.ui.compare.shared import cluster
from milviz.ui.text import literal, show_error, show_note


def baselines_choice(name: str, default: list[str]) -> tuple[str, ...]:
    chosen = widgets.remembered(
        st.multiselect,
        "Baselines",
        f"{name}-baselines",
        default,
        options=list(BASELINES),
        format_func=lambda key: BASELINES[key].title,
        placeholder="None",
        help="Each is tuned and fitted in every run, which takes longer.",
    )
    return tuple(chosen)


def start_or_stop(name: str, batch: Batch, label: str) -> None:
    key, done = (batch.fingerprint, tuple(batch.cells)), _done(batch)
    job = state.workspace().jobs.get(name)
    if job and job.key != key:
        job.cancel()
    elif job and job.is_running:
        st.button("Stop", key=f"stop-{name}", on_click=job.cancel, help="What is done is kept.")
        return
    elif job and job.error:
        show_error(job.error)

    def work(report: Progress) -> Results:
        with cluster():
            return batch.run(done, progress=report)

    def start() -> None:
        jobs.start(name, key, work)

    if n_left := sum(cell not in done for cell in batch.cells):
        st.button(
            label if n_left == len(batch.cells) else f"Run the other {n_left:,}",
            key=f"start-{name}",
            type="primary",
            icon=":material/play_arrow:",
            on_click=start,
            help=f"{counted(n_left, 'run')}, each of which fits MIKI several times.",
        )


def results(name: str, batch: Batch, draw: Callable[[Results], None], invitation: str) -> None:
    """What is done so far, drawn again whenever a run ends."""
    job, done = state.workspace().jobs.get(name), _done(batch)
    is_running = bool(job and job.is_running)  # asked first, so that no last result is missed
    so_far = {cell: done[cell] for cell in batch.cells if cell in done}
    with st.container():
        if is_running:
            _watch(name, batch, len(so_far))
        elif not so_far:
            show_note(invitation)
    if so_far:
        draw(so_far)
        charts.csv_button(batch.table(so_far), f"{name}-runs", "Every run")


def _done(batch: Batch) -> Results:
    """The job fills this as it goes, so stopping it, or asking for more, keeps what is done."""
    return state.held("batches").setdefault(batch.fingerprint, {})


@st.fragment(run_every=1.5)
def _watch(name: str, batch: Batch, n_shown: int) -> None:
    job, done = state.workspace().jobs.get(name), _done(batch)
    if job is None or not job.is_running or sum(cell in done for cell in batch.cells) > n_shown:
        st.rerun()
    st.progress(job.share, literal(job.step))
