"""Sparse rows of index:value pairs: MILL's files, SVMlight's, and milviz's own CSV."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Matrix
from milviz._utils.errors import InputError
from milviz.io.layouts.cells import SPACES, lines_of, records
from milviz.io.limits import MAX_SPARSE_COLUMNS, check_shape
from milviz.io.table import Table

_PAIR = re.compile(r"\d+:[-+]?[\d.]+(?:[eE][-+]?\d+)?")
_CLOCK = re.compile(r"\d\d?:\d\d")
_WITHOUT_BAG = re.compile(rf"[-+\d.]+ (?!{_CLOCK.pattern}\s){_PAIR.pattern}")
_COMMENTS = re.compile(rb"(?m)^(%|# ).*")
_SVM_LINES = {
    "SVMlight text": r"(?P<label>\S+)\s+qid:(?P<bag>\S+)(?P<pairs>.*)",
    "MI-SVM text": r"(?P<instance>[^\s:,;]+):(?P<bag>[^\s:]+):(?P<label>[-+]?\d+(?:\.0*)?)"
    r"(?P<pairs>(?:\s+\d+:.*)?)",
}


def read_sparse_text(data: bytes) -> Table | None:
    """None if this is another kind of text."""
    top = [line[:1000] for line in _COMMENTS.sub(b"", data[: 2**18]).split(b"\n") if line][:20]
    lines = [line.decode(errors="ignore").partition("#")[0].strip() for line in top]
    if not any(map(_PAIR.search, lines)):
        return None
    for layout, pattern in _SVM_LINES.items():
        if re.fullmatch(pattern, next(filter(None, lines))):
            return _table(layout, _svm_rows(data, pattern))
    if all(_WITHOUT_BAG.match(line) for line in filter(None, lines)):
        raise InputError("Nothing says which bag a line belongs to. Give each a qid:<bag>.")
    sample = [line.decode(errors="ignore") for line in top]
    for separator in (",", ";", "\t", "|", SPACES):
        rows = [_mill_parts(row.cells) for row in records(sample, separator)]
        firsts = [r["pairs"].split()[:2] for r in rows if r["bag"] and ":" not in r["label"]]
        firsts = [pairs for pairs in firsts if pairs]
        paired = [pairs for pairs in firsts if _PAIR.fullmatch(pairs[0])]
        are_times = all(len(pairs) == 1 and _CLOCK.fullmatch(pairs[0]) for pairs in paired)
        if paired and paired[0] is firsts[0] and 2 * len(paired) > len(firsts) and not are_times:
            return _table("sparse MILL text", _mill_rows(data, separator))
    return None


def _svm_rows(data: bytes, pattern: str) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(lines_of(data), 1):
        if match := re.fullmatch(pattern, line := line.partition("#")[0].strip()):
            yield number, match.groupdict()
        elif line and line[0] != "%":
            raise InputError(f"Line {number:,} does not start with a bag and a label.")


def _mill_rows(data: bytes, separator: str) -> Iterator[tuple[int, dict[str, str]]]:
    has_begun = False  # above the first row, a short line is a title
    for row in records(lines_of(_COMMENTS.sub(b"", data)), separator):
        if len(row.cells) >= 3 and row.filled >= 2 and not row.is_unclosed:
            has_begun = True
            yield row.line, _mill_parts(row.cells)
        elif has_begun or row.is_unclosed:
            raise InputError(f"Line {row.line:,} lacks an instance name, a bag or a label.")


def _mill_parts(cells: Sequence[str]) -> dict[str, str]:
    instance, bag, third, *rest = [*cells, "", ""]
    label, *pairs = third.split(None, 1) if ":" in third else [third]
    return {"instance": instance, "bag": bag, "label": label, "pairs": " ".join(pairs + rest)}


def _table(layout: str, numbered: Iterable[tuple[int, dict[str, str]]]) -> Table:
    numbers, rows = zip(*numbered, strict=True)

    def locate(row: int) -> str:
        return f"line {numbers[row]:,}"

    pairs = [row.pop("pairs") for row in rows]
    first = int(not any(re.search(r"(?:^|[\s,])0:", text) for text in pairs))
    beside = [(role, role, np.array([row[role] for row in rows], object)) for role in rows[0]]
    matrix = parse_pairs(pairs, locate, first=first)
    table = Table.of_matrix(layout if first else f"{layout}, indices from 0", matrix, beside)
    return replace(table, locate=locate, open_ended=True, first_index=first)


def with_pairs_column(table: Table) -> Table:
    """Spread a last column headed ``features [sparse 500]`` over that many sparse columns."""
    last = len(table.names) - 1
    tagged = [j for j, role in table.roles.items() if role.startswith("sparse")]
    if not tagged:
        return table
    if tagged != [last]:
        raise InputError("The column of sparse features must be the last one.")
    width = int(table.roles[last].split()[1])
    check_shape(table.n_rows, width, is_sparse=True)
    return replace(
        table,
        names=table.names[:last] + [f"feature {j + 1}" for j in range(width)],
        cells={j: table.spelt_column(j) for j in range(last)},
        matrix=parse_pairs(table.column(last).texts, table.locate, width),
        roles={j: role for j, role in table.roles.items() if j != last},
        is_declared=True,
        reread=None,
    )


def parse_pairs(
    rows: Iterable[str], locate: Callable[[int], str], width: int | None = None, first: int = 1
) -> Matrix:
    indices, values, ends = array("q"), array("d"), [0]
    most = MAX_SPARSE_COLUMNS if width is None else width
    for row, text in enumerate(rows):
        for pair in text.replace(",", " ").split():
            try:
                index, value = pair.split(":")
                column, number = int(index) + 1 - first, float("nan" if value == "?" else value)
            except ValueError:
                raise InputError(
                    f"{pair[:40]!r} on {locate(row)} is not an index:value pair."
                ) from None
            if not 1 <= column <= most:
                raise InputError(
                    f"The index {index[:20]} on {locate(row)} is out of range: indices count "
                    f"from {first}, and the limit is {most:,} columns."
                )
            indices.append(column - 1)
            values.append(number)
        if len(set(indices[ends[-1] :])) < len(indices) - ends[-1]:
            raise InputError(f"An index is given twice on {locate(row)}.")
        ends.append(len(indices))
    shape = (len(ends) - 1, max(indices, default=0) + 1 if width is None else width)
    matrix = sparse.csr_array((np.array(values), np.array(indices), ends), shape=shape)
    matrix.sort_indices()
    return matrix
