"""Slides that are several files: an index, and the parts that it names."""

import os
import re
from contextlib import suppress
from pathlib import Path

_NAMED = re.compile(
    rb"^\s*(?:INDEXFILE|FILE_\d+|ImageFile|MapFile|OptimisationFile|MacroImage)[^=\n]*=\s*([^\r\n]*)",
    re.MULTILINE,
)
_LARGEST_INDEX = 2**22  # bytes; OpenSlide refuses far smaller ones
_TIFF = (b"II", b"MM")


def leads_outside(path: Path, vendor: str | None) -> bool:
    """Whether OpenSlide would read a file beyond the folder of ``path``, which is no link.

    Who may read a slide is judged by its path, so its parts must be where it is. ``vendor`` is
    OpenSlide's word for the format, which it tells from the content and not from the ending.
    """
    if vendor == "dicom":  # every file beside it may be a level
        parts = [str(each) for each in path.parent.iterdir()]
    elif vendor in ("mirax", "hamamatsu"):
        index = path.with_suffix("") / "Slidedat.ini" if vendor == "mirax" else path
        text = b""
        with suppress(OSError), index.open("rb") as stream:  # OpenSlide then fails too
            text = stream.read(_LARGEST_INDEX)
        is_ndpi = text.startswith(_TIFF) and b"\0" in text[:4]
        names = [] if is_ndpi else [os.fsdecode(name) for name in _NAMED.findall(text)]
        if any("\\" in name or "\0" in name for name in names):  # it would be read as another
            return True
        parts = [
            str(index),
            *(f"{index.parent}/{n}" for name in names for n in {name, name.strip()}),
        ]
    else:
        return False
    return not all(Path(os.path.realpath(part)).is_relative_to(path.parent) for part in parts)
