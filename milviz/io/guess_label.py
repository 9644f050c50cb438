"""Which column is the bag, and which the label. Where several could be, the user is asked."""

import re

from milviz._utils.arrays import to_dense
from milviz._utils.errors import listing
from milviz.io import structure
from milviz.io.column import Column
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.pictures import names_pictures
from milviz.io.plan import Plan
from milviz.io.roles import ID_NAME, INDEX_NAME, NAMES, ROLES
from milviz.io.structure import agreement, fits_as_label
from milviz.io.table import Table

_LABEL_WORD = re.compile("label|class|target|diagnos|outcome|truth")
_COVARIATE = re.compile(r"sex|gender|age|batch|(cv|k)?fold\d*")  # seldom what is to be predicted


def find_bag(plan: Plan, follows: bool) -> None:
    """By its name, or else by its values. ``follows`` says that these are test bags."""
    table = plan.table
    if plan.column("bag") is not None:
        return None
    if by_name := plan.named("bag"):
        return plan.give(by_name[0], "bag")

    def has_bags(j: int) -> bool:  # with an id for each row, it is a table without bags
        return table.column(j).rows_a_value > 1 or table.n_rows < ENOUGH_BAGS or follows

    for j in plan.named("bag-like"):
        is_picture = names_pictures(table.column(j)) and table.column(j).rows_a_value == 1
        if table.column(j).is_discrete and has_bags(j) and not is_picture:
            return plan.give(j, "bag", "was taken as the bag")
    labels = plan.columns("label") or plan.named("label")[:1]
    keys = plan.columns("instance_label") + plan.named("instance_label")
    taken = labels + keys + plan.named("instance")[:1]
    taken += [0] if table.has_header and INDEX_NAME.fullmatch(table.names[0]) else []
    free = [j for j in plan.free() if j not in taken]
    if labels or keys:
        found = _bag_for_label(table, free, table.column(labels[0]) if labels else None)
    else:
        found = structure.find_bag_and_label(table, free)
    if not any(found[j] == "bag" and (has_bags(j) or not table.has_header) for j in found):
        likely = [j for j in free[:200] if table.column(j).is_discrete]
        said = f"No column says which bag a row belongs to; the columns are {listing(table.names)}."
        raise plan.question(f"{said} Head that column 'bag', or name it.", "bag", likely)
    for j, role in sorted(found.items()):
        if role != "label" or not table.has_header or follows:  # else it may be another
            plan.give(j, role, f"was taken as {ROLES[role]}, going by its values")
    return None


def _bag_for_label(table: Table, free: list[int], label: Column | None) -> dict[int, str]:
    """The first column of ids that has several rows a value, and one label a value."""
    ids = [j for j in free if ID_NAME.fullmatch(table.names[j])]
    ordered = [j for j in ids + free[:3] + free[-1:] if table.column(j).is_discrete]
    ordered = [j for j in ordered if table.column(j).rows_a_value > 1 or j in ids]
    ordered.sort(key=lambda j: table.column(j).rows_a_value == 1)
    for j in ordered:
        # A whole-number feature also has values that recur, but scattered, or with both labels.
        bag, is_unnamed = table.column(j), table.has_header and j not in ids
        is_chance = bag.rows_a_value < 1.5 and not structure.is_in_runs(bag)
        if is_unnamed and is_chance and table.n_rows > ENOUGH_BAGS:
            continue
        least = 0.9 if is_unnamed and bag.is_numeric else 0
        if label is None or (fits_as_label(label, bag) and agreement(label, bag) >= least):
            return {j: "bag"}
    return {j: "bag" for j in ordered[:1] if j in ids or (j < 2 and not table.has_header)}


def find_label(plan: Plan, follows: bool) -> None:
    """Give one column the role, if none has it, and put aside the others that could have it."""
    table, bag = plan.table, plan.bag
    for j in plan.named("label") + plan.named("label-like"):  # arrays call both kinds `labels`
        if j in table.beside and _varies_as_flags(table.column(j), bag):
            plan.give(j, "instance_label")
    by_name = plan.named("label")
    hinted = [j for j in plan.named("label-like") if _fits_by_hint(table, j, bag)]
    at, of_bags = plan.column("label"), _of_bags(plan)
    is_open = at is None and not by_name + hinted and plan.column("instance_label") is None
    is_one_of_many = at in plan.chosen and table.keys[at] not in NAMES["label"]
    among_features = (is_open or is_one_of_many) and not follows
    possible = _by_values(plan, of_bags * table.has_header if among_features else None)
    if at is None and (candidates := by_name or hinted or possible):
        if table.keys[candidates[0]] == "status":  # of the disease, or of the patient?
            candidates = list(dict.fromkeys(candidates + possible))
        at = _the_one(plan, candidates, follows)
        said = "was taken as the bag's label"
        if others := [table.names[j] for j in possible if j != at]:
            said += f", and not {listing(others)} (label=, --label)"
        plan.give(at, "label", "" if at in by_name else said)
    if at is not None and not follows:
        _check_classes(plan, at, [*by_name, *hinted, *of_bags])
    by_name += [j for j in of_bags if _LABEL_WORD.search(table.keys[j])]
    others_too = [j for j in by_name if table.column(j).is_discrete] + hinted + possible
    for j in dict.fromkeys(others_too + of_bags):
        column = table.column(j)
        if j in plan.roles or j in table.beside:
            continue
        is_mark = at is not None and _varies_as_flags(column, bag)
        if is_mark and structure.marks_keys(column, bag, table.column(at or 0)):
            plan.put_aside(j, "marks the key instances", "instance_label")
        elif j in others_too:
            plan.put_aside(j, "could be another label")
        elif column.n_classes == 2 and len(bag.values) >= ENOUGH_BAGS and not follows:
            said = "has one of two values in each bag, as a label does, yet it is a feature"
            plan.give(j, plan.kind(j), f"{said} (display=, --display)")
    spare = [j for j in plan.free() if table.beside.get(j) == ""]
    if at is None and len(spare) == 1 and _varies_as_flags(table.column(spare[0]), bag):
        plan.give(spare[0], "instance_label")


