from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from milviz.data.bags import Bags, text_array
from milviz.data.features import FeatureSpace
from milviz.models import tuning
from milviz.models.baselines.mi_svm import MiSVM, relabel
from milviz.models.baselines.miles import MILES
from milviz.models.baselines.pooling import Pooling, pooled
from tests.analysis.cases import easy_bags

each_baseline = pytest.mark.parametrize("baseline", [Pooling, MILES, MiSVM])


def as_sparse(bags, n_features=None):
    rows = sparse.csr_array(bags.instances)
    rows.resize(rows.shape[0], n_features or rows.shape[1])
    return bags.with_instances(rows)


def test_pooling_is_the_mean_and_the_maximum():
    bags = easy_bags(0)
    bags = bags.with_instances(np.where(np.abs(bags.instances) < 0.5, 0, bags.instances))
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
