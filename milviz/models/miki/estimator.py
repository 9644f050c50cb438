"""MIKI, steps A to E, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import Array, stack_rows, to_dense
from milviz._utils.errors import InputError
from milviz._utils.folds import seed_of
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.threads import own_threads
from milviz.data.bags import Bags, BagsLike, as_bags, joined
from milviz.data.features import FeatureSpace
from milviz.data.labels import checked_labels, positive_class
from milviz.models.miki import checks
from milviz.models.miki.classifier import BagClassifier, BagViews
from milviz.models.miki.embedding import embed, second_best
from milviz.models.miki.instance_model import InstanceLearner, positiveness
from milviz.models.miki.prototypes import MAX_DEFAULT_PROTOTYPES, choose_prototypes
from milviz.models.miki.rounds import RoundSettings, choose_start, run_rounds
from milviz.models.miki.variants import DEFAULT, PUBLISHED
from milviz.models.miki.weights import Weigher, final_weights


class MIKI(ClassifierMixin, BaseEstimator):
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
    use_whole_bag : let step E hear all of a bag's instances. Without it, only keys decide.
    relative : a in [0, 1); weights estimate p_test / (a·p_test + (1−a)·p_train), which is steadier.
    max_weight : clip the final bag weights, whose mean is 1, at this value.
    gamma : the embedding's γ, in units of 1 / the mean squared distance between instances.
    C : how closely step E fits the training bags.
    max_landmarks : with more instances than this, the instance model uses low-rank features.
    published : run the published algorithm, without our departures.
    positive_label : by default, chosen by the labels' wording, or else the later in sorted order.
    scaling : "range", "standard", "none", or "auto" to choose from the training bags.
    categorical : positions or names of categorical columns, beside those a `Bags` knows.
    fill_missing : fill missing values with the training bags' medians, instead of refusing them.
    random_state : the same seed gives the same result.

    Attributes
    ----------
    classes_, positive_label_ : the two labels, sorted, and the positive one.
    start_, start_scores_ : the start used, and the bag AUC of each start tried.
    rounds_ : labels, scores, sub-concepts, candidates and instance weights of each round.
    prototypes_ : (prototypes, features), in the input's units.
    prototype_origins_ : side, bag, place, sub-concept and score of each.
    embedding_ : (training bags + test bags, prototypes).
    density_ratios_, instance_factors_ : (training bags,) W⁰, and the largest instance weight.
    bag_weights_ : (training bags,) the final weights, of mean 1.
    notes_ : sentences on approximations and fallbacks that were used.
    """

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
        train = as_bags(bags)
        labels = checked_labels(train, y)
        positive = positive_class(labels, self.positive_label)
        is_positive = labels == positive
        given_weights = checks.checked_weights(sample_weight, train)
        options = {name: getattr(self, name) for name in ("scaling", "categorical", "fill_missing")}
        space = FeatureSpace.fit(train, is_positive, **options)
        sides = [train] if test_bags is None else [train, _conformed_test(test_bags, train)]
        checks.check_memory(sides, self.max_landmarks)
        both = _joined(sides, space)

        seed = seed_of(self.random_state)
        variant = PUBLISHED if self.published else DEFAULT
        variant = replace(variant, self_training=variant.self_training and self.self_training)
        progress(0.05, "A. Kernel features of the instances")
        learner = InstanceLearner(both, is_positive, variant, self.max_landmarks, seed)
        progress(0.3, "A. Instance model, and the choice of its start")
        start = "all" if self.published and self.start == "auto" else self.start
        self.start_, self.start_scores_, fit = choose_start(learner, start, self.n_concepts, seed)
        weigher = Weigher(self.relative, seed)
        settings = self._round_settings(is_positive, len(both) - len(train))
        rounds, fit = run_rounds(learner, fit, settings, weigher, part_of(progress, 0.4, 0.8))
        self.rounds_, self.instance_model_ = rounds, learner.model(fit)

        progress(0.8, "C. Embedding the bags")
        self._fit_prototypes(sides, both, learner.scale)
        progress(0.9, "D. Bag weights")
        self._fit_weights(train, is_positive, given_weights, weigher, variant.balanced_classes)
        progress(0.95, "E. Classifier")
        tops, directions = learner.training_views(fit)
        blended = variant.blended_classifier
        self.classifier_ = BagClassifier.fit(
            BagViews(self.embedding_[: len(train)], tops, directions),
            second_best(self.embedding_)
            if variant.no_self_match
            else np.ones(len(self.embedding_.T)),
            is_positive,
            self.bag_weights_,
            learner.folds[: len(train)],
            ridge=1 / self.C,
            heard=(True, blended, blended and self.use_whole_bag),
            seed=seed,
        )
        self.space_, self.n_features_in_ = space, train.n_features
        self.notes_ = (*weigher.notes.values(), *self._approximations(both))
        self.classes_, self.positive_label_ = np.unique(labels), positive
        if (share := self.expected_positive_share) is not None:
            offset = logit(share) - logit(is_positive.mean())
            if test_bags is not None:
                offset = -np.quantile(self._contributions(sides[1]).sum(axis=1), 1 - share)
            self.classifier_ = replace(self.classifier_, offset=float(offset))
        return self

    def positiveness(self, bags: BagsLike) -> list[Array]:
        """For each bag, its instances' scores in [−1, 1]; above 0 leans towards a key."""
        scaled = self._scaled(bags)
        return scaled.per_bag(positiveness(self.instance_model_.margins(scaled.instances)))

    def decision_function(self, bags: BagsLike) -> Array:
        """The log-odds of ``classes_[1]``, as in scikit-learn, whichever class is positive."""
        log_odds = self._contributions(bags).sum(axis=1)
        return log_odds if self.positive_label_ == self.classes_[1] else -log_odds

    def predict_proba(self, bags: BagsLike) -> Array:
        """(bags, 2), in the order of ``classes_``. Calibrated on held-out training bags."""
        log_odds = self.decision_function(bags)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, bags: BagsLike) -> Array:
        is_second = self.decision_function(bags) > 0
        return self.classes_[is_second.astype(int)]

    @own_threads()
    def _contributions(self, bags: BagsLike) -> Array:
        """(bags, views): what each view adds to the log-odds of the positive class."""
        scaled, model = self._scaled(bags), self.instance_model_
        prototypes = self.space_.transform_rows(self.prototypes_)
        views = BagViews(
            embed(scaled, prototypes, self.gamma_),
            scaled.bag_max(positiveness(model.margins(scaled.instances))),
            model.kernel_map.bag_directions(scaled),
        )
        return self.classifier_.contributions(views)

    def reweighted(self, train: Bags, test: Bags, relative: float) -> Array:
        """W⁰ · max w under another relative ratio, with this fit's candidates and embedding."""
        weigher = Weigher(relative, seed_of(self.random_state))
        weights = np.ones(train.n_instances)
        if self.weigh_instances:
            rows = _joined([train, test], self.space_).instances
            keys = self.rounds_[-1].candidates
            floor = (PUBLISHED if self.published else DEFAULT).least_instance_weight
            for group in (keys, np.setdiff1d(np.arange(rows.shape[0]), keys)):
                ours, theirs = np.split(group, [np.searchsorted(group, train.n_instances)])
                weights[ours] = weigher.ratio("instances", rows, ours, theirs, floor)
        ours, theirs = np.split(np.arange(len(self.embedding_)), [len(train)])
        return weigher.ratio("bags", self.embedding_, ours, theirs) * train.bag_max(weights)

    def _scaled(self, bags: BagsLike) -> Bags:
        check_is_fitted(self, "classes_")
        return self.space_.transform(bags)

    def _round_settings(self, is_positive: Array, n_test_bags: int) -> RoundSettings:
        share = self.expected_positive_share or float(is_positive.mean())
        expected = max(1, round(n_test_bags * share))
        return RoundSettings(
            self.n_rounds,
            self.n_train_prototypes or int(is_positive.sum()),
            self.n_test_prototypes or expected,
            self.weigh_instances,
            share,
        )

    def _fit_prototypes(self, sides: list[Bags], both: Bags, scale: float) -> None:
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
        self, train: Bags, is_positive: Array, given: Array | None, weigher: Weigher, balanced: bool
    ) -> None:
        ours, theirs = np.split(np.arange(len(self.embedding_)), [len(train)])
        is_estimated = given is None and self.weigh_bags and len(theirs) > 0
        self.density_ratios_, self.instance_factors_ = np.ones((2, len(train)))
        if is_estimated:
            self.density_ratios_ = weigher.ratio("bags", self.embedding_, ours, theirs)
            self.instance_factors_ = train.bag_max(self.rounds_[-1].instance_weights)
        self.bag_weights_ = final_weights(
            self.density_ratios_ * self.instance_factors_ if given is None else given,
            is_positive,
            balanced=balanced and is_estimated,
            most=self.max_weight,
        )

    def _approximations(self, both: Bags) -> list[str]:
        if both.n_instances <= self.max_landmarks:
            return []
        return [
            f"The instance model used low-rank features: {self.max_landmarks:,} landmarks for "
            f"{both.n_instances:,} instances."
        ]


def _conformed_test(test_bags: BagsLike, train: Bags) -> Bags:
    try:
        return as_bags(test_bags).without_labels().conformed_to(train.schema)
    except InputError as error:
        raise InputError(f"Test bags: {error}") from None


def _joined(sides: list[Bags], space: FeatureSpace) -> Bags:
    """The training bags, then the test bags, in the feature space."""
    scaled = [space.transform(sides[0])]
    try:
        scaled += [space.transform(side) for side in sides[1:]]
    except InputError as error:
        raise InputError(f"Test bags: {error}") from None
    return joined(scaled)
