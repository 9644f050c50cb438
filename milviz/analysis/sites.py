"""Does MIKI carry over to a new site? Each site is the test side in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from milviz._utils.errors import InputError, check_choice
from milviz._utils.folds import seed_of
from milviz._utils.words import counted, p_value, two_places
from milviz.analysis.ablation import N_SEEDS, with_and_without_test_bags
from milviz.analysis.baselines import BASELINES
from milviz.analysis.batch import Batch, Cell, Figures, Results
from milviz.analysis.comparison import UNTOLD_SHARE, Comparison, add_baselines
from milviz.analysis.findings import finding
from milviz.analysis.metrics import LEVEL, METRICS, Interval, chance_bar, deciding_metric
from milviz.analysis.verdict import CANNOT_TELL, CHANCE, HELPS, HURTS, UNCLEAR, in_words
from milviz.data.bags import BagsLike, as_bags
from milviz.experiment.design import Dataset, Setup
from milviz.experiment.run import Run
from milviz.models.miki import MIKI
from milviz.models.support import outside_sentence

ADAPTED, UNADAPTED, GAIN = "MIKI", "MIKI, without test bags", "gain from adaptation"
SHIFTED = "shifted"
_ENDS = ("", " low", " high")
_SHIFT_COLUMNS = ("key shift p", "background shift p")


def leave_one_site_out(
    bags: BagsLike, *, positive: Any = (), baselines: Sequence[str] | None = None, **settings: Any
) -> pd.DataFrame:
    """Test on each site in turn, after training on all the others.

    Gives a row for each site and method: ``site``, ``method``, the site's number of ``bags``,
    ``accuracy`` and ``auc``. A figure that the site's labels do not give is NaN. The sites run on
    the active joblib backend.

    Parameters
    ----------
    bags : labelled bags with ``sites``.
    positive : the positive class, or a list of them.
    baselines : names as on the command line; by default all.
    settings : arguments of `MIKI`.
    """
    if (label := settings.pop("positive_label", None)) is not None:
        positive = label
    for name in settings:
        check_choice("A setting", name, sorted(MIKI().get_params()))
    setup = Setup(positive=tuple(map(str, np.atleast_1d(positive))), settings=settings)
    names = tuple(BASELINES if baselines is None else np.atleast_1d(baselines).tolist())
    sites = Sites(Dataset("your bags", as_bags(bags)), setup, baselines=names, is_brief=True)
    return SiteResults(sites, sites.run({})).table()[["site", "method", "bags", "accuracy", "auc"]]


@dataclass(frozen=True, eq=False)
class Sites(Batch):
    """A cell is the run that the explorer makes with that site as its test side.

    ``is_brief`` spares the shift test, and the further seeds that only intervals need.
    """

    varied: str = "site"
    is_brief: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.dataset.sites:
            raise InputError(
                "Leaving out a site needs bags from two sites or more. Give the role “site” to the "
                "column that names them (site=, --site)."
            )
        self.check(self.setup)

    @property
    def methods(self) -> list[str]:
        return [ADAPTED, UNADAPTED, *self.baseline_titles]

    @property
    def cells(self) -> list[Cell]:
        seed = seed_of(self.setup.settings.get("random_state") or 0)
        return [(site, seed) for site in self.dataset.sites]

    @property
    def columns(self) -> list[str]:
        names = (*self.methods, GAIN)
        figures = [
            f"{metric}{end}, {name}" for name in names for metric in METRICS for end in _ENDS
        ]
        about = ["bags", "positive share", "outside training", "AUC within chance"]
        return [*about, *_SHIFT_COLUMNS, *figures]

    @property
    def common_setup(self) -> Setup:
        return Setup(positive=self.setup.positive, settings=self.setup.settings)

    def setup_of(self, cell: Cell) -> Setup:
        return replace(self.setup, test_site=cell[0])

    def measure(self, cell: Cell) -> Figures:
        run = Run.fit(self.dataset, self.setup_of(cell))
        unadapted, miki = with_and_without_test_bags(run, n_seeds=1 if self.is_brief else N_SEEDS)
        found = Comparison.of(run, [replace(unadapted, name=UNADAPTED), miki])
        found = add_baselines(found, run, self.baselines if found.metrics else ())
        outside = outside_sentence(finding(run, "support"), run.train, run.test)
        figures = {
            "bags": len(run.test),
            "positive share": found.positive_share,
            "outside training": int(bool(outside)),
            "AUC within chance": chance_bar(found.truth, found.groups),
        }
        if not self.is_brief:
            shift = finding(run, "shift")
            p_values = shift.p_value if shift.can_tell else np.nan, shift.background_p_value
            figures |= zip(_SHIFT_COLUMNS, p_values, strict=True)
        for metric in found.metrics:
            intervals = {method.name: found.estimate(method, metric) for method in found.methods}
            intervals[GAIN] = found.difference(miki, found.stages[0], metric)
            for name, interval in intervals.items():
                figures |= zip([f"{metric}{end}, {name}" for end in _ENDS], interval, strict=True)
        return figures


@dataclass(frozen=True, eq=False)
class SiteResults:
    """The sites that are done, judged by the ``chosen`` metric, or else by one that suits them."""

    plan: Sites
    done: Results
    chosen: str = ""

    @property
    def metric(self) -> str:
        shares = (figures["positive share"] for figures in self.sites.values())
        return self.chosen or deciding_metric(*shares)

    @property
    def sites(self) -> dict[str, Figures]:
        return {cell[0]: self.done[cell] for cell in self.plan.cells if cell in self.done}

    def interval(self, site: str, name: str, metric: str = "") -> Interval:
        figures = self.sites[site]
        return Interval(*(figures[f"{metric or self.metric}{end}, {name}"] for end in _ENDS))

    @property
    def means(self) -> pd.Series:
        """Over the sites that give the metric, for each method that could run on all of them."""
        values = [[self.interval(s, m).value for m in self.plan.methods] for s in self.sites]
        table = pd.DataFrame(values, columns=self.plan.methods)
        return table.dropna(subset=ADAPTED).mean(skipna=False).dropna()

    @property
    def best_baseline(self) -> str | None:
        others = self.means.drop([ADAPTED, UNADAPTED], errors="ignore")
        return str(others.idxmax()) if len(others) else None

    @property
    def shifts(self) -> dict[str, str]:
        """One site of many can pass the test by luck, so the sites share the level."""
        raw = pd.Series({site: figures["key shift p"] for site, figures in self.sites.items()})
        shared = false_discovery_control(raw.fillna(1))
        words = [SHIFTED, "perhaps shifted", "no shift found"]
        found = np.select([shared <= LEVEL, raw <= LEVEL, raw > LEVEL], words, CANNOT_TELL)
        return dict(zip(self.sites, found.tolist(), strict=True))

    def verdict(self, site: str) -> str:
        gain, bar = self.interval(site, GAIN), self.sites[site]["AUC within chance"]
        if np.isnan(gain.low):
            return CANNOT_TELL
        if all(self.interval(site, name, "AUC").value <= bar for name in (ADAPTED, UNADAPTED)):
            return CHANCE
        return {1: HELPS, -1: HURTS, 0: UNCLEAR}[gain.sign]

    @property
    def sentence(self) -> str:
        verdicts, means = [self.verdict(site) for site in self.sites], self.means
        of_all, said = f"of {counted(len(verdicts), 'site')}", []
        if n_blind := verdicts.count(CHANCE):
            said.append(f"MIKI is {CHANCE} at {n_blind} {of_all}.")
        n_shifted, n_untold = map(list(self.shifts.values()).count, (SHIFTED, CANNOT_TELL))
        if n_untold == len(verdicts):
            said.append("No site can tell whether its keys shifted.")
        else:
            untold = f", and {n_untold} cannot tell" * bool(n_untold)
            said.append(f"A shift of keys was found at {n_shifted} {of_all}{untold}.")
        verbs = {HELPS: HELPS, HURTS: HURTS, UNCLEAR: f"makes {UNCLEAR}"}
        verbs[CANNOT_TELL] = "cannot be judged"
        if effects := [
            f"{verb} at {n}" for key, verb in verbs.items() if (n := verdicts.count(key))
        ]:
            said.append(f"Adaptation {in_words(effects)}.")
        if len(means):
            names = {ADAPTED: "with adaptation", UNADAPTED: "without"}
            if best := self.best_baseline:
                names[best] = f"for the best baseline, {best}"
            figures = [f"{two_places(means[name])} {words}" for name, words in names.items()]
            said.append(f"Mean {self.metric} is {in_words(figures)}.")
        return " ".join(said)

    @property
    def notes(self) -> list[str]:
        dataset, notes = self.plan.dataset, []
        if outside := [site for site, figures in self.sites.items() if figures["outside training"]]:
            where = "every site" if len(outside) == len(dataset.sites) else in_words(outside)
            notes.append(
                f"At {where}, many bags lie outside the training bags. No weight can make up for "
                "that."
            )
        lost = [method for method in self.plan.methods if method not in self.means]
        if lost and ADAPTED not in lost:
            notes.append(f"{in_words(lost)} could not run at every site. Open one to see why.")
        if (bags := dataset.bags) and bags.groups is not None:
            places = pd.Series(bags.sites).groupby(bags.groups).nunique()
            if n_shared := (places > 1).sum():
                notes.append(
                    f"Sites share {counted(n_shared, 'group')}. Their bags at other sites do not "
                    "train the test of a site, unless nothing would be left to learn from."
                )
        if self.plan.baselines and self.plan.setup.settings.get("expected_positive_share"):
            notes.append(UNTOLD_SHARE)
        if dataset.test is not None:
            notes.append("Only the training file's sites take part. The test file is unused.")
        return notes

    def overview(self) -> pd.DataFrame:
        """A row for each site, worded for reading."""
        rows = []
        for (site, figures), shift in zip(self.sites.items(), self.shifts.values(), strict=True):
            p = figures["key shift p"]
            row = {"site": site, "bags": int(figures["bags"])}
            row["keys"] = shift if np.isnan(p) else f"{shift} ({p_value(p)})"
            row["adaptation"] = self.verdict(site)
            rows.append(row | {n: str(self.interval(site, n)) for n in (GAIN, *self.plan.methods)})
        return pd.DataFrame(rows)

    def table(self) -> pd.DataFrame:
        """A row for each site and method, with the ends of each interval."""
        return pd.DataFrame(
            {"site": site, "method": method, "bags": int(figures["bags"])}
            | {
                f"{metric.lower()}{end}": figures[f"{metric}{end}, {method}"]
                for metric in METRICS
                for end in _ENDS
            }
            | {name: figures[name] for name in _SHIFT_COLUMNS}
            for site, figures in self.sites.items()
            for method in self.plan.methods
        )
