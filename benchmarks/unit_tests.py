"""Which methods respect the multi-instance assumption? After Raff and Holt (NeurIPS 2023).

Each test offers a shortcut that works in training, that no true multi-instance model could take,
and that points the wrong way in test. A method fails when its test AUC falls below 0.5. The last
two tests need two concepts together, which a model of single instances, such as mi-SVM, cannot
express. The tests follow the paper's design, at a smaller size; the numbers are not its own.

python -m benchmarks.unit_tests [--seeds 3] [--jobs 2] [--methods TITLE ...]
"""

import argparse
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from benchmarks.measuring import AUC, METHODS, measure_seeds, seeds
from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.data.split import Split

N_FEATURES, N_BAGS = 16, 120

Cloud: TypeAlias = tuple[float, float, int]  # centre of every feature, spread, number of instances
Recipe: TypeAlias = Callable[[np.random.Generator, bool, bool], list[Cloud]]


def one_concept(rng: np.random.Generator, is_positive: bool, is_test: bool) -> list[Cloud]:
    """A positive bag holds keys of either of two kinds."""
    n_keys = int(rng.integers(1, 5)) * is_positive
    n_wide = int(rng.binomial(n_keys, 0.5))
    return [(0, 3, n_wide), (1, 1, n_keys - n_wide)]


def two_concepts(rng: np.random.Generator, is_positive: bool, is_test: bool) -> list[Cloud]:
    """A positive bag holds both concepts, and a negative bag one instance of one."""
    if is_positive:
        n_each = int(rng.integers(1, 5))
        return [(2, 0.1, n_each), (3, 0.1, n_each)]
    return [(float(rng.choice([2, 3])), 0.1, 1)]


def false_frequency(rng: np.random.Generator, is_positive: bool, is_test: bool) -> list[Cloud]:
    """A positive bag holds both concepts. A negative test bag holds one of them many times."""
    if is_positive:
        return [(centre, 0.1, int(rng.integers(1, 3))) for centre in (-2, 2)]
    count = rng.integers(35, 41) if is_test else rng.integers(1, 3)
    return [(float(rng.choice([-2, 2])), 0.1, int(count))]


# A title → the bags' recipe, and whether a marker moves from negative to positive bags.
TESTS: dict[str, tuple[Recipe, bool]] = {
    "Control: one concept, no marker": (one_concept, False),
    "One concept, marker": (one_concept, True),
    "Two concepts, marker": (two_concepts, True),
    "False frequency": (false_frequency, False),
}


def make_split(recipe: Recipe, has_marker: bool, seed: int) -> Split:
    rng = np.random.default_rng(seed)
    labels = rng.permutation(N_BAGS) % 2

    def bag(is_positive: bool, is_test: bool) -> Array:
        marker = (-10, 0.1, int(has_marker and is_positive == is_test))
        clouds = [*recipe(rng, is_positive, is_test), marker, (0, 1, int(rng.integers(1, 11)))]
        rows = [rng.normal(centre, spread, (n, N_FEATURES)) for centre, spread, n in clouds]
        return rng.permutation(np.vstack(rows))

    train, test = (
        Bags.from_arrays([bag(bool(label), is_test) for label in labels], labels)
        for is_test in (False, True)
    )
    return Split(train, test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    options = parser.parse_args()
    by_test = ([make_split(*test, s) for s in seeds(options.seeds)] for test in TESTS.values())
    figures = [measure_seeds(splits, options.methods, options.jobs) for splits in by_test]
    auc = np.array(figures)[..., AUC]
    print(f"Test AUC, the mean of {options.seeds} seeds. A seed fails below 0.5.\n")
    print("| Method |", " | ".join(TESTS), "|")
    print("|---|" + "---:|" * len(TESTS))
    for row, name in enumerate(options.methods):
        print(f"| {name} |", " | ".join(_cell(by_seed) for by_seed in auc[..., row]), "|")


def _cell(auc: Array) -> str:
    n_failed = int((auc < 0.5).sum())
    return f"{auc.mean():.2f}" + (f" (**fails** {n_failed} of {len(auc)})" if n_failed else "")


if __name__ == "__main__":
    main()
