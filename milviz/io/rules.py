"""Which column is what: the table of rules in docs/formats.md, in its order.

Declared roles and names decide. Values decide only where they leave one reading, and otherwise the
user is asked.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.io.bag_and_label import find_bag, find_label
from milviz.io.following import roles_like
from milviz.io.groups import find_group, find_ids_of_bags
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.numbers import is_missing, is_number, resembles_number
from milviz.io.pictures import names_pictures
from milviz.io.plan import Plan
from milviz.io.roles import (
    FEATURE_ROLES,
    FOLD_NAME,
    INDEX_NAME,
    NAMES,
    ROLES,
    SINGLE_ROLES,
    is_plain_name,
    may_name_id,
    names_date,
    names_id,
    position_columns,
    suggested_role,
)
from milviz.io.structure import ENOUGH_ROWS, copies_of, counting_columns, counts_rows
from milviz.io.values import SIDES, holds_dates, key_flags, side_values, spelling_key

_SIDE_NAMES = ("set", "subset", "partition")  # the split only if they hold a side


def give_roles(plan: Plan, given: Mapping[str, Any], like: Bags | None) -> None:
    """``given`` is the user's role → column or columns. The first rule that fits a column holds."""
    _take_declared(plan, given, like)
    for rule in (
        find_bag,
        _find_instance,
        _find_instance_label,
        _find_split,
        _find_pictures,
        _find_dates,
        find_label,
        _find_site,
        find_group,
        _find_ids,
        find_ids_of_bags,
        _find_features,
        _find_position,
    ):
        rule(plan)


def _take_declared(plan: Plan, given: Mapping[str, Any], like: Bags | None) -> None:
    """The user's roles, then the training file's, then those of the file itself."""
    table, plan.like = plan.table, like
    for role, columns in given.items():
        is_many = hasattr(columns, "__iter__") and not isinstance(columns, str)
        for j in map(table.position, columns if is_many else [columns]):
            if plan.chosen.setdefault(j, role) != role:
                said = f"Column {table.names[j]!r} is given as {plan.chosen[j]} and {role}."
                raise InputError(said)
            plan.roles[j] = role
        if role in SINGLE_ROLES and len(names := [table.names[j] for j in plan.columns(role)]) > 1:
            raise InputError(f"Only one column can be {ROLES[role]}, not {listing(names)}.")
    if like is not None:
        plan.add(roles_like(table, like, plan.chosen, plan.remarks))
    plan.firm = set(plan.roles) | table.verbatim
    plan.add(table.roles)


def _find_instance(plan: Plan) -> None:
    for j in plan.named("instance"):
        if plan.table.column(j).is_discrete and plan.column("instance") is None:
            plan.give(j, "instance")


def _find_instance_label(plan: Plan) -> None:
    for j in plan.named("instance_label"):
        if key_flags(plan.table.column(j)) is not None:
            plan.give(j, "instance_label")
        elif plan.table.keys[j] != "key":  # which may also be an id, or a key in music
            said = "does not give every instance one of two labels: it is only shown"
            plan.give(j, "display", said)


def _find_split(plan: Plan) -> None:
    """A column named `split` with an odd word among its sides is the split, and is then refused."""
    table, parts = plan.table, {}
    for j in plan.free():
        is_named = table.keys[j] in NAMES["split"]
        if is_named or j in table.cells:
            column = table.column(j)
            has_side = not SIDES.keys().isdisjoint(map(spelling_key, column.values[:20]))
            if sides := side_values(column, table.names[j] if is_named else ""):
                parts[j] = (np.array(sides) == "test")[column.codes].tobytes()
            elif has_side and (is_named or table.keys[j] in _SIDE_NAMES):
                parts[j] = b""
    if parts and plan.column("split") is None:
        first = min(parts, key=lambda j: not parts[j])
        others = [j for j in parts if parts[j] != parts[first]]
        if others and first in table.beside:
            said = "Several columns part training from test."
            raise plan.question(said, "split", [first, *others])
        said = f"gives the split, and not {listing(table.names[j] for j in others)}"
        plan.give(first, "split", f"{said} (split=, --split)" if others else "")
    plan.add(dict.fromkeys(parts, "display"))


def _find_pictures(plan: Plan) -> None:
    table = plan.table
    for j in (j for j in plan.free() if j in table.cells and j not in table.beside):
        if names_pictures(table.cells[j]):
            plan.give(j, "picture")


def _find_dates(plan: Plan) -> None:
    """A number is taken for a date only under such a name, or where each bag has one."""
    table = plan.table
    for j in (j for j in plan.undeclared() if not suggested_role(table.names[j])):
        name = table.names[j]
        as_numbers = names_date(name) or (j in plan.of_bags and is_plain_name(name))
        if (as_numbers or j in table.cells) and holds_dates(table.column(j), as_numbers=as_numbers):
            plan.put_aside(j, "holds dates")


def _find_site(plan: Plan) -> None:
    for j in (j for j in plan.named("site") if plan.table.column(j).is_discrete):
        if not plan.table.column(j).is_constant_within(plan.bag):
            if j not in plan.table.beside and not names_id(plan.table.names[j]):
                plan.give(j, plan.kind(j), "differs within bags, so it is a feature and no site")
        elif plan.column("site") is None:
            plan.give(j, "site", "was taken as the site of each bag")
        else:
            plan.put_aside(j, "could be the site too")


