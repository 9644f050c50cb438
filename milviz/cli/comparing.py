"""`milviz compare` and `milviz sweep`."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from milviz._utils.errors import check_choice, check_count

if TYPE_CHECKING:
    from milviz.experiment.design import Dataset, Setup

Loader: TypeAlias = Callable[[argparse.Namespace], tuple["Dataset", "Setup"]]


def add_commands(
    subparsers: Any,
    add_run_arguments: Callable[[argparse.ArgumentParser], None],
    load_experiment: Loader,
) -> None:
    summary = "tell whether MIKI helps, which part of it, and how baselines do"
    compare = subparsers.add_parser("compare", help=summary, description=summary)
    add_run_arguments(compare)
    compare.add_argument(
        "--baselines",
        metavar="NAMES",
        help="none, or some of pooling,MILES,mi-SVM,no-graph,MIGraph,miGraph (default: all)",
    )
    compare.add_argument(
        "--scores", type=Path, metavar="FILE", help="your own model: columns bag and score"
    )
    compare.add_argument("--out", type=Path, metavar="DIR", help="write metrics.csv and scores.csv")
    compare.set_defaults(handler=partial(_compare, load_experiment))

    summary = "measure MIKI over the shift's strength, or one setting, and over seeds"
    sweep = subparsers.add_parser("sweep", help=summary, description=summary)
    add_run_arguments(sweep)
    sweep.add_argument(
        "--vary",
        default="strength",
        metavar="NAME",
        help="strength (the default), or a setting of MIKI such as n_concepts or gamma",
    )
    sweep.add_argument("--values", help="separated by commas (default: a usual range)")
    sweep.add_argument("--repeats", type=int, default=5, metavar="N", help="seeds (default: 5)")
    sweep.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="a CSV file, written as the sweep goes; the same command resumes it",
    )
    sweep.add_argument("--jobs", type=int, metavar="N", help="processes (default: one a core)")
    sweep.set_defaults(handler=partial(_sweep, load_experiment))
    for parser in (compare, sweep):
        parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _compare(load_experiment: Loader, args: argparse.Namespace) -> None:
    from milviz._utils.cluster import workers
    from milviz.analysis import verdict
    from milviz.analysis.baselines import BASELINES
    from milviz.analysis.comparison import compare
    from milviz.analysis.own_scores import own_model
    from milviz.experiment.design import make_split
    from milviz.experiment.run import Run
    from milviz.io import safe_csv

    names = list(BASELINES) if args.baselines is None else args.baselines.replace(",", " ").split()
    names = [] if names == ["none"] else names
    for name in names:
        check_choice("A baseline", name, BASELINES)
    dataset, setup = load_experiment(args)
    split = make_split(dataset, setup)
    own = []
    if args.scores:
        own.append(own_model(args.scores.name, args.scores.read_bytes(), split.test))
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
    with workers(args.scheduler), _status_line() as progress:
        run = Run.fit(dataset, setup, split, progress)
        comparison = compare(run, baselines=names, progress=progress).with_methods(own)
    if args.out:
        (args.out / "metrics.csv").write_bytes(safe_csv(comparison.metrics_table()))
        (args.out / "scores.csv").write_bytes(safe_csv(comparison.scores_table()))
    print(comparison.sentence)
    if names:
        print(verdict.baseline_sentence(comparison))
    for method in own:
        print(verdict.opponent_sentence(comparison, method, "your model"), method.description)
    print(f"\n{comparison.summary_table().to_string(index=False)}")
    for name, reason in comparison.skipped.items():
        print(f"Skipped {name}: {reason}")
    for note in (*split.notes, *run.notes, *comparison.notes):
        print(f"Note: {note}")


def _sweep(load_experiment: Loader, args: argparse.Namespace) -> None:
    from milviz._utils.cluster import workers
    from milviz.analysis import sweep_file
    from milviz.analysis.curves import FLATTERY, Curves
    from milviz.analysis.sweep import STRENGTH, USUAL_VALUES, Sweep, parse_values, run_sweep

    if args.jobs is not None:
        check_count("--jobs", args.jobs)
    varied = args.vary.replace("-", "_")
    values = USUAL_VALUES.get(varied, ()) if args.values is None else parse_values(args.values)
    sweep = Sweep(*load_experiment(args), varied, values, args.repeats)
    done = sweep_file.resume(args.out, sweep)
    if n_done := sum(cell in done for cell in sweep.cells):
        print(f"{args.out} has {n_done:,} of the {len(sweep.cells):,} runs.", file=sys.stderr)

    record = partial(sweep_file.append, args.out, sweep)
    with workers(args.scheduler, args.jobs or -1), _status_line() as progress:
        run_sweep(sweep, done, record=record, progress=progress)
    curves = Curves.of(sweep, done, "balanced accuracy")
    if not curves.values:
        curves = Curves.of(sweep, done, "accuracy")
    print(f"{curves.sentence}\n\n{curves.table().to_string(index=False)}")
    for note in filter(None, (curves.caveat, varied != STRENGTH and FLATTERY)):
        print(f"Note: {note}")


@contextmanager
def _status_line() -> Iterator[Callable[[float, str], None]]:
    """Progress on one line of a terminal, wiped at the end. A log file gets none."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r{text[:78]:<78}\r", end="", file=sys.stderr, flush=True)

    try:
        yield lambda share, step: show(f"{share:4.0%} {step}")
    finally:
        show("")
