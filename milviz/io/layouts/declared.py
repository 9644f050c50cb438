"""What ARFF, KEEL and C4.5 share: typed attributes, declared ahead of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.io.column import Column
from milviz.io.numbers import parse_number
from milviz.io.table import Table, distinct_names


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # numeric, nominal, string, date, ignore or relational
    values: tuple[str, ...] = ()  # of a nominal attribute, where they are listed


def declared_table(
    layout: str,
    attributes: Sequence[Attribute],
    cells: Array,
    roles: dict[int, str],
    locate: Callable[[int], str],
    decimal: str | None = ".",
) -> Table:
    """A table from (rows, attributes) texts, in which a missing value is blank."""
    columns, numbers = {}, []
    roles, verbatim = dict(roles), set()
    for j, attribute in enumerate(attributes):
        holds_classes = attribute.kind == "nominal" and roles.get(j) == "label"
        column = Column(cells[:, j], decimal, is_coded=holds_classes)
        _check_declared(attribute, column, roles.get(j), locate)
        if attribute.kind == "numeric" and j not in roles and column.is_numeric:
            numbers.append(column.numbers())
            continue
        columns[j] = column
        if attribute.kind != "string":
            by_kind = {"nominal": "categorical", "date": "display"}
            roles.setdefault(j, by_kind.get(attribute.kind, attribute.kind))
        if roles.get(j) == "categorical":
            verbatim.add(j)
    return Table(
        layout,
        distinct_names([attribute.name for attribute in attributes]),
        columns,
        np.column_stack(numbers) if numbers else np.empty((len(cells), 0)),
        has_header=True,
        roles=roles,
        is_declared=True,
        verbatim=verbatim,
        locate=locate,
    )


def _check_declared(
    attribute: Attribute, column: Column, role: str | None, locate: Callable[[int], str]
) -> None:
    """A value that was not declared is the usual sign of a file cut short, or of a shifted row."""
    if not attribute.values or role in ("bag", "instance"):
        return
    known = {*attribute.values, ""}
    numbers = {parse_number(value, ".") for value in attribute.values} - {None}
    for code, value in enumerate(column.values):
        if value not in known and column.parsed[code] not in numbers:
            raise InputError(
                f"{value[:40]!r} on {locate(int(np.argmax(column.codes == code)))} is not among "
                f"the values declared for {attribute.name!r}: {listing(attribute.values)}."
            )


def check_width(cells: list[str], width: int, where: str) -> list[str]:
    """The row, without the blank that a stray closing comma leaves."""
    if len(cells) == width + 1 and not cells[-1]:
        return cells[:-1]
    if len(cells) != width:
        raise InputError(
            f"{where} has {counted(len(cells), 'value')}, but the declarations list {width:,}. "
            "Is it cut short?"
        )
    return cells
