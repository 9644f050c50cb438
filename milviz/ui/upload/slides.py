"""What the Bags page shows of slides before they are encoded: the tissue, patches and time."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz.encoders.choosing import ENCODERS
from milviz.encoders.patches import MIN_PATCH
from milviz.encoders.pretrained import MODELS
from milviz.encoders.slide_plan import MAX_PATCH_SIZE, MPP, PATCH_SIZE, SlidePlan, slide_rows
from milviz.encoders.slide_store import Store
from milviz.encoders.slides import marks_of, slide_encoder
from milviz.io import photographs
from milviz.io.slide import MPP_RANGE
from milviz.ui import jobs, state, widgets
from milviz.ui.text import literal, show_warning
from milviz.ui.upload import raw
from milviz.ui.upload.files import Source

_MOST_WARNINGS = 3


def plan_of(source: Source) -> SlidePlan | InputError | None:
    """None while the tissue is being found, whose progress is drawn."""

    def work(progress: Progress) -> SlidePlan | InputError:
        options = source.options
        try:
            rows = slide_rows(source.content, source.table_options, None)
            annotations = options.get("annotations", source.content)
            marks_of(rows, annotations, options.get("key_classes"), None)
            store = _store(options, ENCODERS["slides"][0])
            return SlidePlan.of(rows, store, options.get("slide_mpp"), progress)
        except InputError as error:
            return error

    return jobs.result("tissue", _key(source, "encoder", "model_folder"), work)


def expected_times(source: Source, plan: SlidePlan) -> dict[str, str]:
    """For each encoder that is at hand, as its trial ends."""

    def work(name: str, progress: Progress) -> str:
        progress(0, f"Timing {name}")
        try:
            return plan.by(_store(source.options, name)).expected_time()
        except InputError:  # the folder holds another model; its button will say so
            return ""

    has_folder, times = "model_folder" in source.options, {}
    for name in ENCODERS["slides"]:
        if (model := MODELS.get(name)) is None or model.is_on_disk or has_folder:
            key = _key(source, "encoder"), repr(raw.encoded())
            if (found := jobs.result(f"time of {name}", key, partial(work, name))) is None:
                break
            times[name] = found
    return times


def controls(source: Source) -> None:
    def store(option: str, value: Any) -> None:
        raw.revise("training", source.with_option(option, value))

    size, scale = st.columns(2)
    with size:
        widgets.number(
            "Patch size, pixels",
            "slide-patch-size",
            source.options.get("patch_size", PATCH_SIZE),
            partial(store, "patch_size"),
            bounds=(MIN_PATCH, MAX_PATCH_SIZE),
            step=32,
            help="A patch's side. Most pretrained models expect 224.",
        )
    with scale:
        widgets.number(
            "Their microns a pixel",
            "slide-patch-mpp",
            float(source.options.get("mpp", MPP)),
            partial(store, "mpp"),
            bounds=MPP_RANGE,
            step=0.25,
            help="Whatever the scanner's own. 0.5 is about 20×, and 1 about 10×.",
        )


def outline(source: Source, plan: SlidePlan, height: int) -> None:
    which = state.held("patch preview").get(source.digest, 0)
    name, cut = list(plan.cuts.items())[which % len(plan.cuts)]
    picture = photographs.restored(cut.outline)
    with st.container(gap="xxsmall"):
        st.image(picture, width=max(1, min(480, height * picture.width // picture.height)))
        own = f"The green outline is that of {name}, which has {len(cut.corners):,} of them."
        st.caption(literal(f"{plan.found} {own}"))
        turn = partial(state.held("patch preview").__setitem__, source.digest, which + 1)
        st.button("Another slide", on_click=turn, type="tertiary")
    for note in plan.notes[:_MOST_WARNINGS]:
        show_warning(note, here="Bags")
    if more := plan.notes[_MOST_WARNINGS:]:
        st.expander(f"And {len(more):,} more").text("\n".join(more))


def _store(options: Mapping[str, Any], name: str) -> Store:
    folder = options.get("model_folder") if name in MODELS else None
    encoder = slide_encoder(name, folder, options.get("patch_size"), options.get("mpp"), None)
    return Store.of(options.get("feature_folder"), encoder)


def _key(source: Source, *without: str) -> tuple[str, str]:
    return source.digest, repr({k: v for k, v in source.options.items() if k not in without})
