"""The saved format follows the run's data: each part is the record of its own fields.

What can be saved, and so built from a file, is what the annotations of `Run` and of the methods
lead to. No class is named in a file, so classes may be renamed or moved. To add, remove or rename a
field after a release, add a step to `MIGRATIONS`, which makes a new format.
"""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import cache
from inspect import signature
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from milviz.data.lazy_rows import LazyRows
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.experiment.several import SeveralClassRun
from milviz.export.derived import PickedRows
from milviz.export.references import SmallRows
from milviz.export.schema import earlier, findings
from milviz.export.schema.record import Record
from milviz.io.roles import FileBags
from milviz.models.base import BagEstimator
from milviz.models.methods import OF_RUNS

# Step i turns each record of format i + 1 into the next format, after the records that it holds.
MIGRATIONS: list[tuple[Callable[[Record], None], ...]] = [
    (earlier.from_format_1, findings.from_format_1),
    (earlier.from_format_2, findings.from_format_2),
    (earlier.from_format_3,),
    (earlier.from_format_4,),
]
VERSION = len(MIGRATIONS) + 1
# No annotation leads to these.
_UNANNOTATED = (FileBags, LazyRows, SmallRows, PickedRows, *findings.KINDS)
_UNSAVED = ("locations", "checked_states")  # they hold only for the process at hand


@cache
def saved_fields(kind: Any) -> dict[str, Any]:
    """Name → annotation. An estimator has its arguments, and the fitted attributes it declares."""
    hints = dict.fromkeys(signature(kind).parameters) | get_type_hints(kind)
    return {
        name: hint
        for name, hint in hints.items()
        if name not in _UNSAVED and get_origin(hint) is not ClassVar
    }


@cache
def kinds() -> tuple[type, ...]:
    """Every class of the format but the estimators, which a record names by their key."""
    found: dict[type, None] = {}

    def follow(hint: Any) -> None:
        if isinstance(hint, type) and is_dataclass(hint) and hint not in found:
            found[hint] = None
            parts = tuple(saved_fields(hint).values())
        else:
            parts = get_args(hint)
        for part in parts:
            follow(part)

    for hint in (Run, SeveralClassRun, OutcomeRun, *_UNANNOTATED, *_of_estimators()):
        follow(hint)
    return tuple(found)


def key_of(model: BagEstimator) -> str:
    return next(key for key, listed in OF_RUNS.items() if listed.estimator is type(model))


def _of_estimators() -> Iterator[Any]:
    for listed in OF_RUNS.values():
        kind: type = listed.estimator
        yield from saved_fields(kind).values()
