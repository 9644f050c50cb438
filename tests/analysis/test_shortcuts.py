"""Is it the instances at all?"""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from benchmarks.datasets import DATA
from milviz.analysis.shortcuts import HELD_OUT, TEST, blind_results, shortcuts
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.export.report import report_html
from tests.explorer import open_page
from tests.toys import clinic


def run_on(train, test):
    bags = milviz.read_bags(train)
    return milviz.fit_run(bags, milviz.read_bags(test, like=bags), method="max-logistic")


def found_in(run):
    return shortcuts(run, blind_results(run))


def test_bag_size_is_named_with_its_own_auc():
    run = run_on(clinic(0, size=4, key=3), clinic(1, size=4, key=3))
    [found] = found_in(run)
    assert (found.blind.key, found.side) == ("size", TEST)
    assert found.auc == pytest.approx(roc_auc_score(run.test.labels, run.test.sizes), abs=0.01)
    assert found.method_auc == roc_auc_score(run.test.labels, run.bag_scores("test"))
    assert f"bag size alone reaches an AUC of {found.auc:.2f} on the test bags" in found.sentence


@pytest.mark.parametrize("test", [clinic(1), clinic(1).drop(columns=["label", "date"])])
def test_a_column_that_misleads_only_in_training_is_named_too(test):
    [found] = found_in(run_on(clinic(0, days=400), test))
    assert (found.blind.column, found.side) == ("date", HELD_OUT) and found.auc > 0.95


def test_a_weak_sign_far_behind_the_run_is_not_named():
    run = run_on(clinic(0, 300, key=6, age=8), clinic(1, 300, key=6, age=8))
    assert blind_results(run)[1].beats_chance and not found_in(run)


def test_noise_shows_nothing():
    run, found = run_on(clinic(0), clinic(1)), []
    for seed in range(20):
        labels = np.random.default_rng(seed).permuted([run.train.labels, run.test.labels], axis=1)
        train, test = (
            replace(b, labels=y) for b, y in zip((run.train, run.test), labels, strict=True)
        )
        found += found_in(replace(run, split=replace(run.split, train=train, test=test)))
    assert not found


def test_the_overview_and_the_report_say_it_first(monkeypatch):
    monkeypatch.setattr("milviz.analysis.findings.MAX_UNASKED", 0)
    dataset = Dataset("clinic", milviz.read_bags(clinic(0, 80, size=5, key=3)))
    app = open_page("overview", dataset, Setup(method="max-logistic"))
    assert "bag size alone" in app.warning[0].value
    report = report_html(app.session_state["workspace"].run)
    assert '</h1><p class="warning">It may not be the instances: bag size alone' in report


def test_the_date_is_found_in_real_flow_data():
    if not (path := DATA / "real" / "hiv_flow.csv.gz").exists():
        pytest.skip("the public data is not at hand")
    [found] = found_in(milviz.fit_run(milviz.read_bags(path), method="mean-logistic"))
    assert found.blind.column == "date" and found.auc > 0.9
