"""A run's objects as JSON and plain arrays, and back. Only the schema's types are ever built."""

import base64
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.export.references import Unread
from milviz.export.schema import MIGRATIONS, key_of, kinds, saved_fields
from milviz.export.schema.record import Record
from milviz.models.base import BagEstimator
from milviz.models.methods import OF_RUNS

_METHOD = "estimator"  # the field that holds a fitted method's key


class NewerFile(Exception):
    """The file is sound, but holds something that this release does not know."""


class Encoder:
    """An object that is met twice is written once. ``arrays`` collects the numeric arrays.

    ``rewrite`` gives what is written in an object's place.
    """

    def __init__(self, rewrite: Callable[[Any], Any] = lambda value: value) -> None:
        self._rewrite = rewrite
        self.arrays: list[Any] = []
        self.objects: list[dict[str, Any]] = []
        self._seen: dict[int, tuple[int, Any]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, bytes):
            return {"bytes": base64.b64encode(value).decode()}
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.encode([key, item]) for key, item in value.items()]}
        if id(value) not in self._seen:
            self.objects.append(self._described(self._rewrite(value)))
            self._seen[id(value)] = len(self.objects) - 1, value  # held, so its id stays its own
        return {"object": self._seen[id(value)][0]}

    def _described(self, value: Any) -> dict[str, Any]:
        if sparse.issparse(value):
            parts = [value.data, value.indices, value.indptr, value.shape]
            return {"type": "csr", "parts": self.encode(parts)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
            return {"type": "items", "items": self.encode(value.tolist())}
        if isinstance(value, np.ndarray | Unread):
            self.arrays.append(value)
            return {"type": "array", "index": len(self.arrays) - 1}
        kind: type = next((k for k in type(value).__mro__ if k in kinds()), object)
        named = {}
        if isinstance(value, BagEstimator):
            kind, named = type(value), {_METHOD: key_of(value)}
        if kind is object:
            raise InputError(
                f"A run cannot be saved with a {type(value).__name__} among its settings."
            )
        fields = {name: self.encode(getattr(value, name)) for name in saved_fields(kind)}
        return {"fields": named | fields}


def read_records(manifest: dict[str, Any], array: Callable[[int], Array]) -> Record:
    """The saved run as plain data, migrated to the current format."""
    objects: list[Any] = []

    def decode(value: Any) -> Any:
        match value:
            case list():
                return [decode(item) for item in value]
            case {"object": position}:
                return objects[position]  # always an earlier one
            case {"type": "array", "index": index}:
                return array(index)
            case {"type": "items", "items": items}:
                return np.array(decode(items), dtype=object)
            case {"type": "csr", "parts": parts}:
                matrix = sparse.csr_array(tuple(decode(parts[:3])), shape=decode(parts[3]))
                matrix.check_format(full_check=True)
                return matrix
            case {"fields": fields}:
                decoded = {key: decode(item) for key, item in fields.items()}
                return Record(value.get("type", ""), decoded)
            case dict():
                ((kind, content),) = value.items()
                makers: dict[str, Any] = {"float": float, "bytes": base64.b64decode}
                return (makers | {"tuple": tuple, "dict": dict})[kind](decode(content))
        return value

    for described in manifest["objects"]:
        objects.append(decode(described))
    records = [each for each in objects if isinstance(each, Record)]
    for step in MIGRATIONS[manifest["version"] - 1 :]:
        for record in records:
            for migrate in step:
                migrate(record)
        # The records that a step has made go through the later steps too.
        records = list(dict.fromkeys(each for one in records for each in (*one.held, one)))
    return decode(manifest["run"])


def build(
    value: Any, built: dict[Record, Any], restore: Callable[[Any], Any] = lambda value: value
) -> Any:
    """The objects that records describe. ``built`` lets a record that is met twice give one."""
    if isinstance(value, list | tuple):
        return type(value)(build(item, built, restore) for item in value)
    if isinstance(value, dict):
        return {key: build(item, built, restore) for key, item in value.items()}
    if not isinstance(value, Record):
        return value
    if value not in built:
        built[value] = restore(_instance(build(value.fields, built, restore)))
    return built[value]


def _instance(fields: dict[str, Any]) -> Any:
    if _METHOD in fields:
        if (key := fields.pop(_METHOD)) not in OF_RUNS:
            raise NewerFile(f"the method {key!r}")
        kind: type = OF_RUNS[key].estimator
    else:
        kind = min(kinds(), key=lambda kind: len(saved_fields(kind).keys() ^ fields.keys()))
    if unknown := [name for name in fields if name not in saved_fields(kind)]:
        raise NewerFile(listing(unknown))
    if absent := [name for name in saved_fields(kind) if name not in fields]:
        raise ValueError(f"it lacks {listing(absent)}")
    arguments = inspect.signature(kind).parameters.keys() & fields
    instance = kind(**{name: fields.pop(name) for name in arguments})
    vars(instance).update(fields)  # what an estimator has learnt
    return instance
