"""The whole published algorithm, against steps A to E written as plain loops."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.svm import SVC

from milviz import MIKI, ULSIF, Bags
from milviz.data.order import arranged
from milviz.models.miki import kernel_machine, notes
from tests.toys import easy_bags

K, SIZE, N_ROUNDS = 2, 4, 2


def bags_of(seed, mix):
    """24 bags, of which the first 12 hold a key: of one kind in the first ``mix``."""
    bags = np.random.default_rng(seed).normal(size=(24, SIZE, 2))
    for i in range(12):
        bags[i, 0] += (4, 0) if i < mix else (0, 4)
    return list(bags)


def kernel(rows, others, gamma):
    return np.array([[np.exp(-gamma * sum((a - b) ** 2)) for b in others] for a in rows])


def scale_of(rows):
    return np.mean([sum((a - b) ** 2) for a in rows for b in rows])


def ratio(train, test):
    """uLSIF has an oracle of its own, in test_density_ratio.py."""
    rng = np.random.default_rng(0)
    model = ULSIF(widths=(0.15, 0.25, 0.4, 0.7, 1.2, 2.5), standardize=False, random_state=0)
    weights = model.fit(*(s[rng.permutation(len(s))] for s in (train, test))).predict(train)
    weights = np.maximum(weights / weights.mean(), 0.05)
    return weights / weights.mean()


def step_a(gram, labels, weights, y):
    """The last labels that were learnt, and the positiveness of all rows."""
    n = len(labels)
    for step in range(6):
        classes = sorted(set(labels))
        svms = [
            SVC(C=10, kernel="precomputed").fit(gram[:n], labels == k, weights) for k in classes
        ]
        chances = np.exp(2 * np.array([svm.decision_function(gram) for svm in svms]).T)
        chances = [row / sum(row) for row in chances]
        scores = np.array([max(row[1:]) - row[0] for row in chances])
        new = labels.copy()
        for bag in np.flatnonzero(y):
            rows = range(bag * SIZE, (bag + 1) * SIZE)
            for row in rows:
                new[row] = classes[np.argmax(chances[row])]
            if not any(new[row] for row in rows):
                top = max(rows, key=lambda row: scores[row])
                new[top] = classes[1 + np.argmax(chances[top][1:])]
        if step == 5 or (new == labels).all():
            return labels, scores
        labels = new


def published_miki(train, y, test):
    rows, n = np.vstack(train + test), len(train) * SIZE
    scale = scale_of(rows[:n])
    gram = kernel(rows, rows[:n], 2 / scale)
    labels, weights, in_positive = np.zeros(n, dtype=int), np.ones(n), np.repeat(y == 1, SIZE)
    means = KMeans(K, n_init=3, max_iter=50, random_state=0)
    labels[in_positive] = 1 + means.fit_predict(rows[:n][in_positive])
    for _ in range(N_ROUNDS):  # B
        labels, scores = step_a(gram, labels, weights, y)
        ranked = sorted(range(len(rows)), key=lambda row: -scores[row])
        keys = sorted([r for r in ranked if r < n][:12] + [r for r in ranked if r >= n][:12])
        weights = np.empty(n)
        for group in (keys, [row for row in range(len(rows)) if row not in keys]):
            ours, theirs = [r for r in group if r < n], [r for r in group if r >= n]
            weights[ours] = ratio(rows[ours], rows[theirs])
    embedded = [kernel(bag, rows[keys], 3 / scale).max(axis=0) for bag in train + test]  # C
    ours, theirs = np.split(np.array(embedded), [len(train)])
    bag_weights = ratio(ours, theirs) * [max(part) for part in weights.reshape(-1, SIZE)]  # D
    bag_weights /= bag_weights.mean()
    gamma = 0.7 / scale_of(ours)  # E: the 1 added to the kernel is the intercept
    system = kernel(ours, ours, gamma) + 1 + np.diag(1 / (4 * bag_weights))
    margins = (kernel(theirs, ours, gamma) + 1) @ np.linalg.solve(system, 2 * y - 1)
    return labels, scores, keys, bag_weights, margins


@pytest.mark.parametrize("seed", [6, 10])  # where no support vectors tie for the last candidate
def test_published_miki_is_the_papers_five_steps(seed):
    train, test, y = bags_of(seed, mix=9), bags_of(seed + 1, mix=3), np.repeat([1, 0], 12)
    ours, theirs = (arranged(Bags.from_arrays(side)) for side in (train, test))  # seeds go by order
    train, test, y = list(ours.bags), list(theirs.bags), y[ours.positions]
    labels, scores, keys, bag_weights, margins = published_miki(train, y, test)
    miki = MIKI(
        published=True, n_concepts=K, n_rounds=N_ROUNDS, scaling="none", expected_positive_share=0.5
    )
    last = miki.fit(train, y, test_bags=test).rounds_[-1]
    np.testing.assert_array_equal(last.labels, labels)
    np.testing.assert_allclose(last.scores, scores, atol=0.01)
    assert sorted(miki.prototype_origins_.rows) == keys
    np.testing.assert_allclose(miki.bag_weights_, bag_weights, atol=1e-6)
    log_odds = miki.decision_function(test)
    slope, offset = np.polyfit(margins, log_odds, 1)  # the calibration
    assert slope > 0
    np.testing.assert_allclose((log_odds - offset) / slope, margins, atol=1e-3)


def test_the_change_of_loss_on_many_rows_is_noted(monkeypatch):
    train, y = easy_bags(0)
    assert "hinge" not in " ".join(MIKI(published=True).fit(train, y).notes_)
    for module in (kernel_machine, notes):
        monkeypatch.setattr(module, "MAX_HINGE_ROWS", 100)
    miki = MIKI(published=True).fit(train, y)
    assert "squared hinge loss" in " ".join(miki.notes_) and miki.score(train, y) == 1
