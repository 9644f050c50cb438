"""Every method on shifted splits of data that no default was chosen on.

python -m benchmarks.held_out [--seeds 4] [--jobs 2] [--methods TITLE ...]
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.datasets import load
from benchmarks.measuring import ESTIMATORS, UNADAPTED, seeds
from benchmarks.shift_accuracy import classic_split, clustered_split, compare
from milviz.data.bags import Bags
from milviz.data.split import Split
from milviz.experiment.dataset import Dataset

COREL_PAIRS = ((0, 1), (2, 3), (4, 5), (6, 7), (8, 9))


def corel_split(bags: Bags, categories: tuple[int, int], seed: int) -> Split:
    """The photographs of two categories, against as many drawn from categories 10 to 19."""
    labels = np.asarray(bags.labels)
    positive = np.flatnonzero(np.isin(labels, categories))
    others = np.flatnonzero(labels >= 10)
    negative = np.random.default_rng(seed).choice(others, len(positive), replace=False)
    chosen = replace(bags[np.r_[positive, negative]], labels=np.repeat([1, 0], len(positive)))
    return clustered_split(Dataset("Corel", chosen), seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--methods", nargs="*", default=ESTIMATORS, choices=ESTIMATORS)
    options = parser.parse_args()
    chosen, corel = seeds(options.seeds), load("Corel")
    family = {
        f"Corel {a}, {b}": [corel_split(corel, (a, b), s) for s in chosen] for a, b in COREL_PAIRS
    }
    family |= {name: [classic_split(name, s) for s in chosen] for name in ("Mutagenesis", "TREC 1")}
    compare("Held-out sets", family, ("MIKI", UNADAPTED, *options.methods), options.jobs)


if __name__ == "__main__":
    main()
