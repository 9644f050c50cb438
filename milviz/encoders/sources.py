"""Whether a source holds images, documents or features, and reading it as what it is."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, silent
from milviz.data.bags import Bags
from milviz.encoders.choosing import kind_of_encoder
from milviz.encoders.documents import document_rows, read_documents, sentence_spans
from milviz.encoders.folders import is_paperwork, is_table
from milviz.encoders.images import image_rows, read_images
from milviz.encoders.rows import Rows, checked_options, table_in
from milviz.io.files import File, blamed_on, gather
from milviz.io.photographs import is_image
from milviz.io.reading import Reading, read_with_options
from milviz.io.roles import FORMAT_OPTIONS, NAMES, name_key

READERS: dict[str, Callable[..., Bags]] = {"images": read_images, "documents": read_documents}
IMAGE_OPTIONS = ("patch_size", "overlap", "masks")
RAW_OPTIONS = ("encoder", "model_folder", *IMAGE_OPTIONS)
_ARRAYS = ("npy", "npz", "hdf5", "matlab", "matlab 7.3", "pickle")
_PROSE = re.compile(r"([^\W\d_]+[,.!?']? ){4}|[^\x00-\u2fff]{8}")
_BAG_NAMES = {*NAMES["bag"], *NAMES["bag-like"]} - {*NAMES["group"]}


def kind_of(source: Any, options: Mapping[str, Any] | None = None, like: Bags | None = None) -> str:
    """``"images"``, ``"documents"`` or ``"features"``. An encoder among the options decides."""
    options = options or {}
    if options.get("encoder"):
        return kind_of_encoder(options["encoder"])
    made_by = None if like is None else like.schema.encoder
    is_pipe = isinstance(source, str | Path) and not (
        Path(source).is_file() or Path(source).is_dir()
    )
    if is_pipe or (like is not None and made_by is None):
        return "features"
    files = [file for file in gather(source) if is_image(file) or not is_paperwork(file)]
    if any(file.kind in _ARRAYS for file in files):
        return "features"
    if made_by is not None:
        return kind_of_encoder(made_by.name)
    tables = [file for file in files if is_table(file)]
    plain = [f for f in files if f.kind == "text" and not is_image(f) and not is_table(f)]
    try:
        if sum(map(is_image, files)) > len(plain):
            named = any(_has_instances(table_in(file, options), options) for file in tables)
            return "features" if named else "images"
        if len(plain) > 2 and 2 * sum(map(_has_prose, plain[:20])) > len(plain[:20]):
            return "documents"
        if len(tables + plain) == 1 and _has_prose(file := (tables + plain)[0]):
            return "documents" if _has_documents(table_in(file, options), options) else "features"
    except InputError:  # the reader will say what is wrong, or ask
        return "images" if any(map(is_image, files)) else "features"
    return "features"


def read_source(
    source: Any,
    options: Mapping[str, Any],
    like: Bags | None = None,
    *,
    shared: bool = True,
    progress: Progress = silent,
) -> Bags:
    """`read_with_options` for every kind of source. The options may include `RAW_OPTIONS`."""
    options = {name: value for name, value in options.items() if value is not None}
    kind = kind_of(source, options, like)
    wrong = {"features": RAW_OPTIONS, "documents": IMAGE_OPTIONS, "images": ()}[kind]
    for name in (name for name in wrong if name in options):
        raise InputError(
            f"The files were read as {kind}, which have no {name.replace('_', ' ')}. If they are "
            "something else, name its encoder (encoder=, --encoder)."
        )
    if kind == "features":
        return read_with_options(source, options, like, shared=shared)
    if shared and like is not None:  # roles follow by `like`, and masks are of the training images
        kept = {*FORMAT_OPTIONS, *RAW_OPTIONS} - (
            set() if options.get("masks") is False else {"masks"}
        )
        options = {name: value for name, value in options.items() if name in kept}
    return READERS[kind](source, like=like, progress=progress, **options)


@dataclass(frozen=True, eq=False)
class Outline(Reading):
    """Raw files before they are encoded. Its ``bags`` have an instance for each row or file."""

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    first_text: str = ""

    def head(self, columns: Sequence[int], n_rows: int) -> list[list[str]]:
        return [self.frame.iloc[:n_rows, j].tolist() for j in columns]


def outline(source: Any, kind: str, options: Mapping[str, Any], masks: Any = None) -> Outline:
    """Their columns, roles and labels, or what the reader would ask or refuse."""
    rows, texts, bags, refusal = Rows(pd.DataFrame()), [""], None, None
    try:
        options = checked_options(options, kind)
        if kind == "images":
            rows = image_rows(source, masks, options, None)[2]
        else:
            rows, texts = document_rows(source, options, None)
        bags = rows.described(None)[0]
    except InputError as error:
        refusal = error
    names = list(rows.frame.columns)
    roles = [rows.roles.get(name, "display") for name in names]
    first = next(filter(sentence_spans, texts), "")
    return Outline(bags, refusal, names, roles, frame=rows.frame, first_text=first)


def _has_prose(file: File) -> bool:
    """A glance at the start, so that a large table of numbers is not parsed twice."""
    with blamed_on(file.name):
        if file.kind == "excel":
            head = pd.read_excel(io.BytesIO(file.read()), nrows=50, header=None).to_csv()
        elif file.kind == "parquet":
            from pyarrow.parquet import ParquetFile

            with file.open() as stream:
                head = str(next(ParquetFile(stream).iter_batches(20)).to_pydict())
        else:
            head = file.read(2**16).replace(b"\0", b"").decode(errors="ignore")
            head = re.sub(r"(?m)^[%#@|].*", "", head)  # the comments of ARFF and its like
    return len(_PROSE.findall(head)) > min(4, len(head) // 200)


def _repeats_a_bag(frame: pd.DataFrame, options: Mapping[str, Any]) -> bool:
    """Whether a row is an instance. A few rows that were entered twice do not make it so."""
    names = {name_key(str(options["bag"]))} if "bag" in options else _BAG_NAMES
    ids = [name for name in frame.columns if name_key(name) in names]
    return bool(ids) and all(frame[name].nunique() < 0.9 * len(frame) for name in ids)


def _has_instances(frame: pd.DataFrame, options: Mapping[str, Any]) -> bool:
    """Whether a table beside pictures holds their features, a row an instance."""
    numbers = frame.head(200).apply(pd.to_numeric, errors="coerce")
    has_measurements = ((numbers % 1 > 0).any().sum() > 1) or numbers.notna().all().sum() > 8
    return has_measurements or _repeats_a_bag(frame, options)


def _has_documents(frame: pd.DataFrame, options: Mapping[str, Any]) -> bool:
    head = frame.head(200)
    longest = max(head.columns, key=lambda name: head[name].str.len().sum())
    is_long = np.mean([len(sentence_spans(cell)) > 1 for cell in head[longest]]) > 0.3
    return bool(is_long) and not _repeats_a_bag(frame, options)
