from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks import unit_tests
from milviz import MIKI, Bags, InputError
from milviz._utils import memory
from milviz.experiment.controls import CONTROLS
from milviz.models.miki import checks
from tests.toys import easy_bags

TRAIN, Y = easy_bags(0)
TEST, TRUTH = easy_bags(1, n_bags=20)


def scores(model, train=TRAIN, y=Y, test=TEST, **more):
    return model.fit(train, y, test_bags=test, **more).decision_function(test)


@pytest.mark.parametrize(
    "classes", [(0, 1), (-1, 1), (False, True), ("no", "yes"), ("other", "elephant")]
)
def test_labels_come_back_as_they_were_given(classes):
    y, truth = (np.array(classes)[codes] for codes in (Y, TRUTH))
    miki = MIKI().fit(TRAIN, pd.Series(y, index=np.arange(30)[::-1]), test_bags=TEST)
    assert miki.positive_label_ == classes[1]
    assert miki.predict(TEST).tolist() == truth.tolist()
    assert miki.classes_[miki.predict_proba(TEST).argmax(axis=1)].tolist() == truth.tolist()
    assert [int(part.argmax()) for part in miki.positiveness(TEST[:10])] == [0] * 10


def test_the_positive_class_can_be_named():
    named = scores(MIKI(positive_label="a"), y=np.array(["b", "a"])[Y])
    np.testing.assert_allclose(-named, scores(MIKI()))


def test_same_seed_same_result_and_test_labels_are_never_read():
    honest = Bags.from_arrays(TEST, TRUTH)
    lying = replace(honest, labels=1 - TRUTH, instance_labels=np.ones(100, dtype=bool))
    np.testing.assert_array_equal(scores(MIKI(), test=honest), scores(MIKI(), test=lying))


def test_a_bags_score_depends_neither_on_its_company_nor_on_its_order():
    miki = MIKI().fit(TRAIN, Y, test_bags=TEST)
    alone = [miki.decision_function([bag[::-1]])[0] for bag in TEST]
    np.testing.assert_allclose(alone, miki.decision_function(TEST), atol=1e-8)


def test_the_result_does_not_depend_on_the_cores_and_their_limit_is_restored():
    with threadpool_limits(1):
        alone = scores(MIKI())
    with threadpool_limits(2):
        before = threadpool_info()
        np.testing.assert_array_equal(scores(MIKI()), alone)
        assert threadpool_info() == before


@pytest.mark.parametrize("test", list(unit_tests.TESTS)[1:])
def test_the_default_takes_none_of_raff_and_holts_shortcuts(test):
    split = unit_tests.make_split(*unit_tests.TESTS[test], seed=0)
    found = scores(MIKI(), split.train, split.train.labels, split.test)
    assert roc_auc_score(split.test.labels, found) > 0.9


def test_weights_change_the_model():
    train = TRAIN + TRAIN[:6]
    y = np.append(Y, [0] * 6)  # six bags come twice, once with each label
    first = MIKI(published=True).fit(train, y, sample_weight=np.r_[np.ones(30), np.full(6, 0.01)])
    second = MIKI(published=True).fit(train, y, sample_weight=np.r_[np.full(6, 0.01), np.ones(30)])
    assert (first.decision_function(TRAIN[:6]) > second.decision_function(TRAIN[:6])).all()


def test_without_test_bags_nothing_adapts():
    miki = MIKI().fit(TRAIN, Y)
    assert (miki.bag_weights_ == 1).all() and not miki.prototype_origins_.is_test.any()
    assert miki.score(TEST, TRUTH) == 1


@pytest.mark.parametrize("form", [list, Bags.from_arrays])
def test_scikit_learn_tools_work(form):
    assert cross_val_score(MIKI(), form(TRAIN), Y, cv=3, scoring="roc_auc").min() == 1
    search = GridSearchCV(MIKI(n_rounds=1), {"n_concepts": [1, 3]}, cv=2).fit(form(TRAIN), Y)
    assert clone(search.best_estimator_).fit(TRAIN, Y).score(TEST, TRUTH) == 1


def test_sparse_bags_stay_sparse_and_give_the_dense_result():
    def widened(bags):
        return [
            sparse.hstack([sparse.csr_array(bag), sparse.csr_array((5, 66_000))]) for bag in bags
        ]

    miki = MIKI(scaling="none", n_concepts=1)
    found = scores(miki, widened(TRAIN), test=widened(TEST))
    assert sparse.issparse(miki.prototypes_)
    np.testing.assert_allclose(found, scores(clone(miki)), atol=1e-3)


