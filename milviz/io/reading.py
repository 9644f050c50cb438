"""`read_bags`: files → a table → roles → bags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, check_choice
from milviz.data.bags import Bags
from milviz.io.assemble import assemble, conformed
from milviz.io.files import blamed_on
from milviz.io.following import widened_like
from milviz.io.guess import plan_roles
from milviz.io.recognise import load, load_texts
from milviz.io.roles import FORMAT_OPTIONS, ROLES, Format, SetAside, origin_of
from milviz.io.table import Table

OneColumn: TypeAlias = str | int | None
Columns: TypeAlias = str | int | Sequence[str | int] | None


def read_bags(
    source: Any,
    *,
    like: Bags | None = None,
    bag: OneColumn = None,
    label: OneColumn = None,
    instance: OneColumn = None,
    instance_label: OneColumn = None,
    split: OneColumn = None,
    group: OneColumn = None,
    site: OneColumn = None,
    text: OneColumn = None,
    picture: OneColumn = None,
    position: Columns = None,
    numeric: Columns = None,
    categorical: Columns = None,
    display: Columns = None,
    ignore: Columns = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Bags:
    """Read bags in any known layout. What was guessed, and what looks wrong, is in ``notes``.

    Parameters
    ----------
    source : a file, a folder, an open file, a list of those, or a pandas frame.
    like : training bags. Roles follow theirs, and columns are matched to theirs by name.
    bag, label, instance, instance_label, split, group, site, text, picture : the column with
        that role, by its name or its position from 0. Roles that are not given are guessed.
    position : the two columns, x and y, that place an instance in its bag.
    numeric, categorical : columns that are features of that kind, whatever the guess.
    display, ignore : columns that are only shown, and columns that are left out.
    header : whether a table's first row names its columns.
    decimal : ``"."`` or ``","``.
    encoding : of a text file that is neither Unicode nor Western Windows text.
    sheet : the name of the sheet to read in an Excel workbook.
    """
    given = locals()
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if like is not None and not isinstance(like, Bags):
        raise InputError("like must be the training Bags, as read_bags gave them.")
    options = {name: given[name] for name in (*ROLES, *FORMAT_OPTIONS) if given[name] is not None}
    return read_with_options(source, options, like, shared=False)


def read_with_options(
    source: Any, options: Mapping[str, Any], like: Bags | None = None, *, shared: bool = True
) -> Bags:
    """`read_bags` with its options in a mapping.

    ``shared`` options were given once for a training and a test file. The test file then gets
    its roles through ``like``, since it may lack a column that they name.
    """
    loaded = load(source, Format(**{name: options.get(name) for name in FORMAT_OPTIONS}))
    roles = {role: options[role] for role in ROLES if role in options}
    if shared and like is not None and origin_of(like).n_columns:
        roles = {}
    if isinstance(loaded, Table):
        return to_bags(loaded, positions(loaded, roles), like)
    if roles:
        raise InputError("A .npz file that milviz wrote has its roles already: give none.")
    return to_bags(loaded, {}, like)


@dataclass(frozen=True, eq=False)
class Reading:
    """What some options make of a parsed source: bags or an error, and a preview either way.

    Attributes
    ----------
    names, roles : each column's name, which is distinct, and role. Empty for milviz's own .npz.
    set_aside : column → why it is no feature, and the role that would put it back.
    """

    bags: Bags | None
    error: InputError | None
    names: list[str]
    roles: list[str]
    set_aside: dict[str, SetAside]
    table: Table | None

    def head(self, columns: Sequence[int], n_rows: int) -> list[list[str]]:
        """The first cells of the columns at these positions."""
        return self.table.head(columns, n_rows) if self.table else []


Parsed: TypeAlias = Table | Bags


def parse(source: Any, form: Format) -> Parsed:
    return load(source, form)


def interpret(parsed: Parsed, options: Mapping[str, Any], like: Bags | None = None) -> Reading:
    table = parsed if isinstance(parsed, Table) else None
    bags, error, known = None, None, {}
    try:
        roles = {role: options[role] for role in ROLES if options.get(role) is not None}
        chosen = positions(table, roles) if table else {}
        known = table.roles | chosen if table else {}
        bags = to_bags(parsed, chosen, like)
        known = {j: role for j, _, role in origin_of(bags).roles}
    except InputError as refusal:
        error = refusal
    names = table.names if table else []
    return Reading(
        bags, error, names, [known.get(j, "numeric") for j in range(len(names))], {}, table
    )


def positions(table: Table, roles: Mapping[str, Any]) -> dict[int, str]:
    """Role → columns, as column position → role."""
    chosen: dict[int, str] = {}
    for role, columns in roles.items():
        is_many = hasattr(columns, "__iter__") and not isinstance(columns, str)
        for j in map(table.position, columns if is_many else [columns]):
            if chosen.setdefault(j, role) != role:
                raise InputError(f"Column {table.names[j]!r} is given as {chosen[j]} and {role}.")
    return chosen


def to_bags(loaded: Table | Bags, chosen: Mapping[int, str], like: Bags | None = None) -> Bags:
    with blamed_on("The table"), np.errstate(all="ignore"):
        if isinstance(loaded, Bags):
            return loaded if like is None else conformed(loaded, like)
        table = loaded if like is None else widened_like(loaded, like)
        return assemble(table, plan_roles(table, chosen, like), like)


def read_table(name: str, data: bytes) -> pd.DataFrame:
    """Any table as people save it, with every cell a text. Numbers get a decimal point."""
    table = load_texts(name, data)
    columns = {}
    for j, header in enumerate(table.names):
        column = table.spelt_column(j)
        values = column.values
        if column.is_numeric and any("," in value for value in values):
            values = values.copy()
            values[:] = ["" if x != x else repr(x) for x in column.parsed]
        columns[header] = values[column.codes]
    return pd.DataFrame(columns, dtype=str)
