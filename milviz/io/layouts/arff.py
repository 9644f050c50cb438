"""Weka's ARFF, relational (a bag a row) or flat (an instance a row), and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from milviz._utils.errors import InputError
from milviz.io.layouts.declared import Attribute, check_width, declared_table
from milviz.io.layouts.table_head import lines_of
from milviz.io.limits import Allowance, check_shape
from milviz.io.roles import suggested_role
from milviz.io.table import Table

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_CELL = re.compile(rf"""\s*+({_QUOTED}|[^,'"\t%][^,\t%]*+|) *+(,|\t|%.*|$)""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_WEIGHT = re.compile(r",\s*\{\s*[\d.eE+-]+\s*\}$")
_START = re.compile(rb"(?:\s*+%[^\n]*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = dict.fromkeys(["numeric", "real", "integer"], "numeric") | {
    kind: kind for kind in ("string", "date", "relational")
}


@dataclass
class _Header:
    outer: list[Attribute] = field(default_factory=list)
    inner: list[Attribute] = field(default_factory=list)
    output: str | None = None  # KEEL names its class


def is_arff(data: bytes) -> bool:
    return bool(_START.match(data))


def read_arff(data: bytes, allowance: Allowance) -> Table:
    stripped = ((number, line.strip()) for number, line in enumerate(lines_of(data), 1))
    lines = ((n, line) for n, line in stripped if line and not line.startswith("%"))
    header = _read_header(lines)
    outer, inner = header.outer, header.inner
    kinds = [attribute.kind for attribute in outer]
    nest = kinds.index("relational") if inner else None
    attributes = outer if nest is None else outer[:nest] + inner + outer[nest + 1 :]
    check_shape(0, len(attributes))
    if nest == 0:
        attributes = [Attribute("bag", "string"), *attributes]

    rows: list[list[str]] = []
    numbers: list[int] = []
    seen: dict[str, int] = {}
    for number, line in lines:
        cells = _row(_WEIGHT.sub("", line), outer, f"Line {number:,}")
        instances: list[list[str]] = [[]]
        before, after = cells, []
        if nest is not None:
            before, after = cells[:nest] or [str(len(seen) + 1)], cells[nest + 1 :]
            if seen.setdefault(before[0], number) != number:
                raise InputError(
                    f"Bag {before[0]} is on line {seen[before[0]]:,} and again on line {number:,}."
                )
            texts = [text.strip() for text in cells[nest].split("\n") if text.strip()]
            if not texts:
                raise InputError(f"Bag {before[0]}, on line {number:,}, is empty.")
            allowance.check(16 * len(attributes) * (len(rows) + len(texts)), "The table")
            instances = [
                _row(_WEIGHT.sub("", text), inner, f"Instance {i:,} on line {number:,}")
                for i, text in enumerate(texts, 1)
            ]
        rows += [before + instance + after for instance in instances]
        numbers += [number] * len(instances)
        allowance.check(16 * len(attributes) * len(rows), "The table")

    layout = "relational ARFF" if inner else "KEEL" if header.output else "ARFF"
    grid = np.array(rows, dtype=object).reshape(len(rows), len(attributes))
    roles = _roles(attributes, header, has_class=nest != len(outer) - 1)
    return declared_table(layout, attributes, grid, roles, lambda row: f"line {numbers[row]:,}")


def _roles(attributes: list[Attribute], header: _Header, has_class: bool) -> dict[int, str]:
    """The bag comes first and the class last, unless a flat file's names say otherwise."""
    names = [attribute.name for attribute in attributes]
    suggested = [None if header.inner else suggested_role(name) for name in names]
    bag = suggested.index("bag") if "bag" in suggested else 0
    if "bag" not in suggested and not header.inner and attributes[0].kind == "numeric":
        raise InputError(
            f"The first attribute, {names[0]!r}, is numeric, and none is relational or named "
            "'bag': nothing says which bag a row belongs to."
        )
    roles = {bag: "bag"}
    if header.output in names:
        roles.setdefault(names.index(header.output), "label")
    elif "label" in suggested:
        roles.setdefault(len(names) - 1 - suggested[::-1].index("label"), "label")
    elif has_class and (header.inner or attributes[-1].kind == "nominal"):
        roles.setdefault(len(names) - 1, "label")
    for j, name in enumerate(names):
        role = suggested_role(name)
        if role in ("instance", "instance_label") and role not in roles.values():
            roles.setdefault(j, role)
    return roles


def _read_header(lines: Iterator[tuple[int, str]]) -> _Header:
    header = _Header()
    is_inside = False
    for number, line in lines:
        keyword, *rest = line.split(None, 1)
        keyword = keyword.lower()
        if keyword == "@data":
            if is_inside or len(header.outer) + len(header.inner) < 2:
                raise InputError(f"The attributes are incomplete where line {number:,} ends them.")
            return header
        if keyword == "@attribute":
            attribute = _attribute(line, number)
            (header.inner if is_inside else header.outer).append(attribute)
            if attribute.kind == "relational" and (is_inside or header.inner):
                raise InputError(f"Line {number:,} declares a second relational attribute.")
            is_inside = is_inside or attribute.kind == "relational"
        elif keyword == "@end":
            if not header.inner:
                raise InputError(f"Line {number:,} ends a bag that has no attributes.")
            is_inside = False
        elif keyword in ("@outputs", "@output") and rest:
            header.output = _unquoted(rest[0].strip())
        elif keyword not in ("@relation", "@inputs", "@input"):
            raise InputError(f"Line {number:,} is no ARFF declaration: {line[:40]!r}.")
    raise InputError("There is no @data line: the file is cut short.")


def _attribute(line: str, number: int) -> Attribute:
    if match := _ATTRIBUTE.fullmatch(line):
        name, rest = _unquoted(match[1]), match[2]
        if rest.startswith("{") and "}" in rest:
            values = _split(rest[1 : rest.rindex("}")], f"Line {number:,}")
            return Attribute(name, "nominal", tuple(value.strip() for value in values))
        if kind := _KINDS.get(re.split(r"[\s\[%]", rest)[0].lower()):
            return Attribute(name, kind)
    raise InputError(f"Line {number:,} gives an attribute no known type: {line[:60]!r}.")


def _row(text: str, attributes: list[Attribute], where: str) -> list[str]:
    if not text.startswith("{"):
        cells = _split(text, where)
        if len(cells) == 1 < len(attributes) and len(text.split()) == len(attributes):
            cells = _split(",".join(text.split()), where)
        return check_width(cells, len(attributes), where)
    # Sparse: a value that is left out is 0, or the first of those declared.
    cells = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    pairs = re.sub(rf"({_QUOTED})|(?<=[{{,])\s*(\d+)\s+", lambda m: m[1] or f"{m[2]},", text)
    parts = _split(pairs[1:-1], where) if text[1:-1].strip() else []
    if not text.endswith("}") or len(parts) % 2:
        raise InputError(f"{where} is not a whole list of indices and values.")
    for index, value in zip(parts[::2], parts[1::2], strict=True):
        if not (index.isdecimal() and len(index) < 9 and int(index) < len(cells)):
            raise InputError(f"{where} has the index {index[:20]!r}, which is no attribute's.")
        cells[int(index)] = value
    return cells


def _split(text: str, where: str) -> list[str]:
    """The values of a row, unquoted, with a blank for each missing one."""
    if not re.search(r"""['"\t%?<]""", text):
        return text.split(",")
    cells, at = [], 0
    while match := _CELL.match(text, at):
        cell = match[1].strip()
        cells.append("" if cell in ("?", "<null>") else _unquoted(cell))
        if match[2] not in (",", "\t"):
            return cells
        at = match.end()
    raise InputError(f"{where} has a quote that is not closed. Is it cut short?")


def _unquoted(cell: str) -> str:
    if cell[:1] not in ("'", '"'):
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
