"""The top of a text table: its separator, title rows, header and first row of data."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from milviz._utils.errors import NoRows
from milviz.io.layouts.cells import Record, lines_of, records, separator_of
from milviz.io.limits import check_shape
from milviz.io.numbers import is_missing, is_number
from milviz.io.roles import suggested_role

_SAMPLE_ROWS, _SAMPLE_BYTES, _SAMPLE_COLUMNS = 100, 2**16, 40
_COMMENT = re.compile(r"\s*[#%]+(?:\s|$)")


@dataclass(frozen=True)
class Head:
    separator: str
    names: list[str] | None
    rows: list[Record]  # the first rows of data
    width: int
    skipped: list[Record]


def read_head(data: bytes, header: bool | None, separator: str | None = None) -> Head:
    lines, comment, is_whole = _first_lines(data)
    if stated := re.fullmatch(r'"?sep=([\t -!#-/:-@^|~])"?\s*', lines[0], re.IGNORECASE):
        separator, lines[0] = stated[1], "\n"
    separator = separator or separator_of(lines)
    rows = list(records(lines, separator))
    rows = rows if is_whole else rows[:-1] or rows  # the sample may end inside a quoted cell
    if not rows:
        raise NoRows("There are no rows of data.")
    width = _usual_width(rows)
    at, first = _find_header(rows, width, header)
    names = None if at is None else rows[at].cells
    if names is None and header is not False:
        names = _header_in_comment(comment, separator, width)
    if first == len(rows):
        raise NoRows("There is a header, but there are no rows of data below it.")
    skipped = [row for i, row in enumerate(rows[:first]) if i != at]
    rows = rows[first:]
    if names is not None and len(names) == width - 1 and _has_row_names(rows, width):
        names = ["", *names]
    return Head(separator, names, rows, len(names) if names else width, skipped)


def has_columns(data: bytes) -> bool:
    """Whether the lines hold several values each, as ``a.png 1`` does, and not one id or label."""
    lines = [line.strip() for line in islice(lines_of(data), 20) if not _COMMENT.match(line)]
    return any(
        re.search(r"[,;\t|]|\.[A-Za-z]{3,4} \S+$", line)
        or sum(map(is_number, line.split()[:4])) > 1
        for line in lines
    )


def _first_lines(data: bytes) -> tuple[list[str], str, bool]:
    """A sample with its leading comments blanked, the last of those, and whether it is all."""
    lines: list[str] = []
    comment, size, count = "", 0, 0
    for line in lines_of(data):
        if not count and _COMMENT.match(line) and not _is_header_line(line):
            comment, line = line, "\n"
        lines.append(line)
        if len(line) > 2**18:
            check_shape(1, max(map(line.count, ",;\t|")) or line.count(" ") // 16)
        if line.strip():
            size, count = size + len(line), count + 1
        if count >= _SAMPLE_ROWS or (size > _SAMPLE_BYTES and count >= 12):
            return lines, comment, False
    return lines or ["\n"], comment, True


def _is_header_line(line: str) -> bool:
    """``% change,bag,label`` only starts like a comment."""
    first, *rest = (suggested_role(cell.strip(" %\n")) for cell in re.split(r"[,;\t]", line))
    return line[:1] == "%" and first is None and "bag" in rest


def _header_in_comment(comment: str, separator: str, width: int) -> list[str] | None:
    """``numpy.savetxt`` writes its header as a comment."""
    for row in records([comment.lstrip("#% ")], separator):
        if len(row.cells) == width and ":" not in comment and _role_names(row):
            return row.cells
    return None


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows))
    return max(widths, key=lambda width: (widths[width] * min(width, 3), width))


def _both_ends(cells: list) -> list:
    half = _SAMPLE_COLUMNS // 2
    return cells if len(cells) <= _SAMPLE_COLUMNS else cells[:half] + cells[-half:]


def _role_names(row: Record) -> list[int]:
    return [j for j, cell in enumerate(row.cells) if cell[:1] > "9" and suggested_role(cell)]


def _has_row_names(rows: list[Record], width: int) -> bool:
    """R's ``write.table`` gives the column of row names no header."""
    return (
        all(len(row.cells) == width for row in rows)
        and any(row.cells[-1] for row in rows)
        and len({row.cells[0] for row in rows}) == len(rows)
        and (len(rows) > 1 or rows[0].cells[0] == "1")
    )


