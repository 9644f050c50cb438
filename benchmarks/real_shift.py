"""MIKI and every baseline on real shifts.

python -m benchmarks.real_shift [--seeds 3] [--jobs 2] [--methods TITLE ...]
"""

import argparse
from collections.abc import Sequence

import numpy as np

from benchmarks.measuring import AUC, ESTIMATORS, METHODS, UNADAPTED, measure_seeds, seeds
from benchmarks.real_tasks import review_split, spoken_split
from milviz._utils.arrays import Array
from milviz.analysis.baselines import BASELINES
from milviz.data.split import Split

SHOWN = ("MIKI", UNADAPTED, BASELINES["mean-logistic"].title)


def real_tasks(n_seeds: int) -> dict[str, dict[str, list[Split]]]:
    """Family → task → a split for each seed. The reviews' split is fixed, so only models vary."""
    spoken = {
        f"Spoken {digit}, speakers {way}": [spoken_split(digit, back, s) for s in seeds(n_seeds)]
        for digit in range(10)
        for back, way in ((False, "1–3 → 4–6"), (True, "4–6 → 1–3"))
    }
    reviews = {
        f"{way}, {encoder}": [review_split(encoder, back)] * n_seeds
        for encoder in ("TF-IDF", "MiniLM")
        for back, way in ((False, "Laptops → restaurants"), (True, "Restaurants → laptops"))
    }
    return {"Spoken digits": spoken, "Reviews": reviews}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--methods", nargs="*", default=ESTIMATORS, choices=METHODS)
    options = parser.parse_args()
    methods = tuple(dict.fromkeys((*SHOWN, *options.methods)))
    for family, tasks in real_tasks(options.seeds).items():
        found = [measure_seeds(each, methods, options.jobs).mean(axis=0) for each in tasks.values()]
        print(f"\n{family}. Bag AUC of MIKI, with and without test bags:")
        for name, (miki, unadapted, *_) in zip(tasks, found, strict=True):
            print(f"{name}: {miki[AUC]:.3f}, {unadapted[AUC]:.3f}")
        _print_means(methods, np.mean(found, axis=0))


def _print_means(methods: Sequence[str], means: Array) -> None:
    print("| Method | Accuracy | Bag AUC | AUC inside positive bags | Brier score ", end="")
    print("| 10% positive | 85% positive |\n|---|" + "---:|" * 6)
    for method, row in zip(methods, means, strict=True):
        print(f"| {method} |", " | ".join(f"{x:.3f}" * (x >= 0) for x in row.tolist()), "|")


if __name__ == "__main__":
    main()
