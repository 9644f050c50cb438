"""What the automatic choice of a method found, in words."""

from typing import Any

import numpy as np

from milviz._utils.words import two_places
from milviz.analysis.fold_statistics import corrected_interval
from milviz.analysis.metrics import change_with_interval
from milviz.analysis.targets import target_of
from milviz.analysis.verdict import in_words
from milviz.experiment.run import Run
from milviz.models.auto import Choice
from milviz.models.methods import AUTO
from milviz.models.support import units_of


def choice_sentence(run: Run) -> str:
    """What won and by how much. Empty for a run whose method the user chose."""
    choice: Choice | None = run.findings.get("choice")
    if choice is None:
        return ""
    if np.isnan(choice.aucs.get(choice.winner, np.nan)):
        return (
            f"The training bags are too few to choose a method on, so the run is of {run.method}."
        )
    target = target_of(run)
    auto: Any = target.METHODS[AUTO].estimator()
    name, titles = auto.MERIT, {key: target.METHODS[key].title for key in auto.candidates}
    aucs, winner = choice.aucs, choice.winner
    others = sorted(aucs.keys() - {winner}, key=lambda key: (-aucs[key], key))
    auc = two_places(aucs[winner])
    said = [f"{run.method} was chosen, with an {name} of {auc} on folds of the training bags."]
    if others:
        gaps = choice.fold_aucs[winner] - choice.fold_aucs[others[0]]
        lead = corrected_interval(gaps, 1 / max(len(gaps), 2), len(set(units_of(run.train))))
        listed = in_words([f"{titles[key]} {two_places(aucs[key])}" for key in others])
        said.append(f"The others had: {listed}.")
        said.append(f"Its lead over {titles[others[0]]} is {change_with_interval(lead)}.")
    if absent := [title for key, title in titles.items() if key not in aucs]:
        said.append(f"{in_words(absent)} could not run.")
    if "held_out_scores" not in run.findings:
        said.append("A winner's figure flatters it, so judge it by the test bags.")
    elif not np.isnan(nested := target.held_out(run)):
        said.append(
            "A winner's figure flatters it: with the choice made anew in every fold, the "
            f"{target.RANKING} is {two_places(nested)}."
        )
    return " ".join(said)
