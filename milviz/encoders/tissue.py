"""Where a slide has tissue, and the patches that cover it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from milviz._utils.arrays import Array
from milviz.encoders.patches import coverage
from milviz.io.slide import Slide

LEAST_COVER = 0.25  # the share of a patch that must be tissue
_SIDE, _LEAST_CELL = 2048, 8  # the overview's longer side at most, and its reduction at least
_BLACK, _WHITE = 30, 254  # what scanners put where they did not scan
_LEAST_GLASS = 170  # its brightness
_STAIN, _DARK = 0.035, 0.8  # tissue differs in hue from the glass, or lets less light through
_OUTLINE = (0, 170, 80)


@dataclass(frozen=True, eq=False)
class Tissue:
    """``mask`` spans ``bounds``, the scanned part of the slide."""

    mask: Array
    bounds: tuple[int, ...]

    @classmethod
    def of(cls, slide: Slide) -> "Tissue":
        extent = np.array(slide.extent)
        pixels = np.ceil(extent / max(_LEAST_CELL, extent.max() / _SIDE)).astype(int).tolist()
        return cls(tissue_in(slide.region(slide.bounds, pixels)), slide.bounds)

    @classmethod
    def under(cls, corners: Array, side: int) -> "Tissue":
        """As far as the patches that were cut from it tell."""
        first, cells = corners.min(axis=0), (corners - corners.min(axis=0)) // side
        mask = np.zeros(cells.max(axis=0)[::-1] + 1, bool)
        mask[cells[:, 1], cells[:, 0]] = True
        return cls(mask, (*first, *corners.max(axis=0) + side))

    def corners(self, side: int) -> Array:
        """(patches, 2) x and y of the squares of a grid that hold enough tissue, row after row."""
        starts, shares = [], []
        for low, high, n in zip(
            self.bounds[:2], self.bounds[2:], self.mask.shape[::-1], strict=True
        ):
            starts.append(np.arange(low, high - side + 1, side))
            shares.append(coverage(starts[-1], side, np.linspace(low, high, n + 1)))
        rows, columns = np.nonzero(shares[1] @ self.mask @ shares[0].T >= LEAST_COVER)
        return np.column_stack([starts[0][columns], starts[1][rows]])

    def outlined(self, thumbnail: Image.Image, size: tuple[int, int]) -> Image.Image:
        """On a picture of the whole slide, whose full ``size`` is given."""
        left, top, right, bottom = np.rint(np.multiply(self.bounds, thumbnail.width / size[0]))
        inside, shape = Image.new("L", thumbnail.size), (int(right - left), int(bottom - top))
        inside.paste(
            Image.fromarray(self.mask).resize([max(1, n) for n in shape]), (int(left), int(top))
        )
        mask, picture = np.asarray(inside) > 0, np.array(thumbnail)
        picture[mask & ~ndimage.binary_erosion(mask, iterations=5)] = _OUTLINE
        return Image.fromarray(picture)


def tissue_in(overview: Image.Image) -> Array:
    """No threshold is taken from a histogram's valley, which a blank or a full slide lacks."""
    pixels = np.asarray(overview.filter(ImageFilter.BoxBlur(1)), np.float32)
    light = pixels / _glass(pixels.reshape(-1, 3)[:: pixels.size // 300_000 + 1])
    is_tissue = (np.ptp(light, axis=2) > _STAIN) | (light.mean(axis=2) < _DARK)
    is_tissue &= pixels.min(axis=2) < _WHITE - 4
    # Where black fades into glass, a rim is as dark as tissue.
    is_black = ndimage.binary_opening(pixels.max(axis=2) <= _BLACK, iterations=2)
    is_tissue &= ~ndimage.binary_dilation(is_black, np.ones((3, 3)), iterations=3)
    return ndimage.uniform_filter(is_tissue.astype(np.float32), 5) > 0.5  # without dust and hairs


def _glass(colours: Array) -> Array:
    """The brightest common colour that is nearly grey.

    Pure white may be glass too, and a faint pink or blue beside it is then taken for a stain.
    """
    is_white = colours.min(axis=1) >= _WHITE
    is_yellowed = colours[:, 2] < colours[:, :2].min(axis=1)
    most_tint = np.where(is_yellowed | (is_white.mean() < 0.05), 24, 12)
    is_clear = (colours.min(axis=1) > _LEAST_GLASS) & (np.ptp(colours, axis=1) <= most_tint)
    clear = colours[is_clear & ~is_white]
    if len(clear) < 0.02 * len(colours):
        return np.full(3, 255, np.float32)
    brightness = clear.sum(axis=1)
    return np.median(clear[brightness >= np.quantile(brightness, 0.8)], axis=0)
