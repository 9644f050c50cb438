"""What is done another way on large data gives what the plain way gives."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, LinearSVC

from milviz import Bags
from milviz._utils.arrays import times_triangle
from milviz.analysis import structure
from milviz.analysis.graphs.study import graph_methods
from milviz.analysis.structure import BASELINE, SHARED_KERNEL, compare_structure
from milviz.data.order import folds_of
from milviz.models import tuning
from milviz.models.graphs import NoGraph, affinity, miGraph
from milviz.models.graphs.bag_kernel import BagKernel
from milviz.models.graphs.edge_term import EdgeBasis
from milviz.models.graphs.reference import Setting, Structure
from milviz.models.graphs.sums import bag_sums
from milviz.models.miki.kernel_machine import FoldedRidge
from milviz.models.miki.negative_distance import NegativeDistance
from milviz.models.miki.squared_hinge import SquaredHinge
from milviz.models.tuning import svm_losses
from milviz.samples.structure import make_bags


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def always_shared(monkeypatch):
    monkeypatch.setattr(structure, "MAX_UNSHARED", 0)


@pytest.mark.parametrize("gammas", [[0.1, 0.2, 0.4, 0.8], [0.3, 0.1]])
@pytest.mark.parametrize("size", [5, 150])
def test_sums_for_several_gammas(rng, gammas, size):
    bags = Bags.from_arrays(list(rng.normal(size=(600 // size, size, 3))))
    weights = rng.random((len(gammas), 600))
    squared = cdist(bags.instances, bags.instances, "sqeuclidean")
    for found, gamma, w in zip(bag_sums(gammas, bags, weights), gammas, weights, strict=True):
        pairs = np.outer(w, w) * np.exp(-gamma * squared)
        assert_allclose(found, pairs.reshape(len(bags), size, -1, size).sum(axis=(1, 3)))


@pytest.mark.parametrize("threshold", [None, "per_bag"])
@pytest.mark.parametrize(("precision", "rtol"), [(None, 1e-11), (np.float32, 1e-5)])
def test_the_node_term_of_bags_larger_than_a_tile(rng, threshold, precision, rtol, monkeypatch):
    monkeypatch.setattr(affinity, "_LARGEST_KEPT", 450)
    arrays = [rng.normal(size=(size, 3)) for size in (3, 400, 1, 500, 150, 7)]
    arrays[3][-1] = arrays[3][0]
    bags, gammas = Bags.from_arrays(arrays), [0.25, 0.5, 1.0]
    kernel = BagKernel(bags, Structure(threshold=threshold), gammas, precision=precision)
    for gamma in gammas:
        pairs = np.exp(-gamma * cdist(bags.instances, bags.instances, "sqeuclidean"))
        shares = np.zeros((len(bags), bags.n_instances))
        for i, size in enumerate(bags.sizes):
            own = pairs[bags.rows(i), bags.rows(i)]
            mean = (own.sum() - size) / max(1, size * size - size)
            shares[i, bags.rows(i)] = 1 / (own > mean).sum(axis=1) if threshold else 1
        shares /= shares.sum(axis=1, keepdims=True)
        assert_allclose(kernel.gram(Setting(gamma, "weights")), shares @ pairs @ shares.T, rtol)


@pytest.mark.parametrize("spread", [0, 0.01, 1])
def test_the_edge_term_of_many_edges_that_are_nearly_alike(rng, spread):
    edges = [rng.random(4) + spread * rng.standard_t(3, (n, 4)).clip(-9, 9) for n in (900, 600, 9)]
    edges = [each / max(1, 9 * spread) for each in edges]
    rows = EdgeBasis.fit(edges, 20.0).embed(edges)
    both = [np.vstack([each, each[:, [2, 3, 0, 1]]]) for each in edges]
    exact = [[np.exp(-20 * cdist(e, f, "sqeuclidean")).sum() / 2 for f in both] for e in edges]
    lengths = np.sqrt(np.diagonal(exact))
    assert_allclose((rows @ rows.T - exact) / np.outer(lengths, lengths), 0, atol=1e-7)


def test_the_squared_hinge_is_liblinears_also_after_the_targets_change(rng):
    features, weights = rng.normal(size=(400, 12)).astype(np.float32), rng.random(400)
    machine, lines = SquaredHinge(features, weights), rng.normal(size=(12, 3))
    for n_columns in (3, 3, 2):
        targets = np.sign(features @ lines + rng.normal(size=(400, 3)))[:, :n_columns]
        exact = LinearSVC(dual=False, fit_intercept=False, tol=1e-10)
        expected = [exact.fit(features, t, weights).coef_[0].copy() for t in targets.T]
        assert_allclose(machine.fit(targets).T, expected, atol=1e-3)


def test_ridge_on_many_rows(rng):
    features, weights = rng.normal(size=(7000, 20)).astype(np.float32), rng.random(7000)
    targets = features @ rng.normal(size=(20, 2)) + rng.normal(size=(7000, 2))
    weighted = features.T * weights
    expected = np.linalg.solve(weighted @ features + 0.3 * np.eye(20), weighted @ targets)
    found = FoldedRidge(features, weights, np.arange(7000) % 5, 0.3).fit(targets)[0]
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_distances_to_many_negatives(rng, unit):
    rows = rng.normal(size=(1800, 4))
    rows[::9] = 2 + 1e-3 * rng.normal(size=(200, 4))  # too near for single precision
    bags = Bags.from_arrays(np.split(unit * rows, 18))
    distances, owners = cdist(rows, rows[:1500]), bags.bag_of_instance
    distances[owners[:, None] == owners[:1500]] = np.inf
    raw = np.sort(distances)[:, :3].mean(axis=1)
    expected = (raw - raw[:1500].mean()) / raw[:1500].std()
    model = NegativeDistance.fit(bags, np.arange(18) < 15, 0)
    assert_allclose(model.of(bags.instances), expected, atol=1e-6)
    assert_allclose(model.of(bags.instances, owners), expected, atol=1e-6)


def test_a_row_that_two_negative_bags_hold_belongs_to_the_first(rng):
    rows, owners = rng.normal(size=(1200, 4)), np.arange(1200) // 100
    rows[1100:1150], owners[1100:1150] = rows[:50], 0
    distances = cdist(rows, rows)
    distances[owners[:, None] == np.arange(1200) // 100] = np.inf
    found = NegativeDistance(rows, np.arange(1200) // 100).of(rows)
    assert_allclose(found, np.sort(distances)[:, :3].mean(axis=1), atol=1e-6)


@pytest.mark.parametrize("width", [1, 100, 230])
def test_a_product_with_a_triangle(rng, width):
    rows, upper = rng.normal(size=(7, width)), np.triu(rng.normal(size=(width, width)))
    assert_allclose(times_triangle(rows, upper), rows @ upper, atol=1e-12)


@pytest.mark.parametrize("solver", [tuning._LIBSVM, None])
def test_tuning_losses_are_those_of_svc(rng, solver, monkeypatch):
    monkeypatch.setattr(tuning, "_LIBSVM", solver)
    rows, fit, held = rng.normal(size=(60, 3)), np.arange(45), np.arange(45, 60)
    classes, costs = (rows[:, 0] + rng.normal(size=60) > 0).astype(int), [0.1, 1, 10]
    svms = [SVC(C=cost, gamma=1).fit(rows[fit], classes[fit]) for cost in costs]
    margins = np.array([svm.decision_function(rows[held]) for svm in svms])
    expected = (np.maximum(0, 1 - (2 * classes[held] - 1) * margins) ** 2).sum(axis=1)
    gram = np.exp(-cdist(rows, rows, "sqeuclidean"))
    assert_allclose(svm_losses(gram, classes, [(fit, held)], costs), expected, rtol=1e-3)


def test_a_shared_kernel_agrees_with_refits_where_nothing_is_learnt_from_the_features(monkeypatch):
    bags = make_bags(40)
    models = {
        name: model.set_params(**({"edge_gamma": 50.0} if name == "MIGraph" else {}))
        for name, model in graph_methods(bags, scaling="none", gamma=0.5).items()
    }
    refitted = compare_structure(models, bags)
    monkeypatch.setattr(structure, "MAX_UNSHARED", 0)
    shared = compare_structure(models, bags)
    assert SHARED_KERNEL in shared.notes and SHARED_KERNEL not in refitted.notes
    for name in models:
        assert_array_equal(shared.correct[name], refitted.correct[name])


def test_a_folds_own_labels_do_not_move_its_predictions(rng):
    bags, labels = Bags.from_arrays(list(rng.normal(size=(40, 5, 3)))), np.arange(40) % 2
    folds = folds_of(bags, labels, 2, 0)
    flipped = labels.copy()
    flipped[folds[0][1]] ^= 1
    before, after = (
        miGraph()._predict_folds(bags, y, folds, lambda *_: None) for y in (labels, flipped)
    )
    assert_array_equal(before[0], after[0])
    assert (before[1] != after[1]).any()


def test_a_shared_kernel_finds_nothing_in_noise(rng, always_shared):
    bags = Bags.from_arrays(list(rng.normal(size=(100, 6, 20))), np.arange(100) % 2)
    found = compare_structure(graph_methods(bags), bags)
    assert found.sentence.startswith("No kernel is clearly better than chance")


def test_distances_between_categories_are_never_shared(always_shared):
    bags = Bags.from_arrays([np.full((3, 1), i) for i in range(40)])
    models = {BASELINE: NoGraph(categorical=[0], gamma=1, C=1, normalisation="cosine")}
    found = compare_structure(models, replace(bags, labels=np.arange(40) % 2))
    assert found.accuracies[BASELINE] == 0.5 and SHARED_KERNEL not in found.notes
