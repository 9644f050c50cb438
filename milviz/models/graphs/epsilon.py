"""MIGraph's view of one bag: the ε-graph and the features of its edges."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import check_positive
from milviz.models.graphs.distances import (
    TIE,
    checked_bag,
    mean_distance,
    squared_distance_matrix,
    upper_triangle,
)


@dataclass(frozen=True, eq=False)
class EpsilonGraph:
    """A bag's instances, joined where they are closer than ε.

    Attributes
    ----------
    distances : (instances, instances) Euclidean distances.
    epsilon : the threshold that was used.
    edges : (edges, 2) positions u < v.
    weights : (edges,) reciprocal distances, divided by the largest.
    features : (edges, 4) d_u, p_u, d_v, p_v. d_u is u's degree over the number of edges, and
        p_u is the edge's share of the weight at u.
    """

    distances: Array
    epsilon: float
    edges: Array
    weights: Array
    features: Array

    @property
    def degrees(self) -> Array:
        return np.bincount(self.edges.ravel(), minlength=len(self.distances))


def epsilon_graph(bag: Matrix, *, epsilon: float | None = None) -> EpsilonGraph:
    """The ε-graph of one (instances, features) array, with no scaling applied.

    ``epsilon`` defaults to the mean distance between the bag's instances. Identical instances
    are not joined, since an edge weighs the reciprocal of its length.
    """
    if epsilon is not None:
        check_positive("epsilon", epsilon)
    return graph_at(np.sqrt(squared_distance_matrix(checked_bag(bag))), epsilon)


def graph_at(distances: Array, epsilon: float | None) -> EpsilonGraph:
    """The ε-graph from distances already measured."""
    size = len(distances)
    if epsilon is None:
        epsilon = mean_distance(distances)
    joined = joined_at(distances, epsilon) & upper_triangle(size)
    u, v = np.nonzero(joined)
    lengths = distances[joined]
    weights = lengths.min(initial=np.inf) / lengths
    degrees = np.bincount(u, minlength=size) + np.bincount(v, minlength=size)
    strengths = np.bincount(u, weights, size) + np.bincount(v, weights, size)
    features = features_of(u, v, weights, degrees, strengths)
    return EpsilonGraph(distances, float(epsilon), np.array([u, v]).T, weights, features)


def joined_at(distances: Array, epsilon: float) -> Array:
    return (distances < epsilon * (1 - TIE)) & (distances > 0)


def features_of(u: Array, v: Array, weights: Array, degrees: Array, strengths: Array) -> Array:
    """Of some edges, given each instance's count of edges and sum of weights in the whole graph."""
    shares = degrees / max(1, degrees.sum() // 2)
    return np.array([shares[u], weights / strengths[u], shares[v], weights / strengths[v]]).T
