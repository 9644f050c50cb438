"""Sparse rows written as index:value pairs, counted from 1: MILL's files, and milviz's own CSV."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Matrix
from milviz._utils.errors import InputError
from milviz.io.layouts.table_head import SPACES, Record, lines_of, records
from milviz.io.limits import MAX_SPARSE_COLUMNS, check_shape
from milviz.io.table import Table

_PAIR = re.compile(r"\d+:[-+]?[\d.]+(?:[eE][-+]?\d+)?")
_CLOCK = re.compile(r"\d\d?:\d\d")


def sparse_separator(data: bytes) -> str | None:
    """The separator of a sparse MILL file; None if this is another kind of text."""
    top = data[: 2**18].decode(errors="ignore").splitlines()[:20]
    if not any(_PAIR.search(line, 0, 1000) for line in top):
        return None
    for separator in (",", ";", "\t", "|", SPACES):
        rows = [_parts(row) for row in _rows((line[:1000] for line in top), separator)]
        firsts = [pairs.split()[:2] for _, bag, label, pairs in rows if bag and ":" not in label]
        firsts = [pairs for pairs in firsts if pairs]
        paired = [pairs for pairs in firsts if _PAIR.fullmatch(pairs[0])]
        are_times = all(len(pairs) == 1 and _CLOCK.fullmatch(pairs[0]) for pairs in paired)
        if paired and paired[0] is firsts[0] and 2 * len(paired) > len(firsts) and not are_times:
            return separator
    return None


def _rows(lines: Iterable[str], separator: str) -> Iterator[Record]:
    return records(("\n" if line.startswith(("%", "# ")) else line for line in lines), separator)


def _parts(row: Record) -> tuple[str, str, str, str]:
    """Instance name, bag name, label, and the pairs."""
    instance, bag, third, *rest = row.cells + [""] * (3 - len(row.cells))
    label, *pairs = third.split(None, 1) if ":" in third else [third]
    return instance, bag, label, " ".join(pairs + rest)


def read_sparse_mill(data: bytes, separator: str) -> Table:
    numbers: list[int] = []
    rows: list[tuple[str, str, str, str]] = []
    for row in _rows(lines_of(data), separator):
        if len(row.cells) < 3 or row.filled < 2:
            if rows:
                raise InputError(f"Line {row.line:,} lacks an instance name, a bag or a label.")
            continue  # a title
        numbers.append(row.line)
        rows.append(_parts(row))

    def locate(row: int) -> str:
        return f"line {numbers[row]:,}"

    *leading, pairs_by_row = zip(*rows, strict=True)
    beside = [
        (role, role, np.array(cells, dtype=object))
        for role, cells in zip(("instance", "bag", "label"), leading, strict=True)
    ]
    table = Table.of_matrix("sparse MILL text", parse_pairs(pairs_by_row, locate), beside)
    return replace(table, locate=locate, open_ended=True)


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
    rows: Iterable[str], locate: Callable[[int], str], width: int | None = None
) -> Matrix:
    indices, values, ends = array("q"), array("d"), [0]
    most = MAX_SPARSE_COLUMNS if width is None else width
    for row, text in enumerate(rows):
        for pair in text.replace(",", " ").split():
            try:
                index, value = pair.split(":")
                column, number = int(index), float("nan" if value == "?" else value)
            except ValueError:
                raise InputError(
                    f"{pair[:40]!r} on {locate(row)} is not an index:value pair."
                ) from None
            if not 1 <= column <= most:
                raise InputError(
                    f"The index {index[:20]} on {locate(row)} is out of range: indices count "
                    f"from 1, and the limit is {most:,} columns."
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
