"""The playground: its presets against what they promise, and its page."""

import re
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest

import milviz
from milviz import MIKI, Bags
from milviz.analysis import playground, verdict
from milviz.analysis.ablation import refit
from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.models.baselines.linear import MeanLogistic
from milviz.ui import jobs
from tests.analysis.cases import hard_run
from tests.explorer import charts, go_to, labelled, open_page, said, settle
from tests.toys import easy_bags

QUICK = {"n_rounds": 2, "start": "all", "max_landmarks": 50}


def accuracy(run, scores):
    return float(np.mean((scores > 0.5) == (run.test.labels == run.positive)))


def drag(app, label, value):
    labelled(app.slider, label).set_value(value)
    return settle(app)


def curve(app):
    traces = charts(app)["playground-curve"]["data"]
    return {(trace["name"], trace["mode"]): (trace["x"], trace["y"]) for trace in traces}


@pytest.mark.parametrize(
    ("name", "said_of_it", "least", "most"),
    [
        ("MIKI wins", verdict.HELPS, 0.05, 1),
        ("It adds nothing", verdict.UNCLEAR, -0.035, 0.035),
        ("Few are positive", verdict.UNCLEAR, -0.035, 0.05),
    ],
)
def test_each_preset_does_what_it_says_over_seeds(name, said_of_it, least, most):
    dataset = Dataset.from_sample(playground.PRESET_SAMPLE)
    for seed in range(2):
        setup = Setup(replace(playground.PRESETS[name][0], seed=seed))
        run = Run.fit(dataset, setup)
        comparison = playground.compared(run, playground.fit_unadapted(dataset, setup, run.split))
        before, after = (accuracy(run, method.scores) for method in comparison.methods)
        assert least <= after - before <= most, seed
        assert verdict.verdict(comparison) == said_of_it, seed


def test_a_drag_adds_a_true_point_and_the_other_pages_share_its_result(monkeypatch):
    app = open_page("playground", setup=Setup(settings=QUICK))
    drag(drag(drag(app, "Drift of the keys", 0.5), "Shift strength", 0.3), "Shift strength", 0.7)
    runs = [
        milviz.fit_run("plane", shift={"strength": strength, "drift": 0.5}, **QUICK)
        for strength in (0.3, 0.7, 1)
    ]
    ours = [accuracy(run, run.bag_scores("test")) for run in runs]
    theirs = [accuracy(run, refit(run, adapt=False)) for run in runs]
    assert curve(app)["MIKI", "lines+markers"] == ([0.3, 0.7, 1], ours)
    assert curve(app)["no adaptation", "lines+markers"] == ([0.3, 0.7, 1], theirs)
    assert curve(app)["MIKI", "markers"][0] == [1]
    assert f"Accuracy is {ours[1]:.2f} with adaptation and {theirs[1]:.2f} without" in said(app)
    monkeypatch.setattr(MIKI, "fit", None)
    monkeypatch.setattr(jobs, "finding", lambda *_, **__: None)
    assert f"Accuracy is {ours[0]:.2f} with" in said(drag(app, "Shift strength", 0.3))
    assert "Shift strength: 0.3" in said(go_to(app, "miki")) and "Stale" not in said(app)


def test_a_gain_has_one_interval_here_and_on_compare():
    def intervals(app):
        return re.findall(r"95% interval \S+ to [^)]+", said(app))

    app = open_page("playground", hard_run().dataset, hard_run().setup)
    assert "Accuracy is" in said(app) and not intervals(app)
    app.button(key="start-ablation").click()
    (here,) = intervals(settle(app))
    assert here == intervals(open_page("compare", hard_run().dataset, hard_run().setup))[0]


def test_it_is_about_miki_and_leaves_another_method_and_its_result_alone(monkeypatch):
    monkeypatch.setattr(jobs, "finding", lambda *_, **__: None)
    app = open_page("bags", setup=Setup(settings=QUICK))
    labelled(app.selectbox, "Method").select("mean-logistic").run()
    labelled(app.button, f"Run {MeanLogistic.TITLE}").click()
    workspace = settle(app).session_state["workspace"]
    drag(go_to(app, "playground"), "Shift strength", 0.3)
    run = milviz.fit_run("plane", shift={"strength": 0.3}, **QUICK)
    assert f"Accuracy is {accuracy(run, run.bag_scores('test')):.2f} with adaptation" in said(app)
    assert workspace.shown.recipe == run.recipe
    assert workspace.setup.method == workspace.run.setup.method == "mean-logistic"


def test_the_last_drag_wins_and_nothing_is_shown_meanwhile(monkeypatch):
    app, may_end, fit = (
        open_page("playground", setup=Setup(settings=QUICK)),
        threading.Event(),
        Run.fit,
    )

    def held_back(dataset, setup, split, progress):
        if setup.shift.strength == 0.2:
            may_end.wait()
        return fit(dataset, setup, split)  # deaf to cancelling

    monkeypatch.setattr(Run, "fit", held_back)
    monkeypatch.setattr(jobs, "wait", lambda *_: None)
    labelled(app.slider, "Shift strength").set_value(0.2).run()
    slow = app.session_state["workspace"].jobs["miki"]
    assert not charts(app) and "accuracy" not in said(app).lower()
    drag(app, "Shift strength", 0.6)
    may_end.set()
    slow.wait()
    assert "Shift strength: 0.6" in said(settle(app))
    assert curve(app)["MIKI", "lines+markers"][0] == [0.6, 1]


def test_large_data_waits_for_a_click(monkeypatch):
    monkeypatch.setattr(playground, "_MOST_INSTANCES", 100)
    dataset = Dataset("toy", Bags.from_arrays(*easy_bags(n_bags=40)))
    app = drag(open_page("playground", dataset), "Shift strength", 0.5)
    assert "waits for a click" in said(app) and not charts(app)
    assert app.session_state["workspace"].run.setup.shift == Shift()
    app.button(key="run-playground").click()
    assert len(charts(settle(app))) == 3 and "Shift strength: 0.5" in said(app)


@pytest.mark.slow
def test_in_a_browser_it_fits_hides_the_old_result_and_plays_the_rounds(new_tab, server):
    tab = new_tab("/playground").press("Few are positive")
    page, shown = (
        tab.page,
        "e => e.checkVisibility({opacityProperty: true, visibilityProperty: true})",
    )
    bottom = page.locator(".st-key-playground-result").evaluate(
        "e => e.getBoundingClientRect().bottom"
    )
    assert "with adaptation and" in tab.text() and bottom <= 720
    box = page.get_by_test_id("stSliderThumbValue").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] - 80, box["y"] + box["height"] + 8, steps=4)
    picture = page.locator(".st-key-playground-map .milviz-plot")
    assert not picture.evaluate(shown)
    (process := psutil.Process(server.pid)).suspend()  # as slow as a reply can be
    try:
        page.mouse.up()
        page.wait_for_timeout(1000)
        assert not picture.evaluate(shown)
    finally:
        process.resume()
    strength = float(tab.settle().page.get_by_role("slider").first.input_value())
    assert strength < 1 and f"Shift strength: {strength:g} " in tab.text()
    assert picture.evaluate(shown)
    page.get_by_text("Play the rounds").click()
    for title in ("Round 1: ", "Round 2: ", "Round 3: ", "Positiveness and prototypes"):
        page.locator(".milviz-title", has_text=title).wait_for()
