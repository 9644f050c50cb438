"""What the schema is written in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Record:
    """One saved object as plain data. Its fields hold numbers, texts, arrays and other records."""

    type: str
    fields: dict[str, Any]

    def rename(self, **new_names: str) -> None:
        self.fields = {new_names.get(name, name): value for name, value in self.fields.items()}


@dataclass(frozen=True)
class Saved:
    """How one class is saved.

    Attributes
    ----------
    names : the saved fields, separated by spaces. Each fills the attribute of its own name.
    added : further fields, each with the value that stands for it in a file that lacks it.
    attributes : saved name → attribute, for those that the code has since renamed.
    unsaved : attributes that hold only for the process at hand.
    """

    kind: type
    names: str
    added: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, str] = field(default_factory=dict)
    unsaved: str = ""

    @property
    def fields(self) -> dict[str, str]:
        """Saved name → attribute."""
        names = [*self.names.split(), *self.added]
        return {name: self.attributes.get(name, name) for name in names}
