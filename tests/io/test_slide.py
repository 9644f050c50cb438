"""Regions of a slide, against the function that painted it."""

import sys

import numpy as np
import pytest

from milviz import InputError
from milviz.io import slide as slide_module
from milviz.io.pyramid import write_pyramid
from milviz.io.slide import Slide, SlideError

SIZE, MARK = (4200, 1300), (2600, 500, 2920, 740)


def marked(xs, ys):
    inside = (xs >= MARK[0]) & (xs < MARK[2]) & (ys >= MARK[1]) & (ys < MARK[3])
    return np.where(inside[..., None], [0, 0, 200], [240, 200, 220])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    write_pyramid(path := tmp_path_factory.mktemp("slide") / "a.tiff", SIZE, marked, 0.25, "zlib")
    return path


@pytest.mark.parametrize("block", [2048, 100])
@pytest.mark.parametrize("reduction", [0.7, 1, 2.5, 4, 16])
def test_a_mark_lies_where_it_was_painted_at_every_zoom(path, reduction, block, monkeypatch):
    monkeypatch.setattr(slide_module, "_BLOCK", block)
    left, top, pixels = 2400.5, 333, (round(800 / reduction), round(640 / reduction))
    box = left, top, left + pixels[0] * reduction, top + pixels[1] * reduction
    with Slide(path) as slide:
        ys, xs = np.nonzero(np.asarray(slide.region(box, pixels))[..., 0] < 120)
    found = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]) * reduction + [left, top] * 2
    assert found == pytest.approx(MARK, abs=reduction)


def test_a_slide_states_its_size_and_is_white_beyond_its_edge(path):
    with Slide(path) as slide:
        assert (slide.size, slide.bounds, slide.mpp) == (SIZE, (0, 0, *SIZE), 0.25)
        assert slide.thumbnail(420).size == (420, 130)
        picture = slide.region((-50, 0, 50, 10), (100, 10))
    assert [picture.getpixel((x, 5)) for x in (49, 50)] == [(255, 255, 255), (240, 200, 220)]


@pytest.mark.parametrize("mpp", [None, 25400 / 72])
def test_a_printers_resolution_is_no_pixel_size(tmp_path, mpp):
    write_pyramid(tmp_path / "a.tiff", (300, 300), marked, mpp)
    assert Slide(tmp_path / "a.tiff").mpp is None


def test_a_slide_that_cannot_be_read_is_named(path, tmp_path, monkeypatch):
    (tmp_path / "cut.svs").write_bytes(path.read_bytes()[:5000])
    for name, cause in (("cut.svs", "damaged"), ("absent.svs", "not there")):
        with pytest.raises(SlideError, match=f"{name}.*{cause}"):
            Slide(tmp_path / name).thumbnail(4000)
    monkeypatch.setitem(sys.modules, "openslide", None)
    with pytest.raises(InputError, match=r"pip install .*\[slides\]"):
        Slide(path)