def test_categorical_keys_are_found():
    def bags(seed):
        rng = np.random.default_rng(seed)
        made = [np.column_stack([rng.choice([0, 1, 3, 4], 4), rng.random(4)]) for _ in Y]
        for bag in made[:15]:
            bag[0, 0] = 2
        return made

    assert MIKI(categorical=[0]).fit(bags(0), Y, test_bags=bags(1)).score(bags(1), Y) == 1


AWKWARD = {
    "one-instance bags": ({}, lambda bags: [bag[:1] for bag in bags]),
    "duplicates": ({}, lambda bags: [np.tile(bag[:1].round(-1), (3, 1)) for bag in bags]),
    "constant columns": ({}, lambda bags: [np.c_[bag, np.full(5, 0.1)] for bag in bags]),
    "huge units": ({"scaling": "none"}, lambda bags: [bag * 1e9 + 1e12 for bag in bags]),
    "too many concepts": ({"n_concepts": 500}, list),
    "too many prototypes": ({"n_train_prototypes": 999, "n_test_prototypes": 999}, list),
}


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_input_just_works(case, published):
    settings, change = AWKWARD[case]
    miki = MIKI(published=published, **settings).fit(change(TRAIN), Y, test_bags=change(TEST))
    assert miki.score(change(TEST), TRUTH) >= 0.85
    assert miki.bag_weights_.mean() == pytest.approx(1)


def test_nearly_all_positive_a_single_test_bag_and_the_smallest_data():
    train, y = easy_bags(0, n_bags=60, positive_share=0.95)
    assert MIKI().fit(train, y, test_bags=TEST).score(TEST, TRUTH) >= 0.85
    for bag, label in ((TEST[0], 1), (TEST[-1], 0)):
        miki = MIKI().fit(TRAIN, Y, test_bags=[bag])
        assert miki.predict([bag])[0] == label
        assert "fewer than" in " ".join(miki.notes_)
    assert np.isfinite(scores(MIKI(), [TRAIN[0], TRAIN[-1]], [1, 0])).all()
    assert np.isfinite(scores(MIKI(), [np.ones((2, 3))] * 30, Y)).all()


def with_bag(bags, position, bag):
    return [*bags[:position], bag, *bags[position + 1 :]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.ones(30)}, "one class only"),
        ({"y": Y[:-1]}, "30 bags need 30 labels"),
        ({"y": [*Y[:-1], None]}, "Bag 29 has no label"),
        ({"train": with_bag(TRAIN, 4, np.empty((0, 3)))}, "Bag 4 is empty"),
        ({"train": with_bag(TRAIN, 7, np.ones((2, 4)))}, "Bag 7 has 4 features, but bag 0 has 3"),
        ({"train": with_bag(TRAIN, 2, [[1, np.nan, 1]])}, "NaN.*bag 2, column 'feature 2'"),
        ({"test": with_bag(TEST, 5, [[1, 1, np.inf]])}, "Test bags.*infinite.*bag 5"),
        ({"test": [np.ones((2, 2))]}, "Test bags.*2 features.*have 3"),
        ({"sample_weight": -np.ones(30)}, "sample_weight"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        scores(MIKI(), **arguments)


@pytest.mark.parametrize(
    "settings",
    [
        {"expected_positive_share": 10},
        {"start": "x"},
        {"n_rounds": 0},
        {"gamma": -1},
        {"max_weight": 0.5},
        {"published": "no"},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        scores(MIKI(**settings))


def test_work_too_large_for_memory_is_refused_with_what_would_fit(monkeypatch):
    for module in (memory, checks):
        monkeypatch.setattr(module, "free_bytes", lambda: 2_000_000)
    with pytest.raises(InputError, match="max_landmarks to 62 would fit"):
        scores(MIKI())
    assert ((scores(MIKI(max_landmarks=62)) > 0) == TRUTH).all()


def test_progress_names_every_step_in_order():
    reports = []
    scores(MIKI(), progress=lambda share, step: reports.append((share, step)))
    assert [share for share, _ in reports] == sorted(share for share, _ in reports)
    assert {step[:2] for _, step in reports} >= {"A.", "B.", "C.", "D.", "E."}


def test_the_table_of_controls_has_the_estimators_defaults():
    defaults = MIKI().get_params()
    assert {name: control.default for name, control in CONTROLS.items()} == {
        name: value
        for name, value in defaults.items()
        if name not in ("positive_label", "categorical")
    }
