"""Finding each bag's slide by its name, and placing the bag's patches on it."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.data.originals import OnSlide, Photograph
from milviz.data.pieces import Location
from milviz.data.places import ASK_FOR_MPP, as_read, in_microns
from milviz.io import slide
from milviz.io.files import File
from milviz.io.scans import is_slide, path_of
from milviz.io.slide import Slide, SlideError

_ENDINGS = (*slide.SUFFIXES, *slide.TIFF_SUFFIXES)
_STAMP_BLOCK = 1024  # pixels; STAMP cuts whole blocks of tiles, also past the slide's edge
_MOST_NAMED = 3


def link_folder(
    sets: Iterable[Bags | None],
    folder: str | os.PathLike[str],
    may_read: Callable[[Path], bool] | None = None,
) -> list[str]:
    """`link_slides`, with the slides in a folder that the user gave, or in those within it."""
    placed = [bags for bags in sets if bags is not None and bags.coordinates is not None]
    if not placed:
        raise InputError("These bags have no coordinates, so they cannot be shown on slides.")
    if not slide.is_installed():
        raise InputError(slide.HOW_TO_INSTALL)
    if not os.path.isdir(top := Path(folder).expanduser()):  # noqa: PTH112 (it never raises)
        raise InputError(f"There is no folder of slides {str(folder)!r}.")
    files = (path for path in sorted(top.rglob("*")) if path.suffix.lower() in _ENDINGS)
    paths = [path for path in files if (may_read is None or may_read(path)) and _is_slide_at(path)]
    if not paths:
        raise InputError(f"{str(folder)!r} holds no slide, such as a .svs, .ndpi or tiled .tif.")
    return link_slides(placed, paths)


def with_folder(sets: Sequence[Bags], folder: str | os.PathLike[str]) -> list[Bags]:
    """After `link_folder`, with its notes in place of those that asked for a pixel size."""
    outdated = {note for bags in sets for note in _on_microns(bags)}
    notes = link_folder(sets, folder)
    kept = ([note for note in bags.notes if note not in outdated] for bags in sets)
    return [
        replace(bags, notes=(*own, *notes, *_on_microns(bags)))
        for bags, own in zip(sets, kept, strict=True)
    ]


def with_slides_beside(bags: Bags, files: Sequence[File]) -> Bags:
    """After `link_slides`, with any that lie beside the files that the bags were read from."""
    if bags.coordinates is None or bags.pictures is not None:
        return bags
    return replace(bags, notes=(*bags.notes, *_link_beside(bags, files), *_on_microns(bags)))


def _on_microns(bags: Bags) -> list[str]:
    names = in_microns(bags, range(len(bags)))
    return [f"The tiles of {listing(names, 3)} are placed in microns. {ASK_FOR_MPP}"] * bool(names)


def _link_beside(bags: Bags, files: Sequence[File]) -> list[str]:
    """Those among the files, and those next to a file that was given singly."""
    names = {key for name in bags.ids for key in _keys(PurePosixPath(name).name)}
    slides = [file for file in dict.fromkeys(files) if is_slide(file)]
    for folder in {file.path.parent for file in files if file.path and "/" not in file.name}:
        with suppress(OSError):
            named = (path for path in sorted(folder.iterdir()) if names & _keys(path.name))
            # Nobody has asked for a link that lies there, and it may lead anywhere.
            slides += [
                File.of_path(p, p.name) for p in named if not p.is_symlink() and _is_slide_at(p)
            ]
    if not (slides and slide.is_installed()):
        return [slide.HOW_TO_INSTALL] * bool(slides)
    paths, notes = [], []
    for file in (file for file in slides if names & _keys(PurePosixPath(file.name).name)):
        try:
            paths.append(path_of(file))
        except InputError as error:
            notes.append(str(error))
    return notes[:_MOST_NAMED] + link_slides([bags], paths)


def link_slides(sets: Iterable[Bags | None], paths: Iterable[Path]) -> list[str]:
    """Give each bag the slide of its name, and say which bags got none, and why.

    A slide changes no result, only the pictures. So this is done in place, and holds for every
    split and run that was made of the bags.
    """
    by_name: dict[str, dict[Path, Path]] = defaultdict(dict)
    for path in paths:
        for key in _keys(path.name):
            by_name[key].setdefault(path.resolve(), path.absolute())
    claims: dict[Path, list[tuple[Bags, int]]] = defaultdict(list)
    absent, refusals = [], []
    for bags in (bags for bags in sets if bags is not None):
        for position, name in enumerate(bags.ids):
            own = sorted(_keys(PurePosixPath(name).name), key=len, reverse=True)
            found = next(filter(None, map(by_name.get, own)), {})
            if len(found) == 1:
                claims[next(iter(found.values()))].append((bags, position))
            elif found:
                both = listing("/".join(path.parts[-2:]) for path in found.values())
                refusals.append(f"Several slides have the name {name!r}: {both}.")
            else:
                absent.append(name)
    for path, claimants in claims.items():
        try:
            _link(path, claimants)
        except SlideError as error:
            refusals.append(str(error))
    refusals, absent = list(dict.fromkeys(refusals)), list(dict.fromkeys(absent))
    notes = [f"{said} That slide is not shown." for said in refusals[:_MOST_NAMED]]
    if more := refusals[_MOST_NAMED:]:
        notes.append(f"Nor are {len(more):,} more slides shown. {' '.join(more[:20])}")
    return notes + [f"No slide has the name of {listing(absent, _MOST_NAMED)}."] * bool(absent)


def _is_slide_at(path: Path) -> bool:
    return path.is_file() and is_slide(File.of_path(path, f"{path.parent.name}/{path.name}"))


def _keys(name: str) -> set[str]:
    """With and without a slide's ending, in any letter case."""
    whole = unicodedata.normalize("NFC", name).casefold()
    stem = whole.rpartition(".")[0] if whole.endswith(_ENDINGS) else whole
    return {whole, stem, stem.removesuffix(".ome")}


