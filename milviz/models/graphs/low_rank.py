"""The sum over pairs of instances in time linear in the instances (Nyström's method)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array, gaussian_kernel
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.models.graphs.sums import bag_sums

N_LANDMARKS = 1_000


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Instances in whose span every other instance is approximated."""

    points: Bags  # one instance each
    whitening: dict[float, Array]  # γ → (landmarks, rank), the kernel's inverse square root

    @classmethod
    def fit(cls, bags: Bags, gammas: Sequence[float], seed: int) -> "Landmarks":
        count = min(N_LANDMARKS, bags.n_instances)
        rows = bags.instances[
            np.random.default_rng(seed).choice(bags.n_instances, count, replace=False)
        ]
        points = Bags.from_arrays([rows[[i]] for i in range(count)])
        whitening = {}
        for gamma in gammas:
            values, vectors = np.linalg.eigh(gaussian_kernel(rows, rows, gamma))
            kept = values > 1e-10 * values[-1]
            whitening[gamma] = vectors[:, kept] / np.sqrt(values[kept])
        return cls(points, whitening)

    def embed(
        self, gammas: Sequence[float], bags: Bags, weights: Array, progress: Progress = silent
    ) -> list[Array]:
        """For each γ, one row per bag. The product of two rows approximates `bag_sums`."""
        ones = np.ones((len(gammas), len(self.points)))
        sums = bag_sums(gammas, bags, weights, self.points, ones, progress)
        return [part @ self.whitening[gamma] for part, gamma in zip(sums, gammas, strict=True)]
