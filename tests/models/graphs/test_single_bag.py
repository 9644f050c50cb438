import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from milviz import Bags, InputError, affinity_matrix, epsilon_graph
from milviz.models.graphs.affinity import inside_bags
from milviz.models.graphs.distances import LARGEST_GRAPH, squared_distance_matrix
from tests.models.graphs import oracles

LINE = np.array([[0.0], [1.0], [3.0], [10.0]])


def test_epsilon_graph_worked_on_paper():
    graph = epsilon_graph(LINE)  # distances 1, 3, 10, 2, 9, 7
    assert graph.epsilon == pytest.approx(32 / 6)
    assert graph.edges.tolist() == [[0, 1], [0, 2], [1, 2]]
    assert graph.degrees.tolist() == [2, 2, 2, 0]
    assert_allclose(graph.weights, [1, 1 / 3, 1 / 2])
    shares = [[3 / 4, 2 / 3], [1 / 4, 2 / 5], [1 / 3, 3 / 5]]
    assert_allclose(graph.features, [[2 / 3, p_u, 2 / 3, p_v] for p_u, p_v in shares])


def test_an_edge_needs_a_distance_strictly_below_epsilon():
    assert epsilon_graph(LINE, epsilon=2).edges.tolist() == [[0, 1]]
    assert epsilon_graph(LINE, epsilon=2.001).edges.tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    "bag", [[[1.0, 2.0]], np.full((4, 3), 0.1), [[0.1, 0.7], [0.3, 0.2]], 0.1 * np.eye(70) + 0.3]
)
def test_single_identical_and_equidistant_instances_have_no_edges(bag):
    graph = epsilon_graph(bag)
    assert graph.edges.shape == (0, 2)
    assert graph.features.shape == (0, 4)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_distances_stay_exact_between_near_twins_far_from_the_origin(kind):
    bag = np.random.default_rng(0).normal(size=(60, 40)) + 50
    bag[1], bag[2] = bag[0], bag[0] + 1e-7
    assert_allclose(squared_distance_matrix(kind(bag)), cdist(bag, bag) ** 2, rtol=1e-10, atol=0)
    edges = epsilon_graph(kind(bag)).edges.tolist()
    assert [0, 2] in edges
    assert [0, 1] not in edges


@pytest.mark.parametrize(
    ("delta", "weights"),
    [(0.5, [1, 1, 1, 1, 1]), (1e4, [1 / 5] * 5), (10, [1 / 3, 1 / 3, 1 / 3, 1 / 2, 1 / 2])],
    ids=["identity", "all ones", "blocks"],
)
def test_the_three_special_cases_of_affinity(delta, weights):
    bag = np.array([[0.0], [1.0], [2.0], [20.0], [21.0]])
    assert_allclose(affinity_matrix(bag, threshold="shared", delta=delta).weights, weights)


@pytest.mark.parametrize("threshold", ["per_bag", "shared"])
@pytest.mark.parametrize("delta", [None, 0.6])
def test_affinity_is_its_own_distances_cut_at_its_own_delta(threshold, delta):
    for bag in oracles.random_bags(1, sizes=(3, 12)):
        affinity = affinity_matrix(bag, gamma=0.3, threshold=threshold, delta=delta)
        assert_array_equal(affinity.matrix, affinity.distances < affinity.delta)
        assert_allclose(affinity.weights, oracles.clique_weights(bag, 0.3, threshold, delta))


def test_identical_instances_are_one_clique_and_equidistant_ones_are_none():
    assert affinity_matrix(np.full((4, 3), 0.1), gamma=1).matrix.all()
    for gamma in (1e-9, 1, 1e9):
        assert_array_equal(affinity_matrix(0.1 * np.eye(7), gamma=gamma).matrix, np.eye(7))


def test_weights_of_a_bag_too_large_to_hold_equal_those_of_its_matrix():
    bag = np.random.default_rng(0).normal(size=(1_500, 2))
    streamed = inside_bags(Bags.from_arrays([bag]), [0.5], "per_bag", None)[0][0]
    assert_allclose(streamed, affinity_matrix(bag, gamma=0.5).weights)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: epsilon_graph(LINE, epsilon=0), "epsilon"),
        (lambda: epsilon_graph([1.0, 2.0]), "shape"),
        (lambda: epsilon_graph([[np.nan]]), "missing"),
        (lambda: epsilon_graph(np.zeros((LARGEST_GRAPH + 1, 1))), "at most"),
        (lambda: affinity_matrix(LINE), "gamma"),
        (lambda: affinity_matrix(LINE, gamma=1, delta=2), "at most 1"),
        (lambda: affinity_matrix(LINE, threshold="global"), "threshold"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
