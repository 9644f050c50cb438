import tracemalloc
from functools import partial
from math import dist

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from milviz import Bags, InputError, clique_kernel, graph_kernel
from milviz.models.graphs import edge_term, sums
from milviz.samples import categorical
from tests.models.graphs import oracles

KERNELS = {
    "graph": partial(graph_kernel, gamma=0.4, edge_gamma=3),
    "graph, terms apart": partial(graph_kernel, gamma=0.4, edge_share=0.3),
    "clique": partial(clique_kernel, gamma=0.4),
    "authors' clique": partial(
        clique_kernel, gamma=0.4, threshold="shared", normalisation="cosine"
    ),
}
every_kernel = pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
seeds = pytest.mark.parametrize("seed", range(3))


def awkward_bags(seed):
    bags = oracles.random_bags(seed)
    return [*bags, bags[0][:1], np.ones((3, 3)), np.vstack([bags[1], bags[1][:1], bags[2]])]


@seeds
@pytest.mark.parametrize(
    ("threshold", "delta"), [("per_bag", None), ("per_bag", 0.7), ("shared", 4.0)]
)
def test_clique_kernel_equals_its_formula(seed, threshold, delta):
    bags = awkward_bags(seed)
    expected = oracles.clique_kernel(bags, 0.4, threshold, delta)
    kernel = partial(clique_kernel, bags, gamma=0.4, threshold=threshold, delta=delta)
    assert_allclose(kernel(), expected, rtol=0, atol=1e-9)
    assert_allclose(kernel(normalisation="cosine"), oracles.cosine(expected), rtol=0, atol=1e-9)


def test_the_shared_threshold_defaults_to_the_mean_of_the_bags_means():
    bags = oracles.random_bags(0, sizes=(2, 9))
    delta = np.mean([oracles.mean_over_pairs(bag, lambda a, b: dist(a, b) ** 2) for bag in bags])
    expected = oracles.clique_kernel(bags, 0.4, "shared", delta)
    assert_allclose(clique_kernel(bags, gamma=0.4, threshold="shared"), expected, atol=1e-9)


def test_the_three_special_cases_of_the_clique_kernel():
    clumps = [np.array([[0.0], [0.1], [0.2], [5.0], [5.1]]), np.array([[1.0], [4.0], [4.1]])]
    plain_mean = oracles.node_term(clumps, 0.4)[0, 1] / 15
    kernel = partial(clique_kernel, clumps, gamma=0.4, threshold="shared")
    assert kernel(delta=1e-6)[0, 1] == pytest.approx(plain_mean)  # identity
    assert kernel(delta=1e6)[0, 1] == pytest.approx(plain_mean)  # all ones
    between = np.exp(-0.4 * cdist(*clumps) ** 2)
    blocks = [between[a, b].mean() for a in np.s_[:3, 3:] for b in np.s_[:1, 1:]]
    assert kernel(delta=1)[0, 1] == pytest.approx(np.mean(blocks))  # a clique counts once


@seeds
@pytest.mark.parametrize("epsilon", [None, 2.5])
def test_graph_kernel_equals_its_formula(seed, epsilon):
    bags = awkward_bags(seed)
    found = graph_kernel(bags, gamma=0.4, edge_gamma=3, epsilon=epsilon)
    assert_allclose(found, oracles.graph_kernel(bags, 0.4, 3, epsilon), rtol=0, atol=1e-7)


def test_without_edges_graph_kernel_is_the_exact_node_term():
    bags = awkward_bags(0)
    expected = oracles.cosine(oracles.node_term(bags, 0.4))
    assert_allclose(graph_kernel(bags, gamma=0.4, epsilon=1e-9), expected, rtol=0, atol=1e-9)


def test_an_edge_share_mixes_the_terms_normalised_apart():
    bags = oracles.random_bags(0, sizes=(3, 9))
    nodes, edges = oracles.node_term(bags, 0.4), oracles.edge_term(bags, 3)
    expected = 0.7 * oracles.cosine(nodes) + 0.3 * oracles.cosine(edges)
    assert_allclose(graph_kernel(bags, gamma=0.4, edge_gamma=3, edge_share=0.3), expected, 1e-6)


