"""The panel for images, slides and documents: the cutting, the encoder, and the first picture."""

import html
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from milviz._utils.errors import InputError
from milviz._utils.words import counted
from milviz.encoders.choosing import ENCODERS
from milviz.encoders.corpus import texts_of
from milviz.encoders.images import Preview, preview_patches
from milviz.encoders.patches import MAX_OVERLAP, MIN_PATCH
from milviz.encoders.pretrained import MODELS
from milviz.encoders.rows import Rows
from milviz.encoders.sentences import sentence_spans
from milviz.encoders.slide_plan import SlidePlan
from milviz.experiment.dataset import Dataset
from milviz.figures import theme
from milviz.io.limits import megabytes
from milviz.io.questions import Question
from milviz.ui import filtering, jobs, overlay, running, state, widgets
from milviz.ui.text import literal, show_error
from milviz.ui.upload import boxes, paths, raw, slides
from milviz.ui.upload.files import Attempt, Source
from milviz.ui.upload.preview import columns_editor, refusal

TAB_KEY, FILES_TAB = "bags-source", "Your files"
_ABOUT = {
    "tfidf": "Weighs the words of your training text. No download.",
    "minilm": "A pretrained model of the meaning of English sentences.",
    "multilingual": "The same for about 50 languages, and slower.",
    "texture": "Colour, edges and local patterns. No download.",
    "dinov2": "A pretrained model of images. About a second an image.",
}
_ON_SLIDES = {"dinov2": "A pretrained model of images.", "model": "The model in your folder."}
_FOLDERS = {
    "model_folder": ("Model folder", "A pretrained model of your own, in place of the download"),
    "feature_folder": ("Feature folder", "Where each slide's features go, in place of the cache"),
}
_HEIGHT = 250
_LARGEST_PATCH = 8192
_LETTERS_SHOWN = 900


def encoding_panel() -> None:
    attempt = raw.checked()
    if attempt.error:
        refusal("training", attempt.source, attempt.error, raw.put)
    elif raw.kind() == "slides":
        _slide_steps(attempt.source)
    else:
        _steps(attempt)
    columns_editor("training", attempt, raw.put)
    has_files = isinstance(attempt.reading, Rows) and attempt.reading.files
    if raw.kind() == "documents" and not (has_files or raw.is_in_use()):
        st.button(
            "These are not documents: read each row as an instance",
            on_click=_read_as_features,
            args=(attempt.source,),
            type="tertiary",
        )


def waiting_notice() -> None:
    """For wherever the panel is not: the page below still shows the earlier data."""
    job = state.workspace().jobs.get(raw.JOB)
    if not (job or raw.is_waiting()):
        return
    source, in_use = raw.source_in("training"), state.workspace().dataset.name
    assert source is not None
    said = f"{source.name} is not encoded yet. Still in use: {in_use}."
    if source.digest == state.workspace().source:
        said = f"Stale. Your changes to {source.name} are not encoded yet, and so not in use."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(literal(said), icon=":material/history:")
        if st.button("Go to your files", on_click=open_panel):
            st.switch_page("pages/bags.py")
        st.button("Discard", on_click=raw.remove, args=("training",), type="tertiary")
    if job and (job.is_running or isinstance(job.result, Dataset)) and not job.is_cancelled:
        jobs.watch(raw.JOB)


def open_panel() -> None:
    st.session_state[TAB_KEY] = state.held("open tabs")[TAB_KEY] = FILES_TAB


def _read_as_features(source: Source) -> None:
    raw.remove("training")
    boxes.read_as("features", source)


def _steps(attempt: Attempt) -> None:
    source, is_images, error = attempt.source, raw.kind() == "images", None
    preview = None
    if is_images:
        options = {k: v for k, v in source.options.items() if k not in ("encoder", "model_folder")}
        which = state.held("patch preview").get(source.digest, 0)
        work = partial(preview_patches, source.content, which=which, **options)
        try:
            preview = state.cached(("patches", source.digest, repr(options), which), work)
        except InputError as refused:
            error = refused
    left, right = st.columns(2, gap="medium")
    with right, st.container(gap="xsmall"):
        if is_images:
            _patch_controls(source, preview.patch_size if preview else None)
        _encoder_buttons(source, is_ready=error is None)
        _job()
    with left:
        if error:
            show_error(error, here="Bags")
        elif raw.is_in_use():
            _first_picture(right)
        elif preview:
            _patches(source, preview, which)
        else:
            assert isinstance(attempt.reading, Rows)
            _sentences(source, attempt.reading)


def _slide_steps(source: Source) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        plan = None if raw.is_in_use() else slides.plan_of(source)
    if isinstance(plan, Question):
        refusal("training", source, plan, raw.put)
        return
    with left:
        if isinstance(plan, InputError):
            show_error(plan, here="Bags")
        elif plan:
            slides.outline(source, plan, _HEIGHT)
    with right, st.container(gap="xsmall"):
        slides.controls(source)
        buttons, is_planned = st.container(gap="xsmall"), isinstance(plan, SlidePlan)
        times = slides.expected_times(source, plan) if isinstance(plan, SlidePlan) else {}
        with buttons:
            _encoder_buttons(source, is_planned or raw.is_in_use(), times)
        _job()
    if raw.is_in_use():
        with left:
            _first_picture(right)


