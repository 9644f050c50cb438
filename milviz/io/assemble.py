"""From a table and its roles to bags."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags, check_finite, offsets_of
from milviz.data.schema import Schema
from milviz.data.text_model import TextModel
from milviz.io.bag_fields import BagFields
from milviz.io.following import match_names
from milviz.io.guess import Plan
from milviz.io.pictures import load_pictures
from milviz.io.roles import FEATURE_ROLES, FileBags, Origin
from milviz.io.table import Table
from milviz.io.traps import column_notes, copies_of, shared_bag_notes
from milviz.io.values import id_values, key_flags, spelling_key, tidy_values


def assemble(table: Table, plan: Plan, like: Bags | None = None) -> Bags:
    """The bags, in order of first appearance. Columns found to be traps change role in ``plan``."""
    notes = table.notes + plan.notes
    at = plan.roles.index("bag")
    bag = BagFields(table, at, at in plan.firm, notes)
    per_bag, per_row = _described(table, plan, bag, notes)
    rows, categories = _features(table, plan, notes)
    if like is None and _leave_out_copies(table, plan, rows, bag, per_bag, per_row, notes):
        rows, categories = _features(table, plan, [])
    rows, schema = _with_text(table, plan, rows, categories, per_row.get("texts"), like)

    is_sorted = bool((np.diff(bag.codes) >= 0).all())
    order: Any = slice(None) if is_sorted else np.argsort(bag.codes, kind="stable")
    roles = [(j, table.names[j], role) for j, role in enumerate(plan.roles) if role != "numeric"]
    bags: Bags = FileBags(
        instances=_in_order(rows, order),
        offsets=offsets_of(np.bincount(bag.codes)),
        ids=bag.ids,
        schema=schema,
        columns={table.names[j]: _shown(table, j)[order] for j in plan.columns("display")},
        origin=Origin(table.layout, table.has_header, len(table.names), tuple(roles)),
        **per_bag,
        **{name: values[order] for name, values in per_row.items() if values is not None},
    )
    _check_values(bags)
    notes += column_notes(bags)
    if bags.is_test is not None and 0 < bags.is_test.sum() < len(bags):
        notes += shared_bag_notes(bags.take(~bags.is_test), bags.take(bags.is_test))
    bags = replace(bags, notes=tuple(notes))
    return bags if like is None else conformed(bags, like)


def conformed(bags: Bags, like: Bags) -> Bags:
    """The bags in the training columns, whatever the letter case of names and categories."""
    schema, wanted = bags.schema, like.schema
    if schema.names and wanted.names:
        names, categories = list(schema.names), dict(schema.categories)
        for name, j in match_names(names, list(wanted.names)).items():
            names[j] = name
            if j in categories:
                known = wanted.categories.get(wanted.names.index(name), ())
                categories[j] = _respelt(categories[j], known)
        bags = replace(bags, schema=replace(schema, names=tuple(names), categories=categories))
    if bags.labels is not None and like.labels is not None and bags.labels.dtype.kind == "U":
        known = tuple(label for label in set(like.labels.tolist()) if isinstance(label, str))
        classes, codes = np.unique(bags.labels, return_inverse=True)
        bags = replace(bags, labels=np.array(_respelt(tuple(classes.tolist()), known))[codes])
    return bags.conformed_to(wanted)


def _respelt(values: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    spelling = {spelling_key(value): value for value in sorted(known) if len(value) > 2}
    exact = set(known)
    return tuple(v if v in exact else spelling.get(spelling_key(v), v) for v in values)


def _described(
    table: Table, plan: Plan, bag: BagFields, notes: list[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields of `Bags` that are not features: those for each bag, and those for each row."""
    per_bag: dict[str, Any] = {}
    per_row: dict[str, Any] = {}
    if (j := plan.column("label")) is not None:
        per_bag["labels"] = bag.labels(j)
    if (j := plan.column("instance_label")) is not None:
        column = table.spelt_column(j)
        per_row["instance_labels"] = is_key = key_flags(column)
        if is_key is not None and "label" not in plan.roles:
            per_bag["labels"] = bag.labels_from_keys(j, is_key)
        elif is_key is None and j in plan.chosen:
            raise InputError(
                f"Instance labels need one of two values in every row, but column "
                f"{table.names[j]!r} holds {listing(column.values)}."
            )
        elif is_key is None and any(column.values):
            notes.append(f"Column {table.names[j]!r} does not give every instance a label.")
    if (j := plan.column("group")) is not None:
        per_bag["groups"] = bag.groups(j)
    if (j := plan.column("site")) is not None:
        per_bag["sites"] = bag.sites(j)
    if (j := plan.column("split")) is not None:
        per_bag["is_test"] = bag.is_test(j)
    if (j := plan.column("instance")) is not None:
        column = table.spelt_column(j)
        per_row["instance_ids"] = id_values(column.values)[column.codes]
    if (j := plan.column("text")) is not None:
        per_row["texts"] = table.spelt_column(j).texts
    if (j := plan.column("picture")) is not None:
        per_row["pictures"] = load_pictures(table.spelt_column(j), table.find_picture, notes)
        if per_row["pictures"] is None:
            plan.roles[j] = "display"
    if position := plan.columns("position"):
        if len(position) != 2:
            names = listing(table.names[j] for j in position)
            raise InputError(f"A position needs two columns, x and y, not {names}.")
        per_row["coordinates"] = np.column_stack([table.numbers(j) for j in position])
    return per_bag, per_row


