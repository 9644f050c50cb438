"""`read_documents`: a bag is a document, and an instance a sentence."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError, listing
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted
from milviz.data.bags import Bags, text_array
from milviz.data.originals import Document
from milviz.data.text_model import TextModel
from milviz.encoders.choosing import choose
from milviz.encoders.folders import is_paperwork, is_table, rows_of_files
from milviz.encoders.minilm import sentence_vectors
from milviz.encoders.rows import Rows, checked_options, table_in
from milviz.encoders.sentences import sentence_spans
from milviz.io.column import cell_text
from milviz.io.files import File, gather
from milviz.io.questions import Question
from milviz.io.roles import NAMES, name_key, suggested_role
from milviz.io.text import as_utf8

_BETWEEN_ROWS = "\n\n"


def read_documents(
    source: Any,
    encoder: str | None = None,
    *,
    like: Bags | None = None,
    model_folder: str | Path | None = None,
    progress: Progress = silent,
    **roles: Any,
) -> Bags:
    """Cut documents into sentences and encode them. What was guessed is in ``notes``.

    Parameters
    ----------
    source : a table or frame with a document in each row; or text files, in a folder for each
        class or beside a table of labels. A path, a zip, or a dict of file name → bytes.
    encoder : ``"tfidf"``, the default, or one that is downloaded when first named:
        ``"minilm"`` for English, or ``"multilingual"``.
    like : training bags, whose encoder and roles are used.
    model_folder : a copy of the pretrained model, in place of the download.
    progress : called with the share done and the step. It cancels by raising.
    roles : as in `read_bags`. A column with no role is kept for display.
    """
    options = checked_options(roles, "documents")
    chosen = choose("documents", encoder, model_folder, like)
    rows, texts = document_rows(source, options, like)
    theirs = like and like.schema.text_model
    spans = [sentence_spans(text, not theirs or theirs.knows_scripts) for text in texts]
    has_words = np.array([bool(each) for each in spans])
    if not has_words.any():
        raise InputError("The documents hold no words.")
    if not has_words.all():
        empty = rows.frame[rows.column("bag") or rows.file_column][~has_words]
        rows.notes.append(
            f"Left out {counted(len(empty), 'text')} with no words: {listing(empty)}."
        )
        rows.frame = rows.frame[has_words]
    described, order = rows.described(like)
    order = np.flatnonzero(has_words)[order]
    sentences = text_array(" ".join(texts[i][a:b].split()) for i in order for a, b in spans[i])
    counts = [len(spans[i]) for i in order]

    names: Any
    if chosen.name == "tfidf":
        progress(0, "Weighing the words")
        is_test = np.zeros(len(described), bool) if described.is_test is None else described.is_test
        is_training = np.repeat(~is_test[described.bag_of_instance], counts) | is_test.all()
        names = theirs or TextModel.fit(sentences[is_training])
        features = names.transform(sentences)
    else:
        features = sentence_vectors(sentences, chosen, encoder is not None, progress, rows.notes)
        names = [f"{chosen.name} {j + 1}" for j in range(features.shape[1])]
    originals = {
        name: _document([texts[i] for i in part], [spans[i] for i in part])
        for name, part in zip(described.ids, described.per_bag(order), strict=True)
    }
    if len(described) < len(order):
        rows.notes.append(f"Rows with the same {rows.column('bag')!r} were joined as one document.")
    made_by = chosen, names
    return rows.bags(
        described, counts, features, made_by, like, texts=sentences, originals=originals
    )


def _document(passages: list[str], spans: list[list[list[int]]]) -> Document:
    placed, start = [], 0
    for passage, within in zip(passages, spans, strict=True):
        placed += [[start + a, start + b] for a, b in within]
        start += len(passage) + len(_BETWEEN_ROWS)
    return Document(_BETWEEN_ROWS.join(passages), placed)


def document_rows(
    source: Any, options: Mapping[str, Any], like: Bags | None
) -> tuple[Rows, list[str]]:
    """The rows with their roles, and each one's text."""
    if isinstance(source, pd.DataFrame):
        return _rows_of_table(source.map(cell_text).rename(columns=str), options, like)
    notes: list[str] = []
    files = gather(source, notes)
    files = [file for file in files if not is_paperwork(file)] or files
    tables = [file for file in files if is_table(file)]
    plain = [file for file in files if file.kind == "text" and file not in tables]
    if len(plain) == 1 and not tables and b"\t" in plain[0].read(2**16).partition(b"\n")[0].strip():
        plain, tables = [], plain  # as a spreadsheet saves a table under the name .txt
    if not plain and len(tables) == 1:
        return _rows_of_table(table_in(tables[0], options), options, like)
    if not plain:
        raise InputError(
            "Documents are read from one table, or from plain text files, but there are only "
            f"{listing(file.name for file in files)}."
        )
    others = [file.name for file in files if file.kind != "text" and file not in tables]
    plain, rows = rows_of_files(plain, tables, options, keep_all=like is not None)
    rows.notes += notes
    if others:
        rows.notes.append(f"These files are not plain text, so were left out: {listing(others)}.")
    rows.take_roles(options, like)
    return rows, [_text_in(file, options.get("encoding"), rows.notes) for file in plain]


