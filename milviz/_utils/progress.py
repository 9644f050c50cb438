"""How long work reports itself. A callback cancels the work by raising."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]  # share done in [0, 1], name of the step


def silent(share: float, step: str) -> None:
    """Report to no one."""


def part_of(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """A callback for a piece of work that fills ``start`` to ``end`` of the whole."""
    return lambda share, step: progress(start + share * (end - start), prefix + step)
