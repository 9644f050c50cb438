"""Refuse work that would not fit in memory before it starts."""

from pathlib import Path

import psutil

from milviz._utils.errors import InputError

_CONTAINER = Path("/sys/fs/cgroup")


def free_bytes() -> int:
    """Free memory, within a container's limit where there is one."""
    free = int(psutil.virtual_memory().available)
    try:
        return min(free, int((_CONTAINER / "memory.max").read_text()))
    except (OSError, ValueError):
        return free


def require_memory(needed: float, what: str, remedy: str) -> None:
    if needed > (free := free_bytes()):
        raise InputError(
            f"{what} needs about {needed / 2**30:.1f} GB of memory, and {free / 2**30:.1f} GB is "
            f"free. {remedy}"
        )
