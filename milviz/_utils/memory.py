"""Refuse work that would not fit in memory before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from milviz._utils.errors import InputError

_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For cgroup v2 and v1, by their folder: the limit, the use, and the cache that can be given up.
_NAMES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_bytes() -> int:
    """Free memory, within the limit of a container or a cluster's job where there is one."""
    free = [int(psutil.virtual_memory().available)]
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents) if controller in _NAMES else ():
            with suppress(OSError, ValueError):  # this group has no limit
                free.append(_left_in(_GROUPS / controller / group, *_NAMES[controller]))
    return max(0, min(free))


def _left_in(group: Path, limit: str, usage: str, cache: str) -> int:
    left = int((group / limit).read_text()) - int((group / usage).read_text())
    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    return left + int(counts.get(cache, 0))


def require_memory(needed: float, what: str, remedy: str) -> None:
    if needed > (free := free_bytes()):
        raise InputError(
            f"{what} needs about {needed / 2**30:.1f} GB of memory, and {free / 2**30:.1f} GB is "
            f"free. {remedy}"
        )
