"""The lab-meeting demo, and other journeys, in real Chromium."""

import re

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz.analysis import findings
from tests.browser import ROOT
from tests.toys import HOSTILE, hostile_csv

SAMPLES = ROOT / "sample_data"


def test_the_eight_step_demo(new_tab, tmp_path):
    # 1. It opens on a result.
    tab = new_tab()
    assert any(trace["size"] == 10 and trace["x"] for trace in tab.traces("overview-map"))
    tab.chart("overview-weights")

    # 2. Drop in two files, and run.
    tab.go("Bags").tab("Your files").upload("Your bags", SAMPLES / "plane_training.csv")
    tab.upload("Test bags", SAMPLES / "plane_test.csv").press("Run MIKI")
    train, test = (milviz.read_bags(SAMPLES / f"plane_{side}.csv") for side in ("training", "test"))
    run = milviz.fit_run(train, test)

    # 3. Four answers, each above its figure.
    for name in ("shift", "keys", "ablation", "structure"):
        tab.chart(f"answer-{name}")
    for words in ("key instances shifted", "are true keys", "with adaptation", "Structure"):
        assert words in tab.text()

    # 4. Click a bag's only key. Without it, the score falls.
    only_key = np.flatnonzero(
        test.instance_labels
        & (np.add.reduceat(test.instance_labels, test.offsets[:-1]) == 1)[test.bag_of_instance]
    )
    row = only_key[test.instances[only_key, 0].argmax()]
    bag = test.bag_of_instance[row]
    tab.click_point("overview-map", *test.instances[row]).press("Inspect it")
    assert (
        f"Bag {test.ids[bag]} is labelled “positive”. It scores {run.bag_scores('test')[bag]:.2f}"
        in tab.text()
    )
    tab.page.get_by_test_id("stCheckbox").first.locator("label").first.click()
    without = float(re.search(r"off, it scores ([\d.]+)", tab.settle().text())[1])
    assert without < 0.5 < run.bag_scores("test")[bag]

    # 5. Keys only; lasso the cluster that grew.
    tab.go("MIKI").press("Keys only")
    tab.lasso("positiveness-map", [[2.2, -2], [5.15, -2], [5.15, 2], [2.2, 2]])
    drawer = tab.page.get_by_role("dialog").inner_text()
    held = re.search(r"holds (\d+) training and (\d+) test", drawer)
    x, y = findings.finding(run, "projection").points[run.rounds[-1].candidates].T
    assert int(held[1]) + int(held[2]) == ((x > 2.2) & (abs(y) < 2)).sum()
    assert int(held[2]) > 5 * int(held[1]) > 0
    assert tab.traces("lasso-features")[0]["x"][0] > 0.8
    rows = pd.read_csv(tab.download(tab.page.locator(".st-key-csv-lasso-rows button"), tmp_path))
    assert len(rows) == int(held[1]) + int(held[2]) and (rows["concept"] == "east").mean() > 0.9
    tab.page.get_by_role("dialog").get_by_label("Close").click()

    # 6. Turn the weights off.
    unweighted = milviz.MIKI(weigh_bags=False, weigh_instances=False).fit(train, test_bags=test)
    flipped = test.ids[unweighted.predict(test) != run.model.predict(test)]
    tab.go("Compare").tab("Flipped bags").chart("flips")
    flips = (
        f"the call flips on {len(flipped)} of {len(test)} test bags:"
        if len(flipped)
        else "no bag flips."
    )
    assert f"From MIKI without its weights to MIKI with them, {flips}" in tab.text()

    # 7. Drag ε, on the bag of step 4.
    tab.go("Graphs")
    assert test.ids[bag] in tab.page.get_by_role("combobox", name="Bag").first.input_value()

    def drawn():
        nodes = next(trace for trace in tab.traces("epsilon-graph") if trace["data"])
        edges = int(re.search(r"instances, (\d+) edges?", tab.text())[1])
        return (nodes["x"], nodes["y"]), edges, np.sum(tab.traces("affinity-matrix")[0]["z"])

    before = drawn()
    tab.slide("ε, for MIGraph", "End")
    after = drawn()
    assert after[0] == before[0] and after[1] > before[1] and after[2] > before[2]

    # 8. Export a figure, and save the run.
    buttons = tab.page.locator(".st-key-figure-epsilon-graph .milviz-images")
    assert "ε-graph" in tab.download(buttons.get_by_text("SVG"), tmp_path).read_text("utf-8")
    assert tab.download(buttons.get_by_text("PNG"), tmp_path).read_bytes()[:4] == b"\x89PNG"
    tab.go("Save and export")
    saved = tab.download(tab.page.get_by_role("button", name="Save the run"), tmp_path)
    pd.testing.assert_frame_equal(milviz.load_run(saved).predict(), run.predict())


@pytest.mark.slow
def test_a_link_opens_a_deep_page_and_a_sorted_table_selects_by_id(new_tab):
    tab = new_tab("/shift?sample=sports&strength=0.5")
    assert "After: strength 0.5" in tab.text()
    tab.go("MIKI").tab("Predictions")
    run = milviz.fit_run("sports", shift={"strength": 0.5})
    grid = tab.page.locator(".st-key-predictions").bounding_box()
    for _ in range(2):  # by falling id
        tab.page.mouse.click(grid["x"] + 25, grid["y"] + 15, delay=50)
        tab.settle()
    tab.page.mouse.click(grid["x"] + 25, grid["y"] + 50, delay=50)
    assert "Selected: test bag test-120" in tab.settle().text()
    assert f"It scores {run.bag_scores('test')[-1]:.2f}" in tab.go("Inspector").text()
    assert "Points in a plane" in new_tab("/bags").text()


def test_users_text_stays_text_on_every_page_and_in_the_report(new_tab, tmp_path):
    (tmp_path / "**x**.csv").write_bytes(hostile_csv())
    tab = new_tab("/bags").tab("Your files").upload("Your bags", tmp_path / "**x**.csv")
    tab.press("Run MIKI")
    injected = tab.page.locator('img[src="x"], a[href*="a.example"], .katex')
    for title in ("Overview", "Bags", "Shift", "MIKI", "Graphs", "Compare", "Inspector"):
        assert tab.go(title) and injected.count() == 0, title
    assert all(text in tab.text() for text in HOSTILE)
    tab.go("Save and export")
    report = tab.download(tab.page.get_by_role("button", name="Report"), tmp_path)
    tab.page.context.set_offline(True)
    tab.page.goto(report.as_uri())
    tab.requests.remove(report.as_uri())
    tab.page.wait_for_function(
        "document.querySelectorAll('.js-plotly-plot .cartesianlayer .trace').length >= 7"
    )
    assert injected.count() == 0 and HOSTILE[1] in tab.page.inner_text("body")
