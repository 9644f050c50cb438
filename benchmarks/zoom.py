"""What a view costs the server on a slide of 50,000 pixels square, and on one of 5,000.

    python -m benchmarks.zoom FOLDER

The slides are written to FOLDER unless they are there. A view is the 3 × 2 tiles of tissue and of
heatmap that the Inspector loads. Patches cover each slide, and no decoded tile is reused.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.large_slide import SIDE, write_large_slide
from milviz.data.originals import OnSlide
from milviz.data.pieces import Location
from milviz.figures.heat import Heat, Layers
from milviz.figures.theme import OVERLAY_SCALES
from milviz.io import slide_pictures
from milviz.io.slide import Slide
from milviz.ui import tile_server, zoom

PATCH, REPEATS = 224, 9
SIDES = {"small": SIDE // 10, "large": SIDE}


def described(path: Path) -> dict:
    with Slide(path) as opened:
        where = Location(str(path.resolve()), "slide", "")
        slide = OnSlide(where, opened.size, opened.bounds, opened.mpp, (PATCH, PATCH))
    corners = np.mgrid[0 : slide.size[0] : PATCH, 0 : slide.size[1] : PATCH].reshape(2, -1).T
    values = np.random.default_rng(0).uniform(-1, 1, len(corners))
    heat = Heat(np.hstack([corners, corners + PATCH]), values, 0, OVERLAY_SCALES["green"])
    return zoom.described(Layers(slide, heat, 0.5))


def view_seconds(view: dict, level: int | None) -> float:
    """In the middle of the slide. Without a level, the whole slide's one tile."""
    middle = view["bounds"][2] // 2 // (zoom.TILE << (level or 0))
    places = [(level, middle + x, middle + y) for x in (-1, 0, 1) for y in (-1, 0)]
    slide_pictures._opened.cache_clear()
    begun = time.process_time()
    for place in [(view["top"], 0, 0)] if level is None else places:
        for layer in ("tissue", "heat"):
            tile_server._painters[view[layer].removeprefix("tiles/")](*place)
    return time.process_time() - begun


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    (folder := parser.parse_args().folder).mkdir(parents=True, exist_ok=True)
    for name, side in SIDES.items():
        if not (folder / f"{name}.tiff").exists():
            write_large_slide(folder / f"{name}.tiff", side)
    views = [described(folder / f"{name}.tiff") for name in SIDES]
    print("| View | Small | Large | Ratio |\n|---|---:|---:|---:|")
    for name, level in {"Full size": 0, "Half": 1, "A quarter": 2, "Whole slide": None}.items():
        times = [[view_seconds(view, level) for view in views] for _ in range(REPEATS)]
        small, large = 1000 * np.median(times, axis=0)
        print(f"| {name} | {small:.0f} ms | {large:.0f} ms | {large / small:.2f} |")


if __name__ == "__main__":
    main()
