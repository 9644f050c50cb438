"""Three or more classes, from a two-class model of each against the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax, logsumexp
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.progress import Progress, part_of
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.classes import REST
from milviz.data.features import FeatureSpace
from milviz.models.extent import Extent


@dataclass(frozen=True, eq=False)
class OneAgainstRest:
    """A fitted classifier, with the contract of its members.

    Attributes
    ----------
    background_ : the class that has no keys of its own, or None.
    estimators_ : for each class, a model of the labels that `against_rest` gives.
    lines_ : (classes, 2) the slope and offset that make each model's margins log-odds.
    """

    classes_: Array
    background_: Any
    estimators_: tuple[Any, ...]
    lines_: Array

    @classmethod
    def fit(
        cls, model: Any, bags: Bags, background: Any, progress: Progress, **options: Any
    ) -> "OneAgainstRest":
        """``model`` gives the method and its settings, and ``options`` go to each fit."""
        members = tuple(model._fits_of_classes(bags, background, progress, **options))
        lines = np.array([member.log_odds_line() for member in members])
        return cls(np.unique(np.asarray(bags.labels)), background, members, lines)

    def decision_function(self, bags: BagsLike) -> Array:
        """(bags, classes): the logarithms of `predict_proba`."""
        bags, columns = as_bags(bags), []
        for name, model, line in zip(self.classes_, self.estimators_, self.lines_, strict=True):
            sign = _sign(model, REST if name == self.background_ else name)
            columns.append(sign * np.polyval(line, model.decision_function(bags)))
        return log_shares(class_log_odds(columns, self.classes_.tolist(), self.background_))

    def predict_proba(self, bags: BagsLike) -> Array:
        return np.exp(self.decision_function(bags))

    def predict(self, bags: BagsLike) -> Array:
        return self.classes_[self.decision_function(bags).argmax(axis=1)]

    def instance_scores(self, bags: BagsLike) -> list[Array]:
        """Each instance's highest score as a key of any class."""
        bags, scores = as_bags(bags), []
        for name, model in zip(self.classes_, self.estimators_, strict=True):
            if name != self.background_:
                sign = 1 if hasattr(model, "positive_label_") else _sign(model, name)
                scores.append(sign * np.concatenate(model.instance_scores(bags)))
        return bags.per_bag(np.max(scores, axis=0))

    @property
    def space_(self) -> FeatureSpace:
        return self.estimators_[0].space_

    @property
    def extent_(self) -> Extent | None:
        return self.estimators_[0].extent_

    @property
    def notes_(self) -> tuple[str, ...]:
        """Each note once, after the classes that it is about, unless that is all of them."""
        about: dict[str, list[str]] = {}
        for name, model in zip(self.classes_, self.estimators_, strict=True):
            for note in model.notes_:
                about.setdefault(note, []).append(str(name))
        return tuple(
            note if len(names) == len(self.classes_) else f"For {listing(names)}: {note}"
            for note, names in about.items()
        )

    def get_params(self) -> dict[str, Any]:
        return clone(self).get_params()

    def __sklearn_clone__(self) -> Any:
        """The method itself, unfitted, which takes any number of classes."""
        return with_positive(self.estimators_[0], None)


def class_log_odds(of_positive: Sequence[Array], classes: list[Any], background: Any) -> Array:
    """(bags, classes), from the log-odds of the positive side in each class's two-class problem.

    Two things speak for the background, and count alike: that its own model finds no key, and
    that none of the others does.
    """
    log_odds = np.column_stack(of_positive)
    if background is not None:
        at = classes.index(background)
        log_odds[:, at] = -(log_odds[:, at] + logsumexp(np.delete(log_odds, at, 1), axis=1)) / 2
    return log_odds


def log_shares(log_odds: Array) -> Array:
    """From each class's log-odds against the rest, log-probabilities that sum to 1.

    A class's odds rise both as it gains and as the rest loses. The factor counts that once.
    """
    return log_softmax((1 - 1 / log_odds.shape[1]) * log_odds, axis=1)


def mean_auc(truth: Array, scores: Array) -> float:
    """Over the columns of (bags, classes) arrays that have bags on both sides. NaN with none."""
    columns = zip(np.atleast_2d(truth.T), np.atleast_2d(scores.T), strict=True)
    aucs = [roc_auc_score(own, values) for own, values in columns if len(set(own)) == 2]
    return float(np.mean(aucs)) if aucs else np.nan


def class_by_class(bags: Bags, progress: Progress) -> Iterator[tuple[Any, Progress]]:
    """Each class of the bags, with its part of the progress."""
    classes = np.unique(np.asarray(bags.labels)).tolist()
    for i, name in enumerate(classes):
        ends = i / len(classes), (i + 1) / len(classes)
        yield name, part_of(progress, *ends, f"Class {i + 1} of {len(classes)}: ")


def with_positive(model: Any, positive: Any) -> Any:
    """An unfitted copy."""
    model = clone(model)
    is_taken = "positive_label" in model.get_params()
    return model.set_params(positive_label=positive) if is_taken else model


def check_classes(model: Any, labels: Array) -> None:
    """Refuse what makes sense only with two classes, and labels that are no classes at all."""
    classes, counts = np.unique_counts(labels)
    if (counts == 1).sum() > max(2, len(classes) / 2):
        raise InputError(
            f"{(counts == 1).sum():,} of the {len(classes):,} classes have one bag each, such as "
            f"{listing(classes[counts == 1], 3)}. Such labels are measurements or names: choose "
            "another column as the label, or join them into fewer classes."
        )
    if REST in classes.tolist():
        raise InputError(f"Rename the class {REST!r}: that name stands for all but one class.")
    for name in ("positive_label", "expected_positive_share"):
        if getattr(model, name, None) is not None:
            raise InputError(
                f"{name} needs two classes, but there are {len(classes)}: {listing(classes)}. "
                "Leave it unset to predict them all, or choose which of them are positive."
            )


def _sign(model: Any, name: Any) -> int:
    """Margins are above 0 for a model's second class."""
    return 1 if model.classes_[1] == str(name) else -1
