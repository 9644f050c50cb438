"""A run's objects as JSON and plain arrays, and back. Only the types listed here are ever built."""

import base64
import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError

# The names on the left, and each type's fields, are the file format: keep them readable for ever.
TYPES = {
    "Run": "milviz.experiment.run",
    "Dataset": "milviz.experiment.design",
    "Setup": "milviz.experiment.design",
    "Shift": "milviz.data.split",
    "Split": "milviz.data.split",
    "Bags": "milviz.data.bags",
    "FileBags": "milviz.io.roles",
    "Origin": "milviz.io.roles",
    "Schema": "milviz.data.schema",
    "TextModel": "milviz.data.text_model",
    "FeatureSpace": "milviz.data.features",
    "ValueShares": "milviz.data.features",
    "MIKI": "milviz.models.miki.estimator",
    "Round": "milviz.models.miki.rounds",
    "PrototypeOrigins": "milviz.models.miki.prototypes",
    "InstanceModel": "milviz.models.miki.instance_model",
    "Remoteness": "milviz.models.miki.negative_distance",
    "KernelSum": "milviz.models.miki.kernel_machine",
    "BagClassifier": "milviz.models.miki.classifier",
    "BagMachine": "milviz.models.miki.classifier",
    "ShiftTest": "milviz.analysis.shift.detection",
    "Keys": "milviz.analysis.shift.detection",
    "ConceptShares": "milviz.analysis.shift.key_groups",
    "Contrast": "milviz.analysis.contrast",
    "Comparison": "milviz.analysis.comparison",
    "Method": "milviz.analysis.methods",
    "StructureComparison": "milviz.analysis.structure",
}


class Encoder:
    """An object that is met twice is written once. ``arrays`` collects the numeric arrays."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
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
            self.objects.append(self._described(value))
            self._seen[id(value)] = len(self.objects) - 1, value  # held, so its id stays its own
        return {"object": self._seen[id(value)][0]}

    def _described(self, value: Any) -> dict[str, Any]:
        if sparse.issparse(value):
            parts = [value.data, value.indices, value.indptr, value.shape]
            return {"type": "csr", "parts": self.encode(parts)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
            return {"type": "items", "items": self.encode(value.tolist())}
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"type": "array", "index": len(self.arrays) - 1}
        name = type(value).__name__
        if name not in TYPES:
            raise InputError(f"A run cannot be saved with a {name} among its settings.")
        names = [part.name for part in fields(value)] if is_dataclass(value) else list(vars(value))
        return {"type": name, "fields": {key: self.encode(getattr(value, key)) for key in names}}


class Decoder:
    def __init__(self, objects: list[dict[str, Any]], array: Callable[[int], Array]) -> None:
        self._array = array
        self._built: list[Any] = []
        for described in objects:  # each refers only to earlier ones
            self._built.append(self._build(described))

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        if kind == "object":
            return self._built[content]
        makers: dict[str, Any] = {"float": float, "bytes": base64.b64decode}
        return (makers | {"tuple": tuple, "dict": dict})[kind](self.decode(content))

    def _build(self, described: dict[str, Any]) -> Any:
        name = described["type"]
        if name == "array":
            return self._array(described["index"])
        if name == "items":
            return np.array(self.decode(described["items"]), dtype=object)
        if name == "csr":
            *parts, shape = self.decode(described["parts"])
            matrix = sparse.csr_array(tuple(parts), shape=shape)
            matrix.check_format(full_check=True)
            return matrix
        kind = getattr(import_module(TYPES[name]), name)
        values = {key: self.decode(item) for key, item in described["fields"].items()}
        if is_dataclass(kind):
            return kind(**values)  # type: ignore[operator]
        estimator = kind(**{key: item for key, item in values.items() if not key.endswith("_")})
        for key, item in values.items():
            if key.endswith("_") and not key.startswith("_"):
                setattr(estimator, key, item)
        return estimator
