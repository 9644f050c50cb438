"""The automatic choice against each single method, by the AUC on test bags.

python -m benchmarks.auto [--development] [--seeds 4] [--without KEY ...]

The rule and its candidates were chosen on the development tasks alone. With
MILVIZ_BENCHMARK_CACHE set to a folder, every AUC is kept, so that another rule costs no fit.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import h5py
import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.metrics import roc_auc_score

import milviz
from benchmarks.datasets import DATA, load
from benchmarks.held_out import corel_split
from benchmarks.measuring import seeds
from benchmarks.real_tasks import review_split, spoken_split
from benchmarks.shift_accuracy import classic_split
from milviz._utils.arrays import subsample
from milviz.data.bags import Bags
from milviz.data.labels import positive_class
from milviz.data.order import folds_of
from milviz.data.split import Shift, Split
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup, make_split
from milviz.models.auto import CANDIDATES, Choice
from milviz.models.methods import BASELINES, BLIND, METHODS
from milviz.models.one_fit import probabilities
from milviz.models.tuning import N_FOLDS
from milviz.samples.digits import Digits
from milviz.samples.generator import generate

SINGLE = ["MIKI", *(key for key in BASELINES if key not in BLIND)]
Tasks = dict[str, Callable[[int], Split]]  # by name, the split for a seed


def halves(bags: Bags, seed: int) -> Split:
    """Or the file's own split."""
    shift = Shift(strength=0.0, test_share=0.5, seed=seed)
    return make_split(Dataset("bags", bags), Setup(shift))


def thinned(bags: Bags, most: int) -> Bags:
    rows = bags.per_bag(np.arange(bags.n_instances))
    return bags.keeping(np.sort(np.concatenate([subsample(each, most, 0) for each in rows])))


def kidneys() -> Bags:
    """Kidney function above 60, against the rest."""
    with h5py.File(DATA / "real" / "kidney.h5ad") as file:
        table, obs = pd.DataFrame(file["X"][:]).add_prefix("x"), file["obs"]
        is_good = obs["status/categories"].asstr()[:][obs["status/codes"][:]] == ">60"
        table = table.assign(bag=obs["sampleID/codes"][:], label=is_good.astype(int))
    return milviz.read_bags(table)


def abl1() -> Bags:
    table = pd.read_csv(DATA / "real" / "abl1.csv.gz")
    return milviz.read_bags(table.assign(label=(table.pop("pKi") >= 7).astype(int)))


def colon() -> Bags:
    bags = milviz.read_bags(DATA / "real" / "colon_nuclei.csv.gz")
    return replace(thinned(bags, 35), is_test=None)


def at_random(name: str, seed: int) -> Split:
    return halves(load(name), seed)


def spoken(digit: int, seed: int) -> Split:
    return spoken_split(digit, seed % 2 == 1, seed)


def sample(name: str, strength: float, seed: int) -> Split:
    return make_split(Dataset.from_sample(name), Setup(Shift(strength=strength, seed=seed)))


DEVELOPMENT: Tasks = {
    **{name: partial(at_random, name) for name in ("Musk1", "Elephant", "alt.atheism", "sci.med")},
    **{f"{name}, shifted": partial(classic_split, name) for name in ("Musk1", "Elephant")},
    "Spoken 6, other speakers": partial(spoken, 6),
    "Digits 3, 5, 8, shifted": lambda seed: generate(Digits((3, 5, 8, 6)), Shift(seed=seed), 100),
    **{name: partial(sample, name, 1.0) for name in ("plane", "sports")},
    "structure": partial(sample, "structure", 0.0),
}
REPORTED: Tasks = {
    **{n: partial(at_random, n) for n in ("Musk2", "Fox", "Tiger", "Mutagenesis", "TREC 1")},
    "Corel 0, 1, shifted": lambda seed: corel_split(load("Corel"), (0, 1), seed),
    "Corel 4, 5, shifted": lambda seed: corel_split(load("Corel"), (4, 5), seed),
    "Digits 4, 7, 9, shifted": lambda seed: generate(Digits((4, 7, 9, 2)), Shift(seed=seed), 100),
    "Spoken 9, other speakers": partial(spoken, 9),
    "Reviews, other products": lambda seed: review_split("TF-IDF", seed % 2 == 1),
    "Colon nuclei, 35 an image": lambda seed: halves(colon(), seed),
    "Kidneys, a half, 20 a biopsy": lambda seed: halves(thinned(kidneys()[::2], 20), seed),
    "ABL1, pKi of 7 or more": lambda seed: halves(abl1(), seed),
}


def two_sides(split: Split) -> tuple[Bags, Bags]:
    positive = positive_class(split.train, np.asarray(split.train.labels))
    train, test = (replace(b, labels=b.labels == positive) for b in (split.train, split.test))
    return train, test


def auc_on_test(method: str, train: Bags, test: Bags, content: str) -> float:
    return roc_auc_score(test.labels, probabilities(METHODS[method].estimator(), train, test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--without", nargs="*", default=(), choices=SINGLE)
    options = parser.parse_args()
    memory = Memory(os.environ.get("MILVIZ_BENCHMARK_CACHE"), verbose=0)
    cached = memory.cache(auc_on_test, ignore=["train", "test"])
    methods = [key for key in SINGLE if key in CANDIDATES or key not in options.without]

    def auc(method: str, train: Bags, test: Bags) -> float:
        return cached(method, train, test, train.fingerprint + test.fingerprint)

    def measured(split: Split) -> dict[str, float]:
        train, test = two_sides(split)
        folds = folds_of(train, np.asarray(train.labels), N_FOLDS, 0)
        inner = {m: [auc(m, train[fit], train[held]) for fit, held in folds] for m in CANDIDATES}
        aucs = {method: auc(method, train, test) for method in methods}
        return aucs | {"auto": aucs[Choice.of(inner).winner]}

    tasks, chosen = REPORTED, seeds(options.seeds)
    if options.development:
        tasks, chosen = DEVELOPMENT, range(options.seeds)
    means = {}
    print("Data | Splits | auto | MIKI | Best in hindsight | Its AUC")
    for name, make in tasks.items():
        splits = {split.fingerprint: split for split in map(make, chosen)}  # a file's own is one
        means[name] = mean = pd.DataFrame(map(measured, splits.values())).mean()
        best = mean[methods].idxmax()
        auto, miki, top = (f"{mean[key]:.3f}" for key in ("auto", "MIKI", best))
        print(name, len(splits), auto, miki, METHODS[best].title, top, sep=" | ", flush=True)
    table = pd.DataFrame(means)
    behind = table.loc[methods].max() - table
    summary = {"mean AUC": table.mean(axis=1), "most behind": behind.max(axis=1)}
    summary["sets over 0.02 behind"] = (behind > 0.02).sum(axis=1)
    print(pd.DataFrame(summary).sort_values("mean AUC", ascending=False).round(3).to_string())


if __name__ == "__main__":
    main()
