from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from milviz.data.bags import Bags, text_array
from milviz.data.features import FeatureSpace
from milviz.models import tuning
from milviz.models.baselines import attention, linear
from milviz.models.baselines.attention import GatedAttention
from milviz.models.baselines.linear import MaxLogistic, MeanLogistic, SoftmaxPooling
from milviz.models.baselines.mi_svm import MiSVM, relabel
from milviz.models.baselines.miles import MILES
from milviz.models.baselines.pooling import Pooling, pooled
from tests import toys
from tests.analysis.cases import easy_bags

each_baseline = pytest.mark.parametrize(
    "baseline", [Pooling, MILES, MiSVM, MeanLogistic, MaxLogistic, SoftmaxPooling, GatedAttention]
)


def as_sparse(bags, n_features=None):
    rows = sparse.csr_array(bags.instances)
    rows.resize(rows.shape[0], n_features or rows.shape[1])
    return bags.with_instances(rows)


def test_pooling_is_the_mean_and_the_maximum():
    bags = easy_bags(0)
    bags = bags.with_instances(np.where(np.abs(bags.instances) < 0.5, 0, bags.instances))
    bags.instances[bags.rows(0), 0] = -1.0  # a maximum below 0, with no absent entry
    expected = [[*bag.mean(axis=0), *bag.max(axis=0)] for bag in bags]
    np.testing.assert_allclose(pooled(bags), expected, atol=1e-12)
    np.testing.assert_allclose(pooled(as_sparse(bags)).toarray(), expected, atol=1e-12)


def test_mi_svm_relabels_the_background_of_positive_bags():
    points = [[0, 1], [0.5, 1.5], [0.2, 1.2], [0.7, 9], [1.1, 10]]
    bags = Bags.from_arrays([np.array(bag)[:, None] for bag in points])
    gram = bags.instances @ bags.instances.T
    margins = relabel(gram, bags, np.arange(5) > 2, cost=100).decision_function(gram)
    # Between 1.5 and 9, the widest margin lies at 5.25.
    np.testing.assert_allclose(margins, (np.ravel(points) - 5.25) / 3.75, atol=0.02)


@each_baseline
@pytest.mark.parametrize("form", [lambda bags: bags, lambda bags: as_sparse(bags, 20_000)])
def test_finds_plain_keys_in_dense_and_sparse_bags(baseline, form):
    train, test = form(easy_bags(0, 30, distance=7)), form(easy_bags(1, 40, distance=7))
    scores = baseline().fit(train, train.labels == "yes").decision_function(test)
    assert ((scores > 0) == (test.labels == "yes")).mean() >= 0.9


@each_baseline
def test_one_positive_bag_is_fitted_untuned(baseline):
    train = easy_bags(0)[[0, 1, 2, 4]]
    model = baseline().fit(train, train.labels == "yes")
    assert "too few bags" in model.notes_[0]
    assert model.decision_function(train).argmax() == 1


