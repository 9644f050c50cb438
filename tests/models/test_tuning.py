import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from milviz._utils.folds import bag_folds
from milviz.models import tuning


def test_losses_equal_those_of_scikit_learns_svc():
    points = np.random.default_rng(0).normal(size=(40, 3))
    gram, classes = rbf_kernel(points), (points[:, 0] > 0).astype(int)
    folds, costs = bag_folds(classes, None, 3, 0), [0.1, 10, 1e3, 1e4]
    expected = np.zeros(len(costs))
    for fit, held in folds:
        for i, cost in enumerate(costs):
            svm = SVC(C=cost, kernel="precomputed").fit(gram[fit][:, fit], classes[fit])
            margins = (2 * classes[held] - 1) * svm.decision_function(gram[held][:, fit])
            expected[i] += (np.maximum(0, 1 - margins) ** 2).sum()
    assert_allclose(tuning.svm_losses(gram, classes, folds, costs), expected, rtol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_well_separated_classes_have_no_loss_and_shuffled_ones_much(n_classes):
    classes = np.arange(24) % n_classes
    gram, folds = 1.0 * (classes[:, None] == classes), bag_folds(classes, None, 3, 0)
    assert tuning.svm_losses(gram, classes, folds, [100])[0] < 1e-3
    order = np.random.default_rng(0).permutation(24)
    assert tuning.svm_losses(gram[order][:, order], classes, folds, [100])[0] > 12


def test_a_lucky_gamma_loses_to_a_steady_one():
    losses = np.array([[9.0], [1.0], [9.0], [3.0], [2.0], [3.0]])  # two settings of three γ
    assert tuning.Tuner.best(losses, 3) == (4, 0)
