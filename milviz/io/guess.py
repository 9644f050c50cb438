"""A role for every column: the user's choice, the layout's, the training file's, or a guess."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from milviz._utils.arrays import Array, to_dense
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.io import structure
from milviz.io.following import roles_like
from milviz.io.numbers import is_missing, is_number, resembles_number
from milviz.io.pictures import names_pictures
from milviz.io.roles import NAMES, ROLES, SINGLE_ROLES, name_key, suggested_role
from milviz.io.table import Column, Table
from milviz.io.values import SIDES, key_flags

_INDEX_NAME = re.compile(r"column 1|unnamed: ?\d+|index|level_0|row|rownames?|#|\.\.\.1", re.I)
_ID_NAME = re.compile(r"(?i:(.*[\s_.\-])?(id|idx|uid|uuid)|id[\s_.\-].*)|.*[a-z](Id|ID)")
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d.*)?")
_ENOUGH_BAGS = 8
_ENOUGH_ROWS = 20  # for a column's being all different, or counting up, to mean something


@dataclass
class Plan:
    """Each column's role. ``firm`` holds those that were not guessed, and are never overruled."""

    roles: list[str]
    firm: set[int]
    chosen: set[int]  # of the firm ones, those that the user named
    notes: list[str] = field(default_factory=list)

    def columns(self, *roles: str) -> list[int]:
        return [j for j, role in enumerate(self.roles) if role in roles]

    def column(self, role: str) -> int | None:
        return self.roles.index(role) if role in self.roles else None


def plan_roles(table: Table, chosen: Mapping[int, str], like: Bags | None = None) -> Plan:
    for role in SINGLE_ROLES:
        if len(named := [table.names[j] for j in chosen if chosen[j] == role]) > 1:
            raise InputError(f"Only one column can be {ROLES[role]}, not {listing(named)}.")
    roles = dict(chosen)
    notes: list[str] = []
    if like is not None:
        _add(roles, roles_like(table, like, chosen, notes))
    firm = set(roles) | table.verbatim
    _add(roles, table.roles)
    if table.has_header or table.is_declared:
        _add_by_name(table, roles, notes)
    _add_by_structure(table, roles, notes, may_guess_label=like is None)
    bag = table.column(next(j for j, role in roles.items() if role == "bag"))
    for j in range(len(table.names)) if table.has_header or table.is_declared else ():
        is_free = (
            "site" not in roles.values()
            and j not in firm
            and roles.get(j, "display") in ("display", "categorical")
        )
        if is_free and suggested_role(table.names[j]) == "site":
            column = table.column(j)
            if structure.is_discrete(column) and structure.is_constant_within(column, bag):
                roles[j] = "site"
                notes.append(f"Column {table.names[j]!r} was taken as the site of each bag.")
    id_like = _numeric_ids(table, bag)
    for j in range(len(table.names)):
        if j not in roles:
            roles[j] = _role_by_content(table, j, bag, roles, id_like, notes)
    return Plan([roles[j] for j in range(len(table.names))], firm, set(chosen), notes)


def is_plain_name(name: str) -> bool:
    """Whether a header gives no hint that its column is anything but a feature."""
    is_hint = suggested_role(name) not in (None, "label-like")
    return not (is_hint or _ID_NAME.fullmatch(name) or _INDEX_NAME.fullmatch(name))


def _add(roles: dict[int, str], more: Mapping[int, str]) -> None:
    taken = set(roles.values()).intersection(SINGLE_ROLES)
    for j, role in more.items():
        if j not in roles:
            roles[j] = "display" if role in taken else role
            taken.update({role}.intersection(SINGLE_ROLES))


