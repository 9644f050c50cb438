"""Cross-validation on Compare, and its scores on Errors."""

import pytest

import milviz
from milviz.analysis.cross_validation import CrossValidation
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.ui import jobs
from tests.explorer import charts, go_to, labelled, open_page, said, settle
from tests.toys import clinic


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr(jobs, "finding", lambda *_, **__: None)
    dataset = Dataset("clinic", milviz.read_bags(clinic(0, 24, size=6)))
    app = open_page("compare", dataset, Setup(method="size"))
    app.session_state["compare-tab"] = "Cross-validation"
    return with_methods(settle(app), "size")


def with_methods(app, *keys):
    labelled(app.multiselect, "Methods").set_value(list(keys))
    return settle(app)


def started(app):
    app.button(key="start-cv").click()
    return settle(app)


def test_a_method_is_added_without_fitting_the_others_again(app, monkeypatch):
    assert "Over 5 folds, Bag size alone has an AUC of" in said(started(app))
    assert ["cross-validated" in each.value for each in app.code] == [True]
    measure, fitted = CrossValidation.measure, []
    monkeypatch.setattr(
        CrossValidation, "measure", lambda *given: fitted.extend(given[2]) or measure(*given)
    )
    assert with_methods(app, "covariates", "size").button(key="start-cv").label == "Add 1 method"
    rows = charts(started(app))["cv"]["layout"]["yaxis"]["ticktext"]
    assert rows == ["Other columns alone", "Bag size alone"] and fitted == ["covariates"] * 5


def test_too_many_folds_or_no_method_is_refused_and_can_be_taken_back(app):
    labelled(app.number_input, "Folds").set_value(20)
    assert "Use 12 folds or fewer (“Folds”" in said(settle(app))
    labelled(app.number_input, "Folds").set_value(3)
    assert "at least one method" in said(with_methods(settle(app)))
    assert "Over 3 folds" in said(started(with_methods(app, "size")))


def test_every_bags_score_opens_on_errors_for_each_repeat(app):
    labelled(app.number_input, "Repeats").set_value(2)
    started(settle(app)).button(key="cv-errors-size").click()
    app = go_to(settle(app), "errors")
    dataset = app.session_state["workspace"].dataset
    plan = CrossValidation(dataset, Setup(), baselines=("size",), n_repeats=2)
    for repeat, scores in plan.by_bag(plan.run({})).groupby("repeat"):
        labelled(app.selectbox, "Repeat").set_value(repeat)
        n_wrong = ((scores["score"] > 0.5) != scores["label"]).sum()
        assert f"Bag size alone is wrong on {n_wrong} of 24 labelled" in said(settle(app))
        shown = app.session_state["workspace"].shown.bag_scores("test")
        assert shown == pytest.approx(scores["score"].to_numpy())
        caption = " ".join(charts(app)["confusion"]["layout"]["meta"]["lines"])
        assert f"clinic, in repeat {repeat} of 2 × 5 folds" in caption
    assert "Inspect" not in [button.label for button in app.button]
    labelled(app.button, "Back to the run").click()
    assert "out-of-fold" not in said(settle(app))


def test_an_earlier_run_is_not_named_above_the_folds(app):
    assert "From clinic" not in said(app)
    app.session_state["compare-tab"] = "ROC curves"
    assert "From clinic" in said(settle(app))
