"""What MIKI refuses before it starts."""

from numbers import Real
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice, check_count, check_positive
from milviz._utils.memory import free_bytes, require_memory
from milviz.data.bags import Bags
from milviz.models.miki.learners import STARTS

_LEAST_LANDMARKS = 20


def check_settings(miki: Any) -> None:
    check_choice("start", miki.start, ("auto", *STARTS))
    check_count("n_concepts", miki.n_concepts)
    check_count("n_rounds", miki.n_rounds)
    check_count("max_landmarks", miki.max_landmarks, least=2)
    for name, least in {"n_train_prototypes": 1, "n_test_prototypes": 1, "max_bag_size": 2}.items():
        if getattr(miki, name) is not None:
            check_count(name, getattr(miki, name), least=least)
    for name in ("gamma", "C"):
        check_positive(name, getattr(miki, name))
    switches = ("use_test_prototypes", "weigh_instances", "weigh_bags", "self_training")
    for name in (*switches, "use_whole_bag", "published", "fill_missing"):
        if not isinstance(getattr(miki, name), bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {getattr(miki, name)!r}.")
    if not isinstance(miki.relative, int | float) or not 0 <= miki.relative < 1:
        raise InputError(f"relative must be at least 0 and below 1, not {miki.relative!r}.")
    share = miki.expected_positive_share
    if share is not None and not (isinstance(share, Real) and 0 < float(share) < 1):
        raise InputError(
            f"The expected share of positive test bags must lie between 0 and 1, as 0.1 for 10%, "
            f"not {share!r} (expected_positive_share=, --expected-positive-share)."
        )
    if miki.max_weight is not None:
        check_positive("max_weight", miki.max_weight)
        if miki.max_weight < 1:
            raise InputError("max_weight must be at least 1, since the weights' mean is 1.")


def checked_weights(sample_weight: Any, train: Bags) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    is_valid = weights.shape == (len(train),) and np.isfinite(weights).all()
    if not (is_valid and weights.min() >= 0 and weights.any()):
        raise InputError(f"sample_weight needs {len(train):,} numbers, none below 0 and not all 0.")
    return weights


def check_memory(sides: list[Bags], max_landmarks: int, size: int | None) -> None:
    """Three copies of what is learnt from, the kernel features, and a Gram matrix for each fold."""
    n_rows = int(sum(np.minimum(side.sizes, size or np.inf).sum() for side in sides))
    stored = (b.instances.data.nbytes * 2 if b.is_sparse else b.instances.nbytes for b in sides)
    copies = 3 * sum(stored) * n_rows / sum(side.n_instances for side in sides)

    def needed(rank: int) -> float:
        return copies + n_rows * (4.4 * rank + 400) + 200 * rank**2

    rank = fitting = min(max_landmarks, n_rows)
    free = free_bytes()
    while fitting >= _LEAST_LANDMARKS and needed(fitting) > free:
        fitting //= 2
    remedy = (
        f"Setting max_landmarks to {fitting:,} would fit."
        if fitting >= _LEAST_LANDMARKS
        else f"About {n_rows * free / needed(rank):,.0f} instances would fit."
    )
    require_memory(needed(rank), f"MIKI on {n_rows:,} instances", remedy)
