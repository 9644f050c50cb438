"""MIKI learns from a shortlist of each large bag, and then scores every instance, bag by bag."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.data.large import in_parts, shortlist_rows
from milviz.models.miki.instance_model import InstanceModel, scores_by
from milviz.models.miki.prototypes import PrototypeOrigins
from milviz.models.miki.rounds import Round

MAX_REFERENCE_ROWS = 400  # each costs a product with every instance of every bag
N_BEST = 8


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


def widened_round(
    state: Round, listed: Array, in_positive: Array, scores: Array, concepts: Array
) -> Round:
    """A round of the ``listed`` rows as one of all rows. The others had no weight in the fit."""
    n_train, fitted = len(in_positive), listed[: len(state.labels)]
    labels = concepts[:n_train] * (in_positive & (scores[:n_train] > 0))
    weights = np.zeros(n_train)
    labels[fitted], weights[fitted] = state.labels, state.instance_weights
    return Round(labels, scores, concepts, listed[state.candidates], weights)


def widened_origins(
    origins: PrototypeOrigins, listed: Array, sides: Sequence[Bags], last: Round
) -> PrototypeOrigins:
    starts = np.cumsum(np.concatenate([[0], *(bags.sizes for bags in sides)]))
    rows = listed[origins.rows]
    places = rows - starts[origins.bags + len(sides[0]) * origins.is_test]
    scores = last.scores[rows].astype(float)
    return replace(origins, rows=rows, places=places, scores=scores)
