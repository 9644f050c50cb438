"""A paragraph of methods for a paper, and the papers that it cites."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from milviz._utils.words import counted
from milviz.analysis.bootstrap import N_RESAMPLES
from milviz.analysis.comparison import Comparison
from milviz.analysis.cross_validation import CrossValidation
from milviz.analysis.instance_scores import HOW_MEASURED, InstanceScores
from milviz.analysis.methods import BASELINE
from milviz.analysis.sites import Sites
from milviz.analysis.sweep import Sweep
from milviz.analysis.targets import has_several
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run, installed_versions
from milviz.models.methods import AUTO, GIVEN, listed_as
from milviz.samples.classic import CLASSICS

_PAPERS = {
    "Andrews, Tsochantaridis and Hofmann, 2002": (
        "Support vector machines for multiple-instance learning. NIPS"
    ),
    "Chen, Bi and Wang, 2006": (
        "MILES: multiple-instance learning via embedded instance selection. IEEE TPAMI 28(12)"
    ),
    "Ilse, Tomczak and Welling, 2018": "Attention-based deep multiple instance learning. ICML",
    "Kanamori, Hido and Sugiyama, 2009": (
        "A least-squares approach to direct importance estimation. JMLR 10"
    ),
    "Nadeau and Bengio, 2003": "Inference for the generalization error. Machine Learning 52(3)",
    "Zhang and Zhou, 2017": "Multi-instance learning with key instance shift. IJCAI",
    "Zhou, Sun and Li, 2009": (
        "Multi-instance learning by treating instances as non-i.i.d. samples. ICML"
    ),
}
_SOURCES = {
    "MIKI": "Zhang and Zhou, 2017",
    "MIGraph": "Zhou, Sun and Li, 2009",
    "miGraph": "Zhou, Sun and Li, 2009",
    "attention": "Ilse, Tomczak and Welling, 2018",
    "MILES": "Chen, Bi and Wang, 2006",
    "mi-SVM": "Andrews, Tsochantaridis and Hofmann, 2002",
}
_EVERY_CLASS = (
    "Every class was learnt against the rest, and a bag was given the class of highest "
    "probability. An AUC is the unweighted mean of each class's own against the rest."
)


def of_run(run: Run, comparison: Comparison | None = None, applied_to: str = "") -> str:
    """With the methods of ``comparison``, or else the baselines that the run has found."""
    recipe, comparison = run.recipe, comparison or run.findings.get("baselines")
    sizes = f"{counted(len(run.train), 'training bag')} and {counted(len(run.test), 'test bag')}"
    protocol = [f"There was one split, of {sizes}, {_sides(recipe)}."]
    if has_several(run) and run.background is not None:
        protocol.append(f"“{run.background}” was taken as the background, with no keys of its own.")
    if recipe.method == AUTO:
        protocol.append(_choice(recipe.outcome))
    if comparison and comparison.metrics:
        protocol.append(_bootstrap(comparison.unit))
    if InstanceScores.of(run).is_measurable:
        protocol.append(HOW_MEASURED)
    if recipe.teaching:
        protocol.append(_teaching(run))
    if applied_to:
        protocol.append(f"The fitted model then scored the {applied_to}, with no refit.")
    others = [method.key for method in comparison.of_kind(BASELINE)] if comparison else []
    return paragraph(recipe, " ".join(protocol), [run.key, *others], run.versions)


def of_sweep(sweep: Sweep) -> str:
    recipe, values = Recipe.of(sweep.dataset, sweep.setup), ", ".join(map(str, sweep.values))
    protocol = (
        f"The training and test bags were {_sides(recipe)}. From there, {sweep.varied} was set to "
        f"each of {values} in turn, under {counted(sweep.n_repeats, 'seed')}."
    )
    return paragraph(recipe, protocol, ["MIKI", *sweep.baselines])


def of_sites(sites: Sites) -> str:
    unit = "bags, or of their groups"
    protocol = f"Each site was the test side in turn, and all others trained. {_bootstrap(unit)}"
    lead = sites.setup_of(sites.cells[0]).method
    protocol += f" {_choice(sites.target.outcome)}" * (lead == AUTO)
    return paragraph(Recipe.of(sites.dataset, sites.setup), protocol, [lead, *sites.baselines])


def of_cross_validation(plan: CrossValidation) -> str:
    drawn = "" if plan.folds.columns else ", which were stratified and kept groups and copies whole"
    protocol = [
        f"The {counted(len(plan.bags), 'bag')} were cross-validated in {plan.folds.description}"
        f"{drawn}. Figures are means over the folds, with 95% corrected t intervals (Nadeau and "
        "Bengio, 2003) on the degrees of freedom of one repeat. Differences are paired by fold.",
        *plan.folds.notes,
    ]
    if AUTO in plan.wanted:
        protocol.append(
            f"{_choice(plan.target.outcome)} That automatic choice was made anew in every fold."
        )
    return paragraph(plan.recipe("MIKI"), " ".join(protocol), plan.wanted)


def paragraph(
    recipe: Recipe, protocol: str, keys: Iterable[str], versions: Mapping[str, str] | None = None
) -> str:
    """``keys`` are the methods that ran. The versions are by default those installed."""
    versions = versions or installed_versions()
    software = ", ".join(f"{name} {number}" for name, number in versions.items())
    text = f"{_data(recipe)} {protocol} {_methods(recipe, keys)} The software was {software}."
    cited = [f"{authors}. {title}." for authors, title in _PAPERS.items() if authors in text]
    return "\n\n".join([text, *cited])


def _teaching(run: Run) -> str:
    given = f"MIKI alone was also given {run.recipe.teaching}. " * run.is_taught
    bags = counted(int(run.asked.sum()), "test bag")
    return f"{given}Every figure leaves out the {bags} that answers were about, or of their groups."


def _choice(outcome: str | None) -> str:
    auto: Any = listed_as(AUTO, outcome).estimator()
    titles = "; ".join(listed_as(key, outcome).title for key in auto.candidates)
    return (
        f"The method was chosen among {titles} by the highest mean {auto.MERIT} over folds of "
        "the training bags."
    )


def _data(recipe: Recipe) -> str:
    name = recipe.data.name + (f" and {recipe.test.name}" if recipe.test else "")
    if recipe.sample:
        name = f"milviz's sample “{name}”"
    for classic in CLASSICS.values():
        if classic.title == name:
            name += f" ({classic.credit})"
    encoded = f" Instances were encoded by {recipe.encoder}." if recipe.encoder else ""
    if recipe.outcome:
        return (
            f"The data were {name}, with the continuous outcome “{recipe.outcome}”. Kernel methods "
            f"used ridge regression, and the others the squared error.{encoded}"
        )
    if not recipe.positive:
        return f"The data were {name}. {_EVERY_CLASS}{encoded}"
    return f"The data were {name}, with “{' + '.join(recipe.positive)}” as positive.{encoded}"


def _sides(recipe: Recipe) -> str:
    if recipe.test_site is not None:
        return f"parted so that site {recipe.test_site} was the test side"
    if (shift := recipe.shift) is None:
        return "as given with the data"
    how = "at random" if shift.is_plain else "under an artificial shift of the key instances"
    chosen = {"strength": shift.strength} | shift.changes() | {"seed": shift.seed}
    return f"drawn {how} ({_listed(chosen.items())})"


def _methods(recipe: Recipe, keys: Iterable[str]) -> str:
    keys, settings = list(dict.fromkeys(keys)), dict(recipe.settings)
    if recipe.scores:  # milviz cannot vouch for how they were made
        given = f"The scores of our own model were read from {recipe.scores.name}."
        others, usual = [key for key in keys if key != GIVEN], replace(recipe, scores=None)
        return f"{given} Beside it: {_methods(usual, others)}" if others else given
    names = [
        listed_as(k, recipe.outcome).title + (f" ({_SOURCES[k]})" if k in _SOURCES else "")
        for k in keys
    ]
    unusual = f", but for {_listed(recipe.settings)}" if settings else ""
    beyond = " beyond the answers" * bool(recipe.answers)
    said = [
        f"The {'method was' if len(names) == 1 else 'methods were'} {'; '.join(names)}.",
        f"Settings were milviz's defaults{unusual}.",
        f"No test label{beyond} reached any fitting, scaling or tuning.",
    ]
    if "MIKI" in keys:
        form = "as published" if settings.get("published") else "in milviz's modified form"
        said.append(
            f"MIKI ran {form}, was given the test bags without their labels, and estimated "
            "density ratios by uLSIF (Kanamori, Hido and Sugiyama, 2009)."
        )
    return " ".join(said)


def _bootstrap(unit: str) -> str:
    return (
        f"Intervals are 95% adjusted percentile intervals, from {N_RESAMPLES:,} bootstrap "
        f"resamples of the test {unit}, which were the same for all methods."
    )


def _listed(pairs: Iterable[tuple[str, object]]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in pairs)
