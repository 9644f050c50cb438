"""Finding the bag and its label from the values alone, where names do not tell."""

import re

import numpy as np

from milviz._utils.arrays import Array
from milviz.io.numbers import is_missing
from milviz.io.table import Column, Table

MOST_CLASSES = 100


def first_rows(codes: Array) -> Array:
    """The first row of each code, for codes numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def is_constant_within(column: Column, bag: Column) -> bool:
    return bool((column.codes == column.codes[first_rows(bag.codes)][bag.codes]).all())


def is_unique_within(column: Column, bag: Column) -> bool:
    pairs = np.sort(bag.codes.astype(np.int64) * len(column.values) + column.codes)
    return bool(np.diff(pairs).all())


def is_discrete(column: Column) -> bool:
    """Whole numbers or words, as ids and labels are, and measurements are not."""
    if column.cells.dtype.kind == "f":
        return bool((np.isnan(column.cells) | (column.cells == np.round(column.cells))).all())
    return not column.is_numeric or all(x != x or x % 1 == 0 for x in column.parsed)  # type: ignore[operator]


def n_classes(column: Column) -> int:
    return sum(not is_missing(value) for value in column.values)


def counts_rows(numbers: Array, bag: Column | None = None) -> bool:
    """Whether the numbers count up by one: through the file, or afresh in each bag."""
    if bag is None:
        return len(numbers) > 1 and bool((np.diff(np.sort(numbers)) == 1).all())
    order = np.lexsort((numbers, bag.codes))
    starts = np.diff(bag.codes[order], prepend=-1) > 0
    ordered = numbers[order]
    return bool(
        ordered[0] in (0, 1)
        and not starts.all()
        and (ordered[starts] == ordered[0]).all()
        and (np.diff(ordered)[~starts[1:]] == 1).all()
    )


def marks_keys(column: Column, bag: Column, label: Column) -> bool:
    """Whether a column of 0 and 1 has a 1 in exactly the bags of one class."""
    numbers = column.numbers()
    if not np.isin(numbers, (-1, 0, 1)).all():
        return False
    has_key = np.bincount(bag.codes, numbers > 0) > 0
    classes = label.codes[first_rows(bag.codes)]
    pairs = set(zip(has_key.tolist(), classes.tolist(), strict=True))
    return len(pairs) == len(set(classes)) == len(set(has_key))


def agreement(label: Column, bag: Column) -> float:
    """The share of bags with several rows that have one label."""
    values = label.numbers() if label.is_numeric else label.codes  # 1 and 1.0 agree
    odd = values != values[first_rows(bag.codes)][bag.codes]
    odd &= ~np.array([is_missing(value) for value in label.values])[label.codes]
    several = int(np.count_nonzero(np.bincount(bag.codes) > 1))
    return 1 - len(np.unique(bag.codes[odd])) / max(1, several)


def _has_label_values(column: Column) -> bool:
    known = {value for value in column.values if not is_missing(value)}
    if column.is_numeric:
        return all(x != x or x in (-1, 0, 1) for x in column.parsed)
    return len(known) <= 2 and not any(re.search(r"\d", value) for value in known)


def fits_as_label(label: Column, bag: Column) -> bool:
    """A few bags may disagree: that is then reported, not read in some other way."""
    if not is_discrete(label) or not 2 <= n_classes(label) <= min(MOST_CLASSES, len(bag.values)):
        return False
    if len(bag.values) == len(bag.codes) or n_classes(label) == len(bag.values):
        return _has_label_values(label) and agreement(label, bag) == 1
    least = 0.5 if _has_label_values(label) else 0.9
    return agreement(label, bag) >= least


def find_label(table: Table, bag: int, candidates: list[int]) -> int | None:
    """The likeliest label among some columns: two classes before more, then the first."""

    def doubt(j: int) -> tuple[bool, bool]:
        return agreement(table.column(j), table.column(bag)) < 1, n_classes(table.column(j)) > 2

    fitting = [j for j in candidates if fits_as_label(table.column(j), table.column(bag))]
    return min(fitting, key=doubt, default=None)


def are_alike(one: Column, other: Column) -> bool:
    """Whether two columns part the rows in the same way, whatever their words."""
    return bool((one.codes == other.codes).all())


def _label_comes_first(first: Column, second: Column) -> bool:
    if not (is_discrete(first) and is_discrete(second)) or n_classes(second) < len(second.values):
        return False
    if n_classes(first) == 0:
        return True
    if _has_label_values(first):
        return len(second.values) >= n_classes(first) and (
            agreement(first, second) > 0 or not _has_label_values(second) or n_classes(first) == 1
        )
    if len(second.values) == len(second.codes):  # bags of one instance, or instance ids
        return n_classes(first) == 2 and first.is_numeric and second.is_numeric
    return len(second.values) > len(first.values) and fits_as_label(first, second)


def find_bag_and_label(table: Table, free: list[int]) -> dict[int, str]:
    """At the start of a row, or else at its end. Whole-number features can look like either."""

    def is_sound(found: dict[int, str]) -> bool:
        if "label" not in found.values():
            return False
        bag, label = (table.column(_at(found, role)) for role in ("bag", "label"))
        return agreement(label, bag) == 1 and 3 * len(bag.values) < 2 * table.n_rows

    first = _at_the_start(table, free)
    for bag, label in (free[-2:], free[-2:][::-1]) if len(free) > 1 and not is_sound(first) else ():
        ids, labels, last = table.column(bag), table.column(label), {bag: "bag", label: "label"}
        is_many = is_discrete(ids) and len(labels.values) < len(ids.values) < table.n_rows
        if is_many and fits_as_label(labels, ids) and (is_sound(last) or not first):
            return last
    return first


def _at_the_start(table: Table, free: list[int]) -> dict[int, str]:
    """Try the usual orders: label, bag; bag, label; bag first and label last; MILL's."""
    if len(free) < 2:
        return {}
    first, second = table.column(free[0]), table.column(free[1])
    if table.is_blank(free[0]):  # a margin, if labels follow; else labels that were left blank
        rest = _at_the_start(table, free[1:]) if not table.is_blank(free[1]) else {}
        if "label" in rest.values() and n_classes(table.column(_at(rest, "label"))) == 2:
            return rest
    if len(free) > 3 and is_discrete(first) and len(first.values) > len(second.values) > 0:
        third = table.column(free[2])
        names_rows = len(first.values) == table.n_rows or not first.is_numeric
        for bag, label, roles in (
            (second, third, ("instance", "bag", "label")),
            (third, second, ("instance", "label", "bag")),
        ):
            if (
                names_rows
                and is_discrete(bag)
                and len(bag.values) < table.n_rows
                and (fits_as_label(label, bag) or (not bag.is_numeric and _is_one_label(label)))
                and is_unique_within(first, bag)
            ):
                return dict(zip(free, roles, strict=False))
    if len(free) > 2 and _label_comes_first(first, second):
        return {free[0]: "label", free[1]: "bag"}
    if not is_discrete(first):
        return {}
    found = find_label(table, free[0], [free[1], free[-1]]) if len(free) > 2 else None
    if found is None and len(free) > 2 and (_is_one_label(second) or n_classes(second) == 0):
        found = free[1]
    if found is None and len(free) > 2 and _is_mixed_label(second, first):
        found = free[1]
    if found is None and len(first.values) == table.n_rows > 1:
        return {}  # one row a value and no label: more likely a table that has no bags
    return {free[0]: "bag"} | ({} if found is None else {found: "label"})


