"""What is known of an answered test bag moves no figure of merit."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from milviz.analysis import findings, keys, learning, summary, two_runs, verdict
from milviz.analysis.class_errors import errors_of
from milviz.analysis.comparison import alone
from milviz.analysis.instance_scores import InstanceScores
from milviz.analysis.sweep import Sweep
from milviz.data.bags import Bags
from milviz.experiment.run import Run
from milviz.export import write_up
from milviz.io import safe_csv
from milviz.io.results import result_kind

QUICK = {"n_rounds": 1, "start": "all", "max_landmarks": 50}
ASKED = np.arange(40) < 8
ANSWERS = pd.DataFrame({"side": "test", "bag": range(8), "instance": 1, "is_key": [0, 1] * 4})


def faint(seed, flipped=False):
    rng, labels = np.random.default_rng(seed), np.arange(40) % 2
    rows = rng.normal(size=(40, 4, 3))
    rows[:, 0] += 1.5 * labels[:, None]
    labels = labels ^ flipped
    is_key = np.outer(labels, [1, 0, 0, 0]).ravel() == 1
    return replace(Bags.from_arrays(rows, labels), instance_labels=is_key)


def fitted(test, **options):
    return milviz.fit_run(faint(0), test, **QUICK, **options)


@pytest.fixture(scope="module")
def plain():
    return fitted(faint(1))


@pytest.fixture(scope="module")
def taught(plain):
    return plain.taught(ANSWERS)


def all_said(run, plain):
    compared = findings.with_baselines(run, ["mean-logistic"])
    instances = InstanceScores.of(run, compared)
    return {
        "predictions": summary.predictions_sentence(run),
        "keys": summary.keys_sentence(run),
        "ablation": verdict.ablation_sentence(compared),
        "baselines": verdict.baseline_sentence(compared),
        "metrics": compared.metrics_table().to_csv(),
        "instances": instances.sentence,
        "instance metrics": instances.metrics_table().to_csv(),
        "two runs": two_runs.sentence(plain, run, two_runs.on_shared_bags(plain, run)),
        "errors": errors_of(run).sentence,
        "quality": keys.instance_quality(run),
    }


def test_no_figure_moves_with_the_truth_of_answered_bags(plain, taught):
    other = fitted(faint(1, flipped=ASKED))
    said = all_said(taught, plain)
    assert said == all_said(other.taught(ANSWERS), other)
    for name in ("predictions", "keys", "ablation", "baselines", "instances", "two runs"):
        assert "8 answered" in said[name], name
    assert "Only MIKI had your answers" in said["baselines"]
    assert "8 answered test bags" in taught.caption and "8 test bags" in write_up.of_run(taught)
    auc = roc_auc_score(faint(1).labels[~ASKED], taught.bag_scores("test")[~ASKED])
    assert f"AUC {auc:.2f}" in said["predictions"]


def test_the_untaught_figure_is_of_the_same_bags(plain, taught):
    findings.finding(taught, learning.FINDING)
    auc = roc_auc_score(faint(1).labels[~ASKED], plain.bag_scores("test")[~ASKED])
    assert learning.left_out_sentence(taught).endswith(f"AUC {auc:.2f}.")


def test_the_answers_are_the_last_stage_under_every_seed(plain, taught):
    before, after = findings.finding(taught, "ablation").usual_pair
    np.testing.assert_allclose(before.scores, plain.bag_scores("test"), atol=1e-4)
    again = fitted(faint(1), answers=ANSWERS, random_state=1).bag_scores("test")
    np.testing.assert_allclose(after.other_seeds[0][~ASKED], again[~ASKED], atol=1e-4)


def test_batches_get_no_answers(plain, taught):
    first, second = (Sweep(run.dataset, run.setup, "C", (1,), 1).run({}) for run in (plain, taught))
    assert first == second


def test_the_group_of_an_answered_bag_leaves_with_it():
    run = fitted(replace(faint(1), groups=(np.arange(40) // 4).astype(str).astype(object)))
    asked = run.questions(20).query("side == 'test'")
    assert (asked.bag.astype(int) // 4).nunique() <= 4  # the others stay to be measured
    taught = run.taught(ANSWERS[5:6])
    assert np.flatnonzero(taught.asked).tolist() == [4, 5, 6, 7]
    assert "group" in learning.left_out_sentence(taught)


def test_findings_are_not_shared_across_answers_that_a_method_ignores(plain, taught):
    runs = [Run.fit(r.dataset, r.setup.with_method("mean-logistic")) for r in (plain, taught)]
    assert findings.inputs_of(runs[0], "baselines") != findings.inputs_of(runs[1], "baselines")


def test_a_taught_runs_tables_are_known_as_the_results_that_they_are():
    run = milviz.fit_run("plane", n_rounds=1, max_landmarks=50, start="all")
    run = run.taught(run.questions(3).assign(is_key=True))
    tables = {
        "instance_metrics.csv": InstanceScores.of(run).metrics_table(),
        "results.csv": alone(run).summary_table(),
    }
    for name, table in tables.items():
        assert "answered bags left out" in table
        assert result_kind(io.BytesIO(safe_csv(table))) == name
