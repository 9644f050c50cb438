"""Generated points in a plane: keys in four patches around a broad background."""

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.schema import Schema
from milviz.samples.generator import Side

_KEY_ANGLES = np.radians([180, 90, 0, 270])
_KEY_RADIUS, _KEY_SPREAD = 3.6, 0.5
_BACKGROUND_CENTRES = np.array([[-1.7, -1.7], [-1.7, 1.7], [0, 0], [1.7, -1.7], [1.7, 1.7]])
_BACKGROUND_SPREAD = 0.65
_FULL_DRIFT = np.radians(25)


class Plane:
    concepts = ("west", "north", "east", "south")
    bag_sizes = (4, 9)

    def labels(self) -> tuple[str, str]:
        return "negative", "positive"

    def draw(
        self, kinds: list[Array], sides: list[Side], rng: np.random.Generator
    ) -> tuple[Schema, list[Array], None]:
        rows = [_points(kind, side, rng) for kind, side in zip(kinds, sides, strict=True)]
        return Schema(2, ("x", "y")), rows, None


def _points(kinds: Array, side: Side, rng: np.random.Generator) -> Array:
    is_key = (kinds >= 0)[:, None]
    angles = _KEY_ANGLES[kinds] + side.drift * _FULL_DRIFT
    keys = _KEY_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    mix = side.background_mix(len(_BACKGROUND_CENTRES))
    background = rng.choice(_BACKGROUND_CENTRES, len(kinds), p=mix)
    noise = rng.normal(size=(len(kinds), 2)) * np.where(is_key, _KEY_SPREAD, _BACKGROUND_SPREAD)
    return np.round(np.where(is_key, keys, background) + noise, 3)