def _patch_controls(source: Source, default_size: int | None) -> None:
    def store(option: str, value: Any) -> None:
        raw.revise("training", source.with_option(option, value))

    size, overlap = st.columns(2)
    with size:
        widgets.number(
            "Patch size, pixels",
            "patch-size",
            source.options.get("patch_size", default_size),
            partial(store, "patch_size"),
            bounds=(MIN_PATCH, _LARGEST_PATCH),
            step=4,
            optional="default",
            help="A patch's side. Choose about the size of what you look for.",
        )
    with overlap:
        widgets.kept(
            st.slider,
            "Overlap",
            "patch-overlap",
            float(source.options.get("overlap", 0)),
            partial(store, "overlap"),
            min_value=0.0,
            max_value=MAX_OVERLAP,
            step=0.05,
            format="percent",
            help="The share of its side that a patch has in common with the next. More gives a "
            "smoother picture, and many more patches.",
        )


def _encoder_buttons(source: Source, is_ready: bool, times: dict[str, str] | None = None) -> None:
    """The button that names a download and its size is the consent to it."""
    names, in_use = ENCODERS[str(raw.kind())], raw.is_in_use() and source.options["encoder"]
    names = tuple(name for name in names if name != "model" or "model_folder" in source.options)
    said = _ABOUT if times is None else _ABOUT | _ON_SLIDES
    for column, name in zip(st.columns(len(names)), names, strict=True):
        model, label = MODELS.get(name), f"Encode with {name}"
        about = f"{said[name]} {(times or {}).get(name, '')}"
        is_missing = model is not None and not model.is_installed
        if model and is_missing:
            about = f"{about} {model.how_to_install}"
        elif model and not (model.is_on_disk or source.options.get("model_folder")):
            label = f"Download {name} ({megabytes(model.size)}) and encode"
            about += f" Fetches {model.download}, once. Your data is not sent anywhere."
        with column, st.container(gap="xxsmall"):
            st.button(
                f"Encoded with {name}" if name == in_use else label,
                key=f"encode-{name}",
                on_click=_encode,
                args=(source, name),
                type="primary" if name == names[0] and not in_use else "secondary",
                icon=":material/check:" if name == in_use else None,
                disabled=is_missing or not is_ready or name == in_use,
                width="stretch",
            )
            st.caption(literal(about))
    models = [MODELS[name] for name in ENCODERS[str(raw.kind())] if name in MODELS]
    with st.container(horizontal=True):
        if paths.are_open() and any(each.is_installed and not each.is_on_disk for each in models):
            _folder(source, "model_folder")
        if paths.are_open() and raw.kind() == "slides":
            _folder(source, "feature_folder")


def _encode(source: Source, encoder: str) -> None:
    if encoder not in MODELS:
        raw.revise("training", source.with_option("model_folder", None))
    raw.start(encoder)


def _folder(source: Source, option: str) -> None:
    def store(typed: str) -> None:
        folder = str(paths.checked(typed)) if typed.strip() else None
        raw.revise("training", source.with_option(option, folder))

    title, label = _FOLDERS[option]
    with st.popover(title, type="tertiary"):
        widgets.kept(st.text_input, label, option, source.options.get(option, ""), store, width=360)


def _job() -> None:
    if (job := state.workspace().jobs.get(raw.JOB)) is None:
        return
    if job.is_cancelled:
        st.caption("Cancelled. Encoding again goes on from where it stopped.")
    elif job.error:
        show_error(job.error, here="Bags")
    elif isinstance(job.result, raw.Refusal) and (source := raw.source_in(job.result.box)):
        refusal(job.result.box, source, job.result.error, raw.put)
    else:
        jobs.watch(raw.JOB)


def _patches(source: Source, preview: Preview, which: int) -> None:
    width, height = preview.picture.size
    with st.container(gap="xxsmall"):
        st.image(preview.picture, width=max(1, min(480, _HEIGHT * width // height)))
        masks = f" and {counted(preview.n_masks, 'mask')}" * (preview.n_masks > 0)
        st.caption(
            f"{literal(preview.name)} is cut into {preview.patches_here:,} of the "
            f"{preview.n_patches:,} patches. Found {counted(preview.n_images, 'image')}{masks}."
        )
        turn = partial(state.held("patch preview").__setitem__, source.digest, which + 1)
        st.button("Another image", on_click=turn, type="tertiary")


def _sentences(source: Source, found: Rows) -> None:
    text = ""
    with suppress(InputError):  # encoding the files will ask
        texts = texts_of(found, source.options.get("encoding"))
        text = next(filter(sentence_spans, texts), "")[:_LETTERS_SHOWN]
    style = f"background:{theme.GUIDE}25;border-radius:3px;padding:0 0.4rem;margin-bottom:3px"
    lines = (
        f'<div dir="auto" style="{style}">{html.escape(text[start:end])}</div>'
        for start, end in sentence_spans(text)
    )
    with st.container(gap="xxsmall"):
        st.html("".join(lines) or "<div></div>")
        count = counted(len(found.bags or ()), "document")
        st.caption(f"How the first of {count} begins. Each sentence becomes an instance.")


def _first_picture(beside: DeltaGenerator) -> None:
    """Of the test bag that scores highest, among those that pass the filter."""
    if running.is_fitting(state.workspace()):
        jobs.watch(running.JOB)
    elif running.is_stale() and running.JOB not in state.workspace().jobs:
        running.run_button("first-picture")
    elif (run := running.current_run()) and not running.is_stale():
        kept = filtering.shown(run.split)
        if not len(passing := np.flatnonzero(kept.bags_on("test"))):
            st.caption("The filter leaves no test bag.")
            return
        best = int(passing[np.argmax(run.bag_scores("test")[passing])])
        overlay.bag_picture(run, "test", best, "first-picture", height=_HEIGHT - 40)
        with beside:
            among = " under the filter" if kept.said else ""
            label = f"This test bag scores highest{among}. See the others"
            st.page_link("pages/inspector.py", label=label, icon=":material/arrow_forward:")
