"""MIKI where half of the training bags are positive, and the test side's share differs.

python -m benchmarks.class_balance [--jobs 2]
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import CLASSIC
from benchmarks.measuring import seeds, thinned
from benchmarks.miki_accuracy import digit_splits
from benchmarks.real_tasks import review_split, spoken_split
from benchmarks.shift_accuracy import classic_split
from milviz import MIKI
from milviz.data.bags import Bags
from milviz.data.split import Split

SHARES = (0.1, 0.3, 0.5, 0.85)
DRAWS = 3  # of the spoken bags: one draw's mean accuracy varies by about 0.015
_UNADAPTED: dict[str, MIKI] = {}


def families(share: float, draws: int = 1) -> Iterator[tuple[str, list[Split]]]:
    yield "Digit bags", list(digit_splits(8, test_positive_share=share))
    ways = [(digit, back) for digit in range(10) for back in (False, True)]
    yield "Spoken digits", [spoken_split(*way, s, share) for s in seeds(draws) for way in ways]
    reviews = (review_split(name, back) for name in ("TF-IDF", "MiniLM") for back in (False, True))
    yield "Reviews", [thinned(split, share) for split in reviews]
    yield "Classic", [thinned(classic_split(n, s), share) for n in CLASSIC for s in seeds(2)]


def unadapted(train: Bags) -> MIKI:
    """Most training sides recur at every share."""
    if train.fingerprint not in _UNADAPTED:
        _UNADAPTED[train.fingerprint] = MIKI().fit(train)
    return _UNADAPTED[train.fingerprint]


def measure(split: Split, share: float) -> list[float]:
    train, test = split.train, split.test
    untold, told = (
        MIKI(expected_positive_share=s).fit(train, test_bags=test) for s in (None, share)
    )
    plain, estimate = unadapted(train), untold.balance_
    return [
        *(model.score(test) for model in (untold, plain, told)),
        *(roc_auc_score(test.labels, m.decision_function(test)) for m in (untold, plain)),
        estimate.share if estimate.can_tell else np.nan,
        estimate.low <= share <= estimate.high if estimate.can_tell else np.nan,
        estimate.can_tell,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    parallel, rows = Parallel(parser.parse_args().jobs), {}
    for share in SHARES:
        for name, splits in families(share, DRAWS):
            found = pd.DataFrame(parallel(delayed(measure)(s, share) for s in splits)).mean()
            cells = [*(f"{x:.3f}" for x in found[:5]), *(f"{x:.0%}" * (x >= 0) for x in found[5:])]
            rows[name, share] = f"| {name}, {share:.0%} | {' | '.join(cells)} |"
            print(rows[name, share], file=sys.stderr, flush=True)
    print("| Truly positive | Accuracy | without test bags | share stated | AUC ", end="")
    print("| without test bags | Estimate | Range covers | Can tell |\n|---|" + "---:|" * 8)
    print(*(rows[key] for key in sorted(rows)), sep="\n")


if __name__ == "__main__":
    main()
