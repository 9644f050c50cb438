"""What twenty simulated answers, in two batches, gain on the test bags never asked about.

python -m benchmarks.teaching [--seeds 2] [--jobs 2]

Before and after are measured on the same bags. Leaving the asked bags out may flatter both, so the
first column has the untaught run on all test bags.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import milviz
from benchmarks.datasets import DATA
from benchmarks.measuring import seeds
from benchmarks.real_tasks import review_split, spoken_split
from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.experiment.teaching import simulated
from milviz.models.extent import OtherUnits

BATCH, N_BATCHES = 10, 2
Teacher = Callable[[Run, np.random.Generator], pd.DataFrame]


def asked(run: Run, rng: np.random.Generator) -> pd.DataFrame:
    return simulated(run, run.questions(BATCH))


def at_random(run: Run, rng: np.random.Generator) -> pd.DataFrame:
    unseen = run.instances.drop(run.lesson.seen_rows).query("side == 'test'")
    return simulated(run, unseen.sample(BATCH, random_state=rng)[["side", "bag", "instance"]])


def one_wrong(run: Run, rng: np.random.Generator) -> pd.DataFrame:
    answers = asked(run, rng)
    return answers.assign(is_key=answers.is_key ^ (np.arange(BATCH) == rng.integers(BATCH)))


def by_coin(run: Run, rng: np.random.Generator) -> pd.DataFrame:
    """These carry no information, so they must gain nothing."""
    return run.questions(BATCH).assign(is_key=rng.random(BATCH) < 0.5)


TEACHERS: dict[str, Teacher] = {
    "Its": asked,
    "Random": at_random,
    "One in ten wrong": one_wrong,
    "Answered by coin": by_coin,
}


def tasks(n_seeds: int) -> Iterator[tuple[str, Dataset, Setup]]:
    """Each shift is taken both ways. The colon images have none, and are halved at random."""
    tiles = milviz.read_images(DATA / "shift" / "tiles", "texture")
    colon = milviz.read_images(DATA / "real" / "colon_images", "texture", patch_size=56)
    for turn, seed in enumerate(seeds(n_seeds)):
        own = Setup(settings={"random_state": seed})
        for back in (False, True):
            for digit in (2, 6, 8, *[0, 1, 3, 4, 5, 7, 9][(turn + back) % 2 :: 2]):
                split = spoken_split(digit, back, seed)
                name = "Spoken 2, 6 and 8" if digit in (2, 6, 8) else "Other spoken digits"
                yield name, Dataset(name, split.train, split.test), own
            for encoder in ("TF-IDF", "MiniLM"):
                split = review_split(encoder, back)
                yield "Reviews", Dataset(encoder, split.train, split.test), own
            shift = Shift(strength=0, test_share=0.5, seed=2 * seed + back)
            yield "Colon images", Dataset("Colon", colon), Setup(shift, False, (), own.settings)
            sides = (tiles[np.flatnonzero(tiles.is_test == side)] for side in (back, not back))
            yield "Tiles", Dataset("Tiles", *sides), own


def measure(family: str, dataset: Dataset, setup: Setup) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    with suppress(OtherUnits):  # a split whose test side holds a blank image is refused
        began = time.process_time()
        first = Run.fit(dataset, setup)
        fit, truth = time.process_time() - began, first.truth(first.test)
        for name, teacher in TEACHERS.items():
            run, rng, times = first, np.random.default_rng(first.seed), np.zeros(2)
            for _ in range(N_BATCHES):
                began = time.process_time()
                answers, answered = teacher(run, rng), time.process_time()
                run = run.taught(answers)
                times += answered - began, time.process_time() - answered
            scores = [each.bag_scores("test")[~run.asked] for each in (first, run)]
            known = truth[~run.asked]
            figures = {
                "AUC, all bags": roc_auc_score(truth, first.bag_scores("test")),
                "AUC before": roc_auc_score(known, scores[0]),
                "AUC after": roc_auc_score(known, scores[1]),
                "Accuracy before": np.mean((scores[0] > 0.5) == known),
                "Accuracy after": np.mean((scores[1] > 0.5) == known),
                "Asking, in fits": times[0] / N_BATCHES / fit,
                "Refit, in fits": times[1] / N_BATCHES / fit,
            }
            rows.append({"Data": family, "Questions": name} | figures)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    found = Parallel(args.jobs)(delayed(measure)(*task) for task in tasks(args.seeds))
    table = pd.DataFrame([row for rows in found for row in rows])
    grouped = table.groupby(["Data", "Questions"], sort=False)
    print(grouped.mean().assign(Tasks=grouped.size()).round(3).to_string())


if __name__ == "__main__":
    main()
