"""From step E's margins to log-odds: how much each view counts, and how sure the sum may be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logit, ndtri, softmax
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array, subsample
from milviz._utils.folds import bag_folds
from milviz._utils.progress import Progress
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.models.miki.blended_learner import BlendedLearner
from milviz.models.miki.classifier import BagClassifier, fit_classifier
from milviz.models.miki.embedding import embed, second_best
from milviz.models.miki.learners import InstanceLearner
from milviz.models.miki.prototypes import MAX_DEFAULT_PROTOTYPES
from milviz.models.miki.views import (
    MEAN_EVIDENCE,
    POOLED_EVIDENCE,
    TOP_INSTANCE,
    ScoredBags,
    pooled_evidence,
    top_instance,
)

N_FOLDS, MAX_LANDMARKS = 3, 200
LEAST_BAGS = 5  # of each class; held-out scores of fewer say nothing
_MAX_BAGS, _MAX_INSTANCES, _ENOUGH_BAGS = 600, 20_000, 40
_SHARPNESS = 10.0  # a view's share grows e-fold with each 0.1 of `_separation`
_GOOD_AUC, _CLEAR_LEAD = 0.95, 0.2
_SHARE_DOUBT, _LEAST_REACH, _REACH_GROWTH = 0.1, 1.0, 5.0
_LEAD = 0.1  # in `_separation`


@dataclass(frozen=True)
class Refit:
    """What it takes to repeat steps A, C and E on some of the training bags."""

    space: Callable[[Bags, Array], FeatureSpace]
    start: str
    n_concepts: int
    gamma: float
    views: tuple[str, ...]
    C: float


class Calibration:
    """The first view alone, times the slope that fits step E's own held-out margins.

    These flatter, as the prototypes were chosen with the held-out bags' labels.
    """

    def __init__(self, learner: InstanceLearner) -> None:
        self.learner = learner
        self.notes: list[str] = []

    def prepare(self, train: Bags, refit: Refit, progress: Progress) -> None:
        """Work on the training bags that comes before step B."""

    def applied(self, classifier: BagClassifier, held_out: Array, train: Bags) -> BagClassifier:
        """``train`` has the training bags as the classifier will be shown any new bag."""
        signed = (2.0 * self.learner.is_positive - 1) * held_out[:, 0]

        def loss(slope: float) -> float:
            return float(np.logaddexp(0, -slope * signed).sum() + slope**2 / 2)

        slope = minimize_scalar(loss, bounds=(0.1, 20), method="bounded").x
        return classifier.weighted(slope * np.eye(len(classifier.views))[0])

    def shift(self, test_log_odds: Array, share: float) -> float:
        """What to add to the log-odds where ``share`` of test is positive: by Bayes' rule."""
        return float(logit(share) - logit(self.learner.is_positive.mean()))


class OutOfFoldCalibration(Calibration):
    """Everything from scaling on is refitted without each fold, and that fold is then scored.

    These scores decide the single-instance model's share of the positiveness, each view's share
    of the blend, and the logistic regression that turns the blend into log-odds.
    """

    learner: BlendedLearner
    _folds: "Sequence[_Fold]" = ()

    def prepare(self, train: Bags, refit: Refit, progress: Progress) -> None:
        is_positive, seed = self.learner.is_positive, self.learner.seed
        sample = _sample(train, is_positive, seed)
        groups = None if train.groups is None else train.groups[sample]
        splits = bag_folds(is_positive[sample], groups, N_FOLDS, seed)
        splits = [(sample[fitted], sample[held]) for fitted, held in splits]
        order = np.array([bag for _, held in splits for bag in held], dtype=int)
        truth = is_positive[order]
        if min(truth.sum(), (~truth).sum()) < LEAST_BAGS:
            self.notes.append(
                "Too few bags of one class could be held out to calibrate the probabilities, "
                "so they may be too sure."
            )
            return
        folds = []
        sizes = min(MAX_LANDMARKS, self.learner.map.rank), seed, self.learner.max_references
        for done, (fitted, held) in enumerate(splits):
            progress(done / len(splits), f"A. Calibration, fold {done + 1} of {len(splits)}")
            folds.append(_Fold(train[fitted], is_positive[fitted], held, refit, sizes))
        # Where both scorers do well, the sub-concepts' model keeps all the say: only it adapts.
        scorers = np.vstack([fold.scorers(train) for fold in folds])
        kernel, single = _separation(truth, scorers, _GOOD_AUC)
        share = float(np.clip((single - kernel) / _CLEAR_LEAD, 0, 1))
        self.learner.share_with_single(share)
        self._folds, self._truth = folds, truth
        independence = _independence(groups, is_positive[sample])
        self._weights = independence[np.searchsorted(sample, order)]

    def applied(self, classifier: BagClassifier, held_out: Array, train: Bags) -> BagClassifier:
        if not self._folds:
            return super().applied(classifier, held_out, train)
        share, names = self.learner.single.share, tuple(view.name for view in classifier.views)
        margins = np.vstack([fold.margins(train, share) for fold in self._folds])
        shares = view_shares(names, _separation(self._truth, margins), share)
        slope, offset = logistic_fit(margins @ shares, self._truth, self._weights)
        return classifier.weighted(slope * shares, offset)

    def shift(self, test_log_odds: Array, share: float) -> float:
        """A shift of the keys moves all scores, so the test bags' mean probability has a say too.

        It minimises (mean probability − share)² / its variance + (shift − Bayes')² / reach². The
        reach is short at the training share, which nobody may have checked, and grows from there.
        """
        by_bayes = super().shift(test_log_odds, share)
        if len(test_log_odds) == 0:
            return by_bayes
        variance = share * (1 - share) / len(test_log_odds) + _SHARE_DOUBT**2
        steps = np.linspace(-3, 3, 601)
        shifts = by_bayes + steps * (_LEAST_REACH + _REACH_GROWTH * abs(by_bayes))
        means = np.array([expit(test_log_odds + shift).mean() for shift in shifts])
        return float(shifts[np.argmin((means - share) ** 2 / variance + steps**2)])