def test_each_fold_scales_on_its_own_whole_groups(monkeypatch):
    bags = replace(easy_bags(0, 30), groups=text_array(np.arange(30) // 3))
    seen, fit = [], FeatureSpace.fit
    monkeypatch.setattr(FeatureSpace, "fit", lambda b, *a, **k: seen.append(b) or fit(b, *a, **k))
    Pooling().fit(bags, bags.labels == "yes")
    assert [len(part) < 30 for part in seen] == [True] * 5 + [False]
    assert all(len(part) == 3 * len(set(part.groups)) for part in seen)


def test_tuning_on_a_sample_is_told(monkeypatch):
    monkeypatch.setattr(tuning, "MAX_TUNING_BAGS", 12)
    bags = easy_bags(0)
    assert "sample of 12 bags" in Pooling().fit(bags, bags.labels == "yes").notes_[0]


def test_missing_values_are_filled_when_agreed():
    bags = easy_bags(0)
    bags.instances[0, 2] = np.nan
    model = Pooling(fill_missing=True).fit(bags, bags.labels == "yes")
    assert np.isfinite(model.decision_function(bags)).all()


def uneven_bags(n_bags=6, seed=0):
    rng = np.random.default_rng(seed)
    arrays = [rng.normal(size=(1 + i % 4, 3)) * [1, 5, 0.2] for i in range(n_bags)]
    return Bags.from_arrays(arrays), np.arange(n_bags) % 3 == 0


@pytest.mark.parametrize("sharpness", [0.0, 1.0, 4.0])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_linear_objective_and_its_gradient(sharpness, form):
    (bags, y), terms = uneven_bags(), np.array([0.5, -0.2, 1.0, 0.3])

    def plain(terms):
        scores = [bag @ terms[:3] + terms[3] for bag in bags]
        p = expit([softmax(sharpness * s) @ s for s in scores])
        return (-np.log(np.where(y, p, 1 - p)).sum() + terms[:3] @ terms[:3] / (2 * 0.7)) / len(y)

    loss, gradient = linear.objective(terms, form(bags.instances), bags.offsets, y, sharpness, 0.7)
    assert loss == pytest.approx(plain(terms))
    np.testing.assert_allclose(gradient, approx_fprime(terms, plain), atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_attention_objective_and_its_gradient(form, monkeypatch):
    monkeypatch.setattr(attention, "HIDDEN", 5)
    monkeypatch.setattr(attention, "GATES", 2)
    (bags, y), rng = uneven_bags(), np.random.default_rng(1)
    weights = {k: rng.normal(size=w.shape) for k, w in attention.initial_weights(3, rng).items()}
    kept = (rng.random((bags.n_instances, 5)) > 0.25) / 0.75

    def plain(w):
        loss = attention.DECAY * sum((w[name] ** 2).sum() for name in "WVUwc") / 2
        for bag, mask, label in zip(bags, bags.per_bag(kept), y, strict=True):
            h = np.maximum(bag @ w["W"] + w["b"], 0) * mask
            a = softmax((np.tanh(h @ w["V"]) * expit(h @ w["U"])) @ w["w"])
            loss += np.logaddexp(0, (1 - 2 * label) * (a @ h @ w["c"] + w["d"][0])) / len(y)
        return loss

    loss, gradient = attention.objective(weights, form(bags.instances), bags.offsets, y, kept)
    assert loss == pytest.approx(plain(weights))
    for name, w in weights.items():
        numeric = approx_fprime(
            w.ravel(), lambda v, n=name, s=w.shape: plain(weights | {n: v.reshape(s)})
        )
        np.testing.assert_allclose(gradient[name].ravel(), numeric, atol=1e-5)


@pytest.mark.parametrize(("baseline", "pool"), [(MeanLogistic, np.mean), (MaxLogistic, np.max)])
def test_pooled_logistic_regression_is_scikit_learns(baseline, pool, monkeypatch):
    monkeypatch.setattr(baseline, "GAMMAS", (1.0,))
    monkeypatch.setattr(baseline, "COSTS", (3.0,))  # over three columns, a C of 1
    bags, y = uneven_bags(40)
    rows = scale([pool(bag, axis=0) for bag in bags])
    expected = LogisticRegression(C=1, tol=1e-9).fit(rows, y).decision_function(rows)
    np.testing.assert_allclose(baseline().fit(bags, y).decision_function(bags), expected, atol=2e-3)


@pytest.mark.parametrize(
    "baseline", [MiSVM, MeanLogistic, MaxLogistic, SoftmaxPooling, GatedAttention]
)
def test_instance_scores_find_the_keys_whichever_label_sorts_last(baseline):
    (train, y), (test, truth) = toys.easy_bags(0, 20), toys.easy_bags(1)
    model = baseline().fit(train, np.array(["control", "case"])[y])
    is_key = np.outer(truth, [1, 0, 0, 0, 0]).ravel()
    assert roc_auc_score(is_key, np.concatenate(model.instance_scores(test))) > 0.99


@each_baseline
def test_features_that_never_vary_give_one_score(baseline):
    arrays = [np.ones((2, 3))] * 4
    scores = baseline().fit(arrays, [0, 1, 0, 1]).decision_function(arrays)
    assert np.isfinite(scores).all() and np.ptp(scores) == 0
