"""The kernel between bags that MIGraph, miGraph and the baseline without a graph share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.memory import free_bytes, require_memory
from milviz._utils.progress import Progress, part_of, silent
from milviz.data.bags import Bags
from milviz.models.graphs.affinity import clique_weights
from milviz.models.graphs.edge_term import (
    EdgeBasis,
    check_graphs_fit,
    default_edge_gamma,
    edge_features,
)
from milviz.models.graphs.low_rank import Landmarks
from milviz.models.graphs.sums import bag_sums, own_sums

NORMALISATIONS = ("weights", "cosine")


@dataclass(frozen=True, kw_only=True)
class Structure:
    """What a method reads from the inside of a bag. By default, nothing."""

    threshold: str | None = None  # miGraph's rule; None weighs every instance 1
    delta: float | None = None
    has_edges: bool = False
    epsilon: float | None = None
    edge_gamma: float | None = None

    def weights(self, bags: Bags, gammas: Sequence[float]) -> Array:
        if self.threshold is None:
            return np.ones((len(gammas), bags.n_instances))
        return clique_weights(bags, gammas, self.threshold, self.delta)


@dataclass(frozen=True)
class Setting:
    """What tuning chooses. With edges, an ``edge_share`` of None is the published sum."""

    gamma: float
    normalisation: str = "cosine"
    edge_share: float | None = None


@dataclass(frozen=True, eq=False)
class _Totals:
    """What normalising needs to know of each bag, shape (bags,)."""

    weight: Array
    nodes: Array  # its node term with itself
    edges: Array  # its edge term with itself


class BagKernel:
    """The kernel to some fixed bags, with its sums computed once for several γ.

    With a ``low_rank_seed``, the node term between different bags goes through landmarks.
    """

    def __init__(
        self,
        bags: Bags,
        structure: Structure,
        gammas: Sequence[float],
        *,
        low_rank_seed: int | None = None,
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
        self._weights = structure.weights(bags, gammas)
        if low_rank_seed is None:
            self._nodes = list(bag_sums(gammas, bags, self._weights, progress=on_nodes))
        else:
            self.landmarks = Landmarks.fit(bags, gammas, low_rank_seed)
            self._node_rows = self.landmarks.embed(gammas, bags, self._weights, on_nodes)
            self._nodes = [rows @ rows.T for rows in self._node_rows]
            for gram, own in zip(self._nodes, own_sums(gammas, bags, self._weights), strict=True):
                np.fill_diagonal(gram, own)
        if structure.has_edges:
            edges = edge_features(bags, structure.epsilon)
            edge_gamma = structure.edge_gamma or default_edge_gamma(edges)
            self.edge_basis = EdgeBasis.fit(edges, edge_gamma, part_of(progress, node_part, 0.8))
            self._edge_rows = self.edge_basis.embed(edges, part_of(progress, 0.8, 1))

    def gram(self, setting: Setting) -> Array:
        """Shape (bags, bags)."""
        return _added(self._own_terms(setting, self._usual(setting)))

    def terms_among(self, others: Bags, settings: Sequence[Setting]) -> list[list[Array]]:
        """For each setting, this kernel among other bags: its node term, then any edge term."""
        edge_gamma = None if self.edge_basis is None else self.edge_basis.gamma
        gammas = sorted({setting.gamma for setting in settings})
        among = BagKernel(others, replace(self.structure, edge_gamma=edge_gamma), gammas)
        return [among._own_terms(setting, self._usual(setting)) for setting in settings]

    def against(self, others: Bags, setting: Setting) -> Array:
        """Shape (others, bags)."""
        gammas, g = [setting.gamma], self.gammas.index(setting.gamma)
        weights = self.structure.weights(others, gammas)
        if self.landmarks is None:
            nodes = bag_sums(gammas, others, weights, self.bags, self._weights[[g]])[0]
        else:
            nodes = self.landmarks.embed(gammas, others, weights)[0] @ self._node_rows[g].T
        edge_rows = own_rows = np.empty((len(others), 0))
        if self.edge_basis is not None:
            edges = edge_features(others, self.structure.epsilon)
            edge_rows = self.edge_basis.embed(edges)
            # New graphs may hold edges unlike every pivot, which count in their own length.
            own_rows = EdgeBasis.fit(edges, self.edge_basis.gamma).embed(edges)
        totals = _Totals(
            np.add.reduceat(weights[0], others.offsets[:-1]),
            own_sums(gammas, others, weights)[0],
            (own_rows**2).sum(axis=1),
        )
        return _added(self._normalised(nodes, edge_rows, totals, setting, self._usual(setting)))

    def _own_terms(self, setting: Setting, usual: float) -> list[Array]:
        nodes = self._nodes[self.gammas.index(setting.gamma)]
        return self._normalised(nodes, self._edge_rows, self._totals(setting), setting, usual)

    def _usual(self, setting: Setting) -> float:
        """A bag's mean node term with itself, to which the edge term is scaled before mixing."""
        totals = self._totals(setting)
        is_cosine = setting.normalisation == "cosine"
        return 1.0 if is_cosine else float(np.mean(totals.nodes / totals.weight**2))

    def _totals(self, setting: Setting) -> _Totals:
        g = self.gammas.index(setting.gamma)
        weight = np.add.reduceat(self._weights[g], self.bags.offsets[:-1])
        return _Totals(weight, self._nodes[g].diagonal(), (self._edge_rows**2).sum(axis=1))

    def _normalised(
        self, nodes: Array, edge_rows: Array, theirs: _Totals, setting: Setting, usual: float
    ) -> list[Array]:
        ours, share = self._totals(setting), setting.edge_share
        edges = None if self.edge_basis is None else edge_rows @ self._edge_rows.T
        if edges is not None and share is None:
            lengths = _lengths(theirs.nodes + theirs.edges, ours.nodes + ours.edges)
            return [nodes / lengths, edges / lengths]
        if setting.normalisation == "weights":
            nodes = nodes / np.outer(theirs.weight, ours.weight)
        else:
            nodes = nodes / _lengths(theirs.nodes, ours.nodes)
        if edges is None or share is None:
            return [nodes]
        edges /= _lengths(theirs.edges, ours.edges)
        edges[np.ix_(theirs.edges == 0, ours.edges == 0)] = 1  # graphs without edges are alike
        return [(1 - share) * nodes, share * usual * edges]


def _lengths(left: Array, right: Array) -> Array:
    return np.outer(*(np.sqrt(np.where(own > 0, own, 1)) for own in (left, right)))


def _added(terms: list[Array]) -> Array:
    return terms[0] if len(terms) == 1 else terms[0] + terms[1]


def _check_memory(n_bags: int, n_gammas: int) -> None:
    bytes_per_pair = 8 * (n_gammas + 4)  # the sums, and the copies made while normalising
    needed = bytes_per_pair * n_bags**2
    if needed > 1e8:
        fitting = int((free_bytes() / bytes_per_pair) ** 0.5)
        what = f"The kernel between {n_bags:,} bags"
        require_memory(needed, what, f"A sample of {fitting:,} bags would fit.")
