"""One bag's image with its positiveness laid over it, and its patches cut out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.data.originals import Photograph
from milviz.data.places import photograph_of
from milviz.figures.canvas import Canvas, Scale, colours_of
from milviz.io.photographs import MAX_KEPT_SIDE, restored

OPACITY, THRESHOLD = 0.55, 0.0
OUTLINE = "#FFE94A"
_BLANK = (135, 150, 165, 50)  # under the patches of a bag with no image


def check_look(opacity: float, threshold: float) -> None:
    if not 0 <= opacity <= 1:
        raise InputError(f"opacity must be between 0 and 1, not {opacity!r}.")
    if not -1 <= threshold <= 1:
        raise InputError(f"threshold is a positiveness, from −1 to 1, not {threshold!r}.")


def is_coloured(positiveness: Any, threshold: float) -> Any:
    """Only above it, since 0 marks no key. The lowest threshold colours all."""
    return (positiveness > threshold) | (threshold == -1)


@dataclass(frozen=True, eq=False)
class Scene:
    """``boxes`` has each instance's left, top, right and bottom, in the file's own units."""

    photograph: Photograph
    boxes: Array

    @classmethod
    def of(cls, bags: Bags, position: int) -> "Scene":
        return cls(*photograph_of(bags, position))

    @property
    def centres(self) -> Array:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @cached_property
    def bounds(self) -> Array:
        """The box of the image, or else of the patches."""
        known = self.boxes[np.isfinite(self.boxes).all(axis=1)]
        if self.photograph.picture is not None or not len(known):
            return np.array([0, 0, *self.photograph.size], dtype=float)
        return np.concatenate([known[:, :2].min(axis=0), known[:, 2:].max(axis=0)])

    @property
    def size(self) -> Array:
        return self.bounds[2:] - self.bounds[:2]

    def heatmap(
        self,
        positiveness: Array,
        opacity: float,
        threshold: float,
        colours: Scale,
        side: int = MAX_KEPT_SIDE,
    ) -> Image.Image:
        """``side`` pixels long. A pixel has the mean positiveness of the patches that cover it."""
        width, height = np.maximum(1, self.size * side / self.size.max()).round().astype(int)
        scaled = (self.boxes.reshape(-1, 2, 2) - self.bounds[:2]) / self.size * [width, height]
        sums, counts = np.zeros((2, height, width))
        is_placed = np.isfinite(self.boxes).all(axis=1)
        ends = np.maximum(scaled[is_placed], 0).round().astype(int).tolist()
        for ((x0, y0), (x1, y1)), value in zip(ends, positiveness[is_placed], strict=True):
            pixels = slice(y0, max(y1, y0 + 1)), slice(x0, max(x1, x0 + 1))
            sums[pixels] += value
            counts[pixels] += 1
        means = sums / np.maximum(counts, 1)
        picture = self.photograph.picture
        alpha = ((counts > 0) & is_coloured(means, threshold)) * round(255 * opacity)
        heat = Image.fromarray(np.dstack([colours_of(means, colours), alpha]).astype(np.uint8))
        if picture is None:
            under = Image.fromarray(((counts > 0)[..., None] * _BLANK).astype(np.uint8))
            return Image.alpha_composite(under, heat)
        under = restored(picture).resize((width, height)).convert("RGBA")
        return Image.alpha_composite(under, heat).convert("RGB")

    def outlines(self) -> list[Array]:
        """The mask's edges, each (points, 2)."""
        from skimage.measure import approximate_polygon, find_contours

        if self.photograph.mask is None:
            return []
        mask = restored(self.photograph.mask)
        contours = find_contours(np.pad(np.asarray(mask), 1), 0.5)
        scale = self.size / mask.size
        return [(approximate_polygon(each, 0.3)[:, ::-1] - 0.5) * scale for each in contours]

    def patch(self, place: int, side: int = 128, margin: float = 0) -> Image.Image | None:
        """With ``margin`` patch widths of its surroundings. None where there is no image."""
        if self.photograph.picture is None or not np.isfinite(self.boxes[place]).all():
            return None
        picture = restored(self.photograph.picture).convert("RGBA")
        reach = max(self.photograph.patch) * (0.5 + margin) * np.array([[-1], [1]])
        box = ((self.centres[place] + reach) / self.size * picture.size).ravel().tolist()
        return picture.transform(
            (side, side), Image.Transform.EXTENT, box, Image.Resampling.BICUBIC
        )


def draw_outlines(canvas: Canvas, paths: list[Array], width: float = 1.5) -> None:
    """Light on dark, so that it shows on any image."""
    canvas.lines(paths, "#000000", width + 1.5, 0.55)
    canvas.lines(paths, OUTLINE, width)
