"""Which of several classes has no key instances of its own, as "normal" has none."""

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.utils.class_weight import compute_sample_weight

from milviz._utils.arrays import Array, mean_squared_distance, subsample
from milviz._utils.folds import spread_over_folds
from milviz.data.bags import Bags
from milviz.data.classes import LEAST_BAGS
from milviz.data.features import FeatureSpace
from milviz.data.labels import classes_with_keys
from milviz.data.order import arranged

# Whole names, since "non-small cell" and "wildlife" are findings. The first pattern goes first.
_NAMES = (
    r"(normal|healthy|controls?|ctrl|negative?|neg|none|nothing|background|unaffected|wt|wild ?type"
    r"|ok|good|clean|gesund|正常)( (tissue|controls?|donors?|samples?))?"
    r"|no \w+|\w+ free",
    r"benign|others?|rest",
)
_BAGS_OF_A_CLASS, _INSTANCES, _LANDMARKS, _FOLDS = 100, 20_000, 200, 3
_HAS_KEYS, _LEAD, _FURTHER = 0.75, 0.1, 0.05  # in AUC


def background_of(bags: Bags) -> Any:
    """By the instance labels, or else the classes' names, or else the instances. None for none."""
    labels = np.asarray(bags.labels)
    classes = np.unique(labels).tolist()
    if bags.instance_labels is not None and bags.instance_labels.any():
        marked = classes_with_keys(bags, labels) or classes
        classes = [name for name in classes if name not in marked]
        if len(classes) < 2:
            return next(iter(classes), None)
    for pattern in _NAMES:
        named = [name for name in classes if re.fullmatch(pattern, _plain(name))]
        if len(named) == 1:
            return named[0]
        classes = named or classes
    found = _lacking_keys(bags, labels)
    return found if found in classes else None


def _plain(name: Any) -> str:
    """Without case, punctuation, and a number in front, as in "0_Normal"."""
    return re.sub(r"[\W_]+", " ", str(name).lower()).lstrip("0123456789 ").strip()


def _lacking_keys(bags: Bags, labels: Array) -> Any:
    """The class that holds nothing which another lacks, while each other holds what it lacks.

    The middle one of ordered classes can look so too, but the others then differ more from each
    other than from it.
    """
    counts = pd.Series(labels).value_counts().sort_index()
    classes = counts.index[counts >= LEAST_BAGS].tolist()
    if len(classes) < 3:
        return None
    holds = _holds_what_lacks(*_sample(bags, labels, classes))
    leads = holds.T - holds
    best = int(np.nanmean(leads, axis=1).argmax())
    luck = 0.9 / np.sqrt(min(counts[classes[best]], _BAGS_OF_A_CLASS))
    is_clear = np.nanmin(leads[best]) > _LEAD and np.nanmean(leads[best]) > _LEAD + luck
    others = np.delete(holds, best, axis=0)
    is_between = np.nanmean(np.delete(others, best, axis=1)) > others[:, best].mean() + _FURTHER
    has_keys = np.nanmean(holds[best]) > _HAS_KEYS
    return classes[best] if is_clear and not (is_between or has_keys) else None


def _sample(bags: Bags, labels: Array, classes: list[Any]) -> tuple[Bags, Array]:
    """Scaled bags that are quick to learn from, and each one's position among the classes."""
    size = max(16, _INSTANCES // min(len(bags), _BAGS_OF_A_CLASS * len(classes)))
    bags, at, _ = arranged(bags, labels, size)
    members = [subsample(np.flatnonzero(labels[at] == c), _BAGS_OF_A_CLASS, 0) for c in classes]
    bags, codes = (
        bags[np.concatenate(members)],
        np.repeat(range(len(classes)), list(map(len, members))),
    )
    return FeatureSpace.fit(bags, codes, fill_missing=True).transform(bags), codes


def _holds_what_lacks(bags: Bags, codes: Array) -> Array:
    """(classes, classes): how well a top instance tells the row's bags from the column's.

    Instances are scored by a model that gave each instance of the other folds its bag's class.
    """
    rows, own, n_classes = bags.instances, codes[bags.bag_of_instance], codes.max() + 1
    gamma, rank = 2 / mean_squared_distance(rows), min(_LANDMARKS, bags.n_instances)
    features = Nystroem(gamma=gamma, n_components=rank, random_state=0).fit_transform(rows)
    folds = spread_over_folds(codes, bags.groups, _FOLDS, 0)[bags.bag_of_instance]
    holds = np.full((n_classes, n_classes), 0.5)
    if folds.any():
        weights = {"sample_weight": compute_sample_weight("balanced", own)}
        scores = cross_val_predict(
            Ridge(), features, np.eye(n_classes)[own], cv=PredefinedSplit(folds), params=weights
        )
        for ours, theirs in np.ndindex(holds.shape):
            tops = bags.bag_max(scores[:, ours] - scores[:, theirs])
            holds[ours, theirs] = np.mean(
                np.sign(tops[codes == ours, None] - tops[codes == theirs]) / 2 + 0.5
            )
    np.fill_diagonal(holds, np.nan)
    return holds
