"""Answers that are made from a run, as frames for `Run.taught`."""

import itertools

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, check_choice
from milviz.data.classes import REST
from milviz.experiment.frames import CONCEPT_NAME, IDS
from milviz.experiment.run import Run

MAX_REJECTED = 500  # instances that stand for a sub-concept


def rejection(run: Run, concept: str) -> pd.DataFrame:
    """A no for the sub-concept's instances, which outlast its name and number."""
    run.check_teachable()
    names = run.instances[CONCEPT_NAME]
    check_choice("The sub-concept", concept, [name for name in names.unique() if name])
    members = run.instances[names == concept].sort_values("positiveness", ascending=False)
    spread = np.linspace(0, len(members) - 1, min(MAX_REJECTED, len(members))).round()
    taken = {answer.rejected for answer in run.setup.answers}
    numbered = (f"{concept} ({n})" for n in itertools.count(2))
    name = next(name for name in itertools.chain([concept], numbered) if name not in taken)
    return members.iloc[spread.astype(int)][IDS].assign(is_key=False, rejected=name)


def simulated(run: Run, asked: pd.DataFrame) -> pd.DataFrame:
    """``asked``, as `Run.questions` gave it, with answers from the data's own instance labels."""
    truth = run.instances.get("true key", pd.Series(np.nan, run.instances.index))[asked.index]
    if truth.isna().any():
        raise InputError("Answers can be simulated only where the data has instance labels.")
    is_key = truth.to_numpy(bool)
    if "keys_of" in asked:  # of several classes, a key is of its bag's class
        labels = run.whole.instances["bag label"][asked.index].astype(str)
        about = asked["keys_of"].astype(str)
        is_key = is_key & ((labels == about) | (about == REST))
    return asked.assign(is_key=is_key, simulated=True)
