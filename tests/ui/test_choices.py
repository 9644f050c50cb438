"""Choices belong to a data set, also in a workspace of an earlier release."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from milviz import MIKI
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.export.geojson import zipped
from milviz.export.store import Store
from tests.analysis.cases import QUICK, three_sites, two_files
from tests.encoders.raw import images
from tests.explorer import charts, go_to, labelled, open_page, said, settle
from tests.ui.test_upload_panel import drop, role_box, study
from tests.ui.test_workspace import lab, tab_of, workspace  # noqa: F401

NAMES = [f"{kind}/{i}.png" for kind in ("good", "defective") for i in range(6)]
PLATES, TILES = (zipped(images(*names).items()) for names in (NAMES, NAMES[1:]))
RELEASED = Path(__file__).parents[1] / "saved" / "workspace-2"
SHARE = "What share of the test bags do you expect to be positive?"


@pytest.fixture
def app(lab):  # noqa: F811
    return tab_of(lab.open(), "bags", "bags-source", "Your files")


def choose_everything(app):
    labelled(app.selectbox, "Positive class").set_value("benign").run()
    labelled(app.selectbox, "Scaling").set_value("standard").run()
    labelled(app.toggle, "Fill missing values").set_value(True).run()
    labelled(go_to(app, "shift").slider, "Shift strength").set_value(0.35).run()
    labelled(go_to(app, "overview").number_input, SHARE).set_value(0.2).run()
    workspace(app).choices.panels["filter"] = {"bag label": ["benign"]}
    return workspace(go_to(app, "bags")).setup


def encoded(app, name, archive):
    drop(app, 0, {name: archive})
    labelled(app.button, "Encode with texture").click()
    return settle(app)


@pytest.mark.parametrize("name", ["other.csv", "study.csv"])
def test_an_unrelated_file_starts_afresh_and_the_first_gets_its_choices_back(app, lab, name):  # noqa: F811
    method = workspace(app).setup.settings
    drop(app, 0, {"study.csv": study()})
    chosen = choose_everything(app)
    drop(app, 0, {name: study(1)})
    fresh = workspace(app).setup
    assert fresh == Setup(fresh.shift, settings=method) and fresh.shift.changes() == {"strength": 0}
    assert "as you chose" not in said(app) and "Filtered" not in said(app)
    lab.restart()
    drop(app := lab.open(), 0, {"study.csv": study()})
    assert workspace(app).setup == chosen and "Filtered" in said(app)


def test_a_file_that_is_mended_or_read_again_keeps_its_choices(app):
    drop(app, 0, {"study.csv": study()})
    chosen = choose_everything(app)
    drop(app, 0, {"study.csv": study(na_rep="0.5")})
    role_box(app, "spare").set_value("ignore").run()
    bags = workspace(app).dataset.bags
    assert (bags.n_missing, bags.n_features) == (0, 2)
    assert workspace(app).setup == chosen and "Filtered" in said(app)


def test_the_method_comes_along_to_new_data_and_miki_s_waiting_share_does_not(app):
    drop(app, 0, {"study.csv": study()})
    choose_everything(app)
    labelled(app.selectbox, "Method").set_value("miGraph").run()
    drop(app, 0, {"other.csv": study(1)})
    assert workspace(app).setup.method == "miGraph"
    labelled(app.selectbox, "Method").set_value("MIKI").run()
    assert "expected_positive_share" not in workspace(app).setup.settings


def test_an_expected_share_goes_with_its_test_file(app):
    drop(app, 0, {"study.csv": study()})
    drop(app, 1, {"spring.csv": study(1)})
    labelled(go_to(app, "overview").number_input, SHARE).set_value(0.2).run()
    role_box(go_to(app, "bags"), "spare").set_value("ignore").run()
    assert workspace(app).setup.settings["expected_positive_share"] == 0.2
    drop(app, 1, {"autumn.csv": study(2)})
    assert "expected_positive_share" not in workspace(app).setup.settings


def test_an_overlay_s_threshold_stays_over_patch_sizes_and_not_over_data_sets(app):
    def threshold():
        value = labelled(go_to(app, "inspector").slider, "Threshold").value
        go_to(app, "bags")
        return value

    encoded(app, "plates.zip", PLATES)
    labelled(go_to(app, "inspector").slider, "Threshold").set_value(0.5).run()
    labelled(go_to(app, "bags").number_input, "Patch size, pixels").set_value(14).run()
    labelled(app.button, "Encode with texture").click()
    assert workspace(settle(app)).dataset.bags.sizes[0] == 8 and threshold() == 0.5
    encoded(app, "tiles.zip", TILES)
    assert threshold() == 0
    encoded(app, "plates.zip", PLATES)
    assert threshold() == 0.5


def test_the_counts_the_featured_bag_and_the_predictions_follow_the_filter(app):
    run = workspace(encoded(app, "plates.zip", PLATES)).run
    scores = run.bag_scores("test")
    other = next(c for c in set(run.test.labels) if c != run.test.labels[scores.argmax()])
    workspace(app).choices.panels["filter"] = {"bag label": [other]}
    passes = run.test.labels == other
    best = run.test.ids[passes][np.argmax(scores[passes])]
    assert best in charts(settle(app))["first-picture"]["layout"]["meta"]["title"]
    assert labelled(app.metric, "Test bags").value == str(passes.sum())
    assert f"filtered, of {len(run.test)}" in said(app)
    sentence = f"calls {(scores[passes] > 0.5).sum()} of {passes.sum()} filtered test bag"
    assert sentence in said(go_to(app, "overview"))
    assert sentence in said(tab_of(app, "miki", "miki-tab", "Predictions"))


def test_a_released_workspace_opens_whole(lab, monkeypatch):  # noqa: F811
    """Three tabs: on a table, on a sample with that table set aside, and on images."""
    shutil.copytree(RELEASED, Store.of("a").folder)
    monkeypatch.setattr(MIKI, "fit", None)
    for tab in ("table", "sample"):
        app = tab_of(lab.open(tab), "bags", "bags-source", "Your files")
        if tab == "sample":
            assert workspace(app).dataset.sample == "plane" and "Filtered" not in said(app)
            labelled(app.button, "Use it again").click().run()
        else:
            assert labelled(app.selectbox, "Colour").value == "spare"
            assert workspace(app).choices.panels["numbers"] == {"sweep-seeds": 2}
        assert labelled(app.selectbox, "Positive class").value == "benign"
        assert labelled(app.selectbox, "Scaling").value == "standard"
        assert role_box(app, "spare").value == "display" and "spare is at least 0" in said(app)
        assert workspace(app).run.dataset.name == "study.csv" and "stale" not in said(app).lower()
        assert not app.error

    app = settle(lab.open("images"))
    assert labelled(app.button, "Encoded with texture").disabled and not app.error
    assert labelled(app.selectbox, "Scaling").value == "none"
    assert labelled(go_to(app, "inspector").slider, "Threshold").value == 0.5
    assert "“Scaling” went from auto to none" in said(app)
    assert sorted(field.value for field in go_to(app, "runs").text_input) == ["", "first try"]
    assert said(app).count("open now") == 1


def test_saved_charts_name_their_own_data_under_a_stale_result(monkeypatch):
    def saved_with(app, chart):
        return " ".join(charts(app)[chart]["layout"]["meta"]["lines"])

    monkeypatch.setattr("milviz.analysis.sites.N_SEEDS", 1)
    monkeypatch.setattr("milviz.ui.jobs.finding", lambda *_, **__: None)
    app = open_page("runs", Dataset("earlier", two_files().bags), Setup(settings=QUICK))
    workspace(app).dataset = Dataset("three", three_sites())
    workspace(app).held["views"] = {"sites-baselines": []}
    tab_of(app, "compare", "compare-tab", "Sites").button(key="start-sites").click()
    app = tab_of(tab_of(app, "compare", "compare-tab", "Sites"), "compare", "compare-tab", "Sites")
    assert saved_with(app, "sites").startswith("Data: three, tested on each site in turn")
    assert saved_with(go_to(app, "bags"), "bag-sizes").startswith("Data: three, split by a shift")
    assert saved_with(go_to(app, "overview"), "overview-map").startswith("Data: earlier, split")
    assert "Rounds: 2" in saved_with(app, "overview-map")
