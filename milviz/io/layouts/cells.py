"""Separated text as rows of cells, each with its line. Whole tables are parsed by pandas."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import NamedTuple

from clevercsv import Detector

from milviz.io.numbers import is_number
from milviz.io.roles import suggested_role

SPACES = " "  # as a separator: any run of spaces and tabs
# Spaces and colons also lie in names, so they are allowed only in a text without a surer sign.
_SEPARATORS = ((r"[;\t|]|\D,|,\D", ",;\t|"), ("[, ]", ", "), ("[:~^\x1f]", ":~^\x1f"))
_ONE_CELL = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+"|\[[-\d ][^]\n]*+]')  # quoted, or a vector
_SENTENCE = re.compile(r"[^\W\d_] [^\W\d_]+ \w+[.!?]")  # its spaces part no columns
_PADDING = re.compile(r"(?m)^ +| (?= |$)")
csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document


class Record(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]
    is_unclosed: bool  # a stray quote has swallowed the lines that follow

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")


def separator_of(lines: Iterable[str]) -> str:
    text = _PADDING.sub("", _ONE_CELL.sub("cell", "".join(lines)))
    rows = [line for line in text.split("\n") if line][:30] or [""]
    if _has_spaces_and_decimal_commas(rows):
        return SPACES
    sample, body = "\n".join(rows)[:2000], (rows[len(rows) // 2], rows[-1])
    below_titles = {
        mark for row in body for mark in row if mark != " " or not _SENTENCE.search(row)
    }
    # A line above a blank one is a title, whose commas say nothing.
    signs = sample.split("\n", 1)[-1] if text.partition("\n")[2].startswith("\n") else sample
    allowed = (below_titles & set(marks) for sign, marks in _SEPARATORS if re.search(sign, signs))
    dialect = Detector().detect(sample, next(filter(None, allowed), ","), method="consistency")
    return (dialect and dialect.delimiter) or ","


def _has_spaces_and_decimal_commas(rows: list[str]) -> bool:
    """The data tells, since a title or a unit in the header may hold commas too."""
    top, body = rows[: len(rows) // 2], [row.split() for row in rows[len(rows) // 2 :]]
    width, marked = len(body[0]), [cell for row in body for cell in row if "," in cell]
    if width < 3 or not marked or re.search(r"[;\t|]", rows[-1]):
        return False
    if any(len(row) != width for row in body) or not all(map(is_number, marked)):
        return False
    above = next((row for row in reversed(top) if not any(map(is_number, row.split()))), "")
    has_many = len(marked) > len(body)  # one comma in a row may part a name from its label
    if len(above.split()) != width:
        return has_many and above.count(",") != rows[-1].count(",")
    return has_many or "," not in above or "label" in map(suggested_role, above.split())


def records(lines: Iterable[str], separator: str, line: int = 1) -> Iterator[Record]:
    """The rows that are not blank, each with as many cells as it has."""
    if separator == SPACES:
        lines = (text.replace("\t", " ").strip() for text in lines)
    parsed, spelt = tee(text.removesuffix("\n") + "\n" for text in lines)
    reader, start = csv.reader(parsed, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        own = "".join(islice(spelt, reader.line_num - start))
        broken = [cell.replace('"', '""') for cell in cells if "\n" in cell]
        if any(cells := [cell.strip() for cell in cells]):
            yield Record(line + start, cells, any(f'"{cell}"' not in own for cell in broken))
        start = reader.line_num
