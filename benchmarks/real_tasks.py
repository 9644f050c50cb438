"""Tasks with a real shift: spoken digits across speakers, and reviews across kinds of product."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import milviz
from benchmarks.datasets import DATA
from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.data.split import Split

BAGS_A_SPEAKER = 50


def spoken_split(digit: int, reverse: bool, seed: int, test_share: float = 0.5) -> Split:
    """Speakers 1–3 → 4–6. A bag is 6 to 10 recordings of one speaker, with one or two keys."""
    with np.load(DATA / "shift" / "spoken_digits.npz") as file:
        features, is_key, speakers = file["features"], file["digit"] == digit, file["speaker"]
    rng = np.random.default_rng([seed, digit])

    def side(names: Array, share: float) -> Bags:
        labels = np.tile(np.arange(BAGS_A_SPEAKER) < round(share * BAGS_A_SPEAKER), len(names))
        bags = []
        for name, label in zip(np.repeat(names, BAGS_A_SPEAKER), labels, strict=True):
            n_keys = int(rng.integers(1, 3)) * label
            keys, others = (np.flatnonzero((speakers == name) & m) for m in (is_key, ~is_key))
            counts = (keys, n_keys), (others, int(rng.integers(6, 11)) - n_keys)
            bags.append(rng.permutation(np.hstack([rng.choice(*c, replace=False) for c in counts])))
        made = Bags.from_arrays([features[rows] for rows in bags], labels.astype(int))
        return replace(made, instance_labels=is_key[np.hstack(bags)])

    first, second = np.split(np.unique(speakers), 2)[:: -1 if reverse else 1]
    return Split(side(first, 0.5), side(second, test_share))


@cache
def review_split(encoder: str, reverse: bool) -> Split:
    """Laptops → restaurants. TF-IDF is the reader's own, fitted on the training side."""
    table = pd.read_csv(DATA / "shift" / "reviews_sentences.csv")
    if encoder == "MiniLM":
        vectors = np.load(DATA / "shift" / "reviews_minilm.npy")
        table = table.drop(columns="text").join(pd.DataFrame(vectors).add_prefix("x"))
    is_training = (table.pop("split") == "train") != reverse
    train = milviz.read_bags(table[is_training])
    return Split(train, milviz.read_bags(table[~is_training], like=train))
