"""Reading a test file the way its training file was read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.io.roles import FEATURE_ROLES, NAMES, name_key, origin_of, suggested_role
from milviz.io.table import Table
from milviz.io.values import label_values

_NOT_LEARNT = ("display", "ignore")


def widened_like(table: Table, like: Bags | None) -> Table:
    """Sparse text states no width, so a test file takes that of the training file."""
    if like is None or not table.open_ended:
        return table
    origin = origin_of(like)
    dropped = sum(name.startswith("feature ") for _, name, _ in origin.roles)
    width, own = like.schema.n_plain + dropped, table.matrix.shape[1]
    is_late = (origin.first_index, table.first_index) == (0, 1)
    if (origin.first_index, table.first_index) == (1, 0):
        raise InputError("These bags count their indices from 0, but the training bags do not.")
    if own == width and not is_late:
        return table
    matrix = sparse.hstack([sparse.csr_array((table.n_rows, int(is_late))), table.matrix], "csr")
    matrix.resize((table.n_rows, width))
    notes = list(table.notes)
    if lost := table.matrix.nnz - matrix.nnz:
        notes.append(f"Left out {counted(lost, 'value')} beyond the training bags' columns.")
    names = table.names[: len(table.cells)] + [f"feature {j + 1}" for j in range(width)]
    return replace(table, names=names, matrix=matrix, notes=notes)


def as_one_bag(table: Table, like: Bags | None, given: Mapping[str, Any]) -> Table:
    """Where each training bag had a file of its own, so has a lone file that names no bags."""
    if like is None or not origin_of(like).is_bag_by_bag or "bag" in given:
        return table
    has_ids = "bag" in table.roles.values() or not {*NAMES["bag"], *NAMES["bag-like"]}.isdisjoint(
        table.keys
    )
    if has_ids or not table.files or not (table.has_header or len(table.names) == like.n_features):
        return table
    named = table.with_columns(
        {"file": np.full(table.n_rows, table.files[0].bare_path.name, object)}
    )
    roles = table.roles | {len(table.names): "bag"}
    return replace(named, roles=roles, is_declared=not table.has_header)


def roles_like(
    table: Table, like: Bags, chosen: Mapping[int, str], notes: list[str]
) -> dict[int, str]:
    """The roles that the training bags settle. The rest are left to be guessed."""
    origin = origin_of(like)
    if table.has_header and like.schema.names is not None:
        return _by_name(table, like, notes)
    if table.is_declared or table.has_header or not origin.n_columns:
        position = {name: j for j, name in enumerate(table.names)}
        return {
            position[name]: role
            for _, name, role in origin.roles
            if name in position and (position[name] not in table.roles or role in _NOT_LEARNT)
        }
    return _by_position(table, like, chosen)


def match_names(names: list[str], wanted: list[str]) -> dict[str, int]:
    """Where each wanted name is: as it is spelt, or else in another letter case."""
    exact = {name: j for j, name in enumerate(names)}
    found = {name: exact[name] for name in wanted if name in exact}
    if len(found) < len(wanted):
        loose = {name_key(name): j for j, name in enumerate(names) if name not in found}
        for name in wanted:
            if name not in found and name_key(name) in loose:
                found[name] = loose.pop(name_key(name))
    return found


def _by_name(table: Table, like: Bags, notes: list[str]) -> dict[int, str]:
    schema = like.schema
    features = {
        name: "categorical" if j in schema.categories else "numeric"
        for j, name in enumerate(schema.names or ())
    }
    wanted = dict.fromkeys(like.columns, "display")
    wanted |= {name: role for _, name, role in origin_of(like).roles} | features
    found = match_names(table.names, list(wanted))
    if absent := [name for name in features if name not in found]:
        raise InputError(f"These bags lack the training columns {listing(absent)}.")
    roles = {j: wanted[name] for name, j in found.items()}
    extra = [
        j
        for j, name in enumerate(table.names)
        if j not in roles
        and table.roles.get(j, "numeric") in FEATURE_ROLES
        and suggested_role(name) is None
    ]
    needs_text = schema.text_model is not None and "text" not in roles.values()
    if "bag" in roles.values() and not needs_text and extra:
        names = listing(table.names[j] for j in extra)
        notes.append(f"The training bags have no column {names}: kept for display only.")
        roles |= dict.fromkeys(extra, "display")
    return roles


def _by_position(table: Table, like: Bags, chosen: Mapping[int, str]) -> dict[int, str]:
    """Without a header, the width tells whether the columns of labels are there."""
    origin = origin_of(like)
    full = ["numeric"] * origin.n_columns
    for j, _, role in origin.roles:
        full[j] = role
    for absent in ((), ("label",), ("instance_label",), ("label", "instance_label")):
        roles = [role for role in full if role not in absent]
        if len(roles) != len(table.names):
            continue
        lost_label = "label" in absent and "label" in full
        if lost_label and "bag" not in chosen.values() and _has_labels(table, like, full):
            raise InputError(
                f"These bags have {counted(like.schema.n_plain - 1, 'feature')}, but the training "
                f"bags have {like.schema.n_plain:,}. If it is the label that they lack, name the "
                "bag's column (bag=, --bag)."
            )
        if _fits(table, roles):
            return dict(enumerate(roles))
    return {}


def _fits(table: Table, roles: list[str]) -> bool:
    """Against a file of the same width in another order, which is then guessed afresh."""
    bag = table.column(roles.index("bag"))
    if "label" not in roles:
        return bag.is_discrete
    label = table.column(roles.index("label"))
    return label.n_classes <= max(2, len(bag.values)) and (
        bag.is_discrete or label.is_constant_within(bag)
    )


def _has_labels(table: Table, like: Bags, full: list[str]) -> bool:
    """Whether a file that is one column short has the labels, and so lacks a feature."""
    last = len(table.names) - 1
    label = table.column(min(full.index("label"), last))
    bag = table.column(min(full.index("bag"), last))
    if like.outcome:
        return label.is_numeric and bag.rows_a_value > 1 and label.is_constant_within(bag)
    if like.labels is None or not (label.is_discrete and bag.is_discrete):
        return False
    values = set(label_values(label, [])) - {None}
    is_known = bool(values) and values <= set(like.labels.tolist())
    return is_known and label.is_constant_within(bag)
