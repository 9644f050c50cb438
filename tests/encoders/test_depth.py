from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import milviz
from milviz import InputError, read_images
from milviz.io import photographs
from milviz.io.files import File
from tests.encoders.raw import noise, saved, tiff

COLOUR = np.dstack([noise(seed) for seed in range(3)])
PLANES = np.moveaxis(COLOUR, 2, 0).astype(np.uint16)
RGB = {"photometric": "rgb"}
FORMS = {
    "floats to 1": tiff(COLOUR / np.float32(255), **RGB),
    "doubles to 255": tiff(COLOUR.astype(float), **RGB),
    "half floats": tiff(COLOUR.astype(np.float16), **RGB),
    "32 bits": tiff(COLOUR.astype(np.int32), **RGB),
    "planar": tiff(PLANES, planarconfig="separate", **RGB),
    "big and tiled": tiff(PLANES * 257, bigtiff=True, tile=(16, 16), compression="lzw", **RGB),
    "big-endian with alpha": tiff(np.dstack([*PLANES, PLANES[0]]), byteorder=">", **RGB),
    "ImageJ": tiff(PLANES, imagej=True, metadata={"axes": "CYX"}),
    "a stack": tiff(np.stack([PLANES, 0 * PLANES], 1), ome=True, metadata={"axes": "CZYX"}),
    "five channels": tiff(
        np.dstack([*PLANES, *PLANES[:2]]), photometric="minisblack", planarconfig="contig"
    ),
}


def pixels(data, levels=None):
    return photographs.read_pixels(File.of_bytes("a.tif", data), levels)


def brightness(bags):
    return bags.instances[:, bags.feature_names.index("mean brightness at scale 1")]


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_tiff_gives_its_colours(form):
    assert np.array_equal(pixels(FORMS[form]), COLOUR)
    notes = " ".join(read_images({"a.tif": FORMS[form]}).notes)
    assert ("first page" in notes, "three channels" in notes) == ("stack" in form, "five" in form)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_image_is_turned_as_pillow_turns_one(orientation):
    image = Image.fromarray(COLOUR)
    image.getexif()[274] = orientation
    data = tiff(PLANES, extratags=[(274, "H", 1, orientation)], **RGB)
    assert np.array_equal(pixels(data), ImageOps.exif_transpose(image))


@pytest.mark.parametrize(
    "levels",
    [
        np.array([100, 110, 120, 60_000], np.uint16),
        np.array([30_000, 30_001, 30_002, 30_100], np.uint16),
        np.array([-1000, -999, 0, 3000], np.int16),
        np.array([1e-6, 2e-6, 3e-6, 9e-6], np.float32),
        np.array([0.5, 0.75, 290.5, 1e4]),
    ],
)
def test_brightness_stays_in_proportion_also_in_new_images(levels):
    files = {f"{i}.tif": tiff(np.full((28, 28, 3), v), **RGB) for i, v in enumerate(levels)}
    train = read_images(dict(list(files.items())[1:]))
    found, given = brightness(read_images(files, like=train)), levels.astype(float)
    assert np.array_equal(found[1:], brightness(train))
    np.testing.assert_allclose(np.diff(found) / np.ptp(found), np.diff(given) / np.ptp(given), 0.01)


def test_a_brighter_new_image_is_brighter():
    dim, bright = (tiff(np.full((28, 28), v, np.uint16)) for v in (1000, 3000))
    train = read_images({"a.tif": dim})
    assert brightness(read_images({"b.tif": bright}, like=train)) == pytest.approx(
        3 * brightness(train)
    )


def test_unknown_values_are_black_and_do_not_set_the_scale():
    values = noise(0).astype(np.float32)
    values[0, :3] = np.nan, np.inf, -9999
    found = pixels(tiff(values, extratags=[(42113, "s", 0, "-9999")]))[..., 0]
    assert not found[0, :3].any() and np.array_equal(found[1:], noise(0)[1:])


def test_an_earlier_run_rounds_deep_images_as_it_did():
    train = milviz.load_run(Path(__file__).parents[1] / "saved" / "format-2-images.milviz").train
    encoder = replace(train.schema.encoder, levels=(0, 4095))
    like = replace(train, schema=replace(train.schema, encoder=encoder))
    values = noise(0).astype(np.uint16) * 3
    rounded = np.rint(values / 4095 * 255).astype(np.uint8)
    deep, plain = read_images({"a.tif": tiff(values), "b.png": saved(rounded)}, like=like)
    assert np.array_equal(deep, plain)


def test_limits_hold_and_damage_is_named(monkeypatch):
    whole = FORMS["floats to 1"]
    for cut in (6, 60, 1000):
        with pytest.raises(InputError, match=r"a.tif cannot be read"):
            read_images({"a.tif": whole[:cut]})
    monkeypatch.setattr(photographs, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(InputError, match="more than 1,000 pixels"):
        read_images({"a.tif": whole[:1000]})  # so before anything is decoded
