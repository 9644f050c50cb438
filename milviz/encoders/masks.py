"""Which files are masks, and of which image: their names pair them, and their pixels decide."""

import posixpath
from collections import defaultdict
from functools import cache
from statistics import median_high
from typing import Any

from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.encoders.marks import Look, look_of
from milviz.encoders.mask_names import Namesakes, families_of, is_called_image, is_called_mask
from milviz.io.files import File, gather
from milviz.io.photographs import header, is_image
from milviz.io.roles import name_key
from milviz.io.values import SIDES


def split_off_masks(
    files: list[File], masks: Any, notes: list[str], *, needs_classes: bool = False
) -> tuple[list[File], dict[File, list[File]]]:
    """The images, and the masks of each that has some. ``masks`` is as in `read_images`.

    ``needs_classes`` says that only folders can give the labels, so two of them may be classes.
    """
    if masks is False:
        return files, {}
    families = _found(files, needs_classes) if masks is None else [_given(files, masks)]
    taken = {_identity(mask) for family in families for mask in family}
    images = [file for file in files if _identity(file) not in taken]
    namesakes, pairs, unmatched = Namesakes(images), defaultdict[File, list[File]](list), []
    for family in families:
        for mask, fits in namesakes.of(family).items():
            if len(fits) > 1:
                raise InputError(
                    f"The mask {mask.name} fits several images: {listing(f.name for f in fits)}. "
                    "Put it in a folder named like its image's, or rename them."
                )
            if fits:
                pairs[fits[0]].append(mask)
            else:
                unmatched.append(mask.name)
    if not pairs and masks is not None:
        raise InputError("No mask has the name of an image (masks=, --masks).")
    if unmatched:
        notes.append(
            f"Left out {counted(len(unmatched), 'mask')} of no image: {listing(unmatched)}."
        )
    return images, dict(pairs)


def _identity(file: File) -> object:
    return file.path.resolve() if file.path else file


def _given(files: list[File], masks: Any) -> list[File]:
    folder = name_key(str(masks)[:200])
    inside = [file for file in files if folder in map(name_key, file.name.split("/")[:-1])]
    return inside or [file for file in gather(masks) if is_image(file)]


def _found(files: list[File], needs_classes: bool) -> list[list[File]]:
    """The families of masks. Three files of a family at most are decoded, and stand for it."""
    families, look = families_of(files), cache(look_of)
    family_of = {file: family for family in families for file in family}

    def looks(file: File) -> Look:
        family = family_of[file]
        first, last = look(family[0]), look(family[-1])
        return (
            first if first == last else median_high([first, last, look(family[len(family) // 2])])
        )

    def without(some: list[list[File]]) -> list[File]:
        taken = {file for family in some for file in family}
        return [file for file in files if file not in taken]

    def unless_a_class(some: list[list[File]]) -> list[list[File]]:
        is_class = some and needs_classes and _are_two_classes(without(found + some), some[0][0])
        return [] if is_class else some

    def lie_on_photographs(pairs: list[tuple[File, File]]) -> bool:
        return bool(pairs) and all(
            sorted(header(mask).size) == sorted(header(image).size) and looks(image) < Look.MASK
            for mask, image in pairs[:3]
        )

    if len(families) == 1:
        return []
    called = [family for family in families if is_called_mask(family[0])]
    found = [family for family in called if looks(family[0]) == Look.MASK]
    doubtful = [f for f in called if _least_look(f[0]) <= looks(f[0]) < Look.MASK]
    images = Namesakes(without(found + doubtful))
    doubtful = [family for family in doubtful if _most_pairs(family, images)]
    found += unless_a_class(doubtful)
    images = Namesakes(rest := without(found))
    is_paired = any(any(images.of(family).values()) for family in found)
    if found and not (is_paired or (rest and looks(rest[0]) < Look.MASK)):
        found = []  # "mask" names a class among drawings

    others = [f for f in families if not is_called_mask(f[0]) and looks(f[0]) == Look.MASK]
    images = Namesakes(without(found + others))
    return found + unless_a_class([f for f in others if lie_on_photographs(_most_pairs(f, images))])


def _least_look(file: File) -> Look:
    """A folder called masks says more than the word does in a file's name."""
    return Look.GREY if "masks" in file.name.lower().split("/") else Look.BLURRED


def _most_pairs(family: list[File], images: Namesakes) -> list[tuple[File, File]]:
    """Each mask that fits one image, with it; but none unless most do."""
    pairs = [(mask, fits[0]) for mask, fits in images.of(family).items() if len(fits) == 1]
    return pairs if 2 * len(pairs) > len(family) else []


def _are_two_classes(images: list[File], mask: File) -> bool:
    """Whether the images lie in one folder beside the mask's, as photos may beside drawings."""
    ours, *theirs = (
        "/".join(p for p in posixpath.dirname(file.name).split("/") if p.lower() not in SIDES)
        for file in (mask, *images)
    )
    return len({*theirs}) == 1 and not ours.startswith(theirs[0]) and not is_called_image(images[0])
