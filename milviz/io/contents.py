"""What a file, folder, archive or upload holds: features, documents, images or slides."""

import io
import re
from collections import Counter
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.bags import text_array
from milviz.io.column import Column
from milviz.io.files import File, blamed_on, gather
from milviz.io.finding import owners_of
from milviz.io.layouts.one_file import ARRAYS
from milviz.io.photographs import is_image
from milviz.io.recognise import is_paperwork, recognise, table_in
from milviz.io.roles import FEATURE_ROLES, NAMES, Format, name_words, names_id, suggested_role
from milviz.io.scans import are_slides, is_annotation, may_be_slide, without_parts
from milviz.io.table import Table
from milviz.io.values import SIDES

_TABLE = re.compile(r"(?i).*\.(csv|tsv|tab|jsonl|ndjson|arff)")
_OF_LABELS = {"label", "labels", "annotation", "annotations", "metadata", "split", "splits"}
_BOX = re.compile(r"b?box.*|[xy]c?\d?|[xy](min|max|center|centre)|[wh]|width|height|area")
_PROSE = re.compile(r"([^\0-@]+[,.!?']? ){4}|[^\0-\u07ff]{8}|(\\u\w{4} ?){8}")
_SENTENCES = re.compile(  # Thai and Lao end theirs with a space
    r"[.!?]\W*\s\w|[。！？।؟۔։።။។།\n]\s*\w|^.{200}|[\u0e01-\u0eff]{12} [\u0e01-\u0eff]{8}"
)
_BAG_LIKE = {*NAMES["bag-like"]} - {*NAMES["group"]}
_WIDE = 8  # columns of measurements; fewer may be facts about a picture, such as age and weight
_LARGEST_LIST = 2**26  # bytes of a table that only lists files


@dataclass(frozen=True)
class Contents:
    """``items`` are the files that are a bag each. If there are none, ``tables`` hold the bags."""

    kind: str
    items: list[File]
    tables: list[File]
    notes: list[str]


def contents_of(source: Any, options: Mapping[str, Any], kind: str | None = None) -> Contents:
    """Unless ``kind`` is known, the first of these that holds decides.

    1. A file of arrays or of cells: features.
    2. Scanners' files or pyramids, and no table that holds bags itself: slides.
    3. Mostly images, and no such table: images.
    4. Mostly files of prose, and no such table: documents.
    5. Tables with a text of several sentences for each bag: documents.
    6. Anything else: features.
    """
    notes: list[str] = []
    files = gather(source, notes)
    images = [file for file in files if is_image(file)]
    others = [file for file in files if not is_image(file)]
    if kind is None and any(file.kind in (*ARRAYS, "fcs") for file in files):
        return Contents("features", [], files, notes)
    if kind == "slides" or (kind is None and are_slides(files, options)):
        found = _slides_among(files, notes)
        if kind or _are_bags(found.items, found.tables, options):
            return found
        return Contents("features", [], files, notes)
    tables, texts = _tables_and_texts(others, are_lists=len(images) > len(others))
    if kind is None:
        rivals = [  # YOLO keeps a text of boxes for each image, in a folder of labels
            file
            for file in {*others} - {*tables}
            if _OF_LABELS.isdisjoint(name_words(file.name)) and not is_paperwork(file)
        ]
        if len(images) >= max(len(rivals), 3 * bool(tables)) and _are_bags(images, tables, options):
            kind = "images"
        elif len(texts) > 2 and _are_prose(texts) and _are_bags(texts, tables, options):
            kind = "documents"
        elif _have_documents(tables, options):
            kind, texts = "documents", []
        else:
            return Contents("features", [], files, notes)
    elif kind == "documents" and not _are_bags(texts, tables, options):
        texts = []
    items = images if kind == "images" else texts
    used = {*items, *tables}
    if used and (passed := [file.name for file in files if file not in used]):
        notes.append(f"Passed over, as no part of the bags: {listing(passed, 4)}.")
    return Contents(kind, items, tables if used else files, notes)


def _slides_among(files: list[File], notes: list[str]) -> Contents:
    slides = [file for file in without_parts(files) if may_be_slide(file)]
    rest = [f for f in without_parts(files) if not (may_be_slide(f) or is_annotation(f))]
    tables = _tables_and_texts([file for file in rest if not is_image(file)], are_lists=True)[0]
    passed = [file.name for file in rest if file not in tables]
    said = f"Passed over, as no part of the bags: {listing(passed, 4)}."
    return Contents("slides", slides, tables, notes + [said] * bool(passed))


def _tables_and_texts(files: list[File], are_lists: bool) -> tuple[list[File], list[File]]:
    """Paperwork and a corpus's side files, such as its vocabulary, are neither."""
    readable = [file for file in files if file.kind in ("text", "excel", "parquet")]
    texts = [file for file in readable if _ending(file) in (".txt", ".md", ".rst")]
    n_texts = Counter(file.bare_path.parent for file in texts if is_paperwork(file))
    # A folder full of them holds documents, and not paperwork.
    spared = {f for f in texts if n_texts[f.bare_path.parent] > 3 and not f.stem.isupper()}
    data = [file for file in readable if file in spared or not is_paperwork(file)]
    tables = dict.fromkeys(file for file in data if _is_table(file, len(data) <= 3))
    plain = [file for file in data if file not in tables and _ending(file) != ".json"]
    # Documents lie in the innermost folders: what lies beside those folders is about them.
    within = Counter(folder for file in plain for folder in file.bare_path.parents)
    own = Counter(file.bare_path.parent for file in plain)
    texts = []
    for file in plain:
        is_beside = 2 * own[file.bare_path.parent] < within[file.bare_path.parent]
        if (is_beside or are_lists) and set(name_words(file.stem)) - {"list"} <= SIDES.keys():
            tables[file] = None  # train.txt lists the files of a side
        elif not is_beside:
            texts.append(file)
    usual = [file for file in texts if _ending(file) in ("", ".txt")]
    return list(tables), usual if 2 * len(usual) >= len(texts) else texts


