"""`milviz cv`."""

import argparse
from pathlib import Path
from typing import Any

from milviz._utils.errors import InputError
from milviz.cli.comparing import resumed
from milviz.cli.experiment import add_run_arguments, load_experiment
from milviz.cli.ownership import check_folder
from milviz.cli.paper import add_paper_arguments, check_paper, write_paper
from milviz.cli.results import draft
from milviz.models.methods import FITTED

_WRITTEN = ("cv.csv", "cv_folds.csv", "cv_scores.csv")


def add_command(commands: Any) -> None:
    summary = "cross-validate several methods on the same folds"
    parser = commands.add_parser("cv", help=summary, description=summary)
    parser.set_defaults(handler=_cross_validate)
    add_run_arguments(parser)
    add_paper_arguments(parser, by_default=True)
    flag = parser.add_argument
    names = f"some of {', '.join(FITTED)}, separated by commas"
    names += " (default: the method of a run, size, and covariates if there are other columns)"
    flag("--methods", metavar="NAMES", help=names)
    flag(
        "--folds", type=int, default=5, metavar="N", help="unless the file has its own (default: 5)"
    )
    flag("--repeats", type=int, default=1, metavar="N", help="with other folds (default: 1)")
    out = f"write {', '.join(_WRITTEN)}, and runs.csv, from which the same command resumes"
    flag("--out", type=Path, metavar="DIR", help=out)
    flag("--jobs", type=int, metavar="N", help="processes (default: one a core)")


def _cross_validate(args: argparse.Namespace) -> None:
    from milviz.analysis.cross_validation import CrossValidation, blind_methods

    if args.test or args.test_site or (args.strength is not None and not args.sample):
        raise InputError("Each fold is the test side in turn: give one file, and no other split.")
    check_paper(args)
    dataset, setup = load_experiment(args)
    methods = [setup.method, *blind_methods(dataset)]
    if args.methods is not None:
        methods = args.methods.replace(",", " ").split()
    plan = CrossValidation(
        dataset, setup, baselines=tuple(methods), n_folds=args.folds, n_repeats=args.repeats
    )
    paths = [args.out / name for name in _WRITTEN] if args.out else []
    if args.out:
        check_folder(args.out, _WRITTEN)
    done = resumed(plan, args.out and args.out / "runs.csv", args, *paths)
    found = plan.results(done)
    positive = {} if plan.positive is None else {"positive class": plan.positive}
    with draft() as files:
        tables = found.table(), found.by_fold, plan.by_bag(done)
        for path, table in zip(paths, tables, strict=False):
            files.add_csv(path, table.assign(**positive))
    labels = ", ".join(map(str, plan.target.labels))
    print(f"Positive class: {plan.positive}" if positive else f"Predicted: {labels}")
    print(found.sentence)
    print(f"Each figure is a mean over folds of {len(plan.bags):,} bags, with its 95% interval.")
    worded = {"results": found.worded_table()}
    if len(plan.wanted) > 1:
        worded["differences"] = found.worded_table(differences=True)
    for table in worded.values():
        print(f"\n{table.to_string(index=False)}")
    for note in filter(None, (plan.target.NOTE, *plan.notes)):
        print(f"Note: {note}")
    if args.paper:
        from milviz.export.write_up import of_cross_validation
        from milviz.figures.cross_validation import fold_scores

        said = plan.recipe(found.first).caption, of_cross_validation(plan)
        write_paper(
            args.paper, "cv", worded | {"folds": found.by_fold}, [fold_scores(found)], *said
        )
