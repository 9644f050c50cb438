"""`milviz run`: fit a method, and write its results to a folder."""

import argparse
import errno
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.errors import InputError
from milviz._utils.progress import part_of
from milviz.cli import raw
from milviz.cli.experiment import (
    add_answer_arguments,
    add_run_arguments,
    add_score_arguments,
    load_experiment,
    print_what_ran,
    saved_run,
    say_if_chance,
    score_settings,
    with_answers,
)
from milviz.cli.output import say, status_line
from milviz.cli.ownership import Written, check_folder
from milviz.cli.paper import FOLDER, add_paper_arguments, check_paper, write_paper
from milviz.cli.results import Draft, draft
from milviz.cli.scored_copy import add_copy_argument, check_copy, write_copy
from milviz.models.methods import FITTED, GIVEN

if TYPE_CHECKING:
    from milviz.experiment.run import Run

SAVED_RUN, _REPORT, _ANSWERS = "run.milviz", "report.html", "answers.csv"
_TAKEN = "another command has put its results there meanwhile, so this one adds no more"


def add_command(commands: Any) -> None:
    run = commands.add_parser(
        "run", help="fit a method and write predictions, scores, the saved run and a report"
    )
    add_run_arguments(run)
    add_paper_arguments(run)
    about = f"{', '.join(FITTED)} (default: MIKI, or auto for a continuous outcome)"
    run.add_argument("--method", choices=FITTED, metavar="NAME", help=about)
    add_score_arguments(run.add_argument)
    add_answer_arguments(run.add_argument)
    run.add_argument("--out", required=True, metavar="DIR", help="the folder to write to")
    run.add_argument("--no-report", action="store_true", help="skip the report and its comparisons")
    raw.add_picture_arguments(run)
    add_copy_argument(run, "TEST, or else TRAIN,")
    run.add_argument(
        "--features",
        choices=("auto", "inside", "reference"),
        default="auto",
        help="how the saved run keeps them; by default large ones stay in their own files",
    )
    run.set_defaults(handler=_run)


def _run(args: argparse.Namespace) -> None:
    from milviz.experiment import design, tables
    from milviz.experiment.kinds import fitted_run
    from milviz.export.tables import FOUND

    check_paper(args)
    folder, names = Path(args.out), [f"{name}.csv" for name in (*tables.TABLES, *FOUND)]
    check_folder(folder, [SAVED_RUN, *names, *[_REPORT] * (not args.no_report)])
    check_copy(args.test or args.train, args)
    if args.scores and args.method:
        raise InputError("Give either --method or --scores.")
    reading, args.method = score_settings(args), GIVEN if args.scores else args.method
    if (run := saved_run(args)) is None:
        dataset, setup = load_experiment(args)
        if args.scores:
            scores = design.ScoreFile.at(args.scores)
            setup = replace(setup, settings=setup.settings | reading, scores=scores)
        raw.check_pictures((split := design.make_split(dataset, setup)).test, args)
        setup = with_answers(args, dataset, setup, split)
        with status_line(f"Fitting {design.title_of(setup)}") as progress:
            run = fitted_run(dataset, setup, split, progress)
    else:
        raw.check_pictures(run.test, args)
    with status_line("Saving the fit") as progress, draft() as files:
        progress(0, SAVED_RUN)
        _add_run(files, run, args)
        own = {f"{name}.csv": table for name, table in tables.tables_of(run).items()}
        for i, (name, table) in enumerate(own.items(), 1):
            progress(i / (len(own) + 1), name)
            files.add_csv(folder / name, table(run))
        # They are the user's work, so that a file of answers is never in the way, nor removed.
        if run.setup.answers and not Written(folder).objection(_ANSWERS, [_ANSWERS]):
            files.add_csv(folder / _ANSWERS, run.answers)
        for name in (_REPORT, *(name for name in names if name not in own)):
            if not Written(folder).objection(name, [name]):  # it would be of another run
                files.remove([folder / name])
        files.remove(raw.outdated_pictures(run, folder, args.overlays, args.geojson))
    write_copy(run, args.test or args.train, args)
    _add_the_rest(run, args)
    print(f"Written to {folder}")
    if args.paper:
        _write_paper(run, args.paper)
    elif not args.no_report:
        words = ["milviz", "run", folder / SAVED_RUN, "--out", folder, "--paper", folder / FOLDER]
        say(f"For figures as SVG, PNG and PDF, and tables for print: {shlex.join(map(str, words))}")


def _write_paper(run: "Run", folder: Path) -> None:
    from milviz.export import write_up
    from milviz.export.report import report_figures
    from milviz.export.tables import all_tables

    tables = {name: table() for name, table in all_tables(run).items()}
    write_paper(folder, "run", tables, report_figures(run), run.caption, write_up.of_run(run))


def _say_result(run: "Run") -> None:
    from milviz.analysis import findings, learning, summary
    from milviz.analysis.choice import choice_sentence

    if learning.is_wanted(run):
        with status_line("Fitting with no answers") as progress:
            findings.finding(run, learning.FINDING, progress)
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
    left_out = filter(None, [learning.left_out_sentence(run)])
    print(summary.predictions_sentence(run), *left_out, summary.share_sentence(run), flush=True)


def _add_run(files: Draft, run: "Run", args: argparse.Namespace) -> None:
    from milviz.export.saving import write_run

    files.add(Path(args.out, SAVED_RUN), partial(write_run, run, features=args.features))


def _add_the_rest(run: "Run", args: argparse.Namespace) -> None:
    """Pictures, the check against chance and the report, beside the fit that is saved already.

    The result is said as soon as it is known, since the report's comparisons take far longer.
    """
    from milviz.analysis import findings, summary
    from milviz.export.schema.findings import SAVED_FINDINGS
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
            if (run.findings.keys() - found) & set(SAVED_FINDINGS):
                _add_run(files, run, args)
            if not args.no_report:
                files.add(saved.with_name(_REPORT), report)
            for name, table in found_tables(run).items():
                files.add_csv(saved.with_name(f"{name}.csv"), table())
            if saved.stat().st_mtime_ns != written:
                raise FileExistsError(errno.EEXIST, _TAKEN, args.out)
    except InputError as error:
        raise InputError(f"{error} The fit and its tables are saved in {args.out}.") from None
