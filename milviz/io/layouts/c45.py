"""C4.5: a file of names that declares the columns, and a file of rows that end in the class."""

import re
from dataclasses import replace

import numpy as np

from milviz.io.layouts.declared import Attribute, check_width, declared_table
from milviz.io.layouts.delimited import read_delimited
from milviz.io.limits import Allowance
from milviz.io.roles import Format
from milviz.io.table import Table


def parse_names(text: str) -> list[Attribute] | None:
    """The attributes, the class last; None if this is not a file of C4.5 names."""
    text = re.sub(r"\|.*", "", text)
    entries = [entry.strip() for entry in re.split(r"(?<![,\s])[ \t\r]*\n|\.\s", text + "\n")]
    entries = [entry.removesuffix(".") for entry in entries if entry]
    if len(entries) < 3 or ":" in entries[0] or not all(":" in entry for entry in entries[1:]):
        return None
    if any(re.search(r"\b\d\d?:\d\d\b|T\d\d:\d\d", entry) for entry in entries):  # times of day
        return None
    attributes = []
    for entry in entries[1:]:
        name, rest = (part.strip() for part in entry.split(":", 1))
        word = "" if "," in rest else rest.partition(" ")[0].lower()
        if word in ("continuous", "ignore"):
            attributes.append(Attribute(name, "numeric" if word == "continuous" else word))
        elif word in ("discrete", "label"):
            attributes.append(Attribute(name, "nominal"))
        elif "," in rest or " " not in rest:
            attributes.append(Attribute(name, "nominal", _values(rest)))
        else:
            return None
    return [*attributes, Attribute("class", "nominal", _values(entries[0]))]


def _values(text: str) -> tuple[str, ...]:
    return tuple(value.strip() for value in text.split(","))


def read_c45(data: bytes, attributes: list[Attribute], form: Format, allowance: Allowance) -> Table:
    data = re.sub(rb"(?m)(?:^|[ \t]|(?<=\.))\|.*", b"", data)  # comments
    rows = read_delimited(data, replace(form, header=False), allowance, all_text=True)
    columns = [rows.column(j).texts for j in range(len(rows.names))]
    check_width(
        [str(column[0]) for column in columns], len(attributes), rows.locate(0).capitalize()
    )
    grid = np.column_stack(columns[: len(attributes)])
    grid[:, -1] = [label.removesuffix(".") for label in grid[:, -1]]
    grid[grid == "?"] = ""
    roles = {0: "bag", len(attributes) - 1: "label"}
    n_distinct = len(set(zip(grid[:, 0], grid[:, 1], strict=True)))
    is_named = n_distinct == len(grid) and 2 * len(set(grid[:, 1])) > len(grid)
    if len(attributes) > 3 and attributes[1].kind != "numeric" and is_named:
        roles[1] = "instance"
    table = declared_table("C4.5", attributes, grid, roles, rows.locate, form.decimal)
    return replace(table, notes=rows.notes)
