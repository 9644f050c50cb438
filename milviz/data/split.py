"""What a user asks of a shift, and the split that results."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_count
from milviz.data.bags import Bags
from milviz.data.labels import class_names

CONCEPT = "concept"  # the display column that names a key instance's sub-concept
BACKGROUND = "background"


@dataclass(frozen=True, kw_only=True)
class Shift:
    """A shift at full strength, and how much of it to apply. At strength 0 nothing differs.

    Attributes
    ----------
    train_mix, test_mix : each sub-concept's share of the positive bags; None for the default.
        A 0 in ``train_mix`` keeps a sub-concept out of training at every strength.
    test_positive_share : the test side's class balance; None keeps the training side's.
    test_class_mix : with several classes, each one's share of the test bags, in sorted order.
    drift, background : for samples, how far the test keys and the test background move, in [0, 1].
    train_keys, test_keys : for samples, the most keys in a positive bag.
    by : for a user's bags, the column that names sub-concepts; None to find ``n_concepts``.
    test_share : for a user's bags, the share that goes to the test side.
    """

    strength: float = 1.0
    train_mix: tuple[float, ...] | None = None
    test_mix: tuple[float, ...] | None = None
    test_positive_share: float | None = None
    test_class_mix: tuple[float, ...] | None = None
    drift: float = 0.0
    background: float = 0.0
    train_keys: int = 2
    test_keys: int = 2
    by: str | None = None
    n_concepts: int = 2
    test_share: float = 0.4
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("train_mix", "test_mix", "test_class_mix"):  # a list cannot key a cache
            if (mix := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(float(share) for share in mix))
        for name in ("train_keys", "test_keys", "n_concepts"):
            check_count(name, getattr(self, name))
        check_count("seed", self.seed, least=0)
        for name in ("strength", "drift", "background", "test_share", "test_positive_share"):
            if not 0 <= (getattr(self, name) or 0) <= 1:
                raise InputError(f"{name} must be between 0 and 1, not {getattr(self, name)!r}.")

    @property
    def is_plain(self) -> bool:
        """Whether the sides are drawn alike."""
        return self.strength == 0 and 0 not in (self.train_mix or ())

    def changes(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {k: v for k, v in asdict(self).items() if v != getattr(Shift, k)}

    def between(self, unshifted: float | Array, shifted: float | Array) -> Array:
        return np.asarray((1 - self.strength) * unshifted + self.strength * shifted)

    def positive_share_in_test(self, in_training: float) -> float:
        asked = in_training if self.test_positive_share is None else self.test_positive_share
        return float(self.between(in_training, asked))


@dataclass(frozen=True, eq=False)
class Split:
    """Training and test bags with the same columns.

    Attributes
    ----------
    concepts : the sub-concepts' names, where they are known.
    train_concepts, test_concepts : (bags,) positions in ``concepts``; −1 for a negative bag.
    true_weights : (training bags,) p_test / p_train, where a sample knows it.
    renames : the user's name for a sub-concept, by the name that it had at first.
    """

    train: Bags
    test: Bags
    concepts: tuple[str, ...] = ()
    train_concepts: Array | None = None
    test_concepts: Array | None = None
    true_weights: Array | None = None
    notes: tuple[str, ...] = field(default=())
    renames: dict[str, str] = field(default_factory=dict)

    @property
    def sides(self) -> dict[str, Bags]:
        return {"training": self.train, "test": self.test}

    @property
    def n_rows(self) -> int:
        return self.train.n_instances + self.test.n_instances

    @cached_property
    def bag_of_row(self) -> Array:
        """(rows,) counting the training bags, then the test bags."""
        return np.append(self.train.bag_of_instance, self.test.bag_of_instance + len(self.train))

    def is_among(self, classes: Iterable[Any]) -> Array:
        """(training bags + test bags,) whether a bag's label is one of these."""
        names = np.concatenate([class_names(bags) for bags in self.sides.values()])
        return np.isin(names, [str(label) for label in classes])

    def concept_counts(self) -> dict[str, Array]:
        """For each side, the positive bags of each sub-concept."""
        return {
            side: np.bincount(concepts + 1, minlength=len(self.concepts) + 1)[1:]
            for side, concepts in (("training", self.train_concepts), ("test", self.test_concepts))
            if concepts is not None
        }

    def locate(self, row: int) -> tuple[str, int, int]:
        """The side, the bag's position on it, and the place in the bag, of a row.

        Rows count the training instances, then the test instances.
        """
        side = "training" if row < self.train.n_instances else "test"
        bags, local = self.sides[side], self.local_row(row)
        bag = int(bags.bag_of_instance[local])
        return side, bag, local - int(bags.offsets[bag])

    def local_row(self, row: int) -> int:
        """A row's position among its own side's instances."""
        return int(row if row < self.train.n_instances else row - self.train.n_instances)

    def rows_of(self, side: str, bag: int) -> Array:
        span = self.sides[side].rows(bag)
        return np.arange(span.start, span.stop) + self.train.n_instances * (side == "test")

    @property
    def fingerprint(self) -> str:
        return self.train.fingerprint + self.test.fingerprint


def as_shares(
    mix: tuple[float, ...] | Array, count: int, side: str, of: str = "sub-concept"
) -> Array:
    """A mix in any unit, as shares that sum to 1."""
    shares = np.asarray(mix, dtype=float)
    if shares.shape != (count,):
        raise InputError(f"The {side} mix needs {count} shares, one for each {of}.")
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.sum() > 0):
        raise InputError(f"The {side} mix needs at least one share above 0, and none below.")
    return shares / shares.sum()


def whole_counts(shares: Array, total: int) -> Array:
    """Whole numbers that sum to ``total``, by largest remainder."""
    exact = shares * total
    counts = np.floor(exact + 1e-9).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts
