import numpy as np
import pytest
from sklearn import metrics as oracle

from milviz.analysis.targets import UNSEEN, target_for
from milviz.data.bags import Bags

THREE = target_for(["a", "b", "c"])


def drawn(seed, n_bags=60):
    """Uneven classes, and scores with many ties that lean a little to the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n_bags, p=[0.5, 0.3, 0.2])
    scores = rng.integers(1, 5, (n_bags, 3)) + np.eye(3)[truth]
    return truth, scores / scores.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_of_several_classes_are_those_of_scikit_learn(seed):
    truth, scores = drawn(seed)
    counts = np.random.default_rng(seed).integers(0, 4, (2, len(truth)))
    for row, figures in zip(counts, THREE.measure(truth, scores, 0.5, counts), strict=True):
        y, s = np.repeat(truth, row), np.repeat(scores, row, axis=0)
        expected = [
            oracle.accuracy_score(y, s.argmax(axis=1)),
            oracle.balanced_accuracy_score(y, s.argmax(axis=1)),
            oracle.roc_auc_score(y, s, multi_class="ovr"),
            oracle.average_precision_score(y, s),
            oracle.brier_score_loss(y, s, scale_by_half=True),
        ]
        assert figures == pytest.approx(expected[:3])
        assert THREE.of_fold(y * 1.0, s) == pytest.approx(expected)


def test_a_class_that_training_lacks_is_wrong_and_a_bag_without_a_label_does_not_count():
    labels = np.array(["a", "b", "new", None], dtype=object)
    truth = THREE.truth(Bags.from_arrays([np.zeros((1, 1))] * 4, labels))
    assert list(THREE.texts(truth)) == ["a", "b", UNSEEN, ""]
    found = THREE.measured(truth, np.eye(3)[[0, 1, 2, 0]])
    assert found == pytest.approx({"accuracy": 2 / 3, "balanced accuracy": 2 / 3, "AUC": 1})


@pytest.mark.parametrize(("n_classes", "group_size"), [(3, 1), (3, 4), (10, 1)])
def test_blind_scores_of_several_classes_pass_the_bar_about_once_in_a_hundred(
    n_classes, group_size
):
    groups, rng = np.arange(120) // group_size, np.random.default_rng(0)
    truth, target = groups % n_classes * 1.0, target_for(range(n_classes))
    blind = rng.dirichlet(np.ones(n_classes), (800, 120))[:, groups]
    aucs = np.array([target.measured(truth, scores)["AUC"] for scores in blind])
    assert 0.002 < np.mean(aucs > target.chance_bar(truth, groups)) < 0.025


def test_balanced_accuracy_decides_where_classes_are_uneven():
    even, uneven = (THREE.balance(np.repeat([0.0, 1, 2], n)) for n in ([9, 10, 11], [5, 10, 15]))
    assert THREE.deciding_metric(even) == "accuracy"
    assert THREE.deciding_metric(even, uneven) == "balanced accuracy"
