"""A role for every column: the user's choice, the training file's, the layout's, or a guess."""

import re

import numpy as np

from milviz._utils.arrays import Array, to_dense
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.io import structure
from milviz.io.following import roles_like
from milviz.io.guess_label import ID_NAME, find_bag, find_label, is_split, named
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.numbers import is_missing, is_number, resembles_number
from milviz.io.pictures import names_pictures
from milviz.io.plan import Plan
from milviz.io.roles import FEATURE_ROLES, INDEX_NAME, ROLES, SINGLE_ROLES, name_key, suggested_role
from milviz.io.table import Column, Table
from milviz.io.values import key_flags

_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d.*)?")
_PLACE = (
    r"(coords?|coordinate|pos|position|loc|location|tile|patch|pixel|px|centroid|cent(?:er|re))"
)
_X_NAME = re.compile(rf"x|{_PLACE}x|x{_PLACE}")
_ENOUGH_ROWS = 20  # for a column's being all different, or counting up, to mean something


def give_roles(plan: Plan, like: Bags | None, notes: list[str]) -> None:
    table = plan.table
    plan.roles.update(plan.chosen)
    for role in SINGLE_ROLES:
        if len(names := [table.names[j] for j in plan.columns(role)]) > 1:
            raise InputError(f"Only one column can be {ROLES[role]}, not {listing(names)}.")
    if like is not None:
        plan.add(roles_like(table, like, plan.chosen, notes))
    plan.firm = set(plan.roles) | table.verbatim
    plan.add(table.roles)
    bag = table.column(find_bag(plan, follows=like is not None))
    _find_named(plan, bag)
    find_label(plan, bag, follows=like is not None)
    sites = [j for j in named(plan, "site") if structure.is_discrete(table.column(j))]
    for j in (j for j in sites if structure.is_constant_within(table.column(j), bag)):
        if plan.column("site") is None:
            plan.give(j, "site", "was taken as the site of each bag")
        elif j not in table.beside:
            plan.put_aside(j, "could be the site too")
    if not table.has_header and not table.is_declared:
        for j, role in structure.find_instance_columns(table, plan.roles, plan.free()).items():
            plan.give(j, role, f"was taken as {ROLES[role]}, going by its values")
    counters = _counters(table, bag)
    for j in plan.free():
        if table.is_declared and not (j in table.cells or j in table.beside or j in counters):
            plan.roles[j] = "numeric"
        elif _give_by_name(plan, j, bag):
            continue
        elif j in counters:
            _put_id_aside(plan, j, bag, counters[j])
        else:
            _give_by_content(plan, j, bag)
    for j in (j for j in sites if plan.roles[j] in FEATURE_ROLES):
        plan.give(j, plan.roles[j], "differs within bags, so it is a feature and not their site")
    _find_position(plan)


def is_plain_name(name: str) -> bool:
    """Whether a header gives no hint that its column is anything but a feature."""
    is_hint = suggested_role(name) is not None and name.lower() != "y"
    return not (is_hint or ID_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name))


def position_columns(names: list[str]) -> list[int]:
    """Where x and y are among more than two features, if they have such names."""
    keys = {name_key(name): j for j, name in enumerate(names if len(names) > 2 else ())}
    for key in filter(_X_NAME.fullmatch, keys):
        y, z = (axis + key[1:] if key[0] == "x" else key[:-1] + axis for axis in "yz")
        if y in keys and z not in keys:
            return [keys[key], keys[y]]
    return []


def _find_named(plan: Plan, bag: Column) -> None:
    table = plan.table
    for j in named(plan, "instance"):
        if structure.is_discrete(table.column(j)) and plan.column("instance") is None:
            plan.give(j, "instance")
    for j in named(plan, "group"):
        if structure.is_constant_within(table.column(j), bag) and plan.column("group") is None:
            plan.give(j, "group", "was taken as the group of each bag")
    for j in named(plan, "instance_label"):
        if key_flags(table.column(j)) is None:
            plan.give(
                j, "display", "does not give every instance one of two labels: it is only shown"
            )
        elif plan.column("instance_label") is None:
            plan.give(j, "instance_label")
    splits = [j for j in plan.free() if is_split(table, j)]
    if splits and plan.column("split") is None:
        first = table.column(splits[0])
        others = [j for j in splits if not structure.are_alike(table.column(j), first)]
        if others and splits[0] in table.beside:
            raise plan.question("Several columns part training from test.", "split", splits)
        said = (
            f"gives the split, and not {listing(table.names[j] for j in others)} (split=, --split)"
        )
        plan.give(splits[0], "split", said if others else "")
    plan.add(dict.fromkeys(splits, "display"))


