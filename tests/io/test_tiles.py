"""Whichever tool placed them, tiles come out as corners in the slide's pixels."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import milviz
from milviz import InputError, read_bags
from milviz.data.places import photograph_of
from milviz.export.geojson import geojson
from tests.io.files import npy, npz, png, said, saved

CORNERS = np.array([[0, 0], [512, 0], [1024, 0], [512, 512], [1024, 1024]]) + 2048
BOXES = np.hstack([CORNERS, CORNERS + 512]).tolist()
FEATURES = np.random.default_rng(0).normal(size=(2, 5, 4))
LABELS = {"labels.csv": b"slide,label\na,0\nb,1\n"}


def slides(coords, of_file=(), of_coords=(), key="features"):
    def save(stream, rows):
        with h5py.File(stream, "w") as file:
            file.update({key: rows, "coords": coords})
            file.attrs.update(of_file)
            file["coords"].attrs.update(of_coords)

    return {
        f"{name}.h5": saved(lambda stream, rows=rows: save(stream, rows))
        for name, rows in zip("ab", FEATURES, strict=True)
    }


def stamp(**more):
    """Tiles of 256 microns, on a slide of half a micron a pixel."""
    return slides(CORNERS / 2, {"unit": "um", "tile_size_um": 256.0, **more}, key="feats")


def drawn(bags):
    """As QuPath gets them."""
    tiles = json.loads(geojson(bags, 0, np.zeros(5)))["features"]
    rings = [np.array(tile["geometry"]["coordinates"][0]) for tile in tiles]
    return [[*ring.min(axis=0), *ring.max(axis=0)] for ring in rings]


def test_stamps_microns_become_pixels_by_the_file_a_column_or_the_option():
    column = {"labels.csv": b"slide,label,MPP\na,0,0.5\nb,1,0.25\n"}
    by_column = read_bags(stamp() | column)
    for bags in (
        read_bags(stamp(mpp=0.5) | LABELS),
        by_column,
        read_bags(stamp() | LABELS, mpp=0.5),
    ):
        assert drawn(bags) == BOXES and bags.n_features == 4
    assert by_column.coordinates[5:].tolist() == (2 * CORNERS).tolist()


def test_without_a_pixel_size_it_is_asked_for_and_nothing_is_misplaced():
    bags = read_bags(stamp() | LABELS | {"a.png": png("red", 4000)})
    assert said(bags, "--mpp") and photograph_of(bags, 0)[0].picture is None
    with pytest.raises(InputError, match=r"'a' are placed in microns.*column 'mpp'"):
        drawn(bags)


def test_slideflows_centres_become_corners_and_its_predictions_are_no_features():
    files = {f"{name}.npy": npy(rows) for name, rows in zip("ab", FEATURES, strict=True)}
    files |= {f"{name}.index.npz": npz(arr_0=CORNERS + 256) for name in "ab"}
    frame = pd.DataFrame(
        {
            "slide": np.repeat(["a", "b"], 5),
            "activations": list(np.vstack(FEATURES)),
            "predictions": list(np.random.default_rng(1).random((10, 2))),
            "locations": [*(CORNERS + 256)] * 2,
        }
    )
    for source in (files, {"features.parquet": saved(frame.to_parquet)}):
        bags = read_bags(source | LABELS)
        assert drawn(bags) == BOXES and np.array_equal(bags.instances, np.vstack(FEATURES))


@pytest.mark.parametrize("factor", [1, 4])
def test_clams_patch_size_and_level_dim_count_at_their_level(factor):
    stated = {
        "patch_size": 256 // factor,  # smaller than the step
        "patch_level": factor // 4,
        "downsample": [factor, factor],
        "level_dim": [8000 // factor, 4000 // factor],
    }
    thumbnail = saved(lambda stream: Image.new("RGB", (80, 40)).save(stream, "PNG"))
    patches = {f"patches/{n}.h5": saved(lambda stream: only_coords(stream, stated)) for n in "ab"}
    features = {f"h5_files/{name}": data for name, data in slides(CORNERS).items()}
    for files in (slides(CORNERS, (), stated), features | patches):
        bags = read_bags(files | LABELS | {"a.png": thumbnail})
        assert drawn(bags) == np.hstack([CORNERS, CORNERS + 256]).tolist()
        assert photograph_of(bags, 0)[0].size == (8000, 4000)


def only_coords(stream, stated):
    with h5py.File(stream, "w") as file:
        file.create_dataset("coords", data=CORNERS).attrs.update(stated)


@pytest.mark.parametrize("ending", ["h5", "npy", "csv"])
@pytest.mark.parametrize("names", ["a", "ab"])
def test_one_or_two_new_files_are_bags_without_labels(names, ending):
    files = slides(CORNERS)
    if ending != "h5":
        write = (
            npy
            if ending == "npy"
            else lambda a: pd.DataFrame(a, columns=[*"uvwz"]).to_csv(index=False).encode()
        )
        files = {f"{name}.{ending}": write(rows) for name, rows in zip("ab", FEATURES, strict=True)}
    train = milviz.read_bags(files | LABELS)
    bags = read_bags(
        {f"new {name}.{ending}": files[f"{name}.{ending}"] for name in names}, like=train
    )
    assert bags.ids.tolist() == [f"new {name}" for name in names] and bags.labels is None
    np.testing.assert_allclose(bags.instances, np.vstack(FEATURES[: len(names)]))
