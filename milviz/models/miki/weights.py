"""Steps B3 and D: importance weights for instances and for bags."""

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, row_blocks
from milviz.models.balance import Balance
from milviz.models.density_ratio import ULSIF

FLOOR, TEMPERED_FLOOR = 0.05, 0.7
_FLATTENING = 0.25
MAX_ROWS = 500  # a side, to fit a ratio on
_WIDTHS = (0.15, 0.25, 0.4, 0.7, 1.2, 2.5)


class Weigher:
    """Density ratios p_test / p_train by uLSIF, with mean 1 after a floor.

    Rows are training's, then test's. ``notes`` says where weights of 1 had to do. If
    ``tempers``, instance weights have a higher floor, and each class keeps its share of the weight.
    """

    def __init__(self, relative: float, seed: int, tempers: bool) -> None:
        self.relative, self.seed, self.tempers = relative, seed, tempers
        self.notes: dict[str, str] = {}

    def instance_weights(self, rows: Matrix, n_train: int, candidates: Array) -> Array:
        """B3: key candidates come to resemble the test side's, and separately the others."""
        others = np.setdiff1d(np.arange(rows.shape[0]), candidates)
        weights, floor = np.empty(n_train), TEMPERED_FLOOR if self.tempers else FLOOR
        for what, group in (("key candidates", candidates), ("negative candidates", others)):
            train, test = group[group < n_train], group[group >= n_train]
            weights[train] = self._ratio(what, rows, train, test, floor)
        return weights

    def density_ratios(self, embedding: Array, n_train: int) -> Array:
        """D: W⁰ = p_test(v) / p_train(v)."""
        train, test = np.split(np.arange(len(embedding)), [n_train])
        return self._ratio("bags", embedding, train, test, FLOOR)

    def bag_weights(
        self, product: Array, is_positive: Array, most: float | None, balance: Balance | None
    ) -> Array:
        """D: W = W⁰ · the bag's largest instance weight, scaled to mean 1."""
        weights = np.empty(len(product))
        if self.tempers and balance and not balance.can_tell:
            product = product**_FLATTENING  # among unclear keys, full weights only add variance
        for members in (is_positive, ~is_positive) if self.tempers else [slice(None)]:
            weights[members] = normalised(product[members], most)
        return weights

    def _ratio(self, what: str, rows: Matrix, train: Array, test: Array, floor: float) -> Array:
        if len(train) == 0:
            return np.ones(0)
        rng = np.random.default_rng(self.seed)
        model = ULSIF(
            widths=_WIDTHS, relative=self.relative, standardize=False, random_state=self.seed
        ).fit(*(rows[rng.permutation(side)[:MAX_ROWS]] for side in (train, test)))
        self.notes.pop(what, None)
        if model.fallback_:
            self.notes[what] = f"The weights of {what} are all 1, because {model.fallback_}."
        blocks = row_blocks(len(train), 0 if sparse.issparse(rows) else rows.shape[1])
        ratios = np.concatenate([model.predict(rows[train[block]]) for block in blocks])
        return normalised(np.maximum(normalised(ratios), floor))


def normalised(weights: Array, most: float | None = None) -> Array:
    """With mean 1. The excess over ``most`` goes to the others, in proportion."""
    weights = weights / weights.mean() if weights.any() else np.ones(len(weights))
    while most is not None and (weights > most).any():
        is_free = weights < most
        room = len(weights) - most * (~is_free).sum()
        weights = np.where(is_free, weights * room / (weights[is_free].sum() or 1), most)
    return weights
