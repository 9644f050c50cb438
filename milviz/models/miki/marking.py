"""Where to cut the instance model's scores, so that a positiveness above 0 marks a key."""

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags

_BULK = 0.85  # of the negative instances: below them lie next to no keys
_FALSE_MARK = 2.0  # what a mark in a negative bag costs, against one in a positive bag
_SHOWN = 0.9  # of the way from −1 to its top, a positive bag's cut lies at most


def key_cut(bags: Bags, scores: Array, is_positive: Array) -> float:
    """The cut with the best F1, as estimated from held-out scores and bag labels alone.

    Positive bags are taken to hold keys, and background that scores as negative bags do.
    """
    inside = is_positive[bags.bag_of_instance]
    mixed, background = np.sort(scores[inside]), np.sort(scores[~inside])
    n_background = (mixed <= np.quantile(background, _BULK)).sum() / _BULK
    n_keys = max(len(mixed) - n_background, is_positive.sum())
    cuts = np.linspace(-0.99, 0.99, 199)
    marked, false = (len(x) - np.searchsorted(x, cuts) for x in (mixed, background))
    hits = np.minimum(marked - (len(mixed) - n_keys) * false / len(background), n_keys)
    merits = hits / (marked + _FALSE_MARK * false + n_keys)
    return float(np.median(cuts[merits >= merits.max() - 0.005]))


def rescaled(scores: Array, cut: Array | float) -> Array:
    """The cut goes to 0, and −1 and 1 stay."""
    return ((scores - cut) / (1 + np.sign(cut - scores) * cut)).astype(scores.dtype)


def marked(bags: Bags, scores: Array, cut: float, is_called: Array) -> Array:
    """Positiveness. A bag that is called positive holds a key, so its cut is below its top."""
    below_top = np.maximum(_SHOWN * (bags.bag_max(scores) + 1) - 1, -0.999)
    cuts = np.where(is_called, np.minimum(cut, below_top), cut)
    return rescaled(scores, cuts[bags.bag_of_instance])
