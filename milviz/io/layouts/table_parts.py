"""Several tables with the same columns, as one: its parts, or a table for each side or bag."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, listing
from milviz.io import structure
from milviz.io.column import Column
from milviz.io.files import File
from milviz.io.finding import side_named
from milviz.io.layouts.bag_records import folders_of
from milviz.io.layouts.frames import read_frame
from milviz.io.roles import NAMES
from milviz.io.table import Table
from milviz.io.values import SIDES

# As Spark, Dask, Arrow, DuckDB and Hive name the parts, over which one bag may be spread.
_PART = re.compile(r"part[-._]\d.*|data_\d+|\d{5,}_\d+|[0-9a-f]{32}-\d+")
_SHARD = re.compile(r"-\d+-of-\d+.*")  # as Hugging Face numbers the parts of a side


def stacked(tables: dict[File, Table]) -> tuple[Table, list[File]] | None:
    """The table of instances and the files that it was made of. None for a matrix and vectors."""
    alike = defaultdict(list)
    for file, table in tables.items():
        alike[frozenset(map(str.casefold, table.names))].append(file)
    if not alike:
        raise InputError("None of the files holds instances.")

    def size(
        names: frozenset[str],
    ) -> tuple[bool, int]:  # a wide table of bags is not the instances
        return len(names) > 1, min(len(names), 8) * sum(tables[f].n_rows for f in alike[names])

    names = max(alike, key=size)
    files = alike.pop(names)
    first = tables[files[0]]
    # A test table may lack the labels.
    kin = [f for n in alike if first.has_header and (n < names or n > names) for f in alike[n]]
    if sides := _sides_of(files + kin) or _sides_of(files):
        files = sorted(sides, key=lambda file: SIDES[sides[file]])
    elif len(files) == 1:
        vectors = [t for t in tables.values() if min(len(t.names), t.n_rows) == 1]
        is_bare = any(len(v.names) * v.n_rows in (first.n_rows, len(names)) for v in vectors)
        return None if is_bare or len(names) == 1 else (first, files)
    for others, odd in alike.items():
        if 2 * len(others & names) > len(names) > 2 and not sides:
            raise InputError(f"{odd[0].name} has other columns than {files[0].name}.")
    parts = [tables[file] for file in files]
    spelt = {name.casefold(): name for part in parts[::-1] for name in part.names}
    frames = (part.frame().rename(columns=lambda name: spelt[name.casefold()]) for part in parts)
    frame = pd.concat(frames, ignore_index=True)
    owner = np.repeat(np.arange(len(files)), [part.n_rows for part in parts])
    bag = _bag_name(parts[0])
    if sides:
        side = np.array([sides[file] for file in files], dtype=object)[owner]
        if bag and pd.Series(side).groupby(frame[bag]).nunique().max() > 1:  # each counts from 1
            frame[bag] = side + "/" + Column(frame[bag].to_numpy()).texts
    table = read_frame(frame if first.has_header else frame.set_axis(range(len(names)), axis=1))
    added = folders_of([file.bare_path for file in files])
    if is_split := bool(sides):
        added = (
            {} if "split" in table.keys else {"split": np.array([*map(sides.get, files)], object)}
        )
        table.roles |= (
            {table.names.index(bag): "bag"} if bag and "bag" in first.roles.values() else {}
        )
    elif not (is_split := all(_PART.fullmatch(file.stem) for file in files)):
        is_unique = len({file.stem for file in files}) == len(files)
        paths = [file.bare_path.name if is_unique else str(file.bare_path) for file in files]
        added = {"file": np.array(paths, dtype=object), **added}
    is_bags = not is_split and _is_a_bag_each(table, parts, owner, files)
    table = table.with_columns({k: cells[owner] for k, cells in added.items()})
    if is_bags:
        table.roles[len(table.names) - len(added)] = "bag"

    def locate(row: int) -> str:
        within = row - int(np.searchsorted(owner, owner[row]))
        return f"{parts[owner[row]].locate(within)} of {files[owner[row]].name}"

    each = "bag" if is_bags else "side" * bool(sides)
    layout = f"a table for each {each}" if each else f"a table in {len(files):,} parts"
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))[:4]
    return replace(table, layout=layout, locate=locate, notes=notes, is_bag_by_bag=is_bags), files


def _sides_of(files: list[File]) -> dict[File, str]:
    """Each file's side, if there is one table for each of several sides."""
    sides = {
        file: side_named(file.stem) or side_named(file.bare_path.parent.name) for file in files
    }
    n_tables = len({_SHARD.sub("", file.name) for file in files})
    return sides if all(sides.values()) and n_tables == len(set(sides.values())) > 1 else {}


def _bag_name(table: Table) -> str | None:
    own = [table.keys[j] for j, role in table.roles.items() if role == "bag"]
    keys = (key for key in (*own, *NAMES["bag"], *NAMES["bag-like"]) if key in table.keys)
    return next((table.names[table.keys.index(key)] for key in keys), None)


def _is_a_bag_each(table: Table, parts: list[Table], owner: np.ndarray, files: list[File]) -> bool:
    """Bags that merely share an id, in a training and a test file, must not become one."""
    if bag := _bag_name(parts[0]):
        codes = table.column(table.position(bag)).codes
        n_pairs = len(set(zip(codes.tolist(), owner.tolist(), strict=True)))
        if n_pairs == codes.max() + 1 or n_pairs == len(files) > 2:
            return n_pairs > codes.max() + 1
    elif not (all if len(files) > 2 else any)(
        any("label" in order for order in structure.usual_orders(part, [*range(len(part.names))]))
        for part in parts
    ):
        return True
    raise InputError(
        f"There are several tables: {listing(file.name for file in files)}. Open one at a time, "
        "the training bags first and then the test bags."
    )
