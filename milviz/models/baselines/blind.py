"""Baselines that never look at an instance. What they reach is no credit to any other method."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.validation import check_is_fitted

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags, BagsLike, as_bags, check_finite, text_array
from milviz.data.labels import checked_labels
from milviz.data.large import shortlist, shortlist_size
from milviz.data.outcomes import are_values
from milviz.io.bag_columns import as_texts, covariates
from milviz.io.values import DATE
from milviz.models.base import BagEstimator, SharedArguments, or_several
from milviz.models.extent import Extent

Columns = dict[str, Array]  # name → one value for each bag
_MOST_LEVELS = 100
_PENALTY = 4.0  # as strong as logistic regression's, whose loss curves a quarter as much
_BEND = 0.3  # the square's scale: a straight trend is far likelier, so it is penalised less


class Term(NamedTuple):
    """One column's part in the log-odds.

    A number or a date counts by its rank among the training bags' ``numbers``, and that rank's
    square. A text or a date that recurs is one of the ``levels``, each with a weight of its own.
    """

    numbers: Array
    levels: Array
    coef: Array

    @classmethod
    def of(cls, values: Array) -> "Term":
        numbers, counts = _numbers(values), pd.Series(as_texts(values)).value_counts()
        is_measured = values.dtype.kind in "fiu" and len(counts) > 2
        counts = counts.sort_index().sort_values(ascending=False, kind="stable")
        is_scattered = len(counts) > len(values) / 2  # such levels would only learn luck
        levels = [] if is_measured or is_scattered else counts.index[counts > 1][:_MOST_LEVELS]
        return cls(np.sort(numbers[~np.isnan(numbers)]), text_array(levels), np.zeros(0))

    def basis(self, values: Array) -> Array:
        numbers, known = _numbers(values), self.numbers
        places = sum(np.searchsorted(known, numbers, side) for side in ("left", "right"))
        ranks = np.sqrt(3) * (places - len(known)) / max(len(known), 1)  # of variance 1
        ranks[np.isnan(numbers)] = 0
        return np.column_stack([ranks, _BEND * ranks**2, as_texts(values)[:, None] == self.levels])


class Additive(NamedTuple):
    """Logistic or ridge regression on a `Term` for each column. So few inputs need no tuning."""

    terms: dict[str, tuple]
    intercept: float

    @classmethod
    def fit(cls, columns: Columns, targets: Array) -> "Additive":
        terms = {name: Term.of(values) for name, values in columns.items()}
        bases = [term.basis(columns[name]) for name, term in terms.items()]
        model = Ridge(_PENALTY) if are_values(targets) else LogisticRegression(max_iter=1000)
        fitted = model.fit(np.hstack(bases), targets)
        coefs = np.split(fitted.coef_.ravel(), np.cumsum([basis.shape[1] for basis in bases]))
        weighed = {n: t._replace(coef=c) for (n, t), c in zip(terms.items(), coefs, strict=False)}
        return cls(dict(weighed), float(np.squeeze(fitted.intercept_)))

    def parts(self, columns: Columns) -> Array:
        """(bags, columns)"""
        if absent := [name for name in self.terms if name not in columns]:
            raise InputError(f"These bags lack {listing(absent)}, with one value for each bag.")
        terms = {name: Term(*term) for name, term in self.terms.items()}
        return np.column_stack([t.basis(columns[name]) @ t.coef for name, t in terms.items()])

    def margins(self, columns: Columns) -> Array:
        return self.parts(columns).sum(axis=1) + self.intercept


def held_out_margins(columns: Columns, is_positive: Array, fit: Array, held: Array) -> Array:
    """The columns are those of all the bags, since a fold alone may show more of them, or fewer."""
    fitted, others = ({name: v[at] for name, v in columns.items()} for at in (fit, held))
    return Additive.fit(fitted, is_positive[fit]).margins(others)


class Blind(SharedArguments, BagEstimator):
    """Its margins are log-odds, or an outcome in standard units."""

    REGRESSES = True

    terms_: Any  # an `Additive`

    @staticmethod
    def columns(bags: Bags) -> Columns:
        raise NotImplementedError

    @classmethod
    def to_learn_from(cls, bags: Bags) -> Columns:
        return cls.columns(bags)

    def fit(self, bags: BagsLike, y: Any = None, *, progress: Progress = silent) -> Self:
        if self._fitted_several(bags := as_bags(bags), y, progress):
            return self
        classes = np.empty(0)
        if (codes := self._standard_outcome(bags, y)) is None:
            classes, codes = np.unique(checked_labels(bags, y), return_inverse=True)
        self.terms_ = Additive.fit(self.to_learn_from(bags), codes)
        # A run shows the instances whatever its method, and needs their scale for that.
        check_finite(bags, allow_missing=self.fill_missing)
        listed = shortlist(bags, size := shortlist_size(bags))
        self.space_ = self._space(listed, codes)
        self.extent_ = Extent.fit(listed, self.space_, size)
        self.classes_, self.n_features_in_, self.notes_ = classes, bags.n_features, ()
        return self

    @or_several
    def decision_function(self, bags: BagsLike) -> Array:
        """The log-odds of ``classes_[1]``."""
        check_is_fitted(self)
        return Additive(*self.terms_).margins(self.columns(as_bags(bags)))

    @or_several
    def instance_scores(self, bags: BagsLike) -> list[Array]:
        """Every instance has its bag's margin."""
        return list(map(np.full, as_bags(bags).sizes, self.decision_function(bags)))


class Size(Blind):
    TITLE, DESCRIPTION = "Bag size alone", "Only counts each bag's instances."

    @staticmethod
    def columns(bags: Bags) -> Columns:
        return {"bag size": bags.sizes}


class Covariates(Blind):
    TITLE = "Other columns alone"
    DESCRIPTION = "Logistic regression on what has one value a bag, such as age, date and site."

    columns = staticmethod(covariates)

    @classmethod
    def to_learn_from(cls, bags: Bags) -> Columns:
        varied = {name: v for name, v in covariates(bags).items() if len({*as_texts(v)}) > 1}
        if not varied:
            raise InputError("The bags have no other columns, such as age, date or site.")
        return varied


def _numbers(values: Array) -> Array:
    """NaN for what is neither a number nor a date that begins with its year."""
    if values.dtype.kind in "fiu":
        return values.astype(float)
    texts = pd.Series(as_texts(values).tolist())
    days = texts.where(texts.str.fullmatch(DATE)).str.replace(r"[/.]", "-", n=2, regex=True)
    dates = pd.to_datetime(days, format="ISO8601", errors="coerce", utc=True)
    since = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return pd.to_numeric(texts, errors="coerce").fillna(since).to_numpy(float)
