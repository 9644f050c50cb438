"""What judges a run of several classes is of them all."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as oracle

import milviz
from milviz import figures
from milviz.analysis import summary, two_runs
from milviz.analysis.chance import Chance
from milviz.analysis.class_errors import ClassErrors
from milviz.analysis.comparison import add_baselines, alone
from milviz.analysis.cross_validation import CrossValidation
from milviz.analysis.findings import shortcuts_of
from milviz.analysis.metrics import Skill
from milviz.analysis.out_of_fold import OutOfFold
from milviz.analysis.sites import Sites
from milviz.cli import main
from milviz.data.bags import Bags
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.kinds import fitted_run
from tests.analysis.cases import KINDS, QUICK, run_of_three, three_classes


def mean_auc(labels, scores):
    return np.mean([oracle.roc_auc_score(labels == k, scores[:, i]) for i, k in enumerate(KINDS)])


def test_folds_give_the_figures_of_their_scores_and_resume_from_their_rows(tmp_path):
    bags = three_classes(0, distance=2.0)
    bags = replace(bags, columns={"age": np.repeat(np.arange(36) % 3 + np.arange(36) / 20, 4)})
    methods = "mean-logistic", "covariates"
    plan = CrossValidation(Dataset("three", bags), Setup(), baselines=methods, n_folds=3)
    done = plan.resume(path := tmp_path / "runs.csv")
    plan.run(done, record=lambda *result: plan.append(path, *result))
    folds, scores = plan.by_fold(plan.resume(path)), plan.by_bag(done)
    columns = [f"score {kind}" for kind in KINDS]
    for row, (_, own) in zip(
        folds.itertuples(), scores.groupby(["method", "fold"], sort=False), strict=True
    ):
        labels, values = own["label"].to_numpy(str), own[columns].to_numpy()
        assert row.auc == pytest.approx(mean_auc(labels, values))
        assert row.accuracy == np.mean(labels == np.array(KINDS)[values.argmax(axis=1)])
    assert folds.groupby("method")["auc"].mean().min() > 0.6
    errors = ClassErrors.of(OutOfFold.of(plan, done, methods[0], 1))
    assert 1 - errors.is_wrong.mean() == pytest.approx(folds["accuracy"][:3].mean())


def test_noise_in_several_classes_is_called_chance():
    noise = Dataset("noise", three_classes(0, 36, distance=0), three_classes(1, 36, "t", 0))
    plan = CrossValidation(noise, Setup(), baselines=("mean-logistic", "size"), n_folds=3)
    assert "no method is clearly better than chance" in plan.results(plan.run({})).sentence
    run = fitted_run(noise, Setup(method="mean-logistic"))
    assert Chance.of(run).skill is Skill.NO_BETTER and not shortcuts_of(run)


def test_bag_sizes_that_tell_the_classes_are_a_shortcut():
    rng, kinds = np.random.default_rng(0), np.arange(60) % 3
    arrays = [rng.normal(size=(2 + 3 * kind + rng.integers(2), 2)) for kind in kinds]
    run = milviz.fit_run(Bags.from_arrays(arrays, np.array(KINDS)[kinds]), method="max-logistic")
    assert [(each.blind.key, each.auc > 0.9) for each in shortcuts_of(run)] == [("size", True)]


def test_compare_and_the_verdict_count_every_class_and_one_that_training_lacks_as_wrong():
    run = run_of_three()
    labels, calls = run.test.labels, run.predict()["prediction"]
    found = add_baselines(alone(run), run, ["mean-logistic"])
    accuracy = oracle.accuracy_score(labels, calls)
    assert found.estimate(found.main, "accuracy").value == accuracy <= 28 / 30
    assert f"accuracy of {accuracy:.2f} (mean AUC" in summary.predictions_sentence(run)
    for method in found.methods:
        auc = found.estimate(method, "AUC").value
        assert auc == pytest.approx(mean_auc(labels, method.scores)) and auc > 0.7
        assert oracle.auc(*found.roc(method)) == pytest.approx(auc)
    assert [f"MIKI {kind}" for kind in KINDS] == list(found.scores_table().columns[2:5])
    assert "the call flips on 0 of" in two_runs.sentence(
        run, run, two_runs.on_shared_bags(run, run)
    )


def test_errors_have_the_whole_matrix_and_the_figures_of_each_class():
    run = run_of_three()
    labels, calls, names = run.test.labels, run.predict()["prediction"], [*KINDS, "new"]
    errors = ClassErrors.of(run)
    expected = oracle.confusion_matrix(labels, calls, labels=names)[:, :3]
    drawn = figures.confusion_matrix(run).data[0].text
    assert [[int(count or 0) for count in row] for row in drawn] == expected.tolist()
    precision, recall, f1, _ = oracle.precision_recall_fscore_support(
        labels, calls, labels=names, zero_division=np.nan
    )
    assert [errors.precision(i).value for i in range(4)] == pytest.approx(precision, nan_ok=True)
    assert [errors.recall(i).value for i in range(4)] == pytest.approx(recall)
    assert list(errors.table()["F1"]) == pytest.approx(f1)
    assert "Training has no bag of “new”" in errors.sentence
    assert errors.by(run.split, "site")["wrong"].sum() == (labels != calls).sum()


def test_a_site_has_the_figures_of_the_run_that_tests_on_it():
    dataset, settings = Dataset("three", three_classes(0, distance=3.0)), QUICK | {"n_rounds": 1}
    plan = Sites(dataset, Setup(settings=settings), baselines=("size",), is_brief=True)
    figures_there = plan.measure(plan.cells[0], plan.wanted)["MIKI"]
    run = fitted_run(dataset, Setup(settings=settings, test_site="north"))
    assert figures_there["AUC"] == pytest.approx(
        mean_auc(run.test.labels, run.class_scores("test"))
    )


def test_the_commands_replace_their_own_files_and_take_scores_for_each_class(tmp_path, capsys):
    run = milviz.fit_run(three_classes(0), three_classes(1, 30, "t"), method="size")
    run.save(saved := str(tmp_path / "run.milviz"))
    for _ in range(2):
        assert main(["run", saved, "--out", str(tmp_path / "run"), "--no-report"]) == 0
    perfect = pd.get_dummies(run.test.labels, dtype=float).add_prefix("score ")
    perfect.assign(bag=run.test.ids).to_csv(own := tmp_path / "own.csv", index=False)
    words = ["compare", saved, "--scores", str(own), "--baselines", "none"]
    assert main([*words, "--threshold", "0.5"]) == 1
    assert "needs a positive class" in capsys.readouterr().err
    assert main([*words, "--out", str(tmp_path / "out"), "--no-paper"]) == 0
    found = pd.read_csv(tmp_path / "out" / "metrics.csv").query("metric == 'accuracy'")
    assert found.value.iloc[-1] == 1 > found.value.iloc[0]
