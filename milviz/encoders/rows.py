"""A table with a row for each document or image: its columns' roles, and the bags it describes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags, offsets_of
from milviz.data.labels import positive_note, training_labels
from milviz.data.originals import Encoder
from milviz.data.overlap import overlap_notes
from milviz.data.schema import Schema
from milviz.data.text_model import TextModel
from milviz.io.assemble import conformed
from milviz.io.files import File
from milviz.io.groups import likely_group
from milviz.io.questions import Question
from milviz.io.reading import read_bags, read_table
from milviz.io.roles import (
    FORMAT_OPTIONS,
    NAMES,
    ROLES,
    SINGLE_ROLES,
    FileBags,
    Format,
    Origin,
    name_key,
    origin_of,
)
from milviz.io.values import SIDES

FOLDER = "folder"
MAX_CLASSES = 10  # in a column that is taken as the label without being named like one
_ROW = "row of the table"  # `read_bags` needs a feature; this one tells how it sorted the rows
_BY_NAME = {"label": "label", "label-like": "label", "group": "group", "site": "site"}


def checked_options(options: Mapping[str, Any], kind: str) -> dict[str, Any]:
    if unknown := [name for name in options if name not in (*ROLES, *FORMAT_OPTIONS)]:
        raise InputError(f"{listing(unknown)} is no option for reading {kind}.")
    given = {name: value for name, value in options.items() if value is not None}
    for role in {"instance", "position", "picture" if kind == "documents" else "text"} & {*given}:
        raise InputError(f"The {kind} are cut into instances here, so no column is {ROLES[role]}.")
    return given


def table_in(file: File, options: Mapping[str, Any]) -> pd.DataFrame:
    return read_table(file.name, file.read(), Format.of(options))


def column_named(frame: pd.DataFrame, column: Any) -> str:
    """As in `read_bags`: by name, by position from 0, or by a number typed after a flag."""
    names = list(frame.columns)
    known: dict[Any, str] = {str(j + 1): name for j, name in enumerate(names)}
    known |= {j - back: name for j, name in enumerate(names) for back in (0, len(names))}
    known |= {name_key(name): name for name in names} | {name: name for name in names}
    if (found := known.get(column, known.get(name_key(str(column))))) is None:
        raise InputError(f"There is no column {column!r}. The columns are {listing(names)}.")
    return found


@dataclass(eq=False)
class Rows:
    """Every cell is a text. A column with no role is kept for display, and never learnt from.

    Attributes
    ----------
    file_column : the column that names each row's file, if the rows are files.
    """

    frame: pd.DataFrame
    file_column: str | None = None
    notes: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)

    def column(self, role: str) -> str | None:
        return next((name for name, given in self.roles.items() if given == role), None)

    @property
    def free(self) -> list[str]:
        return [c for c in self.frame.columns if c not in self.roles and c != self.file_column]

    def take_roles(self, options: Mapping[str, Any], like: Bags | None) -> None:
        """The user's choices, then those of the training bags, then what the headers say."""
        for role in (role for role in ROLES if role in options and role != "picture"):
            given = options[role]
            for column in [given] if isinstance(given, str | int | np.integer) else given:
                name = column_named(self.frame, column)
                if self.roles.setdefault(name, role) != role:
                    raise InputError(f"Column {name!r} is given as {self.roles[name]} and {role}.")
        by_key = {name_key(name): name for name in reversed(self.free)}
        for _, name, role in origin_of(like).roles if like is not None else ():
            if not name.startswith(FOLDER):
                self._offer(by_key.get(name_key(name)), role)
        for kind, role in _BY_NAME.items():
            for key in NAMES[kind]:
                self._offer(by_key.get(key), role)
        for name in self.free:
            is_side = self.frame[name].str.lower().isin(SIDES).all()
            if is_side or name_key(name) in NAMES["split"]:
                self._offer(name, "split")

    def _offer(self, name: str | None, role: str) -> None:
        if name in self.free and not (role in SINGLE_ROLES and self.column(role)):
            self.roles[name] = role

    def _guess_label(self, like: Bags | None) -> None:
        values = {name: set(self.frame[name]) - {""} for name in self.free}
        folders = [name for name in values if name.startswith(FOLDER)]
        if like is not None:  # a folder of new files need not be named after a class
            classes = {str(c).casefold() for c in (() if like.labels is None else like.labels)}
            found = [c for c in folders if classes & {value.casefold() for value in values[c]}]
        else:
            most = min(MAX_CLASSES, len(self.frame) - 1)
            found = [c for c in folders if len(values[c]) > 1]
            found = found or [c for c in values if 1 < len(values[c]) <= most]
        if len(found) > 1:
            candidates = {name: sorted(values[name])[:4] for name in found}
            raise Question("Which column holds the label?", "label", candidates)
        for name in found:
            self.roles[name] = "label"
            where = "The folders' names were" if name in folders else f"Column {name!r} was"
            self.notes.append(f"{where} taken as the labels: {listing(sorted(values[name]))}.")

    def described(self, like: Bags | None) -> tuple[Bags, Array]:
        """Bags with an instance for each row, and each instance's row. Nothing is encoded yet."""
        if not self.column("label") and not self.column("instance_label"):
            self._guess_label(like)
        if FOLDER in self.free and self.frame[FOLDER].nunique() == 1:
            self.frame = self.frame.drop(columns=FOLDER)
        if not self.column("bag") and self.file_column:
            self.roles[self.file_column] = "bag"
        roles = dict.fromkeys(self.frame.columns, "display") | self.roles
        kept = {name: role for name, role in roles.items() if role not in ("text", "ignore")}
        options: dict[str, Any] = {"numeric": [_ROW]}
        for name, role in kept.items():
            options[role] = name if role in SINGLE_ROLES else [*options.get(role, []), name]
        frame = self.frame[list(kept)].assign(**{_ROW: np.arange(len(self.frame)) + 0.5})
        bags = read_bags(frame, **options)
        if like is None and not self.column("group") and (name := self._likely_group(bags)):
            self.roles[name] = "group"
            return self.described(like)
        guess = positive_note(bags) if like else None
        notes = [note for note in bags.notes if _ROW not in note and note != guess]
        origin = Origin("", True, len(roles), tuple((j, *p) for j, p in enumerate(roles.items())))
        assert isinstance(bags, FileBags)
        return replace(bags, notes=tuple(notes), origin=origin), bags.instances[:, -1].astype(int)

    def _likely_group(self, bags: Bags) -> str | None:
        firsts = bags.offsets[:-1]
        cells = {name: bags.columns[name] for name in self.free if name in bags.columns}
        even = {
            name: (name, values[firsts])
            for name, values in cells.items()
            if pd.Series(values).equals(pd.Series(values[firsts][bags.bag_of_instance]))
        }
        return likely_group(even, training_labels(bags))

    def bags(
        self,
        described: Bags,
        counts: Sequence[int],
        features: Array,
        made_by: tuple[Encoder, Sequence[str] | TextModel],
        like: Bags | None,
        **fields: Any,
    ) -> Bags:
        """Each row of ``described`` as ``counts`` instances. ``made_by`` names their features."""
        encoder, names = made_by
        owner = np.repeat(np.arange(len(counts)), counts)
        own_names = (described.schema.names or ())[:-1]
        instances = np.hstack([described.instances[owner, :-1], features], dtype=float)
        model = names if isinstance(names, TextModel) else None
        all_names = own_names + (() if isinstance(names, TextModel) else tuple(names))
        categories = described.schema.categories
        if described.instance_labels is not None:
            fields["instance_labels"] = described.instance_labels[owner]
        instance = "a patch" if encoder.patch_size else "a sentence"
        assert isinstance(described, FileBags)
        bags = replace(
            described,
            instances=instances,
            offsets=offsets_of(counts)[described.offsets],
            schema=Schema(instances.shape[1], all_names, categories, model, encoder=encoder),
            columns={name: values[owner] for name, values in described.columns.items()},
            origin=replace(described.origin, layout=f"{instance} an instance, by {encoder}"),
            **fields,
        )
        notes = list(self.notes)
        for role in ("group", "site"):
            if name := self.column(role):
                notes.append(f"Column {name!r} was taken as the {role} of each bag.")
        # Masks may have brought keys, which decide the positive class.
        notes += [note for note in described.notes if note != positive_note(described)]
        notes += filter(None, [*overlap_notes(bags), None if like else positive_note(bags)])
        bags = replace(bags, notes=tuple(dict.fromkeys(notes)))
        return bags if like is None else conformed(bags, like)
