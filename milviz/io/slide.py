"""A scanner's file, read a region at a time. Its label and macro images are never touched."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Self

from PIL import Image

from milviz._utils.errors import InputError
from milviz.io.slide_parts import leads_outside

SUFFIXES = (".svs", ".ndpi", ".mrxs", ".scn", ".vms", ".vmu", ".bif", ".svslide")
TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8")  # these may be slides or ordinary images
HOW_TO_INSTALL = (
    "Slides need the extra 'slides'. In the folder of milviz, with its environment active, run: "
    'pip install ".[slides]"'
)
MPP_RANGE = (0.02, 20.0)  # beyond it lie the 72 or 300 dots an inch that image editors state
_BLOCK = 2048  # pixels along a side that are decoded at once
_LEVEL_SLACK = 1.02  # a level that is reduced 4.001 times serves for 4


class SlideError(InputError):
    """One slide cannot be read. The message names it."""


def is_installed() -> bool:
    return find_spec("openslide") is not None


class Slide:
    """Places are in pixels at full size. Threads may share one.

    Attributes
    ----------
    size : width and height.
    bounds : left, top, right and bottom of what was scanned. QuPath counts from its corner.
    extent : the width and height of that.
    downsamples : how many times each level is reduced.
    mpp : the microns that a pixel spans, or None if the file does not say.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            import openslide
        except ImportError:
            raise InputError(HOW_TO_INSTALL) from None
        self.path = Path(path)
        if not (self.path.is_file() and os.access(self.path, os.R_OK)):
            raise SlideError(f"{self.path.name} is not there, or may not be read.")
        with self._blamed():
            real = self.path.resolve()
            if leads_outside(real, openslide.OpenSlide.detect_format(real)):
                raise SlideError(f"{self.path.name} has parts outside its folder, so is not read.")
            self._file = openslide.OpenSlide(real)
        self.downsamples: tuple[float, ...] = self._file.level_downsamples
        self.size: tuple[int, int] = self._file.dimensions
        left, top, width, height = (
            int(self._stated(f"bounds-{name}") or default)
            for name, default in zip(("x", "y", "width", "height"), (0, 0, *self.size), strict=True)
        )
        self.bounds, self.extent = (left, top, left + width, top + height), (width, height)
        across = self._stated("mpp-x") or 0
        mpp = (across + (self._stated("mpp-y") or across)) / 2
        self.mpp = mpp if MPP_RANGE[0] <= mpp <= MPP_RANGE[1] else None

    def region(self, box: Sequence[float], pixels: Sequence[int]) -> Image.Image:
        """Left, top, right and bottom as an RGB picture of that width and height.

        It comes from the smallest level that has the detail. What was not scanned is white.
        """
        (left, top, right, bottom), (width, height) = box, pixels
        across, down = (right - left) / width, (bottom - top) / height
        with self._blamed():
            level = self._file.get_best_level_for_downsample(min(across, down) * _LEVEL_SLACK)
            step = max(1, int(_BLOCK * self._file.level_downsamples[level] / max(across, down)))
            picture = Image.new("RGB", (width, height))
            for y, x in product(range(0, height, step), range(0, width, step)):
                size = min(step, width - x), min(step, height - y)
                corner, span = (left + x * across, top + y * down), (across, down)
                picture.paste(self._block(level, corner, span, size), (x, y))
        return picture

    def thumbnail(self, side: int) -> Image.Image:
        """The whole slide, within a square of that many pixels."""
        scale = min(1, side / max(self.size))
        return self.region((0, 0, *self.size), [max(1, round(n * scale)) for n in self.size])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _block(
        self, level: int, corner: Sequence[float], span: Sequence[float], size: tuple[int, int]
    ) -> Image.Image:
        """``span`` is how far a pixel of the result reaches, across and down."""
        factor = self._file.level_downsamples[level]
        start = math.floor(corner[0]), math.floor(corner[1])
        near = [(at - whole) / factor for at, whole in zip(corner, start, strict=True)]
        far = [at + n * reach / factor for at, n, reach in zip(near, size, span, strict=True)]
        read = self._file.read_region(start, level, (math.ceil(far[0]), math.ceil(far[1])))
        sheet = Image.new("RGB", read.size, "white")
        sheet.paste(read, mask=read)
        return sheet.resize(size, Image.Resampling.BILINEAR, (near[0], near[1], far[0], far[1]))

    def _stated(self, name: str) -> float | None:
        with suppress(KeyError, ValueError):
            return float(self._file.properties[f"openslide.{name}"])
        return None

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """After one failure OpenSlide refuses all else, so open the slide again to go on."""
        from openslide import OpenSlideError, OpenSlideUnsupportedFormatError

        try:
            yield
        except OpenSlideError as error:
            if isinstance(error, OpenSlideUnsupportedFormatError):
                cause = "it is damaged or cut short, or in no format that OpenSlide knows"
            else:
                cause = f"it is damaged or cut short ({' '.join(str(error).split())[:160]})"
            raise SlideError(f"{self.path.name} cannot be read: {cause}.") from None
