"""The playground: the shift's controls, and the pictures that follow them, on one screen."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from milviz import figures
from milviz._utils.errors import InputError
from milviz.analysis import playground, summary, verdict
from milviz.analysis.comparison import Comparison
from milviz.analysis.playground import PRESET_SAMPLE, PRESETS, Visit
from milviz.data.split import Shift, Split
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.kinds import fitted_run
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run
from milviz.export.store import digest
from milviz.figures.playground import visited_curve
from milviz.samples.generator import POSITIVE_SHARE
from milviz.ui import (
    charts,
    class_view,
    filtering,
    jobs,
    maps,
    picking,
    running,
    shifting,
    state,
    widgets,
)
from milviz.ui.text import answer, literal, show_error, show_note, show_warning

_FIT, _UNADAPTED = "playground", "without adaptation"  # jobs
_HEIGHT = 315
_PATIENCE = 20.0  # seconds, after which a progress bar takes the pictures' place
_BEAT = 1.4  # seconds a round, in play
_MOST_VISITS, _MOST_CURVES = 200, 10
_RESULT = "Result"
_NOT_DEFAULT = "A preset is named for MIKI's default settings, which you have changed."


def page() -> None:
    st.html(Path(__file__).with_name("playground.css"))
    _presets()
    _controls()
    workspace, notice = state.workspace(), st.empty()
    if st.session_state.get("playground-drawn") != _recipe():
        # The last pictures are hidden for as long as this stands: see playground.css.
        notice.html('<div class="milviz-fitting">Fitting MIKI…</div>')
    with st.container(key="playground-result", gap="xsmall"):
        try:
            split = state.split()
            outcome = _outcome(split) if _is_asked_for() else None
        except InputError as error:
            outcome = None
            show_error(error)
        if outcome:
            workspace.shown = outcome[0]
            _result(*outcome)
    st.session_state["playground-drawn"] = _recipe()
    notice.empty()
    if outcome:
        _hide_when_dragged(outcome[0].setup.shift)
        _play_on(class_view.view_of(outcome[0]))


def _hide_when_dragged(shift: Shift) -> None:
    """The browser itself holds the sliders against the result, however slow the server is."""
    elsewhere = []
    for name in _dragged():
        value = _training_share() if getattr(shift, name) is None else getattr(shift, name)
        stops = (f'[value="{stop / 20:g}"]' for stop in range(21) if abs(stop - 20 * value) > 0.51)
        elsewhere.append(f'[class*="st-key-slider-{name}-"] :is({", ".join(stops)})')
    hidden = "--milviz-result: 0; --milviz-pointer: none;"
    st.html(f"<style>.stMain:has({', '.join(elsewhere)}) {{ {hidden} }}</style>")


def _presets() -> None:
    def load(shift: Shift) -> None:
        setup = state.same_method(shift)
        state.load(Dataset.from_sample(PRESET_SAMPLE))
        state.choose(**vars(setup) | {"answers": state.workspace().setup.answers})

    with st.container(key="playground-presets", horizontal=True, gap="xsmall"):
        for name, (shift, _) in PRESETS.items():  # a tooltip would cover the controls
            kind: Any = "primary" if name == _preset() else "secondary"
            st.button(name, on_click=load, args=(shift,), type=kind)


def _preset() -> str | None:
    now = state.workspace().dataset.sample, state.workspace().setup.shift
    found = (name for name, (shift, _) in PRESETS.items() if now == (PRESET_SAMPLE, shift))
    return next(found, None)


def _dragged() -> tuple[str, ...]:
    dataset, setup = state.workspace().dataset, state.workspace().setup
    if dataset.world:
        return "strength", "drift", "background", "test_positive_share"
    has_share = not design.predicts_all(dataset, setup) or dataset.background is not None
    names = "strength", *["test_positive_share"] * has_share, "test_share"
    return names * design.needs_splitting(dataset, setup)


def _training_share() -> float:
    dataset = state.workspace().dataset
    if dataset.world:
        return POSITIVE_SHARE
    labels = np.asarray(dataset.labelled.labels)
    keyed = state.positive_classes() or [c for c in state.classes() if c != dataset.background]
    return round(float(np.isin(labels, keyed).mean()), 2)


def _controls() -> None:
    names, is_sample = _dragged(), state.workspace().dataset.world is not None
    with st.container(key="playground-controls"):
        *cells, last = st.columns([3, 3.4, 4.5, 5.2, 2.3], vertical_alignment="center")
    if not is_sample:
        with cells.pop(0):
            shifting.basis_choice()
    if not names:
        cells[0].caption("These sides are fixed. Split by sub-concepts to drag a shift.")
        return
    for cell, name in zip(cells, names, strict=False):
        with cell:
            shifting.slider(name, unset=_training_share())
    with last, st.popover("More"):
        shifting.mixes()
        for name in ("train_keys", "test_keys") * is_sample:
            shifting.slider(name)
        shifting.concepts_and_seed()


def _setup() -> Setup:
    return running.under("MIKI", state.workspace().setup)


def _recipe() -> Recipe:
    return Recipe.of(state.workspace().dataset, _setup())


def _job() -> str:
    """The other pages share the fit, unless the user has chosen another method for them."""
    return running.JOB if state.workspace().setup.method == "MIKI" else _FIT


def _fitted() -> Run | None:
    running.collect()
    run = state.workspace().run
    return run if run and run.recipe == _recipe() else jobs.finished(_FIT, _recipe())


def _is_asked_for() -> bool:
    """On large data, a fit waits for a click."""
    job = state.workspace().jobs.get(_job())
    is_begun = job is not None and job.key == _recipe() and not job.is_cancelled
    if is_begun or _fitted() or playground.is_quick(state.workspace().dataset):
        return True
    show_note("This data is large, so MIKI waits for a click. Set the shift, and then run it.")
    icon = ":material/play_arrow:"
    st.button("Run MIKI", key="run-playground", on_click=_start, type="primary", icon=icon)
    return False


def _start() -> None:
    fit = partial(fitted_run, state.workspace().dataset, _setup(), state.split())
    jobs.start(_job(), _recipe(), fit)


def _outcome(split: Split) -> tuple[Run, Comparison] | None:
    """The result under the current settings, and never another; or else its progress or error."""
    workspace, setup = state.workspace(), _setup()
    _end_other_work()
    if not _fitted() and _job() not in workspace.jobs:
        _start()
    key = split.train.fingerprint, repr(state.positive_classes()), repr(setup.settings)
    work = partial(playground.fit_unadapted, workspace.dataset, setup, split)
    if playground.is_quick(workspace.dataset):
        jobs.ensure(_UNADAPTED, key, work)
        jobs.wait((_job(), _UNADAPTED), _PATIENCE)
    if (run := _fitted()) is None:
        if error := workspace.jobs[_job()].error:
            raise InputError(error)
        jobs.watch(_job())
        return None
    workspace.cache[_FIT, run.recipe] = run
    if _job() == running.JOB:
        workspace.run = run
    if (model := jobs.result(_UNADAPTED, key, work)) is None:
        return None
    return run, state.cached(("compared", run.fingerprint), lambda: playground.compared(run, model))


def _end_other_work() -> None:
    """The last drag wins."""
    workspace = state.workspace()
    old = workspace.run.fingerprint if workspace.run and running.is_stale() else None
    for name, job in list(workspace.jobs.items()):
        if job.key == old or (name == _job() and (job.key != _recipe() or job.is_cancelled)):
            workspace.jobs.pop(name).cancel()


def _result(run: Run, comparison: Comparison) -> None:
    number, in_view = _replay()["round"], class_view.view_of(run)
    with st.container(key="playground-answer", gap="xsmall"):
        if (found := verdict.verdict(comparison)) == verdict.CHANCE:
            if number:
                show_warning(playground.sentence(comparison))
        elif found == verdict.CANNOT_TELL or "chance" in run.findings:
            running.against_chance(run)  # five fits, which test labels otherwise spare
        if number:
            answer(summary.round_sentence(in_view, number))
        elif found in (verdict.CHANCE, verdict.CANNOT_TELL):
            answer(playground.sentence(comparison))
        else:
            with st.container(horizontal=True, vertical_alignment="center"):
                line = st.empty()
                ablation = jobs.finding(run, "ablation", button="Is that a clear difference?")
                with line:
                    answer(playground.sentence(comparison, ablation))
    left, middle, right = st.columns([8, 5, 5.5])
    with left:
        large = in_view.prototype_rows if number is None else in_view.round(number).candidates
        view = maps.view(in_view.split, always=large)
        figure = filtering.draw(
            figures.positiveness_map, in_view, view=view, round_number=number, height=_HEIGHT
        )
        maps.show(figure, view, "playground-map")
    with middle:
        kind = "bag" if number is None else "instance"
        figure = filtering.draw(
            figures.weight_histogram, in_view, kind=kind, round_number=number, height=_HEIGHT
        )
        charts.show(figure, "playground-weights")
    with right:
        if comparison.metrics and _dragged():
            visits, varied = _visited(playground.visit_of(run, comparison))
            figure = visited_curve(visits, varied, unset=_training_share(), height=_HEIGHT)
            charts.show(figure, "playground-curve")
        else:
            picking.show(
                filtering.draw(figures.bag_scores, run, height=_HEIGHT),
                "playground-scores",
                run.split,
            )
    rounds, notes = st.columns([4, 7])
    with rounds:
        _round_controls(in_view, number)
    with notes, st.container(key="playground-notes", gap=None):
        if preset := _preset():
            st.markdown(_NOT_DEFAULT if run.setup.settings else PRESETS[preset][1])
        st.caption(f"From {literal(run.caption)}")
        for warning in summary.weight_warnings(in_view):
            st.markdown(f":orange[:material/warning: {literal(warning)}]")
    picking.selection_line(run.split)


def _visited(now: Visit) -> tuple[list[Visit], str]:
    """The visits under this data and these settings of MIKI, and the control dragged last."""
    workspace, curves = state.workspace(), state.held("visits")
    sides = design.split_key(workspace.dataset, replace(workspace.setup, shift=Shift()))
    key = digest((sides, repr(list(_recipe().settings))))
    earlier, varied = curves.pop(key, ([], "strength"))
    if earlier and earlier[-1][0] != now.shift:
        is_varied = partial(playground.differ_only_in, one=earlier[-1][0], other=now.shift)
        varied = next(filter(is_varied, _dragged()), "strength")
    visits = [*(visit for visit in earlier if visit[0] != now.shift), tuple(now)][-_MOST_VISITS:]
    curves[key] = visits, varied
    for old in list(curves)[:-_MOST_CURVES]:
        del curves[old]
    return [Visit(*visit) for visit in visits], varied


def _replay() -> dict:
    """The round that is shown, and whether the next follows. Another result begins at its end."""
    replay = st.session_state.setdefault("replay", {})
    if replay.get("of") != _recipe():
        replay.update(of=_recipe(), round=None, plays=False)
    return replay


def _round_controls(run: Run, number: int | None) -> None:
    replay = _replay()
    with st.container(horizontal=True, vertical_alignment="center"):
        plays = replay["plays"]
        st.button(
            "Pause" if plays else "Play the rounds",
            key="playground-pause" if plays else "playground-play",  # a late pause must not play
            icon=":material/pause:" if plays else ":material/play_arrow:",
            on_click=lambda: replay.update(plays=not plays, round=number or 1),
            width=160,
        )
        widgets.kept(
            st.segmented_control,
            "Round",
            "playground-round",
            number or _RESULT,
            lambda new: replay.update(plays=False, round=None if new == _RESULT else new),
            options=[*range(1, len(run.rounds) + 1), _RESULT],
            required=True,
            label_visibility="collapsed",
            help="Replays the fit. Nothing is fitted again.",
        )


def _play_on(run: Run) -> None:
    if (replay := _replay())["plays"]:
        number = replay["round"]
        time.sleep(_BEAT)
        if _replay()["plays"]:  # Streamlit ends the script here if the user has acted meanwhile
            is_last = number == len(run.rounds)
            replay.update(plays=not is_last, round=None if is_last else number + 1)
            st.rerun()
