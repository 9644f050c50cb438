"""Figures of several classes show them all, or say which one."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image, ImageColor

from milviz import figures
from milviz.experiment.dataset import Dataset
from milviz.export.geojson import geojson_of
from milviz.export.report import report_figures
from milviz.figures import theme
from tests.analysis.cases import KINDS, fitted, run_of_three, three_classes


@pytest.mark.parametrize("position", [0, 1])
def test_each_patch_has_the_colour_of_the_class_that_it_speaks_for(position):
    run = run_of_three()
    spoken_for = run.speaks_for[run.split.rows_of("test", position)]
    assert spoken_for[0] == KINDS[position]
    figure = figures.bag_overlay(run, run.test.ids[position], opacity=1)
    source = base64.b64decode(figure.layout.images[0].source.partition(",")[2])
    pixels = np.asarray(Image.open(io.BytesIO(source)).resize((2, 2), Image.Resampling.NEAREST))
    for name, pixel in zip(spoken_for, pixels.reshape(4, 4).tolist(), strict=True):
        if name is None:
            assert pixel[3] < 100
        else:
            assert pixel == [*ImageColor.getrgb(theme.CLASS_COLOURS[KINDS.index(name)]), 255]
    (tag,) = (trace for trace in figure.data if trace.text == "AB"[position])
    assert tag.name == f"{tag.text}: {theme.plain(KINDS[position])}"
    assert figures.overlay_png(figure).startswith(b"\x89PNG")
    tiles = json.loads(geojson_of(run, "test", position))["features"]
    named = [tile["properties"]["classification"]["name"] for tile in tiles]
    assert named == [name or "Negative" for name in spoken_for]


def test_twenty_classes_differ_in_colour_and_the_map_has_each_instance_under_its_own():
    assert len({theme.class_style(i)[0] for i in range(20)}) == 20
    run = run_of_three()
    for trace in figures.positiveness_map(run).data:
        names = {theme.plain(name or "no class") for name in run.speaks_for[trace.customdata]}
        assert names == {trace.name.removeprefix("class ")}


def test_a_figure_of_one_class_says_which():
    run = run_of_three()
    for source, name in ((run, "&lt;b&gt;a"), (run.in_view("b"), "b")):
        how = figures.weight_histogram(source).layout.title.subtitle.text
        assert how.startswith(f"Class in view: “{name}”, against the rest.")
    drawn = [(f.layout.title.text, f.layout.title.subtitle.text) for f in report_figures(run)]
    of_weights = [how for title, how in drawn if title.startswith("Importance weights")]
    assert len(of_weights) == 2 and all(how.startswith("Class in view") for how in of_weights)
    assert "Class in view" not in dict(drawn)["Confusion matrix"]


def test_a_class_that_a_two_class_run_never_learnt_has_a_row_in_its_matrix():
    bags = run_of_three().dataset.bags
    run = fitted(Dataset("two", bags[bags.labels != "b"], three_classes(1, 12, "t")), n_rounds=1)
    called = (run.predict().query("label == 'b'")["prediction"] == run.positive).sum()
    cells = [note.text for note in figures.confusion_matrix(run).layout.annotations]
    assert cells[4:] == [f"<b>{n}</b><br>never learnt" for n in (called, 4 - called)]
