"""`milviz.fit_run`: from a program's arguments to a run that can be saved."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from milviz._utils.errors import InputError, check_choice, listing
from milviz.data.bags import Bags, as_bags
from milviz.data.split import Shift
from milviz.experiment import answer_table, design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import ScoreFile, Setup, shift_for, usual_method
from milviz.experiment.kinds import fitted_run
from milviz.export.saving import SavableRun
from milviz.models.methods import GIVEN, OF_RUNS


def fit_run(
    data: Bags | str,
    test: Bags | None = None,
    *,
    method: str | None = None,
    scores: str | Path | None = None,
    shift: dict[str, Any] | None = None,
    positive: Any = (),
    answers: answer_table.Source | None = None,
    use_instance_labels: bool = False,
    **settings: Any,
) -> SavableRun:
    """Do what the explorer's Run button does.

    Parameters
    ----------
    data : labelled bags, or the name of a sample.
    test : test bags. Without them, ``data`` is split.
    method : "MIKI", "miGraph", "MIGraph", or any other name that ``--baselines`` takes. By default
        MIKI, or for a continuous outcome "auto".
    scores : a table of your own model's scores for the test bags, in place of a method.
    shift : how to split ``data``, with the keys listed in docs/reference.md. If it is given, it
        overrides a split that the data has of its own. Without it, only a sample is shifted.
    positive : the positive class, or a list of them; or a cut of the outcome, such as ">= 7".
    answers : about instances and bags, as `Run.taught` takes them: a frame, or a file's path.
    use_instance_labels : take the training bags' instance labels as answers too.
    settings : arguments of the method's estimator.
    """
    if isinstance(data, str):
        if test is not None:
            raise InputError("A sample has its own test bags: give none.")
        dataset = Dataset.from_sample(data)
    else:
        dataset = Dataset("your bags", as_bags(data), None if test is None else as_bags(test))
    if scores is not None and method not in (None, "MIKI", GIVEN):
        raise InputError("Give either a method or your own scores.")
    names = tuple(str(name) for name in np.atleast_1d(positive))
    method = usual_method(dataset, names) if method is None else method
    method, file = (method, None) if scores is None else (GIVEN, ScoreFile.at(Path(scores)))
    check_choice("The method", method, OF_RUNS)
    arguments = OF_RUNS[method].estimator().get_params()
    for given, known, what in (
        (shift or {}, [part.name for part in fields(Shift)], "the shift"),
        (settings, sorted(set(arguments) - {"positive_label"}), OF_RUNS[method].title),
    ):
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"{listing(unknown)} is no setting of {what}: {listing(known, 30)}.")
    setup = Setup(
        shift_for(dataset, **shift or {}), shift is None, names, settings, None, method, file
    )
    setup = replace(setup, uses_instance_labels=bool(use_instance_labels))
    split, refused = design.make_split(dataset, setup), list[str]()
    if answers is not None:
        setup, refused = answer_table.added_to(setup, answers, dataset, split)
    return SavableRun.of(fitted_run(dataset, setup, split)).refusing(refused)