def _at(roles: dict[int, str], role: str) -> int:
    return next(j for j in roles if roles[j] == role)


def _is_one_label(column: Column) -> bool:
    """A constant 0 may be a rare word's count, but a constant 1 or −1 is a class."""
    return len(column.values) == 1 and _has_label_values(column) and column.parsed != [0]


def _is_mixed_label(column: Column, bag: Column) -> bool:
    return (
        is_discrete(column)
        and n_classes(column) == 2
        and _has_label_values(column)
        and (agreement(column, bag) > 0)
    )


def find_instance_columns(table: Table, roles: dict[int, str], free: list[int]) -> dict[int, str]:
    """An instance id straight after the bag and label, and an instance label after that."""
    at = {role: j for j, role in roles.items()}
    if len(free) < 2 or "instance" in at or free[0] > 2:
        return {}
    bag, column = table.column(at["bag"]), table.column(free[0])
    if not is_discrete(column):
        return {}
    has_keys = (
        len(free) > 2
        and "label" in at
        and "instance_label" not in at
        and marks_keys(table.column(free[1]), bag, table.column(at["label"]))
    )
    if column.is_numeric:
        numbers = column.numbers()
        is_id = (has_keys or table.n_rows >= 12) and (
            counts_rows(numbers) or counts_rows(numbers, bag)
        )
    else:
        pairs = zip(column.values, column.parsed, strict=True)
        names = sum(" " not in value and number is None for value, number in pairs)
        is_id = len(column.values) == table.n_rows < 2 * names
    if not is_id:
        return {}
    return {free[0]: "instance"} | ({free[1]: "instance_label"} if has_keys else {})
