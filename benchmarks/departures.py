"""What the default MIKI loses without each of its departures from the paper.

python -m benchmarks.departures [--jobs 2]
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score, roc_auc_score

import milviz
from benchmarks.class_balance import families
from benchmarks.datasets import DATA
from benchmarks.measuring import FIRST_SEED
from benchmarks.miki_accuracy import text_splits
from milviz.data.split import Shift, Split
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup, make_split
from milviz.models.miki import rounds, views
from milviz.models.miki.learners import InstanceLearner
from milviz.models.miki.parts import DEFAULT


def _parts(**changes: Any) -> dict[str, Any]:
    return {"estimator.DEFAULT": replace(DEFAULT, **changes)}


def _without(view: str, **changes: Any) -> dict[str, Any]:
    return _parts(views={k: v for k, v in DEFAULT.views.items() if k != view}, **changes)


# What to replace in `milviz.models.miki` to take each one out.
DEPARTURES = {
    "(none)": {},
    "Cutting back far values": _parts(bounds=False),
    "The witness start": {"learners.HeldOutLearner.AUTOMATIC_STARTS": ("all",)},
    "The held-out learner": _without(views.POOLED_EVIDENCE, learner=InstanceLearner),
    "The single-instance model": {"calibration._CLEAR_LEAD": np.inf},
    "Tops first": _parts(ranking=rounds.by_positiveness),
    "Self-training": _parts(self_trains=False),
    "Far keys": {"self_training._TELLING_AUC": np.inf},
    "Capped similarities": _parts(caps=False),
    "Tempered weights": _parts(tempers=False),
    "The top-instance view": _without(views.TOP_INSTANCE),
    "The pooled view": _without(views.POOLED_EVIDENCE),
    "The whole-bag view": _without(views.WHOLE_BAG),
    "The cut of positiveness": _parts(marks=False),
}


def tasks() -> list[tuple[str, Split]]:
    """A third of the tasks at each of three class balances, newsgroups, and nuclei."""
    chosen = [
        (name, split)
        for turn, share in enumerate((0.3, 0.5, 0.85))
        for name, splits in families(share)
        for split in splits[turn :: 6 if len(splits) > 10 else 3]
    ]
    nuclei = milviz.read_bags(DATA / "real" / "colon_nuclei.csv.gz", instance_label="key")
    setup = Setup(Shift(strength=0, seed=FIRST_SEED), own_split=False)
    chosen += [("Newsgroups", split) for split in text_splits(2)]
    return [("Nuclei", make_split(Dataset("nuclei", nuclei), setup)), *chosen]


def measure(split: Split, departure: str) -> dict[str, float]:
    test, keys = split.test, split.test.instance_labels
    with ExitStack() as patches:
        for name, value in DEPARTURES[departure].items():
            patches.enter_context(patch(f"milviz.models.miki.{name}", value))
        miki = milviz.MIKI().fit(split.train, test_bags=test)
    scores, values = miki.decision_function(test), np.hstack(miki.positiveness(test))
    found = {"AUC": roc_auc_score(test.labels, scores), "accuracy": miki.score(test)}
    return found | {"F1 of keys": np.nan if keys is None else f1_score(keys, values > 0)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    parallel, (names, splits) = Parallel(parser.parse_args().jobs), zip(*tasks(), strict=True)
    print("| Departure | AUC | Accuracy | F1 of keys | Most AUC on |\n|---|---:|---:|---:|---|")
    for departure in DEPARTURES:
        found = parallel(delayed(measure)(split, departure) for split in splits)
        means = pd.DataFrame(found).groupby(list(names)).mean()
        if not DEPARTURES[departure]:
            default = means
            continue
        worth = default - means
        cells = " | ".join(f"{x:+.3f}" for x in worth.mean())
        most = f"{worth['AUC'].idxmax()}, {worth['AUC'].max():+.3f}"
        print(f"| {departure} | {cells} | {most} |", flush=True)


if __name__ == "__main__":
    main()
