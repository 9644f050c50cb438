"""`milviz predict`: apply a saved run to new bags."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.words import counted
from milviz.cli import raw
from milviz.cli.output import say, status_line
from milviz.cli.ownership import check_folder
from milviz.cli.paper import add_paper_arguments, check_paper, write_paper
from milviz.cli.reading import add_reading_arguments, on_slides, read_from_arguments
from milviz.cli.results import draft
from milviz.cli.scored_copy import add_copy_argument, check_copy, write_copy

if TYPE_CHECKING:
    from milviz.experiment.run import Run


def add_command(commands: Any) -> None:
    predict = commands.add_parser("predict", help="apply a saved run to new bags")
    predict.add_argument("run", metavar="RUN")
    predict.add_argument("file", metavar="FILE")
    predict.add_argument("--out", metavar="CSV", help="by default, standard output")
    add_reading_arguments(predict)
    add_paper_arguments(predict)
    raw.add_picture_arguments(predict)
    add_copy_argument(predict, "FILE")
    predict.set_defaults(handler=_predict)


def _predict(args: argparse.Namespace) -> None:
    from milviz.data.classes import unseen_class_notes
    from milviz.experiment.design import classes_of
    from milviz.export.saving import load_run
    from milviz.io import safe_csv

    check_paper(args)
    if args.out:
        check_folder(Path(args.out).parent, {Path(args.out).name: "predictions.csv"})
    check_copy(args.file, args)
    run = load_run(args.run)
    (bags,) = on_slides(args, read_from_arguments(args.file, args, like=run.train))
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
    if not run.dataset.outcome:  # merged classes have other names than the file's
        known = classes_of(run.dataset).tolist() if run.setup.positive else run.classes
        say(*unseen_class_notes(bags, known))
    write_copy(run, args.file, args)
    if args.out:
        print(f"{run.recipe.aim}\nMethod: {run.form}\nWritten to {args.out}")
    else:  # a column names the positive class
        sys.stdout.write(safe_csv(table).decode("utf-8-sig").replace("\r\n", "\n"))
    if args.paper:
        _write_paper_on_new_bags(run, applied, Path(args.file).resolve().name, args.paper)


def _write_paper_on_new_bags(run: "Run", applied: "Run", name: str, folder: Path) -> None:
    from milviz import figures
    from milviz.analysis.targets import has_several
    from milviz.export import write_up

    drawn = [figures.bag_scores]
    if has_several(run):
        drawn = [figures.confusion_matrix] * (applied.test.labels is not None)
    elif not run.train.outcome and {0, 1} <= set(applied.truth(applied.test)):
        drawn += [figures.confusion_matrix, figures.precision_recall, figures.calibration_curve]
    new_bags = f"{counted(len(applied.test), 'bag')} of {name}"
    made_by = f"{new_bags}, scored by the run on {applied.caption}"
    said = made_by, write_up.of_run(run, applied_to=new_bags)
    tables = {"predictions": applied.predict()}
    write_paper(folder, "predict", tables, (draw(applied) for draw in drawn), *said)
