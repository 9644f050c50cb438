"""MIKI learns from a shortlist of each large bag, and then scores every instance, bag by bag."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, part_of, silent
from milviz.data.bags import Bags, offsets_of
from milviz.data.features import FeatureSpace
from milviz.data.large import in_parts, shortlist_rows, shortlist_size
from milviz.data.order import Arranged
from milviz.models.miki.instance_model import InstanceModel, scores_by
from milviz.models.miki.learners import Fit, InstanceLearner
from milviz.models.miki.negative_distance import MAX_REFERENCE_ROWS
from milviz.models.miki.prototypes import PrototypeOrigins
from milviz.models.miki.rounds import Round

_REFERENCE_ROWS = 250
N_BEST = 8  # instances of a bag that step E sees beside the shortlist


def size_for(sides: Sequence[Bags], asked: int | None) -> int | None:
    """The size of the shortlists, or None if no bag is to be cut."""
    size = asked or shortlist_size(*sides)
    if size is None or all(bags.sizes.max() <= size for bags in sides):
        return None
    if any(bags.is_sparse for bags in sides):
        if asked:
            raise InputError(
                "Sparse bags have no shortlists: set no size (max_bag_size=, --max-bag-size)."
            )
        return None
    return size


def budget(size: int | None, max_landmarks: int) -> tuple[int, int]:
    """Landmarks and reference rows: fewer for large bags, whose every instance meets each."""
    if size is None:
        return max_landmarks, MAX_REFERENCE_ROWS
    return max(2, max_landmarks // 2), _REFERENCE_ROWS


def scored(
    models: Sequence[InstanceModel], space: FeatureSpace, bags: Bags, progress: Progress = silent
) -> tuple[Array, Array]:
    """Positiveness and the likeliest sub-concept, each of shape (models, instances)."""
    positiveness = np.empty((len(models), bags.n_instances), space.centre.dtype)
    concepts, done = np.empty(positiveness.shape, np.int16), 0
    for part in in_parts(bags):
        progress(done / bags.n_instances, "Scoring every instance")
        rows = slice(done, done := done + part.n_instances)
        for i, found in enumerate(scores_by(models, space.transform(part).instances)):
            positiveness[i, rows], concepts[i, rows] = found.positiveness, found.concepts
    return positiveness, concepts


def deciding(bags: Bags, size: int, positiveness: Array) -> Bags:
    """What step E sees of each bag: its shortlist, and its best instances wherever they are."""
    best = [
        start + np.argsort(-own, kind="stable")[:N_BEST]
        for start, own in zip(bags.offsets, bags.per_bag(positiveness), strict=False)
    ]
    return bags.keeping(np.unique(np.concatenate([shortlist_rows(bags, size), *best])))


def listed_rows(sides: Sequence[Bags], arranged: Sequence[Arranged]) -> Array:
    """Where each row that is learnt from lies among the user's training, then test instances."""
    return np.concatenate([own.rows + i * sides[0].n_instances for i, own in enumerate(arranged)])


class Widening:
    """From results on the rows that were learnt from to results on the user's own rows."""

    def __init__(self, sides: Sequence[Bags], arranged: Sequence[Arranged], is_positive: Array):
        self._sides, self._listed = sides, listed_rows(sides, arranged)
        self._in_positive = is_positive[sides[0].bag_of_instance]

    def reordered(self, rounds: Sequence[Round]) -> tuple[Round, ...]:
        """Where every row was learnt from."""
        back = np.argsort(self._listed)
        return tuple(self._round(each, each.scores[back], each.concepts[back]) for each in rounds)

    def rescored(
        self,
        rounds: Sequence[Round],
        fits: Sequence[Fit],
        learner: InstanceLearner,
        space: FeatureSpace,
        progress: Progress,
    ) -> tuple[Round, ...]:
        """Where shortlists were. One pass over the instances serves all rounds."""
        models, ends = list(map(learner.model, fits)), np.linspace(0, 1, len(self._sides) + 1)
        found = [
            scored(models, space, bags, part_of(progress, *ends[side : side + 2]))
            for side, bags in enumerate(self._sides)
        ]
        scores, columns = (np.hstack(parts) for parts in zip(*found, strict=True))
        concepts = (fit.classes.astype(np.int16)[columns[i]] for i, fit in enumerate(fits))
        return tuple(map(self._round, rounds, scores, concepts))

    def origins(self, origins: PrototypeOrigins, last: Round) -> PrototypeOrigins:
        starts = offsets_of(np.concatenate([bags.sizes for bags in self._sides]))
        rows = self._listed[origins.rows]
        owners = np.searchsorted(starts, rows, side="right") - 1
        return replace(
            origins,
            rows=rows,
            bags=owners - len(self._sides[0]) * origins.is_test,
            places=rows - starts[owners],
            scores=last.scores[rows].astype(float),
        )

    def _round(self, state: Round, scores: Array, concepts: Array) -> Round:
        """An instance off the list had no weight in the fit, and is labelled by its score."""
        n_train, fitted = len(self._in_positive), self._listed[: len(state.labels)]
        labels = concepts[:n_train] * (self._in_positive & (scores[:n_train] > 0))
        weights = np.zeros(n_train)
        labels[fitted], weights[fitted] = state.labels, state.instance_weights
        return Round(labels, scores, concepts, np.sort(self._listed[state.candidates]), weights)
