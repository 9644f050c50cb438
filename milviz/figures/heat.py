"""One bag's image or slide with its positiveness laid over it, and its patches cut out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.data.originals import OnSlide, Photograph
from milviz.data.places import photograph_of
from milviz.figures.canvas import Canvas, Paint, colours_of
from milviz.figures.speakers import Speakers
from milviz.io import slide_pictures
from milviz.io.photographs import MAX_KEPT_SIDE, restored

OPACITY, THRESHOLD = 0.55, 0.0
TOP_PATCHES = 3
_MOST_TAGS = 4  # of each class
OUTLINE = "#FFE94A"
_STEPS = 2**40  # of positiveness, as whole numbers, whose sums are exact
_BLANK = (135, 150, 165, 50)  # under the patches of a bag with no image


def check_look(opacity: float, threshold: float) -> None:
    if not 0 <= opacity <= 1:
        raise InputError(f"opacity must be between 0 and 1, not {opacity!r}.")
    if not -1 <= threshold <= 1:
        raise InputError(f"threshold is a positiveness, from −1 to 1, not {threshold!r}.")


def is_coloured(positiveness: Any, threshold: float) -> Any:
    """Only above it, since 0 marks no key. The lowest threshold colours all."""
    return (positiveness > threshold) | (threshold == -1)


def coloured_first(positiveness: Array, threshold: float) -> Array:
    """The places that are coloured, from the most positive down."""
    order = np.argsort(-positiveness, kind="stable")
    return order[is_coloured(positiveness[order], threshold)]


@dataclass(frozen=True, eq=False)
class Heat:
    """The colours of a bag's patches, for any region at any zoom."""

    boxes: Array
    positiveness: Array
    threshold: float
    colours: Paint

    def image(
        self, box: Any, pixels: Sequence[int], opacity: float = 1, blank: Any = None
    ) -> Image.Image:
        """A pixel has the mean positiveness of the patches there. ``blank`` lies under them."""
        near, far = np.asarray(box[:2]), np.asarray(box[2:])
        is_in = ((self.boxes[:, :2] < far) & (self.boxes[:, 2:] > near)).all(axis=1)
        scaled = (self.boxes[is_in].reshape(-1, 2, 2) - near) / (far - near) * pixels
        start, end = np.clip(scaled, 0, pixels).round().astype(int).transpose(1, 0, 2)
        end = np.minimum(np.maximum(end, start + 1), pixels)
        values = (np.nan_to_num(self.positiveness[is_in]) * _STEPS).astype(np.int64)
        sums, counts = (_added_up(start, end, each, pixels) for each in (values, 1))
        means = sums / (np.maximum(counts, 1) * _STEPS)
        colours = np.zeros((*means.shape, 4), np.uint8)
        if isinstance(self.colours, Speakers):  # no mean of classes: the most positive lies on top
            rgb = self.colours.rgb[is_in]
            for i in coloured_first(self.positiveness[is_in], self.threshold)[::-1]:
                colours[start[i, 1] : end[i, 1], start[i, 0] : end[i, 0]] = (
                    *rgb[i],
                    round(255 * opacity),
                )
        else:
            is_shown = (counts > 0) & is_coloured(means, self.threshold)
            colours[is_shown, :3] = colours_of(means[is_shown], self.colours)
            colours[is_shown, 3] = round(255 * opacity)
        heat = Image.fromarray(colours)
        if blank is None:
            return heat
        under = Image.fromarray(((counts > 0)[..., None] * blank).astype(np.uint8))
        return Image.alpha_composite(under, heat)

    def hot_spots(self) -> Array:
        """The place of the top patch of each group of likely keys that touch, highest first."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components
        from scipy.spatial import KDTree

        is_hot = (self.positiveness > max(self.threshold, 0)) & np.isfinite(self.boxes).all(axis=1)
        places = np.flatnonzero(is_hot)[np.argsort(-self.positiveness[is_hot], kind="stable")]
        if len(places) < 2:
            return places
        corners = self.boxes[places, :2]
        reach = 1.5 * (self.boxes[places[0], 2:] - corners[0]).max()
        pairs = KDTree(corners).query_pairs(reach, p=np.inf, output_type="ndarray")
        links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(places),) * 2)
        groups = connected_components(links, directed=False)[1]
        return places[np.sort(np.unique(groups, return_index=True)[1])]


@dataclass(frozen=True)
class Layers:
    """What an overlay on a slide was painted from, so that a page can paint it at any zoom."""

    slide: OnSlide
    heat: Heat
    opacity: float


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
    def slide(self) -> OnSlide | None:
        """None too where it cannot be read now, and the picture that the run keeps must do."""
        slide = self.photograph.slide
        return None if slide is None or slide_pictures.objection(slide) else slide

    @cached_property
    def bounds(self) -> Array:
        """The box of what was scanned, of the image, or else of the patches."""
        if self.slide:
            return np.array(self.slide.bounds, dtype=float)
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
        colours: Paint,
        side: int = MAX_KEPT_SIDE,
    ) -> Image.Image:
        """All of it, ``side`` pixels long."""
        pixels = np.maximum(1, self.size * side / self.size.max()).round().astype(int).tolist()
        heat = Heat(self.boxes, positiveness, threshold, colours)
        if self.slide:
            under = slide_pictures.overview(self.slide)
        elif self.photograph.picture is not None:
            under = restored(self.photograph.picture)
        else:
            return heat.image(self.bounds, pixels, opacity, _BLANK)
        over = heat.image(self.bounds, pixels, opacity)
        return Image.alpha_composite(under.resize(pixels).convert("RGBA"), over).convert("RGB")

    def fill(
        self,
        canvas: Canvas,
        positiveness: Array,
        opacity: float,
        threshold: float,
        speakers: Speakers | None = None,
    ) -> None:
        """Make the heatmap the canvas's one picture."""
        paint = speakers or canvas.scale
        canvas.picture(self.heatmap(positiveness, opacity, threshold, paint), self.bounds)
        if speakers:
            keys = coloured_first(positiveness, threshold)
            canvas.tag(speakers[keys], self.centres[keys], _MOST_TAGS)
        if self.slide:
            canvas.layers = Layers(
                self.slide, Heat(self.boxes, positiveness, threshold, paint), opacity
            )

    def outlines(self) -> list[Array]:
        """The mask's edges, each (points, 2)."""
        from skimage.measure import approximate_polygon, find_contours

        if self.photograph.mask is None:
            return []
        mask = restored(self.photograph.mask)
        contours = find_contours(np.pad(np.asarray(mask), 1), 0.5)
        scale = np.divide(self.photograph.size, mask.size)
        return [(approximate_polygon(each, 0.3)[:, ::-1] - 0.5) * scale for each in contours]

    def patch(self, place: int, side: int = 128, margin: float = 0) -> Image.Image | None:
        """With ``margin`` patch widths of its surroundings. None where there is no image."""
        if not np.isfinite(self.boxes[place]).all():
            return None
        reach = max(self.photograph.patch) * (0.5 + margin) * np.array([[-1], [1]])
        corners = self.centres[place] + reach
        if self.slide:
            with suppress(InputError):  # this part of it is damaged
                return slide_pictures.region(self.slide, corners.ravel().tolist(), (side, side))
        if self.photograph.picture is None:
            return None
        picture = restored(self.photograph.picture).convert("RGBA")
        box = (corners / self.photograph.size * picture.size).ravel().tolist()
        return picture.transform(
            (side, side), Image.Transform.EXTENT, box, Image.Resampling.BICUBIC
        )

    def top_patches(self, positiveness: Array) -> list[Image.Image]:
        """None where the result marks no instance."""
        places = np.argsort(-positiveness, kind="stable")[: TOP_PATCHES * positiveness.any()]
        return list(filter(None, (self.patch(place, 160) for place in places)))


def _added_up(start: Array, end: Array, values: Any, pixels: Sequence[int]) -> Array:
    """Each pixel's sum over its boxes, from marks at their corners, with no loop over them."""
    marks = np.zeros((pixels[1] + 1, pixels[0] + 1), np.int64)
    for across, down, sign in (
        (start, start, 1),
        (end, start, -1),
        (start, end, -1),
        (end, end, 1),
    ):
        np.add.at(marks, (down[:, 1], across[:, 0]), sign * values)
    return marks.cumsum(axis=1).cumsum(axis=0)[:-1, :-1]


def draw_outlines(canvas: Canvas, paths: list[Array], width: float = 1.5) -> None:
    """Light on dark, so that it shows on any image."""
    canvas.lines(paths, "#000000", width + 1.5, 0.55)
    canvas.lines(paths, OUTLINE, width)
