"""Where a bag's instances lie in its image or its text, however the bags were read."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.data.originals import Document, OnSlide, Photograph

ASK_FOR_MPP = (
    "To place them on the slide, give the microns that one of its pixels spans: in a column "
    "'mpp' of the table of labels, or for all slides at once (mpp=, --mpp)."
)


def check_in_pixels(bags: Bags, positions: Iterable[int]) -> None:
    for name in in_microns(bags, positions):
        raise InputError(f"The tiles of {name!r} are placed in microns. {ASK_FOR_MPP}")


def in_microns(bags: Bags, positions: Iterable[int]) -> list[str]:
    """Those of the bags for which neither the files nor a slide tell the size of a pixel."""
    originals = ((name, bags.originals.get(name)) for name in bags.ids[list(positions)])
    return [n for n, o in originals if isinstance(o, Photograph) and o.in_microns and not o.slide]


def slide_of(bags: Bags, position: int) -> OnSlide | None:
    return getattr(bags.originals.get(bags.ids[position]), "slide", None)


def slides_of(*sets: Bags | None) -> tuple[OnSlide, ...]:
    originals = (each for bags in sets if bags is not None for each in bags.originals.values())
    return tuple(each.slide for each in originals if isinstance(each, Photograph) and each.slide)


def shown_as(bags: Bags) -> str | None:
    """``"image"`` for instances with coordinates, ``"document"`` for sentences, or None."""
    if bags.coordinates is not None:
        return "image"
    return None if bags.texts is None else "document"


def has_originals(bags: Bags) -> bool:
    """Whether an instance can be shown as its patch or its sentence."""
    if shown_as(bags) != "image":
        return bags.texts is not None
    pictures = (getattr(each, "picture", None) for each in bags.originals.values())
    return bool(slides_of(bags)) or any(picture is not None for picture in pictures)


def document_of(bags: Bags, position: int) -> Document:
    """Sentences that came as rows of a table are joined by spaces."""
    if isinstance(original := bags.originals.get(bags.ids[position]), Document):
        return original
    if bags.texts is None:
        raise InputError("These bags have no text.")
    texts = bags.texts[bags.rows(position)]
    ends = np.cumsum([len(text) + 1 for text in texts]).tolist()
    spans = [[end - len(text) - 1, end - 1] for text, end in zip(texts, ends, strict=True)]
    return Document(" ".join(texts), spans)


def photograph_of(bags: Bags, position: int) -> tuple[Photograph, Array]:
    """And each instance's left, top, right and bottom; NaN for one with no coordinates.

    All is in the pixels of the bag's slide, if it has one.
    """
    original, corners = as_read(bags, position)
    if slide := original.slide:
        original = replace(original, size=slide.size, patch=slide.patch, in_microns=False)
        corners = corners * slide.scale + slide.shift
    return original, np.hstack([corners, corners + original.patch])


def as_read(bags: Bags, position: int) -> tuple[Photograph, Array]:
    """And the coordinates. Where no file states it, patches are as wide as they lie apart."""
    if bags.coordinates is None:
        raise InputError("These bags have no coordinates.")
    corners = bags.coordinates[bags.rows(position)].astype(float)
    original = bags.originals.get(bags.ids[position])
    if not isinstance(original, Photograph):
        known = corners[np.isfinite(corners).all(axis=1)]
        side = spacing(known)
        width, height = (known.max(axis=0, initial=0) + side).tolist()
        original = Photograph((width, height), (side, side))
    return original, corners


def spacing(corners: Array) -> float:
    """The usual step from a patch to its nearest neighbour."""
    from scipy.spatial import KDTree

    if len(distinct := np.unique(corners, axis=0)) < 2:
        return 1.0
    return float(np.median(KDTree(distinct).query(distinct, [2], p=np.inf)[0]))
