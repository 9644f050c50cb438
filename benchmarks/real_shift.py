"""MIKI and every baseline on real shifts.

python -m benchmarks.real_shift [--seeds 3] [--jobs 2] [--methods TITLE ...]
"""

import argparse
from collections.abc import Sequence

import numpy as np

from benchmarks.measuring import (
    ACCURACY,
    AUC,
    BRIER,
    ESTIMATORS,
    INSTANCE_AUC,
    UNADAPTED,
    measure_seeds,
    seeds,
)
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
    parser.add_argument("--methods", nargs="*", default=ESTIMATORS, choices=ESTIMATORS)
    options = parser.parse_args()
    methods = tuple(dict.fromkeys((*SHOWN, *options.methods)))
    print("| Task | Bag AUC: MIKI | without test bags | logistic ", end="")
    print("| Instance AUC: MIKI | logistic | Accuracy: MIKI | logistic |\n|---|" + "---:|" * 7)
    families: dict[str, list[Array]] = {}
    for family, tasks in real_tasks(options.seeds).items():
        for name, splits in tasks.items():
            found = measure_seeds(splits, methods, options.jobs).mean(axis=0)
            families.setdefault(family, []).append(found)
            _print_task(name, found)
    families["All of these"] = [task for tasks in families.values() for task in tasks]
    _print_means(methods, {name: np.mean(tasks, axis=0) for name, tasks in families.items()})


def _print_task(name: str, found: Array) -> None:
    """A figure is bold where MIKI is further behind than its target allows."""
    miki, unadapted, logistic = found[:3]

    def judged(metric: int, allowed: float) -> str:
        mark = "**" * bool(miki[metric] < logistic[metric] - allowed)
        return f"{mark}{miki[metric]:.3f}{mark}"

    cells = [judged(AUC, 0.02), f"{unadapted[AUC]:.3f}", f"{logistic[AUC]:.3f}"]
    cells += [judged(INSTANCE_AUC, 0.03), f"{logistic[INSTANCE_AUC]:.3f}"]
    cells += [f"{miki[ACCURACY]:.3f}", f"{logistic[ACCURACY]:.3f}"]
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


def _print_means(methods: Sequence[str], means: dict[str, Array]) -> None:
    print("\n| Bag AUC (accuracy) |", " | ".join(means), "|\n|---|" + "---:|" * len(means))
    for row, method in enumerate(methods):
        cells = (f"{m[row, AUC]:.3f} ({m[row, ACCURACY]:.3f})" for m in means.values())
        print(f"| {method} |", " | ".join(cells), "|")
    print("| MIKI's Brier score |", " | ".join(f"{m[0, BRIER]:.3f}" for m in means.values()), "|")


if __name__ == "__main__":
    main()
