"""MIKI's five steps, in their order. Each fills some of the estimator's fitted attributes."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array, to_dense
from milviz._utils.folds import seed_of, spread_over_folds
from milviz._utils.latest import Latest
from milviz._utils.progress import Progress, part_of
from milviz.models import contrast
from milviz.models.miki import large_bags, marking, share
from milviz.models.miki.calibration import Calibration
from milviz.models.miki.classifier import fit_classifier
from milviz.models.miki.embedding import embed
from milviz.models.miki.learners import Fit, InstanceLearner
from milviz.models.miki.negative_distance import distance_to_negatives
from milviz.models.miki.prototypes import MAX_DEFAULT_PROTOTYPES, PrototypeOrigins, prototype_rows
from milviz.models.miki.rounds import Round, renumbered
from milviz.models.miki.self_training import far_keys, taught_by_test, with_answers
from milviz.models.miki.sides import Sides
from milviz.models.miki.weights import Weigher, normalised

_GOOD_CONTRAST, _CONTRAST_LEAD = 0.85, 0.1  # in AUC


class Steps:
    """``miki`` has the settings and the feature space. Rows and bags here are the listed ones."""

    def __init__(self, miki: Any, sides: Sides) -> None:
        self.miki, self.sides, self.parts = miki, sides, miki._parts
        self.seed, self.adapts = seed_of(miki.random_state), len(sides.whole) > 1
        self.weigher = Weigher(miki.relative, self.seed, self.parts.tempers)

    def take(self, given_weights: Array | None, progress: Progress, latest: Latest) -> None:
        """``latest`` may be from a fit that differs only in what adapts. It then spares step A."""
        self.latest = latest
        quick = part_of(progress, 0, 0.5 if self.sides.size else 0.95)
        first = self.a_instance_model(part_of(quick, 0, 0.5))
        self.b_prototypes(first, part_of(quick, 0.5, 0.8))
        quick(0.8, "C. Embedding the bags")
        self.c_embedding()
        quick(0.9, "D. Bag weights")
        self.d_bag_weights(given_weights)
        self.wide_rounds = self.sides.widened(
            self.rounds, self.models, self.miki.space_, part_of(progress, 0.5, 0.95)
        )
        progress(0.95, "E. Classifier")
        self.e_classifier()

    def a_instance_model(self, progress: Progress) -> Fit:
        """Learn which instances are keys, and of which sub-concept, from the training bags."""
        miki, latest = self.miki, self.latest.of
        progress(0.05, "A. Kernel features of the instances")
        found = self._contrast() if self.parts.contrasts else None
        train, is_positive = self.sides.listed[0], self.sides.is_positive
        n_landmarks, n_references = large_bags.budget(self.sides.size, miki.max_landmarks)
        given = self.sides.scaled(miki.space_), is_positive, n_landmarks, self.seed, n_references
        told = self.sides.told.at(self.sides.rows, self.sides.positions)

        def start(spans_test: bool) -> tuple[Any, ...]:
            learner = self.parts.learner(*given, found, spans_test, told)
            progress(0.3, "A. Instance model, and the choice of its start")
            name, aucs, fit = learner.start(miki.start, miki.n_concepts)
            if told.at(slice(learner.n_train, None), slice(len(train), None)):
                is_training = np.arange(len(fit.labels)) < learner.n_train
                fit = _answered(learner, fit, fit.labels, is_training * 1.0)
            return learner, name, aucs, fit

        def first_look() -> tuple[Any, list[int]]:
            learner, *_, fit = latest("start", (True, True), lambda: start(True))
            return share.first_balance(learner, fit), far_keys(learner)

        miki.balance_, self.far = latest("look", (), first_look) if self.adapts else (None, [])
        self.knows_share = self.adapts and (miki.expected_positive_share or miki.balance_.can_tell)
        may_teach = self.parts.self_trains and miki.self_training
        self.teaches = may_teach and (self.knows_share or bool(self.far))
        spans_test = bool(self.knows_share or self.teaches)  # else training's own does no harm
        started = latest("start", (self.adapts, spans_test), lambda: start(spans_test))
        self.learner, miki.start_, miki.start_scores_, fit = started
        calibrate = partial(Calibration, miki, train, self.learner, part_of(progress, 0.6, 1))
        inputs = miki.start_, self.learner.map.rank, self.sides.size, found
        self.calibration = latest("calibration", inputs, calibrate)
        self.calibration.blend(self.learner)
        return fit

    def b_prototypes(self, fit: Fit, progress: Progress) -> None:
        """In rounds: take each side's likeliest keys, reweight the instances, and refit step A."""
        miki, learner, n_train = self.miki, self.learner, self.learner.n_train
        rounds, fits, weights = [], list[Fit](), np.ones(n_train)
        for number in range(1, miki.n_rounds + 1):
            progress(
                (number - 1) / miki.n_rounds, f"B. Prototypes, round {number} of {miki.n_rounds}"
            )
            is_last = number == miki.n_rounds
            if fits:
                fit = self._refitted(fit, weights, is_last)
            is_exact = is_last and learner.bags.groups is not None  # else only rounding differs
            found = learner.exact_scores(fit) if is_exact else learner.rough_scores(fit)
            keys = self._candidates(learner.told.imposed_on(found.positiveness))
            if self.adapts and miki.weigh_instances:
                weights = self.weigher.instance_weights(learner.bags.instances, n_train, keys)
            labels, concepts = fit.classes[fit.labels[:n_train]], fit.classes[found.concepts]
            rounds.append(Round(labels, found.positiveness, concepts, keys, weights))
            fits.append(fit)
        self.rounds, fits = renumbered(rounds, fits)
        self.fit, self.models = fits[-1], list(map(learner.model, fits))
        miki.instance_model_ = self.models[-1]

    def c_embedding(self) -> None:
        """Describe each bag by its similarity to every prototype."""
        miki, both = self.miki, self.learner.bags
        self.prototypes = prototype_rows(
            self.rounds[-1],
            miki.n_train_prototypes or MAX_DEFAULT_PROTOTYPES,
            (miki.n_test_prototypes or MAX_DEFAULT_PROTOTYPES) * miki.use_test_prototypes,
        )
        rows = self.sides.instances(self.prototypes)
        miki.prototypes_ = rows if both.is_sparse else to_dense(rows)
        miki.gamma_ = miki.gamma / self.learner.scale
        self.embedding = embed(both, both.instances[self.prototypes], miki.gamma_)
        miki.embedding_ = self.sides.restored(self.embedding)

    def d_bag_weights(self, given: Array | None) -> None:
        """Weigh each training bag by how test-like it is."""
        miki, sides = self.miki, self.sides
        ratios, factors = np.ones((2, sides.n_train))
        if self.adapts and miki.weigh_bags and given is None:
            ratios = self.weigher.density_ratios(self.embedding, sides.n_train)
            factors = sides.listed[0].bag_max(self.rounds[-1].instance_weights)
        self.weights = self.weigher.bag_weights(
            ratios * factors, sides.is_positive, miki.max_weight, miki.balance_
        )
        if given is not None:
            self.weights = normalised(given[sides.positions[: sides.n_train]], miki.max_weight)
        miki.density_ratios_, miki.instance_factors_, miki.bag_weights_ = map(
            sides.restored, (ratios, factors, self.weights)
        )

    def e_classifier(self) -> None:
        """Fit the classifier, calibrate it, and set its threshold by the test bags' log-odds."""
        miki, sides, parts, calibration = self.miki, self.sides, self.parts, self.calibration
        given = self.learner, self.fit, self.embedding, self.weights
        classifier, held_out = fit_classifier(parts, *given, miki.C)
        own = np.split(self.wide_rounds[-1].scores, [sides.whole[0].n_instances])
        if calibration.folds:  # step E's own held-out margins flatter
            shown = partial(large_bags.deciding, sides.whole[0], sides.size, own[0])
            find = partial(calibration.margins, lambda held: shown(sides.positions[held]))
            best = sides.size and set(large_bags.best_rows(sides.whole[0], own[0]).tolist())
            held_out = self.latest.of("margins", (calibration, best), find)
        miki.classifier_, offset = calibration.applied(classifier, held_out)
        margins = miki._views(sides.whole[1], own[1]).sum(axis=1) if self.adapts else np.zeros(0)
        stated = miki.expected_positive_share
        offset += share.threshold_shift(margins + offset, stated, miki.balance_, sides.is_positive)
        miki.classifier_ = replace(miki.classifier_, offset=offset)
        self.test_log_odds = margins + offset

    def mark_keys(self) -> None:
        """Rescale the scores so that 0 parts keys from the rest. The paper's stay as they are."""
        miki, sides, rounds = self.miki, self.sides, self.wide_rounds
        if not sides.size and self.learner.bags.groups is None:  # step B's scores were rough
            exact = self.learner.exact_scores(self.fit).positiveness
            rounds[-1] = replace(rounds[-1], scores=exact[np.argsort(sides.rows)])
        if self.parts.marks:
            own = np.split(rounds[-1].scores, [sides.whole[0].n_instances])
            log_odds = miki._views(sides.whole[0], own[0]).sum(axis=1)
            is_called = np.append(log_odds, self.test_log_odds) > 0
            known = sides.told.verdicts(*sides.whole)
            is_called = np.where(known, known > 0, is_called)
            labels = np.append(sides.is_positive, is_called[sides.positions[sides.n_train :]])
            held_out = self.learner.held_out(self.fit).positiveness
            miki.key_cut_ = cut = marking.key_cut(self.learner.bags, held_out, labels)
            calls = np.split(is_called, [sides.n_train])
            last = np.concatenate(list(map(marking.marked, sides.whole, own, [cut] * 2, calls)))
            scores = [*(marking.rescaled(each.scores, cut) for each in rounds[:-1]), last]
            rounds = [replace(each, scores=s) for each, s in zip(rounds, scores, strict=True)]
        rounds = [replace(each, scores=sides.told.imposed_on(each.scores)) for each in rounds]
        miki.rounds_, rows = tuple(rounds), sides.rows[self.prototypes]
        concepts, values = self.rounds[-1].concepts[self.prototypes], rounds[-1].scores[rows]
        miki.prototype_origins_ = PrototypeOrigins(
            rows, *sides.places(rows), concepts, values.astype(float)
        )

    def _refitted(self, fit: Fit, weights: Array, is_last: bool) -> Fit:
        """Step A under new weights, with what the test instances teach. It recounts the share."""
        miki, learner = self.miki, self.learner
        labels, taught = np.zeros((2, len(fit.labels) - learner.n_train), int)
        if self.teaches:
            known = miki.positive_share_ if self.knows_share else 0
            labels, taught = taught_by_test(learner, fit, known, self.far)
        labels = np.append(fit.labels[: learner.n_train], labels)
        fit = _answered(learner, fit, labels, np.append(weights, taught))
        if self.teaches:
            later = share.recounted(miki.balance_, learner, fit)
            # A rise would confirm itself, unless it comes from far keys.
            if is_last or self.far or later.share < miki.balance_.share:
                miki.balance_ = later
        return fit

    def _candidates(self, scores: Array) -> Array:
        """One for each positive training bag, and each test bag that is expected to be positive."""
        miki, learner = self.miki, self.learner
        ranked = self.parts.ranking(learner.bags, scores, learner.in_positive)
        n_keys = len(self.sides.whole[1]) * miki.positive_share_ if self.adapts else 0
        ranked = ranked[learner.told.keys[ranked] >= 0]
        ours = ranked[ranked < learner.n_train][
            : miki.n_train_prototypes or learner.is_positive.sum()
        ]
        theirs = ranked[ranked >= learner.n_train][
            : miki.n_test_prototypes or max(1, round(n_keys))
        ]
        return np.union1d(ours, theirs)

    def _contrast(self) -> contrast.KeyDirections | None:
        """Where directions find held-out keys and distance does not. Those keys join the lists."""
        sides, space, train = self.sides, self.miki.space_, self.sides.whole[0]
        if not contrast.suits_contrast(train, sides.is_positive):
            return None
        listed, is_positive = space.transform(sides.listed[0]), sides.is_positive
        distances = distance_to_negatives(listed, ~is_positive, self.seed)
        bar = roc_auc_score(is_positive, listed.bag_max(distances)) + _CONTRAST_LEAD
        if bar > 1:
            return None
        folds = spread_over_folds(is_positive, listed.groups, contrast.N_FOLDS, self.seed)
        order = sides.restored(np.arange(len(listed)))
        listed, is_positive = listed[order], is_positive[order]
        found, values = contrast.fit_contrast(sides.whole, listed, space, is_positive, folds[order])
        if roc_auc_score(is_positive, train.bag_max(values[0])) < max(bar, _GOOD_CONTRAST):
            return None
        best = list(map(large_bags.best_rows, sides.whole, values))
        self.sides = Sides(sides.whole, is_positive, sides.size, best, sides.told)
        return found


def _answered(learner: InstanceLearner, fit: Fit, labels: Array, weights: Array) -> Fit:
    """Step A once more, from these labels and weights of all rows, and from the user's answers."""
    if learner.told:
        labels, weights = with_answers(learner, fit, labels, weights)
    return learner.fit(learner.machine(weights), fit.classes[labels])
