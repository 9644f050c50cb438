"""A sweep's results, summed up over seeds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from milviz._utils.words import two_places
from milviz.analysis.batch import ADAPTED, GAIN, GAIN_TITLE, UNADAPTED, Results
from milviz.analysis.metrics import Interval, Ranking, Skill, skill_of
from milviz.analysis.sweep import CALLED, SHARE, STRENGTH, Sweep
from milviz.analysis.verdict import CHANCE, in_words

FLATTERY = (
    "Picking a setting by its test accuracy flatters the result. Confirm your choice on bags that "
    "the sweep never saw."
)
NAMES = {STRENGTH: "strength of the shift", SHARE: "expected share of positive test bags"}
LEAST_SEEDS = 3  # a t interval on two would cover the whole figure


@dataclass(frozen=True, eq=False)
class Curves:
    """One metric at each value that has a result: the mean over seeds, and its 95% t interval."""

    sweep: Sweep
    done: Results
    metric: str

    @cached_property
    def runs(self) -> dict[str, pd.DataFrame]:
        """For each value, in order, a row for each seed and a column for each (key, measure)."""
        found: dict[str, list[pd.Series]] = {}
        for cell in filter(self.done.__contains__, self.sweep.cells):
            if not np.isnan(self.done[cell][ADAPTED][self.metric]):
                found.setdefault(cell[0], []).append(pd.DataFrame(self.done[cell]).unstack())
        values = sorted(found, key=float) if all(value[0].isdigit() for value in found) else found
        return {value: pd.DataFrame(found[value]) for value in values}

    @property
    def numbers(self) -> list[float] | None:
        return list(map(float, self.runs)) if all(v[0].isdigit() for v in self.runs) else None

    @property
    def n_seeds(self) -> list[int]:
        return [len(rows) for rows in self.runs.values()]

    @cached_property
    def lines(self) -> dict[str, list[Interval]]:
        """Each method's key, and `GAIN` (paired by seed) → an interval for each value."""
        figures = {
            key: [rows[key, self.metric] for rows in self.runs.values()]
            for key in self.sweep.titles
        }
        lines = {key: [_over_seeds(each, 0) for each in line] for key, line in figures.items()}
        pairs = zip(figures[ADAPTED], figures[UNADAPTED], strict=True)
        gains = [_over_seeds(ours - theirs, -1) for ours, theirs in pairs]
        return lines if self.metric == CALLED else lines | {GAIN: gains}

    @property
    def true_share(self) -> float | None:
        """Of positive test bags, where the expected share varies and they all have labels."""
        share = float(self.sweep.test_side[0].mean()) if self.sweep.varied == SHARE else np.nan
        return None if np.isnan(share) else share

    @property
    def sentence(self) -> str:
        if not self.runs:
            return f"There is no {self.metric} to show: it needs test bags of both classes."
        bar = self.sweep.target.chance_bar(*self.sweep.test_side)
        forms = [(ADAPTED, "AUC"), (UNADAPTED, "AUC")]
        rankings = {at: Ranking(rows[forms].mean().max(), bar) for at, rows in self.runs.items()}
        doubts = {
            Skill.NO_BETTER: f"is {CHANCE}",
            Skill.UNTOLD: "has too few test bags to judge by",
        }
        skills = {at: skill_of(Ranking(), each) for at, each in rankings.items()}
        blind = {at: doubts[skills[at]] for at, each in rankings.items() if each.is_within_chance}
        if set(skills.values()) == {Skill.NO_BETTER}:
            return f"MIKI is {CHANCE} on the test bags at any value tried."
        if self.sweep.varied == SHARE:
            return self._on_the_share()
        if max(self.n_seeds) < LEAST_SEEDS:
            return f"It takes at least {LEAST_SEEDS} seeds to tell a gain from chance."
        verbs = {1: "helps", -1: "hurts", 0: "makes no clear difference"}
        found = {
            value: blind.get(value, verbs[gain.sign])
            for value, gain in zip(self.runs, self.lines[GAIN], strict=True)
            if not np.isnan(gain.low)
        }
        findings = [
            f"{verb} at {'each value tried' if len(at) == len(self.runs) > 1 else in_words(at)}"
            for verb in (*verbs.values(), *doubts.values())
            if (at := [value for value in found if found[value] == verb])
        ]
        name = f"the {NAMES[STRENGTH]}" if self.sweep.varied == STRENGTH else self.sweep.varied
        scope = "" if self.sweep.is_shifted else " on these bags"
        return f"As {name} varies, adaptation {'; it '.join(findings)} (by {self.metric}{scope})."

    @property
    def caveat(self) -> str:
        """What the intervals leave out, if anything."""
        if not self.sweep.is_shifted:
            return (
                "The split is the data's own, so a seed changes only MIKI's random choices. The "
                "intervals say nothing of other test bags."
            )
        if self.sweep.dataset.world:
            return ""
        return "Every seed splits the same bags again, so the intervals hold for these bags only."

    def table(self) -> pd.DataFrame:
        titles = self.sweep.titles | {GAIN: GAIN_TITLE}
        worded = {titles[key]: list(map(str, line)) for key, line in self.lines.items()}
        return pd.DataFrame({self.sweep.varied: list(self.runs), "seeds": self.n_seeds, **worded})

    def _on_the_share(self) -> str:
        means = [point.value for point in self.lines[ADAPTED]]
        least, most = (
            f"{two_places(means[at])} (expecting {list(self.runs)[at]})"
            for at in (int(np.argmin(means)), int(np.argmax(means)))
        )
        truth = (
            "" if self.true_share is None else f" The true share is {two_places(self.true_share)}."
        )
        return f"The expected share moves MIKI's {self.metric} between {least} and {most}.{truth}"


def _over_seeds(figures: pd.Series, least: int) -> Interval:
    n, mean = figures.count(), float(figures.mean())
    half = stats.t.ppf(0.975, n - 1) * figures.sem() if n >= LEAST_SEEDS else np.nan
    return Interval(mean, *np.clip([mean - half, mean + half], least, 1).tolist())
