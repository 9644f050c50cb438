"""Generated photographs of brushed metal plates, read as a user's folder would be."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from milviz.data.bags import Bags, text_array
from milviz.data.split import BACKGROUND, CONCEPT

TITLE = "Photographs of metal plates"
DESCRIPTION = (
    "Generated photographs, as bags of patches. A plate is defective when it has a rust spot or "
    "a crack; its rivets are harmless. Rust is common in training, and cracks in test."
)
_SIZE = 196, 140
_FINE = 3  # shapes are drawn this many times larger, for smooth edges
_COLOURS = {"rivet": (215, 222, 230), "rust": (150, 72, 30), "crack": (22, 22, 28)}
# Each side's plates of each kind.
_PLATES = {
    "train": {"rust": 13, "crack": 5, "none": 18},
    "test": {"rust": 3, "crack": 9, "none": 12},
}


def make_files(seed: int = 0) -> dict[str, bytes]:
    rng, files, lines = np.random.default_rng(seed), {}, ["image,label,split,defect"]
    for side, counts in _PLATES.items():
        for defect in rng.permutation(np.repeat(list(counts), list(counts.values()))):
            name = f"plate-{len(lines):02d}.png"
            for folder, image in zip(("images", "masks"), _plate(defect, rng), strict=True):
                image.save(stream := io.BytesIO(), "PNG", compress_level=0)
                files[f"{folder}/{name}"] = stream.getvalue()
            lines.append(f"{name},{'good' if defect == 'none' else 'defective'},{side},{defect}")
    return files | {"labels.csv": "\n".join(lines).encode()}


@cache
def make_bags() -> Bags:
    from milviz.encoders.images import read_images

    bags = read_images(make_files())
    assert bags.instance_labels is not None
    concepts = text_array(np.where(bags.instance_labels, bags.columns["defect"], BACKGROUND))
    return replace(bags, columns={CONCEPT: concepts}, notes=())


def _plate(defect: str, rng: np.random.Generator) -> tuple[Image.Image, Image.Image]:
    grain = gaussian_filter(rng.normal(0, 22, _SIZE[::-1]), (0.5, 7))
    light = np.linspace(rng.uniform(140, 175), rng.uniform(140, 175), _SIZE[0])
    image = Image.fromarray(((grain + light)[..., None] * [0.96, 1, 1.05]).astype(np.uint8))
    mask = Image.new("L", _SIZE)
    for kind in ["rivet"] * rng.integers(2, 5) + [defect] * (defect != "none"):
        shape = Image.new("L", (_SIZE[0] * _FINE, _SIZE[1] * _FINE))
        pen, centre = ImageDraw.Draw(shape), rng.uniform(0.17, 0.83, 2) * shape.size
        if kind == "crack":
            turns = rng.uniform(0, np.pi) + rng.normal(0, 0.55, 10)
            path = np.cumsum(6 * _FINE * np.column_stack([np.cos(turns), np.sin(turns)]), axis=0)
            pen.line((centre + path - path.mean(axis=0)).ravel().tolist(), 255, 3 * _FINE, "curve")
        else:
            blots = rng.normal(0, 3.5 * _FINE, (7, 2)) if kind == "rust" else np.zeros((1, 2))
            for blot in blots:
                pen.circle(tuple(centre + blot), 5 * _FINE, 255)
        shape = shape.reduce(_FINE)
        image.paste(_COLOURS[kind], mask=shape)
        mask = mask if kind == "rivet" else shape.point(lambda level: 255 * (level > 127))
    return image, mask
