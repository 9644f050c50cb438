"""The table, one instance a row, that every layout is read into before roles are given."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz._utils.errors import InputError, listing
from milviz.data.pieces import Location
from milviz.io.files import File
from milviz.io.limits import check_shape
from milviz.io.numbers import decimal_marks, is_number, parse_number
from milviz.io.roles import name_key, suggested_role
from milviz.io.spreadsheet import unescape

Beside: TypeAlias = list[tuple[str, str | None, Array]]  # name, role if it is fixed, and cells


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

    def __init__(self, cells: Any, decimal: str | None = ".") -> None:
        self.cells = cells  # a NumPy array, or a pandas array of texts
        self.decimal = decimal  # None where the rest of the file does not tell

    @cached_property
    def _distinct(self) -> tuple[Array, Array]:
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
        return self.cells.dtype.kind in "biuf" or None not in self.parsed

    def numbers(self) -> Array:
        """The cells as floats, with NaN for those that are no number."""
        if self.cells.dtype.kind in "biuf":
            return np.asarray(self.cells, dtype=float)
        return np.array(self.parsed, dtype=float)[self.codes]


@dataclass(eq=False)
class Table:
    """Named columns. Those not in ``cells`` are, in their order, the columns of ``matrix``.

    Attributes
    ----------
    layout : what the file was recognised as, in words for the user.
    has_header : whether the names are the file's own.
    roles : roles that the layout fixes.
    is_declared : the layout says which columns are features, so none is suspected as an id.
    beside : columns that lie beside the features, and are none unless the user says so; with
        the reason, if the user may expect otherwise.
    verbatim : columns whose spellings are never tidied, and where only a blank is missing.
    categorical : columns of numbers whose type says that they are categories.
    open_ended : the width is only the largest index met, as in sparse text.
    order : the positions of the bags in the order wanted, if not that of the rows.
    locate : row → where the user finds it, such as ``line 7``.
    reread : a column of ``matrix`` as the file spells it, which matters for ids such as 1.10.
    files : all that were given, pictures included; the table's own comes first.
    locations : as in `Bags`.
    """

    layout: str
    names: list[str]
    cells: dict[int, Column]
    matrix: Matrix
    has_header: bool = False
    roles: dict[int, str] = field(default_factory=dict)
    is_declared: bool = False
    beside: dict[int, str] = field(default_factory=dict)
    verbatim: set[int] = field(default_factory=set)
    categorical: set[int] = field(default_factory=set)
    open_ended: bool = False
    order: Array | None = None
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int], str] = lambda row: f"row {row + 1:,}"
    reread: Callable[[int], Column] | None = None
    files: list[File] = field(default_factory=list)
    locations: dict[str, Location] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_shape(*self.matrix.shape, is_sparse=sparse.issparse(self.matrix))
        if self.n_rows == 0:
            raise InputError("There are no rows of data.")
        in_matrix = np.ones(len(self.names), dtype=bool)
        in_matrix[list(self.cells)] = False
        self.place_in_matrix = np.cumsum(in_matrix) - 1
        self._taken: dict[int, Column] = {}
        self._spelt: dict[int, Column] = {}

    @classmethod
    def of_matrix(cls, layout: str, matrix: Matrix, beside: Beside) -> "Table":
        """Unnamed features, after other columns."""
        check_shape(*matrix.shape, is_sparse=sparse.issparse(matrix))
        features = [f"feature {j + 1}" for j in range(matrix.shape[1])]
        return cls(
            layout,
            distinct_names([name for name, _, _ in beside]) + features,
            {j: Column(cells) for j, (_, _, cells) in enumerate(beside)},
            matrix,
            roles={j: role for j, (_, role, _) in enumerate(beside) if role},
            is_declared=True,
            beside=dict.fromkeys(range(len(beside)), ""),
        )

    def with_columns(self, at: int, columns: dict[str, Array]) -> "Table":
        """This table with more columns beside its features, from position ``at`` on."""
        new = range(at, at + len(columns))

        def moved(old: dict[int, Any]) -> dict[int, Any]:
            return {j + len(new) * (j >= at): value for j, value in old.items()}

        names = distinct_names([*self.names, *columns])
        return replace(
            self,
            names=names[:at] + names[len(self.names) :] + names[at : len(self.names)],
            cells=moved(self.cells) | dict(zip(new, map(Column, columns.values()), strict=True)),
            roles=moved(self.roles),
            beside=moved(self.beside) | dict.fromkeys(new, ""),
            verbatim=set(moved(dict.fromkeys(self.verbatim))),
            categorical=set(moved(dict.fromkeys(self.categorical))),
            reread=lambda j: self.spelt_column(j - len(new) * (j >= at)),
        )

    def texts(self) -> pd.DataFrame:
        return pd.DataFrame({n: self.spelt_column(j).texts for j, n in enumerate(self.names)})

    def frame(self) -> pd.DataFrame:
        """Numbers as floats; ids, labels and words as the file spells them."""
        names = [name for j, name in enumerate(self.names) if j not in self.cells]
        frame = pd.DataFrame(to_dense(self.matrix), columns=names)
        for j, column in sorted(self.cells.items()):
            is_plain = column.is_numeric and suggested_role(self.names[j]) is None
            frame.insert(j, self.names[j], column.numbers() if is_plain else column.texts)
        return frame

    @property
    def n_rows(self) -> int:
        return int(self.matrix.shape[0])

    @cached_property
    def keys(self) -> list[str]:
        """The names as `name_key` gives them, or blank where the file gives none."""
        return [
            name_key(n) if self.has_header or j in self.beside else ""
            for j, n in enumerate(self.names)
        ]

    def column(self, j: int) -> Column:
        if j in self.cells:
            return self.cells[j]
        if j not in self._taken:
            self._taken[j] = Column(to_dense(self.matrix[:, [self.place_in_matrix[j]]]).ravel())
        return self._taken[j]

    def spelt_column(self, j: int) -> Column:
        """A column with the file's own spelling of its numbers."""
        if j in self.cells or self.reread is None:
            return self.column(j)
        if j not in self._spelt:
            self._spelt[j] = self.reread(j)
        return self._spelt[j]

    def is_blank(self, j: int) -> bool:
        if j in self.cells:
            return not any(self.cells[j].values)
        return bool(self._starts_blank[self.place_in_matrix[j]]) and not any(self.column(j).values)

    @cached_property
    def _starts_blank(self) -> Array:
        return np.isnan(to_dense(self.matrix[:1]).ravel())

    def numbers(self, j: int) -> Array:
        """A column as floats. A cell that is no number is refused, by its line."""
        column = self.column(j)
        if column.is_numeric:
            return column.numbers()
        code = column.parsed.index(None)
        text, where = column.values[code], self.locate(int(np.argmax(column.codes == code)))
        said = f"Column {self.names[j]!r} has {text[:60]!r} on {where}"
        if is_number(text):
            raise InputError(
                f"{said}, and the file does not make clear whether its decimal mark is the point "
                "or the comma. Write the numbers in one way, or say which (decimal=, --decimal)."
            )
        raise InputError(
            f"{said}, which is not a number. Mend the cell, or give the column another role "
            "(categorical=, display=; --categorical, --display)."
        )

    def head(self, columns: Sequence[int], n_rows: int) -> list[list[str]]:
        """The first cells of some columns, as texts."""
        top = self.matrix[:n_rows]
        return [
            [clean_text(cell_text(cell)) for cell in cells]
            for cells in (
                self.cells[j].cells[:n_rows]
                if j in self.cells
                else to_dense(top[:, [self.place_in_matrix[j]]]).ravel()
                for j in columns
            )
        ]

    def position(self, column: int | str) -> int:
        """A column given by its name, in any letter case, or by its position from 0."""
        if isinstance(column, int | np.integer) and not isinstance(column, bool):
            if -len(self.names) <= column < len(self.names):
                return int(column) % len(self.names)
        elif column in self.names:
            return self.names.index(str(column))
        elif isinstance(column, str):
            keys = [name_key(name) for name in self.names]
            if keys.count(name_key(column)) == 1:
                return keys.index(name_key(column))
            if column.isdecimal() and 1 <= int(column) <= len(keys):  # as typed after a flag
                return int(column) - 1
        raise InputError(f"There is no column {column!r}. The columns are {listing(self.names)}.")


def distinct_names(names: Sequence[str]) -> list[str]:
    """Blank names become ``column 3``, and a second ``size`` becomes ``size (2)``."""
    seen: Counter[str] = Counter()
    distinct = []
    for j, given in enumerate(names):
        name = stem = given or f"column {j + 1}"
        while name in seen:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] += 1
        distinct.append(name)
    return distinct
