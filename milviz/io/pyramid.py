"""Writing a generated slide, as a tiled TIFF at several sizes."""

import os
from collections.abc import Callable
from itertools import product

import numpy as np
from tifffile import TiffWriter

from milviz._utils.arrays import Array

TILE = 256  # pixels
_REDUCTION = 4  # from one level to the next


def write_pyramid(
    path: str | os.PathLike[str],
    size: tuple[int, int],
    paint: Callable[[Array, Array], Array],
    mpp: float | None = 0.5,
    compression: str = "jpeg",
) -> None:
    """A tile at a time. ``size`` is width and height; ``"zlib"`` keeps every pixel as painted.

    ``paint(xs, ys)`` gets a row of whole x and a column of whole y, in pixels at full size, which
    may pass the edge. It gives the colours there, as (rows, columns, 3) bytes.
    """
    with TiffWriter(path) as tiff:
        step = 1
        while step == 1 or max(size) > TILE * step:
            width, height = (max(1, round(n / step)) for n in size)
            own = np.arange(TILE) * step + step // 2
            tiff.write(
                (
                    np.asarray(paint(x * step + own[None], y * step + own[:, None]), np.uint8)
                    for y, x in product(range(0, height, TILE), range(0, width, TILE))
                ),
                shape=(height, width, 3),
                dtype=np.uint8,
                tile=(TILE, TILE),
                photometric="rgb",
                compression=compression,
                subfiletype=int(step > 1),
                resolution=(1e4 / mpp / step,) * 2 if mpp else None,
                resolutionunit="centimeter" if mpp else None,
                metadata=None,
            )
            step *= _REDUCTION
