"""The Shift page's panels."""

import numpy as np
import streamlit as st

from milviz._utils.arrays import Array
from milviz.experiment import design
from milviz.experiment.concepts import MAX_CONCEPTS, splitting_columns
from milviz.experiment.splitting import default_mixes
from milviz.samples.generator import TEST_MIX, TRAIN_MIX
from milviz.ui import state, widgets
from milviz.ui.shift_preview import preview
from milviz.ui.text import literal, plain_errors

_OWN, _FOUND = "Keep my own split", "Sub-concepts found among the positive bags"


def make_panel() -> None:
    dataset, setup = state.workspace().dataset, state.workspace().setup
    left, right = st.columns([1, 2], gap="large")
    with left, plain_errors():
        if dataset.world is None:
            _basis_choice()
        if dataset.world or design.needs_splitting(dataset, setup):
            _controls()
    with right, plain_errors():
        preview(state.split())


def _basis_choice() -> None:
    dataset, setup = state.workspace().dataset, state.workspace().setup
    columns = {f"Column {name}": name for name in splitting_columns(dataset.labelled)}
    current = next((text for text, name in columns.items() if name == setup.shift.by), _FOUND)

    def store(basis: str) -> None:
        state.choose(own_split=basis == _OWN)
        state.change_shift(by=columns.get(basis), train_mix=None, test_mix=None)

    widgets.kept(
        st.selectbox,
        "Split by",
        "shift-basis",
        current if design.needs_splitting(dataset, setup) else _OWN,
        store,
        options=[*[_OWN] * dataset.has_own_split, _FOUND, *columns],
        help="What the sub-concepts are. To split by a column of yours, give it the role of "
        "display or categorical on the Bags page. Of your own split, only the training side is "
        "split again.",
    )


def _controls() -> None:
    world = state.workspace().dataset.world
    widgets.shift_setting(
        st.slider,
        "Shift strength",
        "strength",
        min_value=0.0,
        max_value=1.0,
        step=0.05,
        help="0 is no shift at all. 1 applies the mixes, and everything else below, in full.",
    )
    if world:
        _mixes(world.concepts, np.array([TRAIN_MIX, TEST_MIX]))
        with st.expander("Drift, keys per bag, background"):
            _sample_controls()
    else:
        with plain_errors():
            names, concepts = state.sub_concepts()
            counts = np.bincount(concepts + 1)[1:].astype(float)
            share = state.workspace().setup.shift.test_share
            _mixes(names, 100 * np.array(default_mixes(counts, share)))
    with st.expander("Class balance, sizes and seed"):
        _expert_controls(is_sample=world is not None)


def _mixes(names: tuple[str, ...], defaults: Array) -> None:
    shift = state.workspace().setup.shift
    st.markdown(
        "Mix of key sub-concepts, %",
        help="Each side's shares are scaled to sum to 100. A training share of 0 makes a "
        "sub-concept that training never sees.",
    )
    mixes = {
        field: np.array(mix if mix is not None and len(mix) == len(names) else default, dtype=float)
        for field, mix, default in zip(
            ("train_mix", "test_mix"), (shift.train_mix, shift.test_mix), defaults, strict=True
        )
    }
    with st.container(gap="xxsmall"):
        for column, heading in zip(st.columns(3)[1:], ("training", "test"), strict=True):
            column.caption(heading)
        for concept, name in enumerate(names):
            label, *cells = st.columns(3, vertical_alignment="center")
            label.markdown(literal(name))
            for cell, (field, mix) in zip(cells, mixes.items(), strict=True):
                with cell:
                    _share_input(field, mix, concept, name)


def _share_input(field: str, mix: Array, concept: int, name: str) -> None:
    def store(share: int) -> None:
        changed = np.where(np.arange(len(mix)) == concept, share, mix)
        state.change_shift(**{field: tuple(changed.round(2))})

    widgets.kept(
        st.number_input,
        f"{literal(name)} in {'training' if field == 'train_mix' else 'test'}",
        f"{field}-{concept}",
        max(0, round(mix[concept])),
        store,
        min_value=0,
        step=5,
        label_visibility="collapsed",
        help="This sub-concept's share of the positive bags.",
    )


def _sample_controls() -> None:
    for name, label, help_line in (
        ("drift", "Drift of the keys", "How far the features of the test keys move."),
        ("background", "Shift of the background", "How much the mix of other instances changes."),
    ):
        widgets.shift_setting(
            st.slider, label, name, min_value=0.0, max_value=1.0, step=0.05, help=help_line
        )
    for name, side in (("train_keys", "training"), ("test_keys", "test")):
        widgets.shift_setting(
            st.slider,
            f"Most keys in a {side} bag",
            name,
            min_value=1,
            max_value=max(4, getattr(state.workspace().setup.shift, name)),
            help="A positive bag has from one key to this many.",
        )


def _expert_controls(*, is_sample: bool) -> None:
    shift = state.workspace().setup.shift
    share = {"min_value": 0.0, "max_value": 1.0, "step": 0.05}
    widgets.shift_setting(
        st.number_input,
        "Share of positive test bags",
        "test_positive_share",
        value=None,
        placeholder="as in training",
        help="Leave it empty to keep the class balance the same on both sides.",
        **share,
    )
    if not is_sample:
        help_line = "How many of your bags go to the test side."
        widgets.shift_setting(
            st.slider, "Share of test bags", "test_share", help=help_line, **share
        )
    if not is_sample and shift.by is None:
        widgets.kept(
            st.slider,
            "Sub-concepts to find",
            "shift-concepts",
            shift.n_concepts,
            lambda count: state.change_shift(n_concepts=count, train_mix=None, test_mix=None),
            min_value=1,
            max_value=max(MAX_CONCEPTS, shift.n_concepts),
            help="Positive bags are clustered by their instance that is least like any negative.",
        )
    help_line = "Another seed draws other bags."
    widgets.shift_setting(st.number_input, "Seed", "seed", min_value=0, help=help_line)


def test_panel() -> None:
    from milviz.ui.detection import shift_test_panel

    workspace = state.workspace()
    with plain_errors():
        shift_test_panel(*design.two_classes(state.split(), workspace.dataset, workspace.setup))
