import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.svm import SVC

from milviz import Bags, InputError, MIGraph, miGraph
from milviz.data.features import FeatureSpace
from milviz.models.graphs import NoGraph, bag_kernel
from milviz.samples import categorical, structure
from tests.models.graphs import oracles

every_method = pytest.mark.parametrize("method", [MIGraph, miGraph, NoGraph])


def keyed_bags(seed, n_bags=24, classes=("no", "yes"), size=5, n_features=4):
    """Each class after the first has two key instances, shifted along its own axis."""
    rng = np.random.default_rng(seed)
    codes = np.arange(n_bags) % len(classes)
    bags = [rng.normal(size=(size, n_features)) for _ in codes]
    for bag, code in zip(bags, codes, strict=True):
        bag[:2, code] += 6 * (code > 0)
    return bags, np.array(classes)[codes]


def quick(method, **settings):
    """With one candidate kernel, so that only C is tuned."""
    edges = {"edge_share": 0.1} if method is MIGraph else {}
    return method(**{"gamma": 2.0, "normalisation": "weights", **edges, **settings})


@every_method
def test_defaults_learn_from_raw_features_in_mixed_units(method):
    (train, y), (test, truth) = keyed_bags(0), keyed_bags(1)
    units = [1e4, 1e-3, 1, 50]
    steps = []
    model = method().fit([b * units for b in train], y, progress=lambda s, _: steps.append(s))
    test = [bag * units for bag in test]
    assert model.score(test, truth) >= 0.95
    assert_array_equal(model.predict(test) == "yes", model.decision_function(test) > 0)
    assert steps == sorted(steps)
    assert steps[-1] == 1


@pytest.mark.parametrize(
    ("model", "oracle"),
    [
        (miGraph(normalisation="weights"), lambda bags: oracles.clique_kernel(bags, 0.2)),
        (
            MIGraph(edge_gamma=3, edge_share="published"),
            lambda bags: oracles.graph_kernel(bags, 0.2, 3),
        ),
        (
            NoGraph(normalisation="cosine"),
            lambda bags: oracles.cosine(oracles.node_term(bags, 0.2)),
        ),
    ],
)
def test_fixed_settings_give_an_svm_on_the_published_kernel(model, oracle):
    bags, y = keyed_bags(0, n_bags=16)
    gram = oracle(bags)
    expected = SVC(C=5, kernel="precomputed").fit(gram[:10, :10], y[:10])
    model.set_params(gamma=0.2, C=5, scaling="none").fit(bags[:10], y[:10])
    found = model.decision_function(bags[10:])
    assert_allclose(found, expected.decision_function(gram[10:, :10]), atol=1e-3)  # SVC's tol


@every_method
@pytest.mark.parametrize("normalisation", ["weights", "cosine"])
def test_a_bag_scores_the_same_in_training_alone_and_among_others(method, normalisation):
    bags, y = keyed_bags(0)
    bags[0], bags[1], bags[2] = bags[0][:1], bags[1][:2], np.ones((3, 4))
    model = quick(method, normalisation=normalisation).fit(bags, y)
    in_training = model.svm_.decision_function(model.kernel_.gram(model.setting_))
    in_training = in_training[np.argsort(model.positions_)]
    assert_allclose(model.decision_function(bags), in_training, atol=1e-6)
    assert_allclose([model.decision_function([b])[0] for b in bags[:5]], in_training[:5], atol=1e-6)


@every_method
def test_scikit_learn_tools_take_lists_and_bags(method):
    bags, y = keyed_bags(0)
    model = quick(method, C=30)
    assert is_classifier(model)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        model.predict(bags)
    assert cross_val_score(model, bags, y, cv=3, scoring="roc_auc").mean() > 0.95
    search = GridSearchCV(model, {"gamma": [1e4, 2.0]}, cv=3).fit(Bags.from_arrays(bags), y)
    assert search.best_params_ == {"gamma": 2.0}
    assert_array_equal(pickle.loads(pickle.dumps(search.best_estimator_)).predict(bags), y)


@every_method
def test_more_than_two_classes(method):
    (train, y), (test, truth) = (keyed_bags(seed, 30, (3, 5, 9)) for seed in (0, 1))
    model = quick(method, gamma=None).fit(train, y)
    assert model.decision_function(test).shape == (30, 3)
    assert model.score(test, truth) >= 0.9


@every_method
def test_sparse_and_dense_bags_agree(method):
    bags, y = keyed_bags(0)
    thin = [sparse.csr_array(bag) for bag in bags]
    dense = quick(method, scaling="range").fit(bags, y).decision_function(bags)
    found = quick(method, scaling="range").fit(thin, y).decision_function(thin)
    assert_allclose(found, dense, atol=1e-2)


@every_method
def test_degenerate_bags_classify(method):
    points = [np.array([[x]]) for x in (0.0, 0.1, 0.2, 5.0, 5.1, 5.2)]
    twins = [np.repeat(bag, 3, axis=0) for bag in points]
    y = [0, 0, 0, 1, 1, 1]
    assert quick(method).fit(points, y).predict(twins).tolist() == y
    assert quick(method).fit(twins, y).predict(points).tolist() == y
    assert np.isfinite(quick(method).fit([points[0]] * 6, y).decision_function(points)).all()
    untuned = method().fit(points[2:4], y[2:4])
    assert untuned.predict(points).tolist() == y
    assert "too few bags" in untuned.notes_[0]


