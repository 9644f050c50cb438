"""Separated text as cells. `split_cells` is the one parser; the rest says where its rows lie."""

import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

SPACES = " "  # as a separator: any run of spaces and tabs
_MARK = "\x1e"


@dataclass(frozen=True)
class Record:
    line: int  # where it starts, from 1
    cells: list[str]
    is_unclosed: bool  # a stray quote has swallowed the lines that follow

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def lines_of(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")


def split_cells(data: bytes, separator: str, width: int, **options: Any) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of columns with mixed types, which are read again
        return pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if separator == SPACES else separator,
            names=range(width),
            index_col=False,
            skipinitialspace=options.get("lineterminator") != SPACES,
            keep_default_na=False,
            **options,
        )


def records(data: bytes, separator: str, line: int = 1) -> Iterator[Record]:
    """The rows that are not blank, each with as many cells as it has.

    pandas would pad short rows, so it is given one cell a row, and a mark where a line ends.
    """
    text = data.decode().replace(_MARK, " ").removesuffix("\n")
    if separator == SPACES:
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    lines, end = text.split("\n"), f"{_MARK}end{separator}"
    marked = end.join([*lines, '"any quote still open ends here"', ""]).encode()
    options = {"dtype": object, "na_filter": False, "skip_blank_lines": False, "chunksize": 2**16}
    at, cells = 0, []
    chunks = split_cells(marked, _MARK, 2, lineterminator=separator, **options)
    for cell, is_last in (pair for chunk in chunks for pair in chunk.to_numpy().tolist()):
        cells.append(cell.replace(end, "\n"))
        if is_last and at < len(lines):
            broken = [cell.replace('"', '""') for cell in cells if "\n" in cell]
            own = lines[at : at + 1 + "".join(broken).count("\n")]
            if any(cells := [cell.strip() for cell in cells]):
                is_unclosed = any(f'"{cell}"' not in "\n".join(own) for cell in broken)
                yield Record(line + at, cells, is_unclosed)
            at, cells = at + len(own), []
