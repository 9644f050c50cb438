"""Splits of several classes, and classes that are rare or on one side only."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz import InputError
from milviz.data.bags import text_array
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from tests.classes import bags_of_classes
from tests.explorer import labelled, open_page, said, settle

NAMES = ["a", "b", "normal"]


def split_of(bags, **shift):
    dataset = Dataset("x", bags)
    return design.make_split(dataset, Setup(design.shift_for(dataset, **shift)))


def counts(bags):
    return pd.Series(bags.labels).value_counts().reindex(NAMES, fill_value=0).to_numpy()


@pytest.mark.parametrize("seed", range(12))
def test_each_class_is_split_in_proportion_and_no_bag_is_lost(seed):
    rng = np.random.default_rng(seed)
    sizes, share = rng.integers(2, 30, 3), rng.choice([0.2, 0.4, 0.5, 0.7])
    shift = {"strength": seed % 3 / 2, "test_share": share, "seed": seed}
    split = split_of(bags_of_classes(NAMES, seed, sizes), **shift)
    train, test = counts(split.train), counts(split.test)
    assert (train + test == sizes).all() and not set(split.train.ids) & set(split.test.ids)
    assert (abs(test - share * sizes) < 1).all() and min(*train, *test) > 0


def test_the_mix_of_sub_concepts_shifts_within_every_class_that_has_keys():
    bags = bags_of_classes(NAMES, sizes=40)
    bags = replace(bags, columns={"kind": np.repeat(np.resize(["x", "y"], 120), 6)})
    split = split_of(bags, by="kind", train_mix=(80, 20), test_mix=(20, 80), test_share=0.5)
    for side, share in ((split.train, 0.8), (split.test, 0.2)):
        is_x = pd.Series(side.columns["kind"][::6] == "x").groupby(side.labels).mean()
        assert is_x["a"] == is_x["b"] == share and 0.3 < is_x["normal"] < 0.7


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"test_class_mix": (6, 3, 1)}, [0.6, 0.3, 0.1]),
        ({"test_class_mix": (1, 0, 1)}, [0.5, 0, 0.5]),
        ({"test_positive_share": 0.2}, [0.1, 0.1, 0.8]),
    ],
)
def test_the_test_sides_classes_have_the_shares_asked_for(asked, expected):
    split = split_of(bags_of_classes(NAMES, sizes=60), **asked)
    assert counts(split.test) / len(split.test) == pytest.approx(expected, abs=0.02)
    assert np.ptp(counts(split.train)) <= 1


def test_a_share_that_the_classes_do_not_have_is_refused():
    with pytest.raises(InputError, match="no share of positive bags"):
        split_of(bags_of_classes(list("abc"), has_background=False), test_positive_share=0.2)
    with pytest.raises(InputError, match="needs 3 shares, one for each class"):
        split_of(bags_of_classes(NAMES), test_class_mix=(1, 2))


@pytest.mark.parametrize("method", ["MIKI", "miGraph"])
def test_a_class_of_one_bag_is_named_and_the_others_are_still_learnt(method):
    run = milviz.fit_run(bags_of_classes(NAMES, sizes=[1, 15, 15]), method=method)
    assert "Class 'a' is too small to split" in run.split.notes[0]
    assert "Class 'a' has only 1 training bag" in run.notes[0] and "Add bags" in run.notes[0]
    assert (run.predict().prediction == run.test.labels).mean() > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_a_class_of_one_group_is_named_and_the_group_stays_whole(seed):
    groups = text_array([0] * 6 + [1 + i // 2 for i in range(24)])
    split = split_of(replace(bags_of_classes(NAMES, sizes=[6, 12, 12]), groups=groups), seed=seed)
    assert "Class 'a' is too small to split" in split.notes[0]
    assert counts(split.train)[0] == 6 and not set(split.train.groups) & set(split.test.groups)


@pytest.mark.parametrize("known", [NAMES, NAMES[1:]])
def test_a_class_that_only_the_test_side_has_is_reported(known):
    train, test = (bags_of_classes(["new", *NAMES], seed, 8) for seed in (0, 1))
    test = test[np.isin(test.labels, ["new", *known])]
    run = milviz.fit_run(train[np.isin(train.labels, known)], test, method="size")
    assert "no bag of 'new', the label of 8 test bags" in run.split.notes[-1]
    assert run.classes == known and (run.predict().label == "new").sum() == 8


def test_the_shift_page_sets_each_classes_share():
    app = open_page("shift", Dataset("x", bags_of_classes(NAMES, sizes=30)))
    assert "Test has 36 bags: 12 “a”, 12 “b”, 12 “normal”" in said(app)
    labelled(app.number_input, "b in test").set_value(0)
    assert "“b”" not in said(settle(app)).partition("Test has")[2].partition(".")[0]
    labelled(app.button, "As in training").click()
    assert "12 “a”, 12 “b”, 12 “normal”" in said(settle(app))
