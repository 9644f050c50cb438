"""One saved object as plain data."""

from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class Record:
    """Its fields hold numbers, texts, arrays and other records.

    Only formats 1 and 2 name a ``type``. Since then, the names of its fields tell what a record is.
    """

    type: str
    fields: dict[str, Any]

    @property
    def held(self) -> list["Record"]:
        """The records among its fields, also within their lists and dicts."""
        values, found = list(self.fields.values()), []
        for value in values:
            if isinstance(value, Record):
                found.append(value)
            elif isinstance(value, list | tuple | dict):
                values.extend(value.values() if isinstance(value, dict) else value)
        return found

    def rename(self, **new_names: str) -> None:
        self.fields = {new_names.get(name, name): value for name, value in self.fields.items()}
