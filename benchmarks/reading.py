"""Processor time of reading: against pandas and NumPy alone, and as the file grows.

Run: python -m benchmarks.reading
"""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time
from timeit import timeit

import numpy as np
import pandas as pd

from milviz import read_bags

BAG_SIZE = 50


def write_table(path: Path, n_rows: int, n_features: int, *, header: bool) -> Path:
    bag = np.arange(n_rows) // BAG_SIZE
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, n_features)).round(6))
    frame = frame.add_prefix("f")
    frame.insert(0, "bag", [f"bag-{i}" for i in bag] if header else bag)
    frame.insert(0, "label", bag % 2)
    frame.to_csv(path, index=False, header=header)
    return path


def write_folder(folder: Path, n_bags: int, n_features: int) -> list[Path]:
    folder.mkdir()
    paths = [folder / f"slide-{i}.npy" for i in range(n_bags)]
    for i, path in enumerate(paths):
        np.save(path, np.random.default_rng(i).normal(size=(BAG_SIZE, n_features)))
    labels = pd.DataFrame({"slide": [path.stem for path in paths], "label": np.arange(n_bags) % 2})
    labels.to_csv(folder / "labels.csv", index=False)
    return paths


def best_times(*works: Callable[[], object]) -> list[float]:
    """In turns, since the machine's speed drifts."""
    rounds = [[timeit(work, number=1, timer=process_time) for work in works] for _ in range(3)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_memory(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for n_rows, n_features, header in (
            (100_000, 100, False),
            (100_000, 100, True),
            (2_000, 5_000, True),
            (1_000_000, 10, True),
        ):
            path = write_table(folder / "large.csv", n_rows, n_features, header=header)
            by_pandas = partial(pd.read_csv, path, header=0 if header else None)
            ours, theirs = best_times(partial(read_bags, path), by_pandas)
            kind = "with a header" if header else "no header"
            print(f"{n_rows:,} × {n_features}, {kind}: {ours / theirs:.2f} × pandas.read_csv")
        paths = write_folder(folder / "slides", 2_000, 100)
        ours, theirs = best_times(
            partial(read_bags, folder / "slides"), lambda: np.vstack([np.load(p) for p in paths])
        )
        print(f"2,000 files of {BAG_SIZE} × 100, and labels: {ours / theirs:.2f} × numpy.load")
        large = partial(read_bags, path)
        small = partial(read_bags, write_table(folder / "small.csv", 100_000, 10, header=True))
        longer, shorter = best_times(large, small)
        print(
            f"10 × the rows: {longer / shorter:.1f} × the time, "
            f"{peak_memory(large) / peak_memory(small):.1f} × the memory"
        )


if __name__ == "__main__":
    main()
