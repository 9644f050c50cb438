"""Generated bags whose label is a measurement."""

import numpy as np

from milviz.data.bags import Bags, offsets_of, text_array
from milviz.data.schema import Schema

TITLE = "Ripening vines"
DESCRIPTION = (
    "Generated vines, as bags of grapes. The outcome is a number: the sugar in a vine's juice, "
    "which rises with its share of ripe grapes, the large and dark ones. One of the three "
    "vineyards measures a little high."
)

_GRAPES = (6, 14)
_RIPE = np.array([17.0, 0.75])  # diameter and darkness
_UNRIPE = np.array([[17.0, 0.3], [11.0, 0.75], [11.0, 0.3]])
_SPREAD = np.array([1.2, 0.08])
_UNRIPE_SUGAR, _RIPE_SUGAR, _NOISE = 12.0, 24.0, 0.8
_BIAS = {"Hill": 0.0, "Lake": 0.0, "River": 1.5}
_TEST_SHARE = 0.4


def make_bags(n_bags: int = 150, seed: int = 0) -> Bags:
    rng = np.random.default_rng(seed)
    sizes = rng.integers(*_GRAPES, n_bags, endpoint=True)
    offsets = offsets_of(sizes)
    is_ripe = rng.random(offsets[-1]) < np.repeat(rng.uniform(0, 0.9, n_bags), sizes)
    centres = np.where(is_ripe[:, None], _RIPE, rng.choice(_UNRIPE, len(is_ripe)))
    sites = text_array(rng.choice(list(_BIAS), n_bags))
    sugar = np.add.reduceat(np.where(is_ripe, _RIPE_SUGAR, _UNRIPE_SUGAR), offsets[:-1]) / sizes
    sugar += rng.normal([_BIAS[site] for site in sites], _NOISE)
    return Bags(
        instances=np.round(rng.normal(centres, _SPREAD), 3),
        offsets=offsets,
        ids=text_array(f"vine-{i + 1:03d}" for i in range(n_bags)),
        labels=sugar.round(1),
        outcome="sugar",
        sites=sites,
        is_test=np.arange(n_bags) >= (1 - _TEST_SHARE) * n_bags,
        instance_labels=is_ripe,
        schema=Schema(2, ("diameter", "darkness")),
    )
