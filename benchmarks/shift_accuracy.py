"""Every method under key-instance shift: digit bags, and shifted splits of the classic sets.

python -m benchmarks.shift_accuracy [--digit-seeds 2] [--classic-seeds 12] [--jobs 2]
                                    [--methods TITLE ...]
"""

import argparse
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import stats

from benchmarks.datasets import CLASSIC, load
from benchmarks.measuring import ACCURACY, AT_OTHER_SHARES, AUC, METHODS, measure_seeds, seeds
from milviz._utils.arrays import Array
from milviz.data.split import Shift, Split
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.splitting import split_bags
from milviz.samples.digits import Digits
from milviz.samples.generator import generate

# The first three of each are the keys, mixed 80/15/5 in training and 5/15/80 in test.
KEYS = ((4, 7, 9, 2), (0, 1, 2, 3), (3, 5, 8, 6), (6, 2, 7, 0), (9, 0, 5, 1))
N_DIGIT_BAGS = 200

Columns: TypeAlias = dict[str, Array]  # a data set's name → (seeds, methods, metrics)


def digit_splits(n_seeds: int) -> dict[str, list[Split]]:
    return {
        ", ".join(map(str, keys[:3])): [
            generate(Digits(keys), Shift(seed=seed), N_DIGIT_BAGS) for seed in seeds(n_seeds)
        ]
        for keys in KEYS
    }


def classic_splits(n_seeds: int) -> dict[str, list[Split]]:
    return {name: [classic_split(name, seed) for seed in seeds(n_seeds)] for name in CLASSIC}


def classic_split(name: str, seed: int) -> Split:
    return clustered_split(Dataset(name, load(name)), seed)


def clustered_split(dataset: Dataset, seed: int) -> Split:
    """Half of the bags on each side. Odd seeds swap which of the two clusters grows."""
    shift = Shift(test_share=0.5, seed=seed)
    names, concepts = design.sub_concepts(dataset, Setup(shift=shift))
    if seed % 2:
        names, concepts = names[::-1], np.where(concepts < 0, -1, len(names) - 1 - concepts)
    return split_bags(dataset.labelled, names, concepts, shift)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--digit-seeds", type=int, default=2)
    parser.add_argument("--classic-seeds", type=int, default=12)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--methods", nargs="*", default=METHODS, choices=METHODS)
    options = parser.parse_args()
    methods = tuple(dict.fromkeys(("MIKI", *options.methods)))
    digits, classic = digit_splits(options.digit_seeds), classic_splits(options.classic_seeds)
    for title, family in (("Digit bags, by key digits", digits), ("Classic sets", classic)):
        compare(title, family, methods, options.jobs)


def compare(title: str, family: dict[str, list[Split]], methods: Sequence[str], jobs: int) -> None:
    """Measure each data set's splits, and print one table. The first method is MIKI."""
    columns = {name: measure_seeds(splits, methods, jobs) for name, splits in family.items()}
    _print_table(title, methods, columns)


def _print_table(title: str, methods: Sequence[str], columns: Columns) -> None:
    figures = np.array(list(columns.values()))  # (sets, seeds, rows, metrics)
    accuracy, auc = figures[..., ACCURACY], figures[..., AUC]
    print(f"{title}: test accuracy, the mean of {figures.shape[1]} seeds.\n")
    print("| Method |", " | ".join(columns), "| Mean | Minus MIKI (95%) | Mean AUC ", end="")
    print("| 10% positive | 85% positive |\n|---|" + "---:|" * (len(columns) + 5))
    by_set = accuracy.mean(axis=1)
    by_set = np.vstack([by_set, by_set.mean(axis=0)]).round(3)
    for row, name in enumerate(methods):
        cells = [f"**{v[row]:.3f}**" if v[row] == v.max() else f"{v[row]:.3f}" for v in by_set]
        gaps = (accuracy[..., row] - accuracy[..., 0]).ravel()
        half = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps)
        cells += [f"{gaps.mean():+.3f} ± {half:.3f}" if row else "", f"{auc[..., row].mean():.3f}"]
        cells += [f"{x:.3f}" for x in figures[:, :, row, AT_OTHER_SHARES].mean(axis=(0, 1))]
        print(f"| {name} |", " | ".join(cells), "|")
    print(flush=True)


if __name__ == "__main__":
    main()
