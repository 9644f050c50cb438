"""The columns that describe a whole bag: its id, label, group and side."""

from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.bags import tidy_labels
from milviz.io.column import Column
from milviz.io.questions import Question
from milviz.io.table import Table
from milviz.io.values import id_values, label_values, lookalikes, side_values


class BagFields:
    """Reads one value for each bag out of a table, and refuses bags whose rows disagree."""

    def __init__(self, table: Table, column: int, is_firm: bool, notes: list[str]) -> None:
        self.table, self.notes = table, notes
        bag = table.spelt_column(column)
        self.codes = bag.codes
        self.ids = bag.values if column in table.verbatim else id_values(bag.values)
        if "" in bag.values:
            row = int(np.argmax(bag.texts == ""))
            raise InputError(
                f"There is no bag on {table.locate(row)}: column {table.names[column]!r} is "
                "blank. Every row needs the id of its bag."
            )
        if not is_firm:
            self._check_spellings()

    def _check_spellings(self) -> None:
        sizes = np.bincount(self.codes)
        for same in lookalikes(self.ids)[:1]:
            rare = min(same, key=lambda i: sizes[i])
            said = f"The bag ids {listing(self.ids[same])} differ only in spelling"
            if sizes[rare] == 1 and len(self.ids[rare]) > 1:
                raise InputError(
                    f"{said} ({self.table.locate(int(np.argmax(self.codes == rare)))}). Spell "
                    "them alike or, if they are two bags, name their column (bag=, --bag)."
                )
            self.notes.append(f"{said}, and were kept as separate bags.")

    def _per_bag(self, column: Column, name: str, values: list[Any], what: str) -> Array:
        """Each bag's value, given one for each distinct cell. Some rows may leave it blank."""
        merged, distinct = pd.factorize(np.array(values, dtype=object))
        codes = merged[column.codes]
        rows = np.flatnonzero(codes >= 0)
        of_bag = np.full(len(self.ids), -1)
        of_bag[self.codes[rows[::-1]]] = codes[rows[::-1]]
        if len(odd := rows[codes[rows] != of_bag[self.codes[rows]]]):
            row, bag = int(odd[0]), self.codes[odd[0]]
            said = (
                f"{what} differ within bag {self.ids[bag]}: column {name!r} has "
                f"{str(distinct[of_bag[bag]])!r}, then {str(distinct[codes[row]])!r} on "
                f"{self.table.locate(row)}."
            )
            if what == "Labels" and len(distinct) == 2:
                said += " Mend the file, or read them as the instances' own labels."
                raise Question(said, "instance_label", {name: list(map(str, distinct))})
            raise InputError(said)
        return np.append(distinct, np.array(None))[of_bag]

    def labels(self, j: int, *, verbatim: bool) -> Array | None:
        column = self.table.spelt_column(j)
        values = label_values(column, self.notes, verbatim=verbatim)
        return self._noted(self._per_bag(column, self.table.names[j], values, "Labels"))

    def outcomes(self, j: int, values: list[float | None]) -> Array | None:
        column, name = self.table.column(j), self.table.names[j]
        return self._noted(self._per_bag(column, name, values, "Outcomes"))

    def _noted(self, found: Array) -> Array | None:
        labels = tidy_labels(found)
        if labels is not None:
            self._note_absent(labels, "no label")
        return labels

    def labels_from_keys(self, j: int, is_key: Array) -> Array:
        """A bag is positive if one of its instances is."""
        column = self.table.spelt_column(j)
        of_row = np.array(label_values(column, []))[column.codes]
        deciding = np.empty(len(self.ids), dtype=int)
        for rows in (np.flatnonzero(~is_key), np.flatnonzero(is_key)):
            deciding[self.codes[rows]] = rows
        self.notes.append(
            f"Bag labels come from the instance labels in column {self.table.names[j]!r}: a bag "
            "is positive if one of its instances is."
        )
        return of_row[deciding]

    def names(self, j: int, what: str, stand_ins: Any) -> Array:
        """Each bag's group or site, or its stand-in where the file gives none."""
        column = self.table.spelt_column(j)
        values = [value or None for value in column.values]
        names = self._per_bag(column, self.table.names[j], values, f"{what.capitalize()}s")
        is_absent = self._note_absent(names, f"no {what}")
        return np.where(is_absent, stand_ins, names)

    def is_test(self, j: int) -> Array:
        column, name = self.table.spelt_column(j), self.table.names[j]
        if (values := side_values(column, name)) is None:
            raise InputError(
                f"Column {name!r} should say 'train' or 'test' in every row, but it holds "
                f"{listing(column.values)}. Mend it, or only show it (display=, --display)."
            )
        if held := [word for word in column.values if word.lower().startswith(("val", "dev"))]:
            self.notes.append(f"Bags marked {listing(held)} count as training bags.")
        what = "A bag cannot be in both training and test. The sides"
        sides = self._per_bag(column, name, values, what)
        self._note_absent(sides, f"no side in column {name!r}, which counts as training")
        return sides == "test"

    def _note_absent(self, values: Array, lack: str) -> Array:
        if count := int((is_absent := pd.isna(values)).sum()):
            said = f"{counted(count, 'bag')} {'has' if count == 1 else 'have'} {lack}"
            self.notes.append(f"{said}: {listing(self.ids[is_absent], 4)}.")
        return is_absent
