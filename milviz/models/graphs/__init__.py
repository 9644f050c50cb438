"""Bags as graphs: MIGraph, miGraph, their kernels, and the graph of a single bag."""

from milviz.models.graphs.affinity import affinity_matrix
from milviz.models.graphs.epsilon import epsilon_graph
from milviz.models.graphs.estimators import MIGraph, NoGraph, miGraph
from milviz.models.graphs.kernels import clique_kernel, graph_kernel

__all__ = [
    "MIGraph",
    "NoGraph",
    "affinity_matrix",
    "clique_kernel",
    "epsilon_graph",
    "graph_kernel",
    "miGraph",
]
