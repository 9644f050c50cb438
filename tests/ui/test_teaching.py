"""Marks on any page, and the Teach page."""

import os
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score

from milviz.data.bags import Bags
from milviz.experiment import fitting
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.ui import running
from tests.browser import Tab, serving
from tests.explorer import charts, labelled, open_page, said, settle

QUICK = {"n_rounds": 1, "start": "all", "max_landmarks": 50}


@pytest.fixture(autouse=True)
def no_check_against_chance(monkeypatch):
    monkeypatch.setattr(running, "against_chance", lambda run: None)


def faint(seed=0, n_bags=40):
    """Keys so near the rest that answers have something to mend. The ids tell the label."""
    rng, labels = np.random.default_rng(seed), np.arange(n_bags) % 2
    rows = rng.normal(size=(n_bags, 4, 3))
    rows[:, 0] += 1.3 * labels[:, None]
    ids = [f"{('well', 'sick')[label]}-{i}" for i, label in enumerate(labels)]
    keys = np.outer(labels, [1, 0, 0, 0]).ravel() == 1
    return replace(Bags.from_arrays(rows, labels, ids), instance_labels=keys)


def opened(page):
    dataset = Dataset("train.csv", faint(), faint(1), test_name="test.csv")
    return open_page(page, dataset, Setup(settings=QUICK))


def workspace(app):
    return app.session_state["workspace"]


def press(app, *labels):
    for label in labels:
        labelled(app.button, label).click()
        settle(app)
    return app


def test_a_batch_refits_once_and_every_point_is_on_the_bags_never_asked_about(monkeypatch):
    app, fits, results = opened("teach"), [], fitting.results
    monkeypatch.setattr(fitting, "results", lambda *args: fits.append(1) or results(*args))
    runs = [workspace(app).run]
    shown = said(app) + " ".join(each.proto.body for each in app.get("html"))
    assert "Question 1 of 10" in shown and "sick" not in shown and "well" not in shown
    press(app, "Yes", "No", "Skip", "Undo", "Skip")
    assert "Question 4 of 10" in said(app) and not fits
    runs.append(workspace(press(app, "Answer 7 for me (simulated)")).run)
    assert len(fits) == 1 and "2 answers and 7 simulated answers" in said(app)
    runs.append(workspace(press(app, "Answer 10 for me (simulated)")).run)
    assert len(fits) == 2

    answers = runs[-1].answers.query("is_key != ''")
    tables = [run.predict().set_index("bag").drop(answers.bag.unique()) for run in runs]
    truth = tables[0].index.str.startswith("sick")
    curve = charts(app)["learning-curve"]
    assert curve["layout"]["xaxis"]["ticktext"] == ["0", "9", "19"]
    accuracies = [f"{accuracy_score(truth, table.prediction):.2f}" for table in tables]
    assert curve["data"][0]["text"] == accuracies and len(set(accuracies)) > 1
    flipped = tables[2].index[tables[1].prediction != tables[2].prediction]
    assert set(app.dataframe[0].value["bag that flipped"]) == set(flipped)
    assert f"of the {len(truth)} unanswered test bags" in said(app)


def test_of_several_classes_a_mark_is_about_the_class_in_view():
    rng, codes = np.random.default_rng(0), np.arange(45) % 3
    rows = rng.normal(size=(45, 3, 3))
    rows[:, 0] += 6 * np.eye(3)[codes] * (codes > 0)[:, None]
    bags = Bags.from_arrays(rows, np.array(["normal", "a", "b"])[codes])
    app = open_page("inspector", Dataset("three.csv", bags), Setup(settings=QUICK))
    next(each for each in app.button_group if each.key.startswith("mark-card")).set_value("yes")
    (answer,) = workspace(settle(app)).setup.answers
    assert (answer.about, answer.is_key) == ("a", True)


@pytest.mark.slow
def test_keys_answer_a_batch_and_the_answers_outlast_a_restart(browser, tmp_path):
    address = "/teach?sample=plane&n_rounds=1&max_landmarks=50&start=all"
    environment = os.environ | {"MILVIZ_WORKSPACE": str(tmp_path)}
    with serving(env=environment) as server:
        tab = Tab(browser, server.url + address).settle()
        for key, number in zip("ysnu", (2, 3, 4, 3), strict=True):
            tab.page.keyboard.press(key)
            tab.page.get_by_text(f"Question {number} of 10").wait_for()
            tab.settle()
        tab.press("Answer 8 for me (simulated)").chart("learning-curve")
        tab.go("Inspector").page.locator(".st-key-marking").get_by_role("combobox").click()
        tab.page.get_by_role("option").first.click()
        assert "Stale" in tab.settle().text()
        tab.go("Recent runs").go("Teach")
    with serving(env=environment, port=server.port):
        tab.page.reload()
        assert "2 answers and 8 simulated answers" in tab.settle().tab("Your answers").text()
        assert "With no answers, the same remaining bags give" in tab.go("Errors").text()
        tab.page.context.close()
