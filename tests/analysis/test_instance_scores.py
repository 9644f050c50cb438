from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import percentileofscore
from sklearn.metrics import f1_score, roc_auc_score

from milviz.analysis.comparison import Comparison, add_baselines
from milviz.analysis.instance_scores import INSIDE, InstanceScores, ranking_inside
from milviz.analysis.methods import OWN, Method
from milviz.analysis.metrics import Skill
from milviz.data.bags import Bags
from milviz.experiment.dataset import Dataset
from milviz.export.tables import found_tables
from milviz.figures.instance_scores import bag_side_by_side, instance_aucs
from milviz.models.baselines.linear import SoftmaxPooling
from tests.analysis.cases import easy_bags, fitted


@pytest.fixture(scope="module")
def compared():
    """The positive class sorts first, so a score of the wrong sign would show."""
    train, test = (easy_bags(seed) for seed in (0, 1))
    is_key = np.isin(np.arange(test.n_instances), test.offsets[1:-1:2])
    train = replace(train, labels=np.where(train.labels == "yes", "abnormal", "normal"))
    run = fitted(Dataset("two", train, replace(test.without_labels(), instance_labels=is_key)))
    return run, add_baselines(Comparison.of(run, []), run, ["softmax", "pooling"])


def test_each_column_is_its_own_models_scores_and_ranks_the_keys(compared):
    run, found = compared[0], InstanceScores.of(*compared)
    softmax = SoftmaxPooling(positive_label="abnormal").fit(run.train)
    assert list(found.scores) == ["MIKI's positiveness", softmax.TITLE, "Mean-and-max pooling"]
    for name, model in zip(found.scores, (run.model, softmax), strict=False):
        expected = np.concatenate(model.instance_scores(run.test))
        assert found.scores[name].tolist() == pytest.approx(expected)
        bags = zip(*map(run.test.per_bag, (run.test.instance_labels, expected)), strict=True)
        inside = np.mean([roc_auc_score(is_key, own) for is_key, own in bags if is_key.any()])
        assert found.aucs[name] == pytest.approx(inside)
    assert min(instance_aucs(found).data[0].x) > 0.9


def test_a_cell_is_the_percentile_among_all_test_instances(compared):
    found = InstanceScores.of(*compared)
    (cells,) = bag_side_by_side(found, 3).data
    for name, scores, drawn in zip(found.scores, cells.customdata, cells.z, strict=True):
        assert sorted(scores) == sorted(found.scores[name][found.test.rows(3)])
        assert drawn == pytest.approx(percentileofscore(found.scores[name], scores, "mean"))


def test_a_bags_score_copied_to_its_instances_locates_nothing(compared):
    run, comparison = compared
    test = run.test
    scores = test.bag_max(test.instance_labels) + np.arange(len(test)) / 100
    copied = Method("Copied", OWN, "", scores, instance_scores=scores[test.bag_of_instance])
    table = InstanceScores.of(run, comparison.with_methods([copied])).metrics_table()
    assert list(table)[:5] == ["method", INSIDE, "precision", "recall", "F1"]
    row = table.set_index("method").loc["Copied"]
    assert row[INSIDE] == 0.5 and row["pooled AUC"] > 0.75
    is_marked = (scores > 0.5)[test.bag_of_instance]
    assert row["precision"] == pytest.approx(test.instance_labels[is_marked].mean())
    assert row["recall"] == 1


def test_every_method_marks_the_keys_and_no_label_moves_its_cut(compared):
    run, comparison = compared
    table, is_key = InstanceScores.of(*compared).metrics_table(), run.test.instance_labels
    assert table["F1"][0] == pytest.approx(
        f1_score(is_key, run.on_side("test", run.positiveness) > 0)
    )
    assert table["F1"].min() > 0.85
    other = replace(run.test, instance_labels=~is_key, labels=np.full(len(run.test), "normal"))
    turned = InstanceScores.of(replace(run, split=replace(run.split, test=other)), comparison)
    assert (turned.metrics_table()["precision"] + table["precision"]).tolist() == [1] * 3


@pytest.mark.parametrize("copies", [1, 5])
def test_blind_scores_seldom_pass_the_bar_inside_bags(copies):
    """Copies of a bag share a group, and tell no more than one."""
    rng, n_found, size = np.random.default_rng(0), 0, 8
    bags = Bags.from_arrays(list(np.zeros((30 * copies, size, 1))))
    is_key = np.arange(bags.n_instances) % size < 2
    bags = replace(bags, instance_labels=is_key, groups=np.tile(np.arange(30), copies).astype(str))
    for _ in range(60):
        scores = np.tile(rng.random(30 * size), copies)
        n_found += ranking_inside(bags, np.ones(len(bags)), scores).skill is Skill.BETTER
    assert n_found <= 2
    assert ranking_inside(bags, np.ones(len(bags)), scores + is_key / 2).skill is Skill.BETTER


def test_a_key_in_a_negative_bag_does_not_count():
    bags = Bags.from_arrays(list(np.zeros((3, 2, 1))))
    bags = replace(bags, instance_labels=np.arange(6) % 2 == 0)
    truth, scores = np.array([1, np.nan, 0]), np.array([1.0, 0, 1, 1, 0, 1])
    assert ranking_inside(bags, truth, scores).auc == (1 + 0.5) / 2


def test_the_exported_table_has_every_method_that_was_compared(compared):
    run = replace(compared[0], findings={"baselines": compared[1]})
    methods = found_tables(run)["instance_metrics"]()["method"]
    assert list(methods) == ["MIKI", "Softmax pooling", "Mean-and-max pooling"]
