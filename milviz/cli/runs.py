"""`milviz run` and `milviz predict`."""

import argparse
import errno
import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.errors import InputError
from milviz._utils.progress import part_of
from milviz._utils.words import counted
from milviz.cli import raw
from milviz.cli.output import say, status_line
from milviz.cli.ownership import Written, check_folder
from milviz.cli.paper import FOLDER, add_paper_arguments, check_paper, write_paper
from milviz.cli.reading import add_reading_arguments, read_from_arguments, reading_options
from milviz.cli.results import Draft, draft
from milviz.experiment.controls import CONTROLS, changed
from milviz.models.methods import FITTED, GIVEN, SHARED_SETTINGS

if TYPE_CHECKING:
    from milviz.data.split import Split
    from milviz.experiment.design import Dataset, Setup
    from milviz.experiment.run import Run

SAVED_RUN, _REPORT = "run.milviz", "report.html"
_COPY = "write a copy of the AnnData file {} with the scores in obs"
_TAKEN = "another command has put its results there meanwhile, so this one adds no more"


def add_commands(commands: Any) -> None:
    run = commands.add_parser(
        "run", help="fit a method and write predictions, scores, the saved run and a report"
    )
    add_run_arguments(run)
    add_paper_arguments(run)
    about = f"{', '.join(FITTED)} (default: MIKI)"
    run.add_argument("--method", choices=FITTED, metavar="NAME", help=about)
    add_score_arguments(run.add_argument)
    run.add_argument("--out", required=True, metavar="DIR", help="the folder to write to")
    run.add_argument("--no-report", action="store_true", help="skip the report and its comparisons")
    raw.add_picture_arguments(run)
    run.add_argument("--h5ad", type=Path, metavar="COPY", help=_COPY.format("TEST, or else TRAIN,"))
    run.add_argument(
        "--features",
        choices=("auto", "inside", "reference"),
        default="auto",
        help="how the saved run keeps them; by default large ones stay in their own files",
    )
    run.set_defaults(handler=_run)

    predict = commands.add_parser("predict", help="apply a saved run to new bags")
    predict.add_argument("run", metavar="RUN")
    predict.add_argument("file", metavar="FILE")
    predict.add_argument("--out", metavar="CSV", help="by default, standard output")
    add_reading_arguments(predict)
    add_paper_arguments(predict)
    raw.add_picture_arguments(predict)
    predict.add_argument("--h5ad", type=Path, metavar="COPY", help=_COPY.format("FILE"))
    predict.set_defaults(handler=_predict)


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train", nargs="?", metavar="TRAIN", help="labelled bags, or a saved run")
    parser.add_argument("test", nargs="?", metavar="TEST", help="without it, TRAIN is split")
    parser.add_argument("--sample", metavar="NAME", help="a built-in sample, in place of files")
    parser.add_argument(
        "--positive", action="append", metavar="LABEL", help="a positive class; may be repeated"
    )
    parser.add_argument(
        "--strength", type=float, help="of the shift, 0 to 1 (default: 0, or 1 for a sample)"
    )
    parser.add_argument("--test-site", metavar="NAME", help="make this site's bags the test side")
    parser.add_argument("--seed", type=int, help="for the shift and for the method (default 0)")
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


def add_score_arguments(flag: Any) -> None:
    about = "your own model: columns bag and score, and for instances also instance and attention"
    flag("--scores", type=Path, metavar="FILE", help=about)
    flag("--id-column", metavar="COLUMN", help="the column of FILE that names the bags")
    flag("--score-column", metavar="COLUMN", help="the column of FILE that holds the scores")
    flag("--threshold", type=float, help="your model calls a bag positive above this score")


def score_settings(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in ("id_column", "score_column", "threshold")}
    given = {name: value for name, value in given.items() if value is not None}
    if given and not args.scores:
        raise InputError("--id-column, --score-column and --threshold need --scores.")
    return given


def load_experiment(args: argparse.Namespace) -> tuple["Dataset", "Setup"]:
    """A saved run gives its own data and choices."""
    from milviz.experiment.design import Setup, notes_on, shift_for

    if (saved := saved_run(args)) is not None:
        return saved.dataset, saved.setup
    dataset = _dataset(args)
    if args.strength is not None and (dataset.has_own_split or args.test_site):
        raise InputError("--strength makes a shift, but this data has a test side of its own.")
    asked = {"strength": args.strength, "seed": args.seed}
    shift = shift_for(dataset, **{name: x for name, x in asked.items() if x is not None})
    method, settings = getattr(args, "method", None) or Setup.method, _settings(args)
    if method != "MIKI" and (own := [name for name in settings if name not in SHARED_SETTINGS]):
        flag = "--" + own[0].replace("_", "-")
        raise InputError(f"{flag} is a setting of MIKI, and the method is {method}.")
    setup = Setup(
        shift, True, tuple(args.positive or ()), changed(settings), args.test_site, method
    )
    say(*notes_on(dataset, setup))
    return dataset, setup


