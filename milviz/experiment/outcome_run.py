"""A run that predicts a number for each bag."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.base import clone

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import in_units
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.labels import needs_classes, outcomes_of
from milviz.data.order import folds_of
from milviz.data.outcomes import strata
from milviz.data.split import Split
from milviz.experiment import design, frames
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.fitting import HELD_OUT_FOLDS
from milviz.experiment.run import Run, installed_versions
from milviz.models.auto import AutoRegressor
from milviz.models.base import BagEstimator
from milviz.models.extent import OtherUnits
from milviz.models.methods import AUTO, REGRESSORS

PART = "part"


@dataclass(frozen=True, eq=False, kw_only=True)
class OutcomeRun(Run):
    """A bag's score is its predicted value, which is the `baseline` plus its instances' `parts`.

    Attributes
    ----------
    positive, calibration : None.
    contributions : (training bags + test bags, 1) the predictions.
    positiveness : (rows,) above 0 for an instance that raises its bag's value. It is d / (1 + |d|),
        where a whole bag of such parts would lie d standard deviations above the baseline.
    outcome : its name.
    """

    outcome: str

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        setup: Setup,
        split: Split | None = None,
        progress: Progress = silent,
    ) -> "OutcomeRun":
        split = split or design.make_split(dataset, setup)
        train, test, findings = split.train, split.test.without_labels(), {}
        design.check_method(dataset, setup)
        model: Any = REGRESSORS[setup.method].estimator(**setup.settings)
        if isinstance(model, AutoRegressor):
            choice = model.choose(train, outcomes_of(train), part_of(progress, 0, 0.8))
            model, findings = model.candidate(choice.winner), {"choice": choice}
            progress = part_of(progress, 0.8, 1)
        model.fit(train, progress=part_of(progress, 0, 0.8))
        distances = model.extent_.distances(test)
        progress(0.8, "Scoring the bags")
        positiveness, values = zip(_judged(model, train), _judged(model, test), strict=True)
        return cls(
            *(dataset, setup, split, None, model, None),
            contributions=np.vstack(values),
            positiveness=np.concatenate(positiveness),
            test_distances=distances,
            versions=installed_versions(),
            findings=findings,
            outcome=str(train.outcome),
        )

    @cached_property
    def classes(self) -> list[Any]:
        return []

    @property
    def baseline(self) -> float:
        """The training bags' mean."""
        return float(outcomes_of(self.train).mean())

    @cached_property
    def parts(self) -> Array:
        """(rows,) what each instance adds to its bag's value, in the outcome's units."""
        sizes = np.append(self.train.sizes, self.test.sizes)[self.split.bag_of_row]
        deviations = self.positiveness / (1 - np.abs(self.positiveness))
        return deviations * outcomes_of(self.train).std() / sizes

    def bag_scores(self, side: str) -> Array:
        return self.on_side(side, self.contributions, per_bag=True)[:, 0]

    def truth(self, bags: Bags) -> Array:
        return outcomes_of(bags)

    def predict(self, bags: BagsLike | None = None) -> pd.DataFrame:
        """``prediction`` is a number. The top instance is the one that raises it most."""
        if bags is not None:
            return self.applied_to(bags).predict()
        values, parts = self.bag_scores("test"), self.on_side("test", self.parts)
        table = frames.predictions(self.test, values, values, parts).drop(columns="score")
        more = {frames.DISTANCE: self.test_distances, "outcome": self.outcome, "method": self.form}
        return table.rename(columns={"its positiveness": f"its {PART}"}).assign(**more)

    def judged(self, bags: BagsLike) -> tuple[Array, Array]:
        return _judged(self.model, as_bags(bags))

    def contributions_of(self, bags: BagsLike) -> Array:
        return self.scores_of(bags)[:, None]

    def scores_of(self, bags: BagsLike) -> Array:
        return self.model.predict(bags)

    def held_out_scores(self, progress: Progress = silent) -> Array:
        """Each training bag's value from a refit without its fold, which repeats any choice."""
        if "held_out_scores" not in self.findings:
            self.findings["held_out_scores"] = self._held_out(progress)
        return self.findings["held_out_scores"]

    def _held_out(self, progress: Progress) -> Array:
        train, truth = self.train, self.truth(self.train)
        if self.setup.method == AUTO:
            return AutoRegressor(**self.setup.settings).choose_and_check(train, truth, progress)[1]
        folds = folds_of(train, strata(truth), HELD_OUT_FOLDS, self.seed)
        values = np.full(len(train), np.nan)
        for done, (kept, held) in enumerate(folds):
            progress(done / len(folds), f"Fold {done + 1} of {len(folds)}")
            with suppress(OtherUnits):  # a stray training bag must not end the check of the others
                values[held] = clone(self.model).fit(train[kept]).predict(train[held])
        return values

    @cached_property
    def instances(self) -> pd.DataFrame:
        results = {PART: self.parts, "positiveness": self.positiveness}
        return frames.instance_table(self.split, results)

    @property
    def method(self) -> str:
        return design.title_of(replace(self.setup, method=self.key), self.dataset)

    @property
    def background(self) -> None:
        return None

    @property
    def answer_notes(self) -> list[str]:
        waiting = "Your answers are kept, and count again once the outcome is cut as it was."
        return [waiting] * bool(self.setup.answers)

    def worded(self, value: float) -> str:
        """A value of the outcome."""
        return in_units(value, outcomes_of(self.train).std())

    @property
    def negative(self) -> NoReturn:
        self._needs_classes()

    @property
    def views(self) -> NoReturn:
        self._needs_classes()

    @property
    def held_out_auc(self) -> NoReturn:
        self._needs_classes()

    def class_scores(self, side: str) -> NoReturn:
        self._needs_classes()

    def check_teachable(self) -> NoReturn:
        self._needs_classes()

    def _needs_classes(self) -> NoReturn:
        raise InputError(needs_classes(self.outcome))


def _judged(model: BagEstimator, bags: Bags) -> tuple[Array, Array]:
    """Every instance's positiveness, and the bags' `contributions`.

    A kernel, a mean and attention are sums over instances. What any other method makes of a bag
    beyond the mean of its lone instances is shared evenly among them.
    """
    assert model.units_ is not None
    (mean, deviation), values = model.units_, model.predict(bags)
    margins, scores = (values - mean) / deviation, model.instance_scores(bags)
    own = np.concatenate([s - s.mean() + m for s, m in zip(scores, margins, strict=True)])
    return own / (1 + np.abs(own)), values[:, None]
