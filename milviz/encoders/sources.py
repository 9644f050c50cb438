"""Reading a source as what it holds: images, documents or features."""

from collections.abc import Callable, Mapping
from typing import Any

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.encoders.choosing import kind_of_encoder
from milviz.encoders.corpus import document_rows
from milviz.encoders.documents import read_documents
from milviz.encoders.images import image_rows, read_images
from milviz.encoders.rows import Rows, checked_options
from milviz.io.contents import contents_of
from milviz.io.files import unpacked
from milviz.io.layouts.one_file import ARRAYS
from milviz.io.reading import read_with_options
from milviz.io.roles import FORMAT_OPTIONS

READERS: dict[str, Callable[..., Bags]] = {"images": read_images, "documents": read_documents}
IMAGE_OPTIONS = ("patch_size", "overlap", "masks")
RAW_OPTIONS = ("encoder", "model_folder", *IMAGE_OPTIONS)


def kind_of(source: Any, options: Mapping[str, Any] | None = None, like: Bags | None = None) -> str:
    """As `contents_of` finds it, unless an encoder is named or the training bags had one."""
    options = options or {}
    if options.get("encoder"):
        return kind_of_encoder(options["encoder"])
    if like is None:
        return contents_of(source, options).kind
    if like.schema.encoder is None or any(file.kind in ARRAYS for file in unpacked(source)):
        return "features"
    return kind_of_encoder(like.schema.encoder.name)


def read_source(
    source: Any,
    options: Mapping[str, Any],
    like: Bags | None = None,
    *,
    shared: bool = True,
    progress: Progress = silent,
) -> Bags:
    """`read_with_options` for every kind of source. The options may include `RAW_OPTIONS`."""
    options = {name: value for name, value in options.items() if value is not None}
    source = unpacked(source)  # a pipe can be read only once
    kind = kind_of(source, options, like)
    wrong = {"features": RAW_OPTIONS, "documents": IMAGE_OPTIONS, "images": ()}[kind]
    for name in (name for name in wrong if name in options):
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
    return READERS[kind](source, like=like, progress=progress, **options)


def outline(source: Any, kind: str, options: Mapping[str, Any], masks: Any = None) -> Rows:
    """The columns, roles and labels of raw files, or what their reader would ask or refuse."""
    try:
        options = checked_options(options, kind)
        if kind == "images":
            return image_rows(source, masks, options, None)[0]
        return document_rows(source, options, None)
    except InputError as error:
        return Rows(None, error)
