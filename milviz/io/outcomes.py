"""The rules for a label that is a measurement: finding one, and telling it from classes."""

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.outcomes import MOST_GRADES, is_outcome
from milviz.io.column import Column
from milviz.io.leaks import ENOUGH_BAGS
from milviz.io.numbers import is_number, leading_number
from milviz.io.plan import Field, Plan
from milviz.io.roles import may_name_id, name_words, names_covariate
from milviz.io.values import holds_numbers


def holds_fractions(column: Column) -> bool:
    """Whether it holds measurements, of which some may be such as ``>10`` or ``2.5 nM``."""
    if column.is_numeric or not holds_numbers(column):
        return not column.is_discrete
    return column.n_classes > MOST_GRADES and bool((_rough_numbers(column) % 1 > 0).any())


def may_be_outcome(f: Field) -> bool:
    """Whether it gives each bag a number of its own, or nearly so."""
    is_open = not may_name_id(f.name) and not f.plan.table.beside.get(f.j)
    is_of_bag = f.is_of_bag and (f.is_beside or f.plan.bag.rows_a_value >= 1.5)
    return is_open and is_of_bag and f.column.n_classes > 2 and holds_numbers(f.column)


def _candidates(plan: Plan) -> list[Field]:
    """For the label of training bags that nothing else labels, the likeliest first."""
    if plan.like is not None or plan.columns("label", "instance_label"):
        return []
    return sorted(filter(may_be_outcome, plan.fields()), key=lambda f: names_covariate(f.name))


def find_fractional_outcome(plan: Plan) -> None:
    """The only measurement of whole bags, beside such as their age."""
    found = [f for f in _candidates(plan) if not (names_covariate(f.name) or f.hint)]
    if len(found) == 1 and holds_fractions(found[0].column):
        plan.give(found[0].j, "label", "was taken as the bag's label")


def ask_about_outcome(plan: Plan) -> None:
    """Otherwise the outcome could slip in among the features."""
    if not all(f.is_beside for f in _candidates(plan)):
        found = _candidates(plan)
        said = f"No column is named as the label, but {listing(f.name for f in found)} could be it."
        raise plan.question(
            f"{said} Name the label, or make it a feature.",
            "label",
            [f.j for f in found],
            "numeric",
        )


def note_other_outcomes(plan: Plan) -> None:
    """A second measurement of whole bags may be the outcome in other units, or a true feature."""
    is_told = plan.like is not None or len(plan.bag.values) < ENOUGH_BAGS
    fields = [] if is_told else [f for f in plan.fields() if not f.is_beside]
    if names := [f.name for f in fields if may_be_outcome(f) and not names_covariate(f.name)]:
        plan.remarks.append(
            f"Like an outcome, {listing(names)} {'has' if len(names) == 1 else 'each have'} one "
            "number in each bag. Learn from it only if new bags have it too (display=, --display)."
        )


def is_label_measured(plan: Plan, j: int) -> bool:
    """By what the user or the training file says, or else by its values, or else it is asked."""
    table, column = plan.table, plan.table.column(j)
    if plan.like is not None and plan.like.labels is not None:
        return plan.like.outcome is not None
    if j in plan.label_kinds:
        return plan.label_kinds[j] == "outcome"
    if j in table.verbatim or column.is_coded or not holds_numbers(column):
        return False
    # Classes may be called <30 and >60, so a few values that are no plain numbers are classes.
    if not column.is_numeric and column.n_classes <= MOST_GRADES:
        is_plain = [is_number(text) for text in column.values[column.is_known]]
        if 2 * sum(is_plain) <= len(is_plain) or not (_rough_numbers(column) % 1 > 0).any():
            return False
    numbers = np.full(len(plan.bag.values), np.nan)
    np.fmax.at(numbers, plan.bag.codes, _rough_numbers(column)[column.codes])
    verdict, name = is_outcome(numbers), table.names[j]
    if verdict is None and not {"class", "folder"} & {*name_words(name)}:
        low, high = np.nanmin(numbers), np.nanmax(numbers)
        raise plan.question(
            f"Column {name!r} has {column.n_classes:,} values from {low:g} to {high:g}, which "
            "may be a continuous outcome or classes. Say which.",
            "outcome",
            [j],
            "classes",
        )
    return bool(verdict)


def outcome_values(plan: Plan, j: int) -> list[float | None]:
    """For each distinct cell. Its decimal mark is that of the rest of the file."""
    table, column = plan.table, plan.table.column(j)
    for code, number in enumerate(column.parsed):
        text = column.values[code]
        if number is None and is_number(text):
            table.numbers(j)  # asks for the decimal mark
        if number is None or np.isinf(number):
            row = int(column.first_rows[code])
            is_bound = text.lstrip("=")[:1] in "<>≤≥"
            raise InputError(
                f"The outcome {table.names[j]!r} of bag {plan.bag.texts[row]} is {text[:40]!r}, on "
                f"{table.locate(row)}, which is {'only a bound' if is_bound else 'not a number'}. "
                "Give a plain number or leave the bag out. If the column holds classes, say so "
                "(classes=, --classes)."
            )
    return [None if np.isnan(number) else number for number in np.array(column.parsed).tolist()]


def _rough_numbers(column: Column) -> Array:
    """For each distinct cell, whatever stands around its number."""
    if column.is_numeric:
        return np.array(column.parsed, dtype=float)
    return np.array([leading_number(text) for text in column.values])
