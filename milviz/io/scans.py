"""Which files are slides, what each consists of, and where OpenSlide can open it."""

import io
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from tifffile import TiffFile, TiffPage
from xxhash import xxh3_128_hexdigest

from milviz._utils.places import writing_to
from milviz.io.files import File
from milviz.io.photographs import MAX_IMAGE_PIXELS, is_image
from milviz.io.roles import name_words
from milviz.io.slide import SUFFIXES, TIFF_SUFFIXES, SlideError
from milviz.io.tiffs import SIGNATURES

_PARTS = (".dat", ".ini", ".jpg", ".ngr", ".opt")
_NO_TISSUE = {"mask", "masks", "label", "macro", "thumbnail", "thumbnails", "thumb"}


def may_be_slide(file: File) -> bool:
    """By its name alone, so that a damaged slide is reported and not passed over."""
    path = PurePosixPath(file.name.lower())
    if path.suffix in TIFF_SUFFIXES:
        return _NO_TISSUE.isdisjoint([*name_words(path.stem)[-1:], path.parent.name])
    return path.suffix in SUFFIXES


def is_slide(file: File) -> bool:
    """Whether to try it as one: any TIFF in tiles will do, and so will a damaged one."""
    if not (may_be_slide(file) and file.name.lower().endswith(TIFF_SUFFIXES)):
        return may_be_slide(file)
    return not (pages := _pages(file)) or any(page.is_tiled for page in pages)


def is_scan(file: File) -> bool:
    """Whether it is a slide beyond doubt: a scanner's own file, or a pyramid."""
    return may_be_slide(file) and (file.name.lower().endswith(SUFFIXES) or _is_pyramid(file))


def is_own_picture(file: File) -> bool:
    """Whether a slide's first page is all its tissue, and not too large to read as an image."""
    first, *others = [page.imagewidth * page.imagelength for page in _pages(file)] or [0]
    return max(others, default=0) < first <= MAX_IMAGE_PIXELS


def are_slides(files: list[File], options: Mapping[str, Any]) -> bool:
    """Rather than images. A slide may have a few pictures beside it, such as its thumbnail."""
    files = without_parts(files)
    asks_for_images = bool(options.keys() & {"overlap", "masks"})
    endings = SUFFIXES if asks_for_images else (*SUFFIXES, *TIFF_SUFFIXES)
    n_slides = sum(file.name.lower().endswith(endings) and is_scan(file) for file in files)
    return n_slides > 0 and 5 * n_slides >= sum(map(is_image, files))


def _is_pyramid(file: File) -> bool:
    """A tiled TIFF at several sizes, or too large for an image; but no map."""
    pages = _pages(file)
    page = max(pages, key=lambda page: page.size, default=None)
    if page is None or not page.is_tiled or page.bitspersample != 8 or page.is_geotiff:
        return False
    is_large = page.imagewidth * page.imagelength > MAX_IMAGE_PIXELS
    return is_large or page.is_svs or bool(page.subifds) or any(p.size < page.size for p in pages)


def _pages(file: File) -> list[TiffPage]:
    """The headers of a TIFF's first few, since a scanner may put its label first."""
    with suppress(Exception), file.open() as stream, TiffFile(stream, name="slide") as tiff:
        return [page.aspage() for page in tiff.pages[:4]]
    return []


def is_annotation(file: File) -> bool:
    name = file.name.lower()
    return name.endswith(".geojson") or (name.endswith(".json") and b'"Feature' in file.read(200))


def without_parts(files: list[File]) -> list[File]:
    """Without the further files that a MIRAX or Hamamatsu slide consists of."""
    starts = tuple(filter(None, (_start_of_parts(file.name) for file in files)))
    return [file for file in files if not _is_part(file.name, starts)]


def parts_of(path: Path) -> list[Path]:
    """All the files that the slide at ``path`` consists of."""
    path = path.resolve()
    if not (start := _start_of_parts(path.name)):
        return [path]
    folder, _, prefix = start.rpartition("/")
    found = (path.parent / folder).glob("*")
    return sorted({path, *(p for p in found if _is_part(p.name, (prefix,)) and p.is_file())})


def _is_part(name: str, starts: tuple[str, ...]) -> bool:
    return name.startswith(starts) and name.lower().endswith(_PARTS)


def _start_of_parts(name: str) -> str:
    stem, _, ending = name.rpartition(".")
    return {"mrxs": f"{stem}/", "vms": stem, "vmu": stem}.get(ending.lower(), "")


def path_of(file: File) -> Path:
    """OpenSlide needs a path, so an upload or a zip's member is copied until the program ends."""
    if file.path is not None and file.is_plain:
        return file.path.parent.resolve() / file.path.name
    if file.read(4) not in SIGNATURES:  # the other formats name further files, anywhere on disk
        raise SlideError(
            f"{file.name} cannot be read: it is damaged, or is a slide of several files, which "
            "must be given by its folder's path."
        )
    data = file.read()
    path = passing_folder() / xxh3_128_hexdigest(data) / PurePosixPath(file.name).name
    if not path.exists():
        with writing_to(path), TemporaryDirectory(dir=passing_folder()) as draft:
            Path(draft, path.name).write_bytes(_without_labels(data))
            path.parent.mkdir(exist_ok=True)
            shutil.move(Path(draft, path.name), path)
    return path


def _without_labels(data: bytes) -> bytearray:
    """With zeros for the label and macro images, since a copy outlasts a program that is killed."""
    copy = bytearray(data)
    with suppress(Exception), TiffFile(io.BytesIO(data)) as tiff:  # OpenSlide names any damage
        named = (each.keyframe for each in tiff.series if each.name in ("Label", "Macro"))
        for page in (page for page in named if not page.is_tiled):  # tiles may be tissue
            for start, size in zip(page.dataoffsets, page.databytecounts, strict=True):
                part = data[start : start + size]
                # OpenSlide may read a JPEG's header as it opens the slide.
                kept = part.find(b"\xff\xda") + 14 if part.startswith(b"\xff\xd8") else 0
                copy[start : start + len(part)] = part[:kept].ljust(len(part), b"\0")
    return copy


def passing_folder() -> Path:
    """It is this user's alone, and is removed when the program ends."""
    return Path(_passing().name).resolve()


@cache
def _passing() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="milviz-slides-")
