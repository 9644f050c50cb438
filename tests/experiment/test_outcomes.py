"""Runs that predict a number, and runs of an outcome that is cut in two."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import r2_score

import milviz
from milviz import InputError
from milviz.samples.outcome import make_bags

BAGS = make_bags(70)


@cache
def run_of(method):
    return milviz.fit_run(BAGS, method=method)


@pytest.fixture
def few_candidates(monkeypatch):
    monkeypatch.setattr("milviz.models.auto.REGRESSING", ("mean-logistic", "no-graph"))


def test_the_default_is_the_best_regressor_and_sees_no_test_label(few_candidates):
    run = milviz.fit_run(BAGS)
    table = run.predict()
    assert run.key == "no-graph"  # a ripe grape is large and dark at once, which no mean shows
    assert r2_score(table["label"], table["prediction"]) > 0.7
    train, test = BAGS[~BAGS.is_test], BAGS[BAGS.is_test].without_labels()
    other = milviz.fit_run(replace(train, labels=1e4 + train.labels / 1e3), test).predict()
    np.testing.assert_allclose((other["prediction"] - 1e4) * 1e3, table["prediction"], atol=1e-4)


@pytest.mark.parametrize("method", ["MIGraph", "miGraph", "pooling", "attention", "size"])
def test_the_parts_add_up_to_the_prediction(method):
    run = run_of(method)
    rows = run.instances.query("side == 'test'")
    total = rows.groupby("bag", sort=False)["part"].sum() + run.train.labels.mean()
    np.testing.assert_allclose(total, run.predict()["prediction"])
    np.testing.assert_allclose(total, run.model.predict(run.test))
    assert (np.sign(rows["part"]) == np.sign(rows["positiveness"])).all()
    assert rows["positiveness"].abs().max() < 1
    if method != "size":
        assert np.corrcoef(rows["part"], rows["true key"])[0, 1] > 0.6


@pytest.mark.parametrize("method", ["miGraph", "pooling", "size"])
def test_a_saved_run_predicts_as_it_did(method, tmp_path):
    run_of(method).save(tmp_path / "r.milviz")
    back = milviz.load_run(tmp_path / "r.milviz")
    assert back.predict().equals(run_of(method).predict())
    assert back.instances.equals(run_of(method).instances)
    np.testing.assert_allclose(
        back.predict(list(back.test))["prediction"], back.predict()["prediction"]
    )


def test_a_random_split_keeps_groups_whole_and_deals_the_values_evenly():
    groups = np.array([f"g{i // 2}" for i in range(len(BAGS))], dtype=object)
    run = milviz.fit_run(replace(BAGS, is_test=None, groups=groups), method="size")
    assert not set(run.train.groups) & set(run.test.groups)
    assert len(run.train) + len(run.test) == 70 and 24 <= len(run.test) <= 32
    assert 0.35 < np.mean(run.test.labels > np.median(BAGS.labels)) < 0.65


@pytest.mark.parametrize(
    ("cut", "name", "holds"),
    [
        (">= 17", "sugar ≥ 17", np.greater_equal),
        ("≥17,0", "sugar ≥ 17", np.greater_equal),
        ("Sugar > 17", "sugar > 17", np.greater),
        ("<17", "sugar < 17", np.less),
        ("<= 1.7e1", "sugar ≤ 17", np.less_equal),
    ],
)
def test_a_cut_gives_two_classes_also_for_new_bags(cut, name, holds):
    bags = replace(BAGS, labels=BAGS.labels.round())
    run = milviz.fit_run(bags, positive=cut, method="size")
    assert run.positive == name
    assert ((run.predict(bags)["label"] == name) == holds(bags.labels, 17)).all()
    assert ((run.train.labels == name) == holds(bags.labels[~bags.is_test], 17)).all()


def test_a_cut_outcome_runs_miki_and_grades_can_be_cut_too():
    run = milviz.fit_run(BAGS, positive=">= 17", n_rounds=1)
    assert run.method == "MIKI" and run.predict(run.test)["label"].equals(run.predict()["label"])
    graded = replace(BAGS, labels=(BAGS.labels // 4).astype(int), outcome=None)
    assert milviz.fit_run(graded, positive="<= 3", method="size").recipe.positive == ("2", "3")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "MIKI"}, "MIKI predicts no number.*Cut it"),
        ({"positive": ">= 99"}, "one class only.*runs from"),
        ({"positive": "ripe"}, "one cut, such as '>= "),
        ({"positive": "age > 17"}, "one cut"),
        ({"shift": {"strength": 0.5}}, "shift.*Cut it"),
    ],
)
def test_what_needs_classes_says_so(options, cause):
    with pytest.raises(InputError, match=cause):
        milviz.fit_run(BAGS, **options)
