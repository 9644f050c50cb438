"""The kernel value of two bags, taken apart."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array, Matrix, gaussian_kernel
from milviz.data.bags import Bags
from milviz.models.graphs.base import BagKernelClassifier
from milviz.models.graphs.reference import Setting

N_TOP_PAIRS = 6


@dataclass(frozen=True, eq=False)
class PairParts:
    """What two bags owe their similarity to.

    Attributes
    ----------
    terms : the node term and, for MIGraph, the edge term. They add up to the kernel value.
    published : the same under MIGraph's published sum, where the model mixes them otherwise.
    pairs : (top, 2) places in the two bags of the instances that add most to the node term.
    similarities, contributions : (top,) their k(a, b), and what each adds.
    """

    terms: tuple[float, ...]
    published: tuple[float, ...] | None
    pairs: Array
    similarities: Array
    contributions: Array

    @property
    def value(self) -> float:
        return sum(self.terms)


def pair_parts(model: BagKernelClassifier, first: Matrix, second: Matrix) -> PairParts:
    """For two scaled bags. The value is exact even where the model's kernel is low-rank."""
    both, setting = Bags.from_arrays([first, second]), model.setting_
    settings = [setting] if setting.edge_share is None else [setting, Setting(setting.gamma)]
    terms, *published = (
        tuple(max(0.0, float(term[0, 1])) for term in found)
        for found in model.kernel_.terms_among(both, settings)
    )
    weights = both.per_bag(model.kernel_.structure.inside(both, [setting.gamma])[0][0])
    similarities = gaussian_kernel(first, second, setting.gamma)
    added = similarities * np.outer(*weights)
    count = min(N_TOP_PAIRS, added.size)
    top = np.argpartition(-added.ravel(), count - 1)[:count]
    top = top[np.argsort(-added.flat[top], kind="stable")]
    return PairParts(
        terms,
        published[0] if published else None,
        np.column_stack(np.unravel_index(top, added.shape)),
        similarities.flat[top],
        terms[0] * added.flat[top] / (added.sum() or 1),
    )
