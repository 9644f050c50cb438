"""From step E's margins to log-odds: how much each view counts, and how sure the sum may be."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri, softmax
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array, subsample
from milviz._utils.folds import bag_folds
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress
from milviz.data.bags import Bags
from milviz.models.log_odds import independence, logistic_fit
from milviz.models.miki.blended_learner import BlendedLearner
from milviz.models.miki.classifier import BagClassifier, fit_classifier
from milviz.models.miki.embedding import embed
from milviz.models.miki.instance_model import Scores
from milviz.models.miki.learners import InstanceLearner
from milviz.models.miki.prototypes import MAX_DEFAULT_PROTOTYPES
from milviz.models.miki.views import POOLED_EVIDENCE, TOP_INSTANCE, VIEWS, ScoredBags

N_FOLDS, MAX_LANDMARKS = 3, 200
LEAST_BAGS = 5  # of each class; held-out scores of fewer say nothing
_MAX_BAGS, _MAX_INSTANCES, _ENOUGH_BAGS = 600, 20_000, 40
_SHARPNESS = 10.0  # a view's share grows e-fold with each 0.1 of `_separation`
_GOOD_AUC, _CLEAR_LEAD = 0.95, 0.2
_LEAD = 0.2  # in `_separation`


class Calibration:
    """Everything from scaling on is refitted without each fold, and that fold is then scored.

    These scores decide the single-instance model's share of the positiveness, each view's share
    of the blend, and the logistic regression that turns the blend into log-odds.
    """

    def __init__(
        self, miki: Any, train: Bags, learner: InstanceLearner, progress: Progress
    ) -> None:
        is_positive, seed = learner.is_positive, learner.seed
        sample = _sample(train, is_positive, seed)
        groups = None if train.groups is None else train.groups[sample]
        splits = bag_folds(is_positive[sample], groups, N_FOLDS, seed)
        order = np.array([bag for _, held in splits for bag in held], dtype=int)
        self.truth = is_positive[sample][order]
        self.weights = independence(groups, is_positive[sample])[order]
        self.folds: list[_Fold] = []
        self.single_share = 0.0
        if min(self.truth.sum(), (~self.truth).sum()) < LEAST_BAGS:
            self.truth, self.weights = is_positive, np.ones(len(train))
            return
        for done, (fitted, held) in enumerate(splits):
            progress(done / len(splits), f"A. Calibration, fold {done + 1} of {len(splits)}")
            self.folds.append(_Fold(miki, train, learner, sample[fitted], sample[held]))
        if isinstance(learner, BlendedLearner):
            # Where both scorers do well, the sub-concepts' model keeps the say: only it adapts.
            scorers = np.vstack([fold.scorers(train[fold.held]) for fold in self.folds])
            kernel, single = _separation(self.truth, scorers, _GOOD_AUC)
            self.single_share = float(np.clip((single - kernel) / _CLEAR_LEAD, 0, 1))
            for fold in self.folds:
                self.blend(fold.learner)

    def blend(self, learner: InstanceLearner) -> None:
        if isinstance(learner, BlendedLearner):
            learner.single = replace(learner.single, share=self.single_share)

    def margins(self, shown: Callable[[Array], Bags]) -> Array:
        """``shown`` gives some of the training bags, as the classifier will see any new bag."""
        return np.vstack([fold.margins(shown(fold.held)) for fold in self.folds])

    def applied(self, classifier: BagClassifier, margins: Array) -> tuple[BagClassifier, float]:
        """With its views weighed by their held-out ``margins``; and the offset of its log-odds."""
        # The chosen scorer's own view loses least under a shift, which no fold of training shows.
        leads = {TOP_INSTANCE: 1 - self.single_share, POOLED_EVIDENCE: self.single_share}
        lead = _LEAD * np.array([leads.get(view.name, 0) for view in classifier.views])
        shares = softmax(_SHARPNESS * (_separation(self.truth, margins) + lead))
        slope, offset = logistic_fit(margins @ shares, self.truth, self.weights)
        return classifier.weighted(slope * shares), offset


class _Fold:
    def __init__(
        self, miki: Any, train: Bags, whole: InstanceLearner, fitted: Array, held: Array
    ) -> None:
        told = whole.told.of_training(train, fitted)
        train, is_positive = train[fitted], whole.is_positive[fitted]
        self._miki, self.held, self._latest = miki, held, Latest()
        # Directions lie in the whole fit's space.
        self._space = miki.space_ if whole.contrast else miki._space(train, is_positive)
        sizes = min(MAX_LANDMARKS, whole.map.rank), whole.seed, whole.max_references
        self.learner: Any = type(whole)(
            self._space.transform(train), is_positive, *sizes, whole.contrast, told=told
        )
        _, _, self._fit = self.learner.start(miki.start_, miki.n_concepts)

    def scorers(self, bags: Bags) -> Array:
        """(held-out bags, 2) by the sub-concepts' model alone, and by the single-instance one."""
        scored = self._scored(bags)
        return np.column_stack([VIEWS[name](scored) for name in (TOP_INSTANCE, POOLED_EVIDENCE)])

    def margins(self, bags: Bags) -> Array:
        """(held-out bags, views)"""
        learner, fit, miki, parts = self.learner, self._fit, self._miki, self._miki._parts
        train, held = learner.bags, self._scored(bags)
        ranked = parts.ranking(train, learner.rough_scores(fit).positiveness, learner.in_positive)
        keys = subsample(ranked[: learner.is_positive.sum()], MAX_DEFAULT_PROTOTYPES, learner.seed)
        gamma = miki.gamma / learner.scale
        ours, theirs = (embed(each, train.instances[keys], gamma) for each in (train, held.bags))
        classifier, _ = fit_classifier(parts, learner, fit, ours, np.ones(len(train)), miki.C)
        return classifier.contributions(replace(held, embedding=theirs))

    def _scored(self, bags: Bags) -> ScoredBags:
        held, model = self._space.transform(bags), self.learner.model(self._fit)
        margins = self._latest.of("held", held.fingerprint, lambda: model.margins(held.instances))
        return ScoredBags(held, np.empty(0), Scores.of(margins, model.single), self.learner.map)


def _separation(truth: Array, margins: Array, most: float = 0.99) -> Array:
    """Each column's AUC as a normal quantile, so that 0.99 is as far from 0.95 as 0.75 from 0.5."""
    return ndtri(np.clip([roc_auc_score(truth, column) for column in margins.T], 0.01, most))


def _sample(train: Bags, is_positive: Array, seed: int) -> Array:
    """As many bags as are quick to refit, or as it takes to have enough of the rarer class."""
    quick = min(_MAX_BAGS, _MAX_INSTANCES / train.sizes.mean())
    enough = _ENOUGH_BAGS / min(is_positive.mean(), 1 - is_positive.mean())
    return subsample(np.arange(len(train)), int(max(quick, enough)), seed)
