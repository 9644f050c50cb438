"""Steps B3 and D: importance weights for instances and for bags."""

from dataclasses import dataclass, field

import numpy as np

from milviz._utils.arrays import Array, Matrix
from milviz.models.density_ratio import ULSIF

FLOOR = 0.05
_WIDTHS = (0.15, 0.25, 0.4, 0.7, 1.2, 2.5)
_MAX_FITTED_ROWS = 1000


@dataclass
class Weigher:
    """Density ratios with mean 1 and a floor. ``notes`` says where weights of 1 had to do."""

    relative: float
    seed: int
    notes: dict[str, str] = field(default_factory=dict)

    def ratio(
        self, what: str, rows: Matrix, train: Array, test: Array, floor: float = FLOOR
    ) -> Array:
        """A weight for each of the ``train`` rows, so that they resemble the ``test`` rows."""
        if len(train) == 0:
            return np.ones(0)
        rng = np.random.default_rng(self.seed)
        model = ULSIF(
            widths=_WIDTHS, relative=self.relative, standardize=False, random_state=self.seed
        ).fit(*(rows[rng.permutation(side)[:_MAX_FITTED_ROWS]] for side in (train, test)))
        self.notes.pop(what, None)
        if model.fallback_:
            self.notes[what] = f"The weights of {what} are all 1, because {model.fallback_}."
        return with_mean_one(np.maximum(with_mean_one(model.predict(rows[train])), floor))


def final_weights(
    product: Array, is_positive: Array, *, balanced: bool, most: float | None
) -> Array:
    """Scale W⁰ · max w to mean 1, within each class if ``balanced``, with none above ``most``."""
    weights = np.empty(len(product))
    for part in (is_positive, ~is_positive) if balanced else (slice(None),):
        weights[part] = _capped(with_mean_one(product[part]), most)
    return weights


def with_mean_one(weights: Array) -> Array:
    return weights / weights.mean() if weights.any() else np.ones(len(weights))


def _capped(weights: Array, most: float | None) -> Array:
    """Clip at ``most`` and hand the excess to the others in proportion, keeping the mean at 1."""
    while most is not None and (weights > most).any():
        is_free = weights < most
        room = len(weights) - most * (~is_free).sum()
        weights = np.where(is_free, weights * room / (weights[is_free].sum() or 1), most)
    return weights
