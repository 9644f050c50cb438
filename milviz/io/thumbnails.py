"""The pictures of whole slides that lie beside their files of features."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviz._utils.errors import listing
from milviz.data.bags import Bags
from milviz.data.places import as_read
from milviz.io import slide
from milviz.io.files import File
from milviz.io.photographs import kept_picture, read_image
from milviz.io.scans import is_own_picture, is_slide

_ENDING = re.compile(r"[-_. ]thumb(nail)?$", re.IGNORECASE)


def with_thumbnails(bags: Bags, files: Sequence[File]) -> Bags:
    """Give each bag with coordinates the picture of its name.

    A thumbnail does not tell its own scale, and a heatmap in the wrong place is worse than none.
    """
    if bags.coordinates is None or bags.pictures is not None:
        return bags
    found = sorted(
        (f for f in files if _is_picture(f)),
        key=lambda f: "thumb" in f.name.lower(),
    )
    pictures = {_ENDING.sub("", file.stem): file for file in found}
    originals, assumed, unplaced = dict(bags.originals), list[str](), list[str]()
    for position, name in enumerate(bags.ids):
        stem = name if name in pictures else name.rpartition(".")[0]
        if stem not in pictures or (bare := as_read(bags, position)[0]).in_microns:
            continue
        size, picture = bare.tiling.size, read_image(pictures[stem])
        if size is None and min(bare.patch) > 1:
            size = picture.size  # it may be the image itself, at full size
        if size is None or np.any(np.add(size, bare.patch) < bare.size):
            scale = max(np.divide(bare.size, picture.size))
            size = picture.width * scale, picture.height * scale
            fits = np.all(np.subtract(size, bare.size) <= np.add(bare.patch, scale))
            (assumed if fits else unplaced).append(name)
            if not fits:
                continue
        originals[name] = replace(bare, size=size, picture=kept_picture(picture))
    how = "Unless you give the slides, state their sizes in columns called 'width' and 'height'."
    notes = [
        f"{said}: {listing(names, 3)}. {how}"
        for said, names in (
            ("These thumbnails were taken to end where their patches end", assumed),
            ("These thumbnails have another shape than their patches, so are not shown", unplaced),
        )
        if names
    ]
    return replace(bags, originals=originals, notes=(*bags.notes, *notes))


def _is_picture(file: File) -> bool:
    """Without OpenSlide a small slide is one, unless its first page may be its label."""
    return file.kind == "picture" and (
        not is_slide(file) or (not slide.is_installed() and is_own_picture(file))
    )
