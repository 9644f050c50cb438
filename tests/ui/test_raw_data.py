"""Images and documents in the explorer, from the upload box to the picture."""

import io
import json
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz.encoders import pretrained, texture
from milviz.export.geojson import zipped
from milviz.export.store import Store
from milviz.samples import documents, photographs
from milviz.ui import FILES_VARIABLE
from milviz.ui.text import literal
from milviz.ui.upload import paths, raw
from tests.encoders.raw import images, written
from tests.explorer import charts, go_to, labelled, new_app, open_page, said, settle
from tests.io.files import CSV
from tests.ui.panels import open_panel

FOLDERS = images("good/a.png", "good/b.png", "defective/c.png", "defective/d.png")
REVIEWS = documents.make_files()


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr("milviz.ui.running.start", lambda: None)
    return open_panel("upload_panel")


def drop(app, label, files):
    uploads = [(name, data, "application/octet-stream") for name, data in files.items()]
    labelled(app.file_uploader, label).set_value(uploads).run()
    assert not app.exception, app.exception


def press(app, label):
    labelled(app.button, label).click()
    return settle(app)


def dataset(app):
    return app.session_state["workspace"].dataset


def type_path(app, path):
    labelled(app.text_input, "Path of the training files").set_value(str(path)).run()
    assert not app.exception, app.exception


def test_a_folder_waits_for_its_patches_and_an_encoder(app):
    drop(app, "Or a folder", {f"plates/{name}": data for name, data in FOLDERS.items()})
    assert dataset(app).sample and "2 of the 8 patches" in said(app)
    labelled(app.number_input, "Patch size, pixels").set_value(14).run()
    labelled(app.slider, "Overlap").set_value(0.5).run()
    assert "21 of the 84 patches" in said(app)  # 7 × 3 in each 56 × 28
    press(app, "Encode with texture")
    expected = milviz.read_images(FOLDERS, patch_size=14, overlap=0.5)
    assert dataset(app).bags.fingerprint == expected.fingerprint
    assert dataset(app).files == ("plates/",) and dataset(app).reading["patch_size"] == 14

    drop(app, "Test bags (optional)", images("new.png"))
    assert dataset(settle(app)).test.sizes.tolist() == [21]
    app.button("remove-raw-test").click()
    assert dataset(settle(app)).test is None


def test_a_damaged_image_is_named_and_takes_nothing_away(app):
    drop(app, "Your bags", {"study.csv": CSV.encode()})
    drop(app, "Your bags", {"plates.zip": zipped((FOLDERS | {"good/cut.png": b"no"}).items())})
    assert "good/cut.png" in said(app) and dataset(app).name == "study.csv"
    assert all(button.disabled for button in app.button if "Encode" in button.label)


def test_photographs_outlive_a_later_zip_with_a_bad_picture(app):
    drop(app, "Your bags", {"plates.zip": zipped(FOLDERS.items())})
    press(app, "Encode with texture")
    drop(app, "Your bags", {"bad.zip": zipped((FOLDERS | {"good/cut.png": b"no"}).items())})
    assert "good/cut.png" in said(app) and "check_circle: plates.zip, 4 bags" in said(app)
    drop(app, "Test bags (optional)", images("new.png"))
    app.button("remove-raw-training").click()
    assert dataset(settle(app)).files == ("plates.zip", "new.png") and "bad.zip" not in said(app)
    labelled(app.number_input, "Patch size, pixels").set_value(14).run()
    assert dataset(press(app, "Encode with texture")).bags.sizes.tolist() == [8] * 4


def test_every_page_says_that_an_encoding_waits_and_takes_it_up(monkeypatch):
    monkeypatch.setattr("milviz.ui.running.start", lambda: None)
    app = open_page("runs")
    app.session_state["bags-source"] = "Your files"
    drop(go_to(app, "bags"), "Your bags", {"plates.zip": zipped(FOLDERS.items())})
    assert "plates.zip is not encoded yet. Still in use: Points" in said(go_to(app, "export"))
    may_end, real = threading.Event(), raw.READERS["images"]
    monkeypatch.setitem(raw.READERS, "images", lambda *a, **k: may_end.wait() and real(*a, **k))
    labelled(app.button, "Go to your files").click().run()
    labelled(go_to(app, "bags").button, "Encode with texture").click().run()
    assert app.switch_page("pages/export.py").run().get("progress")
    may_end.set()
    assert dataset(settle(app)).name == "plates.zip" and "not encoded" not in said(app)

    labelled(go_to(app, "bags").number_input, "Patch size, pixels").set_value(14).run()
    assert "Stale. Your changes to plates.zip" in said(go_to(app, "export"))
    assert "Stale" not in said(press(app, "Discard"))
    assert labelled(go_to(app, "bags").number_input, "Patch size, pixels").value == 28


