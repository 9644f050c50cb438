"""Runs of three or more classes."""

import io
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import milviz
from milviz import InputError
from milviz.analysis.summary import share_sentence
from milviz.export.saving import run_bytes
from tests.classes import bags_of_classes

NAMES = ["melanoma", "nevus", "normal"]


def reopened(run):
    return milviz.load_run(io.BytesIO(run_bytes(run)))


@pytest.fixture(scope="module")
def sides():
    return bags_of_classes(NAMES, seed=0), bags_of_classes(NAMES, seed=1)


@pytest.fixture(scope="module", params=["MIKI", "miGraph"])
def run(request, sides):
    return milviz.fit_run(*sides, method=request.param)


def test_every_class_is_predicted(run):
    table = run.predict()
    scores = table[[f"score {name}" for name in NAMES]].to_numpy()
    assert (run.classes, run.background, run.positive) == (NAMES, "normal", None)
    assert (table.prediction == table.label).mean() > 0.85
    assert_allclose(scores.sum(axis=1), 1)
    assert_array_equal(table.score, scores.max(axis=1))
    assert_array_equal(table.prediction, np.array(NAMES)[scores.argmax(axis=1)])
    assert_allclose(run.model.predict_proba(run.test), scores, atol=1e-5)


def test_instances_speak_for_the_class_whose_key_they_are(run):
    table, is_key = run.instances, np.append(*(b.columns["key"] for b in (run.train, run.test)))
    assert (table["speaks for"][is_key] == table["bag label"][is_key]).mean() > 0.85
    assert table["speaks for"][~is_key].isna().mean() > 0.9
    assert_array_equal(table["speaks for"].notna(), table.positiveness > 0)


def test_a_view_is_a_two_class_run_that_is_kept(run):
    view, rest = run.in_view("nevus"), run.in_view("normal")
    assert view is run.in_view("nevus") and view.whole is run and view.recipe == run.recipe
    assert (view.positive, view.negative) == ("nevus", "other classes")
    assert (rest.positive, rest.negative) == ("other classes", "normal")
    for each in (view, rest):
        assert roc_auc_score(each.truth(each.test), each.bag_scores("test")) > 0.9
        assert_allclose(each.predict(run.test).score, each.bag_scores("test"), atol=1e-5)
    with pytest.raises(InputError, match=r"in_view\('melanoma'\)"):
        run.bag_scores("test")


def test_a_saved_run_predicts_as_it_did_and_keeps_each_views_findings(run):
    held_out = run.in_view("nevus").held_out_scores()
    again = reopened(run)
    assert again.predict().equals(run.predict()) and again.background == "normal"
    assert_array_equal(again.in_view("nevus").findings["held_out_scores"], held_out)
    new = again.predict(list(run.test))
    assert_allclose(new["score nevus"], run.predict()["score nevus"], atol=1e-5)


def test_miki_estimates_each_classes_share_from_no_test_label(sides):
    test = bags_of_classes(NAMES, seed=1, sizes=[36, 6, 18])
    said = share_sentence(milviz.fit_run(sides[0], test.without_labels()))
    assert said.startswith("“normal” is the background")
    shares = [int(share) for share in re.findall(r"(\d+)%", said)]
    assert_allclose(shares, [33, 60, 10, 30], atol=6)


def test_positive_still_merges(sides):
    run = milviz.fit_run(*sides, method="pooling", positive=["nevus", "melanoma"])
    assert run.classes == ["nevus + melanoma", "other classes"]
    assert run.in_view("nevus") is run.whole is run
    assert_array_equal(run.class_scores("test")[:, 0], run.bag_scores("test"))
