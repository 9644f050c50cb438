"""The rules for the bag and its label: a name, or else the one column that fits, or a question."""

import re

import numpy as np

from milviz._utils.errors import listing
from milviz.io import structure
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.outcomes import holds_fractions
from milviz.io.pictures import names_pictures
from milviz.io.plan import Field, Plan
from milviz.io.roles import (
    FOLD_NAME,
    NAMES,
    ROLES,
    may_name_id,
    name_words,
    names_covariate,
    names_id,
)
from milviz.io.structure import agreement, fits_as_label, is_in_runs
from milviz.io.values import (
    holds_dates,
    holds_numbers,
    key_flags,
    label_values,
    side_values,
    spelling_key,
)

_LABEL_WORDS = {"label", "class", "target", "diagnosis", "outcome", "truth", "status"}
_VAGUE = ("group", "case", "cohort", "domain", "key")  # one thing to some, and another to others
# What speaks for a column as the label, the weightiest first.
_LABEL, _CLASS, _DIAGNOSIS, _WORD, _VALUES, _DOUBTFUL, _MEASURED, _NOTHING = range(8)


def find_bag(plan: Plan) -> None:
    table = plan.table
    if plan.column("bag") is not None:
        return None
    if named := plan.fields("bag"):
        return plan.give(named[0].j, "bag")
    found = []
    if named := list(filter(_has_bags, plan.fields("bag-like"))):
        found = _by_name(plan, *named)
    elif table.has_header or table.is_declared or plan.column("label") is not None:
        found = _by_values(plan)
    if len(found) > 1:
        said = "Several columns could say which bag a row belongs to."
        raise plan.question(said, "bag", [f.j for f in found])
    for site in plan.fields("site") if found and not named else ():
        if site != (bag := found[0]) and not site.column.is_constant_within(bag.column):
            raise plan.question(
                f"The ids in {bag.name!r} recur under several values of {site.name!r}. If those "
                "are other bags, join the two into one column of ids.",
                "bag",
                [bag.j],
            )
    how = "the bag" if named else "the bag's id, going by its values"
    return plan.give(found[0].j, "bag", f"was taken as {how}") if found else _by_position(plan)


def _has_bags(f: Field) -> bool:
    """With an id for each row it is a table without bags, unless it is tiny or a test file."""
    is_excused = f.plan.table.n_rows < ENOUGH_BAGS or f.plan.like is not None
    has_rows = f.column.rows_a_value > 1 or (is_excused and not names_pictures(f.column))
    return f.column.is_discrete and has_rows


def _by_name(plan: Plan, first: Field, *others: Field) -> list[Field]:
    """The likeliest name, and its rivals: named columns that cut across its bags, and any column
    that divides a patient's rows."""
    bag = first.column
    rivals = [f for f in others if f.key not in _VAGUE and not f.column.is_constant_within(bag)]
    is_coarse = first.key in NAMES["group"] or len(bag.values) < ENOUGH_BAGS
    finer = [f for f in _repeating(plan) if f.column.n_classes > bag.n_classes] if is_coarse else []
    return [*(f for f in finer if bag.is_constant_within(f.column)), first, *rivals]


def _is_unclaimed(f: Field) -> bool:
    is_named = (f.hint and f.key not in _VAGUE) or f.is_index or FOLD_NAME.fullmatch(f.key)
    return not (is_named or f.plan.table.beside.get(f.j))


def _repeating(plan: Plan) -> list[Field]:
    """The columns that part the rows as ids of bags do, and whose names say nothing else."""
    free, found = list(filter(_is_unclaimed, plan.fields())), []
    for k, f in enumerate(free):
        if (f.is_spelt or not 20 <= k < len(free) - 5 or names_id(f.name)) and f.column.is_discrete:
            repeats = f.column.rows_a_value >= (1.01 if is_in_runs(f.column) else 1.5)
            if repeats and not (
                holds_dates(f.column, as_numbers=True) or side_values(f.column, "")
            ):
                found.append(f)
    return found


