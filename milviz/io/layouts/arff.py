"""Weka's ARFF, relational (a bag a row) or flat (an instance a row), and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from milviz._utils.errors import InputError
from milviz.io.layouts.cells import lines_of
from milviz.io.layouts.declared import Attribute, check_width, declared_table
from milviz.io.limits import Allowance, check_shape
from milviz.io.roles import suggested_role
from milviz.io.table import Table

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
# Weka parts values at any run of spaces and commas; other writers leave spaces in a value.
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}'"]|[^\s,{{}}%]+""")
_CELL = re.compile(rf"""(?:^|,)\s*+({_QUOTED}|[^,%]*+)\s*+(?:%.*)?""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_START = re.compile(rb"(?:\s*+%[^\n]*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = dict.fromkeys(["numeric", "real", "integer"], "numeric") | {
    kind: kind for kind in ("string", "date", "relational")
}


@dataclass
class _Header:
    outer: list[Attribute] = field(default_factory=list)
    inner: list[Attribute] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # KEEL lists its features and its classes
    outputs: list[str] = field(default_factory=list)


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
        cells = _row(line, outer, f"Line {number:,}")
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
                _row(text, inner, f"Instance {i:,} on line {number:,}")
                for i, text in enumerate(texts, 1)
            ]
        rows += [before + instance + after for instance in instances]
        numbers += [number] * len(instances)
        allowance.check(16 * len(attributes) * len(rows), "The table")

    layout = "relational ARFF" if inner else "KEEL" if header.outputs else "ARFF"
    grid = np.array(rows, dtype=object).reshape(len(rows), len(attributes))
    classes = _classes(attributes, header, nest)
    roles = _roles(attributes, header, classes)
    table = declared_table(layout, attributes, grid, roles, lambda row: f"line {numbers[row]:,}")
    for j, attribute in enumerate(attributes):
        is_unlisted = header.inputs and attribute.name not in header.inputs
        if j not in roles and (j in classes or is_unlisted):
            table.roles.pop(j, None)
            table.beside[j] = "" if j in classes else "is not among the file's @inputs"
    return table


def _classes(attributes: list[Attribute], header: _Header, nest: int | None) -> list[int]:
    """The attributes that may be the class: by default the last that describes a whole bag."""
    if header.outputs:
        return [j for j, attribute in enumerate(attributes) if attribute.name in header.outputs]
    own = [j for j, a in enumerate(attributes) if j and not any(a is b for b in header.inner)]
    if named := [j for j in own if suggested_role(attributes[j].name) == "label"]:
        return named[-1:]
    nominal = [j for j in own if attributes[j].kind == "nominal"]
    if nest is None:
        return [j for j in own[-1:] if j in nominal]
    if own[-1:] == [len(attributes) - 1]:  # several of one kind are several labels
        alike = [j for j in nominal if set(attributes[j].values) == set(attributes[-1].values)]
        return alike or own[-1:]
    return nominal


def _roles(attributes: list[Attribute], header: _Header, classes: list[int]) -> dict[int, str]:
    """The bag comes first, unless a flat file's names say otherwise."""
    names = [attribute.name for attribute in attributes]
    suggested = [None if header.inner else suggested_role(name) for name in names]
    bag = suggested.index("bag") if "bag" in suggested else 0
    if "bag" not in suggested and not header.inner and attributes[0].kind == "numeric":
        raise InputError(
            f"The first attribute, {names[0]!r}, is numeric, and none is relational or named "
            "'bag': nothing says which bag a row belongs to."
        )
    roles = {bag: "bag"}
    if len(classes) == 1:
        roles.setdefault(classes[0], "label")
    for j, name in enumerate(names):
        role = suggested_role(name)
        if role in ("instance", "instance_label") and role not in roles.values():
            roles.setdefault(j, role)
    return roles


def _read_header(lines: Iterator[tuple[int, str]]) -> _Header:
    header = _Header()
    is_inside = False
    for number, line in lines:
        keyword, rest = re.match(r"([^\s%]*)\s*([^%]*)", line).groups()  # type: ignore[union-attr]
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
        elif keyword in ("@inputs", "@input", "@outputs", "@output"):
            listed = header.inputs if keyword[1] == "i" else header.outputs
            listed += _values(rest)
        elif keyword != "@relation":
            raise InputError(f"Line {number:,} is no ARFF declaration: {line[:40]!r}.")
    raise InputError("There is no @data line: the file is cut short.")


def _attribute(line: str, number: int) -> Attribute:
    if match := _ATTRIBUTE.fullmatch(line):
        name, rest = _unquoted(match[1]), match[2]
        if listed := re.match(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}", rest):
            return Attribute(name, "nominal", _values(listed[1]))
        if kind := _KINDS.get(re.split(r"[\s\[%]", rest)[0].lower()):
            return Attribute(name, kind)
    raise InputError(f"Line {number:,} gives an attribute no known type: {line[:60]!r}.")


def _values(text: str) -> tuple[str, ...]:
    """Listed names, whether spaces part them or not."""
    cells = _CELL.findall(text) if "," in text else []
    return tuple(dict.fromkeys(_unquoted(c.strip()).strip() for c in cells + _TOKEN.findall(text)))


def _row(text: str, attributes: list[Attribute], where: str) -> list[str]:
    """The values of a row, unquoted, with a blank for each missing one."""
    tokens = [token for token in _TOKEN.findall(text) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise InputError(f"{where} has a quote that is not closed. Is it cut short?")
    if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:  # the row's weight
        tokens, text = tokens[:-3], text[: text.rindex("{")]
    if tokens[:1] == ["{"]:
        tokens = _sparse_row(tokens, attributes, where)
    elif len(tokens) != len(attributes):
        cells = [
            cell.strip()
            for cell in _CELL.findall(text.replace("\t", ",") if "," not in text else text)
        ]
        tokens = check_width(cells, len(attributes), where)
    return ["" if token in ("?", "<null>") else _unquoted(token) for token in tokens]


def _sparse_row(tokens: list[str], attributes: list[Attribute], where: str) -> list[str]:
    """A value that is left out is 0, or the first of those declared."""
    cells = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    if tokens[-1] != "}" or len(tokens) % 2:
        raise InputError(f"{where} is not a whole list of indices and values.")
    for index, value in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not (index.isdecimal() and len(index) < 9 and int(index) < len(cells)):
            raise InputError(f"{where} has the index {index[:20]!r}, which is no attribute's.")
        cells[int(index)] = value
    return cells


def _unquoted(cell: str) -> str:
    if cell[:1] not in ("'", '"'):
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
