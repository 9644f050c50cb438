"""Step A: learn the instances' labels, 0 for negative and 1..K for the sub-concepts."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array, mean_squared_distance, subsample
from milviz._utils.errors import InputError
from milviz._utils.folds import spread_over_folds
from milviz._utils.k_means import cluster
from milviz._utils.latest import Latest
from milviz.data.bags import Bags
from milviz.models.contrast import KeyDirections
from milviz.models.miki.instance_model import InstanceModel, Scores, likeliest_concept, positiveness
from milviz.models.miki.kernel_machine import FoldedRidge, HingeMachine, KernelMap
from milviz.models.miki.negative_distance import MAX_REFERENCE_ROWS, NegativeDistance
from milviz.models.miki.told import Told

STARTS = ("all", "witness")
RIDGE, N_FOLDS = 0.3, 5
WITNESS_LEAD = 0.05  # in AUC: where the starts tie in training, the witness copes better with shift
GOOD_WITNESS = 0.9  # the AUC that earns that lead; below it, distance does not find the keys
ANSWER_WEIGHT, _ALL_ANSWERS = 5.0, 400.0  # at most: of one answer, and of a side's together
Machine = FoldedRidge | HingeMachine  # `fit` gives coefficients, and the margins to relabel by


@dataclass(frozen=True, eq=False)
class Fit:
    """Where step A ended. Rows are the training instances, then the test instances."""

    labels: Array  # positions in `classes`
    classes: Array  # 0, then the sub-concepts that are left, by the numbers that they were given
    coef: Array
    held_out: Array  # margins from a model that saw no label of the row's bag, where there is one


class InstanceLearner:
    """Step A as published, on features that are computed once for all rounds.

    For each class it minimises ‖f‖²/2 + C Σ wᵢ max(0, 1 − tᵢ f(xᵢ)), with tᵢ = ±1 for members and
    others. It then relabels the instances of positive bags, each of which keeps a key, and repeats.

    ``bags`` holds the training bags, then any test bags; ``is_positive`` covers the former. A
    ``contrast`` takes the place of the distance to the negative instances. Unless it
    ``spans_test``, the kernel's landmarks are training instances. What it is ``told`` of an
    instance fixes its label, and raises its weight.
    """

    AUTOMATIC_STARTS: tuple[str, ...] = ("all",)
    GAMMA = 2.0  # over the mean squared distance
    MAX_RELABELLINGS = 5

    def __init__(
        self,
        bags: Bags,
        is_positive: Array,
        max_landmarks: int,
        seed: int,
        max_references: int = MAX_REFERENCE_ROWS,
        contrast: KeyDirections | None = None,
        spans_test: bool = True,
        told: Told | None = None,
    ) -> None:
        self.told = told or Told.nothing(bags)
        self.max_references, self.contrast = max_references, contrast
        self.bags, self.is_positive, self.seed = bags, is_positive, seed
        self.n_train = int(bags.offsets[len(is_positive)])
        kinds = np.append(is_positive, np.full(len(bags) - len(is_positive), 2))
        self.folds = spread_over_folds(kinds, bags.groups, N_FOLDS, seed)
        self.in_positive = (kinds == 1)[bags.bag_of_instance]
        self.negative_distance: NegativeDistance | KeyDirections
        if contrast:
            self.negative_distance, self.distances = contrast, contrast.of(bags.instances)
        else:
            self.negative_distance = NegativeDistance.fit(bags, kinds == 0, seed, max_references)
            self.distances = self.negative_distance.from_other_groups(bags)
        self.scale = mean_squared_distance(bags.instances[: self.n_train])
        rows = self._landmarks(bags if spans_test else bags[: len(is_positive)], max_landmarks)
        rows = np.union1d(rows, subsample(np.flatnonzero(self.told.keys), max_landmarks // 5, seed))
        self.map = KernelMap(bags.instances[rows], self.GAMMA / self.scale)
        self.features, self._latest = self._features(), Latest()

    def start(self, start: str, n_concepts: int) -> tuple[str, dict[str, float], Fit]:
        """Step A with equal weights: the start used, the AUC of each one tried, and the fit.

        "witness" takes as keys each positive bag's farthest instance, and any that is farther than
        every negative. A start is judged by each training bag's highest positiveness.
        Answers about test bags wait, since a few of them could tip that choice either way.
        """
        n_bags, is_training = len(self.is_positive), np.arange(len(self.distances)) < self.n_train
        confirmed = np.flatnonzero((self.told.keys > 0) & is_training)
        witnesses = np.union1d(self._best_in(self.is_positive, self.distances), confirmed)
        if not len(witnesses):
            raise InputError("Your answers leave no instance that could be a key in training.")
        negatives = self.distances[: self.n_train][~self.in_positive[: self.n_train]]
        machine = self.machine(self.weighed(np.ones(len(is_training))) * is_training)
        fits, aucs, may_be_key = {}, {}, self.in_positive & (self.told.keys >= 0)
        for name in self.AUTOMATIC_STARTS if start == "auto" else (start,):
            is_beyond = self.distances > (-np.inf if name == "all" else negatives.max())
            rows = np.union1d(witnesses, np.flatnonzero(may_be_key & is_beyond))
            labels = np.zeros(self.bags.n_instances, dtype=int)
            labels[rows] = 1 + cluster(self.bags.instances[rows], n_concepts, self.seed)
            fits[name] = self.fit(machine, labels)
            tops = self.bags.bag_max(positiveness(fits[name].held_out))[:n_bags]
            aucs[name] = float(roc_auc_score(self.is_positive, tops))
        lead = WITNESS_LEAD * (aucs.get("witness", 0) >= GOOD_WITNESS)
        best = max(aucs, key=lambda name: aucs[name] + lead * (name == "witness"))
        return best, aucs, fits[best]

    def weighed(self, weights: Array, most: float = ANSWER_WEIGHT) -> Array:
        """An answer counts for several instances, unless its side has many answers."""
        sides = np.split(self.told.keys != 0, [self.n_train])
        own = np.concatenate([s * np.clip(_ALL_ANSWERS / max(1, s.sum()), 1, most) for s in sides])
        return np.where(own > 0, own, weights)

    def machine(self, weights: Array) -> Machine:
        """A learner for these instance weights; a weight of 0 leaves a row out."""
        # Among many features a large C learns the start's labels by heart, and none is corrected.
        C = float(np.clip(20 / self.bags.n_features, 1, 10))
        return HingeMachine(self.features, weights, C)

    def fit(self, machine: Machine, labels: Array) -> Fit:
        """Steps A2 to A5. Only instances of positive training bags are relabelled."""
        classes = np.arange(labels.max() + 1)
        for step in range(self.MAX_RELABELLINGS + 1):
            left, labels = np.unique(labels, return_inverse=True)  # sub-concepts may vanish
            classes = classes[left]
            coef, margins = machine.fit(2.0 * np.eye(labels.max() + 1)[labels] - 1)
            relabelled = self._relabelled(labels, margins)
            if step == self.MAX_RELABELLINGS or np.array_equal(relabelled, labels):
                break
            labels = relabelled
        return Fit(labels, classes, coef, margins)

    def held_out(self, fit: Fit) -> Scores:
        return Scores.of(fit.held_out)

    def rough_scores(self, fit: Fit) -> Scores:
        """As `model` gives them, but more quickly, in single precision."""
        return Scores.of((self.features @ fit.coef.astype(np.float32)).astype(float))

    def exact_scores(self, fit: Fit) -> Scores:
        known = self.distances if self.bags.groups is None else None
        return self.model(fit).scores(self.bags.instances, known)

    def model(self, fit: Fit) -> InstanceModel:
        return InstanceModel(self.map.as_sum(fit.coef), None, np.zeros(0), fit.coef[-1])

    def _features(self) -> Array:
        return self.map.features(self.bags.instances, 1.0)

    def _relabelled(self, labels: Array, margins: Array) -> Array:
        labels = np.where(self.in_positive & (self.told.keys == 0), margins.argmax(axis=1), labels)
        confirmed = (self.told.keys > 0) & (labels > 0)
        labels[confirmed] = likeliest_concept(margins[confirmed])
        is_empty = self.is_positive & (self.bags.bag_max(labels)[: len(self.is_positive)] == 0)
        tops = self._best_in(is_empty, positiveness(margins))
        labels[tops] = likeliest_concept(margins[tops])
        return labels

    def _best_in(self, is_chosen: Array, values: Array) -> Array:
        """The row of the highest value in each chosen training bag, but never a denied one."""
        rows = self.told.tops(self.bags, values)[: len(is_chosen)][is_chosen]
        return rows[self.told.keys[rows] >= 0]

    def _landmarks(self, bags: Bags, most: int) -> Array:
        """All rows if there is room; else each bag's likeliest key, and others at random."""
        keys = subsample(bags.bag_argmax(self.distances[: bags.n_instances]), most // 2, self.seed)
        others = np.setdiff1d(np.arange(bags.n_instances), keys)
        return np.union1d(keys, subsample(others, most - len(keys), self.seed))


class HeldOutLearner(InstanceLearner):
    """A least-squares SVM: it minimises Σ wᵢ (f(xᵢ) − tᵢ)² + λ‖f‖².

    A bag is relabelled by the model of the other folds, since a model that has learnt a label
    mostly confirms it. f also sees an instance's distance to the negative instances.
    """

    AUTOMATIC_STARTS, GAMMA = STARTS, 1.3
    MAX_RELABELLINGS = 2  # more of them wear rare sub-concepts away

    def machine(self, weights: Array) -> Machine:
        given = self.features, weights, self.folds[self.bags.bag_of_instance], RIDGE
        return self._latest.of("machine", weights.tobytes(), lambda: FoldedRidge(*given))

    def model(self, fit: Fit) -> InstanceModel:
        plain = super().model(fit)
        return replace(plain, negative_distance=self.negative_distance, slope=fit.coef[-2])

    def _features(self) -> Array:
        return self.map.features(self.bags.instances, self.distances, 1.0)
