from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from milviz import Bags, InputError, MIGraph, epsilon_graph
from milviz.analysis.graphs.bag import MOST_CELLS, BagView
from milviz.analysis.graphs.categories import category_view
from milviz.analysis.graphs.gallery import gallery_pages
from milviz.analysis.graphs.kernel import kernel_view
from milviz.analysis.graphs.pair import pair_parts
from milviz.analysis.graphs.study import graph_methods, study_graphs
from milviz.analysis.structure import BASELINE, StructureComparison, compare_structure
from milviz.data.split import Split
from milviz.figures import bag_affinity, bag_epsilon_graph
from milviz.figures.sources import Unfitted
from milviz.models.graphs import NoGraph
from milviz.samples import categorical
from tests.models.graphs import oracles


def view_of(bag):
    return BagView(bag, [str(i) for i in range(len(bag))])


@pytest.fixture(
    scope="module",
    params=[
        {"edge_share": 0.3, "normalisation": "weights"},
        {"edge_share": "published", "threshold": "shared", "normalisation": "cosine"},
    ],
)
def study(request):
    bags = categorical.make_bags(24)
    return study_graphs(graph_methods(bags, gamma=1.5, C=10, **request.param), {"training": bags})


def test_what_is_drawn_is_what_the_kernel_used(study):
    scaled, kernel = study.sides["training"], study.models["miGraph"].kernel_
    other = study.models["MIGraph"]
    for used, at in zip(other.kernel_.bags, other.positions_, strict=True):
        assert sorted(used.tolist()) == sorted(scaled[at].tolist())
    for bag in range(6):
        view, structure = study.bag_view("training", bag), kernel.structure
        weights = oracles.clique_weights(scaled[bag], 1.5, structure.threshold, structure.delta)
        assert_allclose(view.affinity().weights, np.array(weights)[view.affinity().order])
        assert_allclose(view.cliques().node_weights, weights)
        assert_array_equal(view.affinity().joined, view.affinity().compared < view.affinity().delta)
        assert_allclose(view.graph().features, epsilon_graph(scaled[bag]).features, rtol=1e-12)


@pytest.mark.parametrize("method", ["MIGraph", "miGraph"])
def test_a_pairs_parts_add_up_to_its_cell_of_the_matrix(study, method):
    scaled, model = study.sides["training"], study.models[method]
    view = kernel_view(model, [])
    assert view.labels.tolist() == sorted(view.labels)
    first, second = (scaled[view.positions[i]] for i in (2, 17))
    assert pair_parts(model, first, second).value == pytest.approx(view.gram[2, 17], abs=1e-7)
    pair = pair_parts(model, first[:2], second[:3])  # few enough that every pair is listed
    assert pair.contributions.sum() == pytest.approx(pair.terms[0])
    assert_array_equal(pair.contributions, np.sort(pair.contributions)[::-1])
    assert_allclose(pair.similarities, [oracles.k(first[a], second[b], 1.5) for a, b in pair.pairs])


def test_the_vdm_table_counts_training_instances_under_their_bags_labels(study):
    bags, space = categorical.make_bags(24), study.models["miGraph"].space_
    view = category_view(space, space.vdm[1])
    is_positive = bags.labels[bags.bag_of_instance] == "positive"
    smells = np.array(bags.schema.categories[1])[bags.instances[:, 1].astype(int)]
    foul, none = (is_positive[smells == smell].mean() for smell in ("foul", "none"))
    cell = view.distances[view.values.index("foul"), view.values.index("none")]
    assert (view.attribute, cell) == ("smell", pytest.approx(2 * (foul - none) ** 2))


def test_a_larger_epsilon_only_adds_edges():
    view = view_of(np.random.default_rng(0).normal(size=(12, 5)))
    small, large = view.graph(2.0), view.graph(3.5)
    assert set(map(tuple, small.edges)) < set(map(tuple, large.edges))
    assert_array_equal(small.points, large.points)


def test_shuffled_cliques_come_out_as_blocks():
    rng = np.random.default_rng(0)
    cliques = rng.permutation(np.repeat([0, 1, 2], [2, 3, 5]))
    affinity = view_of(10 * np.eye(3)[cliques] + rng.normal(0, 0.1, (10, 3))).affinity(2.0)
    ordered = cliques[affinity.order]
    assert np.count_nonzero(np.diff(ordered)) == 2
    assert_array_equal(affinity.joined, ordered[:, None] == ordered)


@pytest.mark.parametrize("width", [1, 2, 5])
def test_identical_instances_do_not_hide_each_other(width):
    assert pdist(view_of(np.ones((6, width))).points).min() > 0.1


