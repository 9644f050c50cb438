"""Copies and groups stay on one side, the user's bags get no shift, and the keys name the class."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from milviz import Bags
from milviz.data.order import folds_of
from milviz.data.split import Shift
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from tests.toys import easy_bags

QUICK = {"n_rounds": 1, "max_landmarks": 100}


def thrice(seed):
    """30 noise bags, each under three ids and with its rows in another order."""
    rng = np.random.default_rng(seed)
    arrays = [rng.normal(size=(6, 5)) for _ in range(30)]
    ids = [f"{i}-{copy}" for copy in range(3) for i in range(30)]
    return Bags.from_arrays(list(map(rng.permutation, arrays * 3)), np.arange(90) % 2, ids)


def originals(bags):
    return {name.split("-")[0] for name in bags.ids}


@pytest.mark.parametrize("strength", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_copies_stay_together_in_every_split_and_fold(seed, strength):
    bags = thrice(seed)
    split = design.make_split(Dataset("x", bags), Setup(Shift(strength=strength, seed=seed)))
    assert len(split.test) > 20 and originals(split.train).isdisjoint(originals(split.test))
    folds = folds_of(bags, bags.labels, 5, seed)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(90))
    assert all(originals(bags[fit]).isdisjoint(originals(bags[held])) for fit, held in folds)


def test_copies_of_noise_find_nothing():
    runs = [milviz.fit_run(thrice(seed), **QUICK) for seed in range(5)]
    assert np.mean([roc_auc_score(run.test.labels, run.predict().score) for run in runs]) < 0.68
    assert np.mean([run.held_out_auc for run in runs[:3]]) < 0.68


def test_training_gives_up_its_copies_of_the_users_test_bags():
    bags = thrice(0)
    run = milviz.fit_run(bags[:30], bags[30:40], **QUICK)
    assert len(run.test) == 10 and originals(run.train) == set(map(str, range(10, 30)))
    assert "leaves out 10 training bags" in run.split.notes[0]


def test_a_patient_at_two_sites_does_not_train_the_test_of_either():
    bags = Bags.from_arrays(*easy_bags())
    sites, groups = (np.array([str(i % k) for i in range(30)], object) for k in (3, 25))
    dataset = Dataset("x", replace(bags, sites=sites, groups=groups))
    split = design.make_split(dataset, Setup(test_site="0"))
    assert len(split.test) == 10 and set(split.train.groups).isdisjoint(split.test.groups)
    assert len(split.train) == 17  # bags 2, 25 and 28 share a patient with 27, 0 and 3


def test_the_users_bags_are_shifted_only_on_request_and_samples_always(plane_run):
    arrays, labels = easy_bags(n_bags=80)
    for array in arrays[:20]:
        array[0] *= -1  # a second kind of key
    bags = Bags.from_arrays(arrays, labels)

    def second_kind(**options):
        run = milviz.fit_run(bags, **options, **QUICK)
        return [
            np.mean(side.ids[side.labels == 1].astype(int) < 20)
            for side in run.split.sides.values()
        ]

    assert second_kind() == second_kind(shift={"seed": 3}) == [0.5, 0.5]
    assert abs(np.subtract(*second_kind(shift={"strength": 1}))) > 0.5
    assert plane_run.setup.shift.strength == 1


@pytest.mark.parametrize("marks", [(0, 1), ("plain", "loaded"), ("zzz", "aaa")])
def test_the_class_that_holds_the_keys_is_positive(marks):
    arrays, labels = easy_bags()
    rows = [
        (f"b{i}", ("neutral", "biased")[label], marks[int(label and j == 0)], *row)
        for i, (array, label) in enumerate(zip(arrays, labels, strict=True))
        for j, row in enumerate(array)
    ]
    bags = milviz.read_bags(pd.DataFrame(rows, columns=["bag", "label", "instance_label", *"uvw"]))
    assert "'biased', since its bags hold the key instances" in " ".join(bags.notes)
    assert milviz.MIKI(**QUICK).fit(bags).positive_label_ == "biased"
    assert milviz.fit_run(bags, **QUICK).positive == "biased"
    assert milviz.fit_run(bags, positive="neutral", **QUICK).positive == "neutral"


def test_small_bags_of_a_few_categories_are_equal_by_chance_and_no_copies():
    rng = np.random.default_rng(0)
    train, test = (
        Bags.from_arrays(rng.integers(3, size=(60, 4, 1)), np.arange(60) % 2) for _ in "ab"
    )
    split = design.make_split(Dataset("x", train, test), Setup())
    assert len(split.train) == 60 and split.train.groups is None
