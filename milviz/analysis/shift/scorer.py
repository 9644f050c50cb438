"""Step A on its own, for analyses that must score bags which the model never saw."""

from milviz._utils.arrays import Array, Matrix
from milviz.data.bags import Bags
from milviz.models.miki.learners import HeldOutLearner


class InstanceScorer:
    """Fitted on scaled bags, with equal weights and the automatic start.

    Attributes
    ----------
    held_out : each instance's positiveness, from a model that saw no label of its bag.
    distances : each instance's distance to the instances of (other) negative bags.
    """

    def __init__(
        self, bags: Bags, is_positive: Array, *, n_concepts: int, max_landmarks: int, seed: int
    ) -> None:
        learner = HeldOutLearner(bags, is_positive, max_landmarks, seed)
        _, _, fit = learner.start("auto", n_concepts)
        self.held_out, self.distances = learner.held_out(fit).positiveness, learner.distances
        self._model, self._negative_distance = learner.model(fit), learner.negative_distance

    def score(self, rows: Matrix) -> tuple[Array, Array]:
        """The positiveness of scaled rows, and their distance to the negative instances."""
        distances = self._negative_distance.of(rows)
        return self._model.scores(rows, distances).positiveness, distances
