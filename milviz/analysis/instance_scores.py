"""A run's positiveness beside other methods' instance scores, and how well each finds keys."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import precision_recall_fscore_support

from milviz._utils.arrays import Array
from milviz._utils.words import two_places
from milviz.analysis.comparison import Comparison, leaving_out, with_left_out
from milviz.analysis.methods import BASELINE, OWN, RUN, Method
from milviz.analysis.metrics import Ranking, Skill, auc_of, beyond_chance
from milviz.analysis.targets import target_of
from milviz.data.bags import Bags
from milviz.experiment.run import Run
from milviz.models.calibration import Scale, clear_cut
from milviz.models.miki.marking import marked

INSIDE = "AUC inside positive bags"
HOW_MEASURED = (
    f"The {INSIDE} is the mean of each such test bag's own AUC, so a bag's score copied to its "
    "instances gets 0.5; the pooled AUC rewards that. Precision, recall and F1 are of the test "
    "instances that a method marks as keys, at a cut chosen without any test or instance label."
)


def ranking_inside(bags: Bags, truth: Array, scores: Array) -> Ranking:
    """The mean AUC of the bags that hold both keys and others, and are not negative in ``truth``.

    Its bar goes by the spread between bags, or groups, and never by less than guessing has.
    """
    assert bags.instance_labels is not None
    labels, own = bags.per_bag(bags.instance_labels * 1.0), bags.per_bag(scores)
    n_keys = np.bincount(bags.bag_of_instance, bags.instance_labels)
    used = np.flatnonzero((truth != 0) & (n_keys > 0) & (n_keys < bags.sizes))
    if not len(used):
        return Ranking()
    aucs = np.array([auc_of(labels[bag], own[bag]) for bag in used])
    sizes, n_keys = bags.sizes[used], n_keys[used]
    guessing = ((sizes + 1) / (12 * n_keys * (sizes - n_keys))).sum()
    units = np.unique(used if bags.groups is None else bags.groups[used], return_inverse=True)[1]
    between = np.square(np.bincount(units, aucs - aucs.mean())).sum()
    error = np.sqrt(max(guessing, between)) / len(used)
    return Ranking(float(aucs.mean()), float(0.5 + beyond_chance() * error))


def measured_truth(run: Run, side: str, truth: Array) -> Array:
    """With 0 for the bags that were answered about, so that `ranking_inside` passes them by."""
    return np.where(
        run.on_side(side, run.is_measured)[run.split.sides[side].offsets[:-1]], truth, 0
    )


def marks_of(method: Method, test: Bags, background: int = 0) -> Array:
    """Its likely keys, cut as a run's are. Its calls stand in for labels, which saves refits."""
    scores, calls = np.asarray(method.instance_scores), method.calls != background
    scaled = Scale.of(scores)(scores)
    cut = clear_cut(test, scaled, calls) if len(set(calls)) == 2 else 0.99
    return marked(test, scaled, cut, calls) > 0


