"""R², RMSE and rank correlation of predicted values, and what guessing reaches."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from milviz._utils.arrays import Array
from milviz.analysis.metrics import beyond_chance


@np.errstate(invalid="ignore", divide="ignore")
def measure(truth: Array, predicted: Array, counts: Array) -> Array:
    """(rows of ``counts``, 3), where a row says how many times each bag counts.

    Where the truth does not vary there is only an RMSE. Equal predictions correlate by 0.
    """
    shares = counts / counts.sum(axis=1, keepdims=True)
    error = shares @ (truth - predicted) ** 2
    variance = (shares * (truth - (shares @ truth)[:, None]) ** 2).sum(axis=1)
    ours, theirs = (_centred_ranks(values, counts) for values in (truth, predicted))
    products = [(counts * a * b).sum(axis=1) for a, b in ((ours, ours), (theirs, theirs))]
    correlation = np.nan_to_num(
        (counts * ours * theirs).sum(axis=1) / np.sqrt(np.prod(products, 0))
    )
    varies = np.where(products[0] > 0, 1, np.nan)
    return np.column_stack([varies * (1 - error / variance), np.sqrt(error), varies * correlation])


def _centred_ranks(values: Array, counts: Array) -> Array:
    """For each row of ``counts``. Ties share the mean of their ranks."""
    order = np.argsort(values)
    below = np.pad(counts[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    ends = (np.searchsorted(values[order], values, side) for side in ("left", "right"))
    return (sum(below[:, end] for end in ends) - below[:, -1:]) / 2


def chance_bar(truth: Array, groups: Array | None, among: int = 1) -> float:
    """The rank correlation that the best of so many blind methods seldom passes.

    Bags of one group count as one as far as their values are alike.
    """
    known = ~np.isnan(truth)
    if len(set(truth[known])) < 2:
        return np.nan
    ranks = rankdata(truth[known]) - (known.sum() + 1) / 2
    by_group = ranks if groups is None else np.bincount(pd.factorize(groups[known])[0], ranks)
    crowding = max(1, (by_group @ by_group) / (ranks @ ranks))
    return float(beyond_chance(among) * np.sqrt(crowding / (len(ranks) - 1)))
