"""Clicks, lassos, the selection and saved images, in real Chromium."""

import re

import numpy as np
import pandas as pd
import pytest

import milviz
from tests.browser import serving, streamlit_run
from tests.toys import easy_bags
from tests.walk import Walk

_MANY_POINTS = """
import numpy as np, plotly.graph_objects as go, streamlit as st
from milviz.figures import theme
from milviz.ui import charts

st.title("WebGL")
x, y, colour = np.random.default_rng(st.slider("Seed", 0, 9)).random((3, 300))
points = go.Scattergl(x=x, y=y, mode="markers", marker_color=colour)
charts.show(theme.finish(go.Figure(points), "Points", "At random."), "points", scene=1)
"""
_NO_WEBGL = """const real = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...more) {
    return kind.includes("webgl") ? null : real.call(this, kind, ...more); };"""
_CHART = "document.querySelector('.st-key-{} .js-plotly-plot')"


def on_chart(tab, key, script):
    tab.chart(key)
    return tab.page.evaluate(f"(chart => {script})({_CHART.format(key)})")


def box(left, right, low, high):
    return [[left, low], [right, low], [right, high], [left, high]]


def is_in_sight(locator):
    found = locator.bounding_box()
    return found["y"] >= 0 and found["y"] + found["height"] <= 720


def lasso_rows(tab, folder):
    tab.chart("lasso-features")
    assert is_in_sight(tab.page.locator(".st-key-lasso-rows"))
    rows = pd.read_csv(tab.download(tab.page.locator(".st-key-csv-lasso-rows button"), folder))
    tab.page.get_by_role("dialog").get_by_label("Close").click()
    tab.settle()
    return rows


@pytest.mark.slow
def test_a_map_keeps_its_zoom_through_a_change_of_colour_and_a_click(new_tab):
    tab = new_tab("/bags")
    tab.page.locator(".st-key-bags-map").hover()
    tab.page.locator(".st-key-bags-map [data-title=Zoom]").click()
    tab.lasso("bags-map", [[2, -2], [5, 2]], is_closed=False)
    zoom = on_chart(tab, "bags-map", "chart._fullLayout.xaxis.range")
    assert zoom == pytest.approx([2, 5], abs=0.1)
    tab.page.get_by_role("combobox", name="Colour").click()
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


@pytest.mark.slow
def test_a_lasso_of_bags_gives_their_rows_and_other_pages_follow(new_tab, tmp_path):
    tab, run = new_tab("/miki?sample=plane").tab("Predictions"), milviz.fit_run("plane")
    scores = run.predict().sort_values("score", ascending=False)
    cut = 40 + np.diff(scores["score"][40:80]).argmin()  # a gap wide enough for a mouse
    level = scores["score"][cut : cut + 2].mean()
    tab.lasso("bag-scores", box(level, 1.02, -0.45, 1.45))
    chosen = set(scores["bag"][: cut + 1])
    assert f"of {len(chosen)} bags" in tab.page.get_by_role("dialog").inner_text()
    rows = lasso_rows(tab, tmp_path)
    assert set(rows["bag"]) == chosen and len(rows) == run.instances["bag"].isin(chosen).sum()

    tab.go("Compare").tab("Flipped bags")
    marked = "chart.data.flatMap(t => (t.selectedpoints ?? []).map(i => t.customdata[i][1]))"
    assert set(on_chart(tab, "flips", marked)) == chosen
    lit = "chart.data.flatMap(trace => trace.selectedpoints ?? []).length"
    assert on_chart(tab.go("Bags"), "bags-map", lit) == len(rows)
    assert "The lasso holds" not in tab.press("Clear").text()


@pytest.mark.slow
def test_a_graphs_nodes_take_a_lasso_and_the_kernels_cells_a_click(new_tab, tmp_path):
    tab = new_tab("/graphs")
    nodes = next(trace for trace in tab.traces("epsilon-graph") if trace["data"])
    ordered = np.sort(nodes["x"])
    gap = 1 + np.diff(ordered[1:-1]).argmax()
    cut = ordered[gap : gap + 2].mean()
    tab.lasso("epsilon-graph", box(-0.06, cut, -0.06, 1.06))
    left = [place + 1 for place, x in enumerate(nodes["x"]) if x < cut]
    assert lasso_rows(tab, tmp_path)["instance"].tolist() == left

    names = on_chart(tab.tab("All bags"), "kernel-matrix", "chart.data[0].text")
    tab.click_point("kernel-matrix", 80, 20).chart("bag-pair")
    first, second = (
        tab.page.get_by_role("combobox", name=name).first.input_value()
        for name in ("First bag", "Second bag")
    )
    assert names[20][80] == f"{first} and {second}"


