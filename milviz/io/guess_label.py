"""Which column is the bag, and which the label. Where several could be, the user is asked."""

import re

import numpy as np

from milviz._utils.arrays import to_dense
from milviz._utils.errors import listing
from milviz.io import structure
from milviz.io.pictures import names_pictures
from milviz.io.plan import Plan
from milviz.io.roles import INDEX_NAME, NAMES, ROLES, suggested_role
from milviz.io.table import Column, Table
from milviz.io.values import SIDES, key_flags

ID_NAME = re.compile(r"(?i:(.*[\s_.\-])?(id|idx|uid|uuid)|id[\s_.\-].*)|.*[a-z](Id|ID)")
_ENOUGH_BAGS = 8


def named(plan: Plan, kind: str) -> list[int]:
    """The columns without a role that bear a name of this kind, the likeliest name first."""
    table, names = plan.table, NAMES[kind]
    columns = sorted(table.cells) if table.is_declared else plan.free() * table.has_header
    found = [j for j in columns if j not in plan.roles and table.keys[j] in names]
    return sorted(found, key=lambda j: names.index(table.keys[j]))


def is_split(table: Table, j: int) -> bool:
    if table.keys[j] in ("istest", "istrain"):
        return key_flags(table.column(j)) is not None or _names_sides(table, j)
    return j in table.cells and _names_sides(table, j)


def _names_sides(table: Table, j: int) -> bool:
    words = {value.lower() for value in table.column(j).values[: 3 * len(SIDES)]}
    return bool(words := words - ({""} if j in table.beside else set())) and words <= SIDES.keys()


def find_bag(plan: Plan, follows: bool) -> int:
    """By its name, or else by its values. ``follows`` says that these are test bags."""
    table = plan.table
    plan.add(dict.fromkeys(named(plan, "bag")[:1] * (plan.column("bag") is None), "bag"))
    if (j := plan.column("bag")) is not None:
        return j

    def has_bags(j: int) -> bool:  # with an id for each row, it is a table without bags
        return len(table.column(j).values) < table.n_rows or table.n_rows < _ENOUGH_BAGS or follows

    for j in named(plan, "bag-like"):
        is_picture = names_pictures(table.column(j)) and len(table.column(j).values) == table.n_rows
        if structure.is_discrete(table.column(j)) and has_bags(j) and not is_picture:
            plan.give(j, "bag", "was taken as the bag")
            return j
    labels = plan.columns("label") or named(plan, "label")[:1]
    keys = plan.columns("instance_label") + named(plan, "instance_label")
    free = [j for j in plan.free() if j not in labels + keys + named(plan, "instance")[:1]]
    free = [j for j in free if j or not (table.has_header and INDEX_NAME.fullmatch(table.names[0]))]
    if labels or keys:
        found = _bag_for_label(table, free, labels[0] if labels else None)
    else:
        found = structure.find_bag_and_label(table, free)
    bag = next((j for j, role in found.items() if role == "bag"), None)
    if bag is None or (table.has_header and not has_bags(bag)):
        likely = [j for j in free[:200] if structure.is_discrete(table.column(j))]
        said = f"No column says which bag a row belongs to; the columns are {listing(table.names)}."
        raise plan.question(f"{said} Head that column 'bag', or name it.", "bag", likely)
    for j, role in sorted(found.items()):
        if role != "label" or not table.has_header or follows:  # else it may have rivals
            plan.give(j, role, f"was taken as {ROLES[role]}, going by its values")
    return bag


def _bag_for_label(table: Table, free: list[int], label: int | None) -> dict[int, str]:
    """The first column of ids that has several rows a value, and one label a value."""
    ids = [j for j in free if ID_NAME.fullmatch(table.names[j])]
    ordered = [j for j in ids + free[:3] + free[-1:] if structure.is_discrete(table.column(j))]
    ordered = [j for j in ordered if len(table.column(j).values) < table.n_rows or j in ids]
    ordered.sort(key=lambda j: len(table.column(j).values) == table.n_rows)
    for j in ordered:
        bag = table.column(j)
        # A whole-number feature also has values that recur, but few, or with both labels.
        is_unnamed = table.has_header and j not in ids and bag.is_numeric
        if is_unnamed and 3 * len(bag.values) > 2 * table.n_rows:
            continue
        if label is None or (
            structure.fits_as_label(table.column(label), bag)
            and structure.agreement(table.column(label), bag) >= 0.9 * is_unnamed
        ):
            return {j: "bag"}
    return {j: "bag" for j in ordered[:1] if j in ids or (j < 2 and not table.has_header)}


