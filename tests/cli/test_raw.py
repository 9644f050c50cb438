"""From raw files to pictures, on the command line."""

import json

import pandas as pd
import pytest
from PIL import Image

from milviz.cli import main
from milviz.samples import documents, photographs
from tests.encoders.raw import written


def test_a_run_on_images_scores_new_images_and_writes_their_pictures(tmp_path, monkeypatch):
    files = photographs.make_files()
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "plates", files)
    written(tmp_path / "new", {"again.png": files["images/plate-60.png"]})
    assert main(["run", "plates", "--patch-size", "56", "--out", "results", "--no-report"]) == 0
    flags = "--out new.csv --overlays pictures --geojson shapes"
    assert main(f"predict results/run.milviz new {flags}".split()) == 0

    expected = pd.read_csv("results/predictions.csv", index_col="bag").score["plate-60.png"]
    assert pd.read_csv("new.csv").score.tolist() == [pytest.approx(expected)]
    scores = pd.read_csv("results/scores.csv").query("bag == 'plate-60.png'")
    tiles = json.loads((tmp_path / "shapes" / "again.geojson").read_bytes())["features"]
    corners = [tile["geometry"]["coordinates"][0][0] for tile in tiles]
    assert corners == scores[["x", "y"]].to_numpy().tolist()
    assert corners == [[x, y] for y in (0, 56, 84) for x in (0, 56, 112, 140)]
    assert Image.open("pictures/again.overlay.png").format == "PNG"


def test_a_run_on_documents_scores_a_folder_of_text_files(tmp_path, monkeypatch):
    monkeypatch.chdir(written(tmp_path, documents.make_files()))
    last = pd.read_csv("reviews.csv").iloc[-1]
    written(tmp_path / "new", {"again.txt": last.text.encode()})
    assert main(["run", "reviews.csv", "--out", "results", "--no-report"]) == 0
    assert main(["predict", "results/run.milviz", "new", "--out", "new.csv"]) == 0
    expected = pd.read_csv("results/predictions.csv", index_col="bag").score[last.bag]
    assert pd.read_csv("new.csv").score.tolist() == [pytest.approx(expected)]
