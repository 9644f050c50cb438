"""The shift's controls, and the Shift page's panels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import streamlit as st

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.experiment import design
from milviz.experiment.class_fitting import split_against_rest
from milviz.experiment.class_splitting import class_shares
from milviz.experiment.concepts import MAX_CONCEPTS, splitting_columns
from milviz.experiment.controls import SHIFT_LABELS
from milviz.experiment.splitting import default_mixes
from milviz.figures.sources import class_note
from milviz.samples.generator import TEST_MIX, TRAIN_MIX
from milviz.ui import class_view, cutting, state, widgets
from milviz.ui.shift_preview import preview
from milviz.ui.text import literal, plain_errors

_OWN, _PLAIN = "Keep my own split", "Chance alone: no shift"
_FOUND = "Sub-concepts found among the positive bags"
_KEYS = 1, 4, "A positive bag has from one key to this many."
_SLIDERS: dict[str, tuple[Any, Any, str]] = {
    "strength": (0.0, 1.0, "0 is no shift at all. 1 applies the mixes, and all the rest, in full."),
    "drift": (0.0, 1.0, "How far the features of the test keys move, at full strength."),
    "background": (0.0, 1.0, "How much the mix of other instances changes, at full strength."),
    "test_positive_share": (0.05, 0.95, "At full strength. At first it is as in training."),
    "train_keys": _KEYS,
    "test_keys": _KEYS,
    "test_share": (0.05, 0.95, "How many of your bags go to the test side."),
    "n_concepts": (
        1,
        MAX_CONCEPTS,
        "Positive bags are clustered by their instance that is least like any negative.",
    ),
}


def make_panel() -> None:
    dataset, setup = state.workspace().dataset, state.workspace().setup
    left, right = st.columns([1, 2], gap="large")
    with left:
        if dataset.world is None:
            basis_choice()
        if dataset.world or design.needs_splitting(dataset, setup):
            _controls()
        cutting.offer("Making a shift")
    with right, plain_errors():
        preview(state.split())


def basis_choice() -> None:
    dataset, setup = state.workspace().dataset, state.workspace().setup
    columns = {f"Column {name}": name for name in splitting_columns(dataset.labelled)}
    sites = {f"Test on site {name}": name for name in dataset.sites}
    current = _FOUND if setup.shift.by is None else f"Column {setup.shift.by}"
    current = _PLAIN if current == _FOUND and setup.shift.is_plain else current
    if not design.needs_splitting(dataset, setup):
        current = _OWN if setup.test_site is None else f"Test on site {setup.test_site}"

    shifted = [] if design.predicted_outcome(dataset, setup) else [_FOUND, *columns]

    def store(basis: str) -> None:
        state.choose(own_split=basis == _OWN, test_site=sites.get(basis))
        if basis == _PLAIN:
            state.change_shift(strength=0.0, by=None, train_mix=None, test_mix=None)
        elif basis in (_FOUND, *columns):
            state.change_shift(strength=setup.shift.strength or 1.0)
            if columns.get(basis) != setup.shift.by:
                state.change_shift(by=columns.get(basis), train_mix=None, test_mix=None)

    widgets.kept(
        st.selectbox,
        "Split by",
        "shift-basis",
        current,
        store,
        options=[*[_OWN] * dataset.has_own_split, _PLAIN, *shifted, *sites],
        help="What the sub-concepts are, or which site is the test side. To split by a column of "
        "yours, give it the role of display, categorical or site on the Bags page. Of your own "
        "split, only the training side is split again.",
    )


def _controls() -> None:
    is_sample = state.workspace().dataset.world is not None
    if design.predicted_outcome(state.workspace().dataset, state.workspace().setup):
        slider("test_share")
        _seed()
        return
    slider("strength")
    mixes()
    if is_sample:
        with st.expander("Drift, keys per bag, background"):
            for name in ("drift", "background", "train_keys", "test_keys"):
                slider(name)
    with st.expander("Class balance, sizes and seed"):
        if design.predicts_all(state.workspace().dataset, state.workspace().setup):
            _class_mix()
        else:
            widgets.number(
                *_field("test_positive_share"),
                bounds=(0, 1),
                step=0.05,
                optional="as in training",
                help="Leave it empty to keep the class balance the same on both sides.",
            )
        if not is_sample:
            slider("test_share")
        concepts_and_seed()


def _class_mix() -> None:
    dataset, shift = state.workspace().dataset, state.workspace().setup.shift
    mix = 100 * class_shares(dataset.labelled, dataset.background, shift)
    if shift.test_class_mix and max(shift.test_class_mix) > 1:  # as they were typed
        mix = np.array(shift.test_class_mix)
    st.markdown(
        "Mix of classes in test at full strength, %",
        help="At first it is as in training. The shares are scaled to sum to 100, and bags that "
        "the mix has no room for are left out.",
    )
    with st.container(gap="xxsmall"):
        for place, name in enumerate(map(str, state.classes())):
            label, cell = st.columns(2, vertical_alignment="center")
            label.markdown(literal(name))
            with cell:
                _share_input("test_class_mix", mix, place, name)
    if shift.test_class_mix or shift.test_positive_share is not None:
        unset = {"test_class_mix": None, "test_positive_share": None}
        st.button("As in training", on_click=state.change_shift, kwargs=unset)


def concepts_and_seed() -> None:
    if state.workspace().dataset.world is None and state.workspace().setup.shift.by is None:
        slider("n_concepts")
    _seed()


def _seed() -> None:
    widgets.number(*_field("seed"), bounds=(0, 2**31 - 1), help="Another seed draws other bags.")


def mixes() -> None:
    if world := state.workspace().dataset.world:
        _mixes(world.concepts, np.array([TRAIN_MIX, TEST_MIX]))
        return
    with suppress(InputError):  # the page says why, and the other controls correct it
        names, concepts = state.sub_concepts()
        counts = np.bincount(concepts + 1)[1:].astype(float)
        share = state.workspace().setup.shift.test_share
        _mixes(names, 100 * np.array(default_mixes(counts, share)))


def _mixes(names: tuple[str, ...], defaults: Array) -> None:
    shift = state.workspace().setup.shift
    st.markdown(
        "Mix of key sub-concepts at full strength, %",
        help="Each side's shares are scaled to sum to 100. A training share of 0 makes a "
        "sub-concept that training never sees. With several classes, the mix holds within each "
        "one that has keys. The Shift page charts the mix that was made.",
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
        for concept, name in enumerate(state.renames().get(name, name) for name in names):
            label, *cells = st.columns(3, vertical_alignment="center")
            label.markdown(literal(name))
            for cell, (field, mix) in zip(cells, mixes.items(), strict=True):
                with cell:
                    _share_input(field, mix, concept, name)


def _share_input(field: str, mix: Array, concept: int, name: str) -> None:
    percents = (100 * mix if 0 < mix.sum() < 1.01 and (mix % 1).any() else mix).round()

    def store(share: int) -> None:
        changed = np.where(np.arange(len(mix)) == concept, share, percents)
        if not changed.any():
            raise InputError("One share must be above 0.")
        state.change_shift(**{field: tuple(changed)})

    widgets.number(
        f"{literal(name)} in {'training' if field == 'train_mix' else 'test'}",
        f"{field}-{concept}",
        percents[concept],
        store,
        bounds=(0, 100),
        step=5,
        label_visibility="collapsed",
        help="This class's share of the test bags."
        if field == "test_class_mix"
        else "This sub-concept's share of the positive bags.",
    )


def _field(name: str) -> tuple[str, str, Any, Callable[[Any], None]]:
    """A field of the `Shift`, as a widget's label, name, value and store."""
    mixes = {"train_mix": None, "test_mix": None} if name == "n_concepts" else {}
    value = getattr(state.workspace().setup.shift, name)
    mixes |= {"test_class_mix": None} if name == "test_positive_share" else {}
    label = "Seed" if name == "seed" else SHIFT_LABELS[name]
    return label, f"shift-{name}", value, lambda new: state.change_shift(**{name: new}, **mixes)


def slider(name: str, unset: float = 0) -> None:
    """``unset`` stands for None. A link or a saved run may hold a value beyond the usual ends."""
    (label, _, value, store), (low, high, about) = _field(name), _SLIDERS[name]
    value = type(low)(unset if value is None else value)
    ends = {"min_value": min(low, value), "max_value": max(high, value)}
    step = 0.05 if isinstance(low, float) else 1
    widgets.kept(st.slider, label, f"slider-{name}", value, store, **ends, step=step, help=about)


def test_panel() -> None:
    from milviz.ui.detection import shift_test_panel

    if cutting.offer("The shift test"):
        return
    workspace = state.workspace()
    with plain_errors():
        split, positive = design.two_classes(state.split(), workspace.dataset, workspace.setup)
        if positive is None:
            background = workspace.dataset.background
            name = class_view.chosen(state.classes(), background)
            split, positive = split_against_rest(split, name, background)
            st.caption(literal(note := class_note(name, background)))
            state.workspace().own_settings = f" · {note}"
        shift_test_panel(split, positive)
