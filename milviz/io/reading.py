"""`read_bags`: bytes → a table → roles → bags."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, check_choice, check_positive
from milviz.data.bags import Bags
from milviz.io.assemble import assemble, finished
from milviz.io.contents import contents_of
from milviz.io.files import gather, unpacked
from milviz.io.following import as_one_bag, widened_like
from milviz.io.join import joined
from milviz.io.layouts.frames import read_frame
from milviz.io.layouts.one_file import read_rows
from milviz.io.leaks import KEPT, find_leaks
from milviz.io.plan import Plan
from milviz.io.recognise import recognise
from milviz.io.roles import ROLES, Format, SetAside, origin_of
from milviz.io.rules import give_roles
from milviz.io.slide_links import with_folder
from milviz.io.table import Table

OneColumn: TypeAlias = str | int | None
Columns: TypeAlias = str | int | Sequence[str | int] | None


def read_bags(
    source: Any,
    *,
    like: Bags | None = None,
    bag: OneColumn = None,
    label: OneColumn = None,
    classes: OneColumn = None,
    outcome: OneColumn = None,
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
    mpp: float | None = None,
    slides: str | Path | None = None,
    layer: str | None = None,
    transform: str | None = None,
    compensate: bool | None = None,
) -> Bags:
    """Read bags in any known layout. What was guessed, and what looks wrong, is in ``notes``.

    Parameters
    ----------
    source : a file, a folder, an open file, a list of those, or a pandas frame.
    like : training bags. Roles follow theirs, and columns are matched to theirs by name.
    bag, label, instance, instance_label, split, group, site, text, picture : the column with
        that role, by its name or its position from 0. Roles that are not given are guessed.
    classes, outcome : in place of ``label``, to say whether its numbers are classes, or a
        continuous outcome.
    position : the two columns, x and y, that place an instance in its bag.
    numeric, categorical : columns that are features of that kind, whatever the guess.
    display, ignore : columns that are only shown, and columns that are left out.
    header : whether a table's first row names its columns.
    decimal : ``"."`` or ``","``.
    encoding : of a text file that is neither Unicode nor Western Windows text.
    sheet : the name of the sheet to read in an Excel workbook.
    mpp : the microns that a pixel spans, for slides whose files and tables do not say.
    slides : the folder of the slides that the features are of, unless they lie beside them.
    layer : of an AnnData file, ``"X"``, ``"raw"``, a layer, or an embedding such as ``"X_pca"``.
    transform : of single cells, ``"none"``, ``"log1p"``, ``"lognorm"`` or such as ``"arcsinh 5"``.
    compensate : whether to undo the spillover that FCS files state, as is done by default.
    """
    given = locals()
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if like is not None and not isinstance(like, Bags):
        raise InputError("like must be the training Bags, as read_bags gave them.")
    if like is None and not isinstance(source, pd.DataFrame):
        source = unpacked(source)  # a pipe can be read only once
        if (found := contents_of(source, given)).items:
            raise InputError(
                f"These files are {found.kind}: read them with read_{found.kind}. If a table "
                "among them holds the instances, name its column of bags (bag=)."
            )
    bags = read_with_options(source, given, like, shared=False)
    return bags if slides is None else with_folder([bags], slides)[0]


def read_with_options(
    source: Any, options: Mapping[str, Any], like: Bags | None = None, *, shared: bool = True
) -> Bags:
    """``shared`` roles were given once for two files: the test file gets its own from ``like``."""
    if shared and like is not None and origin_of(like).n_columns:
        options = {name: value for name, value in options.items() if name not in ROLES}
    reading = interpret(parse(source, Format.of(options, like)), options, like)
    if reading.bags is None:
        raise reading.error  # type: ignore[misc]
    for name in ("layer", "transform", "compensate"):
        if options.get(name) is not None and origin_of(reading.bags).cell_reading is None:
            raise InputError(f"Only AnnData and FCS files take the option {name!r}.")
    return reading.bags


def parse(source: Any, form: Format) -> Table | Bags:
    """The slow half of reading, which no role changes: from bytes to a table."""
    if form.mpp is not None:
        check_positive("mpp", form.mpp)
    notes: list[str] = []
    try:
        with np.errstate(all="ignore"):
            is_frame = isinstance(source, pd.DataFrame)
            parsed = read_frame(source) if is_frame else recognise(gather(source, notes), form)
    except MemoryError:
        raise InputError("The source does not fit in this computer's free memory.") from None
    if isinstance(parsed, Table):
        parsed.notes, parsed.mpp = parsed.notes + notes, form.mpp
    return parsed


@dataclass(frozen=True, eq=False)
class Reading:
    """What some options make of a parsed source: bags or an error, and a preview either way.

    Attributes
    ----------
    names, roles : each column's name, which is distinct, and role. Empty for milviz's own .npz.
    set_aside : column → why it is no feature, and the role that would put it back.
    """

    bags: Bags | None
    error: InputError | None = None
    names: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    set_aside: dict[str, SetAside] = field(default_factory=dict)
    table: Table | None = None

    def head(self, columns: Sequence[int], n_rows: int) -> list[list[str]]:
        """The first cells of the columns at these positions."""
        return self.table.head(columns, n_rows) if self.table else []


def interpret(
    parsed: Table | Bags,
    options: Mapping[str, Any],
    like: Bags | None = None,
    build: Callable[[Plan, Bags | None], Bags] = assemble,
) -> Reading:
    """The quick half: from the table to roles, and on to bags. ``options`` are `read_bags`' own."""
    roles = {role: options[role] for role in ROLES if options.get(role) is not None}
    if isinstance(parsed, Bags):
        return _stored(parsed, roles, like)
    bags, error, plan = None, None, Plan(parsed)
    try:
        with np.errstate(all="ignore"):
            plan.table = joined(
                as_one_bag(widened_like(parsed, like), like, roles), roles.get("bag")
            )
            give_roles(plan, roles, like)
            bags = build(plan, like)
    except InputError as refusal:
        error = refusal
    except MemoryError:
        error = InputError("The bags do not fit in this computer's free memory.")
    plan.add(plan.table.roles)
    found = [plan.role(j) for j in range(len(plan.table.names))]
    return Reading(bags, error, plan.table.names, found, plan.set_aside, plan.table)


def _stored(bags: Bags, roles: Mapping[str, Any], like: Bags | None) -> Reading:
    leaks = find_leaks(bags) if like is None else {}
    notes = [f"Column {bags.feature_names[j]!r} {leaks[j].why}, {KEPT}." for j in leaks]
    try:
        if roles:
            raise InputError("A .npz file that milviz wrote has its roles already: give none.")
        return Reading(finished(bags, like, notes))
    except InputError as error:
        return Reading(None, error)


def read_table(name: str, data: bytes, form: Format | None = None) -> pd.DataFrame:
    """Any table as people save it, with every cell a text. Numbers get a decimal point."""
    file, *others = unpacked({name: data})
    if others or file.kind not in ("text", "excel", "parquet", "result"):
        raise InputError(f"{name} is not one table. Save it as CSV, Excel or Parquet.")
    table = read_rows(file, form or Format(), all_text=True)
    frame = table.texts()
    for j, header in enumerate(table.names):
        column = table.spelt_column(j)
        if column.is_numeric and any("," in value for value in column.values):
            frame[header] = ["" if x != x else repr(x) for x in column.numbers().tolist()]
    return frame.astype(str)
