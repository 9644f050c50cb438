"""Where a run of several classes is wrong on the labelled test bags."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.words import counted
from milviz.analysis.errors import THRESHOLD, Errors, Tally, labelled_bags
from milviz.analysis.metrics import Interval, auc_of
from milviz.analysis.targets import SeveralClasses, has_several
from milviz.analysis.verdict import in_words
from milviz.data.labels import class_names
from milviz.experiment.run import Run


@dataclass(frozen=True, eq=False)
class ClassErrors(Tally):
    """``truth`` is a position in ``names``: the learnt classes, then those that training lacks.

    ``class_scores`` is (bags, learnt classes), and a bag is called by its highest, in ``scores``.
    """

    positions: Array
    truth: Array
    class_scores: Array
    scores: Array
    units: Array
    names: list[str]
    method: str

    @classmethod
    def of(cls, run: Run, among: Array | None = None) -> "ClassErrors":
        truth = SeveralClasses(tuple(run.classes)).truth(run.test)
        kept, units = labelled_bags(run, truth, among)
        truth, labels = truth[kept], class_names(run.test)[kept]
        unseen = np.unique(labels[truth < 0])
        truth[truth < 0] = len(run.classes) + np.searchsorted(unseen, labels[truth < 0])
        names = [*map(str, run.classes), *unseen.tolist()]
        scores = run.class_scores("test")[kept]
        return cls(kept, truth.astype(int), scores, scores.max(axis=1), units, names, run.method)

    @property
    def n_learnt(self) -> int:
        return self.class_scores.shape[1]

    @cached_property
    def calls(self) -> Array:
        return self.class_scores.argmax(axis=1)

    @property
    def is_wrong(self) -> Array:
        return self.calls != self.truth

    @property
    def matrix(self) -> Array:
        """(labels, calls) how many bags each pair has."""
        counts = np.zeros((len(self.names), self.n_learnt), dtype=int)
        np.add.at(counts, (self.truth, self.calls), 1)
        return counts

    def precision(self, place: int) -> Interval:
        return self.share(self.truth == place, self.calls == place)

    def recall(self, place: int) -> Interval:
        return self.share(self.calls == place, self.truth == place)

    @property
    def mistakes(self) -> Array:
        return self.worst_first(self.is_wrong)

    def worst_first(self, among: Array) -> Array:
        """Positions among the test bags, from the one whose own class scores lowest."""
        padded = np.pad(self.class_scores, ((0, 0), (0, len(self.names) - self.n_learnt)))
        order = np.argsort(padded[np.arange(len(padded)), self.truth], kind="stable")
        return self.positions[order[among[order]]]

    def table(self) -> pd.DataFrame:
        """A row for each class, with its own figures against the rest."""
        rows, matrix = [], self.matrix
        for place, name in enumerate(self.names):
            is_own, is_learnt = self.truth == place, place < self.n_learnt
            n_own, n_called = is_own.sum(), (self.calls == place).sum()
            n_right = matrix[place, place] if is_learnt else 0
            rows.append(
                {"class": name, "bags": n_own, "called": n_called}
                | {"recall": str(self.recall(place)), "precision": str(self.precision(place))}
                | {"F1": 2 * n_right / (n_own + n_called) if n_own + n_called else np.nan}
                | {
                    "AUC": auc_of(is_own * 1.0, self.class_scores[:, place])
                    if is_learnt
                    else np.nan
                }
                | {"in training": "yes" if is_learnt else "no"}
            )
        table = pd.DataFrame(rows)
        return table if self.n_learnt < len(self.names) else table.drop(columns="in training")

    @property
    def sentence(self) -> str:
        bags = counted(len(self.truth), "labelled test bag")
        said = f"{self.method} is wrong on {self.is_wrong.sum():,} of {bags}."
        confused = self.matrix[: self.n_learnt] * (1 - np.eye(self.n_learnt, dtype=int))
        if (confused == confused.max()).sum() == 1:
            label, call = (self.names[at] for at in divmod(int(confused.argmax()), self.n_learnt))
            count = counted(confused.max(), "bag")
            said += f" Most often it takes “{label}” for “{call}” ({count})."
        if unseen := [f"“{name}”" for name in self.names[self.n_learnt :]]:
            lost = counted((self.truth >= self.n_learnt).sum(), "test bag")
            said += f" Training has no bag of {in_words(unseen)}, which makes {lost} wrong."
        return said

    @property
    def _calibrated(self) -> tuple[Array, str, str]:
        return ~self.is_wrong, "the calls' scores", "right calls"

    @property
    def _strata(self) -> Array:
        return self.truth

    def _kinds_of_error(self, held: Array) -> dict[str, int]:
        return {"wrong": self.is_wrong[held].sum()}


def errors_of(
    run: Run, threshold: float = THRESHOLD, among: Array | None = None
) -> Errors | ClassErrors:
    if not has_several(run):
        return Errors.of(run, threshold, among)
    if threshold != THRESHOLD:
        raise InputError("With several classes there is no threshold: the highest score wins.")
    return ClassErrors.of(run, among)
