"""Tiny generated slides, and limits so low that they count as large."""

from dataclasses import replace

import h5py
import numpy as np

import milviz
from benchmarks.slide_data import TISSUES, write_slides

N_SLIDES, SHAPE = 16, (600, 24)


def lower_the_limit(patch):
    patch.setattr("milviz.data.lazy_rows.LARGE_CELLS", 50_000)


def write(folder, n_slides=N_SLIDES, shape=SHAPE, seed=0, **changes):
    write_slides(
        folder, n_slides, shape, replace(TISSUES["plain"], **{"key_step": 2} | changes), seed
    )
    return folder


def read(folder):
    train = milviz.read_bags(folder / "train")
    return train, milviz.read_bags(folder / "test", like=train)


def arrays(folder):
    """By h5py alone."""
    found = []
    for path in sorted(folder.glob("*.h5")):
        with h5py.File(path) as file:
            found.append(np.array(file["features"]))
    return found
