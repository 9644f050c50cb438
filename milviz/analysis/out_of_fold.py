"""A method's out-of-fold scores as a run, so that the analyses of errors can take them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logit

from milviz.analysis.batch import Results
from milviz.analysis.cross_validation import CrossValidation
from milviz.data.bags import BagsLike
from milviz.data.split import Split
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run
from milviz.models.methods import FITTED

_SUREST = 1e-12


@dataclass(frozen=True, eq=False, kw_only=True)
class OutOfFold(Run):
    """Every bag trained some fold's model, and is a test bag of another. No model is kept.

    It is of one repeat, since a mean over repeats would be an ensemble, which flatters.
    """

    made_by: Recipe

    @classmethod
    def of(cls, plan: CrossValidation, done: Results, key: str, repeat: int) -> "OutOfFold":
        scores = plan.by_bag(done).query("method == @key and repeat == @repeat")
        train, setup = plan.bags, plan.setup.with_method(key)
        test = train[scores["bag"].map(train.position_of).to_numpy(int)]
        log_odds = logit(scores["score"].to_numpy().clip(_SUREST, 1 - _SUREST))
        recipe = plan.recipe(key)
        if len(plan.folds.repeats) > 1:
            recipe = replace(recipe, folds=f"repeat {repeat} of {recipe.folds}")
        return cls(
            dataset=plan.dataset,
            setup=setup,
            split=Split(train, test),
            positive=plan.positive,
            model=FITTED[key].estimator(**setup.settings),
            calibration=None,
            contributions=np.append(np.full(len(train), np.nan), log_odds)[:, None],
            positiveness=np.zeros(train.n_instances + test.n_instances),
            test_distances=np.full(len(test), np.nan),
            versions={},
            made_by=recipe,
        )

    @cached_property
    def recipe(self) -> Recipe:
        return self.made_by

    def predict(self, bags: BagsLike | None = None) -> pd.DataFrame:
        """Without the columns on instances and distances, which are not kept."""
        kept = ["bag", "prediction", "score", "label", "positive class", "method"]
        return super().predict(bags)[kept]
