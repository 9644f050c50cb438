"""MIKI's defaults against known ground truth."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from benchmarks import datasets
from benchmarks.measuring import auc_inside, seeds
from benchmarks.shift_accuracy import classic_split
from milviz.data.split import Shift, Split
from milviz.models.miki import MIKI
from milviz.samples.digits import Digits
from milviz.samples.generator import generate

KEYS = ((4, 7, 9), (3, 5, 8), (0, 1, 2), (6, 2, 3), (1, 8, 5), (9, 0, 7), (2, 6, 4), (5, 9, 1))


def digit_splits(count: int, **shift: float) -> Iterator[Split]:
    for seed in seeds(count):
        keys = KEYS[seed % len(KEYS)]
        unused = min(set(range(10)) - set(keys))  # with no share, it stays in the background
        yield generate(Digits((*keys, unused)), Shift(seed=seed, **shift), 200)  # type: ignore[arg-type]


def text_splits(count: int) -> Iterator[Split]:
    bags = datasets.load("rec.sport.hockey")
    for seed in seeds(count):
        order = np.random.default_rng(seed).permutation(len(bags))
        yield Split(bags[order[:60]], bags[order[60:]])


def classic_splits(name: str, count: int) -> Iterator[Split]:
    return (classic_split(name, seed) for seed in seeds(count))


def adaptation(split: Split, share: float | None = None) -> dict[str, float]:
    train, test = split.train, split.test
    miki = MIKI(expected_positive_share=share).fit(train, test_bags=test)
    positiveness = np.hstack(miki.positiveness(test))
    results = {
        "accuracy": miki.score(test, test.labels),
        "without test bags": MIKI().fit(train).score(test, test.labels),
        "AUC inside positive bags": auc_inside(test, positiveness),
        "pooled AUC": roc_auc_score(test.instance_labels, positiveness),
    }
    if split.train_concepts is not None:
        shrinking, growing = (miki.bag_weights_[split.train_concepts == k].mean() for k in (0, 2))
        results["weight ratio"] = growing / shrinking
    return results


def starts(split: Split) -> dict[str, float]:
    return {
        start: MIKI(start=start)
        .fit(split.train, test_bags=split.test)
        .score(split.test, split.test.labels)
        for start in ("auto", "all", "witness")
    }


def low_rank(split: Split) -> dict[str, float]:
    train, test = split.train, split.test
    return {
        name: MIKI(max_landmarks=most).fit(train, test_bags=test).score(test, test.labels)
        for name, most in (("exact", train.n_instances + test.n_instances), ("500 landmarks", 500))
    }


def means(
    splits: Iterable[Split], measure: Callable[[Split], dict[str, float]], n_jobs: int = 1
) -> dict[str, float]:
    results = Parallel(n_jobs)(delayed(measure)(split) for split in splits)
    return {name: float(np.mean([result[name] for result in results])) for name in results[0]}


def _print_table(rows: dict[str, Iterable[Split]], measure: Callable) -> None:
    results = {name: means(splits, measure, n_jobs=-1) for name, splits in rows.items()}
    columns = list(next(iter(results.values())))
    print("\n| Data | " + " | ".join(columns) + " |\n|" + "---|" * (1 + len(columns)))
    for name, row in results.items():
        cells = (f"{row[column]:.3f}" if column in row else "" for column in columns)
        print(f"| {name} | " + " | ".join(cells) + " |")


def main() -> None:
    _print_table(
        {
            "Digit bags, shifted (16)": digit_splits(16),
            "Digit bags, no shift (8)": digit_splits(8, strength=0),
            "rec.sport.hockey, random 60/40 (10)": text_splits(10),
        },
        adaptation,
    )
    classics = {f"{name} (6)": classic_splits(name, 6) for name in ("Musk1", "Elephant", "Tiger")}
    _print_table({"Digit bags (8)": digit_splits(8), **classics}, starts)
    small_digits = (generate(Digits(), Shift(seed=seed), 80) for seed in seeds(8))
    _print_table(
        {
            "80 + 80 digit bags (8)": small_digits,
            "Elephant (4)": classic_splits("Elephant", 4),
            "rec.sport.hockey (4)": text_splits(4),
        },
        low_rank,
    )


if __name__ == "__main__":
    main()
