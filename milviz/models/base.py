"""The contract that MIKI, the graph methods and every baseline keep."""

import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite
from milviz.data.classes import against_rest, small_class_notes
from milviz.data.features import FeatureSpace
from milviz.data.labels import (
    checked_labels,
    checked_outcomes,
    holds_outcome,
    is_absent,
    positive_class,
)
from milviz.data.outcomes import are_values, strata
from milviz.models.background import background_of
from milviz.models.extent import Extent
from milviz.models.log_odds import independence, logistic_fit
from milviz.models.several import OneAgainstRest, check_classes, class_by_class, with_positive

Method = TypeVar("Method", bound=Callable[..., Any])
_RECODED = (
    "cross_val_predict hides the labels behind 0 and 1, so the positive class cannot be told. "
    "Give it Bags.from_arrays(arrays, labels), which remembers them, or set positive_label to 0 "
    "or 1, for the first or the second label in sorted order."
)


@dataclass(kw_only=True, eq=False, repr=False)
class SharedArguments:
    """What every method takes, as `MIKI` describes it."""

    scaling: str = "auto"
    categorical: Sequence[int | str] | None = None
    fill_missing: bool = False
    random_state: Any = 0


def or_several(method: Method) -> Method:
    """After a fit on three or more classes, `OneAgainstRest` has the answer."""

    @wraps(method)
    def chosen(self: "BagEstimator", bags: BagsLike) -> Any:
        return (
            getattr(self._several, method.__name__)(bags) if self._several else method(self, bags)
        )

    return cast("Method", chosen)


