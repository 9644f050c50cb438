"""The pooled, softmax and attention baselines on the classic sets and on the real shifts.

python -m benchmarks.baselines [--repeats 2] [KEY ...]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

import milviz
from benchmarks.datasets import DATA, load
from benchmarks.measuring import auc_inside
from milviz._utils.folds import bag_folds
from milviz.analysis.baselines import BASELINES
from milviz.data.bags import Bags

KEYS = ("mean-logistic", "max-logistic", "softmax", "attention")
SETS = ("Musk1", "Elephant", "Tiger", "rec.sport.hockey")


def shifts() -> Iterator[tuple[str, Bags, Bags]]:
    spoken = milviz.read_bags(DATA / "shift" / "spoken_nine.csv")
    reviews = milviz.read_bags(DATA / "shift" / "reviews_sentences.csv")
    encoded = reviews.with_instances(np.load(DATA / "shift" / "reviews_minilm.npy").astype(float))
    for name, bags in (
        ("Spoken nine", spoken),
        ("Reviews, MiniLM", encoded),
        ("Reviews, TF-IDF", reviews),
    ):
        assert bags.is_test is not None
        train, test = (replace(bags[side], is_test=None) for side in (~bags.is_test, bags.is_test))
        yield name, train, test
        yield f"{name}, reversed", test, train


def on_shift(train: Bags, test: Bags, key: str, seed: int) -> list[float]:
    """The bag AUC and the AUC inside positive bags."""
    model = BASELINES[key].estimator(random_state=seed).fit(train)
    scores = np.concatenate(model.instance_scores(test))
    return [
        roc_auc_score(test.labels, model.decision_function(test)),
        auc_inside(test, scores),
    ]


def cross_validated(bags: Bags, key: str, seed: int) -> list[float]:
    assert bags.labels is not None
    model = BASELINES[key].estimator(random_state=seed)
    folds = bag_folds(bags.labels, None, 10, seed)
    return [
        sum(model.fit(bags[fit]).score(bags[held]) * len(held) for fit, held in folds) / len(bags)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keys", nargs="*", default=KEYS)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print("| Task |", " | ".join(BASELINES[key].title for key in options.keys), "|")
    print("|---|" + "---:|" * len(options.keys))
    tasks: dict[str, Callable[[str, int], list[float]]] = {}
    for name, train, test in shifts():
        tasks[f"{name}: AUC of bags / inside positive bags"] = partial(on_shift, train, test)
    for name in SETS:
        tasks[f"{name}: 10-fold accuracy"] = partial(cross_validated, load(name))
    for name, measure in tasks.items():
        cells = []
        for key in options.keys:
            start = time.process_time()
            runs = [measure(key, seed) for seed in range(options.repeats)]
            seconds = (time.process_time() - start) / options.repeats
            cells.append(
                " / ".join(f"{m:.2f}" for m in np.mean(runs, axis=0)) + f" ({seconds:.1f} s)"
            )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
