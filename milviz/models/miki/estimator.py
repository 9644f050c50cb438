"""MIKI, steps A to E, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import Array, stack_rows, to_dense
from milviz._utils.errors import InputError
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.threads import own_threads
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite, joined
from milviz.data.features import FeatureSpace
from milviz.data.large import in_parts, shortlist_note
from milviz.data.order import Arranged, arranged
from milviz.models.base import BagEstimator, whole_test_bags
from milviz.models.extent import Extent, OtherUnits
from milviz.models.miki import checks, large_bags
from milviz.models.miki.calibration import Calibration, Refit
from milviz.models.miki.classifier import fit_classifier
from milviz.models.miki.embedding import embed
from milviz.models.miki.learners import Fit, InstanceLearner
from milviz.models.miki.notes import LONE_GROUP, notes_on
from milviz.models.miki.parts import DEFAULT, PUBLISHED, Parts
from milviz.models.miki.prototypes import (
    MAX_DEFAULT_PROTOTYPES,
    PrototypeOrigins,
    choose_prototypes,
)
from milviz.models.miki.rounds import Round, run_rounds
from milviz.models.miki.self_training import no_test_labels
from milviz.models.miki.views import KEY_VIEWS
from milviz.models.miki.weights import Weigher, normalised


class MIKI(BagEstimator):
    """Multi-instance learning under key-instance shift (Zhang and Zhou, IJCAI 2017).

    It scores instances (A), takes the likeliest keys of the training and test bags as prototypes
    (B), embeds each bag by its similarity to them (C), weighs training bags by how test-like they
    are (D) and fits a weighted classifier (E). It sees the test bags, and never their labels.
    docs/miki.md lists every departure from the paper.

    Parameters
    ----------
    expected_positive_share : the share of test bags that you expect to be positive; by default
        the training share. It guides self-training, the test prototypes and the threshold.
    n_concepts : the most sub-concepts that key instances fall into.
    n_rounds : rounds of step B.
    start : "all", "witness", or "auto" to choose from the training labels.
    n_train_prototypes, n_test_prototypes : by default, one for each positive training bag, and one
        for each test bag expected to be positive; at most 500 a side.
    use_test_prototypes, weigh_instances, weigh_bags : switch off one part of the adaptation.
    self_training : let confident test bags teach the instance model from the second round.
    use_whole_bag : let step E use all of a bag's instances. Without it, only keys decide.
    relative : a in [0, 1); weights estimate p_test / (a·p_test + (1−a)·p_train), which is steadier.
    max_weight : clip the final bag weights, whose mean is 1, at this value.
    gamma : the embedding's γ, in units of 1 / the mean squared distance between instances.
    C : how closely step E fits the training bags.
    max_landmarks : with more instances than this, the instance model uses low-rank features.
        With shortlists it takes half as many.
    max_bag_size : learn from a shortlist of at most this many instances of each bag, and then
        score all. By default 128 where the data is large, as whole slides are, and else no limit.
    published : run the published algorithm, without our departures.
    positive_label : by default the class that holds the known keys; else by the labels' wording;
        else the later in sorted order.
    scaling : "range", "standard", "none", or "auto" to choose from the training bags.
    categorical : positions or names of categorical columns, beside those a `Bags` knows.
    fill_missing : fill missing values with the training bags' medians, instead of refusing them.
    random_state : the same seed gives the same result.

    Attributes
    ----------
    classes_, positive_label_ : the two labels, sorted, and the positive one.
    start_, start_scores_ : the start used, and the bag AUC of each start tried, which flatters.
    max_bag_size_ : the size of the shortlists, or None where all instances were learnt from.
    rounds_ : labels, scores, sub-concepts, candidates and instance weights of each round.
    prototypes_ : (prototypes, features), in the input's units.
    prototype_origins_ : side, bag, place, sub-concept and score of each.
    embedding_ : (training bags + test bags, prototypes).
    density_ratios_, instance_factors_ : (training bags,) W⁰, and the largest instance weight.
    bag_weights_ : (training bags,) the final weights, of mean 1.
    extent_, test_distances_ : where the training bags lie, and how far off each test bag is.
    notes_ : sentences on approximations, fallbacks, and test bags outside the training bags.
    """

    rounds_: tuple[Round, ...]
    prototype_origins_: PrototypeOrigins
    embedding_: Array
    density_ratios_: Array
    instance_factors_: Array
    bag_weights_: Array

    def __init__(
        self,
        *,
        expected_positive_share: float | None = None,
        n_concepts: int = 6,
        n_rounds: int = 3,
        start: str = "auto",
        n_train_prototypes: int | None = None,
        n_test_prototypes: int | None = None,
        use_test_prototypes: bool = True,
        weigh_instances: bool = True,
        weigh_bags: bool = True,
        self_training: bool = True,
        use_whole_bag: bool = True,
        relative: float = 0.0,
        max_weight: float | None = None,
        gamma: float = 3.0,
        C: float = 4.0,
        max_landmarks: int = 500,
        max_bag_size: int | None = None,
        published: bool = False,
        positive_label: Any = None,
        scaling: str = "auto",
        categorical: Sequence[int | str] | None = None,
        fill_missing: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.expected_positive_share = expected_positive_share
        self.n_concepts = n_concepts
        self.n_rounds = n_rounds
        self.start = start
        self.n_train_prototypes = n_train_prototypes
        self.n_test_prototypes = n_test_prototypes
        self.use_test_prototypes = use_test_prototypes
        self.weigh_instances = weigh_instances
        self.weigh_bags = weigh_bags
        self.self_training = self_training
        self.use_whole_bag = use_whole_bag
        self.relative = relative
        self.max_weight = max_weight
        self.gamma = gamma
        self.C = C
        self.max_landmarks = max_landmarks
        self.max_bag_size = max_bag_size
        self.published = published
        self.positive_label = positive_label
        self.scaling = scaling
        self.categorical = categorical
        self.fill_missing = fill_missing
        self.random_state = random_state

    @own_threads()
    def fit(
        self,
        bags: BagsLike,
        y: Any = None,
        *,
        test_bags: BagsLike | None = None,
        sample_weight: Any = None,
        progress: Progress = silent,
    ) -> "MIKI":
        """Without ``test_bags`` nothing adapts. ``sample_weight`` replaces the weights of step D.

        ``progress(share, step)`` is called as the work goes, and may raise to stop it.
        """
        checks.check_settings(self)
        progress(0.0, "Scaling the features")
        test_bags, train = whole_test_bags(test_bags, bags), as_bags(bags)
        labels, positive = self._two_classes(train, y)
        given_weights = checks.checked_weights(sample_weight, train)
        self.__dict__.pop("classes_", None)  # a refit that fails must not leave half of each model
        whole = self._checked_sides(train, test_bags)
        self.max_bag_size_ = size = large_bags.size_for(whole, self.max_bag_size)
        ordered = self._arranged(whole, labels == positive)
        widening = large_bags.Widening(whole, ordered, labels == positive)
        sides, at = [each.bags for each in ordered], ordered[0].positions
        is_positive, notes = labels[at] == positive, []
        if (groups := sides[0].groups) is not None and (
            min(len(set(groups[is_positive])), len(set(groups[~is_positive]))) < 2
        ):
            sides[0], notes = replace(sides[0], groups=None), [LONE_GROUP]
        train, overall, progress = sides[0], progress, part_of(progress, 0, 0.4 if size else 1)
        self.space_, self.n_features_in_ = self._space(train, is_positive), train.n_features
        self.extent_ = Extent.fit(train, self.space_, size)
        self.test_distances_ = self._test_distances(whole[1:])
        both = self._joined(sides)
        n_landmarks, n_references = large_bags.budget(size, self.max_landmarks)
        parts, seed = self._parts, seed_of(self.random_state)
        weigher = parts.weigher(self.relative, seed)

        progress(0.05, "A. Kernel features of the instances")
        learner = parts.learner(both, is_positive, n_landmarks, seed, n_references)
        progress(0.2, "A. Instance model, and the choice of its start")
        self.start_, self.start_scores_, fit = learner.start(self.start, self.n_concepts)
        calibration = parts.calibration(learner)
        refit = Refit(self._space, self.start_, self.n_concepts, self.gamma, parts.views, self.C)
        calibration.prepare(train, refit, part_of(progress, 0.3, 0.5))
        fits = self._fit_rounds(learner, fit, weigher, part_of(progress, 0.5, 0.8))
        progress(0.8, "C. Embedding the bags")
        self._fit_embedding(sides, both, learner.scale)
        progress(0.9, "D. Bag weights")
        given_weights = None if given_weights is None else given_weights[at]
        self._fit_weights(train, is_positive, given_weights, weigher)
        distances = self.test_distances_[ordered[-1].positions if whole[1:] else []]
        notes += notes_on(sides, both, self.embedding_, distances, n_landmarks, self.space_.limit)
        notes += shortlist_note("MIKI scored every instance, but learnt from", size, *whole)
        positions = [each.positions for each in ordered]
        del train, sides, ordered  # large bags need their memory
        if size:
            scoring = part_of(overall, 0.4, 0.95)
            self.rounds_ = widening.rescored(self.rounds_, fits, learner, self.space_, scoring)
        else:
            self.rounds_ = widening.reordered(self.rounds_)
        self.prototype_origins_ = widening.origins(self.prototype_origins_, self.rounds_[-1])
        overall(0.95, "E. Classifier")
        self._fit_classifier(learner, fits[-1], calibration, whole, at)
        self._restore_order(positions)

        self.notes_ = (*notes, *weigher.notes.values(), *learner.notes(), *calibration.notes)
        self.classes_, self.positive_label_ = np.unique(labels), positive
        return self

    def positiveness(self, bags: BagsLike) -> list[Array]:
        """For each bag, its instances' scores in [−1, 1]; above 0 leans towards a key."""
        bags = self._in_training_units(bags)
        return bags.per_bag(self._positiveness(bags))

    instance_scores = positiveness

    def decision_function(self, bags: BagsLike) -> Array:
        """The log-odds of ``classes_[1]``, as in scikit-learn, whichever class is positive."""
        log_odds = self._contributions(self._in_training_units(bags)).sum(axis=1)
        return log_odds if self.positive_label_ == self.classes_[1] else -log_odds

    def predict_proba(self, bags: BagsLike) -> Array:
        """(bags, 2), in the order of ``classes_``. Calibrated out of fold."""
        log_odds = self.decision_function(bags)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    @property
    def _parts(self) -> Parts:
        parts = PUBLISHED if self.published else DEFAULT
        if not self.self_training:
            parts = replace(parts, test_labels=no_test_labels)
        if not self.use_whole_bag:
            parts = replace(parts, views=tuple(name for name in parts.views if name in KEY_VIEWS))
        return parts

    def _space(self, bags: Bags, classes: Array) -> FeatureSpace:
        return self._parts.bounds(super()._space(bags, classes), bags)

    def _checked_sides(self, train: Bags, test_bags: BagsLike | None) -> list[Bags]:
        """The training bags and any test bags."""
        check_finite(train, allow_missing=self.fill_missing)
        sides = [train]
        try:
            if test_bags is not None:
                sides.append(as_bags(test_bags).without_labels().conformed_to(train.schema))
                check_finite(sides[1], allow_missing=self.fill_missing)
        except InputError as error:
            raise InputError(f"Test bags: {error}") from None
        return sides

    def _test_distances(self, tests: list[Bags]) -> Array:
        try:
            return self.extent_.distances(tests[0]) if tests else np.zeros(0)
        except OtherUnits as error:
            raise OtherUnits(f"Test bags: {error}") from None

    def _arranged(self, sides: list[Bags], is_positive: Array) -> list[Arranged]:
        """What is learnt from."""
        checks.check_memory(sides, self.max_landmarks, self.max_bag_size_)
        known = zip(sides, (is_positive, None), strict=False)
        return [arranged(bags, labels, self.max_bag_size_) for bags, labels in known]

    def _restore_order(self, positions: list[Array]) -> None:
        """Of the results for each bag."""
        back = np.argsort(_across(positions))
        self.embedding_, back = self.embedding_[back], back[: len(positions[0])]
        self.density_ratios_ = self.density_ratios_[back]
        self.instance_factors_ = self.instance_factors_[back]
        self.bag_weights_ = self.bag_weights_[back]

    def _joined(self, sides: list[Bags]) -> Bags:
        """In the feature space."""
        return joined([self.space_.transform(side) for side in sides])

    def _fit_rounds(
        self, learner: InstanceLearner, fit: Fit, weigher: Weigher, progress: Progress
    ) -> list[Fit]:
        """Step B, which refits step A."""
        both, is_positive, parts = learner.bags, learner.is_positive, self._parts
        share = self._test_share(is_positive)
        n_expected = max(1, round((len(both) - len(is_positive)) * share))
        self.rounds_, fits = run_rounds(
            learner,
            fit,
            n_rounds=self.n_rounds,
            n_candidates=(
                self.n_train_prototypes or int(is_positive.sum()),
                self.n_test_prototypes or n_expected,
            ),
            ranking=parts.ranking,
            test_labels=lambda fit: parts.test_labels(
                both, is_positive, learner.held_out(fit), share
            ),
            instance_weights=lambda keys: self._instance_weights(
                weigher, both, learner.n_train, keys
            ),
            progress=progress,
        )
        self.instance_model_ = learner.model(fits[-1])
        return fits

    def _instance_weights(self, weigher: Weigher, both: Bags, n_train: int, keys: Array) -> Array:
        if self.weigh_instances and both.n_instances > n_train:
            return weigher.instance_weights(both.instances, n_train, keys)
        return np.ones(n_train)

    def _fit_embedding(self, sides: list[Bags], both: Bags, scale: float) -> None:
        """Step C."""
        origins = choose_prototypes(
            self.rounds_[-1],
            both,
            len(sides[0]),
            self.n_train_prototypes or MAX_DEFAULT_PROTOTYPES,
            (self.n_test_prototypes or MAX_DEFAULT_PROTOTYPES) * self.use_test_prototypes,
        )
        rows = [
            sides[int(is_test)].instances[[row - is_test * sides[0].n_instances]]
            for row, is_test in zip(origins.rows, origins.is_test, strict=True)
        ]
        stacked = stack_rows(rows)
        self.prototypes_ = stacked if both.is_sparse else to_dense(stacked)
        self.prototype_origins_, self.gamma_ = origins, self.gamma / scale
        self.embedding_ = embed(both, both.instances[origins.rows], self.gamma_)

    def _fit_weights(
        self, train: Bags, is_positive: Array, given: Array | None, weigher: Weigher
    ) -> None:
        """Step D."""
        self.density_ratios_, self.instance_factors_ = np.ones((2, len(train)))
        if given is not None:
            self.bag_weights_ = normalised(given, self.max_weight)
            return
        if self.weigh_bags and len(self.embedding_) > len(train):
            self.density_ratios_ = weigher.density_ratios(self.embedding_, len(train))
            self.instance_factors_ = train.bag_max(self.rounds_[-1].instance_weights)
        product = self.density_ratios_ * self.instance_factors_
        self.bag_weights_ = weigher.bag_weights(product, is_positive, self.max_weight)

    def _bag_weights_under(
        self, train: Bags, test: Bags, relative: float, most: float | None
    ) -> Array:
        """Steps B3 and D again with other settings, on this fit's candidates and embedding."""
        weigher = self._parts.weigher(relative, seed_of(self.random_state))
        product = self.density_ratios_ * self.instance_factors_
        if relative != self.relative:
            whole = self._checked_sides(train, test)
            ordered = self._arranged(whole, train.labels == self.positive_label_)
            sides, listed = [each.bags for each in ordered], large_bags.listed_rows(whole, ordered)
            keys = np.flatnonzero(np.isin(listed, self.rounds_[-1].candidates))
            n_train = sides[0].n_instances
            weights = self._instance_weights(weigher, self._joined(sides), n_train, keys)
            embedding = self.embedding_[_across([each.positions for each in ordered])]
            ratios = weigher.density_ratios(embedding, len(train))
            product = ordered[0].restored(ratios * sides[0].bag_max(weights))
        return weigher.bag_weights(product, train.labels == self.positive_label_, most)

    def _fit_classifier(
        self,
        learner: InstanceLearner,
        fit: Fit,
        calibration: Calibration,
        whole: list[Bags],
        positions: Array,
    ) -> None:
        """Step E. ``positions`` are those in ``whole`` of the learner's training bags."""
        views, ceilings = self._parts.views, self._parts.ceilings(self.embedding_)
        classifier, held_out = fit_classifier(
            views, learner, fit, self.embedding_, ceilings, self.bag_weights_, self.C
        )
        scores = np.split(self.rounds_[-1].scores, [whole[0].n_instances])
        train, *tests = map(self._deciding, whole, scores)
        self.classifier_ = calibration.applied(classifier, held_out, train[positions])
        log_odds = self._views(tests[0]).sum(axis=1) if tests else np.zeros(0)
        shift = calibration.shift(log_odds, self._test_share(learner.is_positive))
        self.classifier_ = replace(self.classifier_, offset=self.classifier_.offset + shift)

    def _test_share(self, is_positive: Array) -> float:
        return self.expected_positive_share or float(is_positive.mean())

    @own_threads()
    def _contributions(self, bags: BagsLike, positiveness: Array | None = None) -> Array:
        """(bags, views): what each view adds to the log-odds of the positive class.

        Pass the instances' positiveness if it is known, to spare a pass over large bags.
        """
        check_is_fitted(self)
        return self._views(self._deciding(as_bags(bags), positiveness))

    def _deciding(self, bags: Bags, positiveness: Array | None) -> Bags:
        if self.max_bag_size_ is None:
            return bags
        known = self._positiveness(bags) if positiveness is None else positiveness
        return large_bags.deciding(bags, self.max_bag_size_, known)

    def _views(self, bags: Bags) -> Array:
        prototypes, found = self.space_.transform_rows(self.prototypes_), []
        for scaled in map(self.space_.transform, in_parts(bags)):
            embedding = embed(scaled, prototypes, self.gamma_)
            found.append(self.classifier_.contributions(scaled, embedding, self.instance_model_))
        return np.vstack(found)

    @own_threads()
    def _positiveness(self, bags: Bags) -> Array:
        return large_bags.scored([self.instance_model_], self.space_, bags)[0][0]


def _across(positions: list[Array]) -> Array:
    """Each side's positions, among the training bags followed by the test bags."""
    return np.concatenate([own + i * len(positions[0]) for i, own in enumerate(positions)])
