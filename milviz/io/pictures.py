"""Pictures that a table names: found in its own folder or zip only, and kept as small PNGs."""

import base64
import io
import posixpath
import re
import warnings
from pathlib import Path

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.bags import text_array
from milviz.io.column import Column
from milviz.io.files import File, blamed_on
from milviz.io.finding import owners_of

THUMBNAIL_PIXELS = 128
MAX_PICTURE_PIXELS = 50_000_000
EMBEDDED = "data:image/png;base64,"
_FORMATS = ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")  # none that starts another program
_FILE_NAME = re.compile(r".+\.(png|jpe?g|gif|tiff?|bmp|webp)", re.IGNORECASE)


def names_pictures(column: Column) -> bool:
    if column.cells.dtype.kind != "O":
        return False
    names = [value for value in column.values[:50] if value]
    return bool(names) and all(_FILE_NAME.fullmatch(n) or n.startswith(EMBEDDED) for n in names)


def _picture(table: File, name: str, namesake: File | None) -> bytes | None:
    """Beside the table if it is on disk, or else the file that the name fits."""
    if table.path is None:
        return namesake.read() if namesake else None
    top = table.path.parents[len(Path(table.name).parts) - 1]
    beside = posixpath.join(posixpath.dirname(table.name), name.replace("\\", "/"))
    return _inside(top, beside) or (_inside(top, namesake.name) if namesake else None)


def _inside(top: Path, name: str) -> bytes | None:
    if name.startswith("/") or ":" in name:
        return None
    try:
        path = (top / name).resolve()  # a link may lead outside
        if path.is_relative_to(top.resolve()) and path.is_file():
            return File.of_path(path, name).read()
    except (OSError, RuntimeError):
        pass
    return None


def load_pictures(column: Column, files: list[File], notes: list[str]) -> Array | None:
    """PNG bytes or None for each row; None if no picture was found at all."""
    pictures = np.full(len(column.values), None, dtype=object)
    table, absent = files[0] if files else File.of_bytes("", b""), []
    found = [file for file in files if file.kind == "picture"]
    names = text_array(file.name for file in found)
    owners = owners_of(column.values, names, lambda row: table.name.split("/")[:-1])
    for i, name in enumerate(column.values):
        is_embedded = name.startswith(EMBEDDED)
        namesake = found[owners[i]] if owners[i] >= 0 else None
        with blamed_on("An embedded picture" if is_embedded else f"The picture {name!r}"):
            data = is_embedded and base64.b64decode(name[len(EMBEDDED) :])
            data = data or (name and _picture(table, name, namesake))
            if data:
                pictures[i] = thumbnail(data)
            elif name:
                absent.append(name)
    if absent:
        notes.append(
            "Pictures are read only from the table's own folder or zip, which lacks "
            f"{counted(len(absent), 'picture')}: {listing(absent, 3)}."
        )
    return pictures[column.codes] if any(pictures) else None


def thumbnail(data: bytes) -> bytes:
    """Any picture as a small PNG; one that is so already stays as it is."""
    from PIL import Image

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of large pictures, which are refused below
        image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
    if image.width * image.height > MAX_PICTURE_PIXELS:
        raise InputError(f"A picture has more than {MAX_PICTURE_PIXELS:,} pixels, the limit.")
    if image.format == "PNG" and max(image.size) <= THUMBNAIL_PIXELS and len(data) < 2**17:
        image.load()
        return data
    if image.mode.startswith(("I", "F")):  # 16-bit microscopy would be clipped to white
        levels = np.asarray(image, dtype=np.float32)
        image = Image.fromarray(
            (255 * (levels - levels.min()) / (np.ptp(levels) or 1)).astype("u1")
        )
    image.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    stream = io.BytesIO()
    image.convert("RGBA" if image.has_transparency_data else "RGB").save(stream, "PNG")
    return stream.getvalue()
