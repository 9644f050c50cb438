"""A slide's patches as features. Each patch is encoded on its own, as the field's tools do."""

import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached
from cachetools.keys import hashkey
from joblib import cpu_count
from PIL import Image

from milviz._utils.arrays import Array
from milviz._utils.progress import silent
from milviz.encoders.patches import Grid
from milviz.encoders.pretrained import MODELS
from milviz.encoders.slide_store import Store
from milviz.encoders.texture import texture
from milviz.encoders.vision import VisionModel
from milviz.io.slide import Slide

_BATCH_PIXELS = 32 * 224**2
_MOST_READERS = 8
_TRIAL = 8  # patches


def encoded_patches(
    path: Path, corners: Array, side: int, store: Store, count: Callable[[int], None] | None = None
) -> Array:
    """``side`` is in the slide's pixels. ``count`` is told how many are done, and may raise."""
    encode, parts = _loaded(store), []
    with closing(_batches(path, corners, side, store.encoder.patch_size or side)) as batches:
        for patches in batches:
            parts.append(encode(patches).astype(np.float32))
            if count:
                count(len(patches))
    return np.vstack(parts)


def seconds_a_patch(path: Path, corners: Array, side: int, store: Store) -> float:
    """On this computer, by a trial after the first call has warmed it up."""
    encoded_patches(path, corners[:1], side, store)
    begun, some = time.monotonic(), corners[len(corners) // 2 :][:_TRIAL]
    encoded_patches(path, some, side, store)
    return (time.monotonic() - begun) / len(some)


def _batches(
    path: Path, corners: Array, side: int, pixels: int
) -> Generator[list[Image.Image], None, None]:
    """The next batch is read while the model works on this one."""
    size = max(1, _BATCH_PIXELS // max(224, pixels) ** 2)
    boxes = np.hstack([corners, corners + side])
    with Slide(path) as slide, ThreadPoolExecutor(min(_MOST_READERS, cpu_count())) as pool:
        read = partial(slide.region, pixels=(pixels, pixels))
        coming = pool.map(read, boxes[:size].tolist())
        for start in range(size, len(boxes) + size, size):
            patches, coming = list(coming), pool.map(read, boxes[start : start + size].tolist())
            yield patches


@cached(LRUCache(1), key=lambda store: hashkey(store.settings))
def _loaded(store: Store) -> Callable[[list[Image.Image]], Array]:
    """Once for each process. A model that had to be named has been downloaded before."""
    if (encoder := store.encoder).name not in MODELS:
        return _textures
    return VisionModel(MODELS[encoder.name].folder(encoder, True, silent), encoder.name).of_patches


def _textures(patches: list[Image.Image]) -> Array:
    grid = Grid.of(patches[0].size, patches[0].width, 0)
    return np.vstack([texture(np.asarray(patch), grid, patch.width) for patch in patches])
