"""The share of positive bags among unlabelled ones, by counting those that score high."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from milviz._utils.arrays import Array

_BAR, _CLEAR_OF_NEGATIVES = 0.115, 0.98
_LEAST_GAP = 0.65  # between the shares of the two training classes that pass the bar
_FADING = 0.65, 0.95
_DRAWS = 20_000


class Doubt(NamedTuple):
    """What a shift may do. ``lift`` is the most negatives that a new background puts above the
    bar, and ``keep`` the range of the share of positives that stay there. If it ``fades``, it
    does so as the test scores above the bar come near those of the positive training bags."""

    lift: float
    keep: tuple[float, float]
    fades: bool = False


NO_SHIFT = Doubt(0.0, (1.0, 1.0))
UNADAPTED = Doubt(0.2, (0.3, 0.8), fades=True)  # the scorer has seen no key of the test side
ADAPTED = Doubt(0.15, (0.6, 1.15))


@dataclass(frozen=True)
class Balance:
    """The posterior's median, and the range that holds 95% of it.

    ``can_tell`` is False where the scores part the training classes too poorly to count by. The
    share is then training's.
    """

    share: float
    low: float
    high: float
    can_tell: bool

    def among(self, positive: float, unknown: float) -> "Balance":
        """Of more bags: a share is known to be ``positive``, and this is of the ``unknown``."""
        share, low, high = (
            float(positive + unknown * x) for x in (self.share, self.low, self.high)
        )
        return Balance(share, low, high, self.can_tell)


def estimate_balance(
    train: Array, is_positive: Array, test: Array, doubt: Doubt, units: tuple[float, float]
) -> Balance:
    """From one held-out score for each bag. ``units`` counts each side's independent groups.

    The bar lies a little above the negative training bags. The test bags pass it at the rate
    share · hits + (1 − share) · false alarms, where training tells both rates up to the doubt.
    """
    negatives, positives = train[~is_positive], train[is_positive]
    low, high = np.median(negatives), np.median(positives)
    bar = max(low + _BAR * (high - low), np.quantile(negatives, _CLEAR_OF_NEGATIVES))

    if np.mean(positives > bar) - np.mean(negatives > bar) < _LEAST_GAP:
        return Balance(float(is_positive.mean()), 0.0, 1.0, False)

    def counts(scores: Array, worth: float) -> Array:
        return worth * np.array([(scores > bar).sum(), (scores <= bar).sum()])

    rng, shares = np.random.default_rng(0), (np.arange(_DRAWS) + 0.5) / _DRAWS
    known = (counts(side, units[0] / len(train)) + 0.5 for side in (negatives, positives))
    alarms, hits = (rng.beta(above, under, _DRAWS) for above, under in known)
    ours, theirs = (np.sum((x - bar).clip(0)) / max(1, np.sum(x > bar)) for x in (positives, test))
    force = np.interp(theirs / (ours or 1), _FADING, (1, 0)) if doubt.fades else 1
    alarms += (1 - alarms) * force * rng.uniform(0, doubt.lift, _DRAWS)
    keep = 1 - force * (1 - rng.uniform(*doubt.keep, _DRAWS))
    rates = alarms + shares * (hits - alarms) * keep
    rates = rates.clip(1e-6, 1 - 1e-6)
    likelihoods = counts(test, units[1] / max(1, len(test))) @ np.log([rates, 1 - rates])
    below = np.cumsum(np.exp(likelihoods - likelihoods.max()))
    share, low, high = np.interp([0.5, 0.025, 0.975], below / below[-1], shares).tolist()
    return Balance(share, low, high, True)
