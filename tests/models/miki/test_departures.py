"""Self-training, the blend and the calibration, on cases that are worked by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit, logit

from milviz import MIKI, Bags
from milviz.data.features import FeatureSpace
from milviz.models.log_odds import logistic_fit
from milviz.models.miki import views
from milviz.models.miki.blended_learner import BlendedLearner
from milviz.models.miki.instance_model import Scores, SingleInstance, positiveness
from milviz.models.miki.kernel_machine import KernelMap
from milviz.models.miki.negative_distance import NegativeDistance
from milviz.models.miki.rounds import tops_first
from milviz.models.miki.self_training import taught_by_test
from tests.toys import easy_bags


def sized(*sizes):
    return Bags.from_arrays([np.zeros((size, 1)) for size in sizes])


def taught(test_tops, share, training_keys=(1, 0, 0, 0)):
    """Test bags of four instances, the top one last; "·" is not learnt from."""
    rows = [[0.9] * 4, [0.0] * 4, *([top - 0.2, top - 0.3, top - 0.1, top] for top in test_tops)]
    values, bags = np.concatenate(rows), sized(*map(len, rows))
    scores = Scores(values, np.full(len(values), 2))
    learner = SimpleNamespace(
        bags=bags, is_positive=np.array([True, False]), n_train=8, held_out=lambda _: scores
    )
    fit = SimpleNamespace(labels=np.pad(training_keys, (0, len(values) - 4)))
    labels, weights = taught_by_test(learner, fit, share)
    marks = np.where(weights == 1, labels.astype(str), "·")
    return " ".join("".join(bag) for bag in marks.reshape(-1, 4))


def test_self_training_takes_keys_and_as_much_background_as_training_bags_have():
    tops = [0.8, -0.5, 0.6, -0.7, 0.4, -0.1]
    assert taught(tops, 0.5) == "0002 000· 0002 000· 000· 000·"  # ⌊0.8 · 3⌋ keys
    assert taught(tops, 0.35, (1, 1, 1, 0)) == "·0·2 ·0·· ·0·· ·0·· ·0·· ·0··"


@pytest.mark.parametrize(("share", "n_keys"), [(0.1, 4), (0.25, 15), (0.5, 40), (0.9, 72)])
def test_self_training_trusts_fewer_top_bags_where_positives_are_rare(share, n_keys):
    assert taught(np.linspace(0.5, 1, 101), share).count("2") == n_keys


def test_self_training_learns_a_kind_of_key_that_training_hardly_has():
    def bags(seed, n_new):
        made = np.random.default_rng(seed).normal(size=(60, 5, 4))
        made[:n_new, 0, 0] += 6
        made[n_new:30, 0, 1] += 6
        return list(made)

    def new_keys(**settings):
        miki = MIKI(weigh_instances=False, **settings)
        miki.fit(bags(0, 2), np.arange(60) < 30, test_bags=bags(1, 28))
        return np.mean([scores[0] for scores in miki.positiveness(bags(2, 28)[:28])])

    assert new_keys() > new_keys(self_training=False) + 0.1


def test_positive_bags_come_first_and_every_top_before_any_second():
    scores, in_positive = np.array([0.1, 0.2, 0.9, 0.8, 1.0, 0.0]), np.arange(6) < 4
    assert tops_first(sized(2, 2, 2), scores, in_positive).tolist() == [2, 1, 3, 0, 4, 5]


def test_positiveness_mixes_in_the_single_instance_margin():
    margins = np.random.default_rng(0).normal(size=(9, 4))
    found = Scores.of(margins, SingleInstance(threshold=0.2, spread=0.5, typical=-0.1, share=0.25))
    mixed = 0.75 * positiveness(margins[:, :3]) + 0.25 * np.tanh((margins[:, 3] - 0.2) / 0.5)
    np.testing.assert_allclose(found.positiveness, mixed)
    np.testing.assert_allclose(found.evidence, margins[:, 3] + 0.1)


@pytest.mark.parametrize("n_features", [3, 200])
def test_the_kept_model_gives_the_scores_that_were_learnt(n_features):
    bags, y = easy_bags(0, n_features=n_features)
    learner = BlendedLearner(Bags.from_arrays(bags), y == 1, max_landmarks=100, seed=0)
    learner.single = replace(learner.single, share=0.5)
    fit = learner.start("auto", 3)[2]
    exact, rough = learner.exact_scores(fit), learner.rough_scores(fit)
    np.testing.assert_allclose(exact.positiveness, rough.positiveness, atol=1e-4)
    np.testing.assert_allclose(exact.evidence, rough.evidence, atol=1e-4)


def test_an_instance_of_negative_evidence_counts_in_no_view_of_the_whole_bag():
    bags = Bags.from_arrays([[[0.0], [1], [9], [0]], [[0.0], [1], [0]]])
    evidence = np.array([0.2, 0.6, -1.5, -0.1, 0.2, 0.6, -0.1])
    kernel_map = KernelMap(np.array([[0.0], [1], [9]]), 1.0)
    scored = views.ScoredBags(bags, None, Scores(None, None, evidence), kernel_map)
    np.testing.assert_allclose(views.pooled_evidence(scored), [0.8 / 2, 0.8 / 3**0.5])
    np.testing.assert_allclose(views.mean_evidence(scored), [0.8 / 4, 0.8 / 3])
    np.testing.assert_allclose(*views.whole_bag(scored), atol=1e-3)


def test_the_log_odds_are_the_sum_of_the_views():
    (train, y), (test, _) = easy_bags(0), easy_bags(1, n_bags=6)
    miki = MIKI(use_whole_bag=False).fit(train, y, test_bags=test)
    classifier = miki.classifier_
    by_prototypes, by_top = classifier.views
    machine, expected = by_prototypes.machine, []
    for row, bag in zip(miki.embedding_[30:], test, strict=True):
        row = np.minimum(row, classifier.ceilings)
        scores = miki.instance_model_.scores(miki.space_.transform_rows(bag)).positiveness
        pairs = zip(machine.landmarks, machine.coef[:, 0], strict=True)
        value = sum(
            coef * np.exp(-machine.gamma * sum((row - other) ** 2)) for other, coef in pairs
        )
        first = by_prototypes.weight * (value - by_prototypes.threshold)
        expected.append(
            first + by_top.weight * (max(scores) - by_top.threshold) + classifier.offset
        )
    np.testing.assert_allclose(miki.decision_function(test), expected, atol=1e-6)


def test_the_blend_follows_what_tells_the_classes_apart():
    def fitted(n_keys, distance):
        bags = np.random.default_rng(0).normal(size=(120, 12, 8))
        bags[:60, :n_keys, 0] += distance
        miki = MIKI().fit(list(bags), np.arange(120) < 60)
        spreads = miki._contributions(list(bags)).std(axis=0)
        return spreads[:2].sum() / spreads.sum(), miki.instance_model_.single.share

    (rare, rare_share), (faint, faint_share) = fitted(1, 7), fitted(12, 0.4)
    assert rare > 0.6 and rare_share == 0
    assert faint < 0.4 and faint_share > 0.5


def test_calibration_finds_a_known_line_and_none_in_noise():
    rng = np.random.default_rng(0)
    margins, draws, weights = rng.normal(size=5000), rng.random(5000), np.ones(5000)
    line = logistic_fit(margins, draws < expit(2 * margins - 1), weights)
    assert line == pytest.approx((2, -1), abs=0.15)
    assert logistic_fit(margins, draws < 0.2, weights) == pytest.approx((0.05, logit(0.2)), abs=0.1)


def test_a_group_is_measured_against_the_other_groups():
    rows = [[[0.0]], [[0.1]], [[5.0]], [[6.0]], [[7.0]], [[0.2]]]
    bags = replace(Bags.from_arrays(rows), groups=np.array(list("aabcda"), dtype=object))
    model = NegativeDistance.fit(bags, np.arange(6) < 5, seed=0)
    found = model.from_other_groups(bags) * model.spread + model.mean
    np.testing.assert_allclose(found[[0, 1, 5]], [6, 5.9, 5.8])


def test_values_far_outside_training_are_cut_back_and_noted():
    train, y = easy_bags(0)
    space = FeatureSpace.fit(Bags.from_arrays(train), y).bounded(Bags.from_arrays(train))
    largest = np.abs(space.transform(train).instances).max()
    assert space.transform([[[1e9, 0, 0]]]).instances[0, 0] == pytest.approx(2 * largest)
    test = easy_bags(1, n_bags=20)[0]
    assert "cut back" not in " ".join(MIKI().fit(train, y, test_bags=test).notes_)
    test[-1][0, 0] = -1e9
    assert "in 1 test instance." in " ".join(MIKI().fit(train, y, test_bags=test).notes_)
