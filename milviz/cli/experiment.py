"""The data and settings of an experiment, as flags that several commands share."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.errors import InputError
from milviz._utils.words import counted
from milviz.cli.output import say, status_line
from milviz.cli.reading import (
    add_reading_arguments,
    on_slides,
    read_from_arguments,
    reading_options,
)
from milviz.experiment.controls import CONTROLS, changed
from milviz.models.methods import SHARED_SETTINGS

if TYPE_CHECKING:
    from milviz.data.split import Split
    from milviz.experiment.dataset import Dataset
    from milviz.experiment.design import Setup
    from milviz.experiment.run import Run


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train", nargs="?", metavar="TRAIN", help="labelled bags, or a saved run")
    parser.add_argument("test", nargs="?", metavar="TEST", help="without it, TRAIN is split")
    parser.add_argument("--sample", metavar="NAME", help="a built-in sample, in place of files")
    parser.add_argument(
        "--positive",
        action="append",
        metavar="LABEL",
        help="a positive class, which may be repeated; or a cut of the outcome, such as '>= 7' "
        "(default: predict all of three or more classes, or the outcome itself)",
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


def add_answer_arguments(flag: Any) -> None:
    about = "your answers: columns bag, instance and is_key, or bag and label"
    flag("--answers", type=Path, metavar="FILE", help=about)
    about = "take the training bags' instance labels as answers"
    flag("--use-instance-labels", action="store_true", help=about)


def with_answers(
    args: argparse.Namespace, dataset: "Dataset", setup: "Setup", split: "Split"
) -> "Setup":
    from milviz.experiment.answer_table import added_to

    setup = replace(setup, uses_instance_labels=args.use_instance_labels)
    if args.answers:
        setup, refused = added_to(setup, args.answers, dataset, split)
        say(*refused)
    return setup


def _taught(run: "Run", path: Path) -> "Run":
    from milviz.experiment.answer_table import added

    run.check_teachable()
    answers, refused = added(run.lesson, path)
    say(*refused)
    with status_line("Learning from the answers") as progress:
        return run.with_answers(answers, progress)


def score_settings(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in ("id_column", "score_column", "threshold")}
    given = {name: value for name, value in given.items() if value is not None}
    if given and not args.scores:
        raise InputError("--id-column, --score-column and --threshold need --scores.")
    return given


def load_experiment(args: argparse.Namespace) -> tuple["Dataset", "Setup"]:
    """A saved run gives its own data and choices, but not its answers."""
    from milviz.analysis.batch import WITHOUT_ANSWERS
    from milviz.experiment.design import Setup, notes_on, shift_for, usual_method

    if (saved := saved_run(args)) is not None:
        say(*[WITHOUT_ANSWERS] * bool(saved.recipe.teaching))
        return saved.dataset, saved.setup.untaught()
    dataset = _dataset(args)
    if args.strength is not None and (dataset.has_own_split or args.test_site):
        raise InputError("--strength makes a shift, but this data has a test side of its own.")
    asked = {"strength": args.strength, "seed": args.seed}
    shift = shift_for(dataset, **{name: x for name, x in asked.items() if x is not None})
    positive, settings = tuple(args.positive or ()), _settings(args)
    method = getattr(args, "method", None) or usual_method(dataset, positive)
    if method != "MIKI" and (own := [name for name in settings if name not in SHARED_SETTINGS]):
        flag = "--" + own[0].replace("_", "-")
        raise InputError(f"{flag} is a setting of MIKI, and the method is {method}.")
    setup = Setup(shift, True, positive, changed(settings), args.test_site, method)
    say(*notes_on(dataset, setup))
    return dataset, setup


def print_what_ran(dataset: "Dataset", setup: "Setup", split: "Split | None" = None) -> None:
    """The positive class, the method, and how the sides came about."""
    from milviz.experiment.recipe import Recipe

    recipe = Recipe.of(dataset, setup)
    print(f"{recipe.aim}\nMethod: {recipe.form}")
    if recipe.teaching:
        print(f"Answers: {recipe.teaching}")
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
    from milviz.export.references import sets_of
    from milviz.export.saving import is_saved_run, load_run
    from milviz.io.slide_links import link_folder

    if not (args.train and is_saved_run(args.train)):
        return None
    others = args.test or args.sample or args.positive or args.test_site or _settings(args)
    others = others or getattr(args, "use_instance_labels", False)
    if others or args.strength is not None or getattr(args, "method", None):
        raise InputError(
            "A saved run has its own data and settings: give no others. To apply it to new bags, "
            "use `milviz predict`."
        )
    run = load_run(args.train)
    if args.slides:
        say(*link_folder(sets_of(run), args.slides))
    return _taught(run, args.answers) if getattr(args, "answers", None) else run


def _dataset(args: argparse.Namespace) -> "Dataset":
    from milviz.encoders.sources import SLIDE_OPTIONS
    from milviz.experiment.dataset import Dataset

    if bool(args.sample) == bool(args.train):
        raise InputError("Give either a file of training bags or --sample.")
    if args.sample:
        return Dataset.from_sample(args.sample)
    sides = [read_from_arguments(args.train, args)]
    sides += [read_from_arguments(args.test, args, like=sides[0])] if args.test else []
    bags, test, *_ = *on_slides(args, *sides), None
    files = tuple(Path(name).resolve().name for name in (args.train, args.test) if name)
    source: dict[str, Any] = {"files": files, "reading": reading_options(args)}
    if test:  # these were given for both sides
        source["test_reading"] = {k: v for k, v in source["reading"].items() if k in SLIDE_OPTIONS}
    return Dataset(files[0], bags, test, test_name="".join(files[1:]), **source)
