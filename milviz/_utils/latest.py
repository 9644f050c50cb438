"""The latest result of each step of some work, for similar work that follows."""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Latest:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, Any]] = {}

    def of(self, step: str, inputs: object, make: Callable[[], Result]) -> Result:
        """What ``make`` gives. It is called unless the step last had the same ``inputs``."""
        if step not in self._kept or self._kept[step][0] != inputs:
            self._kept.pop(step, None)  # first, since two results may not fit in memory
            self._kept[step] = inputs, make()
        return self._kept[step][1]
