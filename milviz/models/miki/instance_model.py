"""Step A's result: a (K+1)-class model of the instances, and their positiveness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from milviz._utils.arrays import Array, Matrix
from milviz.models.contrast import KeyDirections
from milviz.models.miki.kernel_machine import KernelMap, KernelSum
from milviz.models.miki.negative_distance import NegativeDistance

_SHARPNESS = 2.0  # of the softmax over one-against-rest margins, which aim at ±1


def probabilities(margins: Array) -> Array:
    return softmax(_SHARPNESS * np.asfortranarray(margins), axis=1)  # short rows are slow to sum


def positiveness(margins: Array) -> Array:
    """S = max over k ≥ 1 of (Prᵏ − Pr⁰), in [−1, 1]."""
    chances = probabilities(margins)
    return chances[:, 1:].max(axis=1) - chances[:, 0]


def likeliest_concept(margins: Array) -> Array:
    return 1 + margins[:, 1:].argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Scores:
    """What step A says of some instances."""

    positiveness: Array
    concepts: Array  # the likeliest sub-concept, as a column of the margins
    evidence: Array | None = None  # single-instance margin, above that of a typical negative

    @classmethod
    def of(cls, margins: Array, single: "SingleInstance | None" = None) -> "Scores":
        """With ``single``, the last column is the single-instance margin."""
        if single is None:
            return cls(positiveness(margins), likeliest_concept(margins))
        plain, last = cls.of(margins[:, :-1]), margins[:, -1]
        second_opinion = np.tanh((last - single.threshold) / single.spread)
        mixed = (1 - single.share) * plain.positiveness + single.share * second_opinion
        return cls(mixed, plain.concepts, last - single.typical)

    def first(self, count: int) -> "Scores":
        evidence = None if self.evidence is None else self.evidence[:count]
        return Scores(self.positiveness[:count], self.concepts[:count], evidence)


@dataclass(frozen=True)
class SingleInstance:
    """How to read the margin of single-instance learning, where an instance has its bag's label.

    It needs no guess at the keys, so it is the better scorer where keys are common or faint.
    """

    threshold: float  # as many training bags have an instance above it as are positive
    spread: float
    typical: float  # the median in negative bags
    share: float = 0.0  # of the positiveness


@dataclass(frozen=True, eq=False)
class InstanceModel:
    """Margins for the negative class, each sub-concept that is left, and then ``single``."""

    kernel_part: KernelSum
    negative_distance: NegativeDistance | KeyDirections | None
    slope: Array  # (margins,) of that distance
    intercept: Array  # (margins,)
    linear_part: Array | None = None  # (features, margins)
    single: SingleInstance | None = None

    @cached_property
    def kernel_map(self) -> KernelMap:
        return KernelMap(self.kernel_part.landmarks, self.kernel_part.gamma)

    def scores(self, rows: Matrix, distances: Array | None = None) -> Scores:
        """Pass the rows' distances to the negatives if they are known already."""
        return Scores.of(self.margins(rows, distances), self.single)

    def margins(self, rows: Matrix, distances: Array | None = None) -> Array:
        margins = self.kernel_part(rows) + self.intercept
        if self.negative_distance:
            distances = self.negative_distance.of(rows) if distances is None else distances
            margins += distances[:, None] * self.slope
        if self.linear_part is not None:
            margins += rows @ self.linear_part.astype(rows.dtype, copy=False)
        return margins


def scores_by(models: Sequence[InstanceModel], rows: Matrix) -> list[Scores]:
    """For models of one learner, which share their landmarks, at little more than one's cost."""
    first, linear = models[0], [m.linear_part for m in models if m.linear_part is not None]
    joint = replace(
        first,
        kernel_part=replace(
            first.kernel_part, coef=np.hstack([m.kernel_part.coef for m in models])
        ),
        slope=np.concatenate([model.slope for model in models]),
        intercept=np.concatenate([model.intercept for model in models]),
        linear_part=np.hstack(linear) if linear else None,
    )
    parts = np.split(joint.margins(rows), np.cumsum([len(m.intercept) for m in models])[:-1], 1)
    return [Scores.of(part, model.single) for part, model in zip(parts, models, strict=True)]