def _text_in(file: File, encoding: str | None, notes: list[str]) -> str:
    data = file.read()
    if not data.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        return ""
    try:
        data, said = as_utf8(data, encoding)
    except InputError as error:
        error.args = (f"{file.name}: {error}",)
        raise
    notes += said
    return data.decode()


def _rows_of_table(
    frame: pd.DataFrame, options: Mapping[str, Any], like: Bags | None
) -> tuple[Rows, list[str]]:
    if frame.empty or frame.columns.has_duplicates:
        raise InputError("The table needs at least one row, and a name of its own for each column.")
    rows = Rows(frame.astype(str).reset_index(drop=True))
    rows.take_roles(options, like)
    if not (text := rows.column("text")):
        rows.roles[text := _text_column(rows)] = "text"
    for name in rows.free:
        if suggested_role(name) == "instance_label" and not rows.column("instance_label"):
            rows.roles[name] = "instance_label"
    if not rows.column("bag"):
        rows.roles[_id_column(rows)] = "bag"
    return rows, list(rows.frame[text])


def _text_column(rows: Rows) -> str:
    """The one called text; or else the one that is far the longest."""
    lengths = {name: rows.frame[name].str.len().mean() for name in rows.free}
    found = [name for name in lengths if name_key(name) == "text"]
    found = found or [name for name in lengths if lengths[name] > max(lengths.values()) / 2]
    if not found or not rows.frame[found[0]].map(lambda cell: any(map(str.isalpha, cell))).any():
        raise InputError(f"No column holds text; the columns are {listing(rows.frame.columns)}.")
    if len(found) > 1:
        samples = {name: [cell[:60] for cell in rows.frame[name][:2]] for name in found}
        raise Question("Which column holds the documents?", "text", samples)
    if name_key(found[0]) != "text":
        rows.notes.append(f"Column {found[0]!r} was taken as the documents.")
    return found[0]


def _id_column(rows: Rows) -> str:
    """The one called bag; or else the first that looks like ids; or else the rows' numbers."""
    for name in sorted(rows.free, key=lambda name: suggested_role(name) != "bag"):
        cells, key = rows.frame[name], name_key(name)
        is_named = key.endswith("id") or key in (*NAMES["bag-like"], "file", "filename", "name")
        is_named |= cells.str.fullmatch(r"(?=.*[^\W\d])\S*\d\S*").all()  # such as laptop-007
        is_distinct = cells.is_unique and cells.str.fullmatch(r"\S.{0,79}").all()
        if suggested_role(name) == "bag" or (
            is_distinct and (is_named or name == rows.frame.columns[0])
        ):
            return name
    name = "document" if "document" not in rows.frame else "document's row"
    rows.frame[name] = [str(row + 1) for row in range(len(rows.frame))]
    rows.notes.append("No column has a distinct id for each document, so they are numbered from 1.")
    return name
