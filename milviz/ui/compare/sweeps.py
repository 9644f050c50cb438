"""When does MIKI help?"""

import streamlit as st

from milviz._utils.cluster import workers
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz.analysis.curves import FLATTERY, Curves
from milviz.analysis.metrics import METRICS
from milviz.analysis.sweep import (
    STRENGTH,
    USUAL_VALUES,
    Results,
    Sweep,
    parse_values,
    planned,
    run_sweep,
    values_text,
)
from milviz.analysis.sweep_file import results_table
from milviz.experiment import design
from milviz.experiment.run import Run
from milviz.figures.compare.sweep_curves import sweep_curves
from milviz.ui import charts, jobs, state
from milviz.ui.compare.shared import metric_choice, scheduler
from milviz.ui.text import answer, literal, show_error, show_note, show_warning

JOB = "sweep"


def sweep_panel(run: Run) -> None:
    if run.split.test.labels is None:
        show_note(
            "A sweep measures accuracy, so it needs test labels. Give the test bags labels, or let "
            "the Shift page split your training bags."
        )
        return
    controls, results = st.columns([1, 3], gap="medium")
    try:
        with controls:
            sweep = _chosen_sweep(run)
    except InputError as error:
        with results:
            show_error(error)
        return
    # The job fills this as it goes, so stopping it, or asking for more, keeps what is done.
    done: Results = state.cached(("sweep results", sweep.fingerprint), dict)
    with controls:
        is_running = _start_or_stop(sweep, done)
        if sweep.varied == STRENGTH:
            st.caption(FLATTERY)
    with results:
        st.fragment(_results, run_every=1.5 if is_running else None)(sweep, done, is_running)


def _chosen_sweep(run: Run) -> Sweep:
    can_shift = bool(run.dataset.world) or design.needs_splitting(run.dataset, run.setup)
    varied = st.selectbox(
        "Vary",
        [name for name in USUAL_VALUES if can_shift or name != STRENGTH],
        format_func=lambda name: "strength of the shift" if name == STRENGTH else name,
        key=f"sweep-varied-{can_shift}",
        persist_state="session",
        help="The shift's strength, or one of MIKI's settings. All else stays as in this run.",
    )
    values = st.text_input(
        "Values",
        values_text(USUAL_VALUES[varied]),
        key=f"sweep-values-{varied}",
        persist_state="session",
        help="The values to try, separated by commas.",
    )
    n_repeats = st.number_input(
        "Seeds",
        min_value=1,
        max_value=100,
        value=5,
        key="sweep-seeds",
        persist_state="session",
        help="Each value is run once with each seed. More seeds narrow the bands.",
    )
    return Sweep(run.dataset, run.setup, varied, parse_values(values), n_repeats)


def _start_or_stop(sweep: Sweep, done: Results) -> bool:
    """Draw the button that fits the moment, and say whether the sweep is running."""
    key = sweep.fingerprint, tuple(sweep.cells)
    job = state.workspace().jobs.get(JOB)
    if job and job.key != key:
        job.cancel()
    elif job and job.is_running:
        st.button("Stop", key="stop-sweep", on_click=job.cancel, help="What is done is kept.")
        return True
    elif job and job.error:
        show_error(job.error)

    def work(report: Progress) -> Results:
        with workers(scheduler()):
            return run_sweep(sweep, done, progress=report)

    def start() -> None:
        jobs.start(JOB, key, work)

    if n_left := sum(cell not in done for cell in sweep.cells):
        st.button(
            "Run the sweep" if n_left == len(sweep.cells) else f"Run the other {n_left:,}",
            key="start-sweep",
            type="primary",
            icon=":material/play_arrow:",
            on_click=start,
            help=f"{n_left:,} runs, each of which fits MIKI three ways.",
        )
    return False


def _results(sweep: Sweep, done: Results, was_running: bool) -> None:
    if was_running:
        job = state.workspace().jobs.get(JOB)
        if job is None or not job.is_running:
            st.rerun()
        st.progress(job.share, literal(job.step))
    results = planned(sweep, done)
    if not results:
        if not was_running:
            show_note(
                "A sweep fits MIKI again and again, with and without adaptation, to find where it "
                "helps. Choose what to vary, and run it: the curves grow as it goes."
            )
        return
    above = st.container()
    curves = Curves.of(sweep, results, metric_choice(METRICS, METRICS[0], "sweep"))
    with above:
        answer(curves.sentence)
        if sweep.varied != STRENGTH:
            show_warning(FLATTERY)
        if curves.values:
            charts.show(sweep_curves(curves), "sweep")
    if curves.caveat:
        st.caption(curves.caveat)
    charts.table(curves.table(), "sweep-means")
    charts.csv_button(results_table(sweep, results), "sweep-runs", "Every run")
