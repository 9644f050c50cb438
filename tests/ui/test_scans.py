"""Slides on the Bags page, from their folder to bags."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import milviz
from milviz.data.places import slides_of
from milviz.export.geojson import zipped
from milviz.ui import FILES_VARIABLE, snapshots
from milviz.ui.upload import paths
from tests.browser import Tab, serving
from tests.encoders.scans import LESION, PURPLE, write_slide, write_study
from tests.explorer import labelled, new_app, said, settle
from tests.marked_slides import write_features, write_slides
from tests.ui.panels import open_panel
from tests.ui.test_raw_data import dataset, drop, press, type_path


@pytest.fixture(autouse=True)
def no_fit(monkeypatch, tmp_path):
    monkeypatch.setattr("milviz.ui.running.start", lambda: None)
    monkeypatch.setenv(paths.VARIABLE, str(tmp_path / "open"))


def test_slides_get_their_question_and_their_outline_before_they_are_encoded(tmp_path):
    folder = write_study(tmp_path / "open/study", mpp=None)
    (folder / "tumor/cut.svs").write_bytes(b"no")
    type_path(app := open_panel("upload_panel"), folder)
    assert "How many microns" in said(settle(app))
    assert not any(button.label.startswith("Encode") for button in app.button)
    labelled(app.number_input, "Or another number").set_value(0.25).run()
    labelled(settle(app).number_input, "Patch size, pixels").set_value(64)
    for words in ("4 slides makes 32 patches", "will take under a minute", "cut.svs cannot be"):
        assert words in said(settle(app))
    assert dataset(app).sample
    press(app, "Encode with texture")
    expected = milviz.read_slides(folder, patch_size=64, slide_mpp=0.25)
    assert dataset(app).bags.fingerprint == expected.fingerprint

    new = write_slide(tmp_path / "open/new.tiff", mpp=None)  # from another scanner, perhaps
    labelled(app.text_input, "Path of the test files").set_value(str(new))
    assert "pixel span in 'new.tiff'" in said(settle(app))
    labelled(app.number_input, "Or another number").set_value(0.5).run()
    assert dataset(press(settle(app), "Encode with texture")).test.sizes.tolist() == [32]


def test_the_rules_on_paths_hold_for_slides_and_their_features(tmp_path):
    folder = write_study(tmp_path / "open")
    type_path(app := open_panel("upload_panel"), folder)
    label = "Where each slide's features go, in place of the cache"
    labelled(settle(app).text_input, label).set_value(str(tmp_path)).run()
    assert "opens only paths within" in said(app)
    (folder / "tumor/link.tiff").symlink_to(write_slide(tmp_path / "closed.tiff"))
    type_path(app, folder)
    assert "link.tiff is a link to another folder" in said(app)


def test_a_workspace_keeps_the_bags_of_uploaded_slides_but_not_their_files(tmp_path):
    slides = write_study(tmp_path, 1).glob("*/*.tiff")
    files = {f"study/{path.parent.name}/{path.name}": path.read_bytes() for path in slides}
    drop(app := open_panel("upload_panel"), "Or a folder", files)
    press(settle(app), "Encode with texture")
    assert list(snapshots.take(app.session_state["workspace"])[1].values()) == [dataset(app)]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_nor_does_it_keep_slides_that_come_with_features(is_zipped, tmp_path):
    write_slides(write_features(tmp_path, "abcd"), "ab")
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    files = {"study.zip": zipped(files.items())} if is_zipped else files
    drop(app := open_panel("upload_panel"), "Your bags", files)
    assert len(slides_of(dataset(settle(app)).bags)) == 2
    assert list(snapshots.take(app.session_state["workspace"])[1].values()) == [dataset(app)]


def test_slides_on_the_command_line_wait_on_the_bags_page(tmp_path, monkeypatch):
    request = {"file": str(write_study(tmp_path / "open")), "test": None, "options": {}}
    monkeypatch.setenv(FILES_VARIABLE, json.dumps(request))
    app = new_app().run()
    assert "The tissue of 4 slides" in said(settle(app.switch_page("pages/bags.py")))


@pytest.mark.slow
def test_from_a_folder_of_slides_to_the_lesion_in_a_browser(tmp_path, browser):
    def enter(label, text):
        page.get_by_label(label, exact=True).fill(str(text))
        page.keyboard.press("Enter")
        return tab.settle()

    folder = write_study(tmp_path / "open/study", each=6)
    with serving() as server:
        page = (tab := Tab(browser, server.with_token("/bags"), height=900).settle()).page
        tab.tab("Your files")
        enter("Path of the training files", folder)
        assert "12 slides makes 96 patches" in enter("Patch size, pixels", 128).text()
        tab.press("Encode with texture").press("Run MIKI").go("Inspector")
        page.locator(".milviz-slide-tools input").fill("0")
        page.get_by_label("Next hot spot").click()
        page.wait_for_timeout(300)
        view = page.locator(".milviz-slide[aria-busy=false]").screenshot()
        pixels = np.asarray(Image.open(io.BytesIO(view)))[..., :3]
        ys, xs = np.nonzero(np.abs(pixels - np.array(PURPLE)).max(axis=-1) < 15)
        assert [ys.mean(), xs.mean()] == pytest.approx(np.divide(pixels.shape[:2], 2), abs=8)
        assert len(ys) > 0.8 * (LESION[2] - LESION[0]) ** 2  # at full size or more
        page.context.close()
