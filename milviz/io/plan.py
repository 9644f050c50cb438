"""The roles of a table's columns, as far as they are settled, and the reason for each guess."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from milviz.io.questions import Question
from milviz.io.roles import SINGLE_ROLES, SetAside
from milviz.io.table import Table


@dataclass
class Plan:
    """A guess has one note, which goes when its role does.

    Attributes
    ----------
    chosen : the roles that the user gave.
    firm : those columns, and the others whose role was not guessed and is never overruled.
    """

    table: Table
    chosen: Mapping[int, str]
    roles: dict[int, str] = field(default_factory=dict)
    firm: set[int] = field(default_factory=set)
    notes: dict[int, str] = field(default_factory=dict)
    set_aside: dict[str, SetAside] = field(default_factory=dict)

    def columns(self, *roles: str) -> list[int]:
        return sorted(j for j, role in self.roles.items() if role in roles)

    def column(self, role: str) -> int | None:
        return next((j for j, given in self.roles.items() if given == role), None)

    def free(self) -> list[int]:
        return [j for j in range(len(self.table.names)) if j not in self.roles]

    def role(self, j: int) -> str:
        """Also for a column that has none yet, as when reading failed."""
        return self.roles.get(j) or ("display" if j in self.table.beside else self.kind(j))

    def kind(self, j: int) -> str:
        """Which role would make a column a feature."""
        is_words = j in self.table.cells and not self.table.cells[j].is_numeric
        is_coded = j in self.table.categorical or self.table.roles.get(j) == "categorical"
        return "categorical" if is_words or is_coded else "numeric"

    def give(self, j: int, role: str, why: str = "") -> None:
        """A column is only displayed where another has the role that it was meant for."""
        is_taken = role in SINGLE_ROLES and self.column(role) not in (None, j)
        self.roles[j] = "display" if is_taken else role
        self.notes.pop(j, None)
        if why:
            self.notes[j] = f"Column {self.table.names[j]!r} {why}."

    def add(self, roles: Mapping[int, str]) -> None:
        for j, role in roles.items():
            if j not in self.roles:
                self.give(j, role)

    def put_aside(self, j: int, why: str, role: str = "display") -> None:
        name, option = self.table.names[j], self.kind(j)
        self.give(
            j, role, f"{why}, so it is not a feature unless you make it one ({option}=, --{option})"
        )
        self.set_aside[name] = SetAside(f"Column {name!r} {why}.", option)

    def question(self, text: str, option: str, columns: list[int]) -> Question:
        samples = {self.table.names[j]: self.table.column(j).values[:4] for j in columns[:30]}
        return Question(text, option, samples)