def test_a_question_about_documents_is_asked_before_anything_is_encoded(app):
    frame = pd.read_csv(io.BytesIO(REVIEWS["reviews.csv"])).rename(columns={"text": "first"})
    frame["second"] = frame["first"].str.upper()
    drop(app, "Your bags", {"reviews.csv": frame.to_csv(index=False).encode()})
    press(press(app, "Use **second** as the text"), "Encode with tfidf")
    assert dataset(app).bags.texts[0].isupper() and "first" in dataset(app).bags.columns
    labelled(app.selectbox, "**first**").set_value("text")
    assert not dataset(settle(app)).bags.texts[0].isupper()


def test_a_download_waits_for_the_button_that_gives_its_size(app, monkeypatch):
    asked = []

    def offline(*arguments, **options):
        asked.append(arguments)
        raise OSError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    drop(app, "Your bags", {"a.csv": REVIEWS["reviews.csv"].replace(b"We ", b"Then we ")})
    assert not asked
    press(app, "Download minilm (87 MB) and encode")
    assert asked and "could not be downloaded" in said(app) and dataset(app).sample


def test_a_missing_extra_says_how_to_get_it(app, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda _: None)
    drop(app, "Your bags", {"plates.zip": zipped(FOLDERS.items())})
    assert labelled(app.button, "Encode with dinov2").disabled
    assert 'pip install ".[vision]"' in said(app)


def test_cancelling_keeps_the_data_and_what_was_encoded(app, monkeypatch, tmp_path):
    monkeypatch.setenv("MILVIZ_FEATURE_CACHE", str(tmp_path))
    real, calls, began, go_on = texture.texture, [], threading.Event(), threading.Event()

    def slow(*arguments):
        calls.append(began.set())
        go_on.wait(60)
        return real(*arguments)

    monkeypatch.setattr(texture, "texture", slow)
    drop(app, "Your bags", {"plates.zip": zipped(FOLDERS.items())})
    labelled(app.button, "Encode with texture").click().run()
    began.wait(60)
    labelled(app.button, "Cancel").click().run()
    go_on.set()
    app.session_state["workspace"].jobs["encoding"].wait()
    assert dataset(settle(app)).sample and "Cancelled" in said(app) and len(calls) == 1
    assert len(dataset(press(app, "Encode with texture")).bags) == len(calls) == 4


def test_a_restart_neither_encodes_again_nor_forgets_the_files(app, monkeypatch, tmp_path):
    from milviz.ui import snapshots

    drop(app, "Your bags", {"plates.zip": zipped(FOLDERS.items())})
    press(app, "Encode with texture")
    store = Store(tmp_path, 10**8)
    assert store.put_tab("tab-a", *snapshots.take(app.session_state["workspace"])) == ""
    monkeypatch.setattr("milviz.ui.upload.raw.READERS", {})
    again = open_panel("upload_panel")
    workspace = again.session_state["workspace"]
    with monkeypatch.context() as patch:
        patch.setattr("milviz.ui.state.workspace", lambda: workspace)
        assert snapshots.restore(store.get("tab-a"), store) == []
    assert dataset(settle(again)).fingerprint == dataset(app).fingerprint
    assert labelled(again.button, "Encoded with texture").disabled


@pytest.fixture
def served(monkeypatch):
    def at(address, hosts):
        options = {"server.address": address, "server.allowedHosts": hosts}
        monkeypatch.setattr(paths.st, "get_option", options.get)

    at("127.0.0.1", ["localhost"])
    return at


def test_a_path_is_read_in_place_and_again_once_it_has_changed(app, served, tmp_path):
    path = written(tmp_path, {"study.csv": CSV.encode()}) / "study.csv"
    type_path(app.run(), f'"{path}"')
    assert "mass" in dataset(app).bags.feature_names
    path.write_text(CSV.replace("mass", "weight"))
    type_path(app, path)
    assert "weight" in dataset(app).bags.feature_names
    type_path(app, tmp_path / "absent")
    assert "There is no file or folder" in said(app) and dataset(app).name == "study.csv"


@pytest.mark.parametrize(
    ("address", "hosts", "variable"),
    [
        ("0.0.0.0", ["localhost"], ""),
        (None, [], ""),
        ("127.0.0.1", ["lab.example"], ""),
        ("127.0.0.1", ["localhost"], "off"),
    ],
)
def test_a_lab_s_visitors_get_no_box_for_paths(app, served, monkeypatch, address, hosts, variable):
    served(address, hosts)
    monkeypatch.setenv(paths.VARIABLE, variable)
    assert not [box for box in app.run().text_input if "Path" in box.label]


def test_named_folders_confine_every_path(app, served, monkeypatch, tmp_path):
    written(tmp_path, {"open/a.csv": CSV.encode(), "opened/b.csv": CSV.encode()})
    (tmp_path / "open" / "links").mkdir()
    (tmp_path / "open/links/b.csv").symlink_to(tmp_path / "opened/b.csv")
    served("0.0.0.0", [])
    monkeypatch.setenv(paths.VARIABLE, str(tmp_path / "open"))
    for path in (tmp_path / "opened/b.csv", "../opened/b.csv", "../absent", "links/b.csv", "links"):
        type_path(app.run(), path)
        assert dataset(app).sample and "opens only paths within" in said(app)
    type_path(app, "a.csv")
    assert dataset(app).name == "a.csv"