def print_what_ran(dataset: "Dataset", setup: "Setup", split: "Split | None" = None) -> None:
    """The positive class, the method, and how the sides came about."""
    from milviz.experiment.recipe import Recipe

    recipe = Recipe.of(dataset, setup)
    print(f"Positive class: {' + '.join(recipe.positive)}\nMethod: {recipe.form}")
    if split is not None:
        sizes = f"{len(split.train):,} training and {counted(len(split.test), 'test bag')}"
        print(f"Split: {sizes}, {recipe.origin_of_sides}")


def say_if_chance(run: "Run") -> None:
    """Before anything else on standard output."""
    if (chance := run.findings.get("chance")) and chance.is_chance:
        print(chance.sentence)


def _settings(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name, None) for name in CONTROLS} | {"random_state": args.seed}
    return {name: value for name, value in given.items() if value is not None}


def saved_run(args: argparse.Namespace) -> "Run | None":
    from milviz.export.saving import is_saved_run, load_run

    if not (args.train and is_saved_run(args.train)):
        return None
    others = args.test or args.sample or args.positive or args.test_site or _settings(args)
    if others or args.strength is not None or getattr(args, "method", None):
        raise InputError(
            "A saved run has its own data and settings: give no others. To apply it to new bags, "
            "use `milviz predict`."
        )
    return load_run(args.train)


def _dataset(args: argparse.Namespace) -> "Dataset":
    from milviz.experiment.design import Dataset

    if bool(args.sample) == bool(args.train):
        raise InputError("Give either a file of training bags or --sample.")
    if args.sample:
        return Dataset.from_sample(args.sample)
    bags = read_from_arguments(args.train, args)
    test = read_from_arguments(args.test, args, like=bags) if args.test else None
    files = tuple(Path(name).resolve().name for name in (args.train, args.test) if name)
    source: dict[str, Any] = {"files": files, "reading": reading_options(args)}
    return Dataset(files[0], bags, test, test_name="".join(files[1:]), **source)


def _run(args: argparse.Namespace) -> None:
    from milviz.experiment import design, tables
    from milviz.experiment.run import Run
    from milviz.export.tables import FOUND

    check_paper(args)
    folder, names = Path(args.out), [f"{name}.csv" for name in (*tables.TABLES, *FOUND)]
    check_folder(folder, [SAVED_RUN, *names, *[_REPORT] * (not args.no_report)])
    _check_copy(args.test or args.train, args)
    if args.scores and args.method:
        raise InputError("Give either --method or --scores.")
    reading, args.method = score_settings(args), GIVEN if args.scores else args.method
    if (run := saved_run(args)) is None:
        dataset, setup = load_experiment(args)
        if args.scores:
            scores = design.ScoreFile.at(args.scores)
            setup = replace(setup, settings=setup.settings | reading, scores=scores)
        raw.check_pictures((split := design.make_split(dataset, setup)).test, args)
        with status_line(f"Fitting {design.title_of(setup)}") as progress:
            run = Run.fit(dataset, setup, split, progress)
    else:
        raw.check_pictures(run.test, args)
    with status_line("Saving the fit") as progress, draft() as files:
        progress(0, SAVED_RUN)
        _add_run(files, run, args)
        own = {f"{name}.csv": table for name, table in tables.tables_of(run).items()}
        for i, (name, table) in enumerate(own.items(), 1):
            progress(i / (len(own) + 1), name)
            files.add_csv(folder / name, table(run))
        for name in (_REPORT, *(name for name in names if name not in own)):
            if not Written(folder).objection(name, [name]):  # it would be of another run
                files.remove([folder / name])
        files.remove(raw.outdated_pictures(run, folder, args.overlays, args.geojson))
    _write_copy(run, args.test or args.train, args)
    _add_the_rest(run, args)
    print(f"Written to {folder}")
    if args.paper:
        _write_paper(run, args.paper)
    elif not args.no_report:
        words = ["milviz", "run", folder / SAVED_RUN, "--out", folder, "--paper", folder / FOLDER]
        say(f"For figures as SVG, PNG and PDF, and tables for print: {shlex.join(map(str, words))}")


def _check_copy(source: str | None, args: argparse.Namespace) -> None:
    from milviz.export.scored_cells import checked_original

    if args.h5ad:
        check_folder(args.h5ad.parent, [])
        checked_original(source, args.h5ad)


def _write_copy(run: "Run", source: str, args: argparse.Namespace) -> None:
    from milviz.export.scored_cells import write_scored_copy

    if args.h5ad:
        write_scored_copy(run, source, args.h5ad, reading_options(args))
        say(f"The copy with each cell's scores is {args.h5ad}.")


