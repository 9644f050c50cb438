"""`milviz compare`, `milviz sweep` and `milviz sites`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.errors import InputError, check_choice, check_count
from milviz._utils.places import writing_to
from milviz._utils.words import two_places
from milviz.cli.experiment import (
    add_run_arguments,
    add_score_arguments,
    load_experiment,
    print_what_ran,
    saved_run,
    say_if_chance,
    score_settings,
)
from milviz.cli.output import status_line
from milviz.cli.ownership import Written, check_folder
from milviz.cli.paper import add_paper_arguments, check_paper, write_paper
from milviz.cli.results import draft
from milviz.cli.stopping import silent_children
from milviz.experiment.controls import FORM_COLUMN

if TYPE_CHECKING:
    from milviz.analysis.batch import Batch, Results

_COMPARED = (
    "metrics.csv",
    "method_scores.csv",
    "instance_scores.csv",
    "method_instance_metrics.csv",
)


def add_commands(commands: Any) -> None:
    def add(name: str, summary: str, handler: Any, baselines: str) -> Any:
        parser = commands.add_parser(name, help=summary, description=summary)
        parser.late_help = _baselines_help
        parser.set_defaults(handler=handler)
        add_run_arguments(parser)
        add_paper_arguments(parser, by_default=name != "sweep")  # its --out is no folder
        choices = f"all, none, or some of those below, separated by commas (default: {baselines})"
        parser.add_argument("--baselines", default=baselines, metavar="NAMES", help=choices)
        return parser.add_argument

    flag = add(
        "compare", "tell whether MIKI helps, which part, and how baselines do", _compare, "all"
    )
    add_score_arguments(flag)
    flag("--out", type=Path, metavar="DIR", help=f"write {', '.join(_COMPARED)}")

    summary = "measure MIKI over the shift's strength, or one setting, and over seeds"
    flag = add("sweep", summary, _sweep, "none")
    varied = "strength (the default), or a setting of MIKI such as expected_positive_share or gamma"
    flag("--vary", default="strength", metavar="NAME", help=varied)
    flag("--values", help="separated by commas (default: a usual range)")
    flag("--repeats", type=int, default=5, metavar="N", help="seeds (default: 5)")
    out = "a CSV file, written as the sweep goes; the same command resumes it"
    flag("--out", type=Path, required=True, metavar="FILE", help=out)
    flag("--jobs", type=int, metavar="N", help="processes (default: one a core)")

    flag = add("sites", "test on each site in turn, after training on the others", _sites, "all")
    out = "write sites.csv, and runs.csv, from which the same command resumes"
    flag("--out", type=Path, metavar="DIR", help=out)
    flag("--jobs", type=int, metavar="N", help="processes (default: one a core)")


def _baselines_help() -> str:
    from milviz.analysis.baselines import BASELINES

    rows = (f"  {key:<15} {each.title}. {each.description}\n" for key, each in BASELINES.items())
    return f"\nbaselines:\n{''.join(rows)}"


def _baselines(args: argparse.Namespace) -> tuple[str, ...]:
    from milviz.analysis.baselines import BASELINES

    words = {"all": list(BASELINES), "none": []}
    names = words.get(args.baselines, args.baselines.replace(",", " ").split())
    for name in names:
        check_choice("A baseline", name, BASELINES)
    return tuple(names)


def _compare(args: argparse.Namespace) -> None:
    from milviz._utils.cluster import workers
    from milviz.analysis import findings, summary, verdict
    from milviz.analysis.chance import doubted
    from milviz.analysis.instance_scores import InstanceScores
    from milviz.analysis.methods import BASELINE
    from milviz.analysis.own_scores import as_method
    from milviz.data.labels import labels_of
    from milviz.experiment.design import check_method, make_split, title_of
    from milviz.experiment.kinds import fitted_run
    from milviz.experiment.score_table import ScoreTable
    from milviz.models.methods import GIVEN

    score_settings(args)
    check_paper(args)
    if args.out:
        check_folder(args.out, _COMPARED)
    names, run, own = _baselines(args), saved_run(args), []
    dataset, setup = (run.dataset, run.setup) if run else load_experiment(args)
    split = run.split if run else make_split(dataset, setup)
    if args.scores:
        check_method(dataset, setup.with_method(GIVEN))
        table = ScoreTable.read(args.scores.name, args.scores.read_bytes())
        choices = args.score_column, args.threshold, args.id_column
        classes = sorted(set(labels_of(split.train)))
        if len(classes) > 2 and not setup.positive:
            own.append(as_method(table.matched_classes(split.test, classes, *choices)[0]))
        else:
            own.append(as_method(table.matched(split.test, *choices)))
    with workers(args.scheduler):
        with status_line(f"Fitting {title_of(setup, dataset)}") as progress:
            run = run or fitted_run(dataset, setup, split, progress)
        with status_line("Checking against chance") as progress:
            findings.finding(run, "chance", progress)
        with status_line("Comparing") as progress:
            comparison = findings.with_baselines(run, names, progress).with_methods(own)
    instances = InstanceScores.of(run, comparison)
    tables = {
        "metrics": comparison.metrics_table(),
        "method_scores": comparison.scores_table(),
        "instance_scores": instances.table(),
    }
    if instances.is_measurable:
        tables["method_instance_metrics"] = instances.metrics_table()
    if args.out:
        with draft() as files:
            for name, table in tables.items():
                files.add_csv(args.out / f"{name}.csv", table.assign(**{FORM_COLUMN: run.form}))
            ours = (name for name in _COMPARED if not Written(args.out).objection(name, [name]))
            files.remove(args.out / name for name in ours)  # an earlier run may have had more
    say_if_chance(run)
    print_what_ran(dataset, setup, split)
    if comparison.stages:
        print(verdict.ablation_sentence(comparison))
    if comparison.of_kind(BASELINE):
        print(verdict.baseline_sentence(comparison))
    for method in own:
        print(verdict.own_sentence(comparison, method), method.description)
    if instances.aucs:
        print(doubted(run, instances.sentence))
    print(f"\n{comparison.summary_table().to_string(index=False)}")
    if instances.is_measurable:
        print(
            f"\n{tables['method_instance_metrics'].to_string(index=False, float_format=two_places)}"
        )
    for skipped in comparison.skipped.values():
        print(skipped.sentence)
    notes = (*summary.weight_warnings(run), *split.notes, *run.notes, *comparison.notes)
    for note in dict.fromkeys(filter(None, (comparison.target.NOTE, *notes))):
        print(f"Note: {note}")
    if args.paper:
        from milviz.export import write_up
        from milviz.figures import comparing as drawn
        from milviz.figures.instance_scores import instance_aucs

        figures = [drawn.baseline_scores(comparison)]
        figures += [drawn.miki_ladder(comparison)] if comparison.stages else []
        figures += [drawn.roc_curves(comparison)] if "AUC" in comparison.metrics else []
        figures += [instance_aucs(instances)] if instances.aucs else []
        tables["results"], methods = comparison.summary_table(), write_up.of_run(run, comparison)
        write_paper(args.paper, "compare", tables, figures, run.caption, methods)


def _sweep(args: argparse.Namespace) -> None:
    from milviz.analysis.curves import FLATTERY, NAMES, Curves
    from milviz.analysis.sweep import USUAL_VALUES, Sweep, parse_values
    from milviz.experiment.recipe import Recipe

    check_paper(args)
    varied = args.vary.replace("-", "_")
    values = USUAL_VALUES.get(varied, ()) if args.values is None else parse_values(args.values)
    sweep = Sweep(*load_experiment(args), varied, values, args.repeats, baselines=_baselines(args))
    done, usable = resumed(sweep, args.out, args), sweep.usable_metrics
    curves = Curves(sweep, done, "balanced accuracy" if "AUC" in usable else usable[0])
    print_what_ran(sweep.dataset, sweep.setup)
    if varied != "strength":
        print(f"Split: {Recipe.of(sweep.dataset, sweep.setup).origin_of_sides}")
    print(f"{curves.sentence}\n\n{curves.table().to_string(index=False)}")
    for note in filter(None, (curves.caveat, varied not in NAMES and FLATTERY)):
        print(f"Note: {note}")
    if args.paper:
        from milviz.export import write_up
        from milviz.figures.sweeps import sweep_curves

        tables = {"means": curves.table(), "runs": sweep.table(done)}
        made_by, methods = Recipe.of(sweep.dataset, sweep.setup).caption, write_up.of_sweep(sweep)
        write_paper(args.paper, "sweep", tables, [sweep_curves(curves)], made_by, methods)


def _sites(args: argparse.Namespace) -> None:
    from milviz.analysis import site_words
    from milviz.analysis.site_findings import SiteResults
    from milviz.analysis.sites import Sites
    from milviz.experiment.design import form_of

    if args.test or args.test_site or args.strength is not None:
        raise InputError("Each site is the test side in turn: give one file, and no other split.")
    check_paper(args)
    sites = Sites(*load_experiment(args), baselines=_baselines(args))
    rows, table = (args.out and args.out / name for name in ("runs.csv", "sites.csv"))
    if args.out:
        check_folder(args.out, [table.name])
    found = SiteResults(sites, resumed(sites, rows, args, table))
    if args.out:
        with draft() as files:
            form = {FORM_COLUMN: form_of(sites.setup_of(sites.cells[0]))}
            files.add_csv(table, sites.by_method(found.done).assign(**form))
    print_what_ran(sites.dataset, sites.setup_of(sites.cells[0]))
    print(site_words.headline(found), site_words.summary(found))
    print(f"Each figure is {found.metric}, with its 95% interval.")
    for _, row in site_words.overview(found).iterrows():
        print("", *(f"{name:<32} {value}" for name, value in row.items()), sep="\n")
    for note in site_words.notes(found):
        print(f"Note: {note}")
    if args.paper:
        from milviz.experiment.recipe import EACH_SITE, Recipe
        from milviz.export import write_up
        from milviz.figures.sites import site_scores

        tables = {"results": site_words.overview(found), "metrics": sites.by_method(found.done)}
        made_by = Recipe.of(sites.dataset, sites.setup_of((EACH_SITE, 0))).caption
        figures = [site_scores(found)]
        write_paper(args.paper, "sites", tables, figures, made_by, write_up.of_sites(sites))


def resumed(
    batch: "Batch", path: Path | None, args: argparse.Namespace, *summaries: Path | None
) -> "Results":
    from milviz._utils.cluster import workers

    if args.jobs is not None:
        check_count("--jobs", args.jobs)
    batch.prepare()
    with writing_to(path or ""):
        done = batch.resume(path) if path else {}
    if n_done := sum(cell in done for cell in batch.cells):
        print(f"Runs already in {path}: {n_done:,} of {len(batch.cells):,}.", file=sys.stderr)
    if n_done < len(batch.cells):
        for summary in filter(None, summaries):  # it would stand beside the rows of other runs
            summary.unlink(missing_ok=True)

    def record(*result: Any) -> None:
        if path:
            with writing_to(path):
                batch.append(path, *result)

    processes = workers(args.scheduler, args.jobs or -1)
    with silent_children(), processes, status_line("Fitting") as progress:
        return batch.run(done, record=record, progress=progress)
