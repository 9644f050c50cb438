"""What slide.js needs to zoom into an overlay: its tissue and its colours, as layers of tiles."""

import io
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import joblib
from PIL.Image import Image

from milviz._utils.errors import InputError
from milviz.figures.heat import Layers
from milviz.io import slide_pictures
from milviz.ui import tile_server

TILE = 512  # pixels; at level n, each spans 2ⁿ of the slide's


def described(layers: Layers) -> dict[str, Any]:
    slide, heat = layers.slide, layers.heat
    left, top, right, bottom = slide.bounds
    levels = max(0, math.ceil(math.log2(max(right - left, bottom - top) / TILE)))

    def offered(content: Any, paint: Callable[[Sequence[int], Sequence[int]], Image]) -> str:
        def tile(level: int, x: int, y: int) -> tuple[bytes, str]:
            span = TILE << min(level, levels)
            corner = left + x * span, top + y * span
            if level > levels or corner[0] >= right or corner[1] >= bottom:
                raise InputError("The slide has no such tile.")
            return _file(paint((*corner, corner[0] + span, corner[1] + span), (TILE, TILE)))

        return tile_server.offer(joblib.hash((slide.bounds, content)), tile)

    return {
        "tissue": offered(
            (slide.location, slide_pictures.state(slide)), partial(slide_pictures.region, slide)
        ),
        "heat": offered(heat, heat.image),
        "opacity": layers.opacity,
        "bounds": slide.bounds,
        "mpp": slide.mpp,
        "tile": TILE,
        "top": levels,
        "patch": max(slide.patch),
        "spots": heat.boxes[heat.hot_spots()].reshape(-1, 2, 2).mean(axis=1).tolist(),
    }


def _file(image: Image) -> tuple[bytes, str]:
    form, stream = "png" if image.mode == "RGBA" else "jpeg", io.BytesIO()
    image.save(stream, form, quality=88, subsampling=0, compress_level=1)
    return stream.getvalue(), f"image/{form}"
