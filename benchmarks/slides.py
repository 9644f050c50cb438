"""`milviz run` and `predict` on generated slides: processor time, peak memory and accuracy.

    python -m benchmarks.slides FOLDER [--tenfold --cap 4] [--code OTHER_CHECKOUT]

The slides are written to FOLDER unless they are there. Each command is a process of its own.
Memory is its peak resident set; the cap is on its address space, which is never less.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.slide_data import TISSUES, write_slides

ROOT = Path(__file__).parents[1]


def measured(arguments: list[str | Path], code: Path, cap: float | None) -> tuple[float, float]:
    """Seconds of processor time, and megabytes."""

    def limit() -> None:
        if cap:
            resource.setrlimit(resource.RLIMIT_AS, (int(cap * 1e9),) * 2)

    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=code,
            env=os.environ | {"PYTHONPATH": str(code)},
            stdout=said,
            stderr=said,
            preexec_fn=limit,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(said.read().decode())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def quality(results: Path, keys: Path) -> str:
    bags = pd.read_csv(results / "predictions.csv")
    rows = pd.read_csv(results / "scores.csv", usecols=["side", "bag", "positiveness"])
    slides = rows[rows.side == "test"].assign(is_key=np.load(keys)).groupby("bag")
    inside = [roc_auc_score(s.is_key, s.positiveness) for _, s in slides if s.is_key.any()]
    return (
        f"accuracy {(bags.prediction == bags.label).mean():.3f}, "
        f"bag AUC {roc_auc_score(bags.label == 'tumour', bags.score):.3f}, "
        f"AUC inside positive bags {np.mean(inside):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--slides", type=int, default=40, help="on each side")
    parser.add_argument("--shape", type=int, nargs=2, default=(3000, 1024))
    parser.add_argument("--tissue", choices=TISSUES, default="plain")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cap", type=float, help="in GB")
    parser.add_argument("--code", type=Path, default=ROOT, help="the checkout to measure")
    parser.add_argument("--no-predict", action="store_true")
    parser.add_argument("--tenfold", action="store_true", help="also ten times as many slides")
    args = parser.parse_args()
    folder = args.folder.resolve()
    peak = report(folder, args.slides, args)
    if args.tenfold:
        more = report(folder.with_name(f"{folder.name}-tenfold"), 10 * args.slides, args)
        print(f"ten times the slides take {more / peak:.1f} times the memory")


def report(folder: Path, n_slides: int, args: argparse.Namespace) -> float:
    """Gives the peak memory of `milviz run`."""
    if not folder.exists():
        write_slides(folder, n_slides, tuple(args.shape), TISSUES[args.tissue], args.seed)
    sides = [folder / "train", folder / "test"]
    print(f"{sum(path.stat().st_size for path in folder.glob('*/*.h5')) / 1e6:,.0f} MB of slides")
    script = Path(__file__).with_name("slides_baseline.py")
    is_first = n_slides == args.slides
    repeats = 3 if is_first else 1  # a short time is the less steady
    baseline = np.median([measured([script, *sides], ROOT, None)[0] for _ in range(repeats)])
    print(f"baseline: {baseline:.1f} s", flush=True)
    with tempfile.TemporaryDirectory() as name:
        out = Path(name, "results")
        commands: dict[str, list[str | Path]] = {"run": [*sides, "--out", out, "--no-report"]}
        if is_first and not args.no_predict:
            commands["predict"] = [out / "run.milviz", sides[1]]
        peaks = []
        for command, rest in commands.items():
            seconds, peak = measured(["-m", "milviz", command, *rest], args.code, args.cap)
            print(f"{command}: {seconds:.1f} s, {seconds / baseline:.1f} baselines, {peak:,.0f} MB")
            peaks.append(peak)
        print(f"saved run: {(out / 'run.milviz').stat().st_size / 1e6:,.1f} MB")
        print(quality(out, folder / "keys.npy"))
    return peaks[0]


if __name__ == "__main__":
    main()
