"""The roles of a table's columns, as far as they are settled, and the reason for each guess."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from milviz._utils.arrays import to_dense
from milviz.data.bags import Bags
from milviz.io.column import Column
from milviz.io.questions import Question
from milviz.io.roles import INDEX_NAME, LABEL_ROLES, NAMES, SINGLE_ROLES, SetAside, suggested_role
from milviz.io.structure import ENOUGH_ROWS
from milviz.io.table import Table

_RANKS = {name: k for k, name in enumerate(dict.fromkeys(sum(NAMES.values(), ())))}


@dataclass
class Plan:
    """A guess has one note, which goes when its role does.

    Attributes
    ----------
    like : the training bags, if this is a test file.
    chosen : the roles that the user gave.
    label_kinds : "classes" or "outcome", where the user or a tag says which the label holds.
    remarks : notes that are about no one column.
    firm : those columns, and the others whose role was not guessed and is never overruled.
    """

    table: Table
    like: Bags | None = None
    chosen: dict[int, str] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)
    label_kinds: dict[int, str] = field(default_factory=dict)
    firm: set[int] = field(default_factory=set)
    notes: dict[int, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    set_aside: dict[str, SetAside] = field(default_factory=dict)

    def columns(self, *roles: str) -> list[int]:
        return sorted(j for j, role in self.roles.items() if role in roles)

    def column(self, role: str) -> int | None:
        return next((j for j, given in self.roles.items() if given == role), None)

    def free(self) -> list[int]:
        return [j for j in range(len(self.table.names)) if j not in self.roles]

    @cached_property
    def _fields(self) -> list["Field"]:
        table = self.table
        columns = sorted({*table.cells, *table.beside}) if table.is_declared else self.free()
        return sorted(
            (Field(self, j) for j in columns), key=lambda f: _RANKS.get(f.key, len(_RANKS))
        )

    def fields(self, hint: str | None = None) -> list["Field"]:
        """The columns that still need a role, the likeliest names first. Those that the layout
        declares to be features need none."""
        return [f for f in self._fields if f.j not in self.roles and hint in (None, f.hint)]

    @cached_property
    def bag(self) -> Column:
        return self.table.column(self.columns("bag")[0])

    @cached_property
    def may_be_of_bags(self) -> set[int]:
        """The columns of numbers that seem, in a sample of rows, to have one value in each bag."""
        table, bag = self.table, self.bag
        if table.is_declared or table.open_ended or bag.rows_a_value < 1.5:
            return set()
        rows = np.linspace(0, table.n_rows - 1, 200).astype(int)
        own, first = (to_dense(table.matrix[at]) for at in (rows, bag.first_rows[bag.codes[rows]]))
        odd = ((own != first) & (own == own)).mean(axis=0) + (own == own[0]).all(axis=0) / 20
        return {self.column_at(k) for k in np.argsort(odd, kind="stable")[:100] if odd[k] < 0.1}

    def column_at(self, place: int) -> int:
        """The position of a column of the table's matrix."""
        return int(np.searchsorted(self.table.place_in_matrix, place))

    def role(self, j: int) -> str:
        """Also for a column that has none yet, as when reading failed."""
        return self.roles.get(j) or ("display" if j in self.table.beside else self.kind(j))

    def kind(self, j: int) -> str:
        """Which role would make a column a feature."""
        column = self.table.cells.get(j)
        is_words = column is not None and (column.is_coded or not column.is_numeric)
        return "categorical" if is_words or self.table.roles.get(j) == "categorical" else "numeric"

    def plain(self, j: int, role: str) -> str:
        """Either kind of label is the label, and its kind is kept apart."""
        if role in LABEL_ROLES[1:]:
            self.label_kinds[j] = role
        return "label" if role in LABEL_ROLES else role

    def give(self, j: int, role: str, why: str = "") -> None:
        """A column is only displayed where another has the role that it was meant for."""
        role = self.plain(j, role)
        is_taken = role in SINGLE_ROLES and self.column(role) not in (None, j)
        self.roles.pop(j, None)  # the order in which roles are given tells x from y
        self.roles[j] = "display" if is_taken else role
        self.notes.pop(j, None)
        if why:
            self.notes[j] = f"Column {self.table.names[j]!r} {why}."

    def add(self, roles: Mapping[int, str]) -> None:
        for j, role in roles.items():
            if j not in self.roles:
                self.give(j, role)

    def put_aside(self, j: int, why: str, role: str = "display") -> None:
        if self.table.beside.get(j) == "" and role != "group":  # nobody took it for a feature
            return self.give(j, role)
        name, option = self.table.names[j], self.kind(j)
        advice = f"so it is not a feature unless you make it one ({option}=, --{option})"
        self.give(j, role, f"{why}, {advice}")
        self.set_aside[name] = SetAside(f"Column {name!r} {why}.", option)
        return None

    def question(self, text: str, option: str, columns: list[int], otherwise: str = "") -> Question:
        samples = {self.table.names[j]: [*self.table.column(j).values[:4]] for j in columns[:30]}
        return Question(text, option, samples, otherwise)


class Field:
    """One column, as the rules see it.

    Attributes
    ----------
    key, hint : its name as `name_key` gives it, and the key of `NAMES` that lists it.
    is_spelt : its cells are kept as texts, though they may be numbers.
    """

    def __init__(self, plan: Plan, j: int) -> None:
        table = plan.table
        self.plan, self.j, self.name, self.key = plan, j, table.names[j], table.keys[j]
        self.hint = suggested_role(self.name) if self.key else None
        self.is_beside, self.is_spelt = j in table.beside, j in table.cells
        is_index = table.has_header and INDEX_NAME.fullmatch(self.name)
        self.is_index = bool(is_index and (j == 0 or self.name[0] in "Uu"))

    @property
    def column(self) -> Column:
        return self.plan.table.column(self.j)

    @cached_property
    def is_of_bag(self) -> bool:
        """Whether it has one value in each bag, but for blanks and a few slips."""
        if not (self.is_spelt or self.j in self.plan.may_be_of_bags):
            return False
        codes, bag = self.column.codes, self.plan.bag
        odd = (codes != codes[bag.first_rows][bag.codes]) & self.column.is_known[codes]
        return bool(10 * odd.sum() <= len(codes) - np.bincount(codes).max())

    @cached_property
    def is_even(self) -> bool:
        """Whether it has exactly one value in each bag."""
        return self.column.is_constant_within(self.plan.bag)

    @property
    def is_unique(self) -> bool:
        return self.column.is_unique_within(self.plan.bag)

    @property
    def varies_as_flags(self) -> bool:
        return len(self.column.values) == 2 and not self.is_even

    @property
    def has_many_rows(self) -> bool:
        """Enough for its counting, or its never repeating within a bag, to mean something."""
        return self.plan.table.n_rows >= ENOUGH_ROWS and self.plan.bag.rows_a_value > 2

    @property
    def is_at_an_end(self) -> bool:
        roles, n = self.plan.roles, len(self.plan.table.names)
        return any(all(k in roles for k in side) for side in (range(self.j), range(self.j + 1, n)))
