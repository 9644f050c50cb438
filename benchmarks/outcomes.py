"""A continuous outcome: the default run against scikit-learn's ridge regression on bag means.

python -m benchmarks.outcomes [abl1 abl1-folds abl1-shuffled colon vines] [--seeds 3]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import GroupKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import milviz
from benchmarks.auto import colon
from benchmarks.datasets import DATA
from benchmarks.measuring import seeds
from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.samples import outcome

Sides = Iterator[tuple[Bags, Bags]]
_PENALTIES = np.logspace(-2, 4, 25)


def abl1() -> Bags:
    return milviz.read_bags(DATA / "real" / "abl1.csv.gz")


def own_split(bags: Bags) -> Sides:
    yield bags[~np.asarray(bags.is_test)], bags[bags.is_test]


def scaffold_folds(seed: int) -> Sides:
    bags = replace(abl1(), is_test=None)
    for fit, held in GroupKFold(5, shuffle=True, random_state=seed).split(bags, None, bags.groups):
        yield bags[fit], bags[held]


def shuffled(seed: int) -> Sides:
    values = np.asarray((bags := abl1()).labels)
    return own_split(replace(bags, labels=np.random.default_rng(seed).permutation(values)))


def epithelial_share(seed: int) -> Sides:
    """Among 35 nuclei of each image."""
    bags = colon()
    shares = np.array([keys.mean() for keys in bags.per_bag(np.asarray(bags.instance_labels))])
    bags = Bags.from_arrays(list(bags), shares, outcome="epithelial share")
    fit, held = train_test_split(np.arange(len(bags)), test_size=0.4, random_state=seed)
    yield bags[fit], bags[held]


SETS: dict[str, Callable[[int], Sides]] = {
    "abl1": lambda _: own_split(abl1()),
    "abl1-folds": scaffold_folds,
    "abl1-shuffled": shuffled,
    "colon": epithelial_share,
    "vines": lambda seed: own_split(outcome.make_bags(seed=seed)),
}


def ridge_on_means(train: Bags, test: Bags) -> Array:
    fit, held = (np.array([bag.mean(axis=0) for bag in side]) for side in (train, test))
    return make_pipeline(StandardScaler(), RidgeCV(_PENALTIES)).fit(fit, train.labels).predict(held)


def figures(truth: Array, predicted: Array) -> dict[str, float]:
    return {
        "R²": r2_score(truth, predicted),
        "RMSE": root_mean_squared_error(truth, predicted),
        "rank correlation": spearmanr(truth, predicted).statistic,
    }


def measured(train: Bags, test: Bags, seed: int) -> dict[tuple[str, str], object]:
    """The winner's own R² is the one that the choice reports, from folds of the training bags."""
    truth, start = np.asarray(test.labels), time.process_time()
    run = milviz.fit_run(train, test.without_labels(), random_state=seed)
    found = {
        "default": figures(truth, run.predict()["prediction"]),
        "ridge": figures(truth, ridge_on_means(train, test)),
        "winner": {
            "key": run.key,
            "own R²": run.findings["choice"].aucs[run.key],
            "seconds": time.process_time() - start,
        },
    }
    return {(who, what): value for who, own in found.items() for what, value in own.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for name in options.sets:
        rows = [measured(*sides, s) for s in seeds(options.seeds) for sides in SETS[name](s)]
        table = pd.DataFrame(rows, columns=pd.MultiIndex.from_tuples(rows[0]))
        table.loc["mean"] = table.mean(numeric_only=True)
        print(f"\n{name}\n{table.round(3).to_string(na_rep='')}", flush=True)


if __name__ == "__main__":
    main()
