"""MIKI on noise.

python -m benchmarks.miki_honesty [--seeds 20] [--jobs 2]
"""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed

import milviz
from benchmarks.measuring import seeds
from milviz.data.bags import Bags, text_array


def noise_bags(seed: int, grouped: bool) -> Bags:
    """100 bags with random labels. Grouped: 20 patients, each with one label and its own mean."""
    rng = np.random.default_rng(seed)
    owners = np.arange(100) // (5 if grouped else 1)
    means = 2 * grouped * rng.normal(size=(100, 1, 10))[owners]
    labels = (rng.permutation(owners[-1] + 1) % 2)[owners]
    bags = Bags.from_arrays(list(means + rng.normal(size=(100, 8, 10))), labels)
    return replace(bags, groups=text_array(f"{seed}-{k}" for k in owners)) if grouped else bags


def on_noise(seed: int, grouped: bool, **settings: Any) -> tuple[float, float, float]:
    """The held-out AUC; on new noise, the Brier score and the share of sure probabilities."""
    train, test = noise_bags(2 * seed, grouped), noise_bags(2 * seed + 1, grouped)
    run = milviz.fit_run(train, test, random_state=seed, **settings)
    scores = run.bag_scores("test")
    return run.held_out_auc, np.mean((scores - test.labels) ** 2), np.mean(abs(scores - 0.5) > 0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    parallel = Parallel(options.jobs)
    print("| Noise | Held-out AUC | Brier score | Beyond 0.2 or 0.8 |\n|---|---:|---:|---:|")
    for name, grouped in (("100 bags", False), ("20 patients of 5 bags", True)):
        if found := parallel(delayed(on_noise)(s, grouped) for s in seeds(options.seeds)):
            auc, brier, sure = np.mean(found, axis=0)
            print(f"| {name} | {auc:.3f} | {brier:.3f} | {sure:.0%} |", flush=True)


if __name__ == "__main__":
    main()
