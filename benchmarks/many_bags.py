"""5,000 and 50,000 small bags: the processor time of each stage, and how much it grows.

python -m benchmarks.many_bags
"""

import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import milviz
from milviz.analysis import findings, summary
from milviz.experiment.tables import TABLES
from milviz.io import safe_csv

SIZE, WIDTH = 5, 16


def write_table(path: Path, n_bags: int) -> None:
    """Every other bag has a key, of one of two kinds."""
    rng, owners = np.random.default_rng(0), np.arange(n_bags).repeat(SIZE)
    rows = rng.normal(size=(len(owners), WIDTH))
    rows[SIZE :: 2 * SIZE] += 1.5 * rng.normal(size=(2, WIDTH))[rng.integers(2, size=n_bags // 2)]
    table = pd.DataFrame(rows).add_prefix("f").assign(bag=owners, label=owners % 2)
    table.to_parquet(path)


def stages(folder: Path, n_bags: int) -> dict[str, float]:
    seconds = {}

    def timed(name: str, work: Callable[[], Any]) -> Any:
        start, result = time.process_time(), work()
        seconds[name] = time.process_time() - start
        return result

    write_table(table := folder / "bags.parquet", n_bags)
    bags = timed("read", lambda: milviz.read_bags(table))
    run = timed("split and fit", lambda: milviz.fit_run(bags))
    timed("tables", lambda: [safe_csv(make(run)) for make in TABLES.values()])
    timed("warnings", lambda: summary.weight_warnings(run))
    timed("shift test", lambda: findings.finding(run, "shift"))
    timed("map", lambda: findings.finding(run, "projection"))
    timed("save", lambda: run.save(folder / "run.milviz"))
    opened = timed("open", lambda: milviz.load_run(folder / "run.milviz"))
    timed("predict", lambda: run.predict(bags))
    timed("warnings, once opened", lambda: summary.weight_warnings(opened))
    seconds["saved run, MB"] = (folder / "run.milviz").stat().st_size / 1e6
    seconds["saved run / features"] = seconds["saved run, MB"] * 1e6 / bags.instances.nbytes
    seconds["peak memory, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        stages(Path(name), 100)  # imports
        found = pd.DataFrame({count: stages(Path(name), count) for count in (5_000, 50_000)})
    print(found.assign(growth=found[50_000] / found[5_000]).round(2))
