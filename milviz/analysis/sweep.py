"""When does MIKI help? Fits over the shift's strength, or over one setting, and over seeds."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice, check_count
from milviz._utils.folds import seed_of
from milviz.analysis.ablation import NO_WEIGHTS, PARTS, refit
from milviz.analysis.batch import ADAPTED, UNADAPTED, Batch, Cell, Figures
from milviz.analysis.methods import STAGE, Method
from milviz.data.features import SCALINGS
from milviz.data.labels import needs_classes
from milviz.experiment import design
from milviz.experiment.design import Setup
from milviz.experiment.kinds import fitted_run

STRENGTH, SHARE = "strength", "expected_positive_share"
UNWEIGHTED = "unweighted"
CALLED = "share called positive"
# What can be varied, and the values tried unless others are given.
USUAL_VALUES: dict[str, tuple[Any, ...]] = {
    STRENGTH: (0, 0.25, 0.5, 0.75, 1),
    SHARE: (0.1, 0.25, 0.5, 0.75, 0.9),
    "n_concepts": (1, 2, 4, 8, 16),
    "n_rounds": (1, 2, 3, 5),
    "start": ("auto", "all", "witness"),
    "n_train_prototypes": (5, 15, 50, 150),
    "n_test_prototypes": (5, 15, 50, 150),
    **dict.fromkeys((*PARTS, "use_whole_bag", "published"), (False, True)),
    "relative": (0, 0.1, 0.3, 0.6),
    "max_weight": (1, 2, 5, 20),
    "gamma": (0.3, 1, 3, 10, 30),
    "C": (0.3, 1, 3, 10, 30),
    "max_landmarks": (50, 150, 500, 1000),
    "max_bag_size": (16, 64, 256),
    "scaling": SCALINGS,
}
_WORDS = {"true": True, "false": False, "default": None}


@dataclass(frozen=True, eq=False)
class Sweep(Batch):
    """Each repeat adds 1 to the shift's seed and to MIKI's. Bad values are refused at once."""

    FORMS: ClassVar = {ADAPTED: "MIKI", UNWEIGHTED: "weights off", UNADAPTED: "no adaptation"}

    values: tuple[Any, ...]
    n_repeats: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target.outcome:
            raise InputError(f"A sweep is of MIKI. {needs_classes(self.target.outcome)}")
        check_choice("What is varied", self.varied, USUAL_VALUES)
        check_count("The number of seeds", self.n_repeats)
        if not self.values:
            raise InputError("Give at least one value to try.")
        if self.varied == STRENGTH and not self.is_shifted:
            raise InputError(
                "This data keeps its own training and test sides, so there is no shift whose "
                "strength could vary. Vary a setting, or let milviz split one set of bags."
            )
        if self.varied == SHARE and design.predicts_all(self.dataset, self.setup):
            raise InputError(f"{SHARE} needs a positive class, and here all classes are predicted.")
        for value in self.values:
            if self.varied == STRENGTH and type(value) not in (int, float):
                raise InputError(f"strength must be a number, not {value_text(value)!r}.")
            self.check(self.setup_for(value, self.setup.shift.seed))

    @property
    def is_shifted(self) -> bool:
        return bool(self.dataset.world) or design.needs_splitting(self.dataset, self.setup)

    @property
    def value_texts(self) -> list[str]:
        return list(dict.fromkeys(map(value_text, self.values)))

    @property
    def cells(self) -> list[Cell]:
        """Seed after seed, so that a sweep stopped early still has whole curves."""
        seeds = range(self.setup.shift.seed, self.setup.shift.seed + self.n_repeats)
        return [(value, seed) for seed in seeds for value in self.value_texts]

    @property
    def metrics(self) -> tuple[str, ...]:
        """What the expected share does to the calls can be seen without labels."""
        return (*self.target.METRICS, *[CALLED] * (self.varied == SHARE))

    @property
    def usable_metrics(self) -> tuple[str, ...]:
        return (*self.target.metrics_for(self.test_side[0]), *[CALLED] * (self.varied == SHARE))

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        titles = self.titles.items()
        return {f"{m}, {title}": (key, m) for key, title in titles for m in self.metrics}

    @property
    def common_setup(self) -> Setup:
        return self.setup_for(USUAL_VALUES[self.varied][0], self.setup.shift.seed)

    @cached_property
    def concepts(self) -> tuple[tuple[str, ...], Array] | None:
        is_split = design.needs_splitting(self.dataset, self.setup)
        return design.sub_concepts(self.dataset, self.setup) if is_split else None

    @cached_property
    def test_side(self) -> tuple[Array, Array | None]:
        """The truth and the groups of the test bags, at the first value and seed."""
        setup = self.setup_for(self.values[0], self.setup.shift.seed)
        split = design.make_split(self.dataset, setup, self.concepts)
        test = design.two_classes(split, self.dataset, setup)[0].test
        return self.target.truth(test), test.groups

    def prepare(self) -> None:
        if not self.usable_metrics:
            raise InputError("A sweep measures accuracy, so the test bags need labels.")

    def setup_for(self, value: Any, seed: int) -> Setup:
        first = seed_of(self.setup.settings.get("random_state") or 0)
        settings = self.setup.settings | {"random_state": first + seed - self.setup.shift.seed}
        shift = replace(self.setup.shift, seed=seed)
        if self.varied == STRENGTH:
            return replace(self.setup, shift=replace(shift, strength=value), settings=settings)
        return replace(self.setup, shift=shift, settings=settings | {self.varied: value})

    def setup_of(self, cell: Cell) -> Setup:
        return self.setup_for(_parsed(cell[0]), cell[1])

    def measure(self, cell: Cell, keys: Collection[str]) -> Figures:
        setup = self.setup_of(cell)
        split = design.make_split(self.dataset, setup, self.concepts)
        found = self.compared(split, setup, keys)
        methods = {method.key: method for method in found.methods}
        if ADAPTED in keys:
            run = fitted_run(self.dataset, setup, split)
            scores = (
                found.target.scores(run, "test"),
                refit(run, **NO_WEIGHTS),
                refit(run, adapt=False),
            )
            for key, each in zip(self.FORMS, scores, strict=True):
                methods[key] = Method(self.FORMS[key], STAGE, "", each)
        return {
            key: found.target.measured(found.truth, m.scores, m.threshold)
            | {CALLED: float(m.calls.mean())}
            for key, m in methods.items()
        }


def parse_values(text: str) -> tuple[Any, ...]:
    """Numbers, true, false, default and other words, between commas or spaces."""
    return tuple(_parsed(word) for word in text.replace(",", " ").split())


def values_text(values: Iterable[Any]) -> str:
    return ", ".join(map(value_text, values))


def value_text(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return next(word for word, meant in _WORDS.items() if meant is value)
    return str(value).removesuffix(".0")


def _parsed(word: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return _WORDS.get(word.lower(), word)