def test_a_class_of_one_bag_does_not_stop_the_tuning():
    bags, y = keyed_bags(0)
    y[0] = "odd"
    (note,) = quick(miGraph).fit(bags, y).notes_
    assert note.startswith("Class 'odd' has only 1 training bag")


def test_gram_matrices_are_computed_once(monkeypatch):
    calls, bag_sums = [], bag_kernel.bag_sums
    monkeypatch.setattr(
        bag_kernel, "bag_sums", lambda *a, **k: calls.append(1) or bag_sums(*a, **k)
    )
    miGraph().fit(*keyed_bags(0))
    assert len(calls) == 1


def test_vdm_is_refitted_without_each_inner_folds_bags(monkeypatch):
    bags, seen, fit = categorical.make_bags(20), [], FeatureSpace.fit
    bags = replace(bags, groups=np.arange(20).astype(str).astype(object).repeat(2)[:20])
    monkeypatch.setattr(FeatureSpace, "fit", lambda b, *a, **k: seen.append(b) or fit(b, *a, **k))
    quick(miGraph).fit(bags)
    held_out = [sorted(set(bags.ids) - set(part.ids)) for part in seen[1:]]
    assert sorted(name for names in held_out for name in names) == sorted(bags.ids)
    assert all(len(part) == 2 * len(set(part.groups)) for part in seen)  # groups stay whole


@every_method
def test_categories_classify_whatever_their_codes(method):
    train, test = categorical.make_bags(60, seed=0), categorical.make_bags(60, seed=1)
    model = quick(method).fit(train)
    assert model.score(test, test.labels) >= 0.9

    def recoded(bags):
        return [np.column_stack([(3 * bag[:, :3]) % 5, bag[:, 3:]]) for bag in bags]

    fixed = {"gamma": 1.5, "C": 10, "normalisation": "cosine"}  # the folds go by the codes
    fixed |= {"edge_share": 0.3} if method is MIGraph else {}
    model = quick(method, **fixed).fit(train)
    plain = quick(method, categorical=[0, 1, 2], **fixed).fit(recoded(train), train.labels)
    assert_allclose(plain.decision_function(recoded(test)), model.decision_function(test), 0, 1e-2)


def test_structure_alone_is_seen_by_the_graph_methods_only():
    train, test = structure.make_bags(80, seed=1), structure.make_bags(200, seed=2)
    accuracy = {m: m().fit(train).score(test, test.labels) for m in (MIGraph, miGraph, NoGraph)}
    assert min(accuracy[MIGraph], accuracy[miGraph]) >= 0.85
    assert accuracy[NoGraph] <= 0.62


@pytest.mark.parametrize("method", [MIGraph, miGraph])
def test_low_rank_says_so_and_keeps_the_exact_accuracy(method):
    (train, y), (test, truth) = (keyed_bags(s, n, (0, 1), 25, 20) for s, n in ((0, 160), (1, 300)))
    exact = quick(method).fit(train, y)
    low_rank = quick(method, max_exact_instances=3_000).fit(train, y)
    assert (exact.low_rank_, low_rank.low_rank_) == (False, True)
    assert "low-rank" in low_rank.notes_[0]
    assert exact.score(test, truth) > 0.85
    assert low_rank.score(test, truth) == pytest.approx(exact.score(test, truth), abs=0.01)


def test_many_bags_are_tuned_on_a_sample_and_fitted_whole(monkeypatch):
    monkeypatch.setattr("milviz.models.tuning.MAX_TUNING_BAGS", 20)
    model = miGraph().fit(*keyed_bags(0, 60))
    assert "sample of 20 bags" in model.notes_[0]
    assert len(model.kernel_.bags) == 60
    assert model.score(*keyed_bags(1)) >= 0.95


def test_a_kernel_too_large_for_memory_is_refused_with_a_size_that_fits(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=4e7))
    with pytest.raises(InputError, match="A sample of 1,000 bags would fit"):
        quick(NoGraph, C=1).fit(*keyed_bags(0, 2_000))


def test_missing_values_are_filled_only_when_agreed():
    bags, y = keyed_bags(0)
    bags[3][4, 2] = np.nan
    with pytest.raises(InputError, match="bag 3"):
        quick(miGraph).fit(bags, y)
    assert quick(miGraph, fill_missing=True).fit(bags, y).score(bags, y) == 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (miGraph(gamma=0), "gamma"),
        (miGraph(C="big"), "C must"),
        (miGraph(threshold="mean"), "threshold"),
        (NoGraph(normalisation=None), "normalisation"),
        (MIGraph(edge_share="half"), "edge_share"),
        (MIGraph(edge_share=-0.1), "edge_share"),
        (MIGraph(edge_share="published", normalisation="weights"), "published"),
        (MIGraph(epsilon=float("nan")), "epsilon"),
    ],
)
def test_bad_settings_name_their_cause(model, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(*keyed_bags(0))


def test_bad_bags_name_their_cause():
    bags, y = keyed_bags(0)
    with pytest.raises(InputError, match="one class"):
        miGraph().fit(bags, ["no"] * len(bags))
    with pytest.raises(InputError, match="2 features"):
        quick(miGraph).fit(bags, y).predict([np.zeros((3, 2))])