def test_a_lasso_leaves_out_what_the_legend_hides(new_tab, tmp_path):
    tab = new_tab("/bags")
    tab.page.locator(".st-key-bags-map .legend .traces", has_text="test").click()
    tab.settle().lasso("bags-map", box(-1, 1, -1, 1))
    assert set(lasso_rows(tab, tmp_path)["side"]) == {"training"}
    assert on_chart(tab, "bags-map", "chart.data[1].visible") == "legendonly"


@pytest.mark.slow
def test_a_saved_image_names_its_data_and_leaves_out_the_selection(new_tab, tmp_path):
    def saved():
        button = tab.page.locator(".st-key-positiveness-map").get_by_text("SVG")
        image = tab.download(button, tmp_path).read_text("utf-8")
        return image, re.findall('<path class="point"[^>]*>', image)

    tab = new_tab("/miki")
    image, points = saved()
    for words in ("Positiveness and prototypes", "Data: Points in a plane", "Pink instances make"):
        assert words in image
    trace = next(trace for trace in tab.traces("positiveness-map") if trace["size"] == 10)
    tab.click_point("positiveness-map", trace["x"][-1], trace["y"][-1])
    assert is_in_sight(tab.page.get_by_text("Inspect it"))
    tab.lasso("positiveness-map", box(-1, 1, -1, 1))
    lasso_rows(tab, tmp_path)
    rings = "chart.data.filter(trace => trace.meta === 'selection').length"
    assert on_chart(tab, "positiveness-map", rings) == 2 and saved()[1] == points
    assert "Selected" not in tab.press("Clear").text() and not on_chart(
        tab, "positiveness-map", rings
    )


@pytest.mark.slow
def test_an_id_typed_in_full_opens_that_bag(new_tab, tmp_path):
    ids = [str(number) for number in range(72, 2, -1)]
    milviz.write_bags(milviz.Bags.from_arrays(*easy_bags(n_bags=70), ids), tmp_path / "bags.csv")
    tab = new_tab("/bags").tab("Your files").upload("Your bags", tmp_path / "bags.csv")
    tab.go("MIKI").press("Run MIKI")
    for title, name in (("Inspector", "7"), ("Graphs", "6")):
        field = tab.go(title).page.get_by_role("combobox", name="Bag").first
        field.fill(name)
        field.press("Enter")
        assert re.search(rf"Selected: \w+ bag {name}\n", tab.settle().text())


@pytest.mark.parametrize("has_webgl", [True, False])
def test_webgl_points_are_redrawn_whole_and_drawn_where_there_is_no_webgl(
    browser, has_webgl, tmp_path
):
    (tmp_path / "page.py").write_text(_MANY_POINTS)
    with serving(lambda port: streamlit_run(tmp_path / "page.py", port)) as server:
        walk = Walk(browser, server.url)
        if not has_webgl:
            walk.page.add_init_script(_NO_WEBGL)
            walk.page.reload()
        walk.slide("Seed", "ArrowRight")
        if has_webgl:
            assert walk.wrong_pixels("points") == 0
        assert walk.page.locator(".scatterlayer .point").count() == 300 * (not has_webgl)
        walk.page.context.close()


def test_a_chart_saved_before_plotly_has_loaded_is_saved_once_it_has(new_tab):
    page, held = new_tab("/errors?sample=plane").page, []
    page.route("**/plotly*.js*", lambda route: held.append(route))
    page.reload(wait_until="domcontentloaded")
    page.locator(".st-key-figure-confusion [data-format=svg]").click()
    with page.expect_download(timeout=30_000) as event:
        (route,) = held
        route.continue_()
    assert event.value.suggested_filename == "confusion.svg"
