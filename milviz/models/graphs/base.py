"""What the three classifiers share: a feature space, a tuned bag kernel and an SVM."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import delayed
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import Array, Matrix, mean_squared_distance, to_dense
from milviz._utils.errors import check_choice, check_count, check_positive
from milviz._utils.folds import bag_folds, seed_of
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.threads import own_threads
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.classes import against_rest
from milviz.data.labels import checked_labels
from milviz.data.order import arranged
from milviz.models.base import BagEstimator, SharedArguments, or_several
from milviz.models.baselines.pooling import bag_means
from milviz.models.extent import Extent
from milviz.models.graphs.bag_kernel import NORMALISATIONS, BagKernel
from milviz.models.graphs.distances import measurable
from milviz.models.graphs.low_rank import N_LANDMARKS
from milviz.models.graphs.reference import Reference, Setting, Structure
from milviz.models.graphs.sampling import (
    is_cut,
    sample_size,
    sampled,
    samples_covering,
    sampling_note,
)
from milviz.models.ridge import RIDGE_COSTS, ridge_fits, ridge_losses, trend_weight
from milviz.models.tuning import N_FOLDS, Fold, HeldOut, Tuner, fit_svm, svm_losses

GAMMA_FACTORS = (0.25, 0.5, 1, 2, 4, 8, 16)  # times 1 / the mean squared distance
C_FACTORS = (1.0, 3.0, 10.0, 100.0)  # over the bags' variance under the kernel, which γ moves
_OF_ONE_CLASS = ("classes_", "notes_", "coef_", "intercept_", "svm_", "_taught")


class _Fitted(BagEstimator):
    gamma_: float  # given or tuned, in scaled units
    C_: float
    normalisation_: str
    setting_: Setting
    sample_size_: int | None  # where the data is large, how many random instances stand for a bag
    low_rank_: bool  # whether the sum over instances went through landmarks
    positions_: Array  # where each of the kernel's bags stands among the training bags
    reference_: Reference
    coef_: Array  # a margin is the kernel to the reference @ coef_ + intercept_
    intercept_: float
    trend_: Array | None  # for an outcome, the margin also has the bag's mean instance @ trend_


@dataclass(kw_only=True, eq=False, repr=False)
class BagKernelClassifier(SharedArguments, _Fitted):
    """An SVM on a kernel between bags, or ridge regression for an outcome.

    A subclass says what it reads from inside a bag.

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
    kernel_, svm_ : the kernel among the scaled training bags, and the SVM on it. Neither is saved.
    """

    REGRESSES = True

    gamma: float | None = None
    C: float | None = None
    normalisation: str = "auto"
    max_exact_instances: int = 30_000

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
        if self._fitted_several(bags := as_bags(bags), y, progress):
            first = vars(vars(self)["estimators_"][0])
            self.__dict__.update({n: value for n, value in first.items() if n not in _OF_ONE_CLASS})
            return self
        labels = np.empty(0)
        if (targets := self._standard_outcome(bags, y)) is None:
            labels, targets = np.unique(checked_labels(bags, y), return_inverse=True)
        self._fit_kernel(bags, targets, progress)
        return self._fit_margin(labels, targets)

    @own_threads()
    def _fits_of_classes(
        self, bags: Bags, background: Any, progress: Progress, **options: Any
    ) -> list[BagEstimator]:
        """One tuning and one kernel serve all classes, each of which adds only an SVM."""
        classes, codes = np.unique_inverse(np.asarray(bags.labels))
        shared = clone(self)
        shared._check_settings()
        shared._fit_kernel(bags, codes, progress)
        labels = (against_rest(bags, name, background)[0].labels for name in classes.tolist())
        return [copy(shared)._fit_margin(*np.unique_inverse(np.asarray(own))) for own in labels]

    def _fit_kernel(self, bags: Bags, targets: Array, progress: Progress) -> None:
        self.n_features_in_ = bags.n_features
        self._seed = seed_of(self.random_state)
        self.sample_size_ = sample_size(bags)
        self.notes_ = sampling_note(self.sample_size_, bags) if self.sample_size_ else ()
        bags, self.positions_, _ = arranged(self._sampled(bags), targets)
        targets = targets[self.positions_]
        self._choose_rank(bags)
        self.space_ = self._space(bags, targets)
        scaled = measurable(self.space_.transform(bags))
        self.extent_ = Extent.fit(bags, self.space_, None)
        self.setting_, cost, kernel = self._tune(bags, scaled, targets, part_of(progress, 0, 0.85))
        self.kernel_ = kernel or self._kernel(
            scaled, [self.setting_.gamma], part_of(progress, 0.85, 1)
        )
        self.gamma_, self.normalisation_ = self.setting_.gamma, self.setting_.normalisation
        self.C_ = self._costs(self._gram(self.kernel_, self.setting_))[cost]
        self.reference_, self._groups = self.kernel_.at(self.setting_), bags.groups
        progress(1, "Done")

    def _fit_margin(self, labels: Array, targets: Array) -> Self:
        gram, targets = self._gram(self.kernel_, self.setting_), targets[self.positions_]
        self.trend_ = None
        if self.units_:
            self.coef_, self.intercept_ = next(ridge_fits(gram, targets, [self.C_]))
            means = bag_means(self.kernel_.bags)
            self.trend_ = trend_weight(self.kernel_.gram(self.setting_), means) * self.coef_ @ means
        else:
            self.svm_ = fit_svm(gram, targets, self.C_)
            self.coef_, self.intercept_ = np.zeros(len(gram)), float(self.svm_.intercept_[0])
            self.coef_[self.svm_.support_] = self.svm_.dual_coef_[0]
        self.classes_, self._taught = labels, (targets, self._groups)
        return self

    @or_several
    def decision_function(self, bags: BagsLike) -> Array:
        """Shape (bags,), above 0 for ``classes_[1]``; with more classes, (bags, classes)."""
        check_is_fitted(self)
        bags = self._in_training_units(self._sampled(as_bags(bags)))
        scaled = measurable(self.space_.transform(bags))
        margins = self.reference_.against(scaled) @ self.coef_ + self.intercept_
        return margins + self._trend(bag_means(scaled))

    @or_several
    def instance_scores(self, bags: BagsLike) -> list[Array]:
        """For each bag, its instances' parts in its margin, times their number.

        So their mean is the margin, and bags of any size compare. A bag that is too large for a
        graph is scored sample by sample.
        """
        bags = as_bags(bags)
        self._in_training_units(self._sampled(bags))
        if not (self.sample_size_ and (bags.is_lazy or is_cut(bags, self.sample_size_))):
            return bags.per_bag(self._parts(self.space_.transform(bags)))
        found = []
        for i in range(len(bags)):
            rows = self.space_.transform(bags[[i]]).instances.astype(float)
            samples = samples_covering(rows, self.sample_size_)
            parts = self._parts(Bags.from_arrays([rows[at] for at in samples]))
            found.append(parts[np.argsort(np.concatenate(samples))])
        return found

    @property
    def support_(self) -> Array:
        """Positions among the kernel's bags of those that some class's margin rests on."""
        members = vars(self).get("estimators_", [self])
        return np.flatnonzero(np.any([member.coef_ for member in members], axis=0))

    def tuning_margins(self) -> HeldOut:
        """Only after a fit on two classes: the kernel is not saved."""
        (classes, groups), gram = self._taught, self.kernel_.gram(self.setting_)
        folds, margins = bag_folds(classes, groups, N_FOLDS, self._seed), []
        for fit, held in folds:
            svm = fit_svm(gram[np.ix_(fit, fit)], classes[fit], self.C_)
            margins += svm.decision_function(gram[np.ix_(held, fit)]).tolist()
        return HeldOut.of(np.array(margins), classes == 1, groups, folds)

    @own_threads()
    def _predict_folds(
        self,
        bags: Bags,
        labels: Array,
        folds: Sequence[Fold],
        progress: Progress,
        latest: Latest | None = None,
    ) -> list[Array]:
        """Each fold's predictions from one kernel among all the bags, which learns from no label.

        Only the tuning and the SVM are repeated. It is for numeric bags that need no sampling.
        Methods on the same bags may share ``latest``.
        """
        self._check_settings()
        self._seed, self.notes_ = seed_of(self.random_state), ()
        self._choose_rank(bags)
        ordered, positions, _ = arranged(bags)
        scaled = measurable(self._space(ordered, np.zeros(len(bags))).transform(ordered))
        gammas = self._gammas(scaled)
        # Single precision halves the time, and its errors are far below the SVM's own tolerance.
        options = {"precision": np.float32, "latest": latest}
        kernel = self._kernel(scaled, gammas, part_of(progress, 0, 0.7), **options)
        place = np.argsort(positions)
        grams = [kernel.gram(setting)[np.ix_(place, place)] for setting in self._settings(gammas)]
        names, classes = np.unique(labels, return_inverse=True)
        predictions = []
        for done, (fit, held) in enumerate(folds):
            step = part_of(progress, *(0.7 + 0.3 * np.array([done, done + 1]) / len(folds)))
            train, order, _ = arranged(bags[fit], classes[fit])
            fit = fit[order]
            extent = Extent.fit(train, self._space(train, classes[fit]), None)
            extent.distances(bags[held])  # refuses other units, as `predict` does
            tuner = Tuner(train, classes[fit], self._seed)
            self.notes_ += tuner.notes
            best, cost = self._usual(gammas)
            if tuner.folds:
                own = [gram[np.ix_(fit, fit)] for gram in grams]
                losses = self._losses(own, len(own), classes[fit], tuner.folds, step)
                best, cost = tuner.best(losses, len(gammas))
            gram = grams[best][np.ix_(fit, fit)]
            svm = fit_svm(gram, classes[fit], self._costs(gram)[cost], break_ties=True)
            predictions.append(names[svm.predict(grams[best][np.ix_(held, fit)])])
        return predictions

    def _choose_rank(self, bags: Bags) -> None:
        self.low_rank_ = bags.n_instances > self.max_exact_instances
        if self.low_rank_:
            self.notes_ += (
                f"With more than {self.max_exact_instances:,} instances, the kernel is a low-rank "
                f"approximation through {min(N_LANDMARKS, bags.n_instances):,} of them.",
            )

    def _gammas(self, scaled: Bags) -> list[float]:
        unit = 1 / mean_squared_distance(scaled.instances)
        return [float(self.gamma)] if self.gamma else [f * unit for f in GAMMA_FACTORS]

    def _usual(self, gammas: Sequence[float]) -> tuple[int, int]:
        """The positions of the setting and the C that serve where nothing can be tuned."""
        return len(gammas) // 2, (
            self._factors.index(1 if self.units_ else 10) if self.C is None else 0
        )

    def _gram(self, kernel: BagKernel, setting: Setting) -> Array:
        """For an outcome, with a linear trend in the bags' means."""
        gram = kernel.gram(setting)
        if not self.units_:
            return gram
        means = bag_means(kernel.bags).astype(float)
        return gram + trend_weight(gram, means) * to_dense(means @ means.T)

    def _trend(self, rows: Matrix) -> Array | float:
        return 0.0 if self.trend_ is None else rows @ self.trend_

    def _parts(self, scaled: Bags) -> Array:
        parts = self.reference_.parts(measurable(scaled), self.coef_, self.intercept_)
        return parts * scaled.sizes[scaled.bag_of_instance] + self._trend(scaled.instances)

    def _sampled(self, bags: Bags) -> Bags:
        return sampled(bags, self.sample_size_) if self.sample_size_ else bags

    def _check_settings(self) -> None:
        for name, value in (("gamma", self.gamma), ("C", self.C)):
            if value is not None:
                check_positive(name, value)
        check_choice("normalisation", self.normalisation, ("auto", *NORMALISATIONS))
        check_count("max_exact_instances", self.max_exact_instances)

    def _kernel(
        self, scaled: Bags, gammas: Sequence[float], progress: Progress, **options: Any
    ) -> BagKernel:
        seed = self._seed if self.low_rank_ else None
        structure = self._structure(scaled)
        return BagKernel(
            scaled, structure, gammas, low_rank_seed=seed, progress=progress, **options
        )

    @property
    def _factors(self) -> tuple[float, ...]:
        return RIDGE_COSTS if self.units_ else C_FACTORS

    def _costs(self, gram: Array) -> list[float]:
        variance = max(float(gram.diagonal().mean() - gram.mean()), 1e-6)
        return [each / variance for each in self._factors] if self.C is None else [float(self.C)]

    def _tune(
        self, bags: Bags, scaled: Bags, targets: Array, progress: Progress
    ) -> tuple[Setting, int, BagKernel | None]:
        """The best setting, its C's position, and the kernel if it can serve the final fit."""
        gammas = self._gammas(scaled)
        settings = self._settings(gammas)
        if len(settings) == 1 and self.C is not None:
            return settings[0], 0, None
        tuner = Tuner(bags, targets, self._seed)
        self.notes_ += tuner.notes
        is_whole = tuner.bags is bags
        bags, targets, folds = tuner.bags, tuner.targets, tuner.folds
        if not folds:
            best, cost = self._usual(gammas)
            return settings[best], cost, None
        kernel = None
        if self.space_.vdm:  # it learns from labels, so each fold needs its own distances
            losses: Any = 0
            for i, fold in enumerate(folds):
                step = part_of(progress, i / len(folds), (i + 1) / len(folds))
                refitted = self._space(bags[fold[0]], targets[fold[0]]).transform(bags)
                own = self._kernel(refitted, gammas, part_of(step, 0, 0.5))
                grams = (self._gram(own, setting) for setting in settings)
                losses += self._losses(grams, len(settings), targets, [fold], part_of(step, 0.5, 1))
        else:
            scaled = scaled if is_whole else self.space_.transform(bags)
            kernel = self._kernel(scaled, gammas, part_of(progress, 0, 0.5))
            grams = (self._gram(kernel, setting) for setting in settings)
            losses = self._losses(grams, len(settings), targets, folds, part_of(progress, 0.5, 1))
        best, cost = tuner.best(losses, len(gammas))
        return settings[best], cost, kernel if is_whole else None

    def _losses(
        self,
        grams: Iterable[Array],
        n_grams: int,
        targets: Array,
        folds: list[Fold],
        progress: Progress,
    ) -> Array:
        """Shape (settings, values of C)."""
        losses = ridge_losses if self.units_ else svm_losses
        tasks = (delayed(losses)(gram, targets, folds, self._costs(gram)) for gram in grams)
        return np.array(Tuner.run(tasks, n_grams, progress))
