"""The Bags page's panels: choosing a sample, the choices about the data, and its summary."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.data.labels import checked_labels, classes_with_keys, is_positive_evident
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.controls import FILL_MISSING, SCALING
from milviz.experiment.dataset import Dataset
from milviz.export.geojson import zipped
from milviz.io import bags_to_csv
from milviz.samples import SAMPLES
from milviz.ui import cutting, filtering, running, state, widgets
from milviz.ui.text import for_page, literal, show_warning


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
            help="Picking one loads it and runs the method.",
        )
        if sample:
            _templates(sample)


def _templates(sample: str) -> None:
    dataset, make_files = state.workspace().dataset, SAMPLES[sample].make_files
    if make_files:
        st.download_button(
            "As a template",
            state.cached(("template", sample), lambda: zipped(make_files().items())),
            f"{sample}.zip",
            on_click="ignore",
            icon=":material/download:",
            help="Its files, as a zip. Lay out your own like them.",
        )
        return
    try:
        sides = state.split().sides if dataset.bags is None else {"all": dataset.bags}
    except InputError:
        return
    with st.popover("As a template", icon=":material/download:"):
        st.caption("Lay out your own files like these.")
        for side, bags in sides.items():
            st.download_button(
                f"{side.capitalize()} bags (CSV)",
                state.cached(("template", bags.fingerprint), partial(bags_to_csv, bags)),
                f"{sample}_{side}.csv",
                "text/csv",
                on_click="ignore",
            )


def about_panel() -> None:
    dataset = state.workspace().dataset
    if about := f"{literal(dataset.description)} {_split_sentence()}".strip():
        st.caption(f"**{literal(dataset.name)}.** {about}")
    _notes()
    sides = [bags for bags in (dataset.bags, dataset.test) if bags is not None]
    n_missing = state.cached(("missing", dataset.fingerprint), lambda: sum(map(_missing, sides)))
    positive, scaling, counts = st.columns([3, 2, 8], vertical_alignment="bottom")
    with positive:
        (cutting.choice if dataset.outcome else _positive_choice)()
    with scaling:
        widgets.setting(SCALING)
    with counts, suppress(InputError):  # the page goes on to say why there is no split
        _counts(state.split())
    cutting.slider()
    if n_missing:
        widgets.setting(FILL_MISSING)
        if not state.feature_options()["fill_missing"]:
            show_warning(
                f"No method will run with {counted(n_missing, 'missing value')}. Mend the file, or "
                "switch on “Fill missing values”."
            )


def _split_sentence() -> str:
    dataset, setup = state.workspace().dataset, state.workspace().setup
    if setup.test_site is not None:
        return literal(f"Site {setup.test_site} is the test side, as set on the Shift page.")
    with suppress(InputError):  # the page goes on to say why there is no split
        if design.needs_splitting(dataset, setup):
            total, used = len(dataset.labelled), sum(map(len, state.split().sides.values()))
            unused = f", and leaves out {total - used:,} to reach its mix" * (used < total)
            how = "at random, with no shift" if setup.shift.is_plain else "with a shift"
            return f"The Shift page splits its {total:,} bags into training and test {how}{unused}."
    return ""


def _notes() -> None:
    """The reader's notes. Where the classes' names do not tell which is positive, it is asked."""
    dataset, setup = state.workspace().dataset, state.workspace().setup
    classes, wished = design.classes_of(dataset), state.workspace().choices.asked.positive
    notes = design.notes_on(dataset, setup)
    if wished != setup.positive:
        notes.append(f"You chose {listing(wished)} as positive, which does not fit these labels.")
    if not design.needs_splitting(dataset, setup):
        with suppress(InputError):
            notes += [note for note in state.split().notes if note not in notes]
    if not (
        setup.positive
        or dataset.sample
        or dataset.outcome
        or _is_positive_evident(dataset.labelled)
    ):
        with st.container(horizontal=True, vertical_alignment="center"):
            show_warning("Which class has the key instances? Their names do not tell.")
            for name in map(str, classes):
                st.button(f"**{literal(name)}** is positive", on_click=_set_positive, args=(name,))
    if notes:
        lines = "\n".join(f"- {literal(for_page(note, 'Bags'))}" for note in notes)
        st.info(lines if len(notes) > 1 else lines[2:], icon=":material/info:")


def _is_positive_evident(bags: Bags) -> bool:
    labels = checked_labels(bags, None)
    classes = np.unique(labels)
    return len(classes) > 2 or is_positive_evident(classes) or bool(classes_with_keys(bags, labels))


def _set_positive(new: str | list[str]) -> None:
    names = (new,) if isinstance(new, str) else tuple(new)
    if not set(names) <= set(map(str, state.classes())):
        raise InputError(f"The data has no class {listing(names)}.")
    if len(names) == len(state.classes()):
        raise InputError("At least one class must be positive, and one negative.")
    is_same = names == tuple(map(str, state.positive_classes()))
    state.choose(positive=names)
    if state.workspace().dataset.world is None and not is_same:  # other bags, other sub-concepts
        state.change_shift(train_mix=None, test_mix=None)


def _positive_choice() -> None:
    classes, chosen = (list(map(str, of())) for of in (state.classes, state.positive_classes))
    is_pair = len(classes) == 2
    widget: Any = st.selectbox if is_pair else st.multiselect
    widgets.kept(
        widget,
        "Positive class" if is_pair else "Positive classes",
        "positive",
        chosen[0] if is_pair else chosen,
        _set_positive,
        options=classes,
        placeholder="None: predict all",
        help="A bag is positive when it holds at least one key instance."
        + " Choosing some merges them, against the rest." * (not is_pair),
    )


def _missing(bags: Bags) -> int:
    return bags.n_missing


def _counts(split: Split) -> None:
    scaling = state.feature_options()["scaling"]

    def scaling_used() -> str:
        labels = split.train.labels
        return FeatureSpace.fit(split.train, labels, scaling=scaling, fill_missing=True).scaling

    kept = filtering.shown(split)
    counted_rows = {
        "Training bags": kept.bags_on("training"),
        "Test bags": kept.bags_on("test"),
        "Instances": kept.rows,
    }
    *first, features, scaled = st.columns(5)
    for column, (label, passes) in zip(first, counted_rows.items(), strict=True):
        column.metric(label, f"{passes.sum():,}")
        if kept.said:
            column.caption(f"filtered, of {len(passes):,}")
    features.metric("Features", f"{split.train.n_features:,}")
    used = state.cached(("scaling", split.fingerprint, scaling), scaling_used)
    scaled.metric("Scaling used", used)
