"""Starting, stopping and watching a sweep, or the sites."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import streamlit as st

from milviz._utils.progress import Progress
from milviz._utils.words import counted
from milviz.analysis.baselines import BASELINES
from milviz.analysis.batch import WITHOUT_ANSWERS, Batch, Results
from milviz.analysis.verdict import in_words
from milviz.export import first_batches
from milviz.ui import charts, jobs, running, state, widgets
from milviz.ui.compare.shared import cluster
from milviz.ui.text import literal, show_error, show_note, show_warning

B = TypeVar("B", bound=Batch)


def baselines_choice(name: str, default: list[str]) -> tuple[str, ...]:
    offered = {key: each for key, each in running.offered_methods().items() if key in BASELINES}
    chosen = widgets.remembered(
        st.multiselect,
        "Baselines",
        f"{name}-baselines",
        [key for key in default if key in offered],
        options=list(offered),
        format_func=lambda key: offered[key].title,
        placeholder="None",
        help="Each is tuned and fitted in every run, which takes longer.",
    )
    return tuple(chosen)


def start_or_stop(name: str, batch: Batch, label: str) -> None:
    """Other values, seeds or baselines leave the job running, since its results still count."""
    key, done = batch.fingerprint, _done(batch)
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

    if missing := batch.missing(done):
        if lacking := _lacking(batch, done):
            label = f"Add {counted(len(lacking), 'baseline' if batch.FORMS else 'method')}"
        if 0 < (n_new := sum(cell not in done for cell in missing)) < len(batch.cells):
            label = f"Run the other {n_new:,}"
        st.button(
            label,
            key=f"start-{name}",
            type="primary",
            icon=":material/play_arrow:",
            on_click=start,
            help=f"{counted(len(missing), 'run')}. Nothing that is done is fitted again.",
        )


def results(
    name: str,
    batch: B,
    draw: Callable[[B, Results], None],
    invitation: str,
    *,
    offers_runs: bool = True,
) -> None:
    """What is done so far, drawn again whenever a run ends."""
    job = state.workspace().jobs.get(name)
    is_running = bool(job and job.is_running)  # asked first, so that no last result is missed
    done, earlier = _done(batch).copy(), _earlier(batch)
    is_begun = any(cell in done for cell in batch.cells)
    with st.container():
        if state.recipe().teaching:
            st.caption(f":material/school: {WITHOUT_ANSWERS}")
        if is_running:
            _watch(name, batch, done)
        if earlier and (not is_begun or st.toggle("Show an earlier version's", key=f"old-{name}")):
            batch, done = earlier
            show_warning(
                "These results are from an earlier version of milviz, whose figures may differ. "
                "A new run starts afresh, and keeps them apart."
            )
        elif not is_begun:
            if not is_running:
                show_note(invitation)
            return
        if lacking := _lacking(batch, done):
            st.caption(f"Not shown, since some runs lack it: {in_words(lacking)}.")
    draw(shown := batch.as_far_as(done), done)
    if offers_runs:
        charts.csv_button(shown.table(done), f"{name}-runs", "Every run")


def _lacking(batch: Batch, done: Results) -> list[str]:
    shown = batch.as_far_as(done).titles
    return [title for key, title in batch.titles.items() if key not in shown]


def _editions(batch: Batch) -> dict[str, Results]:
    return state.held("finished runs").setdefault(batch.subject, {})


def _done(batch: Batch) -> Results:
    """The job fills this as it goes, so stopping it, or asking for more, keeps what is done."""
    return _editions(batch).setdefault(batch.edition, {})


def _earlier(batch: B) -> tuple[B, Results] | None:
    """The last results that other code gave for some of the same cells."""
    first = state.cached(
        ("first release", batch.subject), lambda: first_batches.of(batch, state.held("batches"))
    )
    for edition, done in reversed(({first_batches.EDITION: first} | _editions(batch)).items()):
        if edition != batch.edition and any(cell in done for cell in batch.cells):
            return replace(batch, edition=edition), done
    return None


@st.fragment(run_every=1.5)
def _watch(name: str, batch: Batch, shown: Results) -> None:
    job = state.workspace().jobs.get(name)
    if job is None or not job.is_running or batch.missing(_done(batch)) != batch.missing(shown):
        st.rerun()
    st.progress(job.share, literal(job.step))
