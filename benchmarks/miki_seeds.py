"""How much MIKI's results on one split vary with its seed.

python -m benchmarks.miki_seeds [--seeds 5] [--jobs 2]
"""

import argparse
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import milviz
from benchmarks.measuring import FIRST_SEED, seeds
from benchmarks.miki_accuracy import digit_splits
from benchmarks.real_tasks import review_split, spoken_split
from benchmarks.shift_accuracy import classic_split
from milviz._utils.arrays import Array
from milviz.data.split import Split

SAMPLES = Path(__file__).parents[1] / "sample_data"


def families() -> Iterator[tuple[str, list[Split]]]:
    train = milviz.read_bags(SAMPLES / "digits_training.csv")
    yield (
        "The digit files",
        [Split(train, milviz.read_bags(SAMPLES / "digits_test.csv", like=train))],
    )
    yield "Digit bags", list(digit_splits(3))
    yield "Spoken digits", [spoken_split(digit, False, FIRST_SEED) for digit in (0, 3, 6, 9)]
    yield "Reviews", [review_split("MiniLM", False)]
    yield "Classic", [classic_split(name, FIRST_SEED) for name in ("Musk1", "Elephant", "Fox")]


def probabilities(split: Split, seed: int) -> Array:
    miki = milviz.MIKI(random_state=seed).fit(split.train, test_bags=split.test)
    return miki.predict_proba(split.test)[:, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    parallel = Parallel(options.jobs)
    print("| Data | Calls that differ | Difference in probability |\n|---|---:|---:|")
    for name, splits in families():
        fits = (
            parallel(delayed(probabilities)(s, k) for k in seeds(options.seeds)) for s in splits
        )
        pairs = [pair for own in fits for pair in combinations(own, 2)]
        flips = np.mean([np.mean((a > 0.5) != (b > 0.5)) for a, b in pairs])
        gap = np.mean([np.mean(abs(a - b)) for a, b in pairs])
        print(f"| {name} | {flips:.1%} | {gap:.3f} |", flush=True)


if __name__ == "__main__":
    main()
