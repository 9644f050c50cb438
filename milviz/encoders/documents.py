"""`read_documents`: a bag is a document, and an instance a sentence."""

from pathlib import Path
from typing import Any

import numpy as np

from milviz._utils.errors import InputError, listing
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted
from milviz.data.bags import Bags, text_array
from milviz.data.originals import Document
from milviz.data.text_model import TextModel
from milviz.encoders.choosing import choose
from milviz.encoders.corpus import document_rows, texts_of
from milviz.encoders.minilm import sentence_vectors
from milviz.encoders.rows import checked_options
from milviz.encoders.sentences import sentence_spans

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
    rows = document_rows(source, options, like)
    described, texts = rows.described(), list(texts_of(rows, options.get("encoding")))
    theirs = like and like.schema.text_model
    spans = [sentence_spans(text, not theirs or theirs.knows_scripts) for text in texts]
    column_of = dict(zip(rows.roles, rows.names, strict=True))
    if len(described) < len(texts) and column_of.get("text", "").lower().startswith("sentence"):
        spans = [own and [[own[0][0], own[-1][1]]] for own in spans]  # they are cut already
    counts = np.array([len(each) for each in spans])
    if not counts.any():
        raise InputError("The documents hold no words.")
    if len(empty := described.ids[described.bag_of_instance[counts == 0]]):
        said = f"Left out {counted(len(empty), 'text')} with no words: {listing(empty)}."
        rows.notes.insert(0, said)
    cut = (text[a:b] for text, own in zip(texts, spans, strict=True) for a, b in own)
    sentences = text_array(" ".join(sentence.split()) for sentence in cut)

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
    parts = map(described.rows, range(len(described)))
    originals = {
        name: _document(texts[part], spans[part])
        for name, part in zip(described.ids, parts, strict=True)
        if any(spans[part])
    }
    if len(described) < len(texts):
        rows.notes.append(f"Rows with the same {column_of['bag']!r} were joined as one document.")
    return rows.encoded(
        counts, features, (chosen, names), like, texts=sentences, originals=originals
    )


def _document(passages: list[str], spans: list[list[list[int]]]) -> Document:
    placed, start = [], 0
    for passage, within in zip(passages, spans, strict=True):
        placed += [[start + a, start + b] for a, b in within]
        start += len(passage) + len(_BETWEEN_ROWS)
    return Document(_BETWEEN_ROWS.join(passages), placed)
