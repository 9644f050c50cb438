"""Reading a source as what it holds: slides, images, documents or features."""

from collections.abc import Callable, Mapping
from typing import Any

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.encoders.choosing import kind_made_by, kinds_of_encoder
from milviz.encoders.corpus import document_rows
from milviz.encoders.documents import read_documents
from milviz.encoders.images import image_rows, read_images
from milviz.encoders.rows import Rows, checked_options
from milviz.encoders.slide_plan import slide_rows
from milviz.encoders.slides import read_slides
from milviz.io.contents import contents_of
from milviz.io.files import unpacked
from milviz.io.layouts.one_file import ARRAYS
from milviz.io.reading import read_with_options
from milviz.io.roles import FORMAT_OPTIONS
from milviz.io.scans import are_slides, may_be_slide

READERS: dict[str, Callable[..., Bags]] = {
    "slides": read_slides,
    "images": read_images,
    "documents": read_documents,
}
SLIDE_OPTIONS = ("slide_mpp", "annotations", "key_classes", "feature_folder")
_OPTIONS = {
    "features": (),
    "documents": ("encoder", "model_folder"),
    "images": ("encoder", "model_folder", "patch_size", "overlap", "masks"),
    "slides": ("encoder", "model_folder", "patch_size", *SLIDE_OPTIONS),
}
RAW_OPTIONS = (*_OPTIONS["images"], *SLIDE_OPTIONS)


def kind_of(source: Any, options: Mapping[str, Any] | None = None, like: Bags | None = None) -> str:
    """As `contents_of` finds it, unless the options tell, or the training bags had an encoder."""
    options = options or {}
    if like is not None and not options.get("encoder"):
        is_encoded = any(file.kind in ARRAYS for file in unpacked(source))
        encoder = None if is_encoded and "feature_folder" not in options else like.schema.encoder
        return "features" if encoder is None else kind_made_by(encoder)
    if options.keys() & SLIDE_OPTIONS and any(map(may_be_slide, unpacked(source))):
        return "slides"
    if not options.get("encoder"):
        return contents_of(source, options).kind
    kinds = kinds_of_encoder(options["encoder"])
    if like is not None and (theirs := like.schema.encoder) and kind_made_by(theirs) in kinds:
        return kind_made_by(theirs)
    return "slides" if "slides" in kinds and are_slides(unpacked(source), options) else kinds[0]


def read_source(
    source: Any,
    options: Mapping[str, Any],
    like: Bags | None = None,
    *,
    shared: bool = True,
    progress: Progress = silent,
    **for_slides: Any,
) -> Bags:
    """`read_with_options` for every kind of source. The options may include `RAW_OPTIONS`.

    ``for_slides`` are further arguments of `read_slides`, which other kinds do without.
    """
    options = {name: value for name, value in options.items() if value is not None}
    source = unpacked(source)  # a pipe can be read only once
    kind = kind_of(source, options, like)
    for name in (name for name in RAW_OPTIONS if name in options and name not in _OPTIONS[kind]):
        raise InputError(
            f"The files were read as {kind}, which have no {name.replace('_', ' ')}. If they are "
            "something else, name its encoder (encoder=, --encoder)."
        )
    if kind == "features":
        return read_with_options(source, options, like, shared=shared)
    if shared and like is not None:  # roles follow by `like`, and masks are of the training images
        kept = {*FORMAT_OPTIONS, *RAW_OPTIONS} - (
            set() if options.get("masks") is False else {"masks"}
        )
        options = {name: value for name, value in options.items() if name in kept}
    options |= for_slides if kind == "slides" else {}
    return READERS[kind](source, like=like, progress=progress, **options)


def outline(source: Any, kind: str, options: Mapping[str, Any], masks: Any = None) -> Rows:
    """The columns, roles and labels of raw files, or what their reader would ask or refuse."""
    try:
        options = checked_options(options, kind)
        if kind == "slides":
            return slide_rows(source, options, None)
        if kind == "images":
            return image_rows(source, masks, options, None)[0]
        return document_rows(source, options, None)
    except InputError as error:
        return Rows(None, error)
