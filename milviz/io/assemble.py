"""From a table and its roles to bags."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags, check_finite, offsets_of
from milviz.data.labels import measuring, positive_note, truth_of
from milviz.data.lazy_rows import LazyRows
from milviz.data.overlap import overlap_notes
from milviz.data.schema import Schema
from milviz.data.text_model import TextModel
from milviz.io.bag_fields import BagFields
from milviz.io.following import match_names
from milviz.io.leaks import KEPT, MARKS_KEYS, find_leaks
from milviz.io.outcomes import is_label_measured, outcome_values
from milviz.io.pictures import load_pictures
from milviz.io.plan import Plan
from milviz.io.roles import FEATURE_ROLES, FileBags, Origin
from milviz.io.slide_links import with_slides_beside
from milviz.io.table import Table
from milviz.io.thumbnails import with_thumbnails
from milviz.io.tiles import with_tiles_placed
from milviz.io.traps import column_notes
from milviz.io.values import id_values, key_flags, spelling_key, tidy_values


def assemble(plan: Plan, like: Bags | None) -> Bags:
    """The bags, in order of first appearance. Columns that leak change role in ``plan``."""
    bags = built(plan)
    if like is None and _put_leaks_aside(plan, bags):
        bags = built(plan)
    bags = _with_text(bags, like)
    if bags.n_features == 0:
        raise InputError(
            f"No column is left as a feature; the columns are {listing(plan.table.names)}. Say "
            "which are features (numeric=, categorical=, text=; --numeric, --categorical, --text)."
        )
    _check_values(bags)
    bags = bags if plan.table.order is None else bags.take(plan.table.order)
    bags = with_thumbnails(with_tiles_placed(bags, plan.table), plan.table.files)
    bags = with_slides_beside(bags, plan.table.files)
    guesses = [plan.notes[j] for j in sorted(plan.notes)]
    return finished(bags, like, [*plan.table.notes, *plan.remarks, *guesses, *bags.notes])


def finished(bags: Bags, like: Bags | None, notes: list[str]) -> Bags:
    """With what is to be said of any bags, and in the training columns if there are any."""
    notes = [*notes, *column_notes(bags), *overlap_notes(bags)]
    if like is None and (positive := positive_note(bags)):
        notes.append(positive)
    bags = replace(bags, notes=tuple(notes))
    return bags if like is None else conformed(bags, like)


def built(plan: Plan) -> Bags:
    table, at = plan.table, plan.columns("bag")[0]
    notes: list[str] = []
    bag = BagFields(table, at, at in plan.firm, notes)
    per_bag, per_row = _described(plan, bag, notes)
    rows, schema = _features(table, plan, notes)
    is_sorted = bool((np.diff(bag.codes) >= 0).all())
    order: Any = slice(None) if is_sorted else np.argsort(bag.codes, kind="stable")
    roles = [(j, table.names[j], role) for j, role in plan.roles.items() if role != "numeric"]
    roles.sort(key=lambda entry: len(table.names) if entry[2] == "position" else entry[0])
    return FileBags(
        instances=_in_order(rows, order),
        offsets=offsets_of(np.bincount(bag.codes)),
        ids=bag.ids,
        schema=schema,
        columns={table.names[j]: _shown(table, j)[order] for j in plan.columns("display")},
        origin=Origin(
            table.layout,
            table.has_header,
            len(table.names),
            tuple(roles),
            table.first_index,
            table.is_bag_by_bag,
            table.cell_reading,
        ),
        locations=table.locations,
        notes=tuple(notes),
        **per_bag,
        **{name: values[order] for name, values in per_row.items() if values is not None},
    )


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
    if like.outcome:
        return measuring(bags, like.outcome).conformed_to(wanted)
    if bags.labels is not None and like.labels is not None and bags.labels.dtype.kind == "U":
        known = tuple(label for label in set(like.labels.tolist()) if isinstance(label, str))
        given, codes = np.unique(bags.labels, return_inverse=True)
        bags = replace(bags, labels=np.array(_respelt(tuple(given.tolist()), known))[codes])
    classes = np.array(sorted(set([] if like.labels is None else like.labels.tolist()) - {None}))
    if len(classes) > 2:  # else an unknown label would count as one of the negative classes
        truth_of(bags, classes, classes[0])
    return bags.conformed_to(wanted)


def _respelt(values: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    spelling = {spelling_key(value): value for value in sorted(known) if len(value) > 2}
    exact = set(known)
    return tuple(v if v in exact else spelling.get(spelling_key(v), v) for v in values)


def _described(plan: Plan, bag: BagFields, notes: list[str]) -> tuple[dict, dict]:
    """The fields of `Bags` that are not features: those for each bag, and those for each row."""
    table = plan.table
    per_bag: dict[str, Any] = {}
    per_row: dict[str, Any] = {}
    if (j := plan.column("label")) is not None and is_label_measured(plan, j):
        per_bag["labels"] = bag.outcomes(j, outcome_values(plan, j))
        per_bag["outcome"] = table.names[j]
    elif j is not None:
        per_bag["labels"] = bag.labels(j, verbatim=j in table.verbatim - plan.label_kinds.keys())
    if (j := plan.column("instance_label")) is not None:
        column = table.spelt_column(j)
        per_row["instance_labels"] = is_key = key_flags(column, bag.codes)
        if is_key is not None and plan.column("label") is None:
            per_bag["labels"] = bag.labels_from_keys(j, is_key)
        elif is_key is None and j in plan.chosen:
            raise InputError(
                f"Instance labels need one of two values in every row, but column "
                f"{table.names[j]!r} holds {listing(column.values)}."
            )
        elif is_key is None and any(column.values):
            notes.append(f"Column {table.names[j]!r} does not give every instance a label.")
    if (j := plan.column("group")) is not None:
        per_bag["groups"] = bag.names(j, "group", "bag " + bag.ids)
    if (j := plan.column("site")) is not None:
        per_bag["sites"] = bag.names(j, "site", "unknown")
    if (j := plan.column("split")) is not None:
        per_bag["is_test"] = bag.is_test(j)
    if (j := plan.column("instance")) is not None:
        column = table.spelt_column(j)
        per_row["instance_ids"] = id_values(column.values)[column.codes]
    if (j := plan.column("text")) is not None:
        per_row["texts"] = table.spelt_column(j).texts
    if (j := plan.column("picture")) is not None:
        per_row["pictures"] = load_pictures(table.spelt_column(j), table.files, notes)
        if per_row["pictures"] is None:
            plan.roles[j] = "display"
    if position := [j for j, role in plan.roles.items() if role == "position"]:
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


def _features(table: Table, plan: Plan, notes: list[str]) -> tuple[Matrix, Schema]:
    columns = plan.columns(*FEATURE_ROLES)
    categories, made = {}, {}
    for place, j in enumerate(columns):
        if plan.roles[j] == "categorical":
            column = table.spelt_column(j)
            values = tidy_values(column, notes, verbatim=j in table.verbatim or j in plan.chosen)
            categories[place] = tuple(sorted(set(values) - {None}))
            code = {value: i for i, value in enumerate(categories[place])}
            made[place] = np.array([code.get(value, np.nan) for value in values])[column.codes]
        elif j in table.cells:
            made[place] = table.numbers(j)
    names = tuple(table.names[j] for j in columns)
    is_numbered = bool(names) and all(n == f"feature {j + 1}" for j, n in enumerate(names))
    is_named = table.has_header and not is_numbered
    schema = Schema(len(names), names if is_named else None, categories, None, _image_shape(names))
    ready = [place for place in range(len(columns)) if place not in made]
    rows = table.matrix
    if len(ready) < rows.shape[1]:
        places = table.place_in_matrix[[columns[place] for place in ready]]
        rows = rows[:, places] if sparse.issparse(rows) else rows.take(places, axis=1)
    if not made:
        return rows, schema
    if sparse.issparse(rows):
        joined = sparse.hstack([rows, np.column_stack(list(made.values()))], format="csr")
        return sparse.csr_array(joined)[:, np.argsort(ready + list(made))], schema
    joined = np.empty((table.n_rows, len(columns)))
    joined[:, ready] = rows
    for place, numbers in made.items():
        joined[:, place] = numbers
    return joined, schema


def _put_leaks_aside(plan: Plan, bags: Bags) -> bool:
    """Whether any was. One that the user asked for, or that may be real, stays with a note."""
    columns, before = plan.columns(*FEATURE_ROLES), len(plan.set_aside)
    for place, (why, is_certain) in find_leaks(bags).items():
        j = columns[place]
        # Many public cell arrays end each bag's matrix in a column of instance labels.
        is_last = j == columns[-1] and not (plan.table.has_header or bags.is_sparse)
        is_keys = why == MARKS_KEYS and (is_certain or is_last) and _marks_keys(plan, j)
        is_alone = len(plan.columns(*FEATURE_ROLES, "text")) == 1
        is_asked = j in plan.chosen or (j in plan.firm and not plan.table.is_declared)
        if (is_certain or is_keys) and not (is_asked or is_alone):
            plan.put_aside(j, why, "instance_label" if is_keys else "display")
        else:
            plan.give(j, plan.roles[j], f"{why}, {KEPT} (display=, --display)")
    return len(plan.set_aside) > before


def _marks_keys(plan: Plan, j: int) -> bool:
    """Whether it is the positive one of its two values that some bags lack."""
    is_key = key_flags(plan.table.column(j), plan.bag.codes)
    return is_key is not None and not np.bincount(plan.bag.codes, is_key).all()


def _with_text(bags: Bags, like: Bags | None) -> Bags:
    """The text model is fitted on the training side alone."""
    if bags.texts is None:
        return bags
    texts = bags.texts
    if bags.is_test is not None and not bags.is_test.all():
        texts = texts[~bags.is_test[bags.bag_of_instance]]
    model = (like and like.schema.text_model) or TextModel.fit(texts)
    stack = sparse.hstack if bags.is_sparse else np.hstack
    rows = stack([bags.instances, model.transform(bags.texts)])
    schema = replace(bags.schema, n_features=rows.shape[1], text_model=model, image_shape=None)
    return replace(bags, instances=_in_order(rows, slice(None)), schema=schema)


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
    if isinstance(rows, LazyRows) and isinstance(order, slice):
        return rows
    return np.ascontiguousarray(rows[order], dtype=float)


def _check_values(bags: Bags) -> None:
    check_finite(bags, allow_missing=True)
    if bags.is_sparse or bags.n_features < 2 or not bags.n_missing:
        return
    for i in np.flatnonzero(np.isnan(bags.instances[bags.offsets[:-1], 0])):
        if np.isnan(bags[i]).all():
            raise InputError(f"Bag {bags.ids[i]} is empty: none of its rows has a value.")