def _shown(table: Table, j: int) -> Array:
    """A display column: numbers if that loses nothing of the spelling, else texts."""
    column = table.column(j)
    if column.cells.dtype.kind == "O":
        pairs = zip(column.values, column.parsed, strict=True)
        if not all(x is not None and text in ("", repr(x), f"{x:.0f}") for text, x in pairs):
            return column.texts
    numbers = column.numbers()
    if np.isnan(numbers).all():
        return column.texts
    is_whole = (np.abs(numbers) < 2**53).all() and (numbers == np.round(numbers)).all()
    return numbers.astype(np.int64) if is_whole else numbers


def _features(
    table: Table, plan: Plan, notes: list[str]
) -> tuple[Matrix, dict[int, tuple[str, ...]]]:
    columns = plan.columns(*FEATURE_ROLES)
    categories, made = {}, {}
    for place, j in enumerate(columns):
        if plan.roles[j] == "categorical":
            column = table.spelt_column(j)
            values = tidy_values(column, notes, verbatim=j in table.verbatim | plan.chosen)
            categories[place] = tuple(sorted(set(values) - {None}))
            code = {value: i for i, value in enumerate(categories[place])}
            made[place] = np.array([code.get(value, np.nan) for value in values])[column.codes]
        elif j in table.cells:
            made[place] = table.numbers(j)
    ready = [place for place in range(len(columns)) if place not in made]
    rows = table.matrix
    if len(ready) < rows.shape[1]:
        places = table.place_in_matrix[[columns[place] for place in ready]]
        rows = rows[:, places] if sparse.issparse(rows) else rows.take(places, axis=1)
    if not made:
        return rows, categories
    if sparse.issparse(rows):
        joined = sparse.hstack([rows, np.column_stack(list(made.values()))], format="csr")
        return sparse.csr_array(joined)[:, np.argsort(ready + list(made))], categories
    joined = np.empty((table.n_rows, len(columns)))
    joined[:, ready] = rows
    for place, numbers in made.items():
        joined[:, place] = numbers
    return joined, categories


def _leave_out_copies(
    table: Table,
    plan: Plan,
    rows: Matrix,
    bag: BagFields,
    per_bag: dict[str, Any],
    per_row: dict[str, Any],
    notes: list[str],
) -> bool:
    columns = plan.columns(*FEATURE_ROLES)
    leaks = {
        "bag's label": (per_bag.get("labels"), bag.codes),
        "instance's label": (per_row.get("instance_labels"), np.arange(table.n_rows)),
    }
    found = False
    for what, (labels, owners) in leaks.items():
        for place in () if labels is None else copies_of(labels, owners, rows, len(bag.ids)):
            j = columns[place]
            if j in plan.firm or len(plan.columns(*FEATURE_ROLES, "text")) == 1:
                notes.append(f"Column {table.names[j]!r} is a copy of the {what}, yet a feature.")
            elif plan.roles[j] != "ignore":
                plan.roles[j], found = "ignore", True
                notes.append(
                    f"Column {table.names[j]!r} is a copy of the {what}, so it was left out: "
                    "as a feature it would give the answer away."
                )
    return found


def _with_text(
    table: Table,
    plan: Plan,
    rows: Matrix,
    categories: dict[int, tuple[str, ...]],
    texts: Array | None,
    like: Bags | None,
) -> tuple[Matrix, Schema]:
    names = tuple(table.names[j] for j in plan.columns(*FEATURE_ROLES))
    is_numbered = bool(names) and all(n == f"feature {j + 1}" for j, n in enumerate(names))
    model = None
    if texts is not None:
        model = (like and like.schema.text_model) or TextModel.fit(texts)
        join = sparse.hstack if sparse.issparse(rows) else np.hstack
        rows = join([rows, model.transform(texts)])
    if rows.shape[1] == 0:
        raise InputError(
            f"No column is left as a feature; the columns are {listing(table.names)}. Say which "
            "are features (numeric=, categorical=, text=; --numeric, --categorical, --text)."
        )
    is_named = table.has_header and not is_numbered
    shape = None if model else _image_shape(names)
    return rows, Schema(rows.shape[1], names if is_named else None, categories, model, shape)


def _image_shape(names: tuple[str, ...]) -> tuple[int, int] | None:
    """Columns named ``pixel 1,1`` to ``pixel 8,8``, row after row, are a grey picture."""
    last = re.fullmatch(r"pixel (\d{1,4}),(\d{1,4})", names[-1]) if names else None
    if last is None or int(last[1]) * int(last[2]) != len(names):
        return None
    height, width = int(last[1]), int(last[2])
    expected = (f"pixel {i + 1},{j + 1}" for i in range(height) for j in range(width))
    return (height, width) if names == tuple(expected) else None


def _in_order(rows: Matrix, order: Any) -> Matrix:
    if sparse.issparse(rows):
        return sparse.csr_array(rows, dtype=float)[order]
    return np.ascontiguousarray(rows[order], dtype=float)


def _check_values(bags: Bags) -> None:
    check_finite(bags, allow_missing=True)
    if sparse.issparse(bags.instances) or bags.n_features < 2:
        return
    for i in np.flatnonzero(np.isnan(bags.instances[bags.offsets[:-1], 0])):
        if np.isnan(bags[i]).all():
            raise InputError(f"Bag {bags.ids[i]} is empty: none of its rows has a value.")
