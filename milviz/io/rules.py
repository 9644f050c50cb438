"""Which column is what: the table of rules in docs/formats.md.

Declared roles and names decide. Values decide only where they leave one reading, and otherwise the
user is asked.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.io.bag_and_label import find_bag, find_label, is_other_label, is_spare_flag, marks_keys
from milviz.io.following import roles_like
from milviz.io.groups import ask_about_numbers, find_group, is_group, is_id_of_bags
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.outcomes import ask_about_outcome, find_fractional_outcome, note_other_outcomes
from milviz.io.pictures import names_pictures
from milviz.io.plan import Field, Plan
from milviz.io.roles import (
    FOLD_NAME,
    ROLES,
    SINGLE_ROLES,
    is_plain_name,
    may_name_id,
    names_date,
    names_id,
    position_columns,
)
from milviz.io.structure import ENOUGH_ROWS, copies_of, counting_columns, counts_rows
from milviz.io.values import (
    SIDES,
    holds_dates,
    holds_numbers,
    holds_prose,
    key_flags,
    side_values,
    spelling_key,
)


class Rule(NamedTuple):
    """A role, the columns that get it, and what their note says.

    A role that one column has goes to the first that fits. An id names the instances if it can.
    """

    role: str
    fits: Callable[[Field], bool]
    why: str = ""

    def __call__(self, plan: Plan) -> None:
        for f in filter(self.fits, plan.fields()):
            if self.role in SINGLE_ROLES and plan.column(self.role) is not None:
                return
            if self.role == "id":
                plan.put_aside(f.j, self.why, "instance" if f.is_unique else "display")
            elif self.why and self.role not in ("site", "group"):
                plan.put_aside(f.j, self.why, self.role)
            else:
                plan.give(f.j, self.role, self.why)


def give_roles(plan: Plan, given: Mapping[str, Any], like: Bags | None) -> None:
    """``given`` is the user's role → column or columns. The first rule that fits a column holds."""
    _take_declared(plan, given, like)
    for rule in (
        find_bag,
        Rule("instance", lambda f: f.hint == "instance" and f.column.is_discrete),
        Rule("instance_label", _holds_keys),
        Rule("display", _lacks_keys, "is named as the instances' labels, but cannot be them"),
        _find_split,
        Rule("picture", lambda f: f.is_spelt and not f.is_beside and names_pictures(f.column)),
        Rule("ignore", _is_row_index, "is a row index"),
        Rule("display", _is_fold, "parts the bags into folds"),
        Rule("display", _is_date, "holds dates"),
        Rule("display", lambda f: f.hint == "display" and f.is_spelt),
        find_label,
        Rule("instance_label", lambda f: is_spare_flag(f) or marks_keys(f), "marks the keys"),
        Rule("display", is_other_label, "could be another label"),
        find_fractional_outcome,
        Rule("site", _is_site, "was taken as the site of each bag"),
        Rule("display", _is_site, "could be the site too"),
        Rule("group", is_group, "was taken as the group of each bag"),
        find_group,
        Rule("id", _is_named_id, "is named like an id"),
        _find_counters,
        Rule("id", is_id_of_bags, "has another value in each bag or group"),
        ask_about_outcome,
        ask_about_numbers,
        Rule("ignore", lambda f: not f.is_beside and plan.table.is_blank(f.j), "has no values"),
        Rule("text", _is_text),
        Rule("display", _is_text, "is a second column of text"),
        Rule("id", _is_new_in_most_rows, "has another value in most rows"),
        _find_position,
        note_other_outcomes,
        _find_features,
    ):
        rule(plan)


def _take_declared(plan: Plan, given: Mapping[str, Any], like: Bags | None) -> None:
    """The user's roles, then the training file's, then those of the file itself."""
    table, plan.like = plan.table, like
    if {"classes", "outcome"} <= given.keys():
        raise InputError("The label holds either classes or an outcome: give one of the two.")
    for named, columns in given.items():
        is_many = hasattr(columns, "__iter__") and not isinstance(columns, str)
        for j in map(table.position, columns if is_many else [columns]):
            role = plan.plain(j, named)
            if plan.chosen.setdefault(j, role) != role:
                said = f"Column {table.names[j]!r} is given as {plan.chosen[j]} and {role}."
                raise InputError(said)
            plan.roles[j] = role
    for role in SINGLE_ROLES:
        if len(names := [table.names[j] for j in plan.columns(role)]) > 1:
            raise InputError(f"Only one column can be {ROLES[role]}, not {listing(names)}.")
    if like is not None:
        plan.add(roles_like(table, like, plan.chosen, plan.remarks))
    plan.firm = set(plan.roles) | table.verbatim
    plan.add(table.roles)


def _holds_keys(f: Field) -> bool:
    """Arrays call both kinds of label `labels`."""
    if f.hint in ("label", "label-like"):
        return f.is_beside and f.varies_as_flags
    is_named = f.hint == "instance_label" and (f.key != "key" or f.column.is_numeric)
    return is_named and key_flags(f.column) is not None


def _lacks_keys(f: Field) -> bool:
    return f.hint == "instance_label" and f.key != "key"  # which may be an id, or a key in music


