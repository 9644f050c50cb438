"""The parts that fill MIKI's steps: the paper's, and ours. docs/miki.md explains each departure."""

from collections.abc import Callable
from dataclasses import dataclass

from milviz._utils.arrays import Array
from milviz.models.miki.classifier import PROTOTYPES, VIEWS
from milviz.models.miki.embedding import no_ceilings, second_best
from milviz.models.miki.learners import HeldOutLearner, InstanceLearner
from milviz.models.miki.rounds import by_positiveness, tops_first
from milviz.models.miki.self_training import confident_test_labels, no_test_labels
from milviz.models.miki.weights import BalancedWeigher, Weigher


@dataclass(frozen=True)
class Parts:
    learner: type[InstanceLearner]  # A
    test_labels: Callable[..., tuple[Array, Array]]  # B1
    ranking: Callable[..., Array]  # B2
    ceilings: Callable[[Array], Array]  # C
    weigher: type[Weigher]  # B3 and D
    views: tuple[str, ...]  # E


PUBLISHED = Parts(
    InstanceLearner, no_test_labels, by_positiveness, no_ceilings, Weigher, (PROTOTYPES,)
)
DEFAULT = Parts(
    HeldOutLearner, confident_test_labels, tops_first, second_best, BalancedWeigher, VIEWS
)
