"""Small bags of several classes, with known keys."""

from dataclasses import replace

import numpy as np

from milviz import Bags


def bags_of_classes(names, seed=0, sizes=15, has_background=True):
    """Each class has keys along an axis of its own, but for the last, if that is the background."""
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(names)), sizes)
    has_keys = codes < len(names) - has_background
    is_key = (np.arange(6) < 2) & has_keys[:, None]
    rows = rng.normal(size=(len(codes), 6, len(names)))
    rows += 6 * np.eye(len(names))[codes, None] * is_key[..., None]
    bags = Bags.from_arrays(list(rows), np.array(names)[codes])
    return replace(bags, columns={"key": is_key.ravel()})
