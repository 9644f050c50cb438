"""The tissue that is found, against where it was painted."""

import numpy as np
import pytest
from PIL import Image

from milviz.encoders.tissue import Tissue, tissue_in
from milviz.io.slide import Slide
from tests.encoders.scans import GLASS, PINK, painted

WHITE, BLACK, PALE, CREAM = (255, 255, 255), (0, 0, 0), (238, 222, 234), (232, 228, 214)
BOX, MARGIN, ALL = (60, 40, 140, 120), (0, 0, 40, 160), (0, 0, 200, 160)
CASES = {
    "usual": (GLASS, [(PINK, BOX)], BOX),
    "pale": (GLASS, [(PALE, BOX)], BOX),
    "pale on pure white": (WHITE, [(PALE, BOX)], BOX),
    "pale beside dark": (GLASS, [(PALE, BOX), ((70, 20, 110), (60, 40, 100, 120))], BOX),
    "pale blue": (GLASS, [((218, 222, 236), BOX)], BOX),
    "grey": (GLASS, [((140, 140, 140), BOX)], BOX),
    "tinted glass": (CREAM, [(PINK, BOX)], BOX),
    "dim glass beside white": ((200, 202, 200), [(WHITE, MARGIN), (PINK, BOX)], BOX),
    "tinted glass beside white": (CREAM, [(WHITE, MARGIN), (PINK, BOX)], BOX),
    "black margin": (GLASS, [(BLACK, MARGIN), (PINK, BOX)], BOX),
    "no glass": (PINK, [], ALL),
    "blank": (GLASS, [], None),
    "blank and tinted": (CREAM, [], None),
    "blank with black and dust": (GLASS, [(BLACK, MARGIN), (BLACK, (99, 99, 100, 100))], None),
    "black": (BLACK, [], None),
}


@pytest.mark.parametrize("case", CASES)
def test_tissue_is_found_where_it_was_painted(case):
    ground, boxes, box = CASES[case]
    xs, ys = np.arange(200)[None], np.arange(160)[:, None]
    pixels = painted(*boxes, ground=ground)(xs, ys).astype(float)
    is_scanned = (pixels < 255).any(axis=2, keepdims=True)
    shading = np.random.default_rng(0).normal(0, 2, pixels.shape) - xs[..., None] / 25
    found = tissue_in(Image.fromarray((pixels + is_scanned * shading).clip(0, 255).astype("u1")))
    expected = painted(*[((1, 1, 1), box)] * bool(box), ground=BLACK)(xs, ys)[..., 0] > 0
    assert (found != expected).sum() <= 0.06 * expected.sum()


def test_patches_lie_within_the_bounds_and_hold_a_quarter_of_tissue():
    rng = np.random.default_rng(0)
    for side in (7, 16, 33, 500):
        mask = rng.random((12, 20)) < 0.3
        full = np.kron(mask, np.ones((8, 8)))
        expected = [
            [1000 + x, 50 + y]
            for y in range(0, 96 - side + 1, side)
            for x in range(0, 160 - side + 1, side)
            if full[y : y + side, x : x + side].mean() >= 0.25
        ]
        assert Tissue(mask, (1000, 50, 1160, 146)).corners(side).tolist() == expected


@pytest.mark.parametrize("name", ["cmu-1-small-region.svs", "tcga-cr-7395-01a-01-ts1.svs"])
def test_real_slides_have_their_stained_pixels_inside(real_data, name):
    if not (path := real_data / "slides" / name).exists():
        pytest.skip("the real slides are not in ../shared/data")
    with Slide(path) as slide:
        mask = Tissue.of(slide).mask
        saturation = np.asarray(slide.region(slide.bounds, mask.shape[::-1]).convert("HSV"))[..., 1]
    assert mask[saturation > 60].mean() > 0.97 and mask[saturation < 6].mean() < 0.1
