"""MIGraph's sum over pairs of edges, in time linear in the edges.

An edge counts in both directions at half weight, so the kernel between two edges is
s(e, f) = (k(e, f) + k(e, f reversed)) / 2. Edges have four features, so a few hundred pivot edges
span s almost exactly, and each bag becomes one vector: the sum of its edges in that span.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from milviz._utils.arrays import Array, mean_squared_distance
from milviz._utils.errors import InputError
from milviz._utils.memory import free_bytes, require_memory
from milviz._utils.progress import Progress, silent
from milviz._utils.threads import in_threads
from milviz.data.bags import Bags
from milviz.models.graphs.distances import check_graph_size, squared_distance_matrix
from milviz.models.graphs.epsilon import graph_at

TOLERANCE = 1e-9  # the most of s(e, e) that the pivots leave unexplained in an ordinary edge
MAX_PIVOTS = 3_000
_SAMPLE_PER_BAG = 60
_BATCH = 3_000
_BLOCK_CELLS = 60_000
_EDGES_PER_TASK = 20_000
_BYTES_PER_PAIR = 24  # four features an edge, and the usual ε joins up to three pairs in four
_REVERSED = [2, 3, 0, 1]
_NEAR, _TERMS = 0.15, 8  # within 0.15 / √γ of its centre, 8 terms of the series are right to 2e-8
_WORTH_SERIES = 500  # edges


@dataclass(frozen=True, eq=False)
class EdgeBasis:
    """Pivot edges, and the Cholesky factor of the kernel between them."""

    gamma: float
    pivots: Array  # (rank, 4)
    factor: Array  # (rank, rank), lower triangular

    @classmethod
    def fit(cls, edges: Sequence[Array], gamma: float, progress: Progress = silent) -> "EdgeBasis":
        """Choose the pivots on a sample of every bag's (edges, 4) features."""
        basis = cls(gamma, np.empty((0, 4)), np.empty((0, 0)))
        quota = max(_SAMPLE_PER_BAG, 2 * _BATCH // len(edges))
        while True:
            sample, allowed = _edge_sample(edges, quota)
            for i in range(n_batches := -(-len(sample) // _BATCH)):
                progress(i / n_batches, "Choosing typical edges")
                basis = basis._extended(sample[i::n_batches], allowed[i::n_batches])
            # A sample that is largely pivots has not seen enough to speak for the other edges.
            if 8 * len(basis.pivots) <= len(sample) or len(sample) == sum(map(len, edges)):
                return basis
            quota *= 8

    def _extended(self, edges: Array, allowed: Array) -> "EdgeBasis":
        """Carries the pivoted Cholesky on, until each edge's residual is within ``allowed``."""
        gamma, known = self.gamma, len(self.pivots)
        coordinates = self._coordinates(edge_kernel(edges, self.pivots, gamma))
        residual = _own_values(edges, gamma) - (coordinates**2).sum(axis=1)
        missed = residual > allowed
        edges, allowed, residual = edges[missed], allowed[missed], residual[missed]
        size = len(edges)
        rows, columns = _as_rows(edges), _as_columns(_both_ways(edges), gamma)
        factor = np.empty((min(known + size, MAX_PIVOTS), size))
        factor[:known] = coordinates[missed].T
        chosen: list[int] = []
        while (is_missed := residual > allowed).any():
            pivot, rank = int((residual * is_missed).argmax()), known + len(chosen)
            if rank == MAX_PIVOTS:
                raise InputError(
                    f"edge_gamma={gamma:.3g} is too large for these graphs: hardly any two edges "
                    "are alike under it. Give a lower one."
                )
            both_ways = np.exp(rows[pivot] @ columns)
            explained = factor[:rank, pivot] @ factor[:rank]
            column = (both_ways[:size] + both_ways[size:]) / 2 - explained
            factor[rank] = column / np.sqrt(residual[pivot])
            residual -= factor[rank] ** 2
            residual[pivot] = 0
            chosen.append(pivot)
        earlier = np.pad(self.factor, ((0, 0), (0, len(chosen))))
        lower = np.vstack([earlier, factor[: known + len(chosen), chosen].T])
        return EdgeBasis(gamma, np.concatenate([self.pivots, edges[chosen]]), np.tril(lower))

    def embed(self, edges: Sequence[Array], progress: Progress = silent) -> Array:
        """One row per bag. The product of two rows is those bags' edge term."""
        rank = len(self.pivots)
        both_ways = _both_ways(self.pivots)
        tasks = [
            (bag, features[start : start + _EDGES_PER_TASK])
            for bag, features in enumerate(edges if rank else [])
            for start in range(0, len(features), _EDGES_PER_TASK)
        ]
        sums = np.zeros((len(edges), rank))
        parts = in_threads(lambda task: _sums_at(both_ways, task[1], self.gamma), tasks)
        for done, ((bag, _), part) in enumerate(zip(tasks, parts, strict=True)):
            progress(done / len(tasks), "Comparing edges")
            sums[bag] += (part[:rank] + part[rank:]) / 2
        return self._coordinates(sums)

    def _coordinates(self, to_pivots: Array) -> Array:
        if not len(self.pivots):
            return to_pivots
        return solve_triangular(self.factor, to_pivots.T, lower=True, check_finite=False).T


def check_graphs_fit(sizes: Array) -> None:
    needed = _BYTES_PER_PAIR * float((sizes * (sizes - 1) / 2).sum())
    if needed > 1e8:
        fitting = int((2 * free_bytes() / _BYTES_PER_PAIR / len(sizes)) ** 0.5)
        remedy = f"Bags of {fitting:,} instances would fit, and miGraph holds no edges."
        require_memory(needed, f"Holding the edges of {len(sizes):,} bags", remedy)


def edge_features(bags: Bags, epsilon: float | None) -> list[Array]:
    """For each bag, the (edges, 4) features of its ε-graph."""
    largest = int(bags.sizes.argmax())
    check_graph_size(int(bags.sizes[largest]), f"Bag {bags.ids[largest]}")
    check_graphs_fit(bags.sizes)

    def features(bag: int) -> Array:
        return graph_at(np.sqrt(squared_distance_matrix(bags[bag])), epsilon).features

    return list(in_threads(features, range(len(bags))))


def edges_at_instances(bags: Bags, epsilon: float | None) -> list[Array]:
    """For each instance, the features of the edges that end at it."""
    found = []
    for bag in bags:
        graph = graph_at(np.sqrt(squared_distance_matrix(bag)), epsilon)
        by_end = np.argsort(graph.edges.ravel(), kind="stable") // 2
        found += np.split(graph.features[by_end], np.cumsum(graph.degrees)[:-1])
    return found


def default_edge_gamma(edges: Sequence[Array]) -> float:
    """1 over the mean squared distance between edges, with every bag counting alike."""
    having = [features for features in edges if len(features)]
    if not having:
        return 1.0
    means = np.array([features.mean(axis=0) for features in having])
    within = np.mean([features.var(axis=0).sum() for features in having])
    ends = _both_ways(means)
    # The floor is for graphs that are all alike, whose spread is only rounding.
    return 1 / max(2 * within + (mean_squared_distance(ends) if np.ptp(ends) else 0), 1e-6)


def edge_kernel(a: Array, b: Array, gamma: float) -> Array:
    """s(e, f) for all pairs of edges."""
    kernel = np.exp(_as_rows(a) @ _as_columns(_both_ways(b), gamma))
    return (kernel[:, : len(b)] + kernel[:, len(b) :]) / 2


def _edge_sample(edges: Sequence[Array], quota: int) -> tuple[Array, Array]:
    """Edges from every bag, and how much of s(e, e) the pivots may leave unexplained in each.

    The sample is the same whatever the order of a bag's rows, and favours the unusual. An edge
    among a bag's most unusual share q is allowed `TOLERANCE` / q², since few edges add little to a
    sum. Otherwise each edge of every stray instance in a large bag would need a pivot of its own.
    """
    parts, shares = [np.empty((0, 4))], [np.empty(0)]
    for features in filter(len, edges):
        d_u, p_u, d_v, p_v = features.T
        usual = (d_u.mean() + d_v.mean()) / 2
        spread = (d_u - usual) ** 2 + p_u**2 + ((d_v - usual) ** 2 + p_v**2)
        # Ranks thin out from the most unusual edge to the most ordinary.
        count = min(quota, len(features))
        extra = np.linspace(0, 1, count) ** 3 * (len(features) - count)
        ranks = np.arange(count) + extra.astype(int)
        parts.append(features[np.argsort(-spread)[ranks]])
        shares.append((ranks + 1) / len(features))
    return np.concatenate(parts), TOLERANCE / np.concatenate(shares) ** 2


def _as_rows(edges: Array) -> Array:
    return np.column_stack([edges, np.einsum("ij,ij->i", edges, edges), np.ones(len(edges))])


def _as_columns(edges: Array, gamma: float) -> Array:
    """Such that a row times a column is −γ‖e − f‖²."""
    return gamma * np.vstack([2 * edges.T, -np.ones(len(edges)), -(edges**2).sum(axis=1)])


def _both_ways(edges: Array) -> Array:
    return np.concatenate([edges, edges[:, _REVERSED]])


def _own_values(edges: Array, gamma: float) -> Array:
    return (1 + np.exp(-gamma * ((edges - edges[:, _REVERSED]) ** 2).sum(axis=1))) / 2


def _sums_at(points: Array, edges: Array, gamma: float) -> Array:
    """Σ over the edges of exp(−γ‖edge − point‖²), for each point.

    Most edges of a large graph are nearly alike. Those are summed once for all points, as the terms
    of the kernel's Taylor series about their centre.
    """
    sums = np.zeros(len(points))
    if len(edges) > _WORTH_SERIES:
        centre = np.median(edges, axis=0)
        ours, theirs = ((each - centre).T * np.sqrt(gamma) for each in (edges, points))
        is_near = (np.abs(ours) < _NEAR).all(axis=0)
        (u, v), (u_at, v_at) = _series(ours.compress(is_near, axis=1)), _series(theirs)
        sums, edges = (u_at * (u @ v.T @ v_at)).sum(axis=0), edges[~is_near]
    rows, columns = _as_rows(edges), _as_columns(points, gamma)
    step = max(1, _BLOCK_CELLS // len(points))
    for start in range(0, len(rows), step):
        block = rows[start : start + step] @ columns
        sums += rows[start : start + step, -1] @ np.exp(block, out=block)
    return sums


def _series(offsets: Array) -> Array:
    """(4, edges) as (2 ends, terms², edges), by exp(−(x − y)²) = Σₖ tₖ(x) tₖ(y) in each feature."""
    terms = [np.exp(-(offsets**2), order="C")]
    for k in range(1, _TERMS):
        terms.append(terms[-1] * offsets * np.sqrt(2 / k))
    t = np.stack(terms, axis=1)
    return (t[0::2, :, None] * t[1::2, None]).reshape(2, _TERMS**2, offsets.shape[1])
