"""The rules for the bag and its label: a name, or else the one column that fits, or a question."""

import re

import numpy as np

from milviz._utils.errors import listing
from milviz.io.column import Column
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.pictures import names_pictures
from milviz.io.plan import Plan
from milviz.io.roles import (
    FOLD_NAME,
    INDEX_NAME,
    NAMES,
    ROLES,
    may_name_id,
    name_words,
    names_covariate,
    names_id,
    suggested_role,
)
from milviz.io.structure import agreement, fits_as_label, is_in_runs, marks_keys, usual_orders
from milviz.io.values import holds_dates, key_flags, label_values, side_values, spelling_key

_LABEL_WORDS = {"label", "class", "target", "diagnosis", "outcome", "truth", "status"}
_VAGUE = ("group", "case", "cohort", "domain")  # ids or sites to some, and classes to others


def find_bag(plan: Plan) -> None:
    table = plan.table
    if plan.column("bag") is not None:
        return None
    if named := plan.named("bag"):
        return plan.give(named[0], "bag")
    if not (table.has_header or table.is_declared or plan.column("label") is not None):
        return _by_position(plan)
    named = [j for j in plan.named("bag-like") if _has_bags(plan, j)]
    found = _by_name(plan, named) if named else _by_values(plan)
    if len(found) > 1:
        raise plan.question("Several columns could say which bag a row belongs to.", "bag", found)
    if not found:
        return _by_position(plan)
    how = "the bag" if named else "the bag's id, going by its values"
    return plan.give(found[0], "bag", f"was taken as {how}")


def _has_bags(plan: Plan, j: int) -> bool:
    """With an id for each row it is a table without bags, unless it is tiny or a test file."""
    column = plan.table.column(j)
    is_excused = plan.table.n_rows < ENOUGH_BAGS or plan.like is not None
    has_rows = column.rows_a_value > 1 or (is_excused and not names_pictures(column))
    return column.is_discrete and has_rows


def _by_name(plan: Plan, named: list[int]) -> list[int]:
    """The likeliest name, and its rivals: named columns that cut across its bags, and any column
    that parts a patient's rows further."""
    table, (first, *others) = plan.table, named
    bag = table.column(first)
    others = [j for j in others if table.keys[j] not in _VAGUE]
    rivals = [j for j in others if not table.column(j).is_constant_within(bag)]
    if table.keys[first] not in NAMES["group"] and len(bag.values) >= ENOUGH_BAGS:
        return [first, *rivals]
    finer = [j for j in _repeating(plan) if len(table.column(j).values) > len(bag.values)]
    return [*(j for j in finer if bag.is_constant_within(table.column(j))), first, *rivals]


def _repeating(plan: Plan) -> list[int]:
    """The columns that part the rows as ids of bags do, and whose names say nothing else."""
    table, free, found = plan.table, plan.undeclared(), []
    for j in free:
        is_near = j in table.cells or j in free[:20] + free[-5:] or names_id(table.names[j])
        if is_near and _is_unclaimed(plan, j) and (column := table.column(j)).is_discrete:
            repeats = column.rows_a_value >= 1.5 or (column.rows_a_value > 1 and is_in_runs(column))
            if repeats and not (holds_dates(column, as_numbers=True) or side_values(column, "")):
                found.append(j)
    return found


def _is_unclaimed(plan: Plan, j: int) -> bool:
    table = plan.table
    is_index = table.has_header and INDEX_NAME.fullmatch(table.names[j])
    is_named = suggested_role(table.names[j]) and table.keys[j] not in (*_VAGUE, "key")
    return not (is_index or is_named or FOLD_NAME.fullmatch(table.keys[j]) or table.beside.get(j))


