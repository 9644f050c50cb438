"""Documents, images or slides before they are encoded: a table with a row for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags, offsets_of
from milviz.data.labels import positive_note
from milviz.data.lazy_rows import LazyRows
from milviz.data.originals import Encoder
from milviz.data.overlap import overlap_notes
from milviz.data.schema import Schema
from milviz.data.text_model import TextModel
from milviz.io.assemble import built, conformed
from milviz.io.column import Column
from milviz.io.files import File
from milviz.io.plan import Plan
from milviz.io.reading import Reading, interpret
from milviz.io.roles import FORMAT_OPTIONS, ROLES, FileBags
from milviz.io.table import Table

_OF_INSTANCES = ("instance", "position", "picture", "text")  # roles that cutting leaves no room for


def checked_options(options: Mapping[str, Any], kind: str) -> dict[str, Any]:
    if unknown := [name for name in options if name not in (*ROLES, *FORMAT_OPTIONS)]:
        raise InputError(f"{listing(unknown)} is no option for reading {kind}.")
    given = {name: value for name, value in options.items() if value is not None}
    for role in {"instance", "position", "picture" if kind == "documents" else "text"} & {*given}:
        raise InputError(f"The {kind} are cut into instances here, so no column is {ROLES[role]}.")
    return given


def table_of(columns: Mapping[str, Column], roles: Mapping[str, str], **fields: Any) -> Table:
    """None of its columns is a feature, unless the user says so."""
    fields.setdefault("has_header", True)
    names, cells = list(columns), dict(enumerate(columns.values()))
    return Table(
        "",
        names,
        cells,
        np.empty((len(cells[0].cells), 0)),
        roles={names.index(name): role for name, role in roles.items() if name in columns},
        is_declared=True,
        beside=dict.fromkeys(cells, ""),
        **fields,
    )


@dataclass(frozen=True, eq=False)
class Rows(Reading):
    """Its ``bags`` have an instance for each row.

    Attributes
    ----------
    files : each instance's file, if the rows are files.
    notes : for the reader to add to.
    """

    files: list[File] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, table: Table, options: Mapping[str, Any], like: Bags | None, files: Sequence[File] = ()
    ) -> "Rows":
        ordered, notes = list(files), list[str]()

        def build(plan: Plan, _: Bags | None) -> Bags:
            for j in plan.columns(*_OF_INSTANCES):
                if files or plan.roles[j] != "text":
                    plan.give(j, "display")
            ordered[:] = files and [files[row] for row in np.argsort(plan.bag.codes, kind="stable")]
            notes.extend([*plan.table.notes, *plan.remarks, *plan.notes.values()])
            return built(plan)

        like = like and replace(like, schema=Schema(0, ()))  # no features are due yet
        reading = interpret(table, {**options, "picture": None}, like, build)
        return cls(**vars(reading), files=ordered, notes=notes)

    def described(self) -> FileBags:
        if not isinstance(self.bags, FileBags):
            raise self.error  # type: ignore[misc]
        return self.bags

    def encoded(
        self,
        counts: Sequence[int] | Array,
        features: Matrix,
        made_by: tuple[Encoder, Sequence[str] | TextModel],
        like: Bags | None,
        **fields: Any,
    ) -> Bags:
        """Each instance of `described` cut into ``counts``. ``made_by`` names their features."""
        described, (encoder, names) = self.described(), made_by
        owner = np.repeat(np.arange(len(counts)), counts)
        instances = features  # those of large bags stay in their files
        if described.n_features or not isinstance(features, LazyRows):
            instances = np.hstack([described.instances[owner], features], dtype=float)
        model = names if isinstance(names, TextModel) else None
        all_names = described.feature_names + (() if isinstance(names, TextModel) else tuple(names))
        categories = described.schema.categories
        if described.instance_labels is not None:
            fields["instance_labels"] = described.instance_labels[owner]
        layout = f"{'a patch' if encoder.patch_size else 'a sentence'} an instance, by {encoder}"
        roles = tuple(zip(range(len(self.names)), self.names, self.roles, strict=True))
        bags: Bags = replace(
            described,
            instances=instances,
            offsets=offsets_of(counts)[described.offsets],
            schema=Schema(instances.shape[1], all_names, categories, model, encoder=encoder),
            columns={name: values[owner] for name, values in described.columns.items()},
            origin=replace(described.origin, layout=layout, roles=roles),
            **fields,
        )
        bags = bags if bags.sizes.all() else bags.take(bags.sizes > 0)
        positive = None if like else positive_note(bags)
        notes = filter(None, [*self.notes, *described.notes, *overlap_notes(bags), positive])
        bags = replace(bags, notes=tuple(dict.fromkeys(notes)))
        return bags if like is None else conformed(bags, like)
