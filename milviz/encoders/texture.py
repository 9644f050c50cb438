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


def texture(image: Image.Image, grid: Grid, patch_size: int) -> Array:
    from skimage.feature import local_binary_pattern, multiscale_basic_features

    scale = min(1, MAX_SIDE / patch_size)
    image = image.resize((max(4, round(image.width * scale)), max(4, round(image.height * scale))))
    red, green, blue = np.moveaxis(np.asarray(image, dtype=np.float32) / 255, -1, 0)
    grey = np.asarray(image.convert("L"))
    filtered = multiscale_basic_features(grey, sigma_min=_SCALES[0], sigma_max=_SCALES[-1])
    maps = np.stack([red - green, (red + green) / 2 - blue, *np.moveaxis(filtered, -1, 0)])
    codes = local_binary_pattern(grey, 8, 1, method="uniform")
    patterns = codes == np.arange(_PATTERNS)[:, None, None]
    rows = [
        [*(pool(row, axis=(-2, -1)) for pool in _POOLS.values()), counted.mean(axis=(-2, -1))]
        for row, counted in zip(grid.rows(maps), grid.rows(patterns), strict=True)
    ]
    return np.vstack([np.vstack(parts).T for parts in rows])
