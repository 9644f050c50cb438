"""Many bags as small ε-graphs."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array, Matrix
from milviz.analysis.graphs.layout import node_positions
from milviz.data.bags import Bags
from milviz.data.labels import class_names
from milviz.models.graphs.distances import squared_distance_blocks, squared_distance_matrix
from milviz.models.graphs.epsilon import graph_at

PER_PAGE = 36
MOST_NODES = 40
MOST_EDGES = 120


@dataclass(frozen=True, eq=False)
class Thumbnail:
    position: int
    points: Array
    edges: Array
    is_whole: bool  # every instance and edge is in it


def gallery_pages(bags: Bags, among: tuple[int, ...] | None = None) -> list[Array]:
    """The bags' positions, page by page. Each page has its share of every class, sorted by it."""
    _, classes, counts = np.unique(class_names(bags), return_inverse=True, return_counts=True)
    turn = np.empty(len(bags))
    for code, count in enumerate(counts):
        turn[classes == code] = np.arange(count) / count
    order = np.argsort(turn, kind="stable")
    order = order if among is None else order[np.isin(order, among)]
    pages = np.split(order, range(PER_PAGE, len(order), PER_PAGE))
    return [page[np.argsort(classes[page], kind="stable")] for page in pages]


def thumbnails(scaled: Bags, positions: Array) -> list[Thumbnail]:
    return [_thumbnail(scaled[position], position) for position in positions.tolist()]


def _thumbnail(bag: Matrix, position: int) -> Thumbnail:
    size = bag.shape[0]
    total = sum(np.sqrt(block).sum() for _, block in squared_distance_blocks(bag))
    shown = bag[np.linspace(0, size - 1, min(size, MOST_NODES)).astype(int)]
    squared = squared_distance_matrix(shown)
    graph = graph_at(np.sqrt(squared), total / max(1, size * (size - 1)))  # the whole bag's ε
    edges = graph.edges[np.argsort(-graph.weights)[:MOST_EDGES]]
    is_whole = size <= MOST_NODES and len(edges) == len(graph.edges)
    return Thumbnail(position, node_positions(shown, squared), edges, is_whole)
