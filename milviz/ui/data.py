"""The Bags page's panels: choosing a sample, the choices about the data, and its summary."""

from contextlib import suppress
from typing import Any

import numpy as np
import streamlit as st

from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.controls import FILL_MISSING, SCALING
from milviz.experiment.design import Dataset
from milviz.io import bags_to_csv
from milviz.samples import SAMPLES
from milviz.ui import running, state, widgets
from milviz.ui.text import literal, show_note, show_warning


def sample_panel() -> None:
    def pick(key: str | None) -> None:
        if key:
            state.load(Dataset.from_sample(key))
            running.start()

    sample = state.workspace().dataset.sample
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.kept(
            st.pills,
            "Generated samples",
            "sample",
            sample,
            pick,
            options=list(SAMPLES),
            format_func=lambda key: SAMPLES[key].title,
            help="Picking one loads it and runs MIKI.",
        )
        if sample:
            _templates(sample)


def _templates(sample: str) -> None:
    dataset = state.workspace().dataset
    try:
        sides = state.split().sides if dataset.bags is None else {"all": dataset.bags}
    except InputError:
        return
    with st.popover("As a template", icon=":material/download:"):
        st.caption("Lay out your own files like these.")
        for side, bags in sides.items():
            st.download_button(
                f"{side.capitalize()} bags (CSV)",
                lambda bags=bags: bags_to_csv(bags),  # type: ignore[misc]
                f"{sample}_{side}.csv",
                "text/csv",
                on_click="ignore",
            )


def about_panel() -> None:
    dataset = state.workspace().dataset
    about = dataset.description
    if design.needs_splitting(dataset, state.workspace().setup):
        about += (
            f" The Shift page splits its {len(dataset.labelled):,} bags into training and test."
        )
    st.caption(f"**{literal(dataset.name)}.** {literal(about)}")
    for note in dataset.all_notes:
        show_note(note)
    sides = [bags for bags in (dataset.bags, dataset.test) if bags is not None]
    n_missing = state.cached(("missing", dataset.fingerprint), lambda: sum(map(_missing, sides)))
    positive, scaling, counts = st.columns([3, 2, 8], vertical_alignment="bottom")
    with positive:
        _positive_choice()
    with scaling:
        widgets.setting(SCALING)
    with counts, suppress(InputError):  # the page goes on to say why there is no split
        _counts(state.split())
    if n_missing:
        widgets.setting(FILL_MISSING)
        if not state.feature_options()["fill_missing"]:
            show_warning(
                f"{n_missing:,} values are missing, so no method will run. Mend the file, or agree "
                "to fill them from the training bags."
            )


def _positive_choice() -> None:
    classes = [str(label) for label in state.classes()]
    chosen = list(state.workspace().setup.positive) or list(map(str, state.positive_classes()))

    def store(new: str | list[str]) -> None:
        state.choose(positive=(new,) if isinstance(new, str) else tuple(new))
        if state.workspace().dataset.world is None:
            state.change_shift(train_mix=None, test_mix=None)

    is_pair = len(classes) == 2
    widget: Any = st.selectbox if is_pair else st.multiselect
    widgets.kept(
        widget,
        "Positive class" if is_pair else f"Positive classes for MIKI, of {len(classes)}",
        "positive",
        chosen[0] if is_pair else chosen,
        store,
        options=classes,
        help="A bag is positive when it holds at least one key instance.",
    )


def _missing(bags: Bags) -> int:
    return int(np.isnan(bags.instances.data if bags.is_sparse else bags.instances).sum())


def _counts(split: Split) -> None:
    scaling = state.feature_options()["scaling"]

    def scaling_used() -> str:
        labels = split.train.labels
        return FeatureSpace.fit(split.train, labels, scaling=scaling, fill_missing=True).scaling

    for column, (label, value) in zip(
        st.columns(5),
        {
            "Training bags": f"{len(split.train):,}",
            "Test bags": f"{len(split.test):,}",
            "Instances": f"{split.n_rows:,}",
            "Features": f"{split.train.n_features:,}",
            "Scaling used": state.cached(("scaling", split.fingerprint, scaling), scaling_used),
        }.items(),
        strict=True,
    ):
        column.metric(label, value)
