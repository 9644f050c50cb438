"""Bags as CSV or .npz, in a form that `read_bags` reads back unchanged."""

import base64
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Array, Matrix, row_blocks, to_dense
from milviz._utils.errors import InputError
from milviz._utils.places import writing_to
from milviz.data.bags import Bags, BagsLike, as_bags
from milviz.data.labels import is_absent, labels_of
from milviz.data.outcomes import as_numbers, is_outcome
from milviz.io import npz_format
from milviz.io.column import Column
from milviz.io.leaks import find_leaks
from milviz.io.pictures import EMBEDDED
from milviz.io.reading import read_bags
from milviz.io.roles import is_plain_name, name_key, position_columns
from milviz.io.spreadsheet import safe_csv
from milviz.io.structure import counting_columns
from milviz.io.values import holds_numbers, id_values, label_values, lookalikes


def write_bags(bags: BagsLike, path: str | os.PathLike[str]) -> None:
    """Write bags as ``.csv`` or ``.npz``, by the path's ending. It is all written or none is."""
    bags, path = as_bags(bags), Path(path)
    ending = path.suffix.lower()
    if ending not in (".csv", ".npz"):
        raise InputError(f"Bags are written as .csv or .npz, and {path.name!r} ends in neither.")
    check_replaceable(path, _holds_written_bags, "a file that write_bags wrote")
    with writing_to(path), replacing(path) as stream:
        if ending == ".csv":
            stream.writelines(_csv_blocks(bags))
        else:  # uncompressed, so that no limit on unpacking can keep it from being read
            np.savez(stream, allow_pickle=False, **npz_format.to_arrays(bags))


def check_replaceable(path: Path, is_ours: Callable[[Path], bool], what: str) -> None:
    if path.is_file() and path.stat().st_size and not is_ours(path):
        raise InputError(f"{path} is not replaced: it is not {what}. Choose another name.")


def _holds_written_bags(path: Path) -> bool:
    """A CSV bears no mark, but one that `write_bags` wrote is written the same way again."""
    with suppress(InputError, OSError, BadZipFile):
        if path.suffix.lower() == ".npz":
            with ZipFile(path) as archive:
                return f"{npz_format.VERSION_KEY}.npy" in archive.namelist()
        content = path.read_bytes()
        return content.startswith(b"bag") and bags_to_csv(read_bags(path)) == content
    return False


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream that takes the place of ``path`` only once it is complete."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def bags_to_csv(bags: Bags) -> bytes:
    """One instance a row. A text is written itself, and not the features made from it."""
    return b"".join(_csv_blocks(bags))


