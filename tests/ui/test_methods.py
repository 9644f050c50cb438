from dataclasses import replace

import pandas as pd
import pytest

from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.ui.shell import PAGES
from milviz.ui.state import Selection
from tests.explorer import charts, go_to, labelled, open_page, said, settle

TABS = {
    "inspector": ("On the image", "Gallery", "Graph and nearest bags", "All instances"),
    "export": ("Save", "Pictures and GeoJSON", "Reproduce", "Open a run"),
}
SKIPPED = ("playground", "graphs", "shift", "compare")  # tested on their own


def workspace(app):
    return app.session_state["workspace"]


def open_tab(app, page, name):
    app.session_state[f"{page}-tab"] = name
    return go_to(app, page)


def assert_every_page_draws(app, method):
    for page, _, _ in PAGES:
        for tab in TABS.get(page, [] if page in SKIPPED else [None]):
            open_tab(app, page, tab) if tab else go_to(app, page)
            assert not app.error and "Stale" not in said(app), (page, tab)
    assert f"{method} is wrong on" in said(go_to(app, "errors"))
    assert f"so {method} calls it" in said(open_tab(app, "inspector", "On the image"))
    assert "overlay" in charts(app)


@pytest.fixture
def app():
    return open_page("bags", Dataset.from_sample("photographs"), Setup(settings={"n_rounds": 2}))


def test_another_method_runs_on_every_page_and_miki_keeps_its_settings(app):
    labelled(app.selectbox, "Method").set_value("mean-logistic")
    labelled(go_to(settle(app), "errors").button, "Run Mean-pooled logistic").click()
    assert_every_page_draws(settle(app), "Mean-pooled logistic")
    labelled(go_to(app, "miki").button, "Run MIKI").click()
    assert len(workspace(settle(app)).run.rounds) == 2


def test_own_scores_open_as_a_run_that_other_bags_do_not_inherit(app):
    run = workspace(go_to(app, "errors")).run
    rows = run.instances.query("side == 'test'")
    scores = dict(zip(run.test.ids, 0.1 + 0.8 * run.truth(run.test), strict=True))
    table = pd.DataFrame({"bag": rows["bag"], "instance": rows["instance"]})
    table = table.assign(score=rows["bag"].map(scores), attention=rows["true key"] + 0.1)
    upload = ("mine.csv", table.to_csv(index=False).encode(), "text/csv")
    open_tab(app, "export", "Open a run").file_uploader[1].set_value(upload)
    labelled(open_tab(app, "export", "Open a run").button, "Open as a run").click()
    app.session_state["export-tab"] = "Open a run"
    own = workspace(settle(app)).run
    assert "Your model calls" in said(app) and "accuracy of 1.00" in said(app)
    assert ((own.on_side("test", own.positiveness) > 0) == run.test.instance_labels).all()
    workspace(app).selection = Selection("training", run.train.ids[0])
    assert_every_page_draws(app, "Your model")
    workspace(app).setup = replace(own.setup, own_split=False, shift=Shift(seed=5))
    labelled(go_to(settle(app), "errors").button, "Run again").click()
    assert "mine.csv scores other test bags" in said(settle(app)) and workspace(app).run is own
