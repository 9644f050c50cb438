"""Generated slides of stained tissue, read as a user's folder would be."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

from milviz._utils.arrays import Array
from milviz._utils.places import writing_to
from milviz.data.bags import Bags, text_array
from milviz.data.split import BACKGROUND, CONCEPT

TITLE = "Slides of tissue"
DESCRIPTION = (
    "Generated slides, as bags of patches; they are drawings, and no real tissue. A slide is "
    "positive when it has a tumour, solid or with glands; its lymphocytes are harmless. Solid "
    "tumours are common in training, and glands in test."
)
_EDITION = "1"  # raise it when the drawing changes, since the slides are kept
_SIZE, _MPP, _PATCH = (1536, 1152), 0.5, 128
_WEAVE = 512  # pixels, after which a tissue's pattern repeats
_GLASS = 244, 243, 246
# The ground's colour, and the nuclei's colour, radius and number.
_TISSUES = {
    "stroma": ((236, 170, 200), (120, 70, 150), 4, 260),
    "lymphocytes": ((226, 165, 205), (60, 40, 120), 4, 1300),
    "solid": ((196, 130, 190), (100, 45, 135), 10, 520),
    "glands": ((205, 140, 195), (95, 50, 140), 7, 620),
}
# Each side's slides of each kind.
_SLIDES = {
    "train": {"solid": 4, "glands": 2, "none": 6},
    "test": {"solid": 1, "glands": 3, "none": 4},
}


def make_files() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(_folder().iterdir())}


@cache
def make_bags() -> Bags:
    from milviz.encoders.slides import read_slides

    bags = read_slides(_folder(), patch_size=_PATCH, mpp=_MPP)
    assert bags.instance_labels is not None
    concepts = text_array(np.where(bags.instance_labels, bags.columns["tumour"], BACKGROUND))
    return replace(bags, columns={CONCEPT: concepts}, notes=(), locations={})


def _folder() -> Path:
    """They stay on disk, so that a saved run of the sample can still zoom."""
    from milviz.encoders.slide_store import own_folder

    if not (folder := own_folder() / "sample" / _EDITION).exists():
        with writing_to(folder), TemporaryDirectory(dir=own_folder()) as top:
            folder.parent.mkdir(exist_ok=True)
            (draft := Path(top, "slides")).mkdir()
            _write(draft)
            with suppress(OSError):  # another program was quicker
                draft.rename(folder)
    return folder


def _write(folder: Path) -> None:
    rng, lines = np.random.default_rng(0), ["slide,label,split,tumour"]
    patterns = weaves(rng)
    for side, counts in _SLIDES.items():
        for tumour in rng.permutation(np.repeat(list(counts), list(counts.values()))):
            name = f"slide-{len(lines):02d}"
            _write_slide(folder / f"{name}.tiff", tumour, patterns, rng)
            lines.append(f"{name},{'normal' if tumour == 'none' else 'tumour'},{side},{tumour}")
    (folder / "labels.csv").write_text("\n".join(lines))


def _write_slide(path: Path, tumour: str, patterns: Array, rng: np.random.Generator) -> None:
    from milviz.io.pyramid import write_pyramid

    middle, shift = np.divide(_SIZE, 2) + rng.uniform(-60, 60, 2), rng.integers(_WEAVE, size=2)
    away = rng.normal(size=2)
    away *= 210 / np.hypot(*away)
    places = (
        ("stroma", middle, 460),
        ("lymphocytes", middle - away, 100),
        (tumour, middle + away, 140),
    )
    rings = {
        kind: _ring(centre, radius, rng) for kind, centre, radius in places if kind in _TISSUES
    }
    drawing = Image.new("L", _SIZE)
    for kind, ring in rings.items():
        ImageDraw.Draw(drawing).polygon(ring.ravel().tolist(), 1 + list(_TISSUES).index(kind))
    kinds = np.asarray(drawing)

    def paint(xs: Array, ys: Array) -> Array:
        which = kinds[ys % _SIZE[1], xs % _SIZE[0]]
        return patterns[which, (ys + shift[1]) % _WEAVE, (xs + shift[0]) % _WEAVE]

    write_pyramid(path, _SIZE, paint, _MPP)
    if tumour in rings:
        shape = {"type": "Polygon", "coordinates": [rings[tumour].tolist()]}
        about = {"objectType": "annotation", "classification": {"name": "Tumor"}}
        features = [{"type": "Feature", "geometry": shape, "properties": about}]
        annotation = {"type": "FeatureCollection", "features": features}
        path.with_suffix(".geojson").write_text(json.dumps(annotation))


def _ring(centre: Array, radius: float, rng: np.random.Generator) -> Array:
    """A closed, wavy outline."""
    angles, phases = (
        np.append(np.linspace(0, 2 * np.pi, 120, endpoint=False), 0),
        rng.uniform(0, 7, 2),
    )
    waves = 0.12 * np.sin(2 * angles + phases[0]) + 0.07 * np.sin(5 * angles + phases[1])
    reach = radius * rng.uniform(0.9, 1.1) * (1 + waves)
    return np.rint(centre + (reach * [np.cos(angles), np.sin(angles)]).T)


def weaves(rng: np.random.Generator) -> Array:
    """A square of glass, and one of each tissue."""
    glass = np.full((_WEAVE, _WEAVE, 3), _GLASS, np.uint8)
    return np.stack([glass, *(_weave(kind, rng) for kind in _TISSUES)])


def _weave(kind: str, rng: np.random.Generator) -> Array:
    ground, ink, radius, count = _TISSUES[kind]
    image = Image.new("RGB", (2 * _WEAVE, 2 * _WEAVE), ground)  # twice as large, for smooth edges
    pen = ImageDraw.Draw(image)
    for colour, size, n in ((ink, radius, count), ((242, 232, 242), 24, 30 * (kind == "glands"))):
        for centre in rng.uniform(0, 2 * _WEAVE, (n, 2)):
            half, shade = 2 * size * rng.uniform(0.7, 1.2, 2), rng.integers(-10, 11)
            fill = tuple(int(level + shade) for level in colour)
            pen.ellipse([*(centre - half), *(centre + half)], fill)
    return np.asarray(image.reduce(2))
