"""The published algorithm, and each way in which the default departs from it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    """docs/miki.md explains each departure."""

    held_out_relabelling: bool = True  # a least-squares SVM; no bag is relabelled by its own labels
    max_relabellings: int = 2  # in each round; more of them wear rare sub-concepts away
    remoteness_feature: bool = True  # the instance model also sees the distance to negative bags
    one_candidate_a_bag: bool = True
    least_instance_weight: float = 0.4  # so that a sub-concept that shrinks is still recognised
    self_training: bool = True  # confident test bags join the instance model from the second round
    balanced_classes: bool = True  # bag weights keep the training share of each class
    no_self_match: bool = True  # step E sees no bag's perfect similarity to its own prototype
    blended_classifier: bool = True  # step E also hears the top positiveness and the whole bag


DEFAULT = Variant()
PUBLISHED = Variant(
    held_out_relabelling=False,
    max_relabellings=5,
    remoteness_feature=False,
    one_candidate_a_bag=False,
    least_instance_weight=0.05,
    self_training=False,
    balanced_classes=False,
    no_self_match=False,
    blended_classifier=False,
)