def _by_values(plan: Plan) -> list[Field]:
    """The finest column that has one label a value, and its rivals: other ids, and columns that
    cut across its bags. Without labels, an id or a first column whose rows lie together."""
    repeating = _repeating(plan)
    named = plan.columns("label") or [f.j for f in plan.fields("label")[:1]]
    labels = named or [f.j for f in plan.fields("label-like") + repeating]

    def has_labels(f: Field) -> bool:  # a whole-number feature has one label a value now and then
        least = 1 if f.column.is_numeric and not names_id(f.name) else 0
        others = (plan.table.column(j) for j in labels if j != f.j)
        if named and holds_fractions(outcome := plan.table.column(named[0])):
            return outcome.is_constant_within(f.column)
        return any(fits_as_label(c, f.column) and agreement(c, f.column) >= least for c in others)

    def is_id(f: Field) -> bool:
        return may_name_id(f.name) or (
            f.column.n_classes >= ENOUGH_BAGS and not f.column.is_numeric
        )

    if not (found := [f for f in repeating if not names_covariate(f.name) and has_labels(f)]):
        ids = [f for f in plan.fields() if names_id(f.name) and _is_unclaimed(f) and _has_bags(f)]
        return ids or [f for f in repeating if f.j == 0 and is_in_runs(f.column)]
    finest, *others = sorted(found, key=lambda f: (-f.column.n_classes, not is_id(f)))
    coarser = [f for f in others if is_id(f) and f.column.n_classes < finest.column.n_classes]
    crossing = [f for f in others if not f.column.is_constant_within(finest.column)]
    is_bare = finest.column.is_numeric and not is_id(finest)  # perhaps ages that all differ
    twins = [f for f in others if is_bare and f.column.n_classes == finest.column.n_classes]
    return list(dict.fromkeys([finest, *twins, *coarser, *crossing]))


def _by_position(plan: Plan) -> None:
    """Without a header, or with too few rows to tell, in an order that published files have."""
    table, free = plan.table, sorted(f.j for f in plan.fields())
    is_bare = not table.has_header or (table.n_rows < ENOUGH_BAGS and not plan.fields("label"))
    orders = structure.usual_orders(table, free) if is_bare and not table.is_declared else []
    if not orders:
        likely = [j for j in free[:200] if table.column(j).is_discrete]
        said = f"No column says which bag a row belongs to; the columns are {listing(table.names)}."
        raise plan.question(f"{said} Head that column 'bag', or name it.", "bag", likely)
    for role in ("bag", "label"):
        _ask_if_several(plan, role, [order[role] for order in orders if role in order])
    for role, j in orders[0].items():
        plan.give(j, role, f"was taken as {ROLES[role]}, going by its values")


def _ask_if_several(plan: Plan, role: str, columns: list[int]) -> None:
    """Columns that part the rows alike count as one."""
    firsts = {plan.table.column(j).codes.tobytes(): j for j in reversed(columns)}.values()
    if len(firsts) > 1:
        said = f"Several columns could be {ROLES[role]}."
        raise plan.question(said, role, sorted(firsts, key=columns.index))


def find_label(plan: Plan) -> None:
    """A clear name has only its like for rivals. Otherwise all that could be the label are."""
    ranks = {f: rank for f in plan.fields() if (rank := _rank(f)) < _NOTHING}
    found = sorted(ranks, key=ranks.__getitem__)
    if plan.column("label") is None and found and (rank := ranks[first := found[0]]) < _MEASURED:
        rivals = [f for f in found[1:] if f.is_of_bag and f.column.n_classes > 1]
        if rank <= _DIAGNOSIS and first.is_of_bag:
            rivals = [
                f for f in rivals if (f.key == first.key if rank == _LABEL else ranks[f] == rank)
            ]
        elif rank <= _WORD:
            rivals = [f for f in rivals if not names_covariate(f.name)]
        _ask_if_several(plan, "label", [f.j for f in (first, *rivals)])
        if rank == _DOUBTFUL and plan.like is None:
            said = f"No column is named as the label, and only {first.name!r} could be it."
            raise plan.question(
                f"{said} Name the label, or give it another role.", "label", [first.j]
            )
        said = "was taken as the bag's label"
        if passed := [f.name for f in found[1:] if ranks[f] < _MEASURED]:
            said += f", and not {listing(passed)} (label=, --label)"
        plan.give(first.j, "label", said if rank > _CLASS else "")
    if (j := plan.column("label")) is not None and not _may_be_known(Field(plan, j)):
        plan.give(j, "display")