def _find_header(rows: list[Record], width: int, header: bool | None) -> tuple[int | None, int]:
    """The position of the header, if there is one, and of the first row of data."""
    body = [row for row in rows[len(rows) // 2 :] if len(row.cells) == width][:12]
    numeric = [
        j
        for j in _both_ends(list(range(width)))
        if 2 * sum(is_number(row.cells[j]) for row in body) > len(body)
    ]

    def is_data(row: Record) -> bool:
        cells = [row.cells[j] for j in numeric if j < len(row.cells)]
        numbers = sum(map(is_number, cells))
        if len(row.cells) != width or 2 * row.filled <= width:  # a damaged row, or a title?
            numbers = sum(map(is_number, row.cells[:_SAMPLE_COLUMNS]))
            return numbers >= 2 and 2 * numbers >= min(row.filled, _SAMPLE_COLUMNS)
        return numbers > 0 and 2 * (numbers + sum(map(is_missing, cells))) >= len(cells)

    def recurs(i: int, j: int) -> bool:
        cells = rows[i].cells
        return any(r.cells[j : j + 1] == [cells[j]] and r.cells != cells for r in rows[i + 1 :])

    def is_full(row: Record) -> bool:
        return len(row.cells) >= width - 1 and 2 * row.filled > width

    first = next((i for i, row in enumerate(rows) if is_data(row)), len(rows))
    full = [i for i, row in enumerate(islice(rows, first + 1)) if is_full(row)]
    if header is False:
        return None, full[0] if full else 0
    named = {i: sum(not recurs(i, j) for j in _role_names(rows[i])) for i in full[:30]}
    if first in named and any(i < first and count for i, count in named.items()):
        del named[first]
    if first in named and named[first] < 2 and not _names_bag(rows[first]):
        named[first] = 0  # one word, such as "case", may as well be a label
    if any(named.values()):
        at = max(named, key=lambda i: (named[i], rows[i].filled))
    elif above := [i for i in full if i < first]:
        at = max(above[:30], key=lambda i: (len(rows[i].cells) == width, rows[i].filled))
        if not header and any(recurs(at, j) for j, cell in enumerate(rows[at].cells) if cell):
            return None, at
    elif full and first < len(rows) and (header or _is_numbered_header(rows[first:])):
        at = first
    else:
        return None, first if first < len(rows) else 0
    below = at + 1
    if below + 1 < len(rows) and _is_units(rows[below], numeric):
        below += not any(recurs(below, j) for j, cell in enumerate(rows[below].cells) if cell)
    return at, below


def _names_bag(row: Record) -> bool:
    return any(suggested_role(row.cells[j]) in ("bag", "label") for j in _role_names(row))


def _is_numbered_header(rows: list[Record]) -> bool:
    """pandas names the columns of a bare array 0, 1, 2 and so on."""
    cells = rows[0].cells
    count = len(cells) - cells.index("0") if "0" in cells else 0
    if count < 2 or cells[-count:] != [str(j) for j in range(count)] or len(rows) == 1:
        return False
    # As data it would be an instance of bag 1 or 0, with whole numbers as its features.
    has_fractions = any("." in cell.rstrip(".0") for row in rows for cell in row.cells[-2:])
    is_alone = count > 2 and all(row.cells[:2] != cells[:2] for row in rows[1:])
    return count >= 6 or (cells[0] in ("", "0") and (has_fractions or is_alone))


def _is_units(row: Record, numeric: list[int]) -> bool:
    words = [j for j in numeric if j < len(row.cells) and not is_missing(row.cells[j])]
    has_numbers = any(map(is_number, row.cells)) or any(c[:1].isdigit() for c in row.cells[:2])
    return bool(numeric) and not has_numbers and (len(words) > 1 or row.cells[0] in ("", "-"))
