"""The parts that fill MIKI's steps: the paper's, and ours. docs/miki.md explains each departure."""

from collections.abc import Callable
from dataclasses import dataclass

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.models.miki.blended_learner import BlendedLearner
from milviz.models.miki.calibration import Calibration, OutOfFoldCalibration
from milviz.models.miki.embedding import no_ceilings, second_best
from milviz.models.miki.learners import InstanceLearner
from milviz.models.miki.rounds import by_positiveness, tops_first
from milviz.models.miki.self_training import confident_test_labels, no_test_labels
from milviz.models.miki.views import PROTOTYPES, VIEWS
from milviz.models.miki.weights import BalancedWeigher, Weigher


@dataclass(frozen=True)
class Parts:
    bounds: Callable[[FeatureSpace, Bags], FeatureSpace]
    learner: type[InstanceLearner]  # A
    test_labels: Callable[..., tuple[Array, Array]]  # B1
    ranking: Callable[..., Array]  # B2
    ceilings: Callable[[Array], Array]  # C
    weigher: type[Weigher]  # B3 and D
    views: tuple[str, ...]  # E
    calibration: type[Calibration]


PUBLISHED = Parts(
    bounds=lambda space, train: space,
    learner=InstanceLearner,
    test_labels=no_test_labels,
    ranking=by_positiveness,
    ceilings=no_ceilings,
    weigher=Weigher,
    views=(PROTOTYPES,),
    calibration=Calibration,
)
DEFAULT = Parts(
    bounds=FeatureSpace.bounded,
    learner=BlendedLearner,
    test_labels=confident_test_labels,
    ranking=tops_first,
    ceilings=second_best,
    weigher=BalancedWeigher,
    views=tuple(VIEWS),
    calibration=OutOfFoldCalibration,
)
