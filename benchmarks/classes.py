"""Several classes: Corel, kidney biopsies and digit bags, each split in halves by class.

python -m benchmarks.classes [corel10 corel20 kidney digits] [--seeds 5] [--methods KEY ...]

With --shuffled, the labels are dealt at random, so every figure should be at chance.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import milviz
from benchmarks.datasets import DATA, load
from benchmarks.measuring import seeds
from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.models.background import background_of
from milviz.models.baselines.pooling import bag_means
from milviz.models.methods import METHODS
from milviz.models.one_fit import probabilities
from milviz.samples import several_digits

PLAIN = "logistic regression on bag means"
KERNELS = ("MIGraph", "miGraph", "no-graph")


def corel(n_classes: int) -> Bags:
    bags = load("Corel")
    return bags[np.asarray(bags.labels) < n_classes]


def digits(seed: int) -> Bags:
    """With no known keys and no telling names, so that the background must be found."""
    bags = several_digits.make_bags(seed)
    codes = np.unique_inverse(np.asarray(bags.labels))[1]
    return replace(bags, labels=codes, instance_labels=None)


SETS: dict[str, tuple[Callable[[int], Bags], tuple[str, ...]]] = {
    "corel10": (lambda _: corel(10), (*KERNELS, PLAIN)),
    "corel20": (lambda _: corel(20), (*KERNELS, PLAIN)),
    "kidney": (lambda _: milviz.read_bags(DATA / "real" / "kidney.h5ad"), ("MIKI", PLAIN)),
    "digits": (digits, ("MIKI", "miGraph", PLAIN)),
}


def timed_scores(key: str, train: Bags, test: Bags) -> tuple[Array, float]:
    start = time.process_time()
    if key == PLAIN:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
        scores = model.fit(bag_means(train), train.labels).predict_proba(bag_means(test))
    else:
        scores = probabilities(METHODS[key].estimator(), train, test)
    return scores, time.process_time() - start


def measured(bags: Bags, keys: tuple[str, ...], seed: int, with_cost: bool) -> list[dict]:
    """The cost is in two-class fits with their predictions: the mean of the first four classes'."""
    at = train_test_split(range(len(bags)), test_size=0.5, stratify=bags.labels, random_state=seed)
    train, test = bags[at[0]], bags[at[1]]
    classes, rows = np.unique(train.labels), []
    for key in keys:
        scores, seconds = timed_scores(key, train, test)
        row = {
            "method": key,
            "accuracy": np.mean(classes[scores.argmax(axis=1)] == test.labels),
            "mean AUC": roc_auc_score(test.labels, scores, multi_class="ovr"),
            "has a background": background_of(train) is not None,
        }
        if with_cost and key != PLAIN:
            twos = (replace(train, labels=train.labels == name) for name in classes[:4])
            row["cost"] = seconds / np.mean([timed_scores(key, two, test)[1] for two in twos])
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--methods", nargs="*", choices=METHODS)
    parser.add_argument("--shuffled", action="store_true")
    options = parser.parse_args()
    for name in options.sets:
        (make, keys), chosen = SETS[name], seeds(options.seeds)
        keys, rows = tuple(options.methods or keys), []
        for seed in chosen:
            bags = make(seed)
            if options.shuffled:
                labels = np.random.default_rng(seed).permutation(np.asarray(bags.labels))
                bags = replace(bags, labels=labels)
            rows += measured(bags, keys, seed, seed == chosen[-1] and not options.shuffled)
        means = pd.DataFrame(rows).groupby("method", sort=False).mean()
        print(f"\n{name}\n{means.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
