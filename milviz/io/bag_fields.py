"""The columns that describe a whole bag: its id, label, group and side."""

from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.bags import tidy_labels
from milviz.io.questions import Question
from milviz.io.roles import name_key
from milviz.io.table import Table
from milviz.io.traps import counted
from milviz.io.values import SIDES, id_values, key_flags, label_values, lookalikes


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

    def _per_bag(self, j: int, values: list[Any], what: str) -> Array:
        """Each bag's value, given one for each distinct cell. Some rows may leave it blank."""
        merged, distinct = pd.factorize(np.array(values, dtype=object))
        codes = merged[self.table.spelt_column(j).codes]
        rows = np.flatnonzero(codes >= 0)
        of_bag = np.full(len(self.ids), -1)
        of_bag[self.codes[rows[::-1]]] = codes[rows[::-1]]
        if len(odd := rows[codes[rows] != of_bag[self.codes[rows]]]):
            row, bag = int(odd[0]), self.codes[odd[0]]
            name = self.table.names[j]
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

    def labels(self, j: int) -> Array | None:
        column = self.table.spelt_column(j)
        values = label_values(column, self.notes, verbatim=j in self.table.verbatim)
        labels = tidy_labels(self._per_bag(j, values, "Labels"))
        if labels is not None and labels.dtype == object:
            absent = [name for name, label in zip(self.ids, labels, strict=True) if label is None]
            said = counted(len(absent), "bag has", "bags have")
            self.notes.append(f"{said} no label: {listing(absent, 4)}.")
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

    def groups(self, j: int) -> Array:
        values = [value or None for value in self.table.spelt_column(j).values]
        groups = self._per_bag(j, values, "Groups")
        if alone := [i for i, group in enumerate(groups) if group is None]:
            groups[alone] = [f"bag {name}" for name in self.ids[alone]]
            said = counted(
                len(alone), "bag has no group and stands", "bags have no group and stand"
            )
            self.notes.append(f"{said} alone: {listing(self.ids[alone], 4)}.")
        return groups

    def sites(self, j: int) -> Array:
        values = [value or None for value in self.table.spelt_column(j).values]
        sites = self._per_bag(j, values, "Sites")
        if unknown := [i for i, site in enumerate(sites) if site is None]:
            sites[unknown] = "unknown"
            self.notes.append(
                f"These bags have the site 'unknown': {listing(self.ids[unknown], 4)}."
            )
        return sites

    def is_test(self, j: int) -> Array:
        column, name = self.table.spelt_column(j), self.table.names[j]
        words = [value.lower() for value in column.values]
        if j in self.table.beside and "" in words:  # bags that the table of sides does not name
            self.notes.append(f"Bags with no side in column {name!r} count as training bags.")
            words = [word or "train" for word in words]
        if all(word in SIDES for word in words):
            sides = [SIDES[word] for word in words]
            if held := [word for word in words if word[0] != "t"]:
                self.notes.append(f"Bags marked {listing(held)} count as training bags.")
        elif ("test" in name_key(name)) != ("train" in name_key(name)) and (
            flags := key_flags(column)
        ) is not None:
            firsts = np.unique(column.codes, return_index=True)[1]
            sides = list(flags[firsts] == ("test" in name_key(name)))
        else:
            raise InputError(
                f"Column {name!r} should say 'train' or 'test' in every row, but it holds "
                f"{listing(column.values)}."
            )
        spelt = ["test" if side else "train" for side in sides]
        return (
            self._per_bag(j, spelt, "A bag cannot be in both training and test. The sides")
            == "test"
        )
