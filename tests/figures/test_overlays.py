import base64
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import milviz
from milviz.data.bags import text_array
from milviz.experiment.concept_words import names_by_words
from milviz.export.geojson import file_stems, geojson
from milviz.figures.canvas import overlay_png
from milviz.figures.galleries import overlay_gallery, prototype_gallery
from milviz.figures.heat import Scene
from milviz.figures.overlays import bag_graph_overlay, bag_overlay, document_html, overlay
from milviz.samples import documents, photographs
from tests.encoders.raw import saved

GREEN = (43, 255, 0)


@pytest.fixture(scope="module")
def plates():
    return milviz.fit_run(photographs.make_bags())


@pytest.fixture(scope="module")
def reviews():
    return milviz.fit_run(documents.make_bags())


def heat_of(figure):
    data = base64.b64decode(figure.layout.images[0].source.partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(data)), dtype=int)


@pytest.mark.parametrize("sample", ["plates", "reviews"])
def test_on_the_samples_the_most_coloured_instance_is_a_true_key(sample, request):
    run = request.getfixturevalue(sample)
    values, keys = run.on_side("test", run.positiveness), run.test.instance_labels
    tops = run.test.bag_argmax(values)[run.truth(run.test) == 1]
    assert keys[tops].mean() >= 0.9 and (values[tops] > 0).mean() >= 0.8
    assert roc_auc_score(keys, values) > 0.9 and (values[~keys] > 0).mean() < 0.02
    bag = run.test.ids[0]
    for figure in (bag_overlay(run, bag, selected=1), overlay_gallery(run), prototype_gallery(run)):
        picture = np.asarray(Image.open(io.BytesIO(overlay_png(figure))))
        assert picture.shape[1] > 1400 and picture.std() > 10


def test_the_samples_keys_are_its_complaints(reviews):
    is_complaint = pd.Series(reviews.test.texts).str.contains("awake|dirty")
    assert is_complaint.tolist() == reviews.test.instance_labels.tolist()


def test_the_colour_and_the_outline_lie_on_their_patch():
    mask = np.zeros((20, 40), np.uint8)
    mask[12:16, 22:28] = 255
    files = {"a.png": saved(np.zeros_like(mask)), "masks/a.png": saved(mask)}
    bags = milviz.read_images(files, patch_size=10)
    values = np.where(bags.instance_labels, 1, -0.2)
    figure = overlay(bags, 0, values, "", opacity=1)
    expected = np.zeros((2, 4, 3))
    expected[1, 2] = GREEN
    assert np.allclose(heat_of(figure)[100::200, 100::200], expected, atol=3)
    assert figure.layout.yaxis.range == (20, 0)
    line = figure.data[0]
    assert [f(v) for v in (line.x, line.y) for f in (np.nanmin, np.nanmax)] == [22, 28, 12, 16]
    halved = heat_of(overlay(bags, 0, values, "", opacity=0.5, threshold=-1))
    assert np.allclose(halved[300, 500], np.divide(GREEN, 2), atol=3) and halved[0, 0].max() > 50
    picture = np.asarray(Image.open(io.BytesIO(overlay_png(figure))), dtype=int)[:, :1460]
    ys, xs = np.nonzero(np.abs(picture - GREEN).max(axis=2) < 6)
    bottom = np.flatnonzero(picture[:, 100].max(axis=1) < 6).max()
    assert np.allclose([xs.min(), xs.max(), bottom - ys.min()], [748, 1108, 360], atol=4)


