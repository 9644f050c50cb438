"""Step A's result: a (K+1)-class model of the instances, and their positiveness."""

from dataclasses import dataclass
from functools import cached_property

from scipy.special import softmax

from milviz._utils.arrays import Array, Matrix
from milviz.models.miki.kernel_machine import KernelMap, KernelSum
from milviz.models.miki.negative_distance import NegativeDistance

_SHARPNESS = 2.0  # of the softmax over one-against-rest margins, which aim at ±1


def probabilities(margins: Array) -> Array:
    return softmax(_SHARPNESS * margins, axis=1)


def positiveness(margins: Array) -> Array:
    """S = max over k ≥ 1 of (Prᵏ − Pr⁰), in [−1, 1]."""
    chances = probabilities(margins)
    return chances[:, 1:].max(axis=1) - chances[:, 0]


def likeliest_concept(margins: Array) -> Array:
    return 1 + margins[:, 1:].argmax(axis=1)


@dataclass(frozen=True, eq=False)
class InstanceModel:
    """One margin for the negative class and one for each sub-concept that is left."""

    kernel_part: KernelSum
    negative_distance: NegativeDistance | None
    slope: Array  # (classes,) of that distance
    intercept: Array  # (classes,)

    @cached_property
    def kernel_map(self) -> KernelMap:
        return KernelMap(self.kernel_part.landmarks, self.kernel_part.gamma)

    def margins(self, rows: Matrix, distances: Array | None = None) -> Array:
        """(rows, classes). Pass the rows' distances to the negatives if they are known already."""
        margins = self.kernel_part(rows) + self.intercept
        if self.negative_distance:
            distances = self.negative_distance.of(rows) if distances is None else distances
            margins += distances[:, None] * self.slope
        return margins
