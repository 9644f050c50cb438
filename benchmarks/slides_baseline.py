"""The least that a slide classifier does: read the files, pool each, fit a logistic regression."""

import csv
import sys
from pathlib import Path

import h5py
import numpy as np
from sklearn.linear_model import LogisticRegression


def pooled(folder: Path) -> tuple[list[np.ndarray], list[str]]:
    rows, labels = [], []
    for name, label in list(csv.reader((folder / "labels.csv").read_text().splitlines()))[1:]:
        with h5py.File(folder / f"{name}.h5") as file:
            patches = file["features"][()]
        rows.append(np.append(patches.mean(axis=0), patches.max(axis=0)))
        labels.append(label)
    return rows, labels


if __name__ == "__main__":
    train, test = (pooled(Path(name)) for name in sys.argv[1:])
    print(LogisticRegression(max_iter=1000).fit(*train).score(*test))
