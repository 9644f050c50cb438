"""Does structure help? The graph methods against the same kernel with no graph."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import binomtest
from sklearn.base import clone

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import two_places
from milviz.analysis.metrics import LEVEL, beyond_chance
from milviz.data.bags import Bags
from milviz.data.features import categorical_columns
from milviz.data.labels import checked_labels
from milviz.data.order import folds_of, with_copies_grouped
from milviz.models.graphs.base import BagKernelClassifier
from milviz.models.graphs.sampling import sample_size, sampled, sampling_note
from milviz.models.support import units_of
from milviz.models.tuning import MAX_TUNING_BAGS, Fold

BASELINE = "No graph"
MAX_UNSHARED = 8_000  # instances; on more, the folds share one kernel
SHARED_KERNEL = (
    f"With more than {MAX_UNSHARED:,} instances, the folds share one kernel, whose scaling comes "
    "from the features of all bags and from no label. Tuning and the SVM are repeated in each fold."
)
Predicted = tuple[Array, tuple[str, ...]]  # a fold's labels, and the fit's notes


@dataclass(frozen=True, eq=False)
class StructureComparison:
    """Cross-validated accuracy of several methods on the same folds.

    Attributes
    ----------
    correct : method → (held-out bags,) the share of repeats in which each bag was right.
    fold_accuracies : method → (repeats × folds,).
    majority : the accuracy of always naming the commonest class.
    notes : what the fits had to say, such as a low-rank kernel.
    units : (held-out bags,) the number of each bag's group; None where every bag is its own.
    """

    correct: dict[str, Array]
    fold_accuracies: dict[str, Array]
    majority: float
    notes: tuple[str, ...]
    units: Array | None = None

    @property
    def accuracies(self) -> dict[str, float]:
        return {method: float(right.mean()) for method, right in self.correct.items()}

    def p_value(self, method: str) -> float:
        """A two-sided sign test on the bags, or groups, where it or the baseline does better."""
        gains = np.sign(self._by_unit(self.correct[method] - self.correct[BASELINE]).round(9))
        n_differing = int(np.count_nonzero(gains))
        return binomtest(int((gains > 0).sum()), n_differing).pvalue if n_differing else 1.0

    @property
    def sentence(self) -> str:
        others = self.accuracies
        baseline = others.pop(BASELINE)
        best = max(others, key=others.__getitem__)
        # The best of several methods is tested, so they share the level.
        if not any(map(self._beats_chance, self.correct.values())):
            verdict = "No kernel is clearly better than chance here, with a graph or without"
        elif self.p_value(best) >= LEVEL / len(others) or others[best] == baseline:
            verdict = "Structure makes no clear difference here"
        else:
            verdict = f"Structure {'helps' if others[best] > baseline else 'hurts'} here"
        scores = " and ".join(f"{two_places(value)} for {name}" for name, value in others.items())
        return f"{verdict}: accuracy is {scores}, against {two_places(baseline)} with no graph."

    def _by_unit(self, values: Array) -> Array:
        return values if self.units is None else np.bincount(self.units, values)

    def _beats_chance(self, correct: Array) -> bool:
        """Whether it is clearly ahead of always naming the commonest class."""
        leads = self._by_unit(correct - self.majority)
        return bool(leads.sum() > beyond_chance() * np.sqrt(leads @ leads))


def compare_structure(
    models: Mapping[str, BagKernelClassifier],
    bags: Bags,
    *,
    n_folds: int = 5,
    n_repeats: int = 1,
    seed: int = 0,
    progress: Progress = silent,
) -> StructureComparison:
    """Each model tunes itself anew in every fold. Name the baseline `BASELINE`."""
    labels, size = checked_labels(bags, None), sample_size(bags)
    notes, bags = dict.fromkeys(sampling_note(size, bags)), with_copies_grouped(sampled(bags, size))
    folds = [fold for i in range(n_repeats) for fold in folds_of(bags, labels, n_folds, seed + i)]
    if not folds:
        raise InputError("Cross-validation needs two bags, of different groups, in every class.")
    hits = {method: np.zeros(len(bags)) for method in models}
    fold_accuracies: dict[str, list[float]] = {method: [] for method in models}
    on_one_kernel = partial(_on_one_kernel, latest=Latest())
    for done, (method, model) in enumerate(models.items()):
        step = part_of(progress, done / len(models), (done + 1) / len(models), f"{method}: ")
        predict = on_one_kernel if _can_share(model, bags) else _refitted
        results = predict(model, bags, labels, folds, step)
        for (_, held), (predicted, said) in zip(folds, results, strict=True):
            is_right = predicted == labels[held]
            hits[method][held] += is_right
            fold_accuracies[method].append(is_right.mean())
            notes |= dict.fromkeys(said)
    times_held = np.bincount(np.concatenate([held for _, held in folds]), minlength=len(bags))
    tested = times_held > 0
    return StructureComparison(
        {method: right[tested] / times_held[tested] for method, right in hits.items()},
        {method: np.array(values) for method, values in fold_accuracies.items()},
        float(np.unique(labels[tested], return_counts=True)[1].max() / tested.sum()),
        tuple(notes),
        None if bags.groups is None else units_of(bags)[tested],
    )


def _can_share(model: BagKernelClassifier, bags: Bags) -> bool:
    """Distances between categories are learnt from labels, and many bags are tuned on a sample."""
    is_worth_it = bags.n_instances > MAX_UNSHARED and len(bags) <= MAX_TUNING_BAGS
    return is_worth_it and not categorical_columns(bags, model.categorical)


def _on_one_kernel(
    model: BagKernelClassifier,
    bags: Bags,
    labels: Array,
    folds: list[Fold],
    progress: Progress,
    latest: Latest,
) -> list[Predicted]:
    model = clone(model)
    predictions = model._predict_folds(bags.without_labels(), labels, folds, progress, latest)
    return [(predicted, (SHARED_KERNEL, *model.notes_)) for predicted in predictions]


def _refitted(
    model: BagKernelClassifier, bags: Bags, labels: Array, folds: list[Fold], progress: Progress
) -> list[Predicted]:
    def tasks() -> Iterator[Any]:
        for done, (fit, held) in enumerate(folds):
            progress(done / len(folds), f"Fold {done + 1} of {len(folds)}")
            yield delayed(_predict_fold)(model, bags[fit], labels[fit], bags[held].without_labels())

    return Parallel()(tasks())


def _predict_fold(model: BagKernelClassifier, train: Bags, labels: Array, test: Bags) -> Predicted:
    fitted = clone(model).fit(train, labels)
    return fitted.predict(test), fitted.notes_
