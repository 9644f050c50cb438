"""Patches as colour, edges, spots and local patterns at three scales. Nothing is learnt."""

from typing import Any

import numpy as np
from PIL import Image

from milviz._utils.arrays import Array
from milviz.encoders.patches import Grid

MAX_SIDE = 42  # pixels; larger patches are reduced to it
_SCALES = (1, 2, 4)
_FILTERS = ("brightness", "edges", "dark lines", "bright lines")
_MAPS = ("red − green", "yellow − blue", *(f"{f} at scale {s}" for s in _SCALES for f in _FILTERS))
_POOLS: dict[str, Any] = {"mean": np.mean, "lowest": np.min, "highest": np.max}
_PATTERNS = 10
FEATURE_NAMES = (
    *(f"{pool} {name}" for pool in _POOLS for name in _MAPS),
    *(f"local pattern {k + 1}" for k in range(_PATTERNS)),
)


def texture(pixels: Array, grid: Grid, patch_size: int) -> Array:
    """``pixels`` are as `read_pixels` gives them."""
    from skimage.feature import local_binary_pattern, multiscale_basic_features

    scale = min(1, MAX_SIDE / patch_size)
    width, height = (max(4, round(side * scale)) for side in grid.size)
    colours, grey = _resized(pixels, (width, height))
    red, green, blue = colours / 255
    filtered = multiscale_basic_features(grey, sigma_min=_SCALES[0], sigma_max=_SCALES[-1])
    maps = np.stack([red - green, (red + green) / 2 - blue, *np.moveaxis(filtered, -1, 0)])
    steps = grey if grey.dtype == np.uint8 else np.rint(grey * 2**20).astype(np.int64)
    codes = local_binary_pattern(steps, 8, 1, method="uniform")
    patterns = codes == np.arange(_PATTERNS)[:, None, None]
    rows = [
        [*(pool(row, axis=(-2, -1)) for pool in _POOLS.values()), counted.mean(axis=(-2, -1))]
        for row, counted in zip(grid.rows(maps), grid.rows(patterns), strict=True)
    ]
    return np.vstack([np.vstack(parts).T for parts in rows])


def _resized(pixels: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """Red, green and blue to 255; and grey, as bytes or as floats to 1."""
    if pixels.dtype == np.uint8:
        image = Image.fromarray(pixels).resize(size)
        return np.moveaxis(np.asarray(image, np.float32), -1, 0), np.asarray(image.convert("L"))
    colours = np.array([Image.fromarray(pixels[..., i]).resize(size) for i in range(3)])
    return colours, (0.299 * colours[0] + 0.587 * colours[1] + 0.114 * colours[2]) / 255
