"""Known ground truth. benchmarks/miki_accuracy.py measures the same on more seeds."""

from functools import partial

import numpy as np
import pytest

from benchmarks import miki_accuracy
from benchmarks.speed_data import gaussian_split
from milviz import MIKI


@pytest.mark.parametrize(("share", "gain"), [(0.5, 0.10), (None, 0.05)])
def test_shifted_digit_bags(share, gain):
    adaptation = partial(miki_accuracy.adaptation, share=share)
    results = miki_accuracy.means(miki_accuracy.digit_splits(8), adaptation)
    assert results["accuracy"] >= 0.85
    assert results["accuracy"] - results["without test bags"] >= gain
    assert results["pooled AUC"] >= 0.93
    assert results["weight ratio"] >= 3


def test_no_harm_without_a_shift():
    splits = miki_accuracy.digit_splits(3, strength=0)
    results = miki_accuracy.means(splits, miki_accuracy.adaptation)
    assert results["accuracy"] >= results["without test bags"] - 0.02


@pytest.mark.slow
def test_real_text(real_data):
    results = miki_accuracy.means(miki_accuracy.text_splits(3), miki_accuracy.adaptation)
    assert results["accuracy"] >= 0.85
    assert results["pooled AUC"] >= 0.95


@pytest.mark.slow
def test_low_rank_features_are_announced_and_as_accurate_as_exact_ones():
    """On the speed benchmark's kind of bags.

    Where a task is hard, any change to a fit moves its accuracy by about 0.04, which only the many
    seeds of benchmarks/miki_accuracy.py average out.
    """
    gaps = []
    for seed in range(4):
        train, test = gaussian_split(600, bag_size=10, seed=seed)
        _, fresh = gaussian_split(5000, bag_size=10, seed=seed + 50)
        exact, low = (MIKI(max_landmarks=n).fit(train, test_bags=test) for n in (1200, 500))
        assert "low-rank" in " ".join(low.notes_) and "low-rank" not in " ".join(exact.notes_)
        gaps.append(exact.score(fresh, fresh.labels) - low.score(fresh, fresh.labels))
    assert np.mean(gaps) <= 0.01
