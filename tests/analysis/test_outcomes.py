"""The figures of merit of an outcome, in one split, in folds and at sites."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import r2_score, root_mean_squared_error

import milviz
from milviz.analysis import agreement
from milviz.analysis.cross_validation import CrossValidation
from milviz.analysis.findings import finding, with_baselines
from milviz.analysis.residuals import Residuals
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.models.baselines.linear import MeanLogistic
from milviz.samples.outcome import make_bags

BAGS = make_bags()
COLUMNS = ["r2", "rmse", "rank_correlation"]


def plainly(truth, predicted):
    measures = r2_score, root_mean_squared_error, lambda *both: spearmanr(*both).statistic
    return [measure(truth, predicted) for measure in measures]


def test_the_figures_are_the_usual_ones_with_ties_and_repeated_bags():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 8, 30) / 2
    predicted, counts = (truth + rng.normal(size=30)).round(), rng.integers(0, 4, (3, 30))
    expected = [plainly(np.repeat(truth, n), np.repeat(predicted, n)) for n in counts]
    np.testing.assert_allclose(agreement.measure(truth, predicted, counts), expected)


@pytest.mark.parametrize("size", [1, 4])
def test_guessing_seldom_passes_the_bar_of_chance_even_in_groups_of_like_bags(size):
    rng, passed = np.random.default_rng(size), []
    for _ in range(400):
        truth, guess = np.repeat(rng.normal(size=(2, 20)), size, axis=1)
        bar = agreement.chance_bar(truth, np.repeat(np.arange(20), size))
        passed.append(spearmanr(truth, guess).statistic > bar)
    assert 0 < np.mean(passed) < 0.08


def test_each_fold_is_predicted_by_a_fit_without_it_and_keeps_groups_whole():
    groups = np.array([f"g{i // 3}" for i in range(60)], dtype=object)
    bags = replace(BAGS[:60], groups=groups)
    table = milviz.cross_validate(bags, methods=["mean-logistic"], folds=3)
    plan = CrossValidation(Dataset("", bags), Setup(), baselines=("mean-logistic",), n_folds=3)
    (folds,) = plan.folds.repeats
    for (fit, held), found in zip(folds.values(), table[COLUMNS].to_numpy(), strict=True):
        assert not set(groups[fit]) & set(groups[held])
        predicted = MeanLogistic().fit(bags[fit]).predict(bags[held])
        np.testing.assert_allclose(found, plainly(bags.labels[held], predicted))


def test_each_site_is_predicted_from_the_others(monkeypatch):
    monkeypatch.setattr("milviz.models.auto.REGRESSING", ("size",))
    bags = BAGS[:45]
    table = milviz.leave_one_site_out(bags, baselines=["mean-logistic", "MILES"])
    assert set(table["method"]) == {"Automatic choice", "Mean-pooled ridge"}
    for _, row in table.query("method == 'Mean-pooled ridge'").iterrows():
        is_there = bags.sites == row["site"]
        predicted = MeanLogistic().fit(bags[~is_there]).predict(bags[is_there])
        np.testing.assert_allclose([*row[COLUMNS]], plainly(bags.labels[is_there], predicted))


def test_the_residuals_name_the_site_that_measures_high_and_no_other():
    run = milviz.fit_run(BAGS, method="no-graph")
    found, missed = Residuals.of(run), run.test.labels - run.predict()["prediction"]
    table = found.by("site").set_index("value")
    np.testing.assert_allclose(table["mean residual"], missed.groupby(run.test.sites).mean())
    assert "“River”" in found.sentence_by(found.by("site"), "site")
    mixed = replace(BAGS, sites=np.random.default_rng(0).permutation(BAGS.sites))
    assert Residuals.of(milviz.fit_run(mixed, method="no-graph")).by("site")["p"].min() > 0.05


def test_a_shuffled_outcome_is_not_predicted_and_is_called_chance():
    bags = replace(BAGS, labels=np.random.default_rng(0).permutation(BAGS.labels))
    run = milviz.fit_run(bags, method="no-graph")
    assert r2_score(run.test.labels, run.predict()["prediction"]) < 0.05
    assert finding(run, "chance").is_chance


def test_a_baseline_that_predicts_no_number_is_named_as_left_out():
    found = with_baselines(milviz.fit_run(BAGS, method="mean-logistic"), ["MILES", "size"])
    assert [method.key for method in found.methods] == ["mean-logistic", "size"]
    assert "unable to predict a number: MIKI, MILES." in found.notes[0]
