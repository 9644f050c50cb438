"""Which bags each fold of a cross-validation learns from, and which it holds out."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_count, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.data.order import folds_of
from milviz.data.outcomes import strata
from milviz.io.bag_columns import own_folds
from milviz.models.support import units_of
from milviz.models.tuning import Fold


@dataclass(frozen=True, eq=False)
class FoldPlan:
    """``repeats`` has each repeat's folds by name. Folds from a file name their ``columns``."""

    repeats: list[dict[str, Fold]]
    columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, bags: Bags, n_folds: int, n_repeats: int, seed: int) -> "FoldPlan":
        """The bags all have a label, and their copies are grouped."""
        check_count("folds", n_folds, least=2)
        check_count("repeats", n_repeats)
        if own := own_folds(bags):
            return cls._given(bags, own)
        _check_enough(bags, n_folds)
        labels, repeats = np.asarray(bags.labels), []
        labels = strata(labels) if bags.outcome else labels
        for repeat in range(n_repeats):
            folds = folds_of(bags, labels, n_folds, (seed + repeat) % 2**32)
            repeats.append({str(number): fold for number, fold in enumerate(folds, 1)})
        return cls(repeats)

    @classmethod
    def _given(cls, bags: Bags, own: dict[str, Array]) -> "FoldPlan":
        units, labels, is_cut = units_of(bags), np.asarray(bags.labels), False
        repeats: list[dict[str, Fold]] = []
        for column, of_bag in own.items():
            repeats.append(folds := {})
            for name in sorted(set(of_bag) - {""}, key=lambda name: (len(name), name)):
                is_held = of_bag == name
                is_kept = ~np.isin(units, units[is_held])
                lost = sorted({*labels.tolist()} - {*labels[is_kept].tolist()})
                if lost and not (bags.outcome and is_kept.any()):
                    raise InputError(
                        f"Without fold {name!r} of column {column!r}, no bag of {listing(lost)} is "
                        "left to learn. Leave that column out to get new folds (ignore=, --ignore)."
                    )
                folds[name] = np.flatnonzero(is_kept), np.flatnonzero(is_held)
                is_cut |= bool((~is_kept & ~is_held).any())
        cut = (
            "The file's folds part groups or copies, so no fold learns from a bag whose group or "
            "copy it holds out."
        )
        return cls(repeats, tuple(own), (cut,) if is_cut else ())

    @property
    def description(self) -> str:
        folds = counted(max(map(len, self.repeats)), "fold")
        folds = folds if len(self.repeats) == 1 else f"{len(self.repeats):,} × {folds}"
        return f"the file's own {folds} ({listing(self.columns)})" if self.columns else folds


def _check_enough(bags: Bags, n_folds: int) -> None:
    """Each fold must hold out every class."""
    units, labels = units_of(bags), np.asarray(bags.labels)
    if bags.outcome:
        if (most := min(len(set(units)), *np.bincount(strata(labels)))) < n_folds:
            raise InputError(
                f"Each fold needs a group of its own, and a low and a high value. These bags give "
                f"{counted(most, 'fold')} at most (folds=, --folds)."
            )
        return
    count, label = min((len(set(units[labels == each])), str(each)) for each in set(labels))
    if count < n_folds:
        unit = "bag" if bags.groups is None else "group"
        fewer = f"Use {count:,} folds or fewer (folds=, --folds), or add"
        remedy = f"{fewer} {n_folds - count:,} more."
        if count < 2:
            remedy = f"The fewest that would do are 2 {unit}s of each class, for 2 folds."
        raise InputError(
            f"{n_folds:,} folds need {counted(n_folds, unit)} of each class, and “{label}” has "
            f"{count:,}. {remedy}"
        )
