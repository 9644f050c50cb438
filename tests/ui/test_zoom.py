"""A mark that is planted in a slide is found there at every zoom, in every picture and file."""

import base64
import io
import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import openslide
import pytest
from PIL import Image
from scipy.ndimage import binary_opening
from starlette.requests import Request

import milviz
from milviz import figures
from milviz.cli.program import main
from milviz.data.places import slide_of
from milviz.figures.heat import Heat, Scene
from milviz.ui import tile_server
from milviz.ui.state import Workspace
from milviz.ui.upload import paths
from tests.browser import Tab, serving
from tests.explorer import go_to, labelled, new_app, said, settle
from tests.marked_slides import BLUE, KEY, MARK, SIDE, write_features, write_slides

NAMES = [f"s{i}" for i in range(16)]
MIDDLE = np.reshape(MARK, (2, 2)).mean(axis=0).tolist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the slides, STAMP's features, and a run that was saved without the slides."""
    write_slides((folder := tmp_path_factory.mktemp("study")) / "slides", NAMES)
    bags = milviz.read_bags(write_features(folder / "features", NAMES, "STAMP"))
    milviz.fit_run(bags[:12], bags[12:], max_landmarks=60).save(folder / "run.milviz")
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.setattr(openslide.OpenSlide, "associated_images", property(pytest.fail))
    return milviz.load_run(folder / "run.milviz", slides=folder / "slides")


def inspector(run):
    app = new_app()
    app.session_state["workspace"] = workspace = Workspace(dataset=run.dataset)
    workspace.setup, workspace.run = run.setup, run
    return go_to(app, "inspector")


def zoom_of(app):
    charts = (json.loads(chart.proto.bytes) for chart in app.get("bidi_component"))
    return next((chart["slide"] for chart in charts if chart.get("slide")), None)


def fetched(address):
    scope = {"type": "http", "method": "GET", "path": f"/lab/{address}"}
    return tile_server.ROUTE.endpoint(Request(scope | tile_server.ROUTE.matches(scope)[1]))


def box_of(is_marked):
    ys, xs = np.nonzero(is_marked)
    return np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])


def pictures(figure):
    sources = (base64.b64decode(each.source.partition(",")[2]) for each in figure.layout.images)
    return [np.asarray(Image.open(io.BytesIO(source))) for source in sources]


def test_the_mark_and_its_heat_lie_in_one_place_at_three_zooms_and_in_the_geojson(run, folder):
    zoom = zoom_of(inspector(run))
    assert zoom["spots"] == [MIDDLE] and zoom["mpp"] == pytest.approx(0.25)
    for level in (0, 2, 4):
        span = zoom["tile"] * 2**level
        x, y = MARK[0] // span, MARK[1] // span
        tissue, heat = (
            np.asarray(Image.open(io.BytesIO(fetched(f"{zoom[layer]}/{level}/{x}/{y}").body)))
            for layer in ("tissue", "heat")
        )
        for is_marked in (tissue[..., 0] < 120, heat[..., 3] > 0):
            found = box_of(is_marked) * 2**level + np.array([x, y] * 2) * span
            assert found == pytest.approx(MARK, abs=2**level - 0.5)
    flags = [
        "--slides",
        folder / "slides",
        "--geojson",
        folder / "qupath",
        "--out",
        folder / "p.csv",
    ]
    main(list(map(str, ["predict", folder / "run.milviz", folder / "features" / "s13.h5", *flags])))
    tiles = json.loads((folder / "qupath" / "s13.geojson").read_text())["features"]
    (key,) = (tile for tile in tiles if tile["properties"]["classification"]["name"] == "Positive")
    assert key["geometry"]["coordinates"][0][0:3:2] == [list(MARK[:2]), list(MARK[2:])]


def test_only_the_tiles_that_a_page_was_told_of_are_served(run):
    tissue = zoom_of(inspector(run))["tissue"]
    for address in ("tiles/0123/0/0/0", f"{tissue}/99/0/0", f"{tissue}/0/9/0", f"{tissue}/0/0/5"):
        assert fetched(address).status_code == 404


def test_the_galleries_and_the_errors_show_the_real_patches(run):
    prototype = pictures(figures.prototype_gallery(run))[0]
    assert box_of(prototype[..., 0] < 120).tolist() == [32, 32, 96, 96]
    whole, top, *others = pictures(figures.overlay_gallery(run, count=1, opacity=0))
    assert box_of(whole[..., 0] < 120) * 4200 / whole.shape[1] == pytest.approx(MARK, abs=12)
    assert np.abs(top - np.array(BLUE)).mean() < 4 and len(others) == 2
    wrong = replace(run, contributions=-run.contributions)
    assert "Its most positive patches" in said(go_to(inspector(wrong), "errors"))


