"""Generated bags of the 8×8 handwritten digits that ship with scikit-learn.

The images are by E. Alpaydin and C. Kaynak (UCI Optical Recognition of Handwritten Digits).
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist

from milviz._utils.arrays import Array
from milviz.data.schema import Schema
from milviz.samples.generator import Side

_PIXELS = tuple(f"pixel {row + 1},{column + 1}" for row in range(8) for column in range(8))
SCHEMA = Schema(64, _PIXELS, image_shape=(8, 8))


@dataclass(frozen=True)
class Digits:
    """Digits that are keys on neither side belong to the background. No image is on both sides."""

    keys: tuple[int, ...] = (4, 7, 9, 2)
    bag_sizes: tuple[int, int] = (6, 13)

    @property
    def concepts(self) -> tuple[str, ...]:
        return tuple(f"digit {digit}" for digit in self.keys)

    def labels(self) -> tuple[str, str]:
        return "negative", "positive"

    def draw(
        self, kinds: list[Array], sides: list[Side], rng: np.random.Generator
    ) -> tuple[Schema, list[Array], None]:
        images, digit_of = load_images()
        keys = np.array(self.keys)
        others = np.setdiff1d(np.arange(10), keys[sides[0].mix + sides[1].mix > 0])
        pools = [_matched_halves(images[digit_of == digit], rng) for digit in range(10)]
        rows = []
        for kind, side in zip(kinds, sides, strict=True):
            background = rng.choice(others, len(kind), p=side.background_mix(len(others)))
            digits = np.where(kind >= 0, keys[kind], background)
            drawn = np.empty((len(kind), 64))
            for digit, pool in enumerate(pools):
                drawn[digits == digit] = self._pick(
                    pool[side.is_test], (digits == digit).sum(), rng
                )
            drawn[kind >= 0] = _moved_right(drawn[kind >= 0], side.drift)
            rows.append(drawn)
        return SCHEMA, rows, None

    def _pick(self, images: Array, count: int, rng: np.random.Generator) -> Array:
        """Every image about as often as any other: chance repeats would set the sides apart."""
        return rng.permutation(np.resize(images, (count, 64)))


@cache
def load_images() -> tuple[Array, Array]:
    from sklearn.datasets import load_digits

    return load_digits(return_X_y=True)


def _matched_halves(images: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Random halves, whose images are swapped for as long as that lowers their kernel distance.

    Bags reuse images, which magnifies the chance difference of two halves into a real shift.
    """
    images = rng.permutation(images)
    distances = cdist(images, images, "sqeuclidean")
    kernel, signs = np.exp(-distances / distances.mean()), np.resize([1, -1], len(images))
    while True:
        first, second, lean = np.flatnonzero(signs > 0), np.flatnonzero(signs < 0), kernel @ signs
        gains = lean[first, None] - lean[second] + 2 * kernel[np.ix_(first, second)] - 2
        if gains.max() < 1e-9:
            return images[first], images[second]
        i, j = np.unravel_index(gains.argmax(), gains.shape)
        signs[[first[i], second[j]]] *= -1


def _moved_right(images: Array, pixels: float) -> Array:
    moved = np.pad(images.reshape(-1, 8, 8)[:, :, :-1], ((0, 0), (0, 0), (1, 0)))
    return np.round((1 - pixels) * images + pixels * moved.reshape(-1, 64), 2)