def test_a_large_bag_draws_its_strongest_edges_and_says_so():
    bag = np.random.default_rng(0).normal(size=(1_044, 2))
    view = view_of(bag)
    drawing, affinity = view.graph(), view.affinity()
    assert len(drawing.edges) < 2_500 < drawing.n_edges
    assert drawing.weights.max() == 1
    whole = epsilon_graph(bag)
    at = np.searchsorted(whole.edges @ [len(bag), 1], drawing.edges @ [len(bag), 1])
    assert_allclose(drawing.features, whole.features[at], rtol=1e-9)
    assert_allclose(drawing.weights, whole.weights[at], rtol=1e-9)
    assert drawing.n_edges == len(whole.edges)
    assert len(np.unique(drawing.edges)) == np.count_nonzero(drawing.degrees)
    said = f"strongest edges are drawn: {len(drawing.edges):,} of {drawing.n_edges:,}"
    bags = Bags.from_arrays([bag], ["a"])
    study = SimpleNamespace(bag_view=lambda *place: view)
    source = Unfitted(Split(bags, bags), ["a"], {"graphs": study})
    assert said in bag_epsilon_graph(source, bags.ids[0]).layout.title.subtitle.text
    assert len(affinity.joined) <= MOST_CELLS
    cell_sizes = np.outer(np.diff(affinity.bounds), np.diff(affinity.bounds))
    assert (affinity.joined * cell_sizes).sum() == pytest.approx((1 / affinity.weights).sum())
    assert "averages 7 × 7" in bag_affinity(source, bags.ids[0]).layout.title.subtitle.text


def test_positiveness_colours_a_runs_nodes_and_only_nodes_can_be_clicked(plane_run):
    figure, rows = (
        bag_epsilon_graph(plane_run, plane_run.test.ids[2]),
        plane_run.split.rows_of("test", 2),
    )
    (nodes,) = (trace for trace in figure.data if trace.customdata is not None)
    assert_array_equal(nodes.customdata, rows)
    assert_allclose(nodes.marker.color, plane_run.positiveness[rows], rtol=1e-6)
    assert (figure.layout.coloraxis.cmin, figure.layout.coloraxis.cmax) == (-1, 1)


def test_gallery_pages_hold_every_bag_once_and_every_class_in_order():
    bags = Bags.from_arrays([np.zeros((1, 1))] * 90, ["b"] * 60 + ["a"] * 30)
    pages = gallery_pages(bags)
    assert sorted(np.concatenate(pages)) == list(range(90))
    assert bags.labels[pages[0]].tolist() == ["a"] * 12 + ["b"] * 24


def test_migraph_is_left_out_where_its_edges_would_not_fit(monkeypatch):
    monkeypatch.setattr("milviz.models.graphs.edge_term._BYTES_PER_PAIR", 1e15)
    bags = categorical.make_bags(10)
    study = study_graphs(graph_methods(bags, gamma=1, C=1), {"training": bags})
    assert list(study.models) == ["miGraph"]
    assert "MIGraph is left out" in study.notes[0] and "Holding the edges" in study.notes[0]


def test_edges_that_would_not_fit_in_memory_are_refused_with_a_size_that_would(monkeypatch):
    for module in ("_utils.memory", "models.graphs.edge_term"):
        monkeypatch.setattr(f"milviz.{module}.free_bytes", lambda: 12e7)
    bags = Bags.from_arrays([np.zeros((2_000, 1))] * 10, [0, 1] * 5)
    with pytest.raises(InputError, match=r"0\.4 GB.*Bags of 1,000 instances would fit"):
        MIGraph().fit(bags)
    assert "MIGraph" not in graph_methods(bags)


@pytest.mark.parametrize(
    ("right", "verdict"), [(95, "helps"), (84, "makes no clear difference"), (60, "hurts")]
)
def test_the_sentence_claims_only_what_a_sign_test_supports(right, verdict):
    counts = {"MIGraph": 50, "miGraph": right, BASELINE: 80}
    correct = {method: 1.0 * (np.arange(100) < count) for method, count in counts.items()}
    comparison = StructureComparison(correct, {}, 0.5, ())
    assert comparison.p_value("miGraph") == pytest.approx(2 * 0.5 ** abs(right - 80))
    assert comparison.sentence.startswith(f"Structure {verdict} here: accuracy is 0.50 for MIGraph")


def test_cross_validation_learns_nothing_from_held_out_labels():
    """A category unique to each bag gives away the label to any VDM that has seen the bag."""
    bags = Bags.from_arrays([np.full((3, 1), i) for i in range(40)], np.arange(40) % 2)
    models = {BASELINE: NoGraph(categorical=[0], gamma=1, C=1, normalisation="cosine")}
    assert compare_structure(models, bags).accuracies[BASELINE] == 0.5
    with pytest.raises(InputError, match="two bags"):
        compare_structure(models, replace(bags, labels=np.arange(40) == 0))