def _write_paper(run: "Run", folder: Path) -> None:
    from milviz.export import write_up
    from milviz.export.report import report_figures
    from milviz.export.tables import all_tables

    tables = {name: table() for name, table in all_tables(run).items()}
    write_paper(
        folder, "run", tables, report_figures(run), run.recipe.caption, write_up.of_run(run)
    )


def _say_result(run: "Run") -> None:
    from milviz.analysis import findings, summary
    from milviz.analysis.choice import choice_sentence

    say_if_chance(run)
    for shortcut in findings.shortcuts_of(run):
        print(shortcut.sentence)
    said = run.dataset.all_notes
    say(
        *(note for note in run.split.notes if note not in said),
        *run.notes,
        *summary.weight_warnings(run),
    )
    if "chance" not in run.findings:
        say("On data this large, only the report checks the result against chance.")
    print_what_ran(run.dataset, run.setup, run.split)
    if chosen := choice_sentence(run):
        print(chosen)
    print(summary.predictions_sentence(run), summary.share_sentence(run), flush=True)


def _add_run(files: Draft, run: "Run", args: argparse.Namespace) -> None:
    from milviz.export.saving import write_run

    files.add(Path(args.out, SAVED_RUN), partial(write_run, run, features=args.features))


def _add_the_rest(run: "Run", args: argparse.Namespace) -> None:
    """Pictures, the check against chance and the report, beside the fit that is saved already.

    The result is said as soon as it is known, since the report's comparisons take far longer.
    """
    from milviz.analysis import findings, summary
    from milviz.export.tables import found_tables

    saved, found = Path(args.out, SAVED_RUN), set(run.findings)
    written = saved.stat().st_mtime_ns
    stage = "Checking against chance" if args.no_report else "Making the report"
    try:
        with draft(run.fingerprint) as files:
            raw.add_pictures(files, run, args)
        if "chance" not in found and not (args.no_report and findings.is_slow(run, "chance")):
            said = summary.predictions_sentence(run)
            say(f"The predictions are in {args.out}, not yet checked against chance. {said}")
            with status_line(stage) as progress:
                findings.finding(run, "chance", part_of(progress, 0, 1 if args.no_report else 0.2))
        _say_result(run)
        with status_line(stage) as progress, draft() as files:
            if not args.no_report:
                from milviz.export.report import report_html

                report = report_html(run, part_of(progress, 0.2, 1)).encode()
            if set(run.findings) - found - {"blind"}:  # that one is not worth a second saving
                _add_run(files, run, args)
            if not args.no_report:
                files.add(saved.with_name(_REPORT), report)
            for name, table in found_tables(run).items():
                files.add_csv(saved.with_name(f"{name}.csv"), table())
            if saved.stat().st_mtime_ns != written:
                raise FileExistsError(errno.EEXIST, _TAKEN, args.out)
    except InputError as error:
        raise InputError(f"{error} The fit and its tables are saved in {args.out}.") from None


def _predict(args: argparse.Namespace) -> None:
    from milviz.export.saving import load_run
    from milviz.io import safe_csv

    check_paper(args)
    if args.out:
        check_folder(Path(args.out).parent, {Path(args.out).name: "predictions.csv"})
    _check_copy(args.file, args)
    run = load_run(args.run)
    bags = read_from_arguments(args.file, args, like=run.train)
    raw.check_pictures(bags, args)
    with status_line() as progress:
        progress(0, "Predicting")
        table = (applied := run.applied_to(bags)).predict()
    with draft(run.fingerprint) as files:
        if args.out:
            files.add_csv(Path(args.out), table)
        raw.add_pictures(files, run, args, applied)
    if (chance := run.findings.get("chance")) and chance.is_chance:
        say(chance.sentence)
    say(*bags.notes)
    _write_copy(run, args.file, args)
    if args.out:
        print(f"Positive class: {run.positive}\nMethod: {run.form}\nWritten to {args.out}")
    else:  # a column names the positive class
        sys.stdout.write(safe_csv(table).decode("utf-8-sig").replace("\r\n", "\n"))
    if args.paper:
        _write_paper_on_new_bags(run, applied, Path(args.file).resolve().name, args.paper)


def _write_paper_on_new_bags(run: "Run", applied: "Run", name: str, folder: Path) -> None:
    from milviz import figures
    from milviz.export import write_up

    drawn = [figures.bag_scores]
    if {0, 1} <= set(applied.truth(applied.test)):
        drawn += [figures.confusion_matrix, figures.precision_recall, figures.calibration_curve]
    new_bags = f"{counted(len(applied.test), 'bag')} of {name}"
    made_by = f"{new_bags}, scored by the run on {run.recipe.caption}"
    said = made_by, write_up.of_run(run, applied_to=new_bags)
    tables = {"predictions": applied.predict()}
    write_paper(folder, "predict", tables, (draw(applied) for draw in drawn), *said)
