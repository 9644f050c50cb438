"""One column of a table, and what its values tell of it."""

import unicodedata
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz.io.numbers import decimal_marks, parse_number
from milviz.io.spreadsheet import unescape

# Fewer than the cells that lack a number: None, - and missing are names of classes.
_ABSENT = frozenset({"", "?", "na", "n/a", "nan", "null", "<na>", "#n/a"})


def clean_text(text: str) -> str:
    text = unescape(text.strip()).strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\ufeff\u200b")
    return text


def cell_text(value: object) -> str:
    """A typed value as a person would write it: 7.0 is ``7``, and a missing one is blank."""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(int(value) if float(value).is_integer() else value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


class Column:
    """One column as its distinct texts, so that cleaning and parsing happen once for each."""

    def __init__(self, cells: Any, decimal: str | None = ".", *, is_coded: bool = False) -> None:
        self.cells = cells  # a NumPy array, or a pandas array of texts
        self.decimal = decimal  # None where the rest of the file does not tell
        self.is_coded = is_coded  # its type says that its numbers are categories

    @cached_property
    def _distinct(self) -> tuple[Array, Array]:
        codes, values = pd.factorize(self.cells)
        if (codes < 0).any():  # numbering the blanks too takes twice as long
            codes, values = pd.factorize(self.cells, use_na_sentinel=False)
        texts = [clean_text(v if type(v) is str else cell_text(v)) for v in np.asarray(values)]
        merged, distinct = pd.factorize(np.array(texts, dtype=object))
        return codes if len(distinct) == len(values) else merged[codes], distinct

    @property
    def codes(self) -> Array:
        """For each row, its position in `values`."""
        return self._distinct[0]

    @property
    def values(self) -> Array:
        """The distinct texts, in order of appearance."""
        return self._distinct[1]

    @property
    def texts(self) -> Array:
        return self.values[self.codes]

    @cached_property
    def parsed(self) -> list[float | None]:
        """For each of `values`: its number, NaN if missing, or None."""
        marks = decimal_marks(self.values) if self.decimal is None else {self.decimal}
        if marks:
            return [parse_number(text, max(marks)) for text in self.values]
        return [None if "," in text else parse_number(text, ".") for text in self.values]

    @property
    def is_numeric(self) -> bool:
        if self.cells.dtype.kind in "biuf":
            return True
        first = "".join(self.values[:1])  # a word there saves parsing a column of ids
        return any(parse_number(first, m) is not None for m in ".,") and None not in self.parsed

    def numbers(self) -> Array:
        """The cells as floats, with NaN for those that are no number."""
        if self.cells.dtype.kind in "biuf":
            return np.asarray(self.cells, dtype=float)
        return np.array(self.parsed, dtype=float)[self.codes]

    @cached_property
    def is_discrete(self) -> bool:
        """Whole numbers or words, as ids and labels are, and measurements are not."""
        return not self.is_numeric or not (np.abs(np.modf(self.numbers())[0]) > 0).any()

    @cached_property
    def is_known(self) -> Array:
        """For each of `values`, whether it names something."""
        return np.array([value.lower() not in _ABSENT for value in self.values], dtype=bool)

    @property
    def n_classes(self) -> int:
        return int(self.is_known.sum())

    @cached_property
    def first_rows(self) -> Array:
        """For each of `values`, the row where it first stands."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    @property
    def rows_a_value(self) -> float:
        return len(self.codes) / len(self.values)

    def is_constant_within(self, bag: "Column") -> bool:
        return bool((self.codes == self.codes[bag.first_rows][bag.codes]).all())

    def is_unique_within(self, bag: "Column") -> bool:
        pairs = np.sort(bag.codes.astype(np.int64) * len(self.values) + self.codes)
        return bool(np.diff(pairs).all())
