"""Running the chosen method from any page, and telling when its result is stale."""

from dataclasses import replace

import streamlit as st

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz._utils.words import counted
from milviz.analysis import findings, learning
from milviz.analysis.chance import Chance
from milviz.experiment import design
from milviz.experiment.design import Setup
from milviz.experiment.kinds import fitted_run
from milviz.experiment.run import Run
from milviz.models.methods import GIVEN, OF_RUNS, REGRESSORS, SHARED_SETTINGS, Listed
from milviz.ui import class_view, jobs, state, widgets
from milviz.ui.state import Workspace
from milviz.ui.text import literal, show_error, show_note, show_warning
from milviz.ui.worker import Job

JOB = "miki"
_WAITING = "settings of methods"


def is_stale() -> bool:
    run = state.workspace().run
    return run is not None and run.recipe != state.recipe()


def under(method: str, setup: Setup) -> Setup:
    """With that method, and its own settings as the user last left them."""
    if method == setup.method:
        return setup
    other = setup.with_method(method)
    return replace(other, settings=state.held_with_data(_WAITING).get(method, {}) | other.settings)


def choose_method(method: str) -> None:
    """Each method's own settings wait for its return."""
    setup = state.workspace().setup
    if method != setup.method and method in offered_methods():
        own = {k: v for k, v in setup.settings.items() if k not in SHARED_SETTINGS}
        state.held_with_data(_WAITING)[setup.method] = own
        state.choose(method=method, settings=under(method, setup).settings)


def offered_methods() -> dict[str, Listed]:
    workspace = state.workspace()
    return REGRESSORS if design.predicted_outcome(workspace.dataset, workspace.setup) else OF_RUNS


def method_choice() -> None:
    offered = offered_methods()
    widgets.kept(
        st.selectbox,
        "Method",
        "method",
        state.workspace().setup.method,
        choose_method,
        options=[key for key in offered if key != GIVEN or state.workspace().setup.scores],
        format_func=lambda key: offered[key].title,
        help="  \n".join(f"**{each.title}.** {each.description}" for each in offered.values()),
    )


def start(method: str | None = None) -> None:
    """Fit a method, by default the chosen one, on the current data, in the background."""
    choose_method(method or state.workspace().setup.method)
    dataset, setup = state.workspace().dataset, state.workspace().setup
    earlier = latest(state.workspace())
    try:
        split = state.split()
    except InputError:
        split = None  # the job meets the same error, and the page shows it

    def work(progress: Progress) -> Run:
        run = fitted_run(dataset, setup, split, progress)
        learning.follow(earlier, run)
        return run

    jobs.start(JOB, state.recipe(), work)


def drop_outdated_fit() -> None:
    """Of answers that the user has just taken back."""
    job = state.workspace().jobs.get(JOB)
    if job and job.key != state.recipe():
        job.cancel()


def is_fitting(workspace: Workspace) -> bool:
    return (job := workspace.jobs.get(JOB)) is not None and job.is_running


def latest(workspace: Workspace) -> Run | None:
    """The last result, also where no page has collected it yet."""
    job = workspace.jobs.get(JOB)
    return job.result if job and job.result and not job.is_cancelled else workspace.run


def collect() -> None:
    """Make a finished fit the current result."""
    workspace = state.workspace()
    if (run := latest(workspace)) is not workspace.run:
        workspace.run = run
        del workspace.jobs[JOB]


def run_button(key: str, label: str = "", method: str | None = None) -> bool:
    return st.button(
        label
        or f"Run {(OF_RUNS | offered_methods())[method or state.workspace().setup.method].title}",
        key=f"run-{key}",
        on_click=start,
        args=(method,),
        type="primary",
        icon=":material/play_arrow:",
    )


def current_run(*, is_shown: bool = True) -> Run | None:
    """The last result, if any, under what made it, and any progress, error or mark of staleness.

    Of several classes it gives the class in view, whose ``whole`` is the run.
    Where it is not shown, its caption would seem to be of something else, and is left out.
    """
    workspace = state.workspace()
    if job := workspace.jobs.get(JOB):
        job.wait(0.25 if workspace.run else 1.5)  # with nothing to show yet, a quick fit is awaited
    collect()
    job, run = workspace.jobs.get(JOB), workspace.run
    is_busy = job is not None and not (job.is_cancelled or job.error)
    with st.container(gap="xsmall"):
        if is_busy:
            jobs.watch(JOB)
        elif job and job.key == state.recipe():
            _say_why_none(job)
        elif run is None and is_shown:
            st.info("There is no result yet. Run a method to get one.")
            run_button("first")
        if run and is_shown:
            if is_stale():
                _mark_stale(run, can_run=not is_busy and not (job and job.key == state.recipe()))
            st.caption(f"From {literal(run.recipe.caption)}")
            _about_answers(run)
            against_chance(run)
    workspace.shown = run
    return run and class_view.view_of(run)


def run_or_stop() -> Run:
    run = current_run()
    if run is None:
        st.stop()
    return run


def against_chance(run: Run) -> None:
    """Above everything else of the result, since without it keys and weights mean nothing."""
    button = "Check it against chance" if findings.is_slow(run, "chance") else None
    check = jobs.finding(run, "chance", button=button)
    if check and not check.is_chance and class_view.is_shown():  # one class may fail alone
        view = class_view.view_of(run)
        check = view.findings.setdefault("chance", check if view is run else Chance.of(view))
    if check and check.is_chance:
        show_warning(check.sentence)


def _about_answers(run: Run) -> None:
    if learning.is_wanted(run):
        is_slow = findings.is_slow(run, learning.FINDING)
        jobs.finding(run, learning.FINDING, button="Compare with no answers" if is_slow else None)
    if left_out := learning.left_out_sentence(run):
        st.caption(f":material/school: {literal(left_out)}")
    if notes := run.answer_notes:
        more = f" The Teach page has {counted(len(notes) - 1, 'more note')}." * (len(notes) > 1)
        show_warning(notes[0] + more)


def _say_why_none(job: Job) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.error:
            show_error(job.error)
        else:
            earlier = " The result below is an earlier one." * (state.workspace().run is not None)
            show_note(f"The run was cancelled.{earlier}")
        run_button("stale", "Run again")


def _mark_stale(run: Run, can_run: bool) -> None:
    changes = run.recipe.changes_to(state.recipe())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(
            f"Stale. Since this result, {literal('; '.join(changes))}.", icon=":material/history:"
        )
        if can_run:
            run_button("stale", "Run again")