def _add_by_name(table: Table, roles: dict[int, str], notes: list[str]) -> None:
    keys: dict[str, int] = {}
    for j in sorted(table.cells) if table.is_declared else range(len(table.names)):
        if j not in roles:
            keys.setdefault(name_key(table.names[j]), j)

    def named(kind: str, role: str) -> list[int]:
        found = [keys[name] for name in NAMES[kind] if name in keys]
        return [] if role in roles.values() else [j for j in found if j not in roles]

    for role in ("bag", "label", "instance_label"):
        roles.update(dict.fromkeys(named(role, role)[:1], role))
    for j in named("bag-like", "bag"):
        column = table.column(j)
        is_picture = names_pictures(column) and len(column.values) == table.n_rows
        if structure.is_discrete(column) and not is_picture:
            roles[j] = "bag"
            notes.append(f"Column {table.names[j]!r} was taken as the bag.")
            break
    bag = next((table.column(j) for j, role in roles.items() if role == "bag"), None)
    for j in named("instance", "instance"):
        if structure.is_discrete(table.column(j)):
            roles[j] = "instance"
            break
    for j in named("label-like", "label") if bag else ():
        is_two = structure.n_classes(table.column(j)) <= 2 and structure.is_discrete(
            table.column(j)
        )
        is_plain_y = table.names[j].lower() == "y" and "x" not in keys and is_two
        if bag and (is_plain_y or structure.fits_as_label(table.column(j), bag)):
            roles[j] = "label"
            notes.append(f"Column {table.names[j]!r} was taken as the bag's label.")
            break
    for j in named("group", "group") if bag else ():
        if bag and structure.is_constant_within(table.column(j), bag):
            roles[j] = "group"
            notes.append(f"Column {table.names[j]!r} was taken as the group of each bag.")
            break
    for j, role in list(roles.items()):
        is_guess = role == "instance_label" and j in keys.values()
        if is_guess and key_flags(table.column(j)) is None:
            roles[j] = "display"
            notes.append(
                f"Column {table.names[j]!r} does not give every instance one of two labels, so it "
                "is kept for display only."
            )


def _add_by_structure(
    table: Table, roles: dict[int, str], notes: list[str], may_guess_label: bool
) -> None:
    free = [j for j in range(len(table.names)) if j not in roles]
    if table.has_header:
        free = [j for j in free if not (j == 0 and _INDEX_NAME.fullmatch(table.names[j]))]
    at = {role: j for j, role in roles.items()}
    wants_label = may_guess_label and not {"label", "instance_label"} & set(at)
    found: dict[int, str] = {}
    if "bag" not in at and "label" in at:
        found = _bag_for_label(table, free, at["label"])
    elif "bag" not in at:
        found = structure.find_bag_and_label(table, free)
        if "instance_label" in at:
            found = _bag_for_label(table, free, None)
    elif wants_label and len(free) > 1 and not table.is_declared:
        texts = [j for j in free if j in table.cells and not _is_split(table, j)]
        texts = [j for j in texts if suggested_role(table.names[j]) != "site"]
        ends = [j for j in (free[0], free[-1]) if not _is_split(table, j)]
        ends = [j for j in ends if suggested_role(table.names[j]) != "site"]
        label = structure.find_label(table, at["bag"], ends + texts * table.has_header)
        found = {} if label is None else {label: "label"}
    _add(roles, found)
    if "bag" not in roles.values():
        raise InputError(
            f"No column says which bag a row belongs to; the columns are {listing(table.names)}. "
            "Head that column 'bag', or name it (bag=, --bag)."
        )
    if not table.has_header and not table.is_declared:
        rest = [j for j in free if j not in roles]
        found |= structure.find_instance_columns(table, roles, rest)
        _add(roles, found)
    if found:
        said = "; ".join(f"{table.names[j]!r} as {ROLES[found[j]]}" for j in sorted(found))
        notes.append(f"Going by their values, these columns were taken: {said}.")


def _bag_for_label(table: Table, free: list[int], label: int | None) -> dict[int, str]:
    """The first column of ids that has several rows a value, and one label a value."""
    ids = [j for j in free if _ID_NAME.fullmatch(table.names[j])]
    ordered = [j for j in ids + free[:3] + free[-1:] if structure.is_discrete(table.column(j))]
    ordered = [j for j in ordered if len(table.column(j).values) < table.n_rows or j in ids]
    ordered.sort(key=lambda j: len(table.column(j).values) == table.n_rows)
    for j in ordered:
        if label is None or structure.fits_as_label(table.column(label), table.column(j)):
            return {j: "bag"}
    return {j: "bag" for j in ordered[:1] if j in ids or (j < 2 and not table.has_header)}


def _numeric_ids(table: Table, bag: Column) -> dict[int, str]:
    """Columns of numbers that count the rows or repeat the bag's id, and which of the two."""
    if table.is_declared or table.n_rows < _ENOUGH_ROWS:
        return {}
    top = to_dense(table.matrix[:_ENOUGH_ROWS])

    def suspects(fits: Array) -> dict[int, Array]:
        columns = np.searchsorted(table.place_in_matrix, np.flatnonzero(fits.all(axis=0)))
        return {int(j): table.column(int(j)).numbers() for j in columns}

    counting = suspects(np.diff(top, axis=0) == 1)
    found = {j: "counts the rows" for j in counting if structure.counts_rows(counting[j])}
    if len(bag.values) >= _ENOUGH_BAGS and is_number(bag.values[0]):
        ids = bag.numbers()
        copies = suspects(top == ids[:_ENOUGH_ROWS, None])
        found |= {j: "is a copy of the bag's id" for j in copies if (copies[j] == ids).all()}
    return found


