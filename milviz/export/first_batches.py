"""The sweeps and sites in a workspace of format 1 or 2.

It names each by a hash alone, so the way to that hash is fixed here, whatever else changes.
"""

import hashlib
from dataclasses import replace
from typing import Any

from milviz.analysis.baselines import BASELINES
from milviz.analysis.batch import Batch, Cell, Results

EDITION = "0.1.0"
_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("expected_positive_share", "n_train_prototypes", "n_test_prototypes")),
    **dict.fromkeys(("max_weight", "max_bag_size", "positive_label", "categorical")),
    **dict.fromkeys(("use_test_prototypes", "weigh_instances", "weigh_bags"), True),
    **dict.fromkeys(("self_training", "use_whole_bag"), True),
    **{"n_concepts": 6, "n_rounds": 3, "start": "auto", "relative": 0, "gamma": 3, "C": 4},
    **{"max_landmarks": 500, "published": False, "scaling": "auto", "fill_missing": False},
    "random_state": 0,
}


def of(batch: Batch, stored: dict[str, dict[Cell, dict[str, float]]]) -> Results:
    """What ``stored`` has of the batch's data and settings, under any choice of baselines."""
    if not any(stored.values()):
        return {}
    dataset, setup = batch.dataset, batch.common_setup
    data = (dataset.sample, *(bags and bags.fingerprint for bags in (dataset.bags, dataset.test)))
    shift = repr(setup.shift).replace("test_class_mix=None, ", "")
    split = (
        f"Setup(shift={shift}, own_split={setup.own_split}, positive={setup.positive!r}, "
        f"settings={{}}, test_site={setup.test_site!r})"
    )
    given = (_SETTINGS | setup.settings).items()
    settings = sorted((name, str(value).removesuffix(".0")) for name, value in given)
    found: Results = {}
    for fingerprint, rows in stored.items():
        headings = list(next(iter(rows.values()), ()))
        content = f"{EDITION}({data}, {split}, {settings}, {batch.varied!r}, {headings})"
        if hashlib.sha256(content.encode()).hexdigest()[:16] == fingerprint:
            columns = replace(batch, baselines=tuple(BASELINES)).columns
            keys = {columns[heading][0] for heading in headings if heading in columns}
            whole = replace(batch, baselines=tuple(keys.intersection(BASELINES)))
            found |= {
                cell: whole.figures_of(row) | found.get(cell, {}) for cell, row in rows.items()
            }
    return found
