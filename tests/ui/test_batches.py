"""What is finished of a sweep or of the sites stays, and is never mixed with other code's."""

import json
import threading
from pathlib import Path

import pytest

from milviz.analysis.batch import ADAPTED
from milviz.analysis.sites import Sites
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.models.baselines.linear import MaxLogistic, MeanLogistic
from milviz.ui import jobs
from tests.analysis.cases import QUICK, three_sites, two_files
from tests.explorer import charts, labelled, open_page, said, settle

SWEEP_TAB = "When does it help?"
RELEASED = json.loads((Path(__file__).parents[1] / "saved/batches-of-format-2.json").read_text())


@pytest.fixture(autouse=True)
def no_other_analyses(monkeypatch):
    monkeypatch.setattr(jobs, "finding", lambda *_, **__: None)


def on_tab(app, tab):
    app.session_state["workspace"].held["open tabs"] = {"compare-tab": tab}
    app.session_state["compare-tab"] = tab
    return app


def small_sweep(setup=None):
    app = open_page("compare", two_files(3.0), setup or Setup(settings=QUICK))
    labelled(settle(on_tab(app, SWEEP_TAB)).selectbox, "Vary").select("C")
    labelled(settle(app).text_input, "Values").set_value("1, 9")
    labelled(app.number_input, "Seeds").set_value(1)
    return settle(app)


def sites(*baselines):
    app = open_page("compare", Dataset("three", three_sites()), Setup(settings=QUICK))
    return with_baselines(settle(on_tab(app, "Sites")), *baselines)


def with_baselines(app, *keys):
    labelled(app.multiselect, "Baselines").set_value(list(keys))
    return settle(app)


def run(app, name):
    app.button(key=f"start-{name}").click()
    return settle(app)


def from_the_release(app):
    workspace = app.session_state["workspace"]
    workspace.held["batches"] = {
        key: {tuple(cell): row for cell, row in rows} for key, rows in RELEASED.items()
    }
    workspace.cache.clear()
    return settle(app)


def table(app):
    return app.dataframe[0].value


def test_a_finished_sweep_stays_while_baselines_come_and_go():
    app = run(small_sweep(), "sweep")
    before = table(app)
    assert table(with_baselines(app, "mean-logistic")).equals(before)
    assert app.button(key="start-sweep").label == "Add 1 baseline"
    assert table(run(app, "sweep")).drop(columns=MeanLogistic.TITLE).equals(before)
    assert table(with_baselines(app)).equals(before)
    assert MeanLogistic.TITLE in table(with_baselines(app, "mean-logistic"))
    assert "start-sweep" not in [button.key for button in app.button]


def test_under_another_method_they_are_still_about_miki_with_its_settings():
    app = run(small_sweep(), "sweep")
    swept, at_sites = table(app), from_the_release(sites())
    scores = table(at_sites)
    for each, tab in ((app, SWEEP_TAB), (at_sites, "Sites")):
        labelled(each.selectbox, "Method").select("mean-logistic").run()
        labelled(each.button, f"Run {MeanLogistic.TITLE}").click()
        assert settle(each).session_state["workspace"].run.setup.method == "mean-logistic"
        settle(on_tab(each, tab))
    assert table(app).equals(swept) and table(at_sites).equals(scores)
    labelled(app.text_input, "Values").set_value("1, 9, 20")
    assert list(table(run(settle(app), "sweep"))["C"]) == ["1", "9", "20"]


def test_sites_go_on_when_the_baselines_change_and_then_only_those_are_run(monkeypatch):
    may_end, asked, measure = threading.Event(), [], Sites.measure

    def held_back(plan, cell, keys):
        asked.append(keys)
        may_end.wait(60)
        return measure(plan, cell, keys)

    monkeypatch.setattr(Sites, "measure", held_back)
    monkeypatch.setattr("milviz.analysis.sites.N_SEEDS", 1)
    app = sites()
    app.button(key="start-sites").click().run()
    labelled(app.multiselect, "Baselines").set_value(["max-logistic"]).run()
    may_end.set()
    assert len(table(settle(app))) == 3
    assert MaxLogistic.TITLE in table(run(app, "sites"))
    assert asked == [[ADAPTED]] * 3 + [["max-logistic"]] * 3


def test_a_sweep_of_the_release_is_shown_as_such_and_never_continued():
    app, rows = from_the_release(small_sweep()), next(iter(RELEASED.values()))
    old = [f"{row['accuracy, MIKI']:.2f}" for _, row in rows]
    assert list(table(app)["MIKI"]) == old and "from an earlier version" in said(app)
    assert "earlier version" in json.dumps(charts(app)["sweep"])
    assert MeanLogistic.TITLE in table(with_baselines(app, "mean-logistic"))
    assert app.button(key="start-sweep").label == "Run the sweep"
    fresh = table(run(with_baselines(small_sweep(), "mean-logistic"), "sweep"))
    assert table(run(app, "sweep")).equals(fresh) and "from an earlier version" not in said(app)
    labelled(app.toggle, "Show an earlier version's").set_value(True)
    assert list(table(settle(app))["MIKI"]) == old
    assert not from_the_release(small_sweep(Setup(settings=QUICK | {"gamma": 1}))).dataframe


def test_sites_of_the_release_are_shown_as_such():
    app, rows = from_the_release(sites("max-logistic")), list(RELEASED.values())[1]
    shown = [text[:4] for text in table(app)[MaxLogistic.TITLE]]
    assert shown == [f"{row[f'accuracy, {MaxLogistic.TITLE}']:.2f}" for _, row in rows]
    assert "from an earlier version" in said(app)
    assert app.button(key="start-sites").label == "Leave out each site"
