"""Features that were computed before, found again by the content that made them."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from diskcache import Cache
from platformdirs import user_cache_path

from milviz._utils.arrays import Array
from milviz.data.originals import Encoder

MAX_CACHE_BYTES = 2 * 2**30
_RECIPE = 1  # raise it when an encoder's output changes


def cache_folder() -> Path:
    chosen = os.environ.get("MILVIZ_FEATURE_CACHE")
    return Path(chosen) if chosen else user_cache_path("milviz", appauthor=False) / "features"


class FeatureCache:
    """Holds bytes only: no text, no picture and nothing pickled."""

    def __init__(self, store: Cache, encoder: Encoder) -> None:
        self.store = store
        self._settings = repr(
            (_RECIPE, encoder.name, encoder.weights, encoder.patch_size, encoder.overlap)
        )

    def key(self, content: bytes) -> str:
        return hashlib.sha256(self._settings.encode() + content).hexdigest()

    def get(self, key: str) -> Array | None:
        """Flat."""
        data = self.store.get(key, retry=True)
        return None if data is None else np.frombuffer(data, dtype="<f4")

    def put(self, features: dict[str, Array]) -> None:
        with self.store.transact(retry=True):
            for key, values in features.items():
                self.store[key] = values.astype("<f4").tobytes()


@contextmanager
def feature_cache(encoder: Encoder) -> Iterator[FeatureCache]:
    with TemporaryDirectory() as spare:
        try:
            store = Cache(str(cache_folder()), size_limit=MAX_CACHE_BYTES)
        except (OSError, sqlite3.Error):  # as under a read-only home
            store = Cache(spare, size_limit=MAX_CACHE_BYTES)
        with store:
            yield FeatureCache(store, encoder)