def _link(path: Path, claimants: list[tuple[Bags, int]]) -> None:
    """The claimants are one bag, as several sets hold it, unless two bags share a name."""
    originals, corners = zip(*(as_read(*each) for each in claimants), strict=True)
    if not all(np.array_equal(corners[0], other, equal_nan=True) for other in corners):
        raise SlideError(f"Two different bags have the name of {path.name}.")
    with Slide(path) as opened:
        placed = _placed(originals[0], opened)
    if max(placed.patch) > max(placed.size):
        raise _misfit(opened, f"a patch has {_worded(placed.patch)}")
    known = corners[0][np.isfinite(corners[0]).all(axis=1)] * placed.scale + placed.shift
    slack = _STAMP_BLOCK * originals[0].tiling.came_in_microns
    if (known >= np.add(placed.size, slack)).any() or (known + placed.patch <= 0).any():
        reach = known.max(axis=0) + placed.patch
        raise _misfit(opened, f"its patches reach to {_worded(reach)}")
    for (bags, position), original in zip(claimants, originals, strict=True):
        bags.originals[bags.ids[position]] = replace(original, slide=placed)


def _placed(original: Photograph, opened: Slide) -> OnSlide:
    """The slide supplies what the files of features left out: its levels, and its pixels' size."""
    tiling, patch, scale, shift = original.tiling, np.array(original.patch), 1.0, 0.0
    mpp, name = opened.mpp or tiling.mpp, opened.path.name
    if tiling.has_unknown_units:
        raise SlideError(f"The features of {name} are an early STAMP's, in units that they omit.")
    # A size that comes from a smaller level has been rounded there.
    if tiling.size and not np.allclose(tiling.size, opened.size, rtol=0.002, atol=1):
        raise _misfit(opened, f"its features were made from one of {_worded(tiling.size)}")
    if tiling.came_in_microns:
        if mpp is None:
            raise SlideError(f"{name} does not state the size of its pixels. {ASK_FOR_MPP}")
        scale = (tiling.mpp or 1) / mpp
        patch = patch * scale
    elif tiling.level_side:
        if tiling.level not in range(len(opened.downsamples)):
            raise _misfit(opened, f"lacks level {tiling.level}, which its patches were cut from")
        patch[:] = round(tiling.level_side * opened.downsamples[tiling.level])
    elif tiling.centred_microns and mpp:
        side = tiling.centred_microns / mpp
        shift, patch[:] = float(patch[0] - side) / 2, side
    location, (width, height) = Location(str(opened.path), "slide", ""), patch.tolist()
    return OnSlide(location, opened.size, opened.bounds, mpp, (width, height), scale, shift)


def _misfit(opened: Slide, but: str) -> SlideError:
    return SlideError(f"{opened.path.name} has {_worded(opened.size)} pixels, but {but}.")


def _worded(size: Iterable[float]) -> str:
    return " × ".join(f"{side:,.0f}" for side in size)
