"""The transforms of single-cell values. Each treats a cell by itself, so nothing is fitted."""

import re

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError

TRANSFORMS = "none, log1p, lognorm, or arcsinh with its cofactor, as in 'arcsinh 150'"
_TOTAL = 10_000
_WORDS = {
    "none": "are used as they are",
    "log1p": "became log(1 + x)",
    "lognorm": f"were scaled to a sum of {_TOTAL:,} in each cell, and became log(1 + x)",
}


def checked_transform(given: object) -> str:
    """In its one spelling."""
    text = str(given).strip().lower()
    if text in _WORDS:
        return text
    match = re.fullmatch(r"a(?:rc)?sinh[\s:=(]*(\d*\.?\d+)\)?", text)
    if not (match and float(match[1])):
        raise InputError(f"The transform must be {TRANSFORMS}, not {given!r}.")
    return f"arcsinh {float(match[1]):g}"


def in_words(transform: str) -> str:
    return _WORDS.get(transform) or f"became arcsinh(x / {transform.split()[1]})"


def transformed(values: Matrix, transform: str, is_linear: Array) -> Matrix:
    """``is_linear`` marks the columns that stay as they are."""
    if transform == "none":
        return values
    if is_linear.any():
        values = values.copy()
        values[:, ~is_linear] = transformed(values[:, ~is_linear], transform, is_linear[:0])
        return values
    if transform.startswith("arcsinh"):
        return np.arcsinh(values / float(transform.split()[1]))
    if values.min() < 0:
        said = f"There are values below 0, so {transform} does not fit"
        raise InputError(f"{said} (transform=, --transform).")
    if transform == "lognorm":
        totals = values.sum(axis=1)
        values = sparse.diags_array(_TOTAL / np.where(totals, totals, 1), dtype=None) @ values
    return np.log1p(values)
