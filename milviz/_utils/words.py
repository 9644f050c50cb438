"""Numbers and texts in sentences, so that one kind is written one way."""

import math


def counted(count: int, noun: str, plural: str = "") -> str:
    """``1 bag``, ``1,200 bags``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def two_places(value: float) -> str:
    """An accuracy, an AUC, a score or a positiveness. Shares of a whole are in percent."""
    return f"{round(value, 9):z.2f}"  # equal values may differ in their last bit


def in_units(value: float, spread: float | None = None) -> str:
    """A measurement, as finely as three digits of its ``spread``, or else of itself."""
    size = abs(value if spread is None else spread)
    places = max(0, 2 - math.floor(math.log10(size))) if 0 < size < math.inf else 0
    return f"{value:z,.{places}f}" if places <= 8 and size < 1e12 else f"{value:.3g}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
