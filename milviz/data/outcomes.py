"""Labels that are measurements: telling them from classes, and cutting them into two."""

import operator
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from milviz._utils.arrays import Array

MOST_GRADES = 10
_MOST_CLASSES = 100
_LEAST_IN_STRATUM = 10
SIGNS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
_OPPOSITES = {"≥": "<", ">": "≤", "≤": ">", "<": "≥"}
_CUT = re.compile(r"(.*?)\s*([<>≥≤])\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*", re.DOTALL)


def is_outcome(numbers: Array) -> bool | None:
    """Whether one number for each bag is a measurement, and not a class. None if it may be either.

    Classes are few, and several bags share each. Many of them are numbered without gaps, and are
    about equally common, while a count or an age has rare values at its ends.
    """
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    is_shared = 2 * len(values) <= counts.sum()
    if len(values) <= 2:
        return False
    if (values % 1).any():
        return None if is_shared and len(values) <= MOST_GRADES else True
    is_numbered = values[0] in (0, 1) and np.ptp(values) == len(values) - 1
    if len(values) <= MOST_GRADES:
        return False if is_shared or is_numbered or len(values) == 3 else None
    if is_shared and is_numbered and 2 * counts.min() >= counts.max():
        return False
    return None if is_shared and len(values) <= _MOST_CLASSES else True


def as_numbers(labels: Any) -> Array:
    """NaN where a label is absent, or is no number."""
    return pd.to_numeric(np.asarray(labels, dtype=object), errors="coerce").astype(float)


def are_measured(labels: Any) -> bool:
    """Whether labels that came without a file are clearly an outcome."""
    if labels is None or any(isinstance(label, str) for label in labels):
        return False
    return bool(is_outcome(as_numbers(labels)))


def are_values(targets: Array) -> bool:
    """Whether what a model learns from is an outcome, and not flags or the codes of classes."""
    return targets.dtype.kind == "f" and not np.isin(targets, (0, 1)).all()


def strata(values: Array) -> Array:
    """Each value's quarter, or else its half, from 0. Folds and splits deal these evenly."""
    ranks = (rankdata(values) - 0.5) / len(values)
    _, quarters, counts = np.unique(4 * ranks // 1, return_inverse=True, return_counts=True)
    return quarters if counts.min() >= _LEAST_IN_STRATUM else np.unique_inverse(ranks >= 0.5)[1]


@dataclass(frozen=True)
class Cut:
    """The positive bags are those whose label stands in this relation to the value."""

    sign: str
    value: float
    name: str = ""  # of what is cut

    @classmethod
    def read(cls, text: str) -> "Cut | None":
        """From such as ``>= 7``, ``<0,5`` or ``pKi ≥ 7``. None for any other text."""
        text = re.sub(r"(?<=\d),(?!\d{3}\b)(?=\d+\s*$)", ".", text.replace("−", "-"))
        match = _CUT.fullmatch(re.sub("<=|=<", "≤", re.sub(">=|=>", "≥", text)))
        return cls(match[2], float(match[3]), match[1].strip()) if match else None

    def __str__(self) -> str:
        return f"{self.name} {self.sign} {str(self.value).removesuffix('.0')}".strip()

    @property
    def opposite(self) -> "Cut":
        return Cut(_OPPOSITES[self.sign], self.value, self.name)

    def holds(self, values: Array) -> Array:
        return SIGNS[self.sign](values, self.value)
