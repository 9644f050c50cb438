"""What fills MIKI's steps: the paper's parts, and ours. docs/miki.md explains each departure."""

from collections.abc import Callable
from dataclasses import dataclass, fields

from milviz._utils.arrays import Array
from milviz.models.miki.blended_learner import BlendedLearner
from milviz.models.miki.learners import InstanceLearner
from milviz.models.miki.rounds import by_positiveness, tops_first
from milviz.models.miki.views import POOLED_EVIDENCE, PROTOTYPES, TOP_INSTANCE, WHOLE_BAG


@dataclass(frozen=True)
class Parts:
    learner: type[InstanceLearner]  # A
    ranking: Callable[..., Array]  # B
    views: dict[str, float]  # E, each with any γ, over the mean squared distance between bags
    bounds: bool = True  # cuts back values far outside training's
    contrasts: bool = True  # A may look along directions
    self_trains: bool = True  # B
    caps: bool = True  # E sees no bag's perfect match with its own prototype
    tempers: bool = True  # the weights of B and D
    marks: bool = True  # a positiveness of 0 parts the keys from the rest


_NO_DEPARTURE = {field.name: False for field in fields(Parts) if field.default is True}
_VIEWS = {PROTOTYPES: 3.0, TOP_INSTANCE: 0, POOLED_EVIDENCE: 0, WHOLE_BAG: 0.7}
PUBLISHED = Parts(InstanceLearner, by_positiveness, {PROTOTYPES: 0.7}, **_NO_DEPARTURE)
DEFAULT = Parts(BlendedLearner, tops_first, _VIEWS)
