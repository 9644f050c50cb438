"""The share of positive test bags, where the truth is known."""

from pathlib import Path

import numpy as np
import pytest

import milviz
from benchmarks.miki_honesty import noise_bags
from milviz import MIKI
from milviz.analysis.summary import share_sentence
from milviz.data.bags import Bags
from milviz.data.split import Shift
from milviz.models.balance import ADAPTED, NO_SHIFT, Balance, estimate_balance
from milviz.models.miki.share import threshold_shift
from milviz.samples.digits import Digits
from milviz.samples.generator import generate

Y = np.arange(200) < 100


def estimated(seed, share, gap, doubt=NO_SHIFT, units=(200, 200)):
    rng = np.random.default_rng(seed)
    train, test = (rng.normal(size=200) + gap * y for y in (Y, rng.random(200) < share))
    return estimate_balance(train, Y, test, doubt, units)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.85])
def test_without_a_shift_the_estimate_is_right_and_its_range_covers(share):
    found = [estimated(seed, share, gap=4) for seed in range(60)]
    assert np.mean([each.share for each in found]) == pytest.approx(share, abs=0.02)
    assert sum(each.low < share < each.high for each in found) >= 54
    assert all(each.can_tell for each in found)


def test_doubt_and_few_groups_widen_the_range_and_noise_tells_nothing():
    widths = [
        each.high - each.low
        for each in (
            estimated(0, 0.5, 4),
            estimated(0, 0.5, 4, ADAPTED),
            estimated(0, 0.5, 4, ADAPTED, (8, 8)),
        )
    ]
    assert widths == sorted(widths)
    assert not any(estimated(seed, 0.3, gap=0).can_tell for seed in range(20))


def test_the_threshold_moves_only_as_far_as_the_estimate_demands():
    log_odds = np.linspace(-6.95, 2.95, 100)  # 30 are called positive
    cases = {
        (0.25, 0.2, 0.6): 30,
        (0.7, 0.5, 0.9): 50,
        (0.1, 0, 0.2): 20,
        (0.1, 0, 0.4): 30,
        (0.35, 0.2, 0.4): 30,
    }
    for estimate, called in cases.items():
        shift = threshold_shift(log_odds, None, Balance(*estimate, True), Y)
        assert (log_odds + shift > 0).sum() == called
    assert threshold_shift(log_odds, None, Balance(0.7, 0.5, 0.9, False), Y) == 0
    assert threshold_shift(np.zeros(0), 0.1, None, Y) == pytest.approx(np.log(1 / 9))
    assert (log_odds + 9 + threshold_shift(log_odds + 9, 0.1, None, Y) > 0).sum() == 13


@pytest.mark.parametrize("share", [0.1, 0.85])
def test_untold_miki_finds_the_share_and_does_no_harm(share):
    found = []
    for seed in range(3):
        split = generate(Digits(), Shift(seed=seed, test_positive_share=share), 200)
        adapted, plain = (MIKI().fit(split.train, test_bags=t) for t in (split.test, None))
        found.append([adapted.positive_share_, adapted.score(split.test), plain.score(split.test)])
    estimate, accuracy, unadapted = np.mean(found, axis=0)
    assert abs(estimate - share) < 0.15 and accuracy > max(unadapted - 0.02, 0.8)


def test_where_it_cannot_be_told_the_instance_model_is_that_of_training_alone():
    train, test = noise_bags(0, False), noise_bags(1, False)
    run = milviz.fit_run(
        train, test, weigh_instances=False, weigh_bags=False, use_test_prototypes=False
    )
    assert "cannot be told" in " ".join(run.notes) and "cannot be told" in share_sentence(run)
    ours, plain = (m.instance_model_ for m in (run.model, MIKI().fit(train)))
    np.testing.assert_allclose(
        ours.margins(test.instances), plain.margins(test.instances), atol=1e-3
    )


@pytest.mark.parametrize("published", [False, True])
def test_where_it_cannot_be_told_only_the_default_form_flattens_the_weights(published):
    train = noise_bags(0, False)
    miki = MIKI(published=published).fit(train, test_bags=noise_bags(1, False))
    members = train.labels == train.labels[0]
    expected = (miki.density_ratios_ * miki.instance_factors_)[members] ** (
        1 if published else 0.25
    )
    found = miki.bag_weights_[members]
    assert not miki.balance_.can_tell and np.ptp(expected) > 0.01
    np.testing.assert_allclose(found / found.mean(), expected / expected.mean())


@pytest.mark.parametrize("log_odds", [[-3.0], [3.0], [3.0, 4.0]])
def test_a_few_test_bags_keep_their_own_calls(log_odds):
    assert threshold_shift(np.array(log_odds), None, Balance(0.5, 0.1, 0.9, True), Y) == 0


def test_a_stated_share_wins(plane_run):
    run = milviz.fit_run("plane", expected_positive_share=0.1)
    assert run.model.positive_share_ == 0.1 and run.prototypes.is_test.sum() == 12
    assert (run.bag_scores("test") > 0.5).mean() < 0.2 < (plane_run.bag_scores("test") > 0.5).mean()
    assert "uses your 10%" in share_sentence(run) and "In training, 50%" in share_sentence(run)


def test_there_is_a_test_prototype_for_each_bag_of_the_share_that_is_shown():
    folder = Path(__file__).parents[2] / "sample_data"
    train, test = (milviz.read_bags(folder / f"plane_{side}.csv") for side in ("training", "test"))
    run = milviz.fit_run(train, test)
    assert run.prototypes.is_test.sum() == round(run.model.positive_share_ * len(test))


def gaussian_bags(seed, share, key_axis, background=0.0):
    """Keys lie 7 along one of 10 axes. ``background`` moves every instance along the last."""
    rng, labels = np.random.default_rng(seed), np.arange(80) < 80 * share
    rows = rng.normal(size=(80, 8, 10))
    rows[labels, 0, key_axis] += 7
    rows[..., -1] += background
    return Bags.from_arrays(list(rows), labels.astype(int))


def test_keys_of_a_kind_that_training_lacks_are_counted_and_found():
    found = []
    for seed in range(3):
        split = generate(Digits((0, 1, 2, 3)), Shift(seed=seed, train_mix=(80, 20, 0, 0)), 120)
        miki = MIKI().fit(split.train, test_bags=split.test)
        found.append([miki.positive_share_, miki.score(split.test)])
    estimate, accuracy = np.mean(found, axis=0)
    assert estimate == pytest.approx(0.5, abs=0.1) and accuracy > 0.85


def test_a_new_background_is_far_too_but_is_not_taken_for_keys():
    test = gaussian_bags(1, 0.2, key_axis=0, background=4)
    miki = MIKI().fit(gaussian_bags(0, 0.5, key_axis=0), test_bags=test)
    assert miki.positive_share_ < 0.35 and miki.score(test) > 0.85


def test_far_keys_teach_where_the_share_cannot_be_told():
    train, test = gaussian_bags(0, 0.5, key_axis=0), gaussian_bags(1, 0.5, key_axis=1)
    labels = np.array(train.labels)
    labels[-22:] = 1  # positive bags that show no key
    taught, untaught = (
        MIKI(self_training=teaches).fit(train, labels, test_bags=test) for teaches in (True, False)
    )
    assert not taught.balance_.can_tell
    found = [np.mean([s[0] > 0 for s in m.positiveness(test)[:40]]) for m in (taught, untaught)]
    assert found[0] > 0.9 and found[1] < 0.6
