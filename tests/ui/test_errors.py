"""The Errors page, and the filter on every page."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz import Bags
from milviz.data.bags import text_array
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from tests.explorer import charts, go_to, labelled, open_page, said, settle
from tests.toys import HOSTILE, easy_bags

QUICK = Setup(settings={"n_rounds": 1, "n_concepts": 2, "start": "all"})


def how_to_read(app):
    return {key: " ".join(spec["layout"]["meta"]["lines"]) for key, spec in charts(app).items()}


def set_filter(app, conditions):
    app.session_state["workspace"].choices.panels["filter"] = conditions
    return settle(app)


def test_pages_follow_the_filter_and_the_fit_does_not():
    arrays, y = easy_bags(n_bags=48)
    bags = Bags.from_arrays(arrays, np.where(y, "c", np.resize(["a", "b"], 48)))
    bags = replace(bags, sites=text_array(np.resize(HOSTILE[:3], 48)))
    app = open_page("errors", Dataset("toy", bags), replace(QUICK, positive=("c",)))
    run = app.session_state["workspace"].run
    set_filter(app, {"site": HOSTILE[1:3], "bag label": ["b", "c"]})  # the run merges a and b
    kept = [i for i in run.test.ids if int(i) % 3 and bags.labels[int(i)] != "a"]
    assert f"of {len(kept)} labelled test bags" in said(app)
    assert f"Filtered to {len(kept)} of {len(run.test)} test bags" in how_to_read(app)["confusion"]
    app.session_state["miki-tab"] = "Predictions"
    assert sorted(go_to(app, "miki").dataframe[0].value["bag"]) == sorted(kept)
    assert all("Filtered to" in how for how in how_to_read(go_to(app, "bags")).values())

    set_filter(app, {"site": HOSTILE[:1], "bag": ["1"]})
    for page in ("bags", "miki", "errors"):
        assert "Nothing passes the filter" in said(go_to(app, page))
    labelled(app.button, "Clear the filter").click()
    assert f"of {len(run.test)} labelled test bags" in said(settle(app))
    assert app.session_state["workspace"].run is run and not app.warning


def test_without_test_labels_it_says_what_it_needs():
    train, test = Bags.from_arrays(*easy_bags()), Bags.from_arrays(easy_bags(1)[0])
    app = open_page("errors", Dataset("toy", train, test), QUICK)
    assert "need test bags with labels" in said(app) and list(charts(app)) == ["error-scores"]


def test_on_noise_it_warns_first_and_singles_nothing_out():
    rng = np.random.default_rng(0)
    bags = Bags.from_arrays(list(rng.normal(size=(80, 4, 3))), np.arange(80) % 2)
    bags = replace(bags, sites=text_array(rng.integers(4, size=80)))
    app = open_page("errors", Dataset("noise", bags), QUICK)
    app.session_state["errors-tab"] = "By site or column"
    texts = [getattr(e, "value", "") for e in settle(app).main if e.type in ("warning", "markdown")]
    assert "no better than chance" in texts[0] and "No value of “site”" in said(app)


@pytest.mark.slow
def test_a_cell_opens_its_bags_and_the_threshold_and_the_filter_move_them(new_tab, tmp_path):
    tab, table = new_tab("/errors?sample=plane"), milviz.fit_run("plane").predict()

    def listed():
        path = tab.download(tab.page.get_by_test_id("stDownloadButton").first, tmp_path)
        return path.name, pd.read_csv(path)["bag"].tolist()

    tab.slide("Threshold", "PageUp", 2).click_point("confusion", 1, 0)
    missed = table.query("label == 'positive' and score <= 0.7").sort_values("score")["bag"]
    assert listed() == ("errors-bags.csv", missed.tolist()) and len(missed) > 1
    assert "exploration on the test labels" in tab.text()

    tab.press("Filter")
    for label, text in (("Filter by", "bag"), ("bag", missed.iloc[1])):
        box = tab.page.get_by_role("combobox", name=label).last
        box.fill(text)
        tab.page.get_by_role("option", name=text, exact=True).click()
        tab.settle()
    tab.page.reload()
    assert listed() == ("errors-bags-filtered-1-of-120-bags.csv", [missed.iloc[1]])
    image = tab.download(tab.page.locator(".st-key-figure-confusion [data-format=svg]"), tmp_path)
    assert "Filtered to 1 of 120 test bags" in image.read_text("utf-8")
