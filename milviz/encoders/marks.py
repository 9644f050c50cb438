"""What a mask marks, and whether a picture looks like a mask at all."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from PIL import Image, ImageOps

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.io import photographs
from milviz.io.files import File, blamed_on

_NOISE = 32  # of 255: how far JPEG moves a flat colour


class Look(IntEnum):
    PHOTOGRAPH = 0
    GREY = 1  # a photograph, or a map of probabilities
    BLURRED = 2  # mostly black: a blurred mask, or a scan
    MASK = 3


def are_on_black(masks: Iterable[File]) -> bool:
    """Asked of a whole set, since a mask with little black may just be full of marks."""
    has_marks = False
    for planes in map(_planes, masks):
        if _has_black_ground(planes):
            return True
        has_marks |= bool(np.ptp(planes, axis=(1, 2)).any())
    return not has_marks


def read_masks(files: list[File], of: File, is_on_black: bool) -> Array:
    """(height, width) booleans for an image: True where any of its masks has a mark."""
    image = photographs.header(of)
    width, height = image.size
    marked = np.zeros((height, width), bool)
    for file in files:
        mask = photographs.header(file)
        marks = _marks(_strength(_planes(file), is_on_black), _is_jpeg(file))
        if mask.size == image.size[::-1] != image.size:  # drawn on the pixels as they are stored
            marks = photographs.turned(marks, image.orientation)
        if abs(marks.shape[1] * height - marks.shape[0] * width) > max(image.size):
            raise InputError(
                f"The mask {file.name} is {mask.size[0]} × {mask.size[1]} pixels, but {of.name} is "
                f"{width} × {height}."
            )
        marked |= np.asarray(Image.fromarray(marks).resize(image.size, Image.Resampling.NEAREST))
    return marked


def look_of(file: File) -> Look:
    """A mask has flat marks on a flat ground. A photograph's pixels differ from the next."""
    planes = _planes(file)
    if not np.ptp(planes, axis=(1, 2)).any():
        return Look.MASK if np.isin(planes[:, 0, 0], (0, 1, 255)).all() else Look.BLURRED
    strength = _strength(planes, _has_black_ground(planes))
    top, ground = strength.max(), np.mean(strength == 0)
    # Soft edges and JPEG's noise leave two levels, with little between them.
    faint, full = np.mean(strength < top / 4), np.mean(strength > top * 0.85)
    if top > 3 * _NOISE and ground > faint / 2 and full > (1 - faint) / 2:
        return Look.MASK
    red, green, blue = np.moveaxis(photographs.read_pixels(file), 2, 0)
    black = np.mean((red == 0) & (green == 0) & (blue == 0))
    # JPEG flattens a blank sky too, but into many levels that are close to each other.
    has_few_levels = not _is_jpeg(file) and len(np.unique(strength)) <= 16
    stands_out = ground > 0.2 and (black > 0.2 or np.median(strength[strength > 0]) > _NOISE)
    allowed = 0.5 if has_few_levels else 0.1
    if (has_few_levels or stands_out) and not _is_smeared(strength, strength > 0, allowed):
        return Look.MASK
    if black > 0.5:
        return Look.BLURRED
    return Look.GREY if np.all((red == green) & (green == blue)) else Look.PHOTOGRAPH


def _is_jpeg(file: File) -> bool:
    return file.read(2) == b"\xff\xd8"


def _planes(file: File) -> Array:
    """(channels, height, width), upright: what a mask shows, with what is clear as black."""
    if photographs.header(file).is_deep:
        planes = np.nan_to_num(photographs.deep_planes(file))
        are_shares = planes.max() <= 1 and (planes % 1).any()
        return np.rint(planes * 255) if are_shares else planes
    with blamed_on(file.name):
        image = ImageOps.exif_transpose(photographs.opened(file))
        bands = np.array(image.convert("RGBA").split())
    colours, alpha = bands[:3], bands[3]
    if alpha.min() <= alpha.max() // 2:  # one that is nearly opaque hides nothing
        shown = np.minimum(colours, alpha)
        has_own_ground = shown.any() and not shown.max(axis=0)[alpha > 0].all()
        return shown if has_own_ground else alpha[None]
    if image.mode == "P" and not colours.any() and np.ptp(np.asarray(image)):
        return np.asarray(image)[None]  # numbers, with a palette that hides them
    return colours


def _strength(planes: Array, is_on_black: bool) -> Array:
    """How far each pixel lies from the background: black, or else the rim's commonest colour."""
    if is_on_black:
        return planes.max(axis=0)
    colours, counts = np.unique(_rim(planes), axis=1, return_counts=True)
    ground = colours[:, counts.argmax(), None, None]
    return (np.maximum(planes, ground) - np.minimum(planes, ground)).max(axis=0)


def _has_black_ground(planes: Array) -> bool:
    is_on_white = np.mean(np.abs(_rim(planes) - 255.0).max(axis=0) < _NOISE) > 0.75
    return not (is_on_white or planes.max(axis=0).all())


def _rim(planes: Array) -> Array:
    return np.hstack([planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]])


def _marks(strength: Array, is_jpeg: bool) -> Array:
    """Faint pixels are marks where they lie flat, as numbered objects do, and not as a blur."""
    half = strength.max() / 2
    faint = (strength > 0) & (strength <= half)
    is_soft = half > _NOISE and (is_jpeg or _is_smeared(strength, faint, 0.5))
    return strength > (half if is_soft else 0)


def _is_smeared(strength: Array, among: Array, share: float) -> bool:
    """Whether over a share of some pixels run into other levels, and are no numbered objects."""
    from skimage.measure import label

    padded = np.pad(strength, 1)
    left, right, up, down = padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]
    is_flat = ((left == strength) | (right == strength)) & ((up == strength) | (down == strength))
    meets_another = np.any([(each != strength) & (each > 0) for each in (left, right, up, down)], 0)
    if np.sum(among & meets_another & ~is_flat) <= share * among.sum():
        return False
    # An object's number is found in one place. A blur's level is found in many.
    numbers, codes = np.unique(np.where(among, strength, 0), return_inverse=True)
    return bool(label(codes).max() > min(1.5 * len(numbers), 0.75 * among.sum()))
