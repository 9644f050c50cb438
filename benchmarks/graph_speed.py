"""The graph kernels' time and memory, as ratios from one run: python -m benchmarks.graph_speed"""

import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.datasets import load
from milviz._utils.arrays import Array, gaussian_kernel, mean_squared_distance
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.models.graphs import affinity_matrix, clique_kernel, graph_kernel
from milviz.models.graphs.edge_term import EdgeBasis, default_edge_gamma, edge_features

Work = Callable[[], object]


def main() -> None:
    musk, elephant = _scaled("Musk2"), _scaled("Elephant")
    small, large = _gaussian_bags(200, 50, 100), _gaussian_bags(400, 50, 100)
    print("| Work | Measured against | Ratio |\n|---|---|---:|")
    all_instances = "`rbf_kernel` on all the instances"
    for name, bags in (("Musk2", musk), ("20,000 × 100", large)):
        ratio = _seconds(_clique(bags)) / _seconds(_rbf(bags))
        _print_row(f"`clique_kernel` on {name}", all_instances, ratio)
    _print_row(
        "Peak memory of `clique_kernel` on 20,000 instances",
        "itself on 10,000",
        _peak_bytes(_clique(large)) / _peak_bytes(_clique(small)),
    )
    for name, kernel in (("`rbf_kernel`", rbf_kernel), ("bare NumPy", gaussian_kernel)):
        by_pairs = _seconds(partial(_pair_by_pair, elephant, kernel), repeats=1)
        ratio = by_pairs / _seconds(_clique(elephant), repeats=7)
        work = f"One {name} call for each pair of Elephant's bags"
        _print_row(work, "`clique_kernel`", ratio)
    ratio = _seconds(partial(graph_kernel, musk, gamma=_gamma(musk))) / _seconds(_rbf(musk))
    _print_row("`graph_kernel` on Musk2", all_instances, ratio)
    edges = edge_features(musk, None)
    edge_term = partial(_edge_term, gamma=default_edge_gamma(edges))
    fourfold = [np.tile(features, (4, 1)) for features in edges]
    ratio = _seconds(partial(edge_term, fourfold)) / _seconds(partial(edge_term, edges))
    _print_row("The edge term on 4 times Musk2's edges", "itself on Musk2", ratio)


def _scaled(name: str) -> Bags:
    bags = load(name)
    return FeatureSpace.fit(bags, bags.labels).transform(bags)


def _gaussian_bags(n_bags: int, size: int, n_features: int) -> Bags:
    return Bags.from_arrays(list(np.random.default_rng(0).normal(size=(n_bags, size, n_features))))


def _gamma(bags: Bags) -> float:
    return 2 / mean_squared_distance(bags.instances)


def _clique(bags: Bags) -> Work:
    return partial(clique_kernel, bags, gamma=_gamma(bags))


def _rbf(bags: Bags) -> Work:
    return partial(rbf_kernel, bags.instances, gamma=_gamma(bags))


def _pair_by_pair(bags: Bags, kernel: Callable[..., Array]) -> Array:
    """The usual way to write k_g, with symmetry used and each bag's weights found once."""
    gamma, arrays = _gamma(bags), list(bags)
    weights = [affinity_matrix(bag, gamma=gamma).weights for bag in arrays]
    shares = [w / w.sum() for w in weights]
    gram = np.empty((len(bags), len(bags)))
    for i, j in combinations_with_replacement(range(len(bags)), 2):
        gram[i, j] = gram[j, i] = shares[i] @ kernel(arrays[i], arrays[j], gamma=gamma) @ shares[j]
    return gram


def _edge_term(edges: list[Array], gamma: float) -> Array:
    rows = EdgeBasis.fit(edges, gamma).embed(edges)
    return rows @ rows.T


def _seconds(work: Work, repeats: int = 5) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def _peak_bytes(work: Work) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _print_row(work: str, against: str, ratio: float) -> None:
    print(f"| {work} | {against} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