def _by_values(plan: Plan) -> list[int]:
    """The finest column that has one label a value, and its rivals: other ids, and columns that
    cut across its bags. Without labels, an id or a first column whose rows lie together."""
    table, repeating = plan.table, _repeating(plan)
    named = (plan.columns("label") or plan.named("label"))[:1]
    labels = [table.column(j) for j in named or plan.named("label-like") + repeating]
    repeating = [j for j in repeating if not names_covariate(table.names[j])]

    def has_labels(j: int) -> bool:  # a whole-number feature has one label a value now and then
        bag = table.column(j)
        least = 1 if bag.is_numeric and not names_id(table.names[j]) else 0
        fitting = (c for c in labels if c is not bag and fits_as_label(c, bag))
        return any(agreement(label, bag) >= least for label in fitting)

    def is_id(j: int) -> bool:
        column = table.column(j)
        is_many = len(column.values) >= ENOUGH_BAGS
        return may_name_id(table.names[j]) or (is_many and not column.is_numeric)

    if not (found := list(filter(has_labels, repeating))):
        ids = [j for j in plan.undeclared() if names_id(table.names[j]) and _is_unclaimed(plan, j)]
        first = [j for j in repeating[:1] if j == 0 and is_in_runs(table.column(j))]
        return [j for j in ids if _has_bags(plan, j)] or first
    finest, *others = sorted(found, key=lambda j: (-len(table.column(j).values), not is_id(j)))
    bag = table.column(finest)
    crossing = [j for j in others if not table.column(j).is_constant_within(bag)]
    coarser = [j for j in others if is_id(j) and len(table.column(j).values) < len(bag.values)]
    return list(dict.fromkeys([finest, *coarser, *crossing]))


def _by_position(plan: Plan) -> None:
    """Without a header, or with too few rows to tell, in an order that published files have."""
    table, free = plan.table, plan.undeclared()
    is_bare = not table.has_header or (table.n_rows < ENOUGH_BAGS and not plan.named("label"))
    if not (orders := usual_orders(table, free) if is_bare and not table.is_declared else []):
        likely = [j for j in free[:200] if table.column(j).is_discrete]
        said = f"No column says which bag a row belongs to; the columns are {listing(table.names)}."
        raise plan.question(f"{said} Head that column 'bag', or name it.", "bag", likely)
    for role in ("bag", "label"):
        if len(found := _distinct(plan, [order[role] for order in orders if role in order])) > 1:
            raise plan.question(f"Several columns could be {ROLES[role]}.", role, found)
    for role, j in orders[0].items():
        plan.give(j, role, f"was taken as {ROLES[role]}, going by its values")


def _distinct(plan: Plan, columns: list[int]) -> list[int]:
    """Of columns that part the rows alike, only the first."""
    firsts: dict[bytes, int] = {}
    for j in columns:
        firsts.setdefault(plan.table.column(j).codes.tobytes(), j)
    return list(firsts.values())


def find_label(plan: Plan) -> None:
    """Give one column the role, if none has it, and put aside the others that could have it."""
    table, bag = plan.table, plan.bag
    for j in plan.named("label") + plan.named("label-like"):  # arrays call both kinds `labels`
        if j in table.beside and _varies_as_flags(table.column(j), bag):
            plan.give(j, "instance_label")
    plain = plan.named("label")
    hinted = [j for j in plan.named("label-like") if _bears_out_its_name(plan, j)]
    unnamed = _classes(plan)
    worded = [j for j in unnamed if _LABEL_WORDS & {*name_words(table.names[j])}]
    if (at := plan.column("label")) is None:
        at = _choose(plan, plain, hinted, worded, unnamed)
    if at is not None and plan.like is not None and not _may_be_known(plan, at):
        plan.give(at, "display")
    elif at is not None and plan.like is None:
        _check_classes(plan, at, [*plain, *hinted, *unnamed])
    others = plain + hinted + worded
    if at in plan.chosen and table.has_header and table.keys[at] not in NAMES["label"]:  # of many
        others += [j for j in unnamed if not names_covariate(table.names[j])]
    for j in (j for j in dict.fromkeys(others) if j not in plan.roles and j not in table.beside):
        is_keys = _varies_as_flags(table.column(j), bag) and j not in plan.of_bags
        is_keys = is_keys and at is not None and marks_keys(table.column(j), bag, table.column(at))
        why = "marks the key instances" if is_keys else "could be another label"
        plan.put_aside(j, why, "instance_label" if is_keys else "display")
    spare = [j for j in plan.free() if table.beside.get(j) == ""]
    if at is None and len(spare) == 1 and _varies_as_flags(table.column(spare[0]), bag):
        plan.give(spare[0], "instance_label")


