"""Clicks, lassos and redrawing in place, in real Chromium."""

import re

import numpy as np
import pandas as pd
import pytest

import milviz

_CHART = "document.querySelector('.st-key-{} .js-plotly-plot')"


def on_chart(tab, key, script):
    tab.chart(key)
    return tab.page.evaluate(f"(chart => {script})({_CHART.format(key)})")


def box(left, right, low, high):
    return [[left, low], [right, low], [right, high], [left, high]]


def lasso_rows(tab, folder):
    tab.chart("lasso-features")
    rows = pd.read_csv(tab.download(tab.page.locator(".st-key-csv-lasso-rows button"), folder))
    tab.page.get_by_role("dialog").get_by_label("Close").click()
    tab.settle()
    return rows


def test_a_map_keeps_its_zoom_through_a_change_of_colour_and_a_click(new_tab):
    tab = new_tab("/bags")
    assert {trace["type"] for trace in tab.traces("bags-map")} == {"scattergl"}
    tab.page.locator(".st-key-bags-map").hover()
    tab.page.locator(".st-key-bags-map [data-title=Zoom]").click()
    tab.lasso("bags-map", [[2, -2], [5, 2]], is_closed=False)
    zoom = on_chart(tab, "bags-map", "chart._fullLayout.xaxis.range")
    assert zoom == pytest.approx([2, 5], abs=0.1)
    traces = tab.press("bag label").traces("bags-map")
    assert [trace["name"] for trace in traces] == ["negative", "positive"]
    x, y, name = max(
        point
        for point in zip(traces[1]["x"], traces[1]["y"], traces[1]["text"], strict=True)
        if point[0] < 4.9 and abs(point[1]) < 1.5
    )
    bag = re.match(r"Bag (\S+)", name)[1]
    assert re.search(rf"Selected: \w+ bag {bag},", tab.click_point("bags-map", x, y).text())
    assert on_chart(tab, "bags-map", "chart._fullLayout.xaxis.range") == zoom
    tab.press("Bags of digits")
    assert on_chart(tab, "bags-map", "chart._fullLayout.xaxis.range[0]") < -10


def test_a_lasso_of_bags_gives_their_rows_and_other_pages_follow(new_tab, tmp_path):
    tab, run = new_tab("/miki").tab("Predictions"), milviz.fit_run("plane")
    scores = run.predict().sort_values("score", ascending=False)
    cut = 40 + np.diff(scores["score"][40:80]).argmin()  # a gap wide enough for a mouse
    level = scores["score"][cut : cut + 2].mean()
    tab.lasso("bag-scores", box(-3, 123, level, 1.03))
    chosen = set(scores["bag"][: cut + 1])
    assert f"of {len(chosen)} bags" in tab.text()
    rows = lasso_rows(tab, tmp_path)
    assert set(rows["bag"]) == chosen and len(rows) == run.instances["bag"].isin(chosen).sum()

    tab.go("Compare").tab("Flipped bags")
    marked = "chart.data.flatMap(t => (t.selectedpoints ?? []).map(i => t.customdata[i][1]))"
    assert set(on_chart(tab, "flips", marked)) == chosen
    ringed = next(t for t in tab.go("Bags").traces("bags-map") if t["name"] == "selected")
    assert len(ringed["x"]) == len(rows)
    assert "The lasso holds" not in tab.press("Clear").text()


def test_a_graphs_nodes_take_a_lasso_and_the_kernels_cells_a_click(new_tab, tmp_path):
    tab = new_tab("/graphs")
    nodes = next(trace for trace in tab.traces("epsilon-graph") if trace["data"])
    ordered = np.sort(nodes["x"])
    gap = 1 + np.diff(ordered[1:-1]).argmax()
    cut = ordered[gap : gap + 2].mean()
    tab.lasso("epsilon-graph", box(-0.06, cut, -0.06, 1.06))
    left = [int(name) for name, x in zip(nodes["text"], nodes["x"], strict=True) if x < cut]
    assert lasso_rows(tab, tmp_path)["instance"].tolist() == left

    cells = next(t for t in tab.tab("All bags").traces("kernel-matrix") if t["text"])
    tab.click_point("kernel-matrix", 80, 20).chart("bag-pair")
    first, second = (
        tab.page.get_by_role("combobox", name=name).first.input_value().split()[0]
        for name in ("First bag", "Second bag")
    )
    at = [text.startswith(f"{first} and {second}:") for text in cells["text"]].index(True)
    assert (cells["x"][at], cells["y"][at]) == pytest.approx((80, 20), abs=1)


def test_a_browser_without_webgl_draws_every_point(new_tab):
    tab = new_tab()
    tab.page.add_init_script(
        """const real = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...more) {
            return kind.includes("webgl") ? null : real.call(this, kind, ...more); };"""
    )
    tab.page.reload()
    tab.settle().chart("overview-map")
    assert tab.page.locator(".st-key-overview-map .scatterlayer .point").count() == 1_569
