"""The explorer's folder on disk: for each browser, its tabs, their data, and its recent runs.

Every file is written whole or not at all, through the saved format's schema, within one bound.
"""

import hashlib
import json
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.places import workspace_root, writing_to
from milviz.analysis.targets import target_of
from milviz.experiment.run import Run
from milviz.export.encoding import Encoder, build, read_records
from milviz.export.saving import SUFFIX, load_run, parts_of, write_parts
from milviz.export.schema import VERSION
from milviz.export.schema.findings import SAVED_FINDINGS
from milviz.io.writing import replacing

SIZE_VARIABLE = "MILVIZ_WORKSPACE_MB"
DEFAULT_MEGABYTES = 2000
MAX_TABS, MAX_UNNAMED_RUNS = 8, 30  # for each browser
_LARGEST_SHARE = 0.25  # of the bound, for one file
_HEADER_BYTES = 1000  # ample for an array's headers in a zip, or for a run's entry
_ABANDONED_AFTER = 600  # seconds since a half-written file last grew
_keys: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # by model, which a renamed run shares


@dataclass(frozen=True)
class Entry:
    """What the list of recent runs says of one. A draft gives way to the next draft."""

    key: str
    made: float
    described: str
    accuracy: float
    auc: float
    holds: list[str]  # the fit, and the names of its findings
    name: str = ""
    is_draft: bool = False
    renames: dict[str, str] | None = None  # of sub-concepts, in place of those in the run's file
    r2: float = np.nan


def run_key(run: Run) -> str:
    """The same under any names for its sub-concepts.

    A run that was read from a store keeps its key, whichever release gave it.
    """
    if run.model not in _keys:
        _keys[run.model] = "run-" + digest(_named(run, {}).fingerprint, run.recipe.caption)
    return _keys[run.model]


