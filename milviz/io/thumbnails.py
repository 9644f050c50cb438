"""The pictures of whole slides that lie beside their files of features."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviz._utils.errors import listing
from milviz.data.bags import Bags
from milviz.data.originals import Photograph
from milviz.data.places import photograph_of
from milviz.io.files import File, blamed_on
from milviz.io.photographs import kept_picture, read_image
from milviz.io.roles import name_key

_ENDING = re.compile(r"[-_. ]thumb(nail)?$", re.IGNORECASE)
_SIZE_COLUMNS = (
    ("level0width", "level0height"),
    ("slidewidth", "slideheight"),
    ("width", "height"),
)


def with_thumbnails(bags: Bags, files: Sequence[File]) -> Bags:
    """Give each bag with coordinates the picture of its name, and the sizes that its file states.

    A thumbnail does not tell its own scale, and a heatmap in the wrong place is worse than none.
    """
    if bags.coordinates is None or bags.pictures is not None:
        return bags
    found = sorted(
        (f for f in files if f.kind == "picture"), key=lambda f: "thumb" in f.name.lower()
    )
    pictures = {_ENDING.sub("", file.stem): file for file in found}
    stating = {file.stem: file for file in files if file.kind == "hdf5"}
    originals, assumed, unplaced = dict(bags.originals), list[str](), list[str]()
    for position, name in enumerate(bags.ids):
        stem = name if name in pictures or name in stating else name.rpartition(".")[0]
        if stem not in pictures and stem not in stating:
            continue
        bare, _ = photograph_of(bags, position)
        stated = _attributes(stating.get(stem)) | _cells(bags, position)
        side = stated.get("patchsizelevel0")
        if side:
            reach = np.add(bare.size, side) - bare.patch
            bare = Photograph((reach[0], reach[1]), (side, side))
        size = next(((stated[w], stated[h]) for w, h in _SIZE_COLUMNS if {w, h} <= {*stated}), None)
        originals[name] = bare
        if stem not in pictures:
            continue
        picture = read_image(pictures[stem])
        if size is None and min(bare.patch) > 1:
            size = picture.size  # it may be the image itself, at full size
        if size is None or np.any(np.add(size, bare.patch) < bare.size):
            scale = max(np.divide(bare.size, picture.size))
            size = picture.width * scale, picture.height * scale
            fits = np.all(np.subtract(size, bare.size) <= np.add(bare.patch, scale))
            (assumed if fits else unplaced).append(name)
            if not fits:
                continue
        originals[name] = Photograph(size, bare.patch, kept_picture(picture))
    how = "To place them exactly, give each slide's size in columns called 'width' and 'height'."
    notes = [
        f"{said}: {listing(names, 3)}. {how}"
        for said, names in (
            ("These thumbnails were taken to end where their patches end", assumed),
            ("These thumbnails have another shape than their patches, so are not shown", unplaced),
        )
        if names
    ]
    return replace(bags, originals=originals, notes=(*bags.notes, *notes)) if originals else bags


def _attributes(file: File | None) -> dict[str, float]:
    """Of the coordinates in an HDF5 file, where Trident and its like note the slide's size."""
    import h5py

    if file is None:
        return {}
    with blamed_on(file.name), file.open() as stream, h5py.File(stream) as content:
        is_own = isinstance(content.get("coords", getlink=True), h5py.HardLink)
        return _positive(dict(content["coords"].attrs)) if is_own else {}


def _cells(bags: Bags, position: int) -> dict[str, float]:
    return _positive({name: cells[bags.offsets[position]] for name, cells in bags.columns.items()})


def _positive(values: dict[str, object]) -> dict[str, float]:
    numbers = {k: float(v) for k, v in values.items() if isinstance(v, np.integer | np.floating)}
    return {name_key(name): value for name, value in numbers.items() if 0 < value < np.inf}
