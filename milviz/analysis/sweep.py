"""When does MIKI help? Fits over the shift's strength, or over one setting, and over seeds."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from joblib import delayed

import milviz
from milviz._utils.arrays import Array
from milviz._utils.cluster import for_each_result
from milviz._utils.errors import InputError, check_choice, check_count
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, silent
from milviz.analysis import ablation
from milviz.analysis.methods import STAGE
from milviz.analysis.metrics import measure
from milviz.data.features import SCALINGS
from milviz.experiment import design
from milviz.experiment.design import Dataset, Setup
from milviz.experiment.run import Run
from milviz.models.miki import MIKI
from milviz.models.miki.checks import check_settings

STRENGTH = "strength"
MIKI_ITSELF, WEIGHTS_OFF, UNADAPTED = METHODS = ("MIKI", "weights off", "no adaptation")
# What can be varied, and the values tried unless others are given.
USUAL_VALUES: dict[str, tuple[Any, ...]] = {
    STRENGTH: (0, 0.25, 0.5, 0.75, 1),
    "n_concepts": (1, 2, 4, 8, 16),
    "n_rounds": (1, 2, 3, 5),
    "start": ("auto", "all", "witness"),
    "n_train_prototypes": (5, 15, 50, 150),
    "n_test_prototypes": (5, 15, 50, 150),
    **dict.fromkeys((*ablation.PARTS, "use_whole_bag", "published"), (False, True)),
    "relative": (0, 0.1, 0.3, 0.6),
    "max_weight": (1, 2, 5, 20),
    "gamma": (0.3, 1, 3, 10, 30),
    "C": (0.3, 1, 3, 10, 30),
    "max_landmarks": (50, 150, 500, 1000),
    "scaling": SCALINGS,
}
_WORDS = {"true": True, "false": False, "default": None}

Cell: TypeAlias = tuple[str, int]  # a value as text, and a seed
Results: TypeAlias = dict[Cell, Array]  # each (`METHODS`, `METRICS`)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each repeat adds 1 to the shift's seed and to MIKI's. Bad values are refused at once."""

    dataset: Dataset
    setup: Setup
    varied: str
    values: tuple[Any, ...]
    n_repeats: int

    def __post_init__(self) -> None:
        check_choice("What is varied", self.varied, USUAL_VALUES)
        check_count("The number of seeds", self.n_repeats)
        if not self.values:
            raise InputError("Give at least one value to try.")
        if self.varied == STRENGTH and self.has_fixed_split:
            raise InputError(
                "This data keeps its own training and test sides, so there is no shift whose "
                "strength could vary. Vary a setting, or let milviz split one set of bags."
            )
        for value in self.values:
            if self.varied == STRENGTH and type(value) not in (int, float):
                raise InputError(f"strength must be a number, not {value_text(value)!r}.")
            model = MIKI(**self.setup_for(value, self.setup.shift.seed).settings)
            check_settings(model)
            check_choice("scaling", model.scaling, SCALINGS)

    @property
    def has_fixed_split(self) -> bool:
        return not (self.dataset.world or design.needs_splitting(self.dataset, self.setup))

    @property
    def value_texts(self) -> list[str]:
        return list(dict.fromkeys(map(value_text, self.values)))

    @property
    def cells(self) -> list[Cell]:
        """Seed after seed, so that a sweep stopped early still has whole curves."""
        seeds = range(self.setup.shift.seed, self.setup.shift.seed + self.n_repeats)
        return [(value, seed) for seed in seeds for value in self.value_texts]

    @cached_property
    def fingerprint(self) -> str:
        """All that a cell's result depends on, besides its own value and seed."""
        usual = self.setup_for(USUAL_VALUES[self.varied][0], self.setup.shift.seed)
        settings = sorted(
            (k, value_text(v)) for k, v in MIKI(**usual.settings).get_params().items()
        )
        content = (self.dataset.fingerprint, replace(usual, settings={}), settings, self.varied)
        return hashlib.sha256(f"{milviz.__version__}{content}".encode()).hexdigest()[:16]

    def setup_for(self, value: Any, seed: int) -> Setup:
        first = seed_of(self.setup.settings.get("random_state") or 0)
        settings = self.setup.settings | {"random_state": first + seed - self.setup.shift.seed}
        shift = replace(self.setup.shift, seed=seed)
        if self.varied == STRENGTH:
            return replace(self.setup, shift=replace(shift, strength=value), settings=settings)
        return replace(self.setup, shift=shift, settings=settings | {self.varied: value})


def run_sweep(
    sweep: Sweep,
    done: Results,
    *,
    record: Callable[[Cell, Array], None] | None = None,
    progress: Progress = silent,
) -> Results:
    """Add the missing cells to ``done`` as they end, so that it keeps them if the work is stopped.

    The fits run on the active joblib backend.
    """
    cells = sweep.cells

    def report() -> None:
        n_done = sum(cell in done for cell in cells)
        progress(n_done / len(cells), f"{n_done:,} of {len(cells):,} runs done")

    def take(result: tuple[Cell, Array]) -> None:
        if record:
            record(*result)
        done[result[0]] = result[1]
        report()

    report()
    if missing := [cell for cell in cells if cell not in done]:
        is_split = design.needs_splitting(sweep.dataset, sweep.setup)
        concepts = design.sub_concepts(sweep.dataset, sweep.setup) if is_split else None
        tasks = (delayed(_measure_cell)(sweep, cell, concepts) for cell in missing)
        for_each_result(tasks, take, ordered=False)
    return done


def parse_values(text: str) -> tuple[Any, ...]:
    """Numbers, true, false, default and other words, between commas or spaces."""
    return tuple(_parsed(word) for word in text.replace(",", " ").split())


def values_text(values: Iterable[Any]) -> str:
    return ", ".join(map(value_text, values))


def value_text(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return next(word for word, meant in _WORDS.items() if meant is value)
    return str(value).removesuffix(".0")


def planned(sweep: Sweep, done: Mapping[Cell, Array]) -> Results:
    """The finished cells that this sweep asks for, in its order."""
    return {cell: done[cell] for cell in sweep.cells if cell in done}


def _parsed(word: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return _WORDS.get(word.lower(), word)


def _measure_cell(
    sweep: Sweep, cell: Cell, concepts: tuple[tuple[str, ...], Array] | None
) -> tuple[Cell, Array]:
    setup = sweep.setup_for(_parsed(cell[0]), cell[1])
    try:
        split = design.make_split(sweep.dataset, setup, concepts)
        if split.test.labels is None:
            raise InputError("A sweep measures accuracy, so the test bags need labels.")
        run = Run.fit(sweep.dataset, setup, split)
    except InputError as error:
        raise InputError(f"{error} (This was at {sweep.varied} {cell[0]}.)") from None
    scores = [run.bag_scores("test")]
    for recipe in (
        ablation.Recipe(WEIGHTS_OFF, STAGE, "", dict.fromkeys(ablation.WEIGHTS, False)),
        ablation.Recipe(UNADAPTED, STAGE, "", sees_test=False),
    ):
        scores.append(ablation.refit(run.model, run.split, recipe))
    truth = run.truth(run.split.test)
    known = ~np.isnan(truth)
    return cell, np.vstack([measure(truth[known] == 1, s[known], s[known] > 0.5) for s in scores])