def _rank(f: Field) -> int:
    plan, bag = f.plan, f.plan.bag
    if f.hint == "label":
        return _LABEL if "label" in f.key else _CLASS
    if f.hint == "label-like":  # `y` may be a coordinate, and `status` the patient's
        is_flag = f.key == "y" and "x" not in plan.table.keys and f.column.n_classes <= 2
        is_measured = bag.rows_a_value >= 2 and f.column.n_classes > 2 and holds_numbers(f.column)
        is_any = (f.is_even and f.is_beside) or (f.is_of_bag and is_measured)
        fits = is_any or (is_flag and f.column.is_discrete) or fits_as_label(f.column, bag)
        return _NOTHING if not fits else _WORD if f.key == "status" else _DIAGNOSIS
    is_placed = plan.table.has_header or f.is_beside or f.is_at_an_end
    is_even = f.is_of_bag or (bag.rows_a_value < 1.5 and f.is_at_an_end)
    # A document or an image has one row, so only having few values can speak for its label.
    is_few = f.is_beside and bag.rows_a_value == 1 and 2 <= f.column.n_classes <= 10
    is_few = is_few and f.column.n_classes <= max(3, len(bag.values) // 3)
    is_id = names_id(f.name) and not is_few
    if is_id or not (is_even and is_placed and _is_unclaimed(f) and _may_be_known(f)):
        return _NOTHING
    if holds_fractions(f.column):
        return _MEASURED if f.is_of_bag and not names_covariate(f.name) else _NOTHING
    is_alone = f.is_beside and f.column.n_classes <= 2 and len(plan.fields()) == 1
    if not (is_alone or is_few or fits_as_label(f.column, bag)) or _all_hold_keys(f):
        return _NOTHING
    if _LABEL_WORDS & {*name_words(f.name)}:
        return _WORD
    if f.column.n_classes > max(3, len(bag.values) // 3):
        return _DOUBTFUL if len([g for g in plan.fields() if g.is_of_bag]) == 1 else _NOTHING
    return _DOUBTFUL if names_covariate(f.name) or f.key in _VAGUE else _VALUES


def _all_hold_keys(f: Field) -> bool:
    """Then the instances' labels give the bags theirs, and this column does not."""
    j = None if f.is_beside else f.plan.column("instance_label")
    is_key = None if j is None else key_flags(f.plan.table.column(j), f.plan.bag.codes)
    return is_key is not None and bool(np.bincount(f.column.codes, is_key).all())


def _may_be_known(f: Field) -> bool:
    """New bags need no labels. Names of files or folders, or a guess, must name a known class."""
    plan, like = f.plan, f.plan.like
    is_of_path = f.is_beside and re.fullmatch(r"file|folder( \d+)?", f.name)
    is_said = f.j in plan.chosen or (not is_of_path and (f.j in plan.firm or f.hint))
    if is_said or like is None or like.labels is None:
        return True
    if like.outcome:  # any number is possible, so only its name can tell
        return False
    known = {spelling_key(str(label)) for label in like.labels.tolist()}
    return any(spelling_key(str(label)) in known for label in label_values(f.column, []))


def is_other_label(f: Field) -> bool:
    """Where the user had to name the label, the columns that were its rivals are labels too."""
    j, table = f.plan.column("label"), f.plan.table
    is_one_of_many = j in f.plan.chosen and table.has_header and table.keys[j] not in NAMES["label"]
    if f.is_beside or j is None or not is_one_of_many:
        return not f.is_beside and _rank(f) <= _WORD
    rank = _rank(f)
    return rank <= _VALUES or (rank == _MEASURED and holds_fractions(table.column(j)))


def marks_keys(f: Field) -> bool:
    """A second column that is named as a label, and has a 1 in the bags of one class."""
    if f.hint != "label" or not f.varies_as_flags or (j := f.plan.column("label")) is None:
        return False
    return structure.marks_keys(f.column, f.plan.bag, f.plan.table.column(j))


def is_spare_flag(f: Field) -> bool:
    """The only array beside unlabelled bags, if it gives each instance one of two values."""
    is_alone = f.is_beside and f.plan.column("label") is None and len(f.plan.fields()) == 1
    return is_alone and f.varies_as_flags
