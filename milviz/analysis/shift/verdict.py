"""The test for a shift of keys, in words."""

import numpy as np

from milviz._utils.words import p_value, two_places
from milviz.analysis.metrics import LEVEL

# Smaller sizes are called slight. The background mixes many kinds, so its shifts measure less.
SLIGHT_FOR_KEYS, SLIGHT_FOR_BACKGROUND = 0.2, 0.1
WITHIN_REACH_OF_BALANCE = 0.3  # few positives in test leave more background among its candidates
CANNOT_TELL = "Cannot tell whether the key instances shifted"
_NO_SHIFT = "No shift of the key instances was found"


def sentence(
    keys: tuple[float, float],
    background: tuple[float, float],
    is_thin: bool,
    blind_auc: float | None = None,
) -> str:
    """Each pair is a p-value and a size. ``is_thin``: test bags hold clearly fewer candidates.

    ``blind_auc`` is the scorer's held-out AUC, where that is no better than chance.
    """
    (p, size), (background_p, background_size) = keys, background
    if blind_auc is not None:
        picks = "differs" if p <= LEVEL else "does not clearly differ"
        few = ", on very few independent bags" * (blind_auc > 0.8)
        first = (
            f"{CANNOT_TELL}: the scorer finds keys no better than chance (held-out AUC "
            f"{two_places(blind_auc)}{few}). What it picks {picks} between the sides"
        )
    elif p > LEVEL:
        first = _NO_SHIFT
    elif is_thin and size < WITHIN_REACH_OF_BALANCE:
        first = "The key instances shifted slightly, or test just has fewer positive bags"
    else:
        first = f"The key instances shifted{' slightly' * (size < SLIGHT_FOR_KEYS)}"
    if np.isnan(background_p):
        return f"{first} ({p_value(p)}); the bags are too small to test the background."
    if background_p <= LEVEL:
        second = "the background shifted" + " slightly" * (background_size < SLIGHT_FOR_BACKGROUND)
    else:
        second = f"{'none' if first == _NO_SHIFT else 'no shift'} was found in the background"
    return f"{first} ({p_value(p)}); {second} ({p_value(background_p)})."
