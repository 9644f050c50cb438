"""Cutting a continuous outcome into two classes, for all that needs them."""

import math
from dataclasses import replace

import numpy as np
import streamlit as st

from milviz.data.labels import outcomes_of
from milviz.data.outcomes import SIGNS, Cut
from milviz.experiment import design
from milviz.figures.outcomes import cut_histogram
from milviz.ui import charts, state, widgets
from milviz.ui.text import literal, show_note

_VALUE, _CLASSES = "The value", "Two classes"


def choice() -> None:
    widgets.kept(
        st.selectbox,
        "Predict",
        "outcome-kind",
        _CLASSES if state.workspace().setup.positive else _VALUE,
        lambda new: _cut_at(_usual_cut() if new == _CLASSES else None),
        options=[_VALUE, _CLASSES],
        help="MIKI and the shift test need two classes: the bags above a value, and those below.",
    )


def slider() -> None:
    """Under the histogram, while the outcome is cut."""
    dataset, setup = state.workspace().dataset, state.workspace().setup
    if (cut := design.cut_of(dataset, setup)) is None:
        return
    values, step = outcomes_of(dataset.labelled), _step()
    ends = min(cut.value, step * math.floor(values.min() / step)), max(cut.value, values.max())
    picture, controls = st.columns([3, 1], gap="medium", vertical_alignment="bottom")

    def move(value: float) -> None:
        _cut_at(replace(cut, value=float(f"{value:.12g}")))

    with picture:
        charts.show(cut_histogram(dataset.labelled, cut), "cut")
        look = {"min_value": float(ends[0]), "max_value": float(ends[1]), "step": step}
        about = "Choose it before you look at any result, or the figures will flatter."
        widgets.kept(st.slider, "Cut at", "cut", cut.value, move, format="%g", help=about, **look)
    with controls:
        widgets.kept(
            st.segmented_control,
            "A positive bag is",
            "cut-sign",
            cut.sign,
            lambda sign: _cut_at(replace(cut, sign=sign)),
            options=list(SIGNS),
            format_func=literal,
            required=True,
            help="Positive bags are those that hold key instances.",
        )
        about = "For a value between the slider's steps."
        bounds = float(ends[0]), float(ends[1])
        widgets.number(
            "Exactly", "cut-exactly", cut.value, move, bounds=bounds, step=step, help=about
        )


def offer(what: str) -> bool:
    """Whether the outcome is uncut. Then it says that ``what`` needs a cut, and offers one."""
    outcome = design.predicted_outcome(state.workspace().dataset, state.workspace().setup)
    if outcome:
        show_note(f"{what} needs two classes, and “{outcome}” is a number. Cut it in two to go on.")
        if st.button("Cut the outcome", type="primary", icon=":material/content_cut:"):
            _cut_at(_usual_cut())
            st.switch_page("pages/bags.py")
    return bool(outcome)


def _step() -> float:
    """A round one, of which the outcome's range has some hundreds."""
    return 10.0 ** math.floor(
        math.log10(np.ptp(outcomes_of(state.workspace().dataset.labelled))) - 2
    )


def _usual_cut() -> Cut:
    """At a round value near the training bags' median, with bags on both sides."""
    values, step = outcomes_of(state.workspace().dataset.labelled), _step()
    middle = float(np.median(values))
    rounded = float(f"{step * round(middle / step):.12g}")
    value = rounded if abs(rounded - middle) < 0.1 * abs(middle - values.min()) else middle
    return Cut("≥" if value > values.min() else ">", min(value, float(values.max())))


def _cut_at(cut: Cut | None) -> None:
    """The method follows where the user has not chosen one. Other bags have other sub-concepts."""
    dataset, before = state.workspace().dataset, state.workspace().setup
    setup = replace(before, positive=(str(cut),) if cut else ())
    design.positive_classes(dataset, setup)  # it refuses a cut with all bags on one side
    if before.method == design.usual_method(dataset, before.positive):
        setup = setup.with_method(design.usual_method(dataset, setup.positive))
    setup = replace(setup, shift=replace(setup.shift, train_mix=None, test_mix=None))
    state.choose(**vars(setup.applied_to(dataset)))