def test_the_command_line_opens_a_folder_of_images(monkeypatch, tmp_path):
    monkeypatch.setattr("milviz.ui.running.start", lambda: None)
    request = {"file": str(written(tmp_path, FOLDERS)), "test": None, "options": {"patch_size": 14}}
    monkeypatch.setenv(FILES_VARIABLE, json.dumps(request))
    assert dataset(settle(new_app())).bags.sizes.tolist() == [8] * 4


@pytest.fixture(scope="module")
def plates():
    return milviz.fit_run("photographs")


def showing(run, page, **tabs):
    app = open_page("runs", run.dataset, run.setup)
    app.session_state["workspace"].run = run
    for key, name in tabs.items():
        app.session_state[f"{key}-tab"] = name
    return go_to(app, page)


def test_the_inspector_s_controls_move_the_picture(plates):
    def picture():
        return charts(app)["overlay"]["layout"]["images"][0]["source"]

    app = showing(plates, "inspector")
    coloured = picture()
    labelled(app.slider, "Opacity").set_value(0.0).run()
    bare = picture()
    labelled(app.slider, "Opacity").set_value(0.9).run()
    labelled(app.slider, "Threshold").set_value(1.0).run()
    assert coloured != bare == picture()
    labelled(app.toggle, "Mask's outline").set_value(False).run()
    assert not [t for t in charts(app)["overlay"]["data"] if t.get("mode") == "lines"]
    labelled(app.toggle, "ε-graph").set_value(True).run()
    assert "graph-overlay" in charts(app) and not app.exception


def test_a_new_name_reaches_other_pages_and_the_next_fit(plates):
    def drawn(page):
        traces = [trace for chart in charts(go_to(app, page)).values() for trace in chart["data"]]
        return json.dumps([[trace.get("name"), trace.get("x")] for trace in traces])

    found = plates.instances["sub-concept name"].iloc[plates.prototypes.rows[0]]
    app = showing(plates, "miki", miki="Prototypes")
    for old in dict.fromkeys([found, "crack"]):
        labelled(app.text_input, f"Your name for “{literal(old)}”").set_value(f"my {old}").run()
    assert f'"my {found}"' in drawn("miki") and f'"{found}"' not in drawn("miki")
    labelled(go_to(app, "bags").selectbox, "Colour").set_value("concept").run()
    assert '"my crack"' in drawn("bags") and '"crack"' not in drawn("bags")
    press(go_to(app, "inspector"), "Run MIKI")
    assert app.session_state["workspace"].run.split.renames["crack"] == "my crack"


def test_the_export_page_gives_each_bag_s_patches_and_scores_new_images(plates):
    app = press(
        showing(plates, "export", export="Pictures and GeoJSON"), "Prepare: Patches (GeoJSON)"
    )
    cache = app.session_state["workspace"].cache
    archive = zipfile.ZipFile(io.BytesIO(next(cache[key] for key in cache if key[0] == "geojson")))
    tiles = json.loads(archive.read(plates.test.ids[1].replace("png", "geojson")))["features"]
    found = [tile["properties"]["measurements"]["positiveness"] for tile in tiles]
    np.testing.assert_allclose(found, plates.positiveness[plates.split.rows_of("test", 1)])
    assert len(archive.namelist()) == len(plates.test)

    app.session_state["export-tab"] = "Apply to new bags"
    name = plates.test.ids[1]
    drop(app.run(), "New bags to score", {name: photographs.make_files()[f"images/{name}"]})
    assert app.dataframe[0].value["score"][0] == pytest.approx(plates.bag_scores("test")[1])
    assert " of 1 bag “" in "".join(each.value for each in app.markdown)
    app.session_state["export-tab"] = "Reproduce"
    app.run().session_state["export-tab"] = "Apply to new bags"
    drop(app.run(), "New bags to score", {"cut.png": b"no"})
    assert "cut.png" in said(app) and app.dataframe[0].value["bag"].tolist() == [name]


def test_three_clicks_lead_from_a_folder_to_its_heatmap_which_outlives_a_reload(new_tab, tmp_path):
    tab = new_tab("/bags").tab("Your files")
    tab.upload("Or a folder", written(tmp_path / "plates", photographs.make_files()))
    tab.page.get_by_role("button", name="Encode with texture").click()
    tab.chart("first-picture")
    tab.page.reload()
    tab.chart("first-picture")
    tab.settle()
    assert tab.page.locator(".st-key-first-picture image").count() == 1
    assert "label defective" in tab.text() and "plates/, 60 bags" in tab.text()
