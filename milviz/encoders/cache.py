"""Features that were computed before, found again by the content that made them."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from diskcache import Cache, Disk
from diskcache.core import DBNAME, MODE_PICKLE
from platformdirs import user_cache_path
from xxhash import xxh3_64_digest

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.places import writing_to
from milviz.data.originals import Encoder

MAX_CACHE_BYTES = 2 * 2**30
_RECIPE = 3  # raise it when an encoder's output, or the form of an entry, changes


def cache_folder() -> Path:
    chosen = os.environ.get("MILVIZ_FEATURE_CACHE")
    return Path(chosen) if chosen else user_cache_path("milviz", appauthor=False) / "features"


class _NoPickles(Disk):
    def fetch(self, mode: int, *entry: Any) -> Any:
        return None if mode == MODE_PICKLE else super().fetch(mode, *entry)


class FeatureCache:
    """An entry is a checksum and numbers: no text, no picture and nothing pickled."""

    def __init__(self, store: Cache, encoder: Encoder) -> None:
        self.store = store
        self._settings = repr(
            (_RECIPE, encoder.name, encoder.weights, encoder.patch_size, encoder.overlap)
        )

    def key(self, content: bytes) -> str:
        return hashlib.sha256(self._settings.encode() + content).hexdigest()

    def get(self, key: str) -> Array | None:
        """Flat. None also for a damaged entry, which is then computed again."""
        with suppress(sqlite3.Error, TypeError, ValueError):
            data = self.store.get(key, retry=True)
            if data[:8] == xxh3_64_digest(key.encode() + data[8:]):
                return np.frombuffer(data, dtype="<f4", offset=8)
        return None

    def put(self, features: dict[str, Array]) -> None:
        folder = self.store.directory
        try:
            with writing_to(folder), self.store.transact(retry=True):
                for key, values in features.items():
                    data = values.astype("<f4").tobytes()
                    self.store[key] = xxh3_64_digest(key.encode() + data) + data
        except sqlite3.OperationalError as error:  # such as a full disk
            raise InputError(f"{folder} cannot be written: {error}.") from None
        except sqlite3.DatabaseError:
            _forget(Path(folder))


@contextmanager
def feature_cache(encoder: Encoder) -> Iterator[FeatureCache]:
    with TemporaryDirectory() as spare:
        try:
            store = _opened(cache_folder())
        except (OSError, sqlite3.Error):  # as under a read-only home
            store = _opened(Path(spare))
        with store:
            yield FeatureCache(store, encoder)


def _opened(folder: Path) -> Cache:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        return Cache(str(folder), disk=_NoPickles, size_limit=MAX_CACHE_BYTES)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):  # it is not the index that is damaged
            raise
    _forget(folder)
    return Cache(str(folder), disk=_NoPickles, size_limit=MAX_CACHE_BYTES)


def _forget(folder: Path) -> None:
    """Remove a damaged index and the entries that it listed, so that the cache starts afresh."""
    for path in (*folder.glob(f"{DBNAME}*"), *folder.glob("??/??/*.val")):
        with suppress(OSError):
            path.unlink()
