"""Several methods on the same folds of one data set, with a score for every held-out bag."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice
from milviz._utils.folds import seed_of
from milviz.analysis.batch import Batch, Cell, Figures, Results
from milviz.analysis.fold_plan import FoldPlan
from milviz.analysis.fold_statistics import FoldResults
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.order import with_copies_grouped
from milviz.experiment import design, fitting
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.recipe import Recipe
from milviz.models.baselines.blind import Covariates, held_out_margins
from milviz.models.methods import FITTED
from milviz.models.miki import MIKI
from milviz.models.tuning import Fold

USUAL_FOLDS = 5


def cross_validate(
    bags: BagsLike,
    methods: Sequence[str] | None = None,
    folds: int = USUAL_FOLDS,
    repeats: int = 1,
    positive: Any = (),
    **settings: Any,
) -> pd.DataFrame:
    """Measure each method on the same stratified folds, which keep groups and copies whole.

    Gives a row for each ``method``, ``repeat`` and ``fold``: the number of held-out ``bags``,
    ``accuracy``, ``balanced_accuracy``, ``auc``, ``average_precision`` and ``brier``. All tuning is
    inside the folds, which run on the active joblib backend.

    Parameters
    ----------
    bags : those with a label are used, whatever split they have.
    methods : "MIKI", "auto", or any name that ``--baselines`` takes. By default the method that
        a run would take, and "size". An outcome has ``r2``, ``rmse`` and ``rank_correlation``.
    folds, repeats : how many. Bags that were read with a column of folds keep those.
    positive : the positive class, or a list of them. Without it, three or more classes are all
        predicted, and ``auc`` is the mean of each one's against the rest.
    settings : arguments of `MIKI`. The other methods take those that all methods share.
    """
    if (label := settings.pop("positive_label", None)) is not None:
        positive = label
    for name in settings:
        check_choice("A setting", name, sorted(MIKI().get_params()))
    setup = Setup(positive=tuple(map(str, np.atleast_1d(positive))), settings=settings)
    dataset = Dataset("your bags", as_bags(bags))
    methods = (design.usual_method(dataset, setup.positive), "size") if methods is None else methods
    plan = CrossValidation(
        dataset,
        setup,
        baselines=tuple(np.atleast_1d(methods).tolist()),
        n_folds=folds,
        n_repeats=repeats,
    ).prepared()
    if plan.folds.columns and (folds, repeats) != (USUAL_FOLDS, 1):
        warnings.warn(f"These bags keep {plan.folds.description}.", stacklevel=2)
    return plan.by_fold(plan.run({}))


def blind_methods(dataset: Dataset) -> list[str]:
    """The baselines that see no instance, as far as this data has anything for them."""
    with suppress(InputError):
        if dataset.bags is not None and Covariates.to_learn_from(dataset.bags):
            return ["size", "covariates"]
    return ["size"]


@dataclass(frozen=True, eq=False)
class CrossValidation(Batch):
    """A cell is one fold of one repeat. Its figures are the scores of the bags that it holds out.

    ``baselines`` are all of its methods, as keys of `FITTED`.
    """

    FORMS: ClassVar = {}
    CHOICES: ClassVar = FITTED

    varied: str = "fold"
    n_folds: int = USUAL_FOLDS
    n_repeats: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        # A stated share is about the user's test bags. A fold's is that of its training part.
        settings = {k: v for k, v in self.setup.settings.items() if k != "expected_positive_share"}
        object.__setattr__(self, "setup", replace(self.setup, settings=settings))
        self.check(self.setup)

    @cached_property
    def bags(self) -> Bags:
        """All that have a label, in the target's classes. A sample gives its training side."""
        dataset = self.dataset
        positive = design.positive_classes(dataset, self.setup)  # it refuses bags without labels
        bags = (
            design.as_cut(dataset, self.setup).bags
            or design.make_split(dataset, self.common_setup).train
        )
        bags = with_copies_grouped(
            bags[pd.notna(bags.labels)] if pd.isna(bags.labels).any() else bags
        )
        is_merged = positive and len(set(np.asarray(bags.labels))) > 2
        return design.merge_classes(bags, positive) if is_merged else bags

    @property
    def positive(self) -> Any:
        """None unless there are two classes."""
        return self.target.labels[1] if len(self.target.labels) == 2 else None

    @cached_property
    def truth(self) -> Array:
        return self.target.truth(self.bags)

    @cached_property
    def seed(self) -> int:
        return seed_of(self.setup.settings.get("random_state", 0))

    @cached_property
    def folds(self) -> FoldPlan:
        return FoldPlan.of(self.bags, self.n_folds, self.n_repeats, self.seed)

    @cached_property
    def _by_cell(self) -> dict[Cell, tuple[int, str, Fold]]:
        return {
            (f"{name} of {len(folds)}", self.seed + repeat): (repeat + 1, name, fold)
            for repeat, folds in enumerate(self.folds.repeats)
            for name, fold in folds.items()
        }

    @property
    def cells(self) -> list[Cell]:
        return list(self._by_cell)

    @property
    def wanted(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.baselines))

    @property
    def titles(self) -> dict[str, str]:
        return {
            key: design.form_of(self.setup.with_method(key), self.dataset) for key in self.wanted
        }

    @cached_property
    def columns(self) -> dict[str, tuple[str, str]]:
        most = max(len(held) for *_, (_, held) in self._by_cell.values())
        places = self._places(most)
        return {f"{key}, {place}": (key, place) for key in self.wanted for place in places}

    @property
    def common_setup(self) -> Setup:
        plain = Setup(positive=self.setup.positive, settings=self.setup.settings)
        return replace(plain, shift=self.setup.shift) if self.dataset.world else plain

    def recipe(self, key: str) -> Recipe:
        recipe = Recipe.of(self.dataset, self.common_setup.with_method(key))
        shift = recipe.shift if self.dataset.world else None
        return replace(recipe, shift=shift, test=None, folds=self.folds.description)

    @property
    def notes(self) -> list[str]:
        notes, dataset = list(self.folds.notes), self.dataset
        if dataset.world:
            notes.append("The folds divide the sample's training bags.")
        elif dataset.test is not None:
            notes.append("The folds divide the training bags. The test bags take no part.")
        elif dataset.has_own_split and not self.folds.columns:
            notes.append("The folds divide all labelled bags, those marked as test bags too.")
        return notes

    def prepare(self) -> None:
        if not self.wanted:
            raise InputError("Name at least one method to cross-validate.")
        for key in self.wanted:
            design.check_method(self.dataset, self.setup.with_method(key))
        if "covariates" in self.wanted:
            Covariates.to_learn_from(self.bags)
        _ = self.columns, self.truth

    def prepared(self) -> Self:
        self.prepare()
        return self

    def setup_of(self, cell: Cell) -> Setup:
        return self.setup

    def measure(self, cell: Cell, keys: Collection[str]) -> Figures:
        fit, held = self._by_cell[cell][2]
        bags = replace(self.bags, labels=self.target.to_learn(self.bags))
        train, test, figures = bags[fit], bags[held].without_labels(), {}
        for key in keys:
            try:
                if key == "covariates":
                    columns = Covariates.to_learn_from(bags)
                    each = self.target.one_by_one(self.truth)
                    scores = self.target.joined(
                        [held_out_margins(columns, y, fit, held) for y in each]
                    )
                else:
                    scores = fitting.scores_of_one_fit(self.setup.with_method(key), train, test)
            except InputError as error:
                raise InputError(f"{self.titles[key]} cannot run. {error}") from None
            figures[key] = dict(zip(self._places(len(held)), scores.ravel().tolist(), strict=True))
        return figures

    def results(self, done: Results) -> FoldResults:
        protocol, n_done = self.folds.description, sum(cell in done for cell in self.cells)
        if not (is_whole := n_done == len(self.cells)):
            protocol = f"the first {n_done:,} of {protocol}"
        of_bags = self.target, self.truth, self.bags.groups
        return FoldResults(
            self.by_fold(done), self.titles, *of_bags, self.marked(protocol), is_whole
        )

    def whole_repeats(self, done: Results) -> list[int]:
        """Those, counted from 1, of which every fold is done."""
        unfinished = {repeat for cell, (repeat, *_) in self._by_cell.items() if cell not in done}
        return [r for r in range(1, len(self.folds.repeats) + 1) if r not in unfinished]

    def by_fold(self, done: Results) -> pd.DataFrame:
        """A row for each method, repeat and fold."""
        rows = [
            (key, repeat, name, len(held), *self.target.of_fold(self.truth[held], scores))
            for key, repeat, name, held, scores in self._scored(done)
        ]
        measures = (measure.column for measure in self.target.MEASURES)
        table = pd.DataFrame(rows, columns=["method", "repeat", "fold", "bags", *measures])
        is_numbered = table["fold"].str.fullmatch(r"0|[1-9]\d{0,8}").all()
        return table.astype({"fold": int}) if is_numbered else table

    def by_bag(self, done: Results) -> pd.DataFrame:
        """Every out-of-fold score: a row for each method, repeat and bag."""
        ids, labels = self.bags.ids, np.asarray(self.bags.labels)
        return pd.concat(
            pd.DataFrame(
                {"method": key, "repeat": repeat, "fold": name, "bag": ids[held]}
                | {"label": labels[held]}
                | dict(zip(self.target.score_names, np.atleast_2d(scores.T), strict=True))
            )
            for key, repeat, name, held, scores in self._scored(done)
        ).reset_index(drop=True)

    def _scored(self, done: Results) -> Iterator[tuple[str, int, str, Array, Array]]:
        for key in self.wanted:
            for cell, (repeat, name, (_, held)) in self._by_cell.items():
                if cell in done:
                    scores = np.array([done[cell][key][place] for place in self._places(len(held))])
                    is_single = len(scores) == len(held)
                    yield (
                        key,
                        repeat,
                        name,
                        held,
                        scores if is_single else scores.reshape(len(held), -1),
                    )

    def _places(self, n_bags: int) -> list[str]:
        """What a cell calls each score of so many held-out bags."""
        ends = [name.removeprefix("score") for name in self.target.score_names]
        return [f"held-out bag {i + 1}{end}" for i in range(n_bags) for end in ends]
