"""Cross-validated accuracy of MIGraph and miGraph with default settings, on raw features.

python -m benchmarks.graph_accuracy [--repeats 3] [--jobs 2] [SET ...]
"""

import argparse

import numpy as np
from joblib import parallel_config

from benchmarks.datasets import CLASSIC, NEWSGROUPS, load
from milviz.analysis.structure import BASELINE, compare_structure
from milviz.models.graphs import MIGraph, NoGraph, miGraph

MODELS = {"MIGraph": MIGraph(), "miGraph": miGraph(), BASELINE: NoGraph()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*CLASSIC, *NEWSGROUPS])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    print("| 10-fold accuracy, % |", " | ".join(MODELS), "|")
    print("|---|" + "---:|" * len(MODELS))
    for title, family in (("classic sets", CLASSIC), ("newsgroups", NEWSGROUPS)):
        rows = []
        for name in (name for name in family if name in options.sets):
            with parallel_config(n_jobs=options.jobs):
                result = compare_structure(
                    MODELS, load(name), n_folds=10, n_repeats=options.repeats
                )
            rows.append(list(result.accuracies.values()))
            _print_row(name, rows[-1])
        if len(rows) == len(family):
            _print_row(f"**Mean of the {title}**", np.mean(rows, axis=0).tolist())


def _print_row(name: str, accuracies: list[float]) -> None:
    print(f"| {name} |", " | ".join(f"{100 * value:.1f}" for value in accuracies), "|", flush=True)


if __name__ == "__main__":
    main()
