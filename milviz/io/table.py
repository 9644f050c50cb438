"""The table, one instance a row, that every layout is read into before roles are given."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz._utils.errors import InputError, NoRows, listing
from milviz.data.pieces import Location
from milviz.io.cell_reading import CellReading
from milviz.io.column import Column, cell_text, clean_text
from milviz.io.files import File
from milviz.io.limits import check_shape
from milviz.io.numbers import is_number, parse_number
from milviz.io.questions import Question
from milviz.io.roles import name_key, split_tag, suggested_role

Beside: TypeAlias = list[tuple[str, str | None, Array]]  # name, role if it is fixed, and cells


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
    open_ended : the width is only the largest index met, as in sparse text.
    first_index : of sparse text, 0 or 1.
    is_bag_by_bag : each bag was stored apart, as a file or an array.
    order : the positions of the bags in the order wanted, if not that of the rows.
    listed_as : each bag's name as a joined table spells it; blank where none lists the bag.
    locate : row → where the user finds it, such as ``line 7``.
    reread : a column of ``matrix`` as the file spells it, which matters for ids such as 1.10.
    side_tables : name → a table of texts that describes the bags, and is yet to be joined.
    files : all that were given, pictures included; the table's own comes first.
    locations : as in `Bags`.
    has_centres, mpp : whether positions are those of Slideflow, and the user's microns a pixel.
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
    open_ended: bool = False
    first_index: int | None = None
    is_bag_by_bag: bool = False
    order: Array | None = None
    listed_as: Array | None = None
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int], str] = lambda row: f"row {row + 1:,}"
    reread: Callable[[int], Column] | None = None
    side_tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)
    locations: dict[str, Location] = field(default_factory=dict)
    has_centres: bool = False
    mpp: float | None = None
    cell_reading: CellReading | None = None

    def __post_init__(self) -> None:
        check_shape(*self.matrix.shape, is_sparse=sparse.issparse(self.matrix))
        if self.n_rows == 0:
            raise NoRows("There are no rows of data.")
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

    @classmethod
    def of_headers(
        cls, layout: str, headers: list[str] | None, cells: dict[int, Column], matrix: Matrix
    ) -> "Table":
        """A header may give its column a role: ``grade [categorical]``."""
        tagged = [
            split_tag(clean_text(h)) for h in headers or [""] * (len(cells) + matrix.shape[1])
        ]
        roles = {j: role for j, (_, role) in enumerate(tagged) if role}
        names = distinct_names([name for name, _ in tagged])
        return cls(layout, names, cells, matrix, bool(headers), roles, verbatim=set(roles))

    def with_columns(self, columns: dict[str, Array]) -> "Table":
        """This table with more columns beside its features, at its end."""
        new = dict(enumerate(map(Column, columns.values()), len(self.names)))
        names = distinct_names([*self.names, *columns])
        beside = self.beside | dict.fromkeys(new, "")
        return replace(self, names=names, cells=self.cells | new, beside=beside)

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
            readings = {mark: [cell_text(parse_number(text, mark))] for mark in ".,"}
            raise Question(f"{said}, and its decimal mark is not clear.", "decimal", readings)
        raise InputError(
            f"{said}, which is not a number. Mend the cell, or give the column another role "
            "(categorical=, display=; --categorical, --display)."
        )

    def head(self, columns: Sequence[int], n_rows: int) -> list[list[str]]:
        """The first cells of some columns, as texts."""
        top = to_dense(self.matrix[:n_rows]).T
        tops = (
            self.cells[j].cells[:n_rows] if j in self.cells else top[self.place_in_matrix[j]]
            for j in columns
        )
        return [Column(cells).texts.tolist() for cells in tops]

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