@pytest.mark.parametrize("seed", range(5))
def test_a_pixel_has_the_mean_of_the_patches_over_it(seed):
    rng, grey = np.random.default_rng(seed), ((0, "#000000"), (1, "#ffffff"))
    corners, values = (
        rng.integers(-8, 45, (40, 2)),
        rng.uniform(-1, 1, 40) * rng.integers(2, size=40),
    )
    heat = Heat(np.hstack([corners, corners + 7.0]), values, 0, grey)
    drawn = np.asarray(heat.image((3, 5, 43, 35), (40, 30)))
    for y, x in np.ndindex(30, 40):
        over = values[((corners <= [x + 3, y + 5]) & (corners + 7 > [x + 3, y + 5])).all(axis=1)]
        assert (drawn[y, x, 3] > 0) == (over.sum() > 0)
        assert over.sum() <= 0 or abs(drawn[y, x, 0] - 127.5 * (1 + over.mean())) < 0.51


def test_a_hot_spot_is_the_top_of_a_group_that_touches():
    corners = np.array([[0, 0], [1, 1], [2, 1], [5, 5], [3, 3], [4, 4], [np.nan] * 2]) * SIDE
    values = np.array([0.2, 0.7, 0.3, 0.9, 0.1, -0.5, 1])
    for threshold, expected in ((-1, [3, 1, 4]), (0.25, [3, 1]), (0.95, [])):
        heat = Heat(np.hstack([corners, corners + SIDE]), values, threshold, ())
        assert heat.hot_spots().tolist() == expected


def test_the_folder_is_typed_for_a_saved_run_under_the_rules_on_paths(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setenv(paths.VARIABLE, str(tmp_path))
    shutil.copytree(folder / "slides", tmp_path / "copies")
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "s13.tiff").symlink_to(folder / "slides" / "s13.tiff")
    app = inspector(milviz.load_run(folder / "run.milviz"))
    for typed, refusal in ((folder / "slides", "only paths within"), ("links", "holds no slide")):
        labelled(app.text_input, "Folder of slides").set_value(str(typed))
        assert refusal in said(settle(app)) and zoom_of(app) is None
    labelled(app.text_input, "Folder of slides").set_value("copies")
    assert zoom_of(settle(app))
    app.session_state["workspace"].run = milviz.load_run(folder / "run.milviz")  # as on a restart
    assert zoom_of(settle(app))
    shutil.rmtree(tmp_path / "copies")
    assert "no longer where it was" in said(settle(app)) and zoom_of(app) is None


def test_an_uploaded_run_reads_only_the_slides_that_it_may(run, tmp_path):
    run.save(saved := tmp_path / "run.milviz")
    assert slide_of(run.test, 0) == slide_of(milviz.load_run(saved).test, 0)
    for may_read, is_shown in ((None, False), (lambda path: path.name == "s12.tiff", True)):
        with saved.open("rb") as upload:
            milviz.load_run(upload, may_read=may_read).save(again := tmp_path / "again.milviz")
        test = milviz.load_run(again).test  # as a workspace keeps it
        assert [Scene.of(test, i).patch(KEY) is not None for i in (0, 1)] == [is_shown, False]


@pytest.mark.slow
def test_wheel_drag_click_and_hot_spot_in_a_browser(folder, browser):
    def command(port):
        words = [folder / "run.milviz", "--slides", folder / "slides", "--port", port]
        return [sys.executable, "-m", "milviz", *map(str, words), "--no-browser"]

    def marks_box():
        """On the screen, once it agrees with the chart's axes."""
        page.wait_for_timeout(300)
        page.locator(".milviz-slide[aria-busy=false]").wait_for()
        expected = np.ravel(tab.pixels("overlay", [MARK[:2], MARK[2:]]))
        screen = np.asarray(Image.open(io.BytesIO(page.screenshot())))[..., :3]
        is_blue = np.abs(screen - np.array(BLUE)).max(axis=-1) < 25
        assert box_of(binary_opening(is_blue, np.ones((9, 9)))) == pytest.approx(expected, abs=4)
        return expected

    with serving(command) as server:
        page = (tab := Tab(browser, server.with_token("/inspector"), height=900).settle()).page
        page.locator(".milviz-slide-tools input").fill("0")
        whole = marks_box()
        page.mouse.move(*whole[:2])
        page.mouse.wheel(0, -200)
        near = marks_box()
        assert near == pytest.approx([*whole[:2], *(2 * whole[2:] - whole[:2])], abs=2)
        page.mouse.down()
        page.mouse.move(near[0] - 90, near[1] - 40, steps=4)
        page.mouse.up()
        assert marks_box() == pytest.approx(near - [90, 40] * 2, abs=2)
        page.get_by_label("Next hot spot").click()
        spot = marks_box()
        assert spot[2] - spot[0] > 100 and "Hot spot 1 of 1" in tab.text()
        assert "50 µm" in page.locator(".milviz-slide").get_attribute("aria-label")
        tab.click_point("overlay", MARK[0] + 20, MARK[1] + 20)
        assert f"instance {KEY + 1}" in page.locator(".st-key-selection").inner_text()
        assert marks_box() == pytest.approx(spot, abs=1)
        page.get_by_role("button", name="Lasso", exact=True).click()
        tab.lasso(
            "overlay", (MIDDLE + np.array([[-90, -90], [350, -90], [350, 90], [-90, 90]])).tolist()
        )
        page.get_by_text("The lasso holds 2 test instances").first.wait_for()
        page.context.close()