def _is_split(table: Table, j: int) -> bool:
    values = table.column(j).values
    if len(values) <= len(SIDES) and all(value.lower() in SIDES for value in values):
        return True
    is_flag = name_key(table.names[j]) in ("istest", "istrain")
    return is_flag and key_flags(table.column(j)) is not None


def _varies_as_keys(column: Column, bag: Column, label: Column) -> bool:
    is_of_bag = structure.is_constant_within(column, bag)
    return not is_of_bag and structure.marks_keys(column, bag, label)


def _role_by_content(
    table: Table,
    j: int,
    bag: Column,
    roles: dict[int, str],
    id_like: dict[int, str],
    notes: list[str],
) -> str:
    name = table.names[j]
    if table.is_declared and j not in table.cells:
        return "numeric"

    def first_free(role: str) -> str:
        return "display" if role in roles.values() else role

    def as_id(why: str) -> str:
        role = "display"
        if structure.is_unique_within(table.column(j), bag):
            role = first_free("instance")
        notes.append(f"Column {name!r} {why}, so it is not a feature: it is {ROLES[role]}.")
        return role

    suggested = suggested_role(name) if table.has_header else None
    if table.has_header and _INDEX_NAME.fullmatch(name) and (j == 0 or name[0] in "Uu"):
        column = table.column(j)
        if structure.is_discrete(column) and (name[0] in "cUu" or len(column.values) > 2):
            notes.append(f"Column {name!r} is a row index, so it was left out.")
            return "ignore"
    if suggested in ("label", "instance_label") and structure.is_discrete(table.column(j)):
        label = next((table.column(k) for k, role in roles.items() if role == "label"), None)
        role = "display"
        if label and table.column(j).is_numeric and _varies_as_keys(table.column(j), bag, label):
            role = first_free("instance_label")
        notes.append(f"Column {name!r} is named like a label, so it is {ROLES[role]}.")
        return role
    if j in id_like:
        return as_id(id_like[j])
    is_id_name = _ID_NAME.fullmatch(name) or suggested in ("bag", "instance")
    if table.has_header and is_id_name and structure.is_discrete(table.column(j)):
        return as_id("is named like an id")
    if table.is_blank(j):
        notes.append(f"Column {name!r} has no values, so it was left out.")
        return "ignore"
    if j in table.categorical:
        return "categorical"
    if j not in table.cells:
        return "numeric"
    column = table.cells[j]
    if suggested == "display":
        return "display"
    if _is_split(table, j):
        return first_free("split")
    if column.is_numeric:
        return "numeric"
    known = [value for value in column.values[:1000] if not is_missing(value)]
    counts = np.bincount(column.codes)
    numeric = [n for v, n in zip(column.values[:1000], counts, strict=False) if resembles_number(v)]
    in_all = sum(n for v, n in zip(column.values[:1000], counts, strict=False) if not is_missing(v))
    if 2 * sum(numeric) >= in_all and (suggested != "text" or all(map(is_number, known))):
        return "numeric"  # the odd cell is then reported, by its line
    if names_pictures(column):
        return first_free("picture")
    words = np.mean([max(len(value.split()), len(value.encode()) // 12) for value in known])
    is_varied = len(column.values) > min(_ENOUGH_ROWS, table.n_rows / 2)
    has_spaces = any(" " in value or not value.isascii() for value in known)
    if suggested == "text" or (words >= 4 and is_varied and has_spaces):
        if first_free("text") == "display":
            notes.append(f"Column {name!r} is a second column of text, kept for display only.")
        return first_free("text")
    if all(_DATE.fullmatch(value) for value in known):
        notes.append(f"Column {name!r} holds dates, so it is kept for display only.")
        return "display"
    n_values = len(column.values)
    if n_values >= _ENOUGH_ROWS and n_values > table.n_rows / 2:
        return as_id("has another value in most rows")
    if n_values == len(bag.values) >= _ENOUGH_BAGS and structure.is_constant_within(column, bag):
        return as_id("has another value in each bag")
    return "categorical"
