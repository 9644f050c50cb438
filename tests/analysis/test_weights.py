from dataclasses import replace

import numpy as np
import pytest

from milviz.analysis.weights import check_weights
from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run


def fit(shift=None, **settings):
    return Run.fit(Dataset.from_sample("plane"), Setup(shift or Shift(), settings=settings))


@pytest.fixture(scope="module")
def run():
    return fit(n_rounds=1)


@pytest.fixture(scope="module")
def check(run):
    return check_weights(run)


def test_gap_and_effective_size_match_their_formulas(run, check):
    columns = [np.minimum(column, sorted(column)[-2]) for column in run.model.embedding_.T]
    weights = run.model.bag_weights_
    for way, each in ((check.unweighted, None), (check.current, weights)):
        squares = sum((np.average(c[:120], weights=each) - c[120:].mean()) ** 2 for c in columns)
        assert way.gap == pytest.approx(np.sqrt(squares / sum(c.var() for c in columns)))
    assert check.unweighted.effective_size == 120
    assert check.current.effective_size == pytest.approx(sum(weights) ** 2 / sum(weights**2))


def test_weighting_moves_training_towards_test(check):
    assert check.current.gap < 0.7 * check.unweighted.gap
    assert f"closes {1 - check.current.gap / check.unweighted.gap:.0%}" in check.sentence
    before, after, test = check.shares @ check.centres
    assert (before, test) == pytest.approx((0, 1), abs=0.15)
    assert after > 0.3


def test_a_preview_is_what_a_run_of_one_round_then_gives(check):
    assert len(check.remedies) == 4
    for remedy in check.remedies[1:3]:
        applied = check_weights(fit(n_rounds=1, **remedy.settings))
        assert applied.current.effective_size == pytest.approx(remedy.effective_size, rel=1e-3)
        assert applied.current.gap == pytest.approx(remedy.gap, rel=1e-3)
        assert applied.remedies[0].name == "No remedy"
        assert applied.remedies[0].gap == pytest.approx(check.current.gap, rel=1e-3)


def test_bags_with_a_new_kind_of_key_have_no_support():
    run = fit(Shift(train_mix=(50, 50, 0, 0), test_mix=(50, 0, 50, 0)))
    kinds = run.split.test_concepts[check_weights(run).unsupported]
    assert len(kinds) >= 15 and np.mean(kinds == 2) > 0.8


def test_no_shift_leaves_little_to_correct():
    check = check_weights(fit(Shift(strength=0)))
    assert "differ little" in check.sentence and len(check.unsupported) <= 6


def test_weights_that_are_off_are_said_to_do_nothing():
    check = check_weights(fit(weigh_bags=False, n_rounds=1))
    assert check.sentence.startswith("Every bag weight is 1") and check.remedies == ()


def test_test_labels_are_not_read(run, check):
    blind = replace(run, split=replace(run.split, test=run.split.test.without_labels()))
    assert check_weights(blind).remedies == check.remedies