def _varies_as_flags(column: Column, bag: Column) -> bool:
    return len(column.values) == 2 and not column.is_constant_within(bag)


def _fits_by_hint(table: Table, j: int, bag: Column) -> bool:
    column = table.column(j)
    is_two = column.n_classes <= 2 and column.is_discrete
    if table.keys[j] == "y" and j not in table.beside and "x" not in table.keys and is_two:
        return True
    may_be_any = j in table.beside or (not column.is_discrete and bag.rows_a_value >= 2)
    return fits_as_label(column, bag) or (may_be_any and column.is_constant_within(bag))


def _unclaimed(plan: Plan) -> list[int]:
    """The columns without a role whose names do not rule out that they are labels."""
    table = plan.table
    others = {*NAMES["site"], *NAMES["display"]} - {"cohort", "domain"}
    free = [j for j in plan.free() if table.keys[j] not in others and not table.beside.get(j)]
    return [j for j in free if not (table.has_header and INDEX_NAME.fullmatch(table.names[j]))]


def _by_values(plan: Plan, of_bags: list[int] | None) -> list[int]:
    """The columns whose values could be labels; with ``of_bags``, also among the features."""
    table, bag, free, is_open = plan.table, plan.bag, _unclaimed(plan), not plan.columns("label")
    beside = [j for j in free if j in table.beside]
    found = [j for j in beside if fits_as_label(table.column(j), bag)]
    if len(beside) == 1 and table.column(beside[0]).is_constant_within(bag):
        found = [j for j in beside if len(table.column(j).values) < max(3, len(bag.values))]
    free = [j for j in free if j not in table.beside]
    if of_bags is not None and not table.is_declared and len(free) > 1:
        usual = [free[0], free[-1], *(j for j in free if j in table.cells and table.has_header)]
        usual = [j for j in usual if fits_as_label(table.column(j), bag)]
        usual.sort(
            key=lambda j: (agreement(table.column(j), bag) < 1, table.column(j).n_classes > 2)
        )
        found = list(
            dict.fromkeys(found + usual[:1] + of_bags * bool(found + usual or not is_open))
        )
    few = [j for j in found if table.column(j).n_classes <= max(2, len(bag.values) // 3)]
    return few or found * is_open


def _of_bags(plan: Plan) -> list[int]:
    """The features with one of a few values in each bag, if bags have several rows."""
    table, bag = plan.table, plan.bag
    if table.open_ended or bag.rows_a_value < 1.5:
        return []
    top = to_dense(table.matrix[:200])
    is_even = (top == top[bag.first_rows[bag.codes[:200]]]).all(axis=0)
    free = [j for j in _unclaimed(plan) if j not in table.beside]
    likely = [j for j in free if j in table.cells or is_even[table.place_in_matrix[j]]]
    even = [j for j in likely[:100] if table.column(j).is_constant_within(bag)]
    return [j for j in even if fits_as_label(table.column(j), bag)]


def _the_one(plan: Plan, candidates: list[int], follows: bool) -> int:
    table, (first, *others) = plan.table, candidates
    others = [j for j in others if (table.column(j).codes != table.column(first).codes).any()]
    others = [j for j in others if fits_as_label(table.column(j), plan.bag)]
    if "label" in table.keys[first]:  # that word beats `class` and `target`
        others = [j for j in others if table.keys[j] == table.keys[first]]
    if others:
        raise plan.question("Several columns could be the bag's label.", "label", [first, *others])
    if _COVARIATE.fullmatch(table.keys[first]) and not follows:
        said = f"No column is named as the label, and only {table.names[first]!r} could be it."
        raise plan.question(f"{said} Name the label, or give it another role.", "label", [first])
    return first


def _check_classes(plan: Plan, j: int, others: list[int]) -> None:
    """A label with another value in most bags, or with many fractions, is a measurement."""
    column = plan.table.column(j)
    most = max(3, min(len(plan.bag.values) / 2, 100 if column.is_discrete else 10))
    if not column.is_numeric or column.n_classes <= most:
        return
    said = f"holds {column.n_classes:,} different numbers, like a continuous measurement"
    if j not in plan.firm and not column.is_discrete:
        said = f"Column {plan.table.names[j]!r} {said}. Cut it into classes, or name the label."
        raise plan.question(said, "label", [*(k for k in others if k != j), j])
    plan.give(j, "label", f"{said}. milviz does no regression: each number is a class")
