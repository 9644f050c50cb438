"""`milviz run` and `milviz predict`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.errors import InputError
from milviz.cli import raw
from milviz.cli.output import say, status_line, write, write_csv
from milviz.cli.reading import add_reading_arguments, read_from_arguments, reading_options
from milviz.experiment.controls import CONTROLS, changed

if TYPE_CHECKING:
    from milviz.experiment.design import Dataset, Setup
    from milviz.experiment.run import Run


def add_commands(commands: Any) -> None:
    run = commands.add_parser(
        "run", help="fit MIKI and write predictions, scores, weights, the saved run and a report"
    )
    add_run_arguments(run)
    run.add_argument("--out", required=True, metavar="DIR", help="the folder to write to")
    run.add_argument("--no-report", action="store_true", help="skip the report and its comparisons")
    raw.add_picture_arguments(run)
    run.set_defaults(handler=_run)

    predict = commands.add_parser("predict", help="apply a saved run to new bags")
    predict.add_argument("run", metavar="RUN")
    predict.add_argument("file", metavar="FILE")
    predict.add_argument("--out", metavar="CSV", help="by default, standard output")
    add_reading_arguments(predict)
    raw.add_picture_arguments(predict)
    predict.set_defaults(handler=_predict)


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train", nargs="?", metavar="TRAIN", help="labelled bags, or a saved run")
    parser.add_argument("test", nargs="?", metavar="TEST", help="without it, TRAIN is split")
    parser.add_argument("--sample", metavar="NAME", help="a built-in sample, in place of files")
    parser.add_argument(
        "--positive", action="append", metavar="LABEL", help="a positive class; may be repeated"
    )
    parser.add_argument(
        "--strength", type=float, help="of the shift made in a sample or a single file, 0 to 1"
    )
    parser.add_argument("--test-site", metavar="NAME", help="make this site's bags the test side")
    parser.add_argument("--seed", type=int, help="for the shift and for MIKI (default 0)")
    group = parser.add_argument_group("MIKI's settings")
    for control in CONTROLS.values():
        if control.name == "random_state":
            continue
        how: dict[str, Any] = {"type": control.kind, "choices": control.choices or None}
        if control.kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        flag = "--" + control.name.replace("_", "-")
        group.add_argument(flag, dest=control.name, help=control.help, **how)
    add_reading_arguments(parser)


def load_experiment(args: argparse.Namespace) -> tuple["Dataset", "Setup"]:
    """A saved run gives its own data and choices."""
    from milviz.data.split import Shift
    from milviz.experiment.design import Setup, notes_on

    if (saved := _saved_run(args)) is not None:
        return saved.dataset, saved.setup
    dataset = _dataset(args)
    if args.strength is not None and (dataset.has_own_split or args.test_site):
        raise InputError("--strength makes a shift, but this data has a test side of its own.")
    shift = Shift(strength=1.0 if args.strength is None else args.strength, seed=args.seed or 0)
    setup = Setup(shift, True, tuple(args.positive or ()), changed(_settings(args)), args.test_site)
    say(*notes_on(dataset, setup))
    return dataset, setup


def say_if_chance(run: "Run") -> None:
    """Before anything else on standard output."""
    if (chance := run.findings.get("chance")) and chance.is_chance:
        print(chance.sentence)


def _settings(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name, None) for name in CONTROLS} | {"random_state": args.seed}
    return {name: value for name, value in given.items() if value is not None}


def _saved_run(args: argparse.Namespace) -> "Run | None":
    from milviz.export.saving import is_saved_run, load_run

    if not (args.train and is_saved_run(args.train)):
        return None
    others = args.test or args.sample or args.positive or args.test_site or _settings(args)
    if others or args.strength is not None:
        raise InputError(
            "A saved run has its own data and settings: give no others. To apply it to new bags, "
            "use `milviz predict`."
        )
    return load_run(args.train)


def _dataset(args: argparse.Namespace) -> "Dataset":
    from milviz.experiment.design import Dataset
    from milviz.io import shared_bag_notes

    if bool(args.sample) == bool(args.train):
        raise InputError("Give either a file of training bags or --sample.")
    if args.sample:
        return Dataset.from_sample(args.sample)
    bags = read_from_arguments(args.train, args)
    test = read_from_arguments(args.test, args, like=bags) if args.test else None
    notes = () if test is None else tuple(shared_bag_notes(bags, test))
    files = tuple(Path(name).resolve().name for name in (args.train, args.test) if name)
    source: dict[str, Any] = {"files": files, "reading": reading_options(args)}
    return Dataset(files[0], bags, test, notes=notes, test_name="".join(files[1:]), **source)


def _run(args: argparse.Namespace) -> None:
    from milviz.analysis import findings, summary
    from milviz.experiment import tables
    from milviz.experiment.run import Run
    from milviz.export.saving import SUFFIX, save_run

    folder = Path(args.out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out must be a folder, but {args.out!r} is a file.")
    if (run := _saved_run(args)) is None:
        dataset, setup = load_experiment(args)
        raw.check_pictures(dataset.bags, args)
        run = Run.fit(dataset, setup)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.TABLES.items():
        write_csv(folder / f"{name}.csv", table(run))
    try:
        with status_line() as progress:
            if not (args.no_report and findings.is_slow(run, "chance")):
                findings.finding(run, "chance", progress)
            if not args.no_report:
                from milviz.export.report import report_html

                write(folder / "report.html", report_html(run, progress).encode())
    finally:  # the fit is kept, whatever becomes of the report
        save_run(run, folder / f"run{SUFFIX}")
    raw.write_pictures(run, args)
    say_if_chance(run)
    say(*run.split.notes, *run.notes, *summary.weight_warnings(run))
    if "chance" not in run.findings:
        say("On data this large, only the report checks that MIKI is better than chance.")
    print(f"Positive class: {run.positive}\n{summary.predictions_sentence(run)}")
    print(f"Written to {folder}")


def _predict(args: argparse.Namespace) -> None:
    from milviz.export.saving import load_run
    from milviz.io import safe_csv

    run = load_run(args.run)
    bags = read_from_arguments(args.file, args, like=run.train)
    table = run.predict(bags)
    raw.write_pictures(run, args, bags)
    if (chance := run.findings.get("chance")) and chance.is_chance:
        say(chance.sentence)
    say(*bags.notes, f"The score is the probability of the positive class, {run.positive}.")
    if args.out:
        write_csv(Path(args.out), table)
    else:
        sys.stdout.write(safe_csv(table).decode("utf-8-sig").replace("\r\n", "\n"))