def _choose(
    plan: Plan, plain: list[int], hinted: list[int], worded: list[int], unnamed: list[int]
) -> int | None:
    """`label` beats `class`, which beats `diagnosis`, which beats any other name."""
    table = plan.table
    if plan.like is not None:
        worded, unnamed = ([j for j in c if _may_be_known(plan, j)] for c in (worded, unnamed))
    elif plan.column("instance_label") is not None:
        unnamed = [j for j in unnamed if j in table.beside or _has_class_without_keys(plan, j)]
    measured = [j for j in plan.of_bags if _is_unclaimed(plan, j) and j not in plan.roles]
    rivals = [j for j in unnamed + measured if not names_covariate(table.names[j])]
    rivals = [j for j in rivals if j in unnamed or not table.column(j).is_discrete]
    if plain:
        is_label = "label" in table.keys[plain[0]]
        found = [j for j in plain if not is_label or table.keys[j] == table.keys[plain[0]]]
        if plain[0] not in plan.of_bags:  # perhaps the instances' own
            found = plain[:1] + [j for j in plain + hinted + rivals if j in plan.of_bags]
    elif hinted and table.keys[hinted[0]] != "status":  # of the disease, or of the patient?
        found = hinted
    else:
        found = hinted + worded + rivals if hinted + worded else unnamed and unnamed + rivals
    if not (found := _distinct(plan, found)):
        return None
    at, others = found[0], [j for j in found[1:] if table.column(j).n_classes > 1]
    if others:
        raise plan.question("Several columns could be the bag's label.", "label", [at, *others])
    is_odd = names_covariate(table.names[at]) or table.keys[at] in _VAGUE
    is_odd = is_odd or not (at in table.beside or _are_few(plan, at))
    if is_odd and at not in plain + hinted + worded and plan.like is None:
        said = f"No column is named as the label, and only {table.names[at]!r} could be it."
        raise plan.question(f"{said} Name the label, or give it another role.", "label", [at])
    said = "was taken as the bag's label"
    if passed := [table.names[j] for j in unnamed if j != at]:
        said += f", and not {listing(passed)} (label=, --label)"
    plan.give(at, "label", "" if at in plain else said)
    return at


def _classes(plan: Plan) -> list[int]:
    """The columns under other names that give each bag one of a few values."""
    table, bag = plan.table, plan.bag
    free = [j for j in plan.undeclared() if _is_unclaimed(plan, j) and not names_id(table.names[j])]
    beside = [j for j in free if j in table.beside]
    ends = [j for j in free[:1] + free[-1:] if len(free) > 1 and bag.rows_a_value < 1.5]
    found = [j for j in free if j in ends or j in plan.of_bags]
    found = [j for j in found if table.has_header or j in (*beside, free[0], free[-1])]
    fitting = [j for j in found if fits_as_label(table.column(j), bag)]
    if len(beside) == 1:  # arrays of one class, or of one bag a class
        fitting += [j for j in found if j in beside and table.column(j).n_classes <= 2]
    return list(dict.fromkeys([j for j in fitting if _are_few(plan, j)] or fitting))


def _are_few(plan: Plan, j: int) -> bool:
    return plan.table.column(j).n_classes <= max(3, len(plan.bag.values) // 3)


def _has_class_without_keys(plan: Plan, j: int) -> bool:
    is_key = key_flags(plan.table.column(plan.columns("instance_label")[0]), plan.bag.codes)
    return is_key is None or not np.bincount(plan.table.column(j).codes, is_key).all()


def _varies_as_flags(column: Column, bag: Column) -> bool:
    return len(column.values) == 2 and not column.is_constant_within(bag)


def _bears_out_its_name(plan: Plan, j: int) -> bool:
    """`y` may be a coordinate, and `response` a measurement of each instance."""
    table, column = plan.table, plan.table.column(j)
    is_two = column.n_classes <= 2 and column.is_discrete
    if table.keys[j] == "y" and "x" not in table.keys and is_two:
        return True
    may_be_any = j in table.beside or (not column.is_discrete and plan.bag.rows_a_value >= 2)
    return fits_as_label(column, plan.bag) or (may_be_any and column.is_constant_within(plan.bag))


def _may_be_known(plan: Plan, j: int) -> bool:
    """New bags need no labels. Names of files or folders, or a guess, must name a known class."""
    name, like = plan.table.names[j], plan.like
    is_of_path = j in plan.table.beside and re.fullmatch(r"file|folder( \d+)?", name)
    is_said = j in plan.chosen or (not is_of_path and (j in plan.firm or suggested_role(name)))
    if is_said or like is None or like.labels is None:
        return True
    known = {spelling_key(str(label)) for label in like.labels.tolist()}
    return any(spelling_key(str(y)) in known for y in label_values(plan.table.column(j), []))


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
