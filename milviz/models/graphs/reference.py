"""The training bags under one setting of the kernel: all that it takes to score new bags."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array, row_blocks
from milviz.data.bags import Bags
from milviz.models.graphs.affinity import inside_bags
from milviz.models.graphs.edge_term import EdgeBasis, edge_features, edges_at_instances
from milviz.models.graphs.low_rank import Landmarks
from milviz.models.graphs.sums import bag_sums


@dataclass(frozen=True, kw_only=True)
class Structure:
    """What a method reads from the inside of a bag. By default, nothing."""

    threshold: str | None = None  # miGraph's rule; None weighs every instance 1
    delta: float | None = None
    has_edges: bool = False
    epsilon: float | None = None
    edge_gamma: float | None = None

    def inside(self, bags: Bags, gammas: Sequence[float]) -> tuple[Array, Array]:
        """For each γ: the instances' weights, and each bag's node term with itself."""
        return inside_bags(bags, gammas, self.threshold, self.delta)


@dataclass(frozen=True)
class Setting:
    """What tuning chooses. With edges, an ``edge_share`` of None is the published sum."""

    gamma: float
    normalisation: str = "cosine"
    edge_share: float | None = None


@dataclass(frozen=True, eq=False)
class Totals:
    """What normalising needs to know of each bag, shape (bags,)."""

    weight: Array
    nodes: Array  # its node term with itself
    edges: Array  # its edge term with itself


@dataclass(frozen=True, eq=False)
class Reference:
    """``node_rows`` and ``edge_rows`` have each bag in the span of the landmarks and the pivots."""

    bags: Bags
    structure: Structure
    setting: Setting
    weights: Array
    totals: Totals
    landmarks: Landmarks | None
    node_rows: Array | None
    edge_basis: EdgeBasis | None
    edge_rows: Array

    @property
    def usual(self) -> float:
        """A bag's mean node term with itself, to which the edge term is scaled before mixing."""
        is_cosine = self.setting.normalisation == "cosine"
        return 1.0 if is_cosine else float(np.mean(self.totals.nodes / self.totals.weight**2))

    def against(self, others: Bags) -> Array:
        """The kernel, of shape (others, bags)."""
        weights, edges, totals = self._measured(others)
        nodes, edge_rows = self._nodes(others, weights), self._edge_rows(edges)
        return np.sum(self.terms(nodes, edge_rows, totals, self.usual), axis=0)

    def parts(self, others: Bags, coef: Array, intercept: float) -> Array:
        """Each instance's part in its bag's margin, which is kernel @ ``coef`` + ``intercept``.

        The kernel is a sum over a bag's instances and edges. An edge gives half to each of its
        ends, and whatever belongs to the whole bag is shared by the instances' weights.
        """
        weights, _, totals = self._measured(others)
        owners, singles = others.bag_of_instance, others.singly()
        shares = weights / totals.weight[owners]
        edges = [np.empty((0, 4))] * len(singles)
        if totals.edges.any():
            edges = edges_at_instances(others, self.structure.epsilon)
        parts = shares * intercept
        for rows in row_blocks(len(singles), len(self.bags)):
            at = owners[rows]
            theirs = Totals(totals.weight[at], totals.nodes[at], totals.edges[at])
            sums = self._nodes(singles[rows], weights[rows]), self._edge_rows(edges[rows]) / 2
            parts[rows] += sum(self.terms(*sums, theirs, self.usual, shares[rows, None])) @ coef
        return parts

    def terms(
        self, nodes: Array, edge_rows: Array, theirs: Totals, usual: float, whole: Array | int = 1
    ) -> list[Array]:
        """The normalised node term, then any edge term. ``whole`` is each row's share of a bag."""
        ours, share = self.totals, self.setting.edge_share
        edges = None if self.edge_basis is None else edge_rows @ self.edge_rows.T
        if edges is not None and share is None:
            lengths = _lengths(theirs.nodes + theirs.edges, ours.nodes + ours.edges)
            return [nodes / lengths, edges / lengths]
        if self.setting.normalisation == "weights":
            nodes = nodes / np.outer(theirs.weight, ours.weight)
        else:
            nodes = nodes / _lengths(theirs.nodes, ours.nodes)
        if edges is None or share is None:
            return [nodes]
        are_bare = np.outer(theirs.edges == 0, ours.edges == 0)  # graphs without edges are alike
        edges = np.where(are_bare, whole, edges / _lengths(theirs.edges, ours.edges))
        return [(1 - share) * nodes, share * usual * edges]

    def _measured(self, others: Bags) -> tuple[Array, list[Array], Totals]:
        """The instances' weights, each bag's edges, and its totals."""
        (weights,), (own,) = self.structure.inside(others, [self.setting.gamma])
        edges, lengths = [np.empty((0, 4))] * len(others), np.zeros(len(others))
        if self.edge_basis is not None and self.setting.edge_share != 0:
            edges = edge_features(others, self.structure.epsilon)
            # New graphs may hold edges unlike every pivot, which count in their own length.
            lengths = (EdgeBasis.fit(edges, self.edge_basis.gamma).embed(edges) ** 2).sum(axis=1)
        weight = np.add.reduceat(weights, others.offsets[:-1])
        return weights, edges, Totals(weight, own, lengths)

    def _nodes(self, others: Bags, weights: Array) -> Array:
        gammas = [self.setting.gamma]
        if self.landmarks is None or self.node_rows is None:
            return bag_sums(gammas, others, weights[None], self.bags, self.weights[None])[0]
        return self.landmarks.embed(gammas, others, weights[None])[0] @ self.node_rows.T

    def _edge_rows(self, edges: list[Array]) -> Array:
        basis = self.edge_basis
        return np.empty((len(edges), 0)) if basis is None else basis.embed(edges)


def _lengths(left: Array, right: Array) -> Array:
    return np.outer(*(np.sqrt(np.where(own > 0, own, 1)) for own in (left, right)))
