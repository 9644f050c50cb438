"""A sweep's results as a CSV file that grows by a row a run, and from which it resumes."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.analysis.metrics import METRICS
from milviz.analysis.sweep import METHODS, Cell, Results, Sweep
from milviz.io import safe_csv

_FIGURES = [f"{metric}, {method}" for method in METHODS for metric in METRICS]
COLUMNS = ["varied", "value", "seed", *_FIGURES, "fingerprint"]


def results_table(sweep: Sweep, results: Results) -> pd.DataFrame:
    rows = [
        (sweep.varied, *cell, *figures.ravel(), sweep.fingerprint)
        for cell, figures in results.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def resume(path: Path, sweep: Sweep) -> Results:
    """The results that the file holds, which is made if it is new. Any other file is left alone."""
    header = safe_csv(results_table(sweep, {}))
    content = path.read_bytes() if path.exists() else b""
    if header.startswith(content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header)
        return {}
    if content.splitlines()[0] != header.strip():
        raise InputError(f"{path} exists and is not a sweep's file. Choose another name.")
    whole = content[: content.rfind(b"\n") + 1]  # an interruption can cut the last row
    lines = whole.decode(errors="replace").splitlines()
    done = {}
    for number, row in enumerate(csv.reader(lines[1:]), 2):
        if not row:
            continue
        try:
            _, value, seed, *figures, fingerprint = row
            numbers = np.array([float(figure or "nan") for figure in figures])
            done[value, int(seed)] = numbers.reshape(len(METHODS), len(METRICS))
        except ValueError:
            raise InputError(f"Line {number} of {path} is damaged. Delete it to go on.") from None
        if fingerprint != sweep.fingerprint:
            raise InputError(
                f"{path} holds a sweep of other data or settings, or from another version of "
                "milviz. Choose another name, or delete it."
            )
    os.truncate(path, len(whole))
    return done


def append(path: Path, sweep: Sweep, cell: Cell, figures: Array) -> None:
    with path.open("ab") as file:
        file.write(safe_csv(results_table(sweep, {cell: figures}), header=False))
        file.flush()
        os.fsync(file.fileno())
