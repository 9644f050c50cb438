"""Image files as upright RGB pixels, masks as booleans, and both at a size to keep."""

import io
import warnings
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.io.files import File, blamed_on

MAX_IMAGE_PIXELS = 80_000_000
MAX_KEPT_SIDE = 800  # pixels, of the picture that a run keeps of each bag
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".bmp", ".webp")
_FORMATS = ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")  # none that starts another program
_TURN = ExifTags.Base.Orientation


def is_image(file: File) -> bool:
    """By its name too, so that a damaged image is reported and not passed over."""
    return file.kind == "picture" or file.name.lower().endswith(SUFFIXES)


def opened(file: File) -> Image.Image:
    """With only its header decoded."""
    too_large = InputError(
        f"{file.name} has more than {MAX_IMAGE_PIXELS:,} pixels, the limit for one image. Reduce "
        "it, or extract the features of its patches with a tool for whole slides."
    )
    with blamed_on(file.name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of large images, which are refused here
        try:
            image = Image.open(io.BytesIO(file.read()), formats=_FORMATS)
        except Image.DecompressionBombError:
            raise too_large from None
        except UnidentifiedImageError:
            raise InputError(
                f"{file.name} cannot be read: it is damaged, or is not one of "
                f"{', '.join(_FORMATS)}."
            ) from None
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise too_large
    return image


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Pillow gives a TIFF's size upright already."""
    is_turned = image.format != "TIFF" and image.getexif().get(_TURN, 1) in (5, 6, 7, 8)
    return (image.height, image.width) if is_turned else image.size


def is_deep(file: File) -> bool:
    """More than 8 bits a channel."""
    image = opened(file)
    if image.format == "PNG":
        return file.read(25)[24] > 8
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, 8)
    return bool(np.max(bits) > 8)


def _deep_values(file: File) -> Array:
    """(height, width, channels), upright, and without any alpha."""
    with blamed_on(file.name):
        image = opened(file)
        if len(image.getbands()) == 1:
            values = np.asarray(ImageOps.exif_transpose(image))[..., None]
        else:  # Pillow would keep only the top 8 bits of colour
            import imagecodecs

            decode = imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode
            turn, values = image.getexif().get(_TURN, 1), decode(file.read())
            is_planar = getattr(image, "tag_v2", {}).get(ExifTags.Base.PlanarConfiguration) == 2
            planes = values if is_planar else np.moveaxis(values, 2, 0)
            values = np.dstack([_turned(p, turn) for p in planes[: 3 if len(planes) > 2 else 1]])
    return np.nan_to_num(values, posinf=0, neginf=0)


def _turned(plane: Array, turn: int) -> Array:
    image = Image.fromarray(plane)
    image.getexif()[_TURN] = turn
    return np.asarray(ImageOps.exif_transpose(image))


def levels_of(files: list[File]) -> tuple[float, float]:
    """Black and white for some deep images. One scale for all keeps their brightness comparable."""
    low, high, is_whole = 0.0, 1.0, True
    for values in map(_deep_values, files):
        low, high = min(low, float(values.min())), max(high, float(values.max()))
        is_whole &= values.dtype.kind != "f"
    depths = [2.0**bits - 1 for bits in (8, 10, 12, 14, 16) if is_whole and high < 2**bits]
    return low, min(depths, default=high)


def read_image(file: File, levels: tuple[float, float] | None = None) -> Image.Image:
    """Upright and RGB. With 8 bits, any transparency is laid over white.

    A deep image takes its own levels where it has more bits than ``levels`` allow for.
    """
    if is_deep(file):
        values = _deep_values(file)
        if levels is None or np.mean(values > 1.5 * levels[1]) > 0.05:
            levels = levels_of([file])
        scaled = np.interp(values, levels, (0, 255)).round().astype(np.uint8)
        return Image.fromarray(scaled if scaled.shape[2] == 3 else scaled[..., 0]).convert("RGB")
    with blamed_on(file.name):
        image = ImageOps.exif_transpose(opened(file))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def read_mask(file: File, of: File) -> Array:
    """(height, width) booleans, True where the mask is not black."""
    mask, image = opened(file), opened(of)
    size = upright_size(image)
    with blamed_on(file.name):
        if upright_size(mask) == image.size != size:  # drawn on the pixels as they are stored
            mask.getexif()[_TURN] = image.getexif()[_TURN]
        mask = ImageOps.exif_transpose(mask)
        if abs(mask.width * size[1] - mask.height * size[0]) > max(size):
            raise InputError(
                f"The mask {file.name} is {mask.width} × {mask.height} pixels, but {of.name} is "
                f"{size[0]} × {size[1]}."
            )
        mask = mask.resize(size, Image.Resampling.NEAREST)
        values = np.asarray(mask if len(mask.getbands()) == 1 else mask.convert("RGBA"))
    if values.ndim == 3:
        alpha = values[..., 3]
        values = alpha if alpha.min() < 255 else values[..., :3].max(axis=2)
    # Many grey levels are a blurred edge or JPEG's noise; a few are the numbers of classes.
    is_soft = values.dtype == np.uint8 and mask.mode != "P" and values.max() > 127
    return values > (127 if is_soft and np.count_nonzero(np.bincount(values.ravel())) > 16 else 0)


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