def digest(*content: Any) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Store:
    """One browser's part of the folder. ``limit`` is in bytes, for all browsers together."""

    folder: Path
    limit: int

    @classmethod
    def of(cls, secret: str) -> "Store | None":
        """None where the explorer was started without one. The path does not tell the secret."""
        root, size = workspace_root(), os.environ.get(SIZE_VARIABLE, "")
        if root is None:
            return None
        if size and not size.isdecimal():
            raise InputError(f"{SIZE_VARIABLE} must be a whole number, not {size!r}.")
        return cls(root / f"browser-{digest(secret)}", int(size or DEFAULT_MEGABYTES) * 10**6)

    @property
    def is_on(self) -> bool:
        return not any(self.folder.glob("off"))

    def switch(self, on: bool) -> None:
        self._make_folder()
        if on:
            (self.folder / "off").unlink(missing_ok=True)
        else:
            (self.folder / "off").touch()

    def size(self) -> int:
        return sum(stat.st_size for stat in self._files(everyones=True).values())

    def clear(self) -> None:
        for path in self._files():
            path.unlink(missing_ok=True)

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str) -> Any:
        """A tab's state, its data, or a run. A damaged file may raise anything."""
        if key.startswith("run-"):
            run, renames = load_run(self._path(key)), getattr(self.entry(key), "renames", None)
            _keys[run.model] = key
            return run if renames is None else _named(run, renames)
        with self._path(key).open("rb") as stream, np.load(stream, allow_pickle=False) as saved:
            manifest = json.loads(saved["manifest"].tobytes())
            if manifest["version"] > VERSION:
                raise InputError("A newer milviz saved it.")
            return build(read_records(manifest, lambda index: saved[f"arr_{index}"]), {})

    def tabs(self) -> list[str]:
        """The latest first."""
        return [path.stem for path in reversed(self._files()) if path.name.startswith("tab-")]

    def put_tab(
        self, key: str, state: dict[str, Any], parts: Mapping[str, Any], *, is_draft: bool = False
    ) -> str:
        """Write a tab's state, after those of its data and runs, by key, that are not there yet.

        Gives why a part was left out, if one was.
        """
        self._make_folder()
        needed, left_out = {key, *parts}, ""
        for name, part in parts.items():
            try:
                if isinstance(part, Run):
                    self._put_run(name, part, needed, is_draft)
                elif not self.has(name):
                    self._put(name, part, needed)
                os.utime(self._path(name))
            except InputError as error:
                left_out = str(error)
        self._put(key, state | {"parts": list(parts)}, needed)
        self._prune()
        return left_out

    def entries(self) -> list[Entry]:
        """The recent runs, the latest first."""
        found = (self.entry(path.stem) for path in self._files() if path.suffix == SUFFIX)
        return sorted(filter(None, found), key=lambda entry: -entry.made)

    def entry(self, key: str) -> Entry | None:
        return _entry_at(self._path(key)) if self.has(key) else None

    def rename(self, key: str, name: str) -> None:
        if entry := self.entry(key):
            self._put_entry(replace(entry, name=name.strip()))

    def keep_renames(self, run: Run) -> None:
        if entry := self.entry(run_key(run)):
            self._put_entry(replace(entry, renames=run.split.renames))

    def delete(self, key: str) -> None:
        _remove(self._path(key))

    def distrust(self, key: str) -> None:
        """Have it written anew. A run stays until then, since memory may be all that it lacked."""
        with suppress(OSError):
            if not key.startswith("run-"):
                self.delete(key)
            elif entry := self.entry(key):
                self._put_entry(replace(entry, holds=[]))

    def _path(self, key: str) -> Path:
        return self.folder / (Path(key).name + (SUFFIX if key.startswith("run-") else ".npz"))

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)

    def _files(self, *, everyones: bool = False) -> dict[Path, os.stat_result]:
        """Only those that are the store's own, the least recently used first."""
        found, folders = {}, "browser-*" if everyones else self.folder.name
        for pattern in ("tab-*", "data-*", "run-*", ".*.part"):
            for path in self.folder.parent.glob(f"{folders}/{pattern}"):
                with suppress(FileNotFoundError):
                    found[path] = path.stat()
        return dict(sorted(found.items(), key=lambda item: item[1].st_mtime))

    def _put(self, key: str, value: Any, needed: Collection[str]) -> None:
        manifest, arrays = _encoded(value)
        self._make_room(len(manifest), arrays, needed, "The data")
        with replacing(self._path(key)) as stream:
            np.savez(stream, *arrays, manifest=manifest, allow_pickle=False)

    def _put_run(self, key: str, run: Run, needed: Collection[str], is_draft: bool) -> None:
        found = {name: run.findings[name] for name in SAVED_FINDINGS if name in run.findings}
        old, holds = self.entry(key), ["fit", *found]
        if is_richer := old is None or not set(holds) <= set(old.holds):
            manifest, arrays = parts_of(replace(run, findings=found))
            self._make_room(len(manifest), arrays, needed, "The result")
            with writing_to(self._path(key)), replacing(self._path(key)) as stream:
                write_parts(manifest, arrays, stream)
        is_draft = is_draft and (old is None or old.is_draft)
        if old is None or is_richer or is_draft != old.is_draft:
            scores = target_of(run).on_test_bags(run)
            about = run.caption, scores.get("accuracy", np.nan), scores.get("AUC", np.nan)
            now = self.entry(key)  # names may have been given meanwhile
            name, renames = (now.name, now.renames) if now else ("", None)
            made = old.made if old else time.time()
            self._put_entry(
                Entry(key, made, *about, holds, name, is_draft, renames, scores.get("R²", np.nan))
            )

    def _put_entry(self, entry: Entry) -> None:
        with replacing(self.folder / f"{entry.key}.json") as stream:
            stream.write(json.dumps(asdict(entry)).encode())

    def _make_room(
        self, n_chars: int, arrays: list[Array], needed: Collection[str], what: str
    ) -> None:
        """Remove what this browser used least recently: no named run, and nothing to no avail."""
        size = sum(own + _HEADER_BYTES for own in (n_chars, *(array.nbytes for array in arrays)))
        if size > _LARGEST_SHARE * self.limit:
            raise InputError(
                f"{what} takes {megabytes(size)}, and the workspace keeps no file above "
                f"{megabytes(_LARGEST_SHARE * self.limit)}."
            )
        files, spare = self._files(everyones=True), []
        excess = size + sum(stat.st_size for stat in files.values()) - self.limit
        for path, stat in files.items():
            may_go = path.parent == self.folder and path.stem not in needed
            if excess > 0 and (may_go or path.suffix == ".part") and _is_spare(path, stat):
                spare.append(path)
                excess -= stat.st_size
        if excess > 0:
            raise InputError(
                f"The workspace in {self.folder.parent} is full. Delete some named runs, or start "
                f"the explorer with a larger {SIZE_VARIABLE}."
            )
        for path in spare:
            _remove(path)

    def _prune(self) -> None:
        """Old tabs and unnamed runs go, and data that no tab refers to."""
        needed = set(tabs := self.tabs()[:MAX_TABS])
        for tab in tabs:
            with suppress(Exception):  # a damaged tab needs nothing
                needed.update(self.get(tab)["parts"])
        unnamed = [entry for entry in self.entries() if not entry.name]
        drafts = [entry for entry in unnamed if entry.is_draft]
        old = {entry.key for entry in (*unnamed[MAX_UNNAMED_RUNS:], *drafts[1:])}
        for path, stat in self._files().items():
            is_old = path.stem in old or path.suffix != SUFFIX
            if is_old and path.stem not in needed and _is_spare(path, stat):
                _remove(path)


def megabytes(size: float) -> str:
    return f"{size / 10**6:,.{int(size < 10**7)}f} MB"


def _named(run: Run, renames: dict[str, str]) -> Run:
    if renames == run.split.renames:
        return run
    first = {new: old for old, new in run.split.renames.items()}
    return run.renamed({name: renames.get(first.get(name, name), "") for name in run.concept_names})


def _encoded(value: Any) -> tuple[Array, list[Array]]:
    encoder = Encoder()
    manifest = {"version": VERSION, "run": encoder.encode(value), "objects": encoder.objects}
    return np.frombuffer(json.dumps(manifest).encode(), np.uint8), encoder.arrays


def _entry_at(run: Path) -> Entry | None:
    """A run whose entry is damaged is still listed."""
    with suppress(OSError, ValueError, TypeError):
        entry = Entry(**json.loads(run.with_suffix(".json").read_bytes()))
        return replace(entry, key=run.stem, made=float(entry.made), name=str(entry.name))
    with suppress(OSError):
        return Entry(run.stem, run.stat().st_mtime, "Its description is lost", np.nan, np.nan, [])
    return None


def _is_spare(path: Path, stat: os.stat_result) -> bool:
    if path.suffix == ".part":
        return time.time() - stat.st_mtime > _ABANDONED_AFTER
    if path.suffix == SUFFIX:
        return not getattr(_entry_at(path), "name", "")
    return path.suffix != ".json"  # an entry goes with its run


def _remove(path: Path) -> None:
    for each in (path, path.with_suffix(".json")):
        each.unlink(missing_ok=True)
