"""A run's opponents. Each is tuned on the training bags alone, and only MIKI adapts."""

from typing import Any

import numpy as np
from scipy.special import expit

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.threads import own_threads
from milviz.analysis.methods import BASELINE, Method
from milviz.analysis.targets import Target
from milviz.data.split import Split
from milviz.models.methods import BASELINES, SHARED_SETTINGS
from milviz.models.miki import MIKI

MAX_GRAPH_PAIRS = 100_000_000  # of instances within bags; each may be an edge of MIGraph's
DATA_OPTIONS = ("scaling", "fill_missing", "categorical")  # every method takes the run's


@own_threads()
def fit_baseline(
    key: str, split: Split, target: Target, settings: dict[str, Any], progress: Progress = silent
) -> tuple[Method, tuple[str, ...]]:
    """Its scores and notes. `InputError` says why it cannot run."""
    train, y, test = split.train, target.to_learn(split.train), split.test.without_labels()
    if key == "MIGraph" and (pairs := int(train.sizes @ train.sizes)) > MAX_GRAPH_PAIRS:
        raise InputError(
            f"The training bags hold {pairs:,} pairs of instances, and it would take too long on "
            f"more than {MAX_GRAPH_PAIRS:,}."
        )
    progress(0, "Starting")
    options = {name: settings[name] for name in SHARED_SETTINGS}
    step = part_of(progress, 0, 0.9)
    if key == "MIKI":
        model = MIKI(positive_label=True if y.dtype == bool else None, **options)
        model.fit(train, y, test_bags=test, progress=step)
    else:
        model = BASELINES[key].estimator(**options).fit(train, y, progress=step)
    progress(0.9, "Scoring the test bags")
    scores = model.predict(test) if target.outcome else model.decision_function(test)
    per_instance = None
    if not getattr(model, "sample_size_", None):  # a kernel on every patch of a slide takes minutes
        per_instance = np.concatenate(model.instance_scores(test))
    listed = target.METHODS[key]
    described = listed.title, BASELINE, listed.description
    threshold = 0.0
    if scores.ndim == 2:  # the logarithms of each class's probability
        scores = np.exp(scores)
    elif key == "MIKI":
        scores, threshold = expit(scores), 0.5  # as its runs have
    return Method(
        *described, scores, threshold, instance_scores=per_instance, key=key
    ), model.notes_