def _is_table(file: File, is_one_of_few: bool) -> bool:
    """By its name; among few files also by tabs, or by a header that names a role."""
    words = set(name_words(file.stem))
    is_named = bool(words & _OF_LABELS) and words <= {*_OF_LABELS, *SIDES, "image", "class", "all"}
    if file.kind != "text" or _TABLE.fullmatch(file.name) or is_named:
        return True
    if _ending(file) == ".json":
        return is_one_of_few or bool(words & {*_OF_LABELS, *SIDES})
    first, _, rest = _head(file).strip().partition("\n") if is_one_of_few else ("", "", "")
    names = [name.strip('" \r') for name in re.split("[,;|]", first)]
    return bool(rest) and ("\t" in first or (len(names) > 1 and any(map(suggested_role, names))))


def _ending(file: File) -> str:
    """Blank where what follows the last dot is part of the name, as in ``mail.0042``."""
    ending = PurePosixPath(file.name).suffix.lower()
    return ending if ending[1:].isalpha() else ""


def _are_bags(items: list[File], tables: list[File], options: Mapping[str, Any]) -> bool:
    """Whether the tables at most describe these files. Else the files merely come with them."""
    if len(tables) > max(8, len(items) / 2) or any(t.size > _LARGEST_LIST for t in tables):
        return False
    stems = text_array(file.bare_path.name for file in items)
    for file in tables if items else ():
        with suppress(InputError):  # the reader will say what is wrong, or ask
            table = table_in(file, Format.of(options), set(stems))
            if table and _holds_bags(table, stems, options):
                return False
    return bool(items)


def _holds_bags(table: Table, stems: Array, options: Mapping[str, Any]) -> bool:
    lists_files, is_list, free = False, False, []
    for j, name in enumerate(table.names[:200]):
        column, role = table.column(j), suggested_role(name)
        is_chance = column.is_numeric and len(column.values) > 2 * len(stems) and not names_id(name)
        n_named = (owners_of(column.values, stems) >= 0).sum()
        if 2 * n_named > min(table.n_rows, len(stems)) and not is_chance:
            is_of_instances = role == "instance" or table.keys[j] == "picture"
            lists_files, is_list = True, column.rows_a_value < 1.1 and not is_of_instances
        elif role in (None, "text", *FEATURE_ROLES) and not _BOX.fullmatch(table.keys[j]):
            free.append(column)
    n_measured = sum(not column.is_discrete for column in free)
    # With a row for each image, a slide or a patient groups the images, unless more says otherwise.
    names = NAMES["bag-like"] if n_measured > _WIDE else () if is_list else _BAG_LIKE
    if bag := _repeated_bag(table, options, names):
        return not all(column.is_constant_within(bag) for column in free)
    has_data = n_measured > 1 or _has_long_texts(table)
    return has_data and not lists_files and table.n_rows > len(stems)


def _repeated_bag(table: Table, options: Mapping[str, Any], names: Container[str]) -> Column | None:
    """The column of bags, if a row is an instance. A few rows entered twice do not make it so."""
    found = [
        j for j, role in table.roles.items() if role == "bag" and table.column(j).n_classes > 3
    ]
    found += [j for j, key in enumerate(table.keys) if key in NAMES["bag"] or key in names]
    with suppress(InputError):  # it may be a column of another table
        found = [table.position(options["bag"])] if options.get("bag") is not None else found
    columns = map(table.column, found)
    return next((c for c in columns if c.rows_a_value > 1.1 and c.n_classes > 1), None)


def _have_documents(tables: list[File], options: Mapping[str, Any]) -> bool:
    """A glance comes first, so that a large table of numbers is not parsed twice."""
    with suppress(InputError):
        if tables and _are_prose([max(tables, key=lambda file: file.size)]):
            table = recognise(tables, Format.of(options))
            assert isinstance(table, Table)
            if not (bag := _repeated_bag(table, options, _BAG_LIKE)):
                return _has_long_texts(table)
            # A row that held a list of sentences, and nothing else for each of them.
            is_list = "bag" in table.roles.values() and not (table.verbatim or table.is_bag_by_bag)
            columns = map(table.column, range(len(table.names)))
            varying = [column for column in columns if not column.is_constant_within(bag)]
            return is_list and len(varying) == 1 and not varying[0].is_numeric
    return False


def _has_long_texts(table: Table) -> bool:
    return any(
        np.mean([bool(_SENTENCES.search(text)) for text in texts]) > 0.3
        and _PROSE.search(" ".join(texts))
        for texts in (column.values[:200] for column in table.cells.values())
    )


def _are_prose(files: list[File]) -> bool:
    heads = [_head(file) for file in files[:: len(files) // 20 + 1]]
    heads = [re.sub(r"(?m)^[%#@|].*", "", head) for head in heads]  # as the comments of ARFF
    return 2 * sum(len(_PROSE.findall(h)) > min(4, len(h) // 200) for h in heads) > len(heads)


def _head(file: File) -> str:
    with blamed_on(file.name):
        if file.kind == "excel":
            return pd.read_excel(io.BytesIO(file.read()), nrows=50, header=None).to_csv()
        if file.kind == "parquet":
            from pyarrow.parquet import ParquetFile

            with file.open() as stream:
                return str([b.to_pydict() for b in islice(ParquetFile(stream).iter_batches(20), 1)])
    return file.read(2**16).replace(b"\0", b"").decode(errors="replace")
