"""Pictures from the slide of a bag. The last few slides stay open."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from PIL import Image

from milviz._utils.errors import InputError
from milviz.data.originals import OnSlide
from milviz.io.photographs import MAX_KEPT_SIDE
from milviz.io.slide import Slide, SlideError


def region(slide: OnSlide, box: Sequence[float], pixels: Sequence[int]) -> Image.Image:
    """As `Slide.region`."""
    try:
        return _opened(slide, state(slide)).region(box, pixels)
    except SlideError:
        _opened.cache_clear()  # after one damaged tile, OpenSlide would refuse all others
        raise


def overview(slide: OnSlide) -> Image.Image:
    """All that was scanned. Leave it unchanged, since it is kept."""
    return _overview(slide, state(slide))


def objection(slide: OnSlide) -> str:
    """Why it cannot be shown now, if it cannot."""
    try:
        overview(slide)
    except InputError as error:
        return str(error)
    return ""


def state(slide: OnSlide) -> tuple[int, ...]:
    """It differs after any write to the file. A refusal never tells whether the file exists."""
    try:
        return slide.location.state()
    except (OSError, ValueError):
        name = Path(slide.location.path).name
        raise SlideError(f"{name} is no longer where it was, or is not open to you.") from None


@lru_cache(maxsize=6)
def _opened(slide: OnSlide, state: tuple[int, ...]) -> Slide:
    opened = Slide(slide.location.path)
    if (opened.size, opened.bounds) != (slide.size, slide.bounds):
        raise SlideError(f"{opened.path.name} is no longer the slide that these patches lie on.")
    return opened


@lru_cache(maxsize=32)
def _overview(slide: OnSlide, state: tuple[int, ...]) -> Image.Image:
    left, top, right, bottom = slide.bounds
    size = right - left, bottom - top
    pixels = [max(1, round(side * MAX_KEPT_SIDE / max(size))) for side in size]
    return region(slide, slide.bounds, pixels)
