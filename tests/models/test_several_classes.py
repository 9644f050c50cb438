"""Every method on three or more classes, and how the background is found."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_predict

from milviz import MIKI, Bags, InputError, miGraph
from milviz.data.classes import class_folds
from milviz.models.background import background_of
from milviz.models.graphs.bag_kernel import BagKernel
from milviz.models.methods import BLIND, METHODS
from milviz.models.several import log_shares
from tests.classes import bags_of_classes

TRAIN, TEST = (bags_of_classes([7, 3, 5], seed, sizes=10) for seed in (0, 1))


@pytest.mark.parametrize("key", [key for key in METHODS if key not in BLIND])
def test_every_method_predicts_every_class(key):
    model = METHODS[key].estimator().fit(list(TRAIN), TRAIN.labels)
    scores, calls = model.predict_proba(TEST), model.predict(TEST)
    assert (model.classes_.tolist(), model.background_) == ([3, 5, 7], 5)
    assert_allclose(scores.sum(axis=1), 1)
    assert_array_equal(calls, model.classes_[scores.argmax(axis=1)])
    assert (calls == TEST.labels).mean() >= 0.8
    keys, is_key = np.concatenate(model.instance_scores(TEST)), TEST.columns["key"]
    assert np.median(keys[is_key]) > np.quantile(keys[~is_key], 0.9)


def test_a_blind_method_tells_classes_by_their_size_in_any_fold():
    bags = [
        np.arange(size + i % 3, dtype=float)[:, None] + i for size in (2, 9, 20) for i in range(12)
    ]
    y, model = np.repeat(list("abc"), 12), METHODS["size"].estimator()
    scores = cross_val_predict(model, bags, y, cv=3, method="predict_proba")
    assert (np.array(list("abc"))[scores.argmax(axis=1)] == y).mean() > 0.8


def test_all_classes_share_one_kernel(monkeypatch):
    made, make = [], BagKernel.__init__
    monkeypatch.setattr(BagKernel, "__init__", lambda *a, **k: made.append(make(*a, **k)))
    miGraph().fit(TRAIN)
    assert len(made) == 1


def test_a_refit_on_two_classes_forgets_the_three():
    model = miGraph().fit(TRAIN).fit(TRAIN[TRAIN.labels != 5])
    assert model.decision_function(TEST).ndim == 1 and not hasattr(model, "background_")


def test_shares_are_near_the_probabilities_that_gave_the_odds():
    shares = np.random.default_rng(0).dirichlet([5] * 4, 200)
    assert_allclose(np.exp(log_shares(np.log(shares / (1 - shares)))), shares, atol=0.07)


@pytest.mark.parametrize(
    ("model", "y", "said"),
    [
        (MIKI(positive_label=3), TRAIN.labels, "positive_label needs two classes"),
        (MIKI(expected_positive_share=0.2), TRAIN.labels, "expected_positive_share needs two"),
        (MIKI(), [f"patient {i}" for i in range(30)], "30 of the 30 classes have one bag each"),
    ],
)
def test_what_makes_no_sense_with_several_classes_is_refused(model, y, said):
    with pytest.raises(InputError, match=said):
        model.fit(TRAIN, y)


def graded(rows_of, seed=0):
    rng, grades = np.random.default_rng(seed), np.arange(120) % 3
    return Bags.from_arrays([rng.normal(size=(12, 4)) + rows_of(g) for g in grades], grades)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["benign", "invasive", "Normal "], "Normal "),
        (["benign", "in situ", "invasive"], "benign"),
        (["0_healthy_controls", "1_mild", "2_severe"], "0_healthy_controls"),
        (["crack", "no_defect", "scratch"], "no_defect"),
        (["non-small cell", "small cell", "wildlife"], None),
        ([0, 1, 2], None),
    ],
)
def test_the_background_by_its_name(names, expected):
    assert background_of(bags_of_classes(names, has_background=False)) == expected


def test_instance_labels_go_before_names():
    bags = bags_of_classes(["normal", "b", "c"])
    assert background_of(replace(bags, instance_labels=bags.columns["key"])) == "c"
    bags = bags_of_classes(["normal", "b", "c"], has_background=False)
    assert background_of(replace(bags, instance_labels=bags.columns["key"])) is None


@pytest.mark.parametrize("seed", range(3))
def test_of_ordered_classes_only_one_without_keys_is_the_background(seed):
    assert background_of(graded(lambda g: 3 * (np.arange(12) < 2 * g)[:, None], seed)) == 0
    assert background_of(graded(lambda g: g * np.eye(4)[0], seed)) is None
    assert background_of(graded(lambda g: 0, seed)) is None


def test_a_rare_class_costs_the_others_no_fold():
    bags = bags_of_classes(list("abc"), sizes=[10, 10, 1])
    folds = class_folds(bags, 5, seed=0)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(20))
    assert [set(bags.labels[fit]) for fit, _ in folds] == [set("abc")] * 5