class _Fold:
    def __init__(
        self, train: Bags, is_positive: Array, held: Array, refit: Refit, sizes: tuple[int, ...]
    ) -> None:
        space = refit.space(train, is_positive)
        self._refit, self._space, self._held = refit, space, held
        self._learner = BlendedLearner(space.transform(train), is_positive, *sizes)
        _, _, self._fit = self._learner.start(refit.start, refit.n_concepts)

    def scorers(self, bags: Bags) -> Array:
        """(held-out bags, 2) by the sub-concepts' model alone, and by the single-instance one."""
        held = self._space.transform(bags[self._held])
        scores = self._learner.model(self._fit).scores(held.instances)
        scored = ScoredBags(held, np.empty(0), scores, self._learner.map)
        return np.column_stack([top_instance(scored), pooled_evidence(scored)])

    def margins(self, bags: Bags, single_share: float) -> Array:
        """(held-out bags, views)"""
        learner, fit, refit = self._learner, self._fit, self._refit
        held = self._space.transform(bags[self._held])
        learner.share_with_single(single_share)
        train, gamma = learner.bags, refit.gamma / learner.scale
        keys = train.bag_argmax(learner.rough_scores(fit).positiveness)[learner.is_positive]
        prototypes = train.instances[subsample(keys, MAX_DEFAULT_PROTOTYPES, learner.seed)]
        ours, theirs = (embed(each, prototypes, gamma) for each in (train, held))
        classifier, _ = fit_classifier(
            refit.views, learner, fit, ours, second_best(ours), np.ones(len(train)), refit.C
        )
        return classifier.contributions(held, theirs, learner.model(fit))


def view_shares(names: tuple[str, ...], separations: Array, single_share: float) -> Array:
    """A softmax of the held-out separations, with a lead for the chosen scorer's own views.

    These lose least under a shift, which folds of training bags cannot show.
    """
    leads = {
        TOP_INSTANCE: 1 - single_share,
        POOLED_EVIDENCE: single_share,
        MEAN_EVIDENCE: single_share,
    }
    return softmax(_SHARPNESS * (separations + [_LEAD * leads.get(name, 0) for name in names]))


def logistic_fit(margins: Array, truth: Array, weights: Array) -> tuple[float, float]:
    """Slope and intercept of a penalised logistic regression, with a slope above 0.

    The slope shrinks by 1 − 2/G, for the likelihood ratio statistic G, since the best of several
    views shows some slope on noise too.
    """
    signs = 2.0 * truth - 1

    def loss(line: Array) -> float:
        fit = weights @ np.logaddexp(0, -signs * (line[0] * margins + line[1]))
        return float(fit + 0.1 * (line @ line))

    def with_slope(slope: float) -> tuple[float, float]:
        best = minimize_scalar(lambda offset: loss(np.array([slope, offset])))
        return float(best.fun), float(best.x)

    free = minimize(loss, [1.0, 0.0], bounds=[(0, None), (None, None)])
    ratio = 2 * (with_slope(0)[0] - free.fun)
    slope = max(0.05, float(free.x[0] * (1 - 2 / max(ratio, 2))))
    return slope, with_slope(slope)[1]


def _separation(truth: Array, margins: Array, most: float = 0.99) -> Array:
    """Each column's AUC as a normal quantile, so that 0.99 is as far from 0.95 as 0.75 from 0.5."""
    return ndtri(np.clip([roc_auc_score(truth, column) for column in margins.T], 0.01, most))


def _sample(train: Bags, is_positive: Array, seed: int) -> Array:
    """As many bags as are quick to refit, or as it takes to have enough of the rarer class."""
    quick = min(_MAX_BAGS, _MAX_INSTANCES / train.sizes.mean())
    enough = _ENOUGH_BAGS / min(is_positive.mean(), 1 - is_positive.mean())
    return subsample(np.arange(len(train)), int(max(quick, enough)), seed)


def _independence(groups: Array | None, is_positive: Array) -> Array:
    """A weight for each bag. The bags of a group that has one label count once together."""
    if groups is None:
        return np.ones(len(is_positive))
    _, units, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    is_pure = np.bincount(units, is_positive) % sizes == 0
    return np.where(is_pure, 1 / sizes, 1.0)[units]
