"""One bag of a run, taken apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from milviz._utils.arrays import Array, gaussian_kernel, squared_distances, stack_rows
from milviz._utils.errors import InputError, check_choice
from milviz._utils.words import two_places
from milviz.analysis.graphs.bag import BagView
from milviz.data.bags import Bags
from milviz.data.labels import labels_of
from milviz.data.split import Split
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.models.graphs.sampling import LONE_SAMPLE, sampled_places


def position_of(split: Split, bag: Any, side: str) -> int:
    """Of a bag that a user names by its id."""
    check_choice("side", side, split.sides)
    if (position := split.sides[side].position_of.get(str(bag))) is None:
        raise InputError(f"The {side} side has no bag {str(bag)!r}.")
    return position


@dataclass(frozen=True, eq=False)
class Inspection:
    run: Run
    side: str
    position: int

    @classmethod
    def of(cls, run: Run, bag: Any, side: str) -> "Inspection":
        """The run keeps the last one, so that a click does not measure the bag again."""
        check_choice("side", side, run.scored_sides)
        position, last = position_of(run.split, bag, side), run.findings.get("inspection")
        if last is None or (last.side, last.position) != (side, position):
            last = run.findings["inspection"] = cls(run, side, position)
        return last

    @property
    def bags(self) -> Bags:
        return self.run.split.sides[self.side]

    @property
    def name(self) -> str:
        return str(self.bags.ids[self.position])

    @property
    def label(self) -> Any:
        return labels_of(self.run.whole.split.sides[self.side])[self.position]

    @property
    def rows(self) -> Array:
        """Among the run's rows."""
        return self.run.split.rows_of(self.side, self.position)

    @property
    def instance_names(self) -> Array:
        return self.bags.instance_names[self.bags.rows(self.position)]

    @property
    def coordinates(self) -> Array | None:
        at = self.bags.coordinates
        return None if at is None else at[self.bags.rows(self.position)]

    @property
    def positiveness(self) -> Array:
        return self.run.positiveness[self.rows]

    @property
    def ranking(self) -> Array:
        """Places in the bag, from the most positive instance down."""
        return np.argsort(-self.positiveness, kind="stable")

    @property
    def score(self) -> float:
        return float(self.run.bag_scores(self.side)[self.position])

    def contributions(self, switched_off: frozenset[int] = frozenset()) -> Array:
        """What each view adds to the log-odds of the bag, without some of its instances."""
        if not switched_off:
            return self.run.on_side(self.side, self.run.contributions, per_bag=True)[self.position]
        return self.run.contributions_of([self._without(switched_off)])[0]

    def score_without(self, switched_off: frozenset[int]) -> float:
        return float(expit(self.contributions(switched_off).sum()))

    def verdict(self) -> str:
        """Its label, and what the method makes of it."""
        whole, score = self.run.whole, two_places(self.score)
        label = "has no label" if self.label is None else f"is labelled “{self.label}”"
        if isinstance(whole, OutcomeRun):
            if self.label is not None:
                label = f"has {whole.outcome} {whole.worded(self.label)}"
            said = f"{whole.method} predicts {whole.worded(self.score)}."
        elif whole is self.run:
            call = whole.labels_for(np.array([self.score]))[0]
            said = f"It scores {score}, so {whole.method} calls it “{call}”."
        else:
            call = self._call(whole.class_scores(self.side)[self.position])
            said = f"{whole.method} calls it {call}. "
            said += f"For “{self.run.positive}” alone it scores {score}."
        return f"Bag {self.name} {label}. {said}"

    def verdict_without(self, switched_off: frozenset[int]) -> str:
        """The end of a sentence."""
        if isinstance(whole := self.run.whole, OutcomeRun):
            return f"it predicts {whole.worded(self.contributions(switched_off)[0])}."
        score = self.score_without(switched_off)
        if whole is self.run:
            return f"it scores {two_places(score)}: “{whole.labels_for(np.array([score]))[0]}”."
        call = self._call(whole.scores_of([self._without(switched_off)])[0])
        return f"that becomes {two_places(score)}, and the call is {call}."

    def _call(self, scores: Array) -> str:
        return f"“{self.run.whole.classes[scores.argmax()]}” ({two_places(scores.max())})"

    def _without(self, switched_off: frozenset[int]) -> Array:
        kept = np.setdiff1d(np.arange(len(self.rows)), list(switched_off))
        if len(kept) == 0:
            raise InputError("An empty bag has no score. Switch at least one instance on.")
        return self.bags[self.position][kept]

    @cached_property
    def matches(self) -> tuple[Array, Array]:
        """For each instance, the row of another bag's nearest prototype, and that similarity."""
        origins, model = self.run.prototypes, self.run.miki
        ours, theirs = map(
            model.space_.transform_rows, (self.bags[self.position], model.prototypes_)
        )
        similarity = gaussian_kernel(ours, theirs, model.gamma_)
        is_own = np.isin(origins.rows, self.rows)
        similarity[:, is_own & ~is_own.all()] = -1
        return origins.rows[similarity.argmax(axis=1)], similarity.max(axis=1)

    @cached_property
    def graph_view(self) -> BagView:
        """The bag in the run's feature space, for its ε-graph."""
        bag = self.bags[self.position]
        places = sampled_places(bag, LONE_SAMPLE if self.bags.is_lazy else None)
        rows = self.run.space.transform_rows(bag[places]).astype(float)
        names = self.instance_names[places].tolist()
        return BagView(rows, names, places=places, n_instances=len(self.rows))

    def instance_table(self) -> pd.DataFrame:
        """Ranked; the index is the instance's row in the run."""
        everything = self.run.instances
        table = everything.iloc[self.rows].drop(columns=["side", "bag", "bag label"])
        if self.run.whole is not self.run:
            table.insert(2, "speaks for", self.run.whole.speaks_for[self.rows])
        if self.run.offers("prototypes"):
            rows, similarity = self.matches
            near = everything.iloc[rows]
            names = near["side"] + " bag " + near["bag"] + ", instance " + near["instance"]
            table.insert(2, "nearest prototype", names.to_numpy())
            table.insert(3, "similarity", similarity)
        return table.iloc[self.ranking].dropna(axis="columns", how="all")

    def nearest_bags(self, count: int = 8) -> pd.DataFrame:
        """By the distance between the bags' top instances, since those decide a bag's class."""
        run, sides = self.run, {side: self.run.split.sides[side] for side in self.run.scored_sides}
        own = self.position + (len(run.train) if self.side != next(iter(sides)) else 0)
        tops = [
            b.instances[b.bag_argmax(run.on_side(s, run.positiveness))] for s, b in sides.items()
        ]
        scaled = run.space.transform_rows(stack_rows(tops))
        table = pd.DataFrame(
            {
                "side": np.repeat(list(sides), [len(bags) for bags in sides.values()]),
                "bag": np.concatenate([bags.ids for bags in sides.values()]),
                "label": np.concatenate([labels_of(run.whole.split.sides[side]) for side in sides]),
                "score": np.concatenate([run.bag_scores(side) for side in sides]),
                "distance": np.sqrt(squared_distances(scaled[[own]], scaled)[0]),
            }
        )
        return table.drop(index=own).nsmallest(count, "distance")

    def weight_factors(self) -> tuple[float, float, float, float] | None:
        """W⁰, the largest instance weight, the rescaling, and their product; None in test."""
        if self.side == "test":
            return None
        model = self.run.miki
        ratio, factor, weight = (
            float(values[self.position])
            for values in (model.density_ratios_, model.instance_factors_, model.bag_weights_)
        )
        return ratio, factor, weight / (ratio * factor), weight
