"""The pages with a continuous outcome, whole and cut in two."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup, shift_for
from milviz.samples.outcome import make_bags
from milviz.ui.shell import PAGES
from tests.explorer import charts, go_to, labelled, open_page, said, settle

TABS = (
    ("residuals-tab", "errors", "By site or column"),
    ("residuals-tab", "errors", "Farthest off"),
    ("export-tab", "export", "Open a run"),
)
OF_CLASSES = re.compile(r"positive (bag|class)|\b(AUC|accuracy|calls|nan)\b", re.IGNORECASE)


@pytest.fixture
def app():
    dataset = Dataset("vines", make_bags(50))
    app = open_page("bags", dataset, Setup(shift_for(dataset), method="no-graph"))
    labelled(app.button, "Run Kernel with no graph").click()
    return settle(app)


def test_every_page_shows_an_outcome_without_a_word_of_classes(app, monkeypatch):
    monkeypatch.setattr("milviz.analysis.findings.is_slow", lambda run, name: name == "baselines")
    drawn = {}
    for page, _, _ in PAGES:
        drawn |= charts(go_to(app, page))
        assert not app.error and not OF_CLASSES.search(said(app)), (page, said(app))
    for (
        key,
        page,
        tab,
    ) in TABS:
        app.session_state[key] = tab
        drawn |= charts(go_to(app, page))
        assert not app.error, tab
    assert {"predicted", "ranking", "residuals", "mistake-0"} <= drawn.keys()
    run = app.session_state["workspace"].run
    top = run.predict().sort_values("prediction").iloc[-1]
    sentence = "has sugar {label:.2f}. Kernel with no graph predicts {prediction:.2f}."
    assert sentence.format(**top) in said(go_to(app, "inspector"))
    labelled(app.toggle, "On").set_value(False)
    rest = np.delete(run.test[top.name], int(top["top instance"]) - 1, axis=0)
    assert f"off, it predicts {run.model.predict([rest])[0]:.2f}." in said(settle(app))


def test_a_table_does_not_round_a_small_outcome_to_nothing():
    bags = make_bags(30)
    dataset = Dataset("vines", replace(bags, labels=bags.labels / 1e6))
    app = open_page("bags", dataset, Setup(shift_for(dataset), method="size"))
    labelled(app.button, "Run Bag size alone").click()
    settle(app).session_state["residuals-tab"] = "Farthest off"
    columns = json.loads(go_to(app, "errors").dataframe[0].proto.columns)
    assert columns["prediction"]["type_config"]["format"] == "%.3g"


def test_the_slider_cuts_the_outcome_for_miki_and_the_value_comes_back(app):
    workspace = app.session_state["workspace"]
    labelled(go_to(app, "miki").button, "Cut the outcome").click()
    labelled(go_to(settle(app), "bags").slider, "Cut at").set_value(18.0)
    labelled(go_to(settle(app), "miki").button, "Run MIKI").click()
    assert "sugar ≥ 18" in said(go_to(settle(app), "errors"))
    values = workspace.dataset.labelled.labels
    assert ((workspace.run.train.labels == "sugar ≥ 18") == (values >= 18)).all()
    labelled(go_to(app, "bags").selectbox, "Predict").set_value("The value")
    assert settle(app) and (workspace.setup.method, workspace.setup.positive) == ("auto", ())
