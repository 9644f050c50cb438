"""The methods that regress, against scikit-learn and on bags whose outcome is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

from milviz import MIKI, Bags, InputError
from milviz.models.baselines.linear import MeanLogistic
from milviz.models.methods import METHODS
from milviz.models.ridge import ridge_fits, ridge_losses

REGRESSORS = ["mean-logistic", "max-logistic", "softmax", "attention", "pooling"]
REGRESSORS += ["no-graph", "MIGraph", "miGraph"]


def graded(n, seed):
    """All of a bag's instances are moved along one feature, as far as its outcome says."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=n)
    arrays = [rng.normal(size=(rng.integers(4, 8), 3)) / 2 + [value, 0, 0] for value in values]
    return Bags.from_arrays(arrays, 7 + 2 * values)


def test_kernel_ridge_and_its_folds_equal_ridge_regression_refitted():
    rng = np.random.default_rng(0)
    rows, values = rng.normal(3, 1, (30, 5)), rng.normal(2, 1, 30)
    folds, costs = list(KFold(4).split(rows)), [0.1, 10.0]
    losses = ridge_losses(rows @ rows.T, values, folds, costs)
    fits = ridge_fits(rows @ rows.T, values, costs)
    for cost, loss, (coef, intercept) in zip(costs, losses, fits, strict=True):
        whole = Ridge(1 / cost).fit(rows, values)
        np.testing.assert_allclose([*coef @ rows, intercept], [*whole.coef_, whole.intercept_])
        refits = [(Ridge(1 / cost).fit(rows[a], values[a]), b) for a, b in folds]
        errors = np.concatenate([model.predict(rows[b]) - values[b] for model, b in refits])
        assert loss == pytest.approx(errors @ errors)


def test_the_mean_pooled_regressor_is_ridge_regression_on_bag_means(monkeypatch):
    monkeypatch.setattr(MeanLogistic, "GAMMAS", (1.0,))
    monkeypatch.setattr(MeanLogistic, "COSTS", (0.5,))
    bags = graded(40, 0)
    means = np.array([bag.mean(axis=0) for bag in bags])
    means /= means.std(axis=0) * np.sqrt(3)
    expected = Ridge(2.0).fit(means, bags.labels).predict(means)
    np.testing.assert_allclose(MeanLogistic().fit(bags).predict(bags), expected, atol=0.01)


@pytest.mark.parametrize("key", REGRESSORS)
def test_a_regressor_learns_the_same_in_any_units_and_order(key):
    train, test = graded(30, 1), graded(30, 2)
    model = METHODS[key].estimator().fit(train)
    assert model.score(test) > 0.7
    other = clone(model).fit(replace(train, labels=1e-6 * train.labels - 5e-3)[::-1])
    np.testing.assert_allclose((other.predict(test) + 5e-3) * 1e6, model.predict(test), atol=1e-4)


@pytest.mark.parametrize("key", ["size", "covariates"])
def test_the_blind_baselines_regress(key):
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, 30, 60)
    bags = Bags.from_arrays([rng.normal(size=(n, 2)) for n in sizes], sizes / 7 + 100.1)
    bags = replace(bags, columns={"age": np.repeat(sizes, sizes)})
    assert METHODS[key].estimator().fit(bags[:40]).score(bags[40:]) > 0.9


@pytest.mark.parametrize("key", ["no-graph", "MIGraph", "miGraph"])
def test_a_kernels_instances_average_to_its_margin_and_its_trend_goes_on(key):
    bags = graded(60, 3)
    is_low = bags.labels < np.median(bags.labels)
    model, high = METHODS[key].estimator().fit(bags[is_low]), bags[bags.labels > 9]
    means = [scores.mean() for scores in model.instance_scores(high)]
    np.testing.assert_allclose(means, model.decision_function(high), atol=1e-6)
    assert model.predict(high).mean() > bags.labels[is_low].max() + 0.5
    thin = Bags.from_arrays([sparse.csr_array(bag) for bag in bags], bags.labels)
    assert clone(model).fit(thin[:40]).score(thin[40:]) > 0.7


def test_scikit_learn_scores_a_regressor():
    bags = graded(30, 0)
    scores = cross_val_score(METHODS["no-graph"].estimator(), bags, bags.labels, scoring="r2", cv=2)
    assert scores.min() > 0.7


def test_a_method_for_classes_says_to_cut_the_outcome():
    bags = graded(20, 0)
    for model in (MIKI(), METHODS["MILES"].estimator()):
        with pytest.raises(InputError, match=r"continuous outcome. Cut it.*positive="):
            model.fit(bags)
    assert METHODS["no-graph"].estimator().fit(bags, bags.labels > 7).predict(bags).dtype == bool
