"""Image files as upright RGB pixels, and pictures at a size to keep."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.memory import require_memory
from milviz.io.files import File, blamed_on
from milviz.io.tiffs import SIGNATURES, Tiff

MAX_IMAGE_PIXELS = 80_000_000
MAX_KEPT_SIDE = 800  # pixels, of the picture that a run keeps of each bag
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".bmp", ".webp")
_FORMATS = ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")  # none that starts another program
_TURN = ExifTags.Base.Orientation


def is_image(file: File) -> bool:
    """By its name too, so that a damaged image is reported and not passed over."""
    return file.kind == "picture" or file.name.lower().endswith(SUFFIXES)


@dataclass(frozen=True)
class Header:
    """``size`` is upright, and ``orientation`` is EXIF's. A deep image has more than 8 bits."""

    size: tuple[int, int]
    orientation: int
    is_deep: bool
    has_more_pages: bool
    n_channels: int = 3


def header(file: File) -> Header:
    with blamed_on(file.name):
        if tiff := _deep_tiff(file):
            (width, height), turn = tiff.size, tiff.orientation
            size = (height, width) if turn > 4 else (width, height)
            return Header(size, turn, True, tiff.has_more_pages, tiff.n_channels)
        image = opened(file)
        turn = image.getexif().get(_TURN, 1)
        is_turned = turn in (5, 6, 7, 8) and image.format != "TIFF"  # whose size is upright already
        return Header(
            (image.height, image.width) if is_turned else image.size,
            turn,
            image.format == "PNG" and file.read(25)[24] > 8,
            image.format != "MPO" and getattr(image, "is_animated", False),
        )


def _deep_tiff(file: File) -> Tiff | None:
    if file.read(4) not in SIGNATURES or not (tiff := Tiff.of(file.read())).is_deep:
        return None
    if tiff.size[0] * tiff.size[1] > MAX_IMAGE_PIXELS:
        raise _too_large(file)
    return tiff


def _too_large(file: File) -> InputError:
    return InputError(
        f"{file.name} has more than {MAX_IMAGE_PIXELS:,} pixels, the limit for one image. Reduce "
        "it, or save it as a tiled TIFF and read it as a slide, with read_slides."
    )


def opened(file: File) -> Image.Image:
    """With only its header decoded."""
    with blamed_on(file.name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of large images, which are refused here
        try:
            image = Image.open(io.BytesIO(file.read()), formats=_FORMATS)
        except Image.DecompressionBombError:
            raise _too_large(file) from None
        except UnidentifiedImageError:
            raise InputError(
                f"{file.name} cannot be read: it is damaged, or is not one of "
                f"{', '.join(_FORMATS)}."
            ) from None
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise _too_large(file)
    return image


def turned(pixels: Array, orientation: int) -> Array:
    """(..., height, width) as they are stored, turned upright."""
    pixels = pixels.swapaxes(-1, -2) if orientation in (5, 6, 7, 8) else pixels
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return pixels[..., ::down, ::across]


def deep_planes(file: File) -> Array:
    """(channels, height, width), upright and without an alpha. What is not known is NaN."""
    with blamed_on(file.name):
        if tiff := _deep_tiff(file):
            require_memory(8 * tiff.n_bytes, f"Reading {file.name}", "Reduce it.")
            planes = tiff.planes()
        else:  # Pillow would keep only the top 8 bits of colour
            from imagecodecs import png_decode

            opened(file)
            planes = np.moveaxis(np.atleast_3d(png_decode(file.read())), 2, 0)
            planes = planes[: 3 if len(planes) > 2 else 1]
    planes = (
        np.where(np.isfinite(planes), planes.real, np.nan) if planes.dtype.kind in "fc" else planes
    )
    return turned(planes, header(file).orientation)


def levels_of(files: list[File]) -> tuple[float, float]:
    """Black and white for some deep images. One scale for all keeps their brightness comparable.

    It is the usual scale of their kind, unless they fill so little of that as to look blank.
    """
    low, high, are_whole = np.inf, -np.inf, True
    for file in files:
        known = (planes := deep_planes(file)[:3])[~np.isnan(planes)]
        if known.size:
            low, high = min(low, float(known.min())), max(high, float(known.max()))
            are_whole &= _are_whole(known)
    black, white = min(low, 0.0), _white(high, are_whole)
    return (low, high) if 0 < high - low < (white - black) / 16 else (black, white)


def _are_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or not (values % 1 > 0).any()


def _white(high: float, are_whole: bool) -> float:
    depths = [2.0**bits - 1 for bits in (8, 10, 12, 14, 16) if are_whole and 1 < high < 2**bits]
    return min(depths, default=max(high, 1.0))


def read_pixels(file: File, levels: tuple[float, float] | None = None) -> Array:
    """(height, width, 3), upright, with black at 0 and white at 255.

    They are floats if bytes would lose anything, and may then lie beyond black and white. With 8
    bits, any transparency is laid over white.
    """
    if not header(file).is_deep:
        with blamed_on(file.name):
            image = ImageOps.exif_transpose(opened(file))
        if image.has_transparency_data:
            white_sheet = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white_sheet, image.convert("RGBA"))
        return np.asarray(image.convert("RGB"))
    planes = deep_planes(file)[:3]
    black, white = levels or (0, 0)
    has_more_bits = planes.dtype.kind != "f" and np.mean(planes > 4 * max(white, 255)) > 0.05
    if levels is None or has_more_bits:
        known = np.nan_to_num(planes)
        black, white = min(0, float(known.min())), _white(float(known.max()), _are_whole(known))
    pixels = np.zeros((*planes.shape[1:], 3), np.float32)
    for channel, plane in enumerate([*planes] * 3 if len(planes) == 1 else planes):
        pixels[..., channel] = np.nan_to_num(
            (plane.astype(float) - black) * (255 / (white - black))
        )
    rounded = _rounded(pixels)
    return rounded if np.abs(pixels - rounded).max() < 1e-4 else pixels


def _rounded(pixels: Array) -> Array:
    return pixels if pixels.dtype == np.uint8 else pixels.clip(0, 255).round().astype(np.uint8)


def as_image(pixels: Array) -> Image.Image:
    return Image.fromarray(_rounded(pixels))


def read_image(file: File) -> Image.Image:
    """One image by itself, to be looked at."""
    return as_image(read_pixels(file, levels_of([file]) if header(file).is_deep else None))


def kept_picture(image: Image.Image) -> Array:
    small = image.copy()
    small.thumbnail((MAX_KEPT_SIDE, MAX_KEPT_SIDE))
    return _as_bytes(small, "JPEG", quality=88)


def kept_mask(mask: Array) -> Array:
    """Reduced so that a thin line stays."""
    small = Image.fromarray(mask.astype(np.uint8) * 255)
    small.thumbnail((MAX_KEPT_SIDE, MAX_KEPT_SIDE), Image.Resampling.BOX)
    return _as_bytes(Image.fromarray(np.asarray(small) > 0), "PNG")


def restored(kept: Array) -> Image.Image:
    """What `kept_picture` or `kept_mask` gave."""
    return Image.open(io.BytesIO(kept.tobytes()), formats=("JPEG", "PNG"))


def _as_bytes(image: Image.Image, form: str, **options: Any) -> Array:
    stream = io.BytesIO()
    image.info = {}  # a saved run gets shared, so it keeps no camera's comment or place
    image.save(stream, form, **options)
    return np.frombuffer(stream.getvalue(), dtype=np.uint8)
