"""MIKI as a scikit-learn estimator. steps.py has the method."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress, silent
from milviz._utils.threads import own_threads
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite
from milviz.data.features import FeatureSpace
from milviz.models.balance import Balance
from milviz.models.base import BagEstimator, or_several, whole_test_bags
from milviz.models.extent import Extent
from milviz.models.miki import checks, large_bags
from milviz.models.miki.classifier import BagClassifier
from milviz.models.miki.embedding import embed
from milviz.models.miki.instance_model import InstanceModel
from milviz.models.miki.marking import marked
from milviz.models.miki.notes import notes_on
from milviz.models.miki.parts import DEFAULT, PUBLISHED, Parts
from milviz.models.miki.prototypes import PrototypeOrigins
from milviz.models.miki.rounds import Round
from milviz.models.miki.sides import Sides
from milviz.models.miki.steps import Steps
from milviz.models.miki.told import Told
from milviz.models.miki.views import KEY_VIEWS, ScoredBags


class MIKI(BagEstimator):
    """Multi-instance learning under key-instance shift (Zhang and Zhou, IJCAI 2017).

    It scores instances (A), takes the likeliest keys of the training and test bags as prototypes
    (B), embeds each bag by its similarity to them (C), weighs training bags by how test-like they
    are (D) and fits a weighted classifier (E). It sees the test bags, and never their labels.
    docs/miki.md lists every departure from the paper.

    Parameters
    ----------
    expected_positive_share : the share of test bags that you expect to be positive; by default
        it is estimated. It guides self-training, the test prototypes and the threshold.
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
    """

    TITLE, DESCRIPTION = "MIKI", "Finds key instances, and adapts to the test bags."

    positive_label_: Any
    balance_: Balance | None  # the estimated share of positive test bags, with a range
    key_cut_: float | None  # the score that is a positiveness of 0; None in the paper's form
    start_: str
    start_scores_: dict[str, float]  # the bag AUC of each start tried, which flatters
    max_bag_size_: int | None  # of the shortlists; None where all instances were learnt from
    rounds_: list[Round]
    instance_model_: InstanceModel
    prototypes_: Matrix  # (prototypes, features), in the input's units
    prototype_origins_: PrototypeOrigins
    gamma_: float
    embedding_: Array | None  # (training + test bags, prototypes); a saved run omits a large one
    density_ratios_: Array  # (training bags,) W⁰
    instance_factors_: Array  # (training bags,) the largest instance weight of each
    bag_weights_: Array  # (training bags,) the final weights, of mean 1
    classifier_: BagClassifier
    test_distances_: Array  # (test bags,) from the training bags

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
        told: Told | None = None,
        progress: Progress = silent,
    ) -> "MIKI":
        """Without ``test_bags`` nothing adapts. ``sample_weight`` replaces the weights of step D.

        ``told`` has the user's answers about both sides, as a run makes them.
        ``progress(share, step)`` is called as the work goes, and may raise to stop it.
        """
        checks.check_settings(self)
        progress(0.0, "Scaling the features")
        test_bags, train = whole_test_bags(test_bags, bags), as_bags(bags)
        options = {"test_bags": test_bags, "sample_weight": sample_weight}
        if self._fitted_several(train, y, progress, **options):
            return self
        labels, positive = self._two_classes(train, y)
        given_weights = checks.checked_weights(sample_weight, train)
        check_finite(train, allow_missing=self.fill_missing)
        whole = [train] if test_bags is None else [train, self._test_side(train, test_bags)]
        self.max_bag_size_ = size = large_bags.size_for(whole, self.max_bag_size)
        checks.check_memory(whole, self.max_landmarks, large_bags.learnt_size(whole, size))
        sides = Sides(whole, labels == positive, size, told=told)
        self.space_ = self._space(sides.listed[0], sides.is_positive)
        self.extent_ = Extent.fit(sides.listed[0], self.space_, sides.learnt_size)
        with _of_test_bags():
            self.test_distances_ = self.extent_.distances(whole[1]) if whole[1:] else np.zeros(0)
        self.n_features_in_, self.key_cut_ = train.n_features, None
        steps = Steps(self, sides)
        del sides  # the steps may list other rows, and large bags need the memory
        self._take(steps, given_weights, progress)
        self.classes_, self.positive_label_ = np.unique(labels), positive
        return self

    @property
    def positive_share_(self) -> float:
        """The share of positive test bags, as stated or else as estimated. NaN with neither."""
        if self._several:
            raise AttributeError("With several classes, each of estimators_ has a positive_share_.")
        return self.expected_positive_share or getattr(self.balance_, "share", np.nan)

    @or_several
    def instance_scores(self, bags: BagsLike) -> list[Array]:
        """For each bag, its instances' scores in [−1, 1]; above 0 marks a key."""
        bags = self._in_training_units(bags)
        return bags.per_bag(self._judged(bags)[0])

    positiveness = instance_scores

    @or_several
    def decision_function(self, bags: BagsLike) -> Array:
        """The log-odds of ``classes_[1]``, as in scikit-learn, whichever class is positive."""
        log_odds = self._contributions(self._in_training_units(bags)).sum(axis=1)
        return log_odds if self.positive_label_ == self.classes_[1] else -log_odds

    @or_several
    def predict_proba(self, bags: BagsLike) -> Array:
        """(bags, classes), in the order of ``classes_``. Calibrated out of fold."""
        log_odds = self.decision_function(bags)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    @property
    def _parts(self) -> Parts:
        parts = PUBLISHED if self.published else DEFAULT
        views = {
            name: g for name, g in parts.views.items() if self.use_whole_bag or name in KEY_VIEWS
        }
        return replace(parts, views=views)

    def _take(self, steps: Steps, given_weights: Array | None, progress: Progress) -> None:
        steps.take(given_weights, progress, Latest())
        steps.mark_keys()
        self.notes_ = tuple(notes_on(steps))

    def _space(self, bags: Bags, classes: Array) -> FeatureSpace:
        space = super()._space(bags, classes)
        return space.bounded(bags) if self._parts.bounds else space

    def _test_side(self, train: Bags, test_bags: BagsLike) -> Bags:
        with _of_test_bags():
            test = as_bags(test_bags).without_labels().conformed_to(train.schema)
            check_finite(test, allow_missing=self.fill_missing)
        return test

    @own_threads()
    def _judged(self, bags: Bags) -> tuple[Array, Array]:
        """Every instance's positiveness, and the bags' `_contributions`."""
        scores = large_bags.scored([self.instance_model_], self.space_, bags)[0][0]
        parts = self._contributions(bags, scores)
        if self.key_cut_ is None:
            return scores, parts
        return marked(bags, scores, self.key_cut_, parts.sum(axis=1) > 0), parts

    @own_threads()
    def _contributions(self, bags: BagsLike, positiveness: Array | None = None) -> Array:
        """(bags, views): what each view adds to the log-odds of the positive class.

        Pass the instances' positiveness if it is known, to spare a pass over large bags.
        """
        check_is_fitted(self)
        bags = as_bags(bags)
        if self.max_bag_size_ and positiveness is None:
            return self._judged(bags)[1]
        return self._views(bags, positiveness)

    def _views(self, bags: Bags, positiveness: Array | None) -> Array:
        rows, model, found = self.space_.transform_rows(self.prototypes_), self.instance_model_, []
        parts = large_bags.deciding_in_parts(bags, self.max_bag_size_, positiveness)
        for scaled in map(self.space_.transform, parts):
            embedding = embed(scaled, rows, self.gamma_)
            scored = ScoredBags(scaled, embedding, model.scores(scaled.instances), model.kernel_map)
            found.append(self.classifier_.contributions(scored))
        return np.vstack(found)


@contextmanager
def _of_test_bags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"Test bags: {error}") from None
