"""Small data with known answers, for the tests of comparisons and sweeps."""

from dataclasses import replace
from functools import cache

import numpy as np

from milviz.analysis.comparison import Comparison
from milviz.analysis.findings import finding
from milviz.analysis.methods import STAGE, Method
from milviz.data.bags import Bags, text_array
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.kinds import fitted_run

QUICK = {"max_landmarks": 40, "n_rounds": 2, "n_concepts": 2, "start": "all"}


def easy_bags(seed, n_bags=24, prefix="b", distance=5.0):
    """Every second bag has a key, on either of two axes."""
    rng = np.random.default_rng(seed)
    arrays = [rng.normal(size=(rng.integers(2, 5), 3)) for _ in range(n_bags)]
    for i in range(1, n_bags, 2):
        arrays[i][0, i // 2 % 2] += distance
    labels = np.array(["no", "yes"])[np.arange(n_bags) % 2]
    return Bags.from_arrays(arrays, labels, [f"{prefix}{i}" for i in range(n_bags)])


def two_files(distance=5.0):
    return Dataset("two", easy_bags(0, distance=distance), easy_bags(1, 24, "t", distance))


@cache
def three_sites():
    """Forty bags a site. The keys of “west” lie elsewhere."""
    rng, sites = np.random.default_rng(0), np.repeat(["north", "=east", "west"], 40)
    arrays = rng.normal(size=(120, 4, 3))
    arrays[1::2, 0] += np.where(sites[1::2, None] == "west", [3, 4, 0], [4, 0, 0])
    bags = Bags.from_arrays(list(arrays), np.resize(["no", "yes"], 120))
    return replace(bags, sites=text_array(sites))


def fitted(dataset, **settings):
    return fitted_run(dataset, Setup(settings=QUICK | settings))


@cache
def hard_run():
    return fitted(two_files(distance=3.0))


@cache
def hard_comparison():
    return finding(hard_run(), "baselines")


def by_hand(truth, *stages, groups=None):
    """An ablation whose stages have these scores, and the parts "part 1", "part 2" and so on."""
    methods = tuple(
        Method(f"stage {i}", STAGE, "", np.array(scores, float), part=f"part {i}" if i else "")
        for i, scores in enumerate(stages)
    )
    ids = text_array(f"b{i}" for i in range(len(truth)))
    return Comparison(methods, ids, np.array(truth, float), groups, ("no", "yes"))


KINDS = ["<b>a", "b", "normal"]


def three_classes(seed, n_bags=36, prefix="b", distance=4.0):
    """Four instances on a grid. The first is a key of the bag's class, unless that is “normal”."""
    rng, kinds = np.random.default_rng(seed), np.arange(n_bags) % 3
    arrays = rng.normal(size=(n_bags, 4, 3))
    arrays[:, 0, :2] += distance * np.eye(3)[kinds, :2]
    ids = [f"{prefix}{i}" for i in range(n_bags)]
    return replace(
        Bags.from_arrays(list(arrays), np.array(KINDS)[kinds], ids),
        coordinates=np.tile([[0.0, 0], [10, 0], [0, 10], [10, 10]], (n_bags, 1)),
        instance_labels=np.outer(kinds < 2, [True, False, False, False]).ravel(),
        sites=text_array(np.resize(["north", "south"], n_bags)),
    )


@cache
def run_of_three():
    """Its last two test bags are of a class that training lacks."""
    test = three_classes(1, 30, "t")
    test = replace(test, labels=np.append(test.labels[:-2], ["new", "new"]))
    return fitted(Dataset("three", three_classes(0), test), n_rounds=1)
