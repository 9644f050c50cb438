"""How far a run's predictions of an outcome are from the truth, and where."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.words import counted, in_units, p_value
from milviz.analysis import columns
from milviz.analysis.errors import NEEDS_LABELS, bags_by_value, stands_out
from milviz.analysis.metrics import LEVEL
from milviz.experiment.outcome_run import OutcomeRun

RESIDUAL = "residual"


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of the labelled test bags at ``positions``: the true value minus the predicted one."""

    run: OutcomeRun
    positions: Array

    @classmethod
    def of(cls, run: OutcomeRun, among: Array | None = None) -> "Residuals":
        """``among`` is a boolean for each test bag."""
        is_known = ~np.isnan(run.truth(run.test))
        if not is_known.any():
            raise InputError(NEEDS_LABELS)
        return cls(run, np.flatnonzero(is_known if among is None else is_known & among))

    @property
    def truth(self) -> Array:
        return self.run.truth(self.run.test)[self.positions]

    @property
    def predicted(self) -> Array:
        return self.run.bag_scores("test")[self.positions]

    @property
    def values(self) -> Array:
        return self.truth - self.predicted

    def worst_first(self) -> pd.DataFrame:
        """The bags' predictions, from the one that is farthest off. The index is their position."""
        table = self.run.predict().iloc[self.positions]
        table.insert(3, RESIDUAL, self.values)
        return table.sort_values(RESIDUAL, key=abs, ascending=False, kind="stable")

    def bags_by(self, name: str) -> dict[str, Array]:
        return bags_by_value(self.run.split, name, self.positions)

    def by(self, name: str) -> pd.DataFrame:
        """A row for each value of a column. A bag counts under every value that it holds.

        ``p`` is that of a rank test against the other bags, times the number of values
        (Bonferroni). In it and in the interval, each group's mean counts once.
        """
        held = self.bags_by(name)
        table = pd.DataFrame({"value": value} | self._row(bags) for value, bags in held.items())
        return table.assign(p=np.minimum(1, table["p"] * len(table)))

    def _row(self, held: Array) -> dict[str, float]:
        ours, others = self._of_groups(held), self._of_groups(~held)
        mean, reach, p = ours.mean(), np.nan, 1.0
        if len(ours) > 1:
            reach = stats.t.isf(LEVEL / 2, len(ours) - 1) * stats.sem(ours)
        if len(others):
            p = stats.mannwhitneyu(ours, others).pvalue
        return {
            "bags": held.sum(),
            f"mean {RESIDUAL}": mean,
            "low": mean - reach,
            "high": mean + reach,
            "RMSE": np.sqrt(np.mean(self.values[held] ** 2)),
            "p": p,
        }

    def _of_groups(self, among: Array) -> Array:
        groups = self.run.test.groups
        units = self.positions if groups is None else groups[self.positions]
        return pd.Series(self.values[among]).groupby(units[among]).mean().to_numpy()

    def sentence_by(self, table: pd.DataFrame, name: str) -> str:
        """Of a table from `by`."""
        name, odd = columns.caption(name), table[stands_out(table)].sort_values("p")
        if len(table) == 1:
            return f"These bags have only one value of “{name}”, so there is nothing to compare."
        if odd.empty:
            return f"No value of “{name}” has clearly other residuals than the rest."
        first = odd.iloc[0]
        mean = first[f"mean {RESIDUAL}"]
        more = f" {counted(len(odd) - 1, 'other value differs', 'other values differ')} too."
        return (
            f"Where “{name}” is “{first['value']}”, the residuals differ from the rest: the true "
            f"{self.run.outcome} of its {counted(first['bags'], 'bag')} is on average "
            f"{in_units(abs(mean))} {'above' if mean > 0 else 'below'} the prediction "
            f"({p_value(first['p'])}).{more * (len(odd) > 1)}"
        )