def find_label(plan: Plan, bag: Column, follows: bool) -> None:
    """Give one column the role, if none has it, and put aside the others that could have it."""
    table = plan.table
    for j in named(plan, "label") + named(plan, "label-like"):  # arrays call both kinds `labels`
        if j in table.beside and _varies_as_flags(table.column(j), bag):
            plan.give(j, "instance_label")
    by_name = named(plan, "label")
    hinted = [j for j in named(plan, "label-like") if _fits_by_hint(table, j, bag)]
    at = plan.column("label")
    is_open = at is None and not by_name + hinted
    may_guess = plan.column("instance_label") is None and not follows
    is_unnamed = at in plan.chosen and suggested_role(table.names[at]) != "label"
    by_values = _by_values(plan, bag, may_guess) if is_open or (is_unnamed and not follows) else []
    if at is None and (candidates := by_name or hinted or by_values):
        at = _the_one(plan, candidates, bag)
        is_sure = at in by_name or (table.keys[at] == "y" and at in table.beside)
        plan.give(at, "label", "" if is_sure else "was taken as the bag's label")
        _check_classes(plan, at, bag, follows)
    elif at is not None:
        _check_classes(plan, at, bag, follows)
    for j in by_name + hinted + by_values:
        column = table.column(j)
        if (
            j in plan.roles
            or j in table.beside
            or not (j in hinted or structure.is_discrete(column))
        ):
            continue
        is_of_bag = structure.is_constant_within(column, bag)
        if at is not None and not is_of_bag and structure.marks_keys(column, bag, table.column(at)):
            plan.put_aside(j, "marks the key instances", "instance_label")
        else:
            plan.put_aside(
                j, "could be another label" if j in by_values else "is named like a label"
            )
    spare = [j for j in plan.free() if j in table.beside and not table.beside[j]]
    if at is None and len(spare) == 1 and _varies_as_flags(table.column(spare[0]), bag):
        plan.give(spare[0], "instance_label")


def _varies_as_flags(column: Column, bag: Column) -> bool:
    return len(column.values) == 2 and not structure.is_constant_within(column, bag)


def _fits_by_hint(table: Table, j: int, bag: Column) -> bool:
    column = table.column(j)
    is_two = structure.n_classes(column) <= 2 and structure.is_discrete(column)
    if table.keys[j] == "y" and j not in table.beside and "x" not in table.keys and is_two:
        return True
    is_of_bag = structure.is_constant_within(column, bag)
    is_measured = not structure.is_discrete(column) and 2 * len(bag.values) <= table.n_rows
    return structure.fits_as_label(column, bag) or (
        is_of_bag and (j in table.beside or is_measured)
    )


def _by_values(plan: Plan, bag: Column, among_features: bool) -> list[int]:
    """The columns whose values could be labels. Those with few classes, if there are any."""
    table, free = plan.table, plan.free()
    free = [
        j
        for j in free
        if table.keys[j] not in NAMES["site"] or table.keys[j] in ("cohort", "domain")
    ]
    beside = [j for j in free if table.beside.get(j) == ""]
    found = [j for j in beside if structure.fits_as_label(table.column(j), bag)]
    if len(beside) == 1 and structure.is_constant_within(table.column(beside[0]), bag):
        found = [j for j in beside if len(table.column(j).values) < max(3, len(bag.values))]
    free = [
        j
        for j in free
        if (j not in table.beside and not INDEX_NAME.fullmatch(table.names[j]))
        or not table.has_header
    ]
    if (
        (among_features or plan.column("label") in plan.chosen)
        and not table.is_declared
        and len(free) > 1
    ):
        usual = [free[0], free[-1], *(j for j in free if j in table.cells and table.has_header)]
        likeliest = structure.find_label(table, plan.columns("bag")[0], usual)
        found += [] if likeliest is None else [likeliest]
        if table.has_header and (found or plan.column("label") is not None):
            found += [
                j
                for j in _of_bags(table, free, bag)
                if structure.fits_as_label(table.column(j), bag)
            ]
    found = list(dict.fromkeys(found))
    few = [j for j in found if structure.n_classes(table.column(j)) <= max(2, len(bag.values) // 3)]
    return few or (found if plan.column("label") is None else [])


def _of_bags(table: Table, columns: list[int], bag: Column) -> list[int]:
    """The columns with one value in each bag, if bags have several rows."""
    if table.n_rows < 1.5 * len(bag.values):
        return []
    rows = np.arange(min(table.n_rows, 200))
    top = to_dense(table.matrix[rows])
    is_even = (top == top[structure.first_rows(bag.codes)[bag.codes[rows]]]).all(axis=0)
    likely = [j for j in columns if j in table.cells or is_even[table.place_in_matrix[j]]]
    return [j for j in likely if structure.is_constant_within(table.column(j), bag)]


def _the_one(plan: Plan, candidates: list[int], bag: Column) -> int:
    table, first = plan.table, candidates[0]
    others = [
        j for j in candidates[1:] if not structure.are_alike(table.column(j), table.column(first))
    ]
    others = [j for j in others if structure.fits_as_label(table.column(j), bag)]
    if "label" in table.keys[first]:  # that word beats `class` and `target`
        others = [j for j in others if table.keys[j] == table.keys[first]]
    if others:
        raise plan.question("Several columns could be the bag's label.", "label", [first, *others])
    return first


def _check_classes(plan: Plan, j: int, bag: Column, follows: bool) -> None:
    """A label with another value in most bags is a measurement."""
    column = plan.table.column(j)
    n_classes = structure.n_classes(column)
    if follows or not column.is_numeric or n_classes <= max(3, min(len(bag.values) / 2, 100)):
        return
    said = f"holds {n_classes:,} different numbers: a continuous measurement, and not classes"
    if j not in plan.firm and not structure.is_discrete(column):
        others = [k for k in named(plan, "label") + named(plan, "label-like") if k != j]
        said = f"Column {plan.table.names[j]!r} {said}. Cut it, or name the label."
        raise plan.question(said, "label", [*others, *_by_values(plan, bag, True), j])
    plan.give(j, "label", f"{said.replace(': a', ': perhaps a')}. Each number was made a class")