@dataclass(frozen=True, eq=False)
class InstanceScores:
    """``scores`` has a row for each test instance, and a column for each method, the run's first.

    ``others`` are the methods after the run's. ``truth`` is 0 for the test bags of the class that
    has no keys, and ``background`` is that class's position among the labels. No figure has
    the bags that were ``asked`` about.
    """

    test: Bags
    truth: Array
    title: str
    scores: pd.DataFrame
    others: tuple[Method, ...]
    background: int
    asked: Array
    is_taught: bool

    @classmethod
    def of(cls, run: Run, comparison: Comparison | None = None) -> "InstanceScores":
        methods = comparison.of_kind(OWN, BASELINE) if comparison else []
        others = tuple(method for method in methods if method.instance_scores is not None)
        columns = {f"{run.method}'s positiveness": run.on_side("test", run.positiveness)}
        columns |= {method.name: np.asarray(method.instance_scores) for method in others}
        labels = (target := target_of(run)).labels
        background = len(labels) if run.background is None else labels.index(run.background)
        truth = measured_truth(run, "test", np.abs(target.truth(run.test) - background).clip(max=1))
        scores = pd.DataFrame(columns)
        return cls(
            run.test, truth, run.method, scores, others, background, run.asked, run.is_taught
        )

    @property
    def kinds(self) -> tuple[str, ...]:
        return (RUN, *(method.kind for method in self.others))

    @cached_property
    def percentiles(self) -> pd.DataFrame:
        """Among all test instances. The methods' own scales have nothing in common."""
        return 100 * (self.scores.rank() - 0.5) / len(self.scores)

    @property
    def is_measurable(self) -> bool:
        """Whether there are instance labels of both kinds, in bags that have classes."""
        known = None if self.test.outcome else self.test.instance_labels
        return known is not None and len(set(known[self._counts])) == 2

    @cached_property
    def aucs(self) -> dict[str, float]:
        """Inside positive bags. Empty where none of them is known to hold both kinds."""
        if not self.is_measurable:
            return {}
        found = {name: self._ranking(name).auc for name in self.scores}
        return {name: auc for name, auc in found.items() if not np.isnan(auc)}

    def metrics_table(self) -> pd.DataFrame:
        """A row for each method. It needs `is_measurable`."""
        is_key, rows = np.asarray(self.test.instance_labels)[self._counts], []
        titles = [self.title, *(method.name for method in self.others)]
        marks = [
            self.scores.iloc[:, 0] > 0,
            *(marks_of(m, self.test, self.background) for m in self.others),
        ]
        for title, name, is_marked in zip(titles, self.scores, marks, strict=True):
            of_marks = precision_recall_fscore_support(
                is_key, is_marked[self._counts], average="binary", zero_division=np.nan
            )
            pooled = auc_of(is_key * 1.0, self.scores[name].to_numpy()[self._counts])
            rows.append((title, self.aucs.get(name, np.nan), *of_marks[:3], pooled))
        columns = ["method", INSIDE, "precision", "recall", "F1", "pooled AUC"]
        return with_left_out(pd.DataFrame(rows, columns=columns), int(self.asked.sum()))

    @cached_property
    def sentence(self) -> str:
        ours, others = self.scores.iloc[:, 0], self.scores.iloc[:, 1:]
        if self.aucs:
            said = self._on_true_keys({name: self.aucs[name] for name in others})
            said += leaving_out(int(self.asked.sum()))
            return said + " Only MIKI had your answers." * (self.is_taught and bool(self.others))
        unknown = "Without instance labels of both kinds, milviz cannot tell who ranks keys best."
        if self.is_measurable:
            unknown = "No positive test bag holds both keys and others, so none can be ranked."
        varied = others.loc[:, others.nunique() > 1]
        if varied.empty or ours.nunique() == 1:
            return unknown
        alike = varied.apply(lambda other: spearmanr(ours, other).statistic)
        return (
            f"{unknown} {alike.idxmax()} agrees most with {ours.name} (rank correlation "
            f"{two_places(alike.max())})."
        )

    def table(self, rows: Array | slice = slice(None)) -> pd.DataFrame:
        test = self.test
        known = {
            "bag": test.ids[test.bag_of_instance],
            "instance": test.instance_names,
            "true key": test.instance_labels,
            "text": test.texts,
        }
        columns = {name: values[rows] for name, values in known.items() if values is not None}
        return pd.DataFrame(columns | {n: s.to_numpy()[rows] for n, s in self.scores.items()})

    @property
    def _counts(self) -> Array:
        return ~self.asked[self.test.bag_of_instance]

    def _ranking(self, name: str) -> Ranking:
        return ranking_inside(self.test, self.truth, self.scores[name].to_numpy())

    def _on_true_keys(self, others: dict[str, float]) -> str:
        ranking = self._ranking(ours := self.scores.columns[0])
        start = f"Inside positive bags, {ours} ranks the true test keys"
        if ranking.skill is Skill.NO_BETTER:
            start += " no better than chance,"
        start += f" with an AUC of {two_places(ranking.auc)}"
        if ranking.skill is Skill.UNTOLD:
            start += ", which guessing can reach on so few keys"
        if not others:
            return f"{start}."
        best = max(others, key=others.__getitem__)
        return f"{start}; the best other method, {best}, has {two_places(others[best])}."
