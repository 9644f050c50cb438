import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from milviz.analysis.metrics import Bootstrap, measure


def paired(is_right, units=None):
    """A bootstrap of methods that are right on the marked bags."""
    n = is_right.shape[1]
    truth = np.arange(n) % 2 == 1
    calls = np.where(is_right, truth, ~truth)
    return Bootstrap(truth, calls * 1.0, calls, np.arange(n) if units is None else units)


@pytest.mark.parametrize("seed", range(5))
def test_counted_bags_measure_as_repeated_bags_do_in_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, scores = rng.random(40) < 0.3, rng.integers(0, 6, 40) / 5  # with many ties
    counts = rng.integers(0, 4, (3, 40))
    for row, figures in zip(counts, measure(truth, scores, scores > 0.5, counts), strict=True):
        y, s = np.repeat(truth, row), np.repeat(scores, row)
        expected = accuracy_score(y, s > 0.5), balanced_accuracy_score(y, s > 0.5)
        assert figures == pytest.approx([*expected, roc_auc_score(y, s)])


def test_interval_matches_the_normal_formula_on_many_bags():
    interval = paired(np.arange(1000)[None] < 800).estimate(0, "accuracy")
    half = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert (interval.low, interval.high) == pytest.approx((0.8 - half, 0.8 + half), abs=0.004)


def test_a_perfect_score_on_few_bags_is_not_certain():
    interval = paired(np.ones((1, 20), bool)).estimate(0, "accuracy")
    assert interval.value == interval.high == 1
    assert 0.75 < interval.low < 0.9  # Clopper and Pearson's is 0.83


@pytest.mark.parametrize(("n_mended", "sign"), [(0, 0), (4, 0), (8, 1)])
def test_a_gain_is_clear_where_the_exact_sign_test_finds_it(n_mended, sign):
    bags = np.arange(100)
    bootstrap = paired(np.array([bags < 60, bags < 60 + n_mended]))
    assert bootstrap.difference(1, 0, "accuracy").sign == sign
    assert bootstrap.difference(0, 1, "accuracy").sign == -sign


def test_equal_methods_seldom_differ_clearly():
    rng = np.random.default_rng(0)
    bootstrap = paired(rng.random((400, 40)) < 0.8)
    signs = [bootstrap.difference(i, i + 1, "accuracy").sign for i in range(0, 400, 2)]
    assert np.count_nonzero(signs) <= 14  # 5% of 200, and chance


def test_a_gain_within_one_group_is_not_clear():
    bags = np.arange(200)
    is_right = np.array([bags < 100, bags < 120])
    assert paired(is_right).difference(1, 0, "accuracy").sign == 1
    assert paired(is_right, bags // 20).difference(1, 0, "accuracy").sign == 0
