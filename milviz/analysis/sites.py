"""Does MIKI carry over to a new site? Each site is the test side in turn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, check_choice
from milviz._utils.folds import seed_of
from milviz.analysis.ablation import N_SEEDS, with_and_without_test_bags
from milviz.analysis.baselines import BASELINES
from milviz.analysis.batch import (
    ADAPTED,
    GAIN,
    GAIN_TITLE,
    UNADAPTED,
    Batch,
    Cell,
    Figures,
    Results,
)
from milviz.analysis.comparison import Comparison, alone
from milviz.analysis.findings import finding
from milviz.analysis.targets import key_views
from milviz.data.bags import BagsLike, as_bags
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup, make_split, usual_method
from milviz.experiment.kinds import fitted_run
from milviz.experiment.run import Run
from milviz.models.miki import MIKI
from milviz.models.support import outside_sentence

SITE = "site"  # the key of the figures that are of no method
ENDS = ("", " low", " high")
_SHIFT_P = ("key shift p", "background shift p")


def leave_one_site_out(
    bags: BagsLike, *, positive: Any = (), baselines: Sequence[str] | None = None, **settings: Any
) -> pd.DataFrame:
    """Test on each site in turn, after training on all the others.

    Gives a row for each site and method: ``site``, ``method``, the site's number of ``bags``,
    ``accuracy`` and ``auc``; for an outcome, ``r2``, ``rmse`` and ``rank_correlation``.
    A figure that the site's labels do not give is NaN. The sites run on
    the active joblib backend.

    Parameters
    ----------
    bags : labelled bags with ``sites``.
    positive : the positive class, or a list of them. Without it, all classes are predicted.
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
    shown = sites.target.METRICS if sites.target.outcome else ("accuracy", "AUC")
    columns = {_heading(name): sites.target.named(name).column for name in shown}
    table = sites.by_method(sites.run({})).rename(columns=columns)
    return table[["site", "method", "bags", *columns.values()]]


@dataclass(frozen=True, eq=False)
class Sites(Batch):
    """A cell is the run that the explorer makes with that site as its test side.

    ``is_brief`` spares the shift test, and the further seeds that only intervals need. For an
    outcome the automatic choice takes MIKI's place, and nothing adapts or is tested for a shift.
    """

    FORMS: ClassVar = {ADAPTED: "MIKI", UNADAPTED: "MIKI, without test bags"}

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
    def cells(self) -> list[Cell]:
        seed = seed_of(self.setup.settings.get("random_state") or 0)
        return [(site, seed) for site in self.dataset.sites]

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        titles = (self.titles | ({} if self.target.outcome else {GAIN: GAIN_TITLE})).items()
        of_methods = {f"{m}, {title}": (key, m) for key, title in titles for m in self._of_method}
        of_site = ("bags", self.target.BALANCE, "outside training", "AUC within chance", *_SHIFT_P)
        return {measure: (SITE, measure) for measure in of_site} | of_methods

    @property
    def _of_method(self) -> list[str]:
        return [f"{metric}{end}" for metric in self.target.METRICS for end in ENDS]

    @property
    def common_setup(self) -> Setup:
        return Setup(positive=self.setup.positive, settings=self.setup.settings)

    def setup_of(self, cell: Cell) -> Setup:
        method = usual_method(self.dataset, self.setup.positive)
        return replace(self.setup.with_method(method), test_site=cell[0])

    def measure(self, cell: Cell, keys: Collection[str]) -> Figures:
        split = make_split(self.dataset, setup := self.setup_of(cell))
        found = self.compared(split, setup, keys if pd.notna(split.test.labels).any() else ())
        methods, metrics, figures = {m.key: m for m in found.methods}, found.metrics, {}
        if ADAPTED in keys:
            run = fitted_run(self.dataset, setup, split)
            n_seeds, adapts = 1 if self.is_brief else N_SEEDS, run.offers("adaptation")
            pair = (
                with_and_without_test_bags(run, n_seeds=n_seeds) if adapts else alone(run).methods
            )
            methods |= zip((ADAPTED, UNADAPTED), reversed(pair), strict=False)
            found, figures[SITE] = found.with_methods(pair), self._of_site(run, found)
        intervals = {k: [found.estimate(each, m) for m in metrics] for k, each in methods.items()}
        if UNADAPTED in methods:
            intervals[GAIN] = [found.difference(pair[1], pair[0], metric) for metric in metrics]
        for key, each in intervals.items():  # the labels allow only the first of the metrics
            figures[key] = dict(zip(self._of_method, np.ravel(each).tolist(), strict=False))
        return figures

    def by_method(self, done: Results) -> pd.DataFrame:
        """A row for each site and method, with the ends of each interval."""
        return pd.DataFrame(
            {"site": cell[0], "method": title, "bags": int(done[cell][SITE]["bags"])}
            | {_heading(measure): done[cell][key][measure] for measure in self._of_method}
            | {measure: done[cell][SITE][measure] for measure in _SHIFT_P}
            for cell in filter(done.__contains__, self.cells)
            for key, title in self.titles.items()
        )

    def _of_site(self, run: Run, sides: Comparison) -> dict[str, float]:
        views = [] if self.target.outcome else key_views(run)
        outside = any(outside_sentence(finding(v, "support"), v.train, v.test) for v in views)
        figures = {
            "bags": len(run.test),
            self.target.BALANCE: self.target.balance(sides.truth),
            "outside training": int(outside),
            "AUC within chance": sides.target.chance_bar(sides.truth, sides.groups),
        }
        if not self.is_brief:
            shifts = [finding(view, "shift") for view in views]
            of_keys = _smallest([shift.p_value for shift in shifts if shift.can_tell])
            of_background = _smallest([shift.background_p_value for shift in shifts])
            figures |= zip(_SHIFT_P, (of_keys, of_background), strict=True)
        return figures


def _heading(measure: str) -> str:
    return measure.lower().replace("²", "2")


def _smallest(p_values: list[float]) -> float:
    """For a shift in any of the classes, which share the level (Bonferroni)."""
    known = pd.Series(p_values, dtype=float).dropna()
    return float(np.minimum(1, known.min() * len(known)))
