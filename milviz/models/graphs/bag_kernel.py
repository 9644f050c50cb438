"""The kernel between bags that MIGraph, miGraph and the baseline without a graph share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.latest import Latest
from milviz._utils.memory import free_bytes, require_memory
from milviz._utils.progress import Progress, part_of, silent
from milviz.data.bags import Bags
from milviz.models.graphs.edge_term import (
    EdgeBasis,
    check_graphs_fit,
    default_edge_gamma,
    edge_features,
)
from milviz.models.graphs.low_rank import Landmarks
from milviz.models.graphs.reference import Reference, Setting, Structure, Totals
from milviz.models.graphs.sums import bag_sums

NORMALISATIONS = ("weights", "cosine")


class BagKernel:
    """The kernel to some fixed bags, with its sums computed once for several γ.

    With a ``low_rank_seed``, the node term between different bags goes through landmarks.
    Without one, ``precision`` is that of `bag_sums`, and kernels that weigh instances alike can
    share those sums through ``latest``.
    """

    def __init__(
        self,
        bags: Bags,
        structure: Structure,
        gammas: Sequence[float],
        *,
        low_rank_seed: int | None = None,
        precision: type | None = None,
        latest: Latest | None = None,
        progress: Progress = silent,
    ) -> None:
        _check_memory(len(bags), len(gammas))
        if structure.has_edges:
            check_graphs_fit(bags.sizes)  # before the long sums over instances
        self.bags, self.structure, self.gammas = bags, structure, list(gammas)
        self.landmarks: Landmarks | None = None
        self.edge_basis: EdgeBasis | None = None
        self._edge_rows = np.empty((len(bags), 0))
        node_part = 0.7 if structure.has_edges else 1.0
        on_nodes = part_of(progress, 0, node_part)
        self._weights, own = structure.inside(bags, gammas)
        if low_rank_seed is None:
            given = gammas, bags, self._weights
            sums = partial(bag_sums, *given, progress=on_nodes, own=own, precision=precision)
            step = f"sums under {structure.threshold}, {structure.delta}"
            self._nodes = list(
                latest.of(step, (gammas, bags.fingerprint), sums) if latest else sums()
            )
        else:
            self.landmarks = Landmarks.fit(bags, gammas, low_rank_seed)
            self._node_rows = self.landmarks.embed(gammas, bags, self._weights, on_nodes)
            self._nodes = [rows @ rows.T for rows in self._node_rows]
            for gram, diagonal in zip(self._nodes, own, strict=True):
                np.fill_diagonal(gram, diagonal)
        if structure.has_edges:
            edges = edge_features(bags, structure.epsilon)
            edge_gamma = structure.edge_gamma or default_edge_gamma(edges)
            self.edge_basis = EdgeBasis.fit(edges, edge_gamma, part_of(progress, node_part, 0.8))
            self._edge_rows = self.edge_basis.embed(edges, part_of(progress, 0.8, 1))

    def gram(self, setting: Setting) -> Array:
        """Shape (bags, bags)."""
        return _added(self._own_terms(setting, self.at(setting).usual))

    def terms_among(self, others: Bags, settings: Sequence[Setting]) -> list[list[Array]]:
        """For each setting, this kernel among other bags: its node term, then any edge term."""
        edge_gamma = None if self.edge_basis is None else self.edge_basis.gamma
        gammas = sorted({setting.gamma for setting in settings})
        among = BagKernel(others, replace(self.structure, edge_gamma=edge_gamma), gammas)
        return [among._own_terms(setting, self.at(setting).usual) for setting in settings]

    def at(self, setting: Setting) -> Reference:
        g = self.gammas.index(setting.gamma)
        weight = np.add.reduceat(self._weights[g], self.bags.offsets[:-1])
        totals = Totals(weight, self._nodes[g].diagonal(), (self._edge_rows**2).sum(axis=1))
        node_rows = None if self.landmarks is None else self._node_rows[g]
        nodes, edges = (self.landmarks, node_rows), (self.edge_basis, self._edge_rows)
        return Reference(
            self.bags, self.structure, setting, self._weights[g], totals, *nodes, *edges
        )

    def _own_terms(self, setting: Setting, usual: float) -> list[Array]:
        ours, nodes = self.at(setting), self._nodes[self.gammas.index(setting.gamma)]
        return ours.terms(nodes, self._edge_rows, ours.totals, usual)


def _added(terms: list[Array]) -> Array:
    return terms[0] if len(terms) == 1 else terms[0] + terms[1]


def _check_memory(n_bags: int, n_gammas: int) -> None:
    bytes_per_pair = 8 * (n_gammas + 4)  # the sums, and the copies made while normalising
    needed = bytes_per_pair * n_bags**2
    if needed > 1e8:
        fitting = int((free_bytes() / bytes_per_pair) ** 0.5)
        what = f"The kernel between {n_bags:,} bags"
        require_memory(needed, what, f"A sample of {fitting:,} bags would fit.")
