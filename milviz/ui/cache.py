"""A cache for one browser tab, keyed by content and bounded in entries and in bytes."""

from typing import Any

import numpy as np
from cachetools import LRUCache

MAX_ENTRIES = 96
MAX_BYTES = 2 * 2**30
_ALWAYS_KEPT = 8  # what one page needs at once; evicting it would recompute on every redraw


def new_cache(max_entries: int = MAX_ENTRIES, max_bytes: int = MAX_BYTES) -> LRUCache:
    least, most = max_bytes // max_entries, max_bytes // _ALWAYS_KEPT
    return LRUCache(max_bytes, lambda value: min(max(_array_bytes(value, set()), least), most))


def _array_bytes(value: Any, seen: set[int], depth: int = 6) -> int:
    """Bytes of the arrays within a value, which are nearly all that a result weighs."""
    if id(value) in seen or depth == 0:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray | bytes):
        return value.nbytes if isinstance(value, np.ndarray) else len(value)
    if isinstance(value, list | tuple):
        parts = list(value)
    else:
        parts = list(
            (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
        )
    return sum(_array_bytes(part, seen, depth - 1) for part in parts)
