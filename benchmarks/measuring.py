"""One method on one split.

With MILVIZ_BENCHMARK_CACHE set to a folder, results are kept there, in a subfolder a method.
Delete a method's subfolder after changing it.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Memory, Parallel, delayed
from sklearn.metrics import roc_auc_score

from milviz import MIKI
from milviz._utils.arrays import Array
from milviz.analysis.baselines import BASELINES
from milviz.analysis.instance_scores import ranking_inside
from milviz.data.bags import Bags
from milviz.data.labels import positive_class
from milviz.data.split import Split

FIRST_SEED = 1000  # defaults are chosen on lower seeds
ACCURACY, AUC, AUC_INSIDE, BRIER = range(4)
OTHER_SHARES, AT_OTHER_SHARES = (0.1, 0.85), slice(4, None)
UNADAPTED = "MIKI, without test bags"
FORMS: dict[str, dict[str, Any]] = {
    "MIKI": {},
    "MIKI, weights off": {"weigh_instances": False, "weigh_bags": False},
    UNADAPTED: {},
    "MIKI, `use_whole_bag=False`": {"use_whole_bag": False},
    "MIKI as published": {"published": True},
}
ESTIMATORS = {baseline.title: baseline.estimator for baseline in BASELINES.values()}
METHODS = (*FORMS, *ESTIMATORS)


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def auc_inside(bags: Bags, instance_scores: Array) -> float:
    """The mean AUC of instances within each positive bag. One pooled over bags would flatter."""
    is_positive = bags.labels == positive_class(bags, np.asarray(bags.labels))
    return ranking_inside(bags, is_positive, instance_scores).auc


def thinned(split: Split, share: float) -> Split:
    """With as many of its test bags as that share allows."""
    truth = split.test.labels == positive_class(split.train, np.asarray(split.train.labels))
    count = min(truth.sum() / share, (~truth).sum() / (1 - share))
    rng, wanted = np.random.default_rng(FIRST_SEED), ((truth, share), (~truth, 1 - share))
    kept = [rng.permutation(np.flatnonzero(among))[: round(count * p)] for among, p in wanted]
    return Split(split.train, split.test[np.concatenate(kept)])


def measure_seeds(splits: Sequence[Split], methods: Sequence[str], jobs: int) -> Array:
    """(seeds, methods, figures) for one split a seed, in parallel."""
    pairs = zip(splits, seeds(len(splits)), strict=True)
    work = (delayed(measure_all)(split, seed, methods) for split, seed in pairs)
    return np.array(Parallel(jobs)(work))


def measure_all(
    split: Split, seed: int, methods: Iterable[str] = METHODS, **settings: Any
) -> Array:
    """(methods, figures) accuracy, AUC, `auc_inside` and Brier score; NaN where there is none.

    Then the accuracy with each of `OTHER_SHARES` positive in test. ``settings`` are for MIKI.
    """
    content, rows = split.train.fingerprint + split.test.fingerprint, []
    for method in methods:
        folder = os.environ.get("MILVIZ_BENCHMARK_CACHE")
        memory = Memory(folder and Path(folder) / re.sub(r"\W+", "-", method), verbose=0)
        rows.append(
            memory.cache(_measure, ignore=["split"])(method, split, content, seed, settings)
        )
    return np.array(rows)


def _measure(method: str, split: Split, content: str, seed: int, settings: dict) -> list[float]:
    train, test = split.train, split.test
    positive = positive_class(train, np.asarray(train.labels))
    y, truth = train.labels == positive, test.labels == positive
    adapts = method in FORMS and method != UNADAPTED
    if method in FORMS:
        model = MIKI(random_state=seed, **FORMS[method], **settings)
        model.fit(train, y, test_bags=test if adapts else None)
    else:
        model = ESTIMATORS[method](random_state=seed).fit(train, y)
    scores, by_instance, brier = model.decision_function(test), np.nan, np.nan
    if test.instance_labels is not None:
        by_instance = auc_inside(test, np.hstack(model.instance_scores(test)))
    if method in FORMS:
        brier = np.mean((model.predict_proba(test)[:, 1] - truth) ** 2)
    found = [np.mean((scores > 0) == truth), roc_auc_score(truth, scores), by_instance, brier]
    for share in OTHER_SHARES:
        test = thinned(split, share).test
        if adapts:
            model.fit(train, y, test_bags=test)
        found.append(np.mean((model.decision_function(test) > 0) == (test.labels == positive)))
    return found