def test_features_with_coordinates_get_a_heatmap_and_geojson():
    frame = pd.DataFrame(
        {"bag": "s", "f": [1.5, 2.5, 0.1], "x": [512, 768, 512], "y": [256, 256, 512]}
    )
    bags, values = milviz.read_bags(frame, position=["x", "y"]), np.array([-1, 1, -1.0])
    pixels = heat_of(overlay(bags, 0, values, "", opacity=1))[200::400, 200::400]
    assert pixels[0, 1].tolist() == [*GREEN, 255] and pixels[1, 1, 3] == 0 < pixels[0, 0, 3] < 99
    tile = json.loads(geojson(bags, 0, values))["features"][1]
    ring = [[768, 256], [1024, 256], [1024, 512], [768, 512], [768, 256]]
    assert tile["geometry"] == {"type": "Polygon", "coordinates": [ring]}
    assert tile["properties"]["objectType"] == "tile"
    assert tile["properties"]["measurements"] == {"positiveness": 1}
    names = replace(bags, ids=text_array(["../a.png", "A.jpg", "a", "1.5", ".."]))
    assert file_stems(names) == ["_a", "A", "a (2)", "1.5", "bag"]


def test_the_graphs_edges_join_patches_that_are_closer_than_epsilon(plates):
    rows = plates.space.transform_rows(plates.test[0])
    graph, centres = milviz.epsilon_graph(rows), Scene.of(plates.test, 0).centres.tolist()
    for selected in (None, 3):
        figure = bag_graph_overlay(plates, plates.test.ids[0], selected=selected)
        ends = np.vstack([np.c_[t.x, t.y] for t in figure.data if t.mode == "lines"])
        drawn = {tuple(sorted(map(centres.index, e[:2].tolist()))) for e in ends.reshape(-1, 3, 2)}
        true = {(u, v) for u, v in graph.edges.tolist() if selected in (None, u, v)}
        assert drawn and (drawn < true if selected is None else drawn == true)


def test_a_users_text_stays_text(reviews):
    hostile = "Loud <b>music</b> kept us awake & %{x} all night."
    test = milviz.read_documents({"a.txt": f"{hostile}\n\n<hr>".encode()}, like=reviews.train)
    run = milviz.fit_run(reviews.train, test)
    page, figure = document_html(run, "a.txt"), bag_overlay(run, "a.txt")
    assert "&lt;b&gt;music" in page and "<hr>" not in page
    assert figure.layout.annotations[0].text.startswith("Loud &lt;b&gt;music&lt;/b&gt; kept")


def test_a_cluster_is_named_by_the_words_that_set_it_apart():
    texts = [
        "hotel noise, the noise",
        "hotel noise",
        "hotel, don't dirt",
        "hotel don’t dirt",
        "hotel pool",
    ]
    names = names_by_words(text_array(texts), np.arange(5), text_array("aabbc"))
    assert names == {"a": "noise", "b": "dirt", "c": "c"}


def test_bags_with_nothing_to_draw_on_say_so(plane_run):
    with pytest.raises(milviz.InputError, match="no image, coordinates or text"):
        overlay_gallery(plane_run)


def test_every_plate_that_is_called_positive_has_colour_and_the_colours_can_be_chosen(plates):
    for bag in plates.test.ids[plates.bag_scores("test") > 0.5]:
        assert "above 0 are coloured" in bag_overlay(plates, bag).layout.title.subtitle.text
    bags = milviz.read_images({"a.png": saved(np.zeros((10, 10), np.uint8))}, patch_size=10)
    blue = overlay(bags, 0, np.ones(1), "", opacity=1, colours="blue")
    assert np.allclose(heat_of(blue)[9, 9], (0, 51, 224), atol=3)
    assert blue.layout.coloraxis.colorscale[-1][1] == "#0033E0"
    with pytest.raises(milviz.InputError, match="colours"):
        bag_overlay(plates, bag, colours="mauve")


def test_a_result_that_scores_no_instance_colours_none():
    bags = milviz.read_images({"a.png": saved(np.zeros((10, 10), np.uint8))}, patch_size=10)
    unmarked, lowest = (overlay(bags, 0, np.full(1, value), "") for value in (0.0, -1.0))
    assert np.array_equal(heat_of(unmarked), heat_of(lowest))
    assert "marks no instance" in unmarked.layout.title.subtitle.text