def _find_split(plan: Plan) -> None:
    """A column named as the split with an odd word among its sides is that, and is then refused."""
    parts = {}
    for f in (f for f in plan.fields() if f.hint == "split" or f.is_spelt):
        is_named = f.hint == "split" or f.key in ("set", "subset", "partition")
        if sides := side_values(f.column, f.name if is_named else ""):
            parts[f.j] = (np.array(sides) == "test")[f.column.codes].tobytes()
        elif is_named and SIDES.keys() & map(spelling_key, f.column.values[:20]):
            parts[f.j] = b""
    if parts and plan.column("split") is None:
        first = min(parts, key=lambda j: not parts[j])
        others = [j for j in parts if parts[j] != parts[first]]
        if others and first in plan.table.beside:
            raise plan.question(
                "Several columns part training from test.", "split", [first, *others]
            )
        said = f"gives the split, and not {listing(plan.table.names[j] for j in others)}"
        plan.give(first, "split", f"{said} (split=, --split)" if others else "")
    plan.add(dict.fromkeys(parts, "display"))


def _is_row_index(f: Field) -> bool:
    is_unnamed = f.name[0] in "cUu"  # else `row` or `index` may be a flag
    is_index = f.is_index and not f.is_beside and f.column.is_discrete
    return is_index and (is_unnamed or f.column.n_classes > 2)


def _is_fold(f: Field) -> bool:
    return bool(FOLD_NAME.fullmatch(f.key)) and f.is_of_bag


def _is_date(f: Field) -> bool:
    """A number is taken for a date only under such a name, or where each bag has one."""
    as_numbers = names_date(f.name) or (f.is_of_bag and is_plain_name(f.name))
    is_open = not f.hint and (as_numbers or f.is_spelt)
    return is_open and holds_dates(f.column, as_numbers=as_numbers)


def _is_site(f: Field) -> bool:
    return f.hint == "site" and f.is_even and f.column.is_discrete


def _is_named_id(f: Field) -> bool:
    """``cell_no`` is one, and ``copy_number`` is not: the values tell."""
    if f.is_beside or not (may_name_id(f.name) and f.column.is_discrete):
        return False
    return names_id(f.name) or (f.has_many_rows and f.is_unique) or is_id_of_bags(f)


def _find_counters(plan: Plan) -> None:
    """Also among declared features, since files of one matrix leave them there."""
    table, bag = plan.table, plan.bag
    places = dict.fromkeys(counting_columns(table.matrix, bag.codes), "counts the rows")
    places |= dict.fromkeys(copies_of(bag, table.matrix), "is a copy of the bag's id")
    found = {plan.column_at(k): why for k, why in places.items() if not table.open_ended}
    for f in (f for f in plan.fields() if f.is_spelt and not f.is_beside and f.has_many_rows):
        if f.column.is_numeric and counts_rows(f.column.numbers(), bag.codes):
            found[f.j] = "counts the rows"
    for j in (j for j in found if j not in plan.roles):
        plan.put_aside(j, found[j], "instance" if Field(plan, j).is_unique else "display")


def _is_text(f: Field) -> bool:
    if f.hint == "text":
        return f.is_beside or (f.is_spelt and not f.column.is_numeric)
    return _is_words(f) and holds_prose(f.column)


def _is_words(f: Field) -> bool:
    """A few words among numbers are slips, which are then reported by their line."""
    return f.is_spelt and not f.is_beside and not holds_numbers(f.column)


def _is_new_in_most_rows(f: Field) -> bool:
    return _is_words(f) and len(f.column.values) >= ENOUGH_ROWS and f.column.rows_a_value < 2


def _find_position(plan: Plan) -> None:
    """Pixels are whole numbers. Other columns called just x and y may be measurements."""
    table, columns = plan.table, plan.free() + plan.columns("numeric", "categorical", "text")
    pair = [columns[k] for k in position_columns([table.keys[j] for j in columns])]
    if plan.columns("position") or any(j in plan.firm or plan.kind(j) != "numeric" for j in pair):
        return
    is_whole = all(table.column(j).is_discrete for j in pair)
    for j in pair:
        if j in table.beside or is_whole or len(table.keys[pair[0]]) > 3:
            plan.put_aside(j, "places an instance in its bag", "position")
        else:
            said = "is a feature, unless it is a coordinate (position=, --position)"
            plan.give(j, "numeric", said)


def _find_features(plan: Plan) -> None:
    """All that is left, except what lies beside the features."""
    for f in plan.fields():
        role, why = plan.kind(f.j), ""
        if f.is_beside:
            plan.put_aside(f.j, plan.table.beside[f.j])
            continue
        if role == "categorical" and not (_is_words(f) or f.column.is_coded):
            role = "numeric"
        if f.hint == "site":
            why = "differs within bags, so it is a feature and not their site"
        elif f.is_of_bag and f.column.n_classes == 2 and len(plan.bag.values) >= ENOUGH_BAGS:
            why = "has one of two values in each bag, as a label does, yet it is a feature"
        plan.give(f.j, role, f"{why} (display=, --display)" if why and plan.like is None else "")
    plan.add(dict.fromkeys(plan.free(), "numeric"))
