"""Text tables with any separator."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.words import counted
from milviz.io.column import Column, cell_text
from milviz.io.layouts.cells import SPACES, Record, lines_of, records
from milviz.io.layouts.sparse_text import with_pairs_column
from milviz.io.layouts.table_head import Head, read_head
from milviz.io.limits import Allowance, check_shape
from milviz.io.numbers import decimal_marks, is_missing, is_number
from milviz.io.roles import Format, suggested_role
from milviz.io.table import Table

_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|mean|average|gesamt):?", re.IGNORECASE)
_NO_NUMBER = ("", "NA", "NaN", "nan", "?")  # the rarer spellings take the slow way, as texts
_ZERO_PADDED = re.compile(r"0\d+")


class _Body:
    """The rows of data in a text."""

    def __init__(self, data: bytes, head: Head) -> None:
        self.data, self.head, self.n_above = data, head, head.rows[0].line - 1
        self.start = sum(map(len, islice(io.BytesIO(data), self.n_above)))
        signs = np.frombuffer(data, np.uint8)[self.start : -1]  # quicker than bytes.count
        parts = np.array_split(signs, len(signs) // 2**18 + 1)
        self.n_lines = 1 + sum(int(np.count_nonzero(part == ord("\n"))) for part in parts)

    def records(self) -> Iterator[Record]:
        lines = islice(lines_of(self.data), self.n_above, None)
        return records(lines, self.head.separator, self.n_above + 1)

    def parse(self, columns: Any, as_text: list[int], decimal: str = ".") -> pd.DataFrame:
        (stream := io.BytesIO(self.data)).seek(self.start)
        # These options slow pandas down, so they are given only where they are of use.
        has_spaces = b" " in self.data and f"{self.head.separator} ".encode() in self.data
        top = self.data[self.start : self.start + 2**20]
        has_gaps = any(word.encode() in top for word in _NO_NUMBER[1:])
        gaps = dict.fromkeys(range(self.head.width), _NO_NUMBER) | dict.fromkeys(as_text, ("",))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of columns with mixed types, which are read again
            return pd.read_csv(
                stream,
                sep=r"\s+" if self.head.separator == SPACES else self.head.separator,
                names=range(self.head.width),
                usecols=columns,
                dtype=dict.fromkeys(as_text, object),
                decimal=decimal,
                index_col=False,
                low_memory=self.head.width < 1000 or len(self.data) > 2**28,
                skipinitialspace=has_spaces,
                keep_default_na=False,
                na_values=gaps if has_gaps else [""],
            )

    def check(self, rows: Iterable[Record]) -> None:
        """Refuse the first row that is too short, too long or badly quoted."""
        needed = width = self.head.width
        while self.head.names and needed > 1 and not self.head.names[needed - 1]:
            needed -= 1
        for row in rows:
            if row.is_unclosed:
                raise InputError(f"Line {row.line:,} opens a quote that is never closed.")
            if len(row.cells) < needed or any(row.cells[width:]):
                others = "the header has" if self.head.names else "the other lines have"
                hint = "Is it cut short?" if len(row.cells) < width else "Is a separator in a cell?"
                start = ", ".join(row.cells[:2])[:40]
                raise InputError(
                    f"Line {row.line:,}, which starts {start!r}, has "
                    f"{counted(len(row.cells), 'column')}, but {others} {width:,}. {hint}"
                )


def read_delimited(
    data: bytes, form: Format, allowance: Allowance, sep: str | None = None, all_text: bool = False
) -> Table:
    head = read_head(data, form.header, sep)
    body = _Body(data, head)
    body.check(head.rows)
    check_shape(body.n_lines, head.width)
    if body.n_lines * head.width > len(data):  # short rows, which pandas would pad in memory
        body.check(body.records())
    allowance.check(8 * body.n_lines * head.width, "The table")

    marks = decimal_marks(cell for row in head.rows[:30] for cell in row.cells[:200])
    decimal = form.decimal or (marks.pop() if len(marks) == 1 else None)
    as_text = list(range(head.width)) if all_text else _text_columns(head)
    mark = "," if decimal == "," and head.separator != "," else "."
    if decimal == "," != mark:  # quoted decimal commas: 1.200 must not be parsed as 1.2
        as_text = list(range(head.width))
    frame = _parse_all(body, as_text, mark)
    texts = {
        j: frame[j].to_numpy() for j, kind in enumerate(frame.dtypes) if kind.kind not in "iuf"
    }
    matrix = frame.drop(columns=list(texts)).to_numpy(float)

    notes = [_skipped_note(head.skipped)] if head.skipped else []
    kept = _rows_of_data(texts, matrix, notes)
    columns = {j: Column(cells[kept], form.decimal) for j, cells in texts.items()}
    for column in columns.values():
        if form.decimal is None and decimal and not decimal_marks(column.values[:200]):
            column.decimal = decimal

    def locate(row: int) -> str:
        record = next(islice(body.records(), row, None), None)
        return f"line {record.line:,}" if record else f"row {row + 1:,}"

    def reread(j: int) -> Column:
        return Column(body.parse([j], [j])[j].to_numpy()[kept], decimal)

    names = head.names or [""] * head.width
    width = head.width  # a separator at the end of every line makes a column without anything
    while width > 1 and not names[width - 1] and frame[width - 1].iloc[kept].isna().all():
        width -= 1
    columns = {j: column for j, column in columns.items() if j < width}
    layout = "table" if head.names else "table without a header"
    matrix = matrix[kept, : width - len(columns)]
    table = Table.of_headers(layout, head.names and names[:width], columns, matrix)
    return with_pairs_column(replace(table, notes=notes, locate=locate, reread=reread))


def _text_columns(head: Head) -> list[int]:
    """Columns to keep as the file spells them: ids, labels, and whatever is not all numbers."""
    if head.names:
        roles = [suggested_role(name) for name in head.names]
        chosen = {j for j, role in enumerate(roles) if role not in (None, "numeric", "position")}
        chosen -= {j for j, name in enumerate(head.names) if name.lower() == "y"}
    else:
        chosen = {j for j in (0, 1) if j < head.width and "." not in head.rows[0].cells[j]}
    for row in head.rows[:3]:
        chosen.update(
            j
            for j, cell in enumerate(row.cells[: head.width])
            if not (is_number(cell) or is_missing(cell)) or _ZERO_PADDED.fullmatch(cell)
        )
    return sorted(chosen)


def _parse_all(body: _Body, as_text: list[int], decimal: str) -> pd.DataFrame:
    every = range(body.head.width)
    is_checked = False
    try:
        frame = body.parse(None, as_text, decimal)
    except pd.errors.ParserError:
        body.check(body.records())
        frame, is_checked = body.parse(every, as_text, decimal), True  # only blank cells in excess
    late = [j for j, kind in enumerate(frame.dtypes) if kind.kind not in "iuf" and j not in as_text]
    if late:
        again = body.parse(late, late)
        frame = pd.concat([frame.drop(columns=late), again], axis=1)[list(every)]
    # pandas pads a short row, and lets a stray quote swallow the lines that follow it.
    may_be_short = frame[every[-1]].isna().any() or len(body.head.rows[0].cells) > len(every)
    may_be_swallowed = b'"' in body.data and len(frame) < body.n_lines
    if not is_checked and (may_be_short or may_be_swallowed):
        body.check(body.records())
    return frame


def _rows_of_data(texts: dict[int, Any], matrix: Array, notes: list[str]) -> Any:
    """All rows but the blank ones and a closing row of totals."""
    blank = np.flatnonzero(np.isnan(matrix[:, :1]).all(axis=1))
    blank = blank[np.isnan(matrix[blank]).all(axis=1)]
    for cells in texts.values():
        blank = blank[np.array([not cell_text(cell).strip() for cell in cells[blank]], dtype=bool)]
    kept = np.delete(np.arange(len(matrix)), blank)
    if len(kept) > 2 and texts:
        first, *others = texts.values()
        word = cell_text(first[kept[-1]]).strip()
        has_gap = any(not cell_text(cells[kept[-1]]).strip() for cells in others)
        if (
            _SUMMARY.fullmatch(word)
            and (has_gap or not others)
            and not (first[kept[:-1]] == word).any()
        ):
            notes.append(f"The last row, {word!r}, was taken for a summary and left out.")
            kept = kept[:-1]
    return slice(None) if len(kept) == len(matrix) else kept


def _skipped_note(rows: list[Record]) -> str:
    lines = ", ".join(str(row.line) for row in rows[:6]) + (" and more" if len(rows) > 6 else "")
    start = next(cell for cell in rows[0].cells if cell)[:40]
    return f"Left out as a title or units, not data: line {lines} (starting {start!r})."