def _csv_blocks(bags: Bags) -> Iterator[bytes]:
    schema = bags.schema
    has_own_text = bags.texts is not None and schema.text_model is not None
    n_written = schema.n_plain if has_own_text else schema.n_features
    rows = bags.instances if n_written == bags.n_features else bags.instances[:, :n_written]
    names = bags.feature_names[:n_written]
    as_pairs = sparse.issparse(rows) and schema.names is None and not schema.categories
    doubtful = {j for j, leak in find_leaks(bags).items() if leak.is_certain}
    doubtful.update(position_columns([*map(name_key, names), *["text"] * has_own_text]))
    if not bags.is_sparse:
        doubtful.update(counting_columns(rows, bags.bag_of_instance))
        firsts = rows[bags.offsets[:-1]]  # a number for each bag could pass for an id or a date
        is_even = (firsts == rows[bags.offsets[1:] - 1]) | np.isnan(firsts)
        if bags.n_instances > len(bags):
            doubtful.update(np.flatnonzero(is_even.all(axis=0) & (firsts != firsts[0]).any(axis=0)))
    tags = {
        j: " [numeric]" for j, name in enumerate(names) if j in doubtful or not is_plain_name(name)
    }
    tags |= dict.fromkeys(schema.categories, " [categorical]")
    headers = [name + tags.get(j, "") for j, name in enumerate(names)]
    leading = _leading_columns(bags, has_own_text, {*names, *bags.columns})
    width = len(leading) + (rows.nnz // rows.shape[0] if as_pairs else n_written)
    for block in row_blocks(bags.n_instances, 4 * width):
        if as_pairs:
            features = pd.DataFrame({f"features [sparse {n_written}]": _pairs(rows[block])})
        else:
            features = feature_frame(to_dense(rows[block]).astype(float), schema.categories)
            features.columns = pd.Index(headers)
        described = pd.DataFrame({header: cells[block] for header, cells in leading.items()})
        yield safe_csv(pd.concat([described, features], axis=1), header=block.start == 0)


def _leading_columns(bags: Bags, has_own_text: bool, taken: set[str]) -> dict[str, Array]:
    """Header → cells. A header gets a tag with its role wherever a guess could go wrong."""
    columns: dict[str, Array] = {}

    def add(name: str, role: str, cells: Array | None, is_tagged: bool = False) -> None:
        if cells is not None:
            while name in taken:
                name, is_tagged = f"{name}_", True
            columns[f"{name} [{role}]" if is_tagged else name] = cells

    def per_row(values: Array | None) -> Array | None:
        return None if values is None else values[bags.bag_of_instance]

    labels = np.array(
        [None if is_absent(label) else label for label in labels_of(bags)], dtype=object
    )
    words = np.array(list({label for label in labels if isinstance(label, str)}), dtype=object)
    would_change = id_values(bags.ids) is not bags.ids or bool(lookalikes(bags.ids))
    add("bag", "bag", per_row(bags.ids), would_change)
    if bags.outcome:
        add(bags.outcome, "outcome", per_row(labels), True)
    elif len(words) or is_outcome(as_numbers(labels)) is False:
        would_change = label_values(Column(words), []) != list(words)
        is_measured = len(words) > 2 and holds_numbers(Column(words))
        add("label", "label", per_row(labels), would_change or is_measured)
    else:
        add("label", "classes", per_row(labels), True)
    add("instance", "instance", bags.instance_ids, _may_be_measured(bags.instance_ids))
    keys = bags.instance_labels
    add("instance_label", "instance_label", None if keys is None else keys.astype(int))
    sides = None if bags.is_test is None else np.where(bags.is_test, "test", "train")
    add("split", "split", per_row(sides))
    add("group", "group", per_row(bags.groups))
    add("site", "site", per_row(bags.sites), _may_be_measured(bags.sites))
    if bags.coordinates is not None:
        for axis, values in zip("xy", bags.coordinates.T, strict=True):
            add(axis, "position", values, True)
    for name, values in bags.columns.items():
        columns[name if name == "concept" else f"{name} [display]"] = values
    if bags.pictures is not None:
        uris = [png and EMBEDDED + base64.b64encode(png).decode() for png in bags.pictures]
        add("picture", "picture", np.array(uris, dtype=object), True)
    if bags.texts is not None:
        is_odd = not has_own_text or not any(" " in text for text in bags.texts[:20])
        add("text", "text" if has_own_text else "display", bags.texts, is_odd)
    return columns


def _may_be_measured(ids: Array | None) -> bool:
    return ids is not None and any("." in name or "," in name for name in ids)


def feature_frame(values: Array, categories: dict[int, tuple[str, ...]]) -> pd.DataFrame:
    is_whole = ((values == np.round(values)) & (np.abs(values) < 2**53)).all(axis=0)
    columns: dict[int, Any] = {}
    for j, column in enumerate(values.T):
        if j in categories:
            names = np.array([*categories[j], None], dtype=object)
            columns[j] = names[np.nan_to_num(column, nan=-1).astype(int)]
        else:
            columns[j] = column.astype(np.int64) if is_whole[j] else column
    return pd.DataFrame(columns, index=range(len(values)))


def _pairs(rows: Matrix) -> list[str]:
    pairs = [
        f"{j + 1}:{x!r}" for j, x in zip(rows.indices.tolist(), rows.data.tolist(), strict=True)
    ]
    return [" ".join(pairs[a:b]) for a, b in zip(rows.indptr, rows.indptr[1:], strict=False)]
