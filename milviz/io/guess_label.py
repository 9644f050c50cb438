"""Which column is the bag, and which the label. Where several could be, the user is asked."""

import re

import numpy as np

from milviz._utils.arrays import to_dense
from milviz._utils.errors import listing
from milviz.io import structure
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.pictures import names_pictures
from milviz.io.plan import Plan
from milviz.io.roles import INDEX_NAME, NAMES, ROLES
from milviz.io.table import Column, Table
from milviz.io.values import SIDES, key_flags

ID_NAME = re.compile(r"(?i:(.*[\s_.\-])?(id|idx|uid|uuid)|id[\s_.\-].*)|.*[a-z](Id|ID)")
_LABEL_WORD = re.compile("label|class|target|diagnos|outcome|truth")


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
        return len(table.column(j).values) < table.n_rows or table.n_rows < ENOUGH_BAGS or follows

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
        is_unnamed = table.has_header and j not in ids
        if is_unnamed and 3 * len(bag.values) > 2 * table.n_rows > 2 * ENOUGH_BAGS:
            continue
        if label is None or (
            structure.fits_as_label(table.column(label), bag)
            and structure.agreement(table.column(label), bag)
            >= 0.9 * (is_unnamed and bag.is_numeric)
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
    at, of_bags = plan.column("label"), _of_bags(plan, bag)
    by_values = []
    if at is None and not by_name + hinted:
        may_guess = plan.column("instance_label") is None and not follows
        by_values = _by_values(plan, bag, of_bags if may_guess else None)
    elif at in plan.chosen and table.keys[at] not in NAMES["label"] and not follows:
        by_values = _by_values(plan, bag, of_bags)
    if at is None and (candidates := by_name or hinted or by_values):
        at = _the_one(plan, candidates, bag)
        plan.give(at, "label", "" if at in by_name else "was taken as the bag's label")
    if at is not None and not follows:
        _check_classes(plan, at, bag, [*by_name, *hinted, *of_bags])
    by_name += [j for j in of_bags if _LABEL_WORD.search(table.keys[j])]
    for j in by_name + hinted + by_values + of_bags:
        column = table.column(j)
        if (
            j in plan.roles
            or j in table.beside
            or (j in by_name and not structure.is_discrete(column))
        ):
            continue
        if (
            at is not None
            and _varies_as_flags(column, bag)
            and structure.marks_keys(column, bag, table.column(at))
        ):
            plan.put_aside(j, "marks the key instances", "instance_label")
        elif j in by_name + hinted + by_values:
            plan.put_aside(j, "could be another label")
        elif structure.n_classes(column) == 2 and len(bag.values) >= ENOUGH_BAGS and not follows:
            said = "has one of two values in each bag, as a label does, yet it is a feature"
            plan.give(j, plan.kind(j), f"{said} (display=, --display)")
    spare = [j for j in plan.free() if table.beside.get(j) == ""]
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


def _unclaimed(plan: Plan) -> list[int]:
    """The columns without a role whose names do not rule out that they are labels."""
    table = plan.table
    others = {*NAMES["site"], *NAMES["display"]} - {"cohort", "domain"}
    free = [j for j in plan.free() if table.keys[j] not in others and not table.beside.get(j)]
    return [j for j in free if not (table.has_header and INDEX_NAME.fullmatch(table.names[j]))]


def _by_values(plan: Plan, bag: Column, of_bags: list[int] | None) -> list[int]:
    """The columns whose values could be labels; with ``of_bags``, also among the features."""
    table, free, is_open = plan.table, _unclaimed(plan), plan.column("label") is None
    beside = [j for j in free if j in table.beside]
    found = [j for j in beside if structure.fits_as_label(table.column(j), bag)]
    if len(beside) == 1 and structure.is_constant_within(table.column(beside[0]), bag):
        found = [j for j in beside if len(table.column(j).values) < max(3, len(bag.values))]
    free = [j for j in free if j not in table.beside]
    if of_bags is not None and not table.is_declared and len(free) > 1:
        usual = [free[0], free[-1], *(j for j in free if j in table.cells and table.has_header)]
        likeliest = structure.find_label(table, plan.columns("bag")[0], usual)
        found += [] if likeliest is None else [likeliest]
        found += [j for j in of_bags if j not in found] if found or not is_open else []
    few = [j for j in found if structure.n_classes(table.column(j)) <= max(2, len(bag.values) // 3)]
    return few or found * is_open


def _of_bags(plan: Plan, bag: Column) -> list[int]:
    """The named features with one of a few values in each bag, if bags have several rows."""
    table = plan.table
    if not table.has_header or table.open_ended or table.n_rows < 1.5 * len(bag.values):
        return []
    rows = np.arange(min(table.n_rows, 200))
    top = to_dense(table.matrix[rows])
    is_even = (top == top[structure.first_rows(bag.codes)[bag.codes[rows]]]).all(axis=0)
    free = [j for j in _unclaimed(plan) if j not in table.beside]
    likely = [j for j in free if j in table.cells or is_even[table.place_in_matrix[j]]]
    return [
        j
        for j in likely[:100]
        if structure.is_constant_within(table.column(j), bag)
        and structure.fits_as_label(table.column(j), bag)
    ]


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


def _check_classes(plan: Plan, j: int, bag: Column, others: list[int]) -> None:
    """A label with another value in most bags, or with many fractions, is a measurement."""
    column = plan.table.column(j)
    count, is_whole = structure.n_classes(column), structure.is_discrete(column)
    if not column.is_numeric or count <= max(3, min(len(bag.values) / 2, 100 if is_whole else 10)):
        return
    said = f"holds {count:,} different numbers, like a continuous measurement"
    if j not in plan.firm and not is_whole:
        said = f"Column {plan.table.names[j]!r} {said}. Cut it into classes, or name the label."
        raise plan.question(said, "label", [*(k for k in others if k != j), j])
    plan.give(j, "label", f"{said}. milviz does no regression: each number is a class")
