"""Generated bags of handwritten digits in four classes: three with a key digit, one with none."""

import numpy as np

from milviz.data.bags import Bags, offsets_of, text_array
from milviz.data.split import BACKGROUND, CONCEPT
from milviz.samples.digits import SCHEMA, load_images

TITLE = "Digits in four classes"
DESCRIPTION = (
    "Generated bags of real 8×8 digit images (Alpaydin and Kaynak, by way of scikit-learn). A bag "
    "holds one or two fours, sevens or nines, or none of them, and that is its class. No image is "
    "in two bags."
)
KEYS = {"four": 4, "seven": 7, "nine": 9}
NO_KEY = "none"


def make_bags(seed: int = 0) -> Bags:
    rng = np.random.default_rng(seed)
    images, digit_of = load_images()
    labels = rng.permutation(np.repeat([*KEYS, NO_KEY], 65))
    pools = {name: list(rng.permutation(np.flatnonzero(digit_of == d))) for name, d in KEYS.items()}
    others = list(rng.permutation(np.flatnonzero(~np.isin(digit_of, list(KEYS.values())))))
    bags = []
    for label in labels:
        keys = [pools[label].pop() for _ in range(rng.integers(1, 3))] if label in KEYS else []
        rest = [others.pop() for _ in range(rng.integers(4, 8) - len(keys))]
        bags.append(rng.permutation(keys + rest))
    rows = np.concatenate(bags)
    is_key = np.isin(digit_of[rows], list(KEYS.values()))
    return Bags(
        instances=images[rows],
        offsets=offsets_of([len(bag) for bag in bags]),
        ids=text_array(f"bag-{i + 1:03d}" for i in range(len(bags))),
        schema=SCHEMA,
        labels=labels,
        instance_labels=is_key,
        columns={
            CONCEPT: text_array(
                np.where(is_key, [f"digit {d}" for d in digit_of[rows]], BACKGROUND)
            )
        },
    )
