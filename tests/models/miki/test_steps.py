"""Each step against its formula, written as plain loops."""

import numpy as np
import pytest

from milviz import MIKI, Bags
from milviz._utils import arrays
from milviz._utils.folds import spread_over_folds
from milviz.models.miki.embedding import embed
from milviz.models.miki.instance_model import positiveness, probabilities
from milviz.models.miki.kernel_machine import (
    FoldedRidge,
    HingeMachine,
    KernelMap,
)
from milviz.models.miki.negative_distance import NegativeDistance
from milviz.models.miki.weights import Weigher
from tests.toys import easy_bags


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_positiveness(rng):
    margins = rng.normal(size=(20, 4))
    expected = [max(p[k] - p[0] for k in (1, 2, 3)) for p in probabilities(margins)]
    np.testing.assert_allclose(positiveness(margins), expected)


def test_embedding_also_when_bags_span_blocks(rng, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 12)
    bags, prototypes = [rng.normal(size=(n, 2)) for n in (1, 9, 2, 5)], rng.normal(size=(4, 2))
    expected = [
        [max(np.exp(-0.7 * ((x - d) ** 2).sum()) for x in bag) for d in prototypes] for bag in bags
    ]
    np.testing.assert_allclose(embed(Bags.from_arrays(bags), prototypes, 0.7), expected)


def test_held_out_margins_equal_kernel_ridge_refitted_without_the_fold(rng):
    rows, targets = rng.normal(size=(30, 3)), rng.normal(size=(30, 2))
    weights, folds = rng.uniform(0.2, 3, 30), np.arange(30) % 3
    kernel = np.array([[np.exp(-0.4 * ((a - b) ** 2).sum()) for b in rows] for a in rows])

    def refit(kept):
        system = kernel[np.ix_(kept, kept)] + np.diag(0.5 / weights[kept])
        return kernel[:, kept] @ np.linalg.solve(system, targets[kept])

    kernel_map = KernelMap(rows, 0.4)
    coef, held_out = FoldedRidge(kernel_map.features(rows), weights, folds, 0.5).fit(targets)
    np.testing.assert_allclose(kernel_map.as_sum(coef)(rows), refit(np.arange(30)), atol=1e-4)
    for fold in range(3):
        expected = refit(np.flatnonzero(folds != fold))[folds == fold]
        np.testing.assert_allclose(held_out[folds == fold], expected, atol=1e-4)


def test_weights_move_the_published_learner(rng):
    rows = rng.normal(size=(60, 1))
    features, targets = KernelMap(rows, 0.1).features(rows, 1.0), rng.choice([-1, 1], (60, 1))
    for favoured in (-1, 1):
        weights = np.where(targets[:, 0] == favoured, 5, 0.05)
        assert (np.sign(HingeMachine(features, weights, 10).fit(targets)[1]) == favoured).all()


def test_negative_distance_leaves_out_an_instances_own_bag(rng):
    bags = Bags.from_arrays([rng.normal(size=(4, 2)) for _ in range(6)])
    is_negative = np.arange(6) < 4
    raw = np.array(
        [
            np.mean(sorted(np.linalg.norm(x - z) for j in range(4) if j != i for z in bags[j])[:3])
            for i in range(6)
            for x in bags[i]
        ]
    )
    found = NegativeDistance.fit(bags, is_negative, 0).of(bags.instances)
    np.testing.assert_allclose(found, (raw - raw[:16].mean()) / raw[:16].std())


def test_folds_keep_groups_whole(rng):
    groups = rng.integers(0, 12, 60)
    folds = spread_over_folds(rng.integers(0, 2, 60), groups, 4, seed=0)
    assert len(set(folds)) == 4
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))


@pytest.mark.parametrize("most", [None, 1.0, 2.5])
def test_final_weights_keep_each_class_share_under_clipping(rng, most):
    product, is_positive = rng.lognormal(0, 2, 50), np.arange(50) < 15
    weights = Weigher(0, 0, tempers=True).bag_weights(product, is_positive, most, None)
    np.testing.assert_allclose([weights[:15].mean(), weights[15:].mean()], 1)
    assert weights.max() <= (most or np.inf) + 1e-12


@pytest.mark.parametrize("published", [False, True])
def test_the_fitted_parts_agree_with_each_other(published):
    (train, y), (test, _) = easy_bags(0), easy_bags(1, n_bags=20)
    miki = MIKI(published=published, expected_positive_share=0.5).fit(train, y, test_bags=test)
    last, origins = miki.rounds_[-1], miki.prototype_origins_
    np.testing.assert_allclose(
        last.scores, np.concatenate(miki.positiveness(train + test)), 0, 1e-9
    )
    assert (len(miki.rounds_), (~origins.is_test).sum(), origins.is_test.sum()) == (3, 15, 10)
    for j, prototype in enumerate(miki.prototypes_):
        bag = (test if origins.is_test[j] else train)[origins.bags[j]]
        np.testing.assert_array_equal(prototype, bag[origins.places[j]])
    for state in miki.rounds_:
        assert (state.labels.reshape(30, 5).any(axis=1) == y).all()
    product = miki.density_ratios_ * last.instance_weights.reshape(30, 5).max(axis=1)
    for part in [y >= 0] if published else [y == 0, y == 1]:
        np.testing.assert_allclose(miki.bag_weights_[part], product[part] / product[part].mean())
    if published:
        for side in np.split(np.arange(250), [150]):
            chosen = np.isin(side, origins.rows)
            assert last.scores[side[chosen]].min() >= last.scores[side[~chosen]].max()
