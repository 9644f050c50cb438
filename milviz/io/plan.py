"""The roles of a table's columns, as far as they are settled, and the reason for each guess."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from milviz._utils.arrays import to_dense
from milviz.data.bags import Bags
from milviz.io.column import Column
from milviz.io.questions import Question
from milviz.io.roles import NAMES, SINGLE_ROLES, SetAside
from milviz.io.table import Table


@dataclass
class Plan:
    """A guess has one note, which goes when its role does.

    Attributes
    ----------
    like : the training bags, if this is a test file.
    chosen : the roles that the user gave.
    remarks : notes that are about no one column.
    firm : those columns, and the others whose role was not guessed and is never overruled.
    """

    table: Table
    like: Bags | None = None
    chosen: dict[int, str] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)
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

    def undeclared(self) -> list[int]:
        """The columns without a role that the layout does not declare to be features."""
        return [j for j in self.free() if j in self.table.cells or not self.table.is_declared]

    @property
    def bag(self) -> Column:
        return self.table.column(self.columns("bag")[0])

    @cached_property
    def of_bags(self) -> list[int]:
        """The undeclared columns with one value in each bag, but for blanks and a few slips."""
        table, bag, columns = self.table, self.bag, self.undeclared()
        firsts, likely = bag.first_rows[bag.codes], set(table.cells)
        if not (table.is_declared or table.open_ended) and bag.rows_a_value >= 1.5:
            rows = np.linspace(0, table.n_rows - 1, 200).astype(int)  # a sample spares the rest
            own, first = to_dense(table.matrix[rows]), to_dense(table.matrix[firsts[rows]])
            odd = ((own != first) & (own == own)).mean(axis=0) + (own == own[0]).all(axis=0) / 20
            places = [k for k in np.argsort(odd, kind="stable")[:100] if odd[k] < 0.1]
            likely.update(np.searchsorted(table.place_in_matrix, places).tolist())

        def is_even(column: Column) -> bool:
            odd = (column.codes != column.codes[firsts]) & column.is_known[column.codes]
            return bool(10 * odd.sum() <= table.n_rows - np.bincount(column.codes).max())

        return [j for j in columns if j in likely and is_even(table.column(j))]

    def named(self, kind: str) -> list[int]:
        """The columns without a role that bear a name of this kind, the likeliest name first."""
        keys, ranks = self.table.keys, {name: k for k, name in enumerate(NAMES[kind])}
        return sorted(
            (j for j in self.undeclared() if keys[j] in ranks), key=lambda j: ranks[keys[j]]
        )

    def role(self, j: int) -> str:
        """Also for a column that has none yet, as when reading failed."""
        return self.roles.get(j) or ("display" if j in self.table.beside else self.kind(j))

    def kind(self, j: int) -> str:
        """Which role would make a column a feature."""
        column = self.table.cells.get(j)
        is_words = column is not None and (column.is_coded or not column.is_numeric)
        return "categorical" if is_words or self.table.roles.get(j) == "categorical" else "numeric"

    def give(self, j: int, role: str, why: str = "") -> None:
        """A column is only displayed where another has the role that it was meant for."""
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