class BagEstimator(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose samples are bags.

    A subclass takes the `SharedArguments`, and has ``fit(bags, y=None, *, progress)``, which sets
    the attributes below, ``decision_function(bags)`` and ``instance_scores(bags)``. One for two
    classes only also takes ``positive_label``. One that `REGRESSES` learns an outcome in standard
    units, in which its margins and its instances' scores then are.
    """

    TITLE: ClassVar[str]  # its name in tables and figures
    DESCRIPTION: ClassVar[str]
    REGRESSES: ClassVar[bool] = False

    # A saved run keeps the fitted attributes that a class declares.
    classes_: Array  # the labels, sorted; none for an outcome
    units_: tuple[float, float] | None = None  # an outcome's mean and deviation in training
    n_features_in_: int
    space_: FeatureSpace  # the scaling and VDM learnt from the training bags
    extent_: Extent | None  # where the training bags lie; an older saved run of slides has none
    notes_: tuple[str, ...]  # on approximations and fallbacks

    def predict(self, bags: BagsLike) -> Array:
        """One label for each bag, as the labels were given, or the value of an outcome."""
        scores = self.decision_function(bags)
        if self.units_:
            return self.units_[0] + self.units_[1] * scores
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    @available_if(lambda self: self._several)
    def predict_proba(self, bags: BagsLike) -> Array:
        """(bags, classes), where there are three or more."""
        return np.exp(self.decision_function(bags))

    def log_odds_line(self) -> tuple[float, float]:
        """Only after a fit: the slope and offset that make its margins log-odds.

        They come from the margins that its tuning held out. One that tunes nothing gives log-odds.
        """
        if hasattr(self, "tuning_margins"):
            margins, is_second, groups = self.tuning_margins()
            if len(set(is_second)) == 2:
                return logistic_fit(margins, is_second, independence(groups, is_second))
        return 1.0, 0.0

    def score(self, X: BagsLike, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy, or R² for an outcome, against ``y``, or else against the bags' own labels."""
        bags = as_bags(X)
        if y is None and (bags.labels is None or any(map(is_absent, bags.labels))):
            raise InputError("Accuracy needs a label for every bag (y=).")
        truth = bags.labels if y is None else y
        merit = r2_score if self.units_ else accuracy_score
        return float(merit(truth, self.predict(bags), sample_weight=sample_weight))

    @property
    def feature_names_in_(self) -> Array:
        if self.space_.schema.names is None:
            raise AttributeError("The training bags' columns had no names.")
        return np.array(self.space_.schema.feature_names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.units_ else "classifier"
        tags.input_tags.two_d_array = False  # a sample is itself a table
        tags.input_tags.three_d_array = tags.input_tags.sparse = True
        tags.input_tags.categorical = True
        tags.input_tags.allow_nan = bool(self.fill_missing)
        tags.target_tags.required = False  # a Bags brings its labels
        tags.non_deterministic = self.random_state is None
        return tags

    def _standard_outcome(self, bags: Bags, y: Any) -> Array | None:
        """None where the labels are classes, or the method needs them."""
        self.units_ = None
        if not (self.REGRESSES and holds_outcome(bags, y)):
            return None
        values = checked_outcomes(bags, y)
        self.units_ = float(np.sort(values).mean()), float(np.sort(values).std())
        # Rounded, so that other units give the very same numbers, and so the same fit.
        return ((values - self.units_[0]) / self.units_[1]).round(6)

    @property
    def _several(self) -> OneAgainstRest | None:
        return vars(self).get("against_rest_")

    def _fitted_several(self, bags: Bags, y: Any, progress: Progress, **options: Any) -> bool:
        """Forget any earlier fit. With three or more classes, fit each against the rest."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if holds_outcome(bags, y) or len(set(labels := checked_labels(bags, y))) == 2:
            return False
        check_classes(self, labels)
        check_finite(bags, allow_missing=self.fill_missing)
        bags = replace(bags, labels=labels, outcome=None)
        whole = OneAgainstRest.fit(self, bags, background_of(bags), progress, **options)
        shown = ("classes_", "background_", "estimators_", "space_", "extent_")
        self.__dict__.update({name: getattr(whole, name) for name in shown}, against_rest_=whole)
        self.n_features_in_, self.notes_ = (
            bags.n_features,
            (*small_class_notes(bags), *whole.notes_),
        )
        return True

    def _fits_of_classes(
        self, bags: Bags, background: Any, progress: Progress, **options: Any
    ) -> Iterable["BagEstimator"]:
        """A fitted model of each class `against_rest`. A method may share work among them."""
        for name, step in class_by_class(bags, progress):
            own, positive = against_rest(bags, name, background)
            yield with_positive(self, positive).fit(own, progress=step, **options)

    def _space(self, bags: Bags, targets: Array) -> FeatureSpace:
        classes = strata(targets) if are_values(targets) else targets
        options = {name: getattr(self, name) for name in ("scaling", "categorical", "fill_missing")}
        return FeatureSpace.fit(bags, classes, **options)

    def _in_training_units(self, bags: BagsLike) -> Bags:
        """The same bags, or else `OtherUnits` is raised."""
        check_is_fitted(self)
        bags = as_bags(bags)
        if self.extent_ is not None:
            self.extent_.distances(bags)
        return bags

    def _two_classes(self, bags: Bags, y: Any) -> tuple[Array, Any]:
        """The labels, and the positive one.

        For scores, `cross_val_predict` recodes labels as 0 and 1 in sorted order. The labels as
        the user gave them still decide which is positive.
        """
        labels, named, self.units_ = checked_labels(bags, y), self.positive_label, None
        if labels.dtype.kind == "i" and set(labels) == {0, 1}:
            own = _before_recoding(bags, labels)
            if own is not None and (str(named) in map(str, own) or str(named) not in ("0", "1")):
                return labels, np.unique(own).tolist().index(positive_class(bags, own, named))
            if own is None and str(named) not in ("0", "1"):
                raise InputError(_RECODED)
        return labels, positive_class(bags, labels, named)


def _before_recoding(bags: Bags, codes: Array) -> Array | None:
    """The labels that 0 and 1 stand for, which may be those very numbers. None if unknown."""
    own = bags.labels if hasattr(bags, "cut_from") else None
    if own is not None and None not in own and (np.unique_inverse(own)[1] == codes).all():
        return own
    callers = _callers_in_model_selection()
    if callers.get("_fit_and_predict", {}).get("method", "predict") == "predict":
        return codes
    encoder = callers.get("cross_val_predict", {}).get("le")  # out of reach in another process
    return None if encoder is None else np.array(encoder.classes_.tolist())[codes]


def whole_test_bags(test_bags: Any, bags: Any) -> Any:
    """scikit-learn cuts to a fold any argument that is as long as the training bags. Undo that."""
    if not hasattr(test_bags, "__len__") or not hasattr(bags, "__len__"):
        return test_bags
    is_uncut = isinstance(test_bags, Bags) and not hasattr(test_bags, "cut_from")
    if is_uncut or len(test_bags) != len(bags):
        return test_bags
    if isinstance(test_bags, Bags) and isinstance(bags, Bags):
        whole, positions = vars(test_bags)["cut_from"]
        ours, our_positions = getattr(bags, "cut_from", ((), ()))
        is_same_cut = len(ours) == len(whole) and np.array_equal(positions, our_positions)
        return whole if is_same_cut else test_bags
    if _callers_in_model_selection():
        raise InputError(
            "scikit-learn cuts test_bags along with the folds when there are as many as training "
            "bags. Give both as Bags, made by Bags.from_arrays, and they stay whole."
        )
    return test_bags


def _callers_in_model_selection() -> dict[str, dict[str, Any]]:
    """A plain list bears no mark of what scikit-learn did to it, so only the caller can tell."""
    return {
        frame.f_code.co_name: frame.f_locals
        for frame, _ in traceback.walk_stack(None)
        if frame.f_globals.get("__name__", "").startswith("sklearn.model_selection")
    }