def _find_ids(plan: Plan) -> None:
    """Row numbers, folds, and ids that their name or their counting gives away."""
    table, bag = plan.table, plan.bag
    found = {}  # column → why it is an id
    for j in (j for j in plan.undeclared() if j not in table.beside):
        name = table.names[j] if table.has_header else ""
        is_index = INDEX_NAME.fullmatch(name) and (j == 0 or name[0] in "Uu")
        is_fold = FOLD_NAME.fullmatch(table.keys[j]) and j in plan.of_bags
        is_hinted = is_index or is_fold or may_name_id(name) or j in table.cells
        if not (is_hinted and (column := table.column(j)).is_discrete):
            continue
        is_long = table.n_rows >= ENOUGH_ROWS and bag.rows_a_value > 2
        if is_index and (name[0] in "cUu" or column.n_classes > 2):
            plan.put_aside(j, "is a row index", "ignore")
        elif is_fold:
            plan.put_aside(j, "parts the bags into folds")
        elif names_id(name) or (may_name_id(name) and is_long and column.is_unique_within(bag)):
            found[j] = "is named like an id"
        elif is_long and column.is_numeric and counts_rows(column.numbers(), bag.codes):
            found[j] = "counts the rows"
    if not table.open_ended:
        places = dict.fromkeys(counting_columns(table.matrix, bag.codes), "counts the rows")
        places |= dict.fromkeys(copies_of(bag, table.matrix), "is a copy of the bag's id")
        found |= {int(np.searchsorted(table.place_in_matrix, k)): places[k] for k in places}
    for j in (j for j in found if j not in plan.roles):
        is_unique = table.column(j).is_unique_within(bag)
        plan.put_aside(j, found[j], "instance" if is_unique else "display")


def _find_features(plan: Plan) -> None:
    """All that is left, except what lies beside the features or holds nothing to learn from."""
    table = plan.table
    for j in plan.free():
        named = suggested_role(table.names[j]) if j in table.cells and table.keys[j] else None
        if table.beside.get(j):
            plan.put_aside(j, table.beside[j])
        elif j in table.beside or named == "display":
            plan.give(j, "text" if named == "text" else "display")
        elif not table.is_declared and table.is_blank(j):
            plan.give(j, "ignore", "has no values, so it was left out")
        elif plan.kind(j) == "numeric" or table.cells[j].is_coded:
            plan.give(j, plan.kind(j))
        else:
            _give_by_words(plan, j, named == "text")
        is_doubt = j in plan.of_bags and plan.roles[j] in FEATURE_ROLES and plan.like is None
        if is_doubt and table.column(j).n_classes == 2 and len(plan.bag.values) >= ENOUGH_BAGS:
            said = "has one of two values in each bag, as a label does, yet it is a feature"
            plan.give(j, plan.roles[j], f"{said} (display=, --display)")


def _give_by_words(plan: Plan, j: int, is_named_text: bool) -> None:
    column, n_rows = plan.table.cells[j], plan.table.n_rows
    counts = dict(zip(column.values[:1000], np.bincount(column.codes), strict=False))
    known = [value for value in counts if not is_missing(value)]
    n_numbers = sum(counts[value] for value in known if resembles_number(value))
    is_mostly_numbers = 2 * n_numbers >= sum(counts[value] for value in known)
    if is_mostly_numbers and (not is_named_text or all(map(is_number, known))):
        return plan.give(j, "numeric")  # the odd cell is then reported, by its line
    n_values = len(column.values)
    words = np.mean([max(len(value.split()), len(value.encode()) // 12) for value in known])
    has_spaces = any(" " in value or not value.isascii() for value in known)
    if is_named_text or (words >= 4 and has_spaces and n_values > min(ENOUGH_ROWS, n_rows / 2)):
        is_second = plan.column("text") is not None
        return plan.give(j, "text", "is a second column of text: it is only shown" * is_second)
    if n_values >= ENOUGH_ROWS and n_values > n_rows / 2:
        role = "instance" if column.is_unique_within(plan.bag) else "display"
        return plan.put_aside(j, "has another value in most rows", role)
    return plan.give(j, "categorical")


def _find_position(plan: Plan) -> None:
    """Pixels are whole numbers. Other columns called just x and y may be measurements."""
    table = plan.table
    beside = [j for j in plan.columns("display") if j in table.beside]
    columns = plan.columns("numeric", "categorical", "text") + beside
    pair = [columns[k] for k in position_columns([table.keys[j] for j in columns])]
    if plan.columns("position") or any(j in plan.firm or plan.kind(j) != "numeric" for j in pair):
        return
    is_whole = all(table.column(j).is_discrete for j in pair)
    for j in pair:
        if j in beside or is_whole or len(table.keys[pair[0]]) > 3:
            plan.put_aside(j, "places an instance in its bag", "position")
        else:
            said = "is a feature, unless it is a coordinate (position=, --position)"
            plan.give(j, "numeric", said)
