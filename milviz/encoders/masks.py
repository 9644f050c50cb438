"""Which files are masks, and of which image."""

import re
from pathlib import PurePosixPath
from typing import Any

from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.encoders.folders import Finder
from milviz.io.files import File, gather
from milviz.io.photographs import is_image
from milviz.io.roles import name_key

_FOLDERS = ("mask", "masks", "groundtruth", "gt", "annotations")
_ENDING = re.compile(r"[-_. ](mask|gt)(?=\.\w+$)", re.IGNORECASE)


def split_off_masks(
    files: list[File], masks: Any, notes: list[str]
) -> tuple[list[File], dict[File, File]]:
    """The images, and the mask of each that has one. ``masks`` is as in `read_images`."""
    if masks is False:
        return files, {}
    folders = _FOLDERS if masks is None else (name_key(str(masks)[:200]),)

    def is_inside(file: File) -> bool:
        return any(name_key(part) in folders for part in PurePosixPath(file.name).parts[:-1])

    found = [f for f in files if is_inside(f) or (masks is None and _ENDING.search(f.name))]
    if masks is not None and not found:
        found = [file for file in gather(masks) if is_image(file)]
    taken = {file.path.resolve() if file.path else file for file in found}
    images = [f for f in files if (f.path.resolve() if f.path else f) not in taken]
    finder, pairs, unmatched = Finder(images), dict[File, File](), []
    for mask in found:
        parts = [part for part in mask.name.split("/") if name_key(part) not in folders]
        if (image := finder.find(_ENDING.sub("", "/".join(parts)))) is None:
            unmatched.append(mask.name)
        elif pairs.setdefault(image, mask) is not mask:
            raise InputError(f"{image.name} has two masks: {pairs[image].name} and {mask.name}.")
    if not pairs and masks is not None:
        raise InputError("No mask has the name of an image (masks=, --masks).")
    if not pairs:
        return files, {}  # "mask" was the name of a class
    if unmatched:
        notes.append(
            f"Left out {counted(len(unmatched), 'mask')} of no image: {listing(unmatched)}."
        )
    return images, pairs