@pytest.mark.parametrize("edge_gamma", [0.5, 10, 100])
def test_the_fast_edge_term_holds_on_edges_outside_its_sample(edge_gamma):
    rng = np.random.default_rng(0)
    bags = [rng.standard_cauchy((size, 2)) for size in [45, 30, 12, 4, *rng.integers(3, 35, 96)]]
    edges = [np.array(oracles.directed_edges(bag)) for bag in bags[:4]]
    assert len(edges[0]) > 10 * edge_term._SAMPLE_PER_BAG
    exact = [[np.exp(-edge_gamma * cdist(e, f) ** 2).sum() / 4 for f in edges] for e in edges]
    expected = oracles.cosine(oracles.node_term(bags[:4], 0.4) + exact)
    found = graph_kernel(bags, gamma=0.4, edge_gamma=edge_gamma)[:4, :4]
    assert_allclose(found, expected, rtol=0, atol=1e-5)


def test_stray_instances_of_large_bags_need_few_pivots_and_keep_the_sum():
    bags = Bags.from_arrays(list(np.random.default_rng(0).normal(size=(10, 600, 20))))
    edges = edge_term.edge_features(bags, None)
    gamma = edge_term.default_edge_gamma(edges)
    assert len(edge_term.EdgeBasis.fit(edges, gamma).pivots) < 500
    edges = [features[::25] for features in edges[:2]]  # few enough for the exact sum
    rows = edge_term.EdgeBasis.fit(edges, gamma).embed(edges)
    both_ways = [np.vstack([features, features[:, [2, 3, 0, 1]]]) for features in edges]
    exact = [[np.exp(-gamma * cdist(e, f) ** 2).sum() / 2 for f in both_ways] for e in edges]
    assert_allclose(rows @ rows.T, exact, rtol=1e-6)


@seeds
@every_kernel
def test_kernels_are_positive_semi_definite_and_blind_to_order(kernel, seed):
    bags = awkward_bags(seed) + oracles.random_bags(seed + 9, 15, sizes=(1, 40))
    gram = kernel(bags)
    assert_allclose(gram, gram.T, rtol=0, atol=1e-12)
    assert np.linalg.eigvalsh(gram).min() > -1e-10
    rng = np.random.default_rng(seed)
    assert_allclose(kernel([rng.permutation(bag) for bag in bags]), gram, rtol=0, atol=1e-8)


@every_kernel
def test_tiles_cores_sparsity_and_origin_change_nothing(kernel, monkeypatch):
    bags = oracles.random_bags(4, 8, sizes=(1, 20))
    expected = kernel(bags)
    monkeypatch.setattr(sums, "TILE", 7)
    for variant in ([sparse.csr_array(bag) for bag in bags], [bag + 1e5 for bag in bags]):
        assert_allclose(kernel(variant), expected, rtol=0, atol=1e-8)
    with threadpool_limits(1):
        alone = kernel(bags)
    with threadpool_limits(2):
        before = threadpool_info()
        assert_allclose(kernel(bags), alone, rtol=0, atol=1e-10)
        assert_array_equal(threadpool_info(), before)
    assert_allclose(alone, expected, rtol=0, atol=1e-10)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_square_of_the_instances():
    bags = oracles.random_bags(0, 2, sizes=(4_000, 4_001))
    assert peak_bytes(lambda: clique_kernel(bags, gamma=1)) < 8 * 8_000**2 / 6


@every_kernel
def test_wide_sparse_bags_are_never_made_dense(kernel):
    bags = [sparse.random_array((30, 66_552), density=3e-4, rng=i, format="csr") for i in range(8)]
    assert peak_bytes(lambda: kernel(bags)) < 8 * 240 * 66_552 / 4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda bags: clique_kernel(bags, gamma=-1), "gamma"),
        (lambda bags: clique_kernel(bags, gamma=1, normalisation="l2"), "normalisation"),
        (lambda bags: clique_kernel([], gamma=1), "no bags"),
        (lambda bags: clique_kernel([bag * 1e200 for bag in bags], gamma=1), "too large"),
        (lambda bags: clique_kernel(categorical.make_bags(4), gamma=1), "cap colour"),
        (lambda bags: graph_kernel(bags, gamma=1, edge_gamma=0), "edge_gamma"),
        (lambda bags: graph_kernel(bags, gamma=1, edge_share=2), "edge_share"),
        (lambda bags: graph_kernel([*bags, np.full((1, 3), np.inf)], gamma=1), "infinite"),
        (lambda bags: graph_kernel([np.zeros((9_000, 1))], gamma=1), "Bag 0 has 9,000"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call(oracles.random_bags(0))


def test_an_edge_gamma_beyond_the_pivots_is_refused_rather_than_approximated(monkeypatch):
    monkeypatch.setattr(edge_term, "MAX_PIVOTS", 20)
    with pytest.raises(InputError, match="edge_gamma=500 is too large"):
        graph_kernel(oracles.random_bags(0, sizes=(8, 12)), gamma=1, edge_gamma=500)
