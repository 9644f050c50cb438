"""What the three classifiers share: a feature space, a tuned bag kernel and an SVM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import Array, mean_squared_distance
from milviz._utils.errors import check_choice, check_count, check_positive
from milviz._utils.folds import bag_folds, seed_of
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.threads import own_threads
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.features import FeatureSpace
from milviz.data.labels import checked_labels
from milviz.models.graphs.bag_kernel import NORMALISATIONS, BagKernel, Setting, Structure
from milviz.models.graphs.distances import measurable
from milviz.models.graphs.low_rank import N_LANDMARKS
from milviz.models.tuning import C_FACTORS, Fold, best_candidate, candidate_costs, held_out_losses

GAMMA_FACTORS = (0.25, 0.5, 1, 2, 4, 8, 16)  # times 1 / the mean squared distance
INNER_FOLDS = 5
MOST_TUNING_BAGS = 500
MAX_EXACT_INSTANCES = 30_000


class BagKernelClassifier(ClassifierMixin, BaseEstimator):
    """An SVM on a kernel between bags. A subclass says what it reads from inside a bag.

    Parameters
    ----------
    gamma : γ of k = exp(−γ‖a − b‖²) on scaled features. By default it is tuned.
    C : the SVM's cost. By default it is tuned.
    normalisation : "weights" divides the sum over instance pairs by both bags' total weights,
        "cosine" by √(k(i, i) k(j, j)), and "auto" tunes the choice.
    scaling : "auto", "range", "standard" or "none", learnt from the training bags.
    categorical : positions or names of categorical columns, besides those that `Bags` knows.
    fill_missing : fill missing values from the training bags, instead of refusing them.
    max_exact_instances : with more training instances, the kernel is low-rank.
    random_state : seeds the inner folds and the low-rank landmarks.

    Attributes
    ----------
    classes_ : the labels, sorted.
    gamma_, C_, normalisation_ : the values used, given or tuned. γ is in scaled units.
    low_rank_ : whether the sum over instances went through landmarks.
    notes_ : what the user should know of this fit.
    space_ : the scaling and VDM learnt from the training bags.
    kernel_, setting_ : the kernel to the scaled training bags, and its chosen setting.
    """

    def __init__(
        self,
        *,
        gamma: float | None = None,
        C: float | None = None,
        normalisation: str = "auto",
        scaling: str = "auto",
        categorical: Sequence[int | str] | None = None,
        fill_missing: bool = False,
        max_exact_instances: int = MAX_EXACT_INSTANCES,
        random_state: Any = 0,
    ) -> None:
        self.gamma = gamma
        self.C = C
        self.normalisation = normalisation
        self.scaling = scaling
        self.categorical = categorical
        self.fill_missing = fill_missing
        self.max_exact_instances = max_exact_instances
        self.random_state = random_state

    def _structure(self, scaled: Bags) -> Structure:
        return Structure()

    def _settings(self, gammas: Sequence[float]) -> list[Setting]:
        """The candidates. The earlier one wins a tie."""
        options = NORMALISATIONS if self.normalisation == "auto" else [self.normalisation]
        return [Setting(gamma, option) for option in options for gamma in gammas]

    @own_threads()
    def fit(self, bags: BagsLike, y: Any = None, *, progress: Progress = silent) -> Self:
        """Learn from raw bags. Whatever was left open is tuned on these bags alone."""
        self._check_settings()
        bags = as_bags(bags)
        self.classes_, classes = np.unique(checked_labels(bags, y), return_inverse=True)
        self.n_features_in_ = bags.n_features
        self._seed = seed_of(self.random_state)
        self.low_rank_ = bags.n_instances > self.max_exact_instances
        self.notes_: tuple[str, ...] = ()
        if self.low_rank_:
            self.notes_ += (
                f"With more than {self.max_exact_instances:,} instances, the kernel is a low-rank "
                f"approximation through {min(N_LANDMARKS, bags.n_instances):,} of them.",
            )
        self.space_ = self._space(bags, classes)
        scaled = measurable(self.space_.transform(bags))
        self.setting_, cost, kernel = self._tune(bags, scaled, classes, part_of(progress, 0, 0.85))
        self.kernel_ = kernel or self._kernel(
            scaled, [self.setting_.gamma], part_of(progress, 0.85, 1)
        )
        self.gamma_, self.normalisation_ = self.setting_.gamma, self.setting_.normalisation
        gram = self.kernel_.gram(self.setting_)
        self.C_ = self._costs(gram)[cost]
        self.svm_ = SVC(C=self.C_, kernel="precomputed", break_ties=True).fit(gram, classes)
        progress(1, "Done")
        return self

    def decision_function(self, bags: BagsLike) -> Array:
        """Shape (bags,), above 0 for ``classes_[1]``; with more classes, (bags, classes)."""
        check_is_fitted(self, "svm_")
        across = self.kernel_.against(measurable(self.space_.transform(bags)), self.setting_)
        return self.svm_.decision_function(across)

    def predict(self, bags: BagsLike) -> Array:
        """One label for each bag, as the labels were given."""
        scores = self.decision_function(bags)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def _check_settings(self) -> None:
        for name, value in (("gamma", self.gamma), ("C", self.C)):
            if value is not None:
                check_positive(name, value)
        check_choice("normalisation", self.normalisation, ("auto", *NORMALISATIONS))
        check_count("max_exact_instances", self.max_exact_instances)

    def _space(self, bags: Bags, classes: Array) -> FeatureSpace:
        return FeatureSpace.fit(
            bags,
            classes,
            scaling=self.scaling,
            categorical=self.categorical,
            fill_missing=self.fill_missing,
        )

    def _kernel(self, scaled: Bags, gammas: Sequence[float], progress: Progress) -> BagKernel:
        seed = self._seed if self.low_rank_ else None
        structure = self._structure(scaled)
        return BagKernel(scaled, structure, gammas, low_rank_seed=seed, progress=progress)

    def _costs(self, gram: Array) -> list[float]:
        return candidate_costs(gram) if self.C is None else [float(self.C)]

    def _tune(
        self, bags: Bags, scaled: Bags, classes: Array, progress: Progress
    ) -> tuple[Setting, int, BagKernel | None]:
        """The best setting, its C's position, and the kernel if it can serve the final fit."""
        unit = 1 / mean_squared_distance(scaled.instances)
        gammas = [float(self.gamma)] if self.gamma else [f * unit for f in GAMMA_FACTORS]
        settings = self._settings(gammas)
        if len(settings) == 1 and self.C is not None:
            return settings[0], 0, None
        is_whole = len(bags) <= MOST_TUNING_BAGS
        if not is_whole:
            chosen = _stratified_sample(classes, self._seed)
            bags, scaled, classes = bags[chosen], scaled[chosen], classes[chosen]
            self.notes_ += (f"The settings were tuned on a sample of {len(bags):,} bags.",)
        folds = _inner_folds(classes, bags.groups, self._seed)
        if not folds:
            self.notes_ += ("There are too few bags to tune on, so usual settings were taken.",)
            usual = replace(settings[0], gamma=float(self.gamma or 2 * unit))
            return usual, (C_FACTORS.index(10) if self.C is None else 0), None
        kernel = None
        if self.space_.vdm:  # it learns from labels, so each fold needs its own distances
            losses: Any = 0
            for i, fold in enumerate(folds):
                step = part_of(progress, i / len(folds), (i + 1) / len(folds))
                refitted = self._space(bags[fold[0]], classes[fold[0]]).transform(bags)
                own = self._kernel(refitted, gammas, part_of(step, 0, 0.5))
                losses += self._losses(own, settings, classes, [fold], part_of(step, 0.5, 1))
        else:
            kernel = self._kernel(scaled, gammas, part_of(progress, 0, 0.5))
            losses = self._losses(kernel, settings, classes, folds, part_of(progress, 0.5, 1))
        best, cost = best_candidate(losses, len(gammas))
        return settings[best], cost, kernel if is_whole else None

    def _losses(
        self,
        kernel: BagKernel,
        settings: list[Setting],
        classes: Array,
        folds: list[Fold],
        progress: Progress,
    ) -> Array:
        """Shape (settings, values of C)."""

        def tasks() -> Any:
            for done, setting in enumerate(settings):
                progress(done / len(settings), "Tuning γ and C")
                gram = kernel.gram(setting)
                yield delayed(held_out_losses)(gram, classes, folds, self._costs(gram))

        return np.array(Parallel()(tasks()))


def _inner_folds(classes: Array, groups: Array | None, seed: int) -> list[Fold]:
    """A class of a single bag cannot be held out, so it stays in every training part."""
    is_single = np.bincount(classes)[classes] == 1
    if groups is not None:
        is_single = np.isin(groups, groups[is_single])
    always, rest = np.flatnonzero(is_single), np.flatnonzero(~is_single)
    if len(set(classes[rest])) < 2:
        return []
    folds = bag_folds(classes[rest], None if groups is None else groups[rest], INNER_FOLDS, seed)
    return [(np.concatenate([rest[fit], always]), rest[held]) for fit, held in folds]


def _stratified_sample(classes: Array, seed: int) -> Array:
    """About `MOST_TUNING_BAGS` positions, with enough of every class for the folds."""
    rng, share = np.random.default_rng(seed), MOST_TUNING_BAGS / len(classes)
    members = (rng.permutation(np.flatnonzero(classes == c)) for c in range(classes.max() + 1))
    return np.concatenate([m[: max(INNER_FOLDS, round(share * len(m)))] for m in members])
