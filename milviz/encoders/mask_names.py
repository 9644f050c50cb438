"""What the paths of pictures say: which are named alike, and which image a mask is named after."""

import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

import regex

from milviz.io.files import File

_MASK_WORD = regex.compile(r"(mask|gt|ground|(ground)?truth|annotation|seg(mentation)?|label)s?")
_IMAGE_WORD = regex.compile(r"(image|img)s?")
_NUMBERED_SET = regex.compile(r"(?i)\bmasks?[-_ ]?\d/")  # masks_2 is no folder for image 2


def is_called_mask(file: File) -> bool:
    return any(map(_MASK_WORD.fullmatch, _words(file.name)))


def is_called_image(file: File) -> bool:
    return any(map(_IMAGE_WORD.fullmatch, _words(file.name)))


def families_of(files: list[File]) -> list[list[File]]:
    """The files of one folder and format whose names have one pattern, such as ``#_outline``."""
    patterns = [regex.split(r"[\W_]+", regex.sub(r"\d+", "0", file.stem)) for file in files]
    counts = Counter(part for pattern in patterns for part in pattern)
    families = defaultdict(list)
    for file, pattern in zip(files, patterns, strict=True):
        path, shared = PurePosixPath(file.name), (p if counts[p] > 1 else "" for p in pattern)
        families[path.parent, path.suffix, is_called_mask(file), *shared].append(file)
    return list(families.values())


class Namesakes:
    """Some images, to be found by the names of their masks."""

    def __init__(self, images: list[File]) -> None:
        self._parts = {image: _parts(image) for image in images}
        self._pieces = {image: _pieces(image) for image in images}
        self._in_folder = Counter(f for parts in self._parts.values() for f in {*parts[:-1]})
        self._images: dict[tuple[str, tuple], list[File]] = defaultdict(list)
        for image, parts in self._parts.items():
            keys = [("path", parts), ("name", parts[-1]), ("numbers", _numbers(parts[-1]))]
            keys += [("flattened", sum(parts[-2:], ()))]
            for key in keys + [("under", parts[:n]) for n in range(1, len(parts))]:
                self._images[key].append(image)

    def of(self, masks: list[File]) -> dict[File, list[File]]:
        """The images that each of a family fits best, by names or, if none fits, by hints."""
        found = {mask: self._named(mask) for mask in masks}
        return found if any(found.values()) else {mask: self._hinted(mask) for mask in masks}

    def _named(self, mask: File) -> list[File]:
        """By a folder named after the image; or else by its own name, without what was added."""
        folders, name = (parts := _parts(mask))[:-1], parts[-1]
        for start in range(len(folders) - 1):
            if images := self._images.get(("path", folders[start:])):
                return images
        keys = [("name", folder) for folder in reversed(folders) if self._in_folder[folder] < 2]
        if not any(self._in_folder[folder] for folder in folders):
            keys.append(("flattened", name))  # bad_7 for bad/7
        starts = [i for i in range(len(name)) if not _numbers(name[:i])]
        within = [name[i:j] for i in starts for j in range(len(name), i, -1)] or [name]
        keys += [("name", key) for key in sorted(within, key=len, reverse=True)]
        return self._best(mask, keys)

    def _hinted(self, mask: File) -> list[File]:
        """By a folder that it shares with only one image; or else by its first numbers."""
        parts = _parts(mask)
        numbers = _numbers(parts[-1])
        keys: list[tuple[str, tuple]] = [("under", parts[:n]) for n in range(len(parts), 0, -1)]
        keys = [key for key in keys if len(self._images.get(key, ())) == 1]
        keys += [("numbers", numbers[:n]) for n in range(len(numbers), 0, -1)]
        return self._best(mask, keys)

    def _best(self, mask: File, keys: Sequence[tuple[str, tuple]]) -> list[File]:
        """Under the first key that has any. A mask in ``bad`` fits no image in ``good``."""
        folders = {folder for folder in _parts(mask)[:-1] if self._in_folder[folder]}
        pieces = _pieces(mask)
        for key in keys:
            shared = {
                image: len(pieces & self._pieces[image])
                for image in self._images.get(key, ())
                if folders.issubset(self._parts[image][:-1])
            }
            if shared:
                most = max(shared.values())
                return [image for image in shared if shared[image] == most]
        return []


def _pieces(file: File) -> set[str]:
    """What breaks a tie: the folders' words, and the names just as they are spelt."""
    folder = posixpath.dirname(file.name)
    return {*(f"/{word}" for word in _words(folder)), *folder.split("/"), f"{file.stem}."}


def _words(name: str) -> list[str]:
    """Without an extension, and with 007 as 7."""
    name = regex.sub(r"\.[A-Za-z]{3,4}$", "", unicodedata.normalize("NFC", name))
    words = regex.findall(r"\d+|[\p{L}\p{M}]+?(?:(?<=\p{Ll})(?=\p{Lu})|(?![\p{L}\p{M}]))", name)
    return [str(int(word)) if word.isdecimal() else word.casefold() for word in words]


def _parts(file: File) -> tuple[tuple[str, ...], ...]:
    """The words of each folder and of the name, but for those that only tell masks from images.

    So ``case 1/mask.png`` and ``case 1/image.png`` are both named ``case 1``.
    """
    parts = (
        tuple(w for w in _words(part) if not (_MASK_WORD.fullmatch(w) or _IMAGE_WORD.fullmatch(w)))
        for part in _NUMBERED_SET.sub("", file.name).split("/")
    )
    return tuple(filter(None, parts)) or ((),)


def _numbers(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(str.isdecimal, words))
