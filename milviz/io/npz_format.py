"""milviz's own .npz: plain arrays and one JSON text, so that reading it runs no code."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz.data.bags import PER_BAG, PER_INSTANCE, Bags, offsets_of
from milviz.data.outcomes import are_measured
from milviz.data.schema import Schema
from milviz.data.text_model import TextModel
from milviz.io.files import blamed_on
from milviz.io.layouts.numpy_files import checked_sparse
from milviz.io.limits import check_shape
from milviz.io.pictures import thumbnail
from milviz.io.roles import ROLES, FileBags, Origin, origin_of

VERSION_KEY = "milviz_format"
VERSION = 1
_TEXT_FIELDS = ("ids", "groups", "sites", "instance_ids", "texts")
_FLAG_FIELDS = ("is_test", "instance_labels")


def to_arrays(bags: Bags) -> dict[str, Array]:
    schema, rows = bags.schema, bags.instances
    arrays: dict[str, Array] = {VERSION_KEY: np.array(VERSION), "offsets": bags.offsets}
    if sparse.issparse(rows):
        arrays |= {"values": rows.data, "value_columns": rows.indices, "row_ends": rows.indptr}
    else:
        arrays["instances"] = np.asarray(rows, float)
    fields = {name: getattr(bags, name) for name in PER_BAG + PER_INSTANCE}
    fields |= {f"column_{j}": values for j, values in enumerate(bags.columns.values())}
    if (pictures := fields.pop("pictures")) is not None:
        arrays["picture_bytes"] = np.frombuffer(b"".join(p or b"" for p in pictures), np.uint8)
        arrays["picture_ends"] = offsets_of([len(picture or b"") for picture in pictures])
    listed = {}
    for name, values in fields.items():
        if values is not None and values.dtype.kind in "OT":
            listed[name] = values.tolist()
        elif values is not None:
            arrays[name] = values
    if model := schema.text_model:
        arrays |= {"idf": model.idf, "text_components": model.components}
    described = {
        "n_features": schema.n_features,
        "names": schema.names,
        "categories": list(schema.categories.items()),
        "words": model and model.words,
        "knows_scripts": model and model.knows_scripts,
        "image_shape": schema.image_shape,
        "columns": list(bags.columns),
        "notes": bags.notes,
        "outcome": bags.outcome,
        "origin": asdict(origin_of(bags)),
        "lists": listed,
    }
    text = json.dumps(
        described, default=lambda v: v.item() if isinstance(v, np.generic) else str(v)
    )
    return arrays | {"description": np.frombuffer(text.encode(), np.uint8)}


def from_arrays(arrays: dict[str, Array]) -> Bags:
    """The notes are not read: they describe guesses that were made of another file."""
    try:
        return _bags(arrays)
    except (LookupError, TypeError, ValueError) as error:  # a part is absent, or of another kind
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"Its parts do not fit together: the file is damaged ({error})."
        ) from error


def _bags(arrays: dict[str, Array]) -> Bags:
    version = int(arrays[VERSION_KEY])
    if version > VERSION:
        raise InputError(
            f"A newer milviz wrote this file, in format {version}; this one reads up to format "
            f"{VERSION}. Update milviz."
        )
    described = json.loads(arrays["description"].tobytes())
    schema = _schema(described, arrays)
    offsets = arrays["offsets"].astype(np.int64)
    shape = (int(offsets[-1]), schema.n_features)
    check_shape(*shape, is_sparse="instances" not in arrays)
    if "instances" in arrays:
        rows = arrays["instances"].astype(float)
    else:
        rows = checked_sparse(arrays["values"], arrays["value_columns"], arrays["row_ends"], shape)
    _require(rows.shape == shape and offsets[0] == 0 < np.diff(offsets).min(), "offsets")

    def field(name: str, length: int) -> Any:
        values = arrays[name].copy() if name in arrays else None
        if name in described["lists"]:
            values = np.array(described["lists"][name], dtype=object)
        if values is not None:
            _require(values.shape == ((length, 2) if name == "coordinates" else (length,)), name)
            _require(name not in _FLAG_FIELDS or values.dtype == bool, name)
            _require(name not in _TEXT_FIELDS or all(isinstance(v, str) for v in values), name)
        return values

    fields = {name: field(name, len(offsets) - 1) for name in PER_BAG}
    fields |= {name: field(name, shape[0]) for name in PER_INSTANCE}
    fields["pictures"] = _pictures(arrays, shape[0]) if "picture_ends" in arrays else None
    columns = {str(n): field(f"column_{j}", shape[0]) for j, n in enumerate(described["columns"])}
    _require(fields["ids"] is not None and all(c is not None for c in columns.values()), "ids")
    origin = described["origin"]
    outcome = described.get("outcome", "outcome" if are_measured(fields["labels"]) else None)
    roles = tuple((int(j), str(name), role) for j, name, role in origin["roles"] if role in ROLES)
    check_shape(0, origin["n_columns"], is_sparse=True)
    return FileBags(
        instances=rows,
        offsets=offsets,
        schema=schema,
        columns=columns,
        outcome=outcome and str(outcome),
        origin=Origin("milviz .npz", bool(origin["has_header"]), origin["n_columns"], roles),
        **fields,
    )


def _require(is_sound: Any, part: str) -> None:
    if not is_sound:
        raise InputError(f"The part {part!r} does not fit the rest: the file is damaged.")


def _schema(described: dict[str, Any], arrays: dict[str, Array]) -> Schema:
    model = None
    if words := described["words"]:
        idf, components = (arrays[name].astype(float) for name in ("idf", "text_components"))
        _require(idf.shape == components.shape[1:] == (len(words),), "text_components")
        knows_scripts = bool(described.get("knows_scripts"))
        model = TextModel(tuple(map(str, words)), idf, components, knows_scripts)
    names, image = described["names"], described["image_shape"]
    schema = Schema(
        int(described["n_features"]),
        None if names is None else tuple(map(str, names)),
        {int(j): tuple(map(str, values)) for j, values in described["categories"]},
        model,
        image and (int(image[0]), int(image[1])),
    )
    _require(schema.n_plain >= 0 and (names is None or len(names) == schema.n_plain), "names")
    _require(all(0 <= j < schema.n_plain for j in schema.categories), "categories")
    _require(not image or image[0] * image[1] == schema.n_features, "image_shape")
    return schema


def _pictures(arrays: dict[str, Array], n_instances: int) -> Array:
    data, ends = arrays["picture_bytes"].tobytes(), arrays["picture_ends"]
    _require(len(ends) == n_instances + 1 and (np.diff(ends) >= 0).all(), "picture_ends")
    pictures = np.full(n_instances, None, dtype=object)
    for i in np.flatnonzero(np.diff(ends)):
        with blamed_on("A picture"):
            pictures[i] = thumbnail(data[ends[i] : ends[i + 1]])
    return pictures
