"""MILES (Chen, Bi and Wang, 2006): a sparse linear SVM on similarity to the training instances."""

import threading
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from milviz._utils.arrays import Array, mean_squared_distance, subsample
from milviz._utils.memory import require_memory
from milviz.data.bags import Bags
from milviz.models.baselines.tuned import Grid, TunedBaseline
from milviz.models.miki.embedding import embed

MAX_PROTOTYPES = 5000
_liblinear = threading.Lock()  # it has one random generator for the whole process


class MILES(TunedBaseline):
    """The loss is the squared hinge, which liblinear solves, where the paper has the hinge."""

    TITLE, DESCRIPTION = "MILES", "A sparse SVM on similarity to every training instance."
    GAMMAS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
    COSTS = (3.0, 10.0, 30.0, 100.0)  # times the C below which no prototype is used

    def _check_size(self, bags: Bags) -> tuple[str, ...]:
        needed = 48 * len(bags) * min(bags.n_instances, MAX_PROTOTYPES)
        require_memory(needed, f"Embedding {len(bags):,} bags", "Use fewer training bags.")
        if bags.n_instances <= MAX_PROTOTYPES:
            return ()
        return (f"A sample of {MAX_PROTOTYPES:,} training instances served as prototypes.",)

    def _fits(self, bags: Bags, is_positive: Array, gammas: Grid, costs: Grid) -> Iterator[Any]:
        rows = bags.instances[subsample(np.arange(bags.n_instances), MAX_PROTOTYPES, self._seed)]
        unit = 1 / mean_squared_distance(bags.instances)
        embedding = embed(bags, rows, unit)
        for gamma in gammas:
            for cost in costs:
                coef, intercept = _sparse_svm(embedding**gamma, is_positive, cost)
                used = np.union1d(np.flatnonzero(coef), [0])  # never none
                yield rows[used], gamma * unit, coef[used], intercept

    def _margins(self, terms: Any, bags: Bags) -> Array:
        prototypes, gamma, coef, intercept = terms
        return embed(bags, prototypes, gamma) @ coef + intercept


def _sparse_svm(embedding: Array, is_positive: Array, cost: float) -> tuple[Array, float]:
    # Centring leaves liblinear's penalised intercept little to do, and speeds it up.
    centre = embedding.mean(axis=0)
    rows = embedding - centre
    steepest = max(2 * np.abs(np.where(is_positive, 1, -1) @ rows).max(), 1e-9)
    svm = LinearSVC(penalty="l1", C=cost / steepest, tol=1e-3, max_iter=300, random_state=0)
    with _liblinear, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(rows, is_positive)
    return svm.coef_[0], float(svm.intercept_[0] - centre @ svm.coef_[0])
