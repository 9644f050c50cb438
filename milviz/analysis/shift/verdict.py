"""The test for a shift of keys, in words."""

import numpy as np

from milviz.analysis.shift.two_sample import PERMUTATIONS

LEVEL = 0.05
# Smaller sizes are called slight. The background mixes many kinds, so its shifts measure less.
SLIGHT_FOR_KEYS, SLIGHT_FOR_BACKGROUND = 0.2, 0.1
WITHIN_REACH_OF_BALANCE = 0.3  # few positives in test leave more background among its candidates


def p_text(p_value: float) -> str:
    if np.isnan(p_value):
        return "not tested"
    return f"p {'≤' if p_value <= 1 / (PERMUTATIONS + 1) else '='} {p_value:.2g}"


def sentence(keys: tuple[float, float], background: tuple[float, float], is_thin: bool) -> str:
    """Each pair is a p-value and a size. ``is_thin``: test bags hold clearly fewer candidates."""
    (p_value, size), (background_p, background_size) = keys, background
    has_shifted = p_value <= LEVEL
    if has_shifted and is_thin and size < WITHIN_REACH_OF_BALANCE:
        first = "The key instances shifted slightly, or test just has fewer positive bags"
    elif has_shifted:
        first = f"The key instances shifted{' slightly' * (size < SLIGHT_FOR_KEYS)}"
    else:
        first = "No shift of the key instances was found"
    if np.isnan(background_p):
        return f"{first} ({p_text(p_value)}); the bags are too small to test the background."
    if background_p <= LEVEL:
        second = "the background shifted" + " slightly" * (background_size < SLIGHT_FOR_BACKGROUND)
    else:
        second = f"{'no shift' if has_shifted else 'none'} was found in the background"
    return f"{first} ({p_text(p_value)}); {second} ({p_text(background_p)})."


def cannot_tell(reason: str) -> str:
    return f"Cannot tell whether the key instances shifted: {reason}."
