"""A method's out-of-fold scores as a run, so that the analyses of errors can take them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from milviz._utils.arrays import Array
from milviz.analysis.batch import Results
from milviz.analysis.cross_validation import CrossValidation
from milviz.analysis.targets import target_of
from milviz.data.bags import BagsLike
from milviz.data.split import Split
from milviz.experiment.outcome_run import OutcomeRun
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
        own = scores[plan.target.score_names].to_numpy()
        kind: Any = partial(_OfOutcome, outcome=str(plan.target.outcome))
        if not plan.target.outcome:
            kind, link = (_OfSeveralClasses, np.log) if own.shape[1] > 1 else (cls, logit)
            own = link(own.clip(_SUREST, 1 - _SUREST))
        recipe = plan.recipe(key)
        if len(plan.folds.repeats) > 1:
            recipe = replace(recipe, folds=f"repeat {repeat} of {recipe.folds}")
        return kind(
            dataset=plan.dataset,
            setup=setup,
            split=Split(train, test),
            positive=plan.positive,
            model=FITTED[key].estimator(**setup.settings),
            calibration=None,
            contributions=np.vstack([np.full((len(train), own.shape[1]), np.nan), own]),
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


@dataclass(frozen=True, eq=False, kw_only=True)
class _OfOutcome(OutOfFold, OutcomeRun):
    def predict(self, bags: BagsLike | None = None) -> pd.DataFrame:
        return OutcomeRun.predict(self)[["bag", "prediction", "label", "outcome", "method"]]


class _OfSeveralClasses(OutOfFold):
    """``contributions`` are the logarithms of each class's score."""

    def class_scores(self, side: str) -> Array:
        return np.exp(self.on_side(side, self.contributions, per_bag=True))

    def predict(self, bags: BagsLike | None = None) -> pd.DataFrame:
        scores = self.class_scores("test")
        table = {"bag": self.test.ids, "prediction": np.array(self.classes)[scores.argmax(axis=1)]}
        table |= {"score": scores.max(axis=1), "label": np.asarray(self.test.labels)}
        table |= zip(target_of(self).score_names, scores.T, strict=True)
        return pd.DataFrame(table).assign(method=self.form)
