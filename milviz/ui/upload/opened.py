"""The files that a tab has opened, and the user's corrections. They outlive the upload boxes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import streamlit as st

from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.experiment.design import Dataset
from milviz.io.bag_fields import MixedLabelsError
from milviz.io.guess import plan_roles
from milviz.io.reading import positions, to_bags
from milviz.io.recognise import load
from milviz.io.roles import FORMAT_OPTIONS, ROLES, SINGLE_ROLES, Format, origin_of
from milviz.io.table import Table
from milviz.io.traps import shared_bag_notes
from milviz.ui import state


@dataclass(eq=False)
class Source:
    """One upload or path, parsed once for each `Format`."""

    name: str
    files: Any
    form: Format = field(default_factory=Format)
    loaded: Table | Bags | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The one name that a script can read it by; none for an upload of several files."""
        return () if isinstance(self.files, dict) and len(self.files) > 1 else (self.name,)

    def parsed(self) -> Table | Bags:
        if self.loaded is None:
            self.loaded = load(self.files, self.form)
        return self.loaded


@dataclass(eq=False)
class Opened:
    """One tab's files.

    Attributes
    ----------
    data : the latest training file, whether or not it could be read.
    test, waiting : the test file in use, and one that is not in use yet.
    chosen, roles : the roles that the user gave to columns of ``data``, and all of its roles.
    order : the columns as the preview lists them, which a change of role does not disturb.
    bags : what ``data`` last gave.
    mixed : the column whose labels differ within a bag, if that is the error.
    drops, changes : counts that give widgets new keys, and so empty or reset them.
    """

    data: Source | None = None
    test: Source | None = None
    waiting: Source | None = None
    chosen: dict[int, str] = field(default_factory=dict)
    roles: list[str] = field(default_factory=list)
    order: list[int] = field(default_factory=list)
    bags: Bags | None = None
    error: str = ""
    test_error: str = ""
    mixed: int | None = None
    drops: int = 0
    changes: int = 0

    @property
    def table(self) -> Table | None:
        return self.data.loaded if self.data and isinstance(self.data.loaded, Table) else None

    @property
    def is_in_use(self) -> bool:
        return self.bags is not None and state.workspace().dataset.bags is self.bags

    def open_data(self, source: Source, chosen: Mapping[int, str] | None = None) -> None:
        self.data, self.test, self.bags = source, None, None
        self.chosen, self.order = dict(chosen or {}), []
        was_refused = bool(self.test_error)
        self.read()
        if was_refused:  # it had a second chance, in case it came ahead of its training bags
            self.waiting, self.test_error = None, ""

    def open_test(self, source: Source | None) -> None:
        """Set a test file beside the bags in use, or with None take it away."""
        dataset = state.workspace().dataset
        self.waiting, self.test_error = source, ""
        if source is None:
            self.test = None
            state.load(replace(dataset, test=None, notes=(), files=dataset.files[:1]))
        elif dataset.sample is None and not (self.error and not self.is_in_use):
            self._add_waiting(dataset)

    def set_role(self, column: int, role: str) -> None:
        if role in SINGLE_ROLES:
            self.chosen = {j: given for j, given in self.chosen.items() if given != role}
        self.chosen[column] = role
        self.read()

    def set_format(self, **changes: Any) -> None:
        if self.data:
            self.data = Source(self.data.name, self.data.files, replace(self.data.form, **changes))
        if self.waiting:
            form = replace(self.waiting.form, **changes)
            self.waiting = Source(self.waiting.name, self.waiting.files, form)
        self.chosen, self.order = {}, []
        self.read()

    def read(self) -> None:
        """Load ``data`` with the roles chosen. If that fails, the bags in use stay."""
        assert self.data is not None
        self.error, self.test_error, self.mixed = "", "", None
        self.changes += 1
        bags = None
        try:
            bags = to_bags(self.data.parsed(), self.chosen)
            dataset = Dataset(self.data.name, bags, files=self.data.names, reading=self._options())
            state.load(_with_test(dataset, self.test) if self.test else dataset)
        except InputError as error:
            self.error = str(error)
            self.mixed = error.column if isinstance(error, MixedLabelsError) else None
        else:
            self.bags = bags
            self._add_waiting(dataset)
        self._list_roles(bags)

    def _options(self) -> dict[str, Any]:
        """The user's corrections, as options of `read_bags`."""
        assert self.data is not None
        options = {name: value for name, value in vars(self.data.form).items() if value is not None}
        for column, role in self.chosen.items():
            options[role] = column if role in SINGLE_ROLES else [*options.get(role, []), column]
        return options

    def _add_waiting(self, dataset: Dataset) -> None:
        if self.waiting is None:
            return
        try:
            state.load(_with_test(dataset, self.waiting))
        except InputError as error:
            self.test_error = str(error)
        else:
            self.test, self.waiting = self.waiting, None

    def _list_roles(self, bags: Bags | None) -> None:
        if (table := self.table) is None:
            return
        known = {j: "categorical" for j, column in table.cells.items() if not column.is_numeric}
        known |= table.roles | self.chosen
        if bags is not None:
            known = {j: role for j, _, role in origin_of(bags).roles}
        else:
            with suppress(InputError):  # no bag was found, so the user must pick it
                known = dict(enumerate(plan_roles(table, self.chosen).roles))
        self.roles = [known.get(j, "numeric") for j in range(len(table.names))]
        self.order = self.order or sorted(
            range(len(self.roles)), key=lambda j: self.roles[j] == "numeric"
        )


def _with_test(dataset: Dataset, source: Source) -> Dataset:
    assert dataset.bags is not None
    test = to_bags(source.parsed(), {}, like=dataset.bags)
    files = dataset.files[:1] + source.names if dataset.files and source.names else ()
    notes = tuple(shared_bag_notes(dataset.bags, test))
    return replace(dataset, test=test, notes=notes, files=files)


def opened() -> Opened:
    return st.session_state.setdefault("opened-files", Opened())


def open_paths(path: str, test_path: str | None, options: Mapping[str, Any]) -> str:
    """Open files as if they were uploaded, with `read_bags`' options. Gives the error, if any."""
    files = opened()
    form = Format(**{name: options.get(name) for name in FORMAT_OPTIONS})
    source, chosen = Source(Path(path).name, path, form), {}
    with suppress(InputError):  # reading it again, below, keeps the error
        source.parsed()
    if isinstance(source.loaded, Table):
        try:
            chosen = positions(source.loaded, {k: v for k, v in options.items() if k in ROLES})
        except InputError as error:
            files.error = str(error)
            return files.error
    files.waiting = Source(Path(test_path).name, test_path, form) if test_path else None
    files.open_data(source, chosen)
    return files.error or files.test_error
