"""The ways in which step E may describe a bag. Each gives a number a bag, or a row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import Scores
from milviz.models.miki.kernel_machine import KernelMap

PROTOTYPES, TOP_INSTANCE = KEY_VIEWS = ("prototypes", "top instance")
POOLED_EVIDENCE, MEAN_EVIDENCE, WHOLE_BAG = ("pooled evidence", "mean evidence", "whole bag")
_TOLERATED, _FADING = 0.25, 6.0


@dataclass(frozen=True, eq=False)
class ScoredBags:
    bags: Bags  # in the feature space
    embedding: Array
    scores: Scores
    kernel_map: KernelMap
    features: Array | None = None  # of the instances under that map, where they are at hand


def prototypes(scored: ScoredBags) -> Array:
    """Step C's embedding, which is all that the published algorithm sees."""
    return scored.embedding


def top_instance(scored: ScoredBags) -> Array:
    return scored.bags.bag_max(scored.scores.positiveness)


def pooled_evidence(scored: ScoredBags) -> Array:
    """Σ max(0, evidence) / √size. Many faint keys add up, and no instance counts against a bag."""
    bags, evidence = scored.bags, scored.scores.evidence
    assert evidence is not None
    return np.add.reduceat(np.maximum(evidence, 0), bags.offsets[:-1]) / np.sqrt(bags.sizes)


def mean_evidence(scored: ScoredBags) -> Array:
    """Σ max(0, evidence) / size. Only saved runs of earlier releases have this view."""
    return pooled_evidence(scored) / np.sqrt(scored.bags.sizes)


def whole_bag(scored: ScoredBags) -> Array:
    """The normalised set kernel's map, in which instances that occur only in negative bags fade.

    Under the multi-instance assumption no instance makes a bag negative, so the presence of such a
    marker is a shortcut (Raff and Holt, NeurIPS 2023).
    """
    bags, evidence = scored.bags, scored.scores.evidence
    fading = np.zeros(bags.n_instances) if evidence is None else (evidence + _TOLERATED).clip(-2, 0)
    return scored.kernel_map.bag_directions(bags, np.exp(_FADING * fading), scored.features)


VIEWS: dict[str, Callable[[ScoredBags], Array]] = {
    PROTOTYPES: prototypes,
    TOP_INSTANCE: top_instance,
    POOLED_EVIDENCE: pooled_evidence,
    MEAN_EVIDENCE: mean_evidence,
    WHOLE_BAG: whole_bag,
}
