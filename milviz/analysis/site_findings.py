"""Which sites MIKI fails at, and why: numbers and verdicts, with no sentence."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from milviz.analysis.batch import ADAPTED, GAIN, UNADAPTED, Figures, Results
from milviz.analysis.metrics import LEVEL, Interval, Ranking
from milviz.analysis.sites import ENDS, SITE, Sites
from milviz.analysis.verdict import CANNOT_TELL, CHANCE, HELPS, HURTS, UNCLEAR

SHIFTED = "shifted"
_GOOD_AUC = 0.9
_LEAST_GAP = 0.05  # a site that is behind by less does not fail, however many bags show it


class Standing(Enum):
    UNKNOWN = auto()  # its labels are too few to tell
    LEVEL = auto()  # better than chance, and not clearly behind the other sites
    BEHIND = auto()
    CHANCE = auto()


class Cause(Enum):
    BACKWARDS = auto()  # negative bags score above positive ones
    THRESHOLD = auto()  # the ranking is good, and the calls are not
    ADAPTATION = auto()  # MIKI does clearly better without the test bags
    KEYS = auto()
    OUTSIDE = auto()  # many bags are unlike any training bag
    BACKGROUND = auto()


@dataclass(frozen=True)
class SiteFinding:
    """``score`` is MIKI's, and ``elsewhere`` its mean at the other sites.

    ``keys`` and ``adaptation`` are verdicts. Only a site that fails has ``causes``.
    """

    name: str
    n_bags: int
    score: Interval
    auc: Interval
    elsewhere: float
    standing: Standing
    causes: tuple[Cause, ...]
    keys: str
    adaptation: str
    is_outside: bool

    @property
    def fails(self) -> bool:
        return self.standing in (Standing.BEHIND, Standing.CHANCE)


@dataclass(frozen=True, eq=False)
class SiteResults:
    """The sites that are done, judged by the ``chosen`` metric, or else by one that suits them."""

    plan: Sites
    done: Results
    chosen: str = ""

    @cached_property
    def sites(self) -> dict[str, Figures]:
        return {cell[0]: self.done[cell] for cell in self.plan.cells if cell in self.done}

    @cached_property
    def metric(self) -> str:
        target = self.plan.target
        balances = (figures[SITE][target.BALANCE] for figures in self.sites.values())
        return self.chosen or target.deciding_metric(*balances)

    def interval(self, site: str, key: str, metric: str = "") -> Interval:
        measure = self.plan.target.named(metric or self.metric)
        return measure.interval(*(self.sites[site][key][measure.name + end] for end in ENDS))

    @property
    def ranked_by(self) -> str:
        return self.plan.target.RANKING

    @cached_property
    def means(self) -> pd.Series:
        """Over the sites that give the metric, for each method that could run on all of them."""
        keys = list(self.plan.titles)
        table = pd.DataFrame([{k: self.interval(s, k).value for k in keys} for s in self.sites])
        return table.dropna(subset=ADAPTED).mean(skipna=False).dropna()

    @property
    def best_baseline(self) -> str | None:
        others = self.means.drop([ADAPTED, UNADAPTED], errors="ignore")
        return str(others.idxmax()) if len(others) else None

    @cached_property
    def findings(self) -> list[SiteFinding]:
        return list(map(self._finding, self.sites))

    @cached_property
    def shifts(self) -> dict[str, str]:
        """One site of many can pass the test by luck, so the sites share the level."""
        raw = pd.Series({site: each[SITE]["key shift p"] for site, each in self.sites.items()})
        shared = false_discovery_control(raw.fillna(1))
        words = [SHIFTED, "perhaps shifted", "no shift found"]
        found = np.select([shared <= LEVEL, raw <= LEVEL, raw > LEVEL], words, CANNOT_TELL)
        return dict(zip(self.sites, found.tolist(), strict=True))

    def verdict(self, site: str) -> str:
        """On adaptation."""
        if GAIN not in self.sites[site] or np.isnan((gain := self.interval(site, GAIN)).low):
            return CANNOT_TELL
        if all(self._ranking(site, key).is_within_chance for key in (ADAPTED, UNADAPTED)):
            return CHANCE if self._is_blind(site) else CANNOT_TELL
        return {1: HELPS, -1: HURTS, 0: UNCLEAR}[gain.sign]

    def _finding(self, site: str) -> SiteFinding:
        score, of_site = self.interval(site, ADAPTED), self.sites[site][SITE]
        others = self._others(site, self.metric)
        if self._is_blind(site):
            standing, causes = Standing.CHANCE, self._causes(site)
        elif others and _is_behind(score, others):
            standing, causes = Standing.BEHIND, self._causes(site)
        elif np.isnan(score.low) or self._ranking(site, ADAPTED).is_within_chance:
            standing, causes = Standing.UNKNOWN, ()
        else:
            standing, causes = Standing.LEVEL, ()
        return SiteFinding(
            name=site,
            n_bags=int(of_site["bags"]),
            score=score,
            auc=self.interval(site, ADAPTED, self.ranked_by),
            elsewhere=float(np.mean([other.value for other in others])) if others else np.nan,
            standing=standing,
            causes=causes,
            keys=self.shifts[site],
            adaptation=self.verdict(site),
            is_outside=bool(of_site["outside training"]),
        )

    def _ranking(self, site: str, key: str) -> Ranking:
        figures, name = self.sites[site], self.ranked_by
        return Ranking(figures[key][name], figures[SITE]["AUC within chance"], name)

    def _is_blind(self, site: str) -> bool:
        """On few bags, one fair site of many often looks blind, so the others' AUC counts too."""
        ranking, auc = self._ranking(site, ADAPTED), self.interval(site, ADAPTED, self.ranked_by)
        others = self._others(site, self.ranked_by)
        if others and np.mean([other.value for other in others]) > ranking.bar:
            return ranking.is_within_chance and ranking.is_decisive and _is_behind(auc, others)
        return ranking.is_within_chance and ranking.is_decisive and auc.high < _GOOD_AUC

    def _others(self, site: str, metric: str) -> list[Interval]:
        found = (self.interval(other, ADAPTED, metric) for other in self.sites if other != site)
        return [each for each in found if not np.isnan(each.low)]

    def _causes(self, site: str) -> tuple[Cause, ...]:
        auc, of_site = self.interval(site, ADAPTED, self.ranked_by), self.sites[site][SITE]
        guess = self.plan.target.GUESSING
        holds = {
            Cause.BACKWARDS: auc.high < guess
            and 2 * guess - auc.value > of_site["AUC within chance"],
            Cause.THRESHOLD: self._ranking(site, ADAPTED).level >= _GOOD_AUC
            and auc.low > self.interval(site, ADAPTED).value,
            Cause.ADAPTATION: self.verdict(site) == HURTS,
            Cause.KEYS: self.shifts[site] == SHIFTED,
            Cause.OUTSIDE: of_site["outside training"],
            Cause.BACKGROUND: of_site["background shift p"] <= LEVEL / len(self.sites),
        }
        return tuple(cause for cause in Cause if holds[cause])


def _is_behind(score: Interval, others: list[Interval]) -> bool:
    """Whether even the top of its interval is below the bottom of one for the others' mean."""
    values, lows, _ = np.transpose(others)
    bottom = values.mean() - np.linalg.norm(values - lows) / len(others)
    return bool(score.high < bottom and score.value <= values.mean() - _LEAST_GAP)
