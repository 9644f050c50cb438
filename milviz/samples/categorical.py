"""Generated baskets of mushrooms, described mostly by categories."""

import numpy as np

from milviz.data.bags import Bags, offsets_of, text_array
from milviz.data.schema import Schema

TITLE = "Mushroom baskets"
DESCRIPTION = (
    "Generated baskets of made-up mushrooms, each with three categorical attributes and two "
    "measurements. A basket is positive when it holds at least one poisonous mushroom."
)

# Attribute → value → how often it occurs in (harmless, poisonous) mushrooms.
_CATEGORIES = {
    "cap colour": {
        "brown": (45, 2),
        "green": (2, 45),
        "red": (3, 45),
        "white": (20, 6),
        "yellow": (30, 2),
    },
    "smell": {
        "almond": (30, 1),
        "earthy": (38, 2),
        "foul": (1, 55),
        "none": (30, 4),
        "sharp": (1, 38),
    },
    "habitat": {"garden": (25, 25), "meadow": (30, 30), "woods": (45, 45)},
}
# Measurement → its mean in (harmless, poisonous) mushrooms, and its standard deviation.
_MEASUREMENTS = {"cap width (cm)": ((7.0, 7.0), 1.5), "stem length (cm)": ((6.0, 9.5), 1.2)}
_BAG_SIZES = (5, 10)
_MOST_KEYS = 3


def make_bags(n_bags: int = 120, seed: int = 0) -> Bags:
    rng = np.random.default_rng(seed)
    is_positive = rng.permutation(n_bags) % 2 == 1
    sizes = rng.integers(_BAG_SIZES[0], _BAG_SIZES[1] + 1, n_bags)
    n_keys = is_positive * rng.integers(1, _MOST_KEYS + 1, n_bags)
    is_key = np.concatenate([rng.permutation(n) < k for n, k in zip(sizes, n_keys, strict=True)])
    columns = []
    for values in _CATEGORIES.values():
        odds = np.array(list(values.values())).T
        harmless, poisonous = (rng.choice(len(o), len(is_key), p=o / o.sum()) for o in odds)
        columns.append(np.where(is_key, poisonous, harmless))
    for means, spread in _MEASUREMENTS.values():
        columns.append(np.round(rng.normal(np.where(is_key, means[1], means[0]), spread), 1))
    return Bags(
        instances=np.column_stack(columns),
        offsets=offsets_of(sizes),
        ids=text_array(f"basket-{i + 1:03d}" for i in range(n_bags)),
        labels=np.where(is_positive, "positive", "negative"),
        instance_labels=is_key,
        schema=Schema(
            len(columns),
            (*_CATEGORIES, *_MEASUREMENTS),
            {column: tuple(values) for column, values in enumerate(_CATEGORIES.values())},
        ),
    )