def _find_position(plan: Plan) -> None:
    """Pixels are whole numbers. Other columns called just x and y may be measurements."""
    features = plan.columns("numeric", "categorical", "text")
    names = [plan.table.names[j] for j in features] if plan.table.has_header else []
    pair = [features[k] for k in position_columns(names)]
    if (
        not pair
        or plan.columns("position")
        or any(j in plan.firm or plan.roles[j] != "numeric" for j in pair)
    ):
        return
    is_named = len(plan.table.names[pair[0]]) > 1
    for j in pair:
        if is_named or all(structure.is_discrete(plan.table.column(k)) for k in pair):
            plan.put_aside(j, "places an instance in its bag", "position")
        else:
            plan.give(
                j, "numeric", "is a feature, unless it is a coordinate (position=, --position)"
            )


def _counters(table: Table, bag: Column) -> dict[int, str]:
    """Columns of numbers that count the rows or repeat the bag's id, and which of the two."""
    if table.open_ended or table.n_rows < _ENOUGH_ROWS:
        return {}
    top = to_dense(table.matrix[:_ENOUGH_ROWS])

    def suspects(fits: Array) -> dict[int, Array]:
        columns = np.searchsorted(table.place_in_matrix, np.flatnonzero(fits.all(axis=0)))
        return {int(j): table.column(int(j)).numbers() for j in columns}

    counting = suspects(np.diff(top, axis=0) == 1)
    found = {j: "counts the rows" for j in counting if structure.counts_rows(counting[j])}
    if len(bag.values) >= ENOUGH_BAGS and is_number(bag.values[0]):
        ids = bag.numbers()
        copies = suspects(top == ids[:_ENOUGH_ROWS, None])
        found |= {j: "is a copy of the bag's id" for j in copies if (copies[j] == ids).all()}
    return found


def _put_id_aside(plan: Plan, j: int, bag: Column, why: str) -> None:
    is_unique = structure.is_unique_within(plan.table.column(j), bag)
    plan.put_aside(j, why, "instance" if is_unique else "display")


def _give_by_name(plan: Plan, j: int, bag: Column) -> bool:
    table, name = plan.table, plan.table.names[j]
    suggested = suggested_role(name) if table.has_header or j in table.beside else None
    is_index = table.has_header and INDEX_NAME.fullmatch(name) and (j == 0 or name[0] in "Uu")
    is_id = table.has_header and (ID_NAME.fullmatch(name) or suggested in ("bag", "instance"))
    if table.beside.get(j):
        plan.put_aside(j, table.beside[j])
    elif j in table.beside:
        plan.give(j, "text" if suggested == "text" else "display")
    elif not ((is_index or is_id) and structure.is_discrete(table.column(j))):
        return False
    elif is_id:
        _put_id_aside(plan, j, bag, "is named like an id")
    elif name[0] in "cUu" or len(table.column(j).values) > 2:
        plan.put_aside(j, "is a row index", "ignore")
    return j in plan.roles


def _give_by_content(plan: Plan, j: int, bag: Column) -> None:
    table = plan.table
    suggested = suggested_role(table.names[j]) if table.has_header and j in table.cells else None
    if table.is_blank(j):
        return plan.give(j, "ignore", "has no values, so it was left out")
    if suggested == "display":
        return plan.give(j, "display")
    if j in table.categorical or plan.kind(j) == "numeric":
        return plan.give(j, plan.kind(j))
    column = table.cells[j]
    counts = dict(zip(column.values[:1000], np.bincount(column.codes), strict=False))
    known = [value for value in counts if not is_missing(value)]
    n_numbers = sum(counts[value] for value in known if resembles_number(value))
    is_mostly_numbers = 2 * n_numbers >= sum(counts[value] for value in known)
    if is_mostly_numbers and (suggested != "text" or all(map(is_number, known))):
        return plan.give(j, "numeric")  # the odd cell is then reported, by its line
    if names_pictures(column):
        return plan.give(j, "picture")
    n_values = len(column.values)
    words = np.mean([max(len(value.split()), len(value.encode()) // 12) for value in known])
    is_varied = n_values > min(_ENOUGH_ROWS, table.n_rows / 2)
    has_spaces = any(" " in value or not value.isascii() for value in known)
    if suggested == "text" or (words >= 4 and is_varied and has_spaces):
        is_second = plan.column("text") is not None
        return plan.give(j, "text", "is a second column of text: it is only shown" * is_second)
    if all(_DATE.fullmatch(value) for value in known):
        return plan.give(j, "display", "holds dates, so it is only shown")
    if n_values >= _ENOUGH_ROWS and n_values > table.n_rows / 2:
        return _put_id_aside(plan, j, bag, "has another value in most rows")
    if n_values == len(bag.values) >= ENOUGH_BAGS and structure.is_constant_within(column, bag):
        return _put_id_aside(plan, j, bag, "has another value in each bag")
    return plan.give(j, "categorical")
