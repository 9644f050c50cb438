"""Step A on its own, for analyses that must score bags which the model never saw."""

from milviz._utils.arrays import Array, Matrix
from milviz.data.bags import Bags
from milviz.models.miki.instance_model import InstanceLearner, positiveness
from milviz.models.miki.rounds import choose_start
from milviz.models.miki.variants import DEFAULT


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
        learner = InstanceLearner(bags, is_positive, DEFAULT, max_landmarks, seed)
        _, _, fit = choose_start(learner, "auto", n_concepts, seed)
        self.held_out, self.distances = positiveness(fit.held_out), learner.remoteness
        self._model = learner.model(fit)

    def score(self, rows: Matrix) -> tuple[Array, Array]:
        """The positiveness of scaled rows, and their distance to the negative instances."""
        assert self._model.remoteness is not None
        distances = self._model.remoteness.of(rows)
        return positiveness(self._model.margins(rows, distances)), distances
