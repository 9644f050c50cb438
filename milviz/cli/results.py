"""A command's files take the place of earlier ones together, or not at all."""

import os
import platform
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zlib import crc32

import psutil

from milviz._utils.errors import InputError
from milviz._utils.places import writing_to
from milviz.cli.ownership import Written, check_folder
from milviz.cli.stopping import uninterrupted

_ROWS_AT_ONCE = 50_000  # of a table, whose text takes far more memory than its values
_DRAFT = f".milviz-draft-{crc32(platform.node().encode()):08x}-"  # and the process's id


class Draft:
    """Files of one run that wait in a hidden folder beside their place. See `draft`."""

    def __init__(self, run: str) -> None:
        self.run = run
        self.paths: list[Path] = []
        self.outdated: list[Path] = []
        self.folders: dict[Path, Path] = {}

    def add(self, path: Path, content: bytes | Callable[[IO[bytes]], Any]) -> None:
        with writing_to(path), self._waiting(path, "new").open("wb") as stream:
            content(stream) if callable(content) else stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        self.paths.append(path)

    def add_csv(self, path: Path, table: Any) -> None:
        from milviz.io import safe_csv

        starts = range(0, max(1, len(table)), _ROWS_AT_ONCE)
        parts = (safe_csv(table.iloc[at : at + _ROWS_AT_ONCE], header=not at) for at in starts)
        self.add(path, lambda stream: stream.writelines(parts))

    def remove(self, paths: Iterable[Path]) -> None:
        self.outdated += paths

    def swap(self) -> None:
        """No system renames several files at once. So the old leave before the new come, and the
        first file, which is replaced in one step, is never missing."""
        self._claim_places()
        first, *others = self.paths
        leaving = {_place(path): path for path in (*self.outdated, *reversed(others))}
        leaving.pop(_place(first), None)
        moves = [(p, p, self._waiting(p, "old")) for p in leaving.values() if p.is_file()]
        n_undoable = len(moves)
        moves += [(path, self._waiting(path, "new"), path) for path in self.paths]
        for n_done, (path, origin, target) in enumerate(moves):
            try:
                with writing_to(path):
                    origin.replace(target)
            except InputError:  # as when a spreadsheet on Windows holds the file open
                for _, back, moved in moves[:n_done] * (n_done <= n_undoable):
                    moved.replace(back)
                raise

    def _claim_places(self) -> None:
        """Checked again, since a file may have come or changed during the work."""
        from milviz.io.results import result_kind

        drafts: dict[Path, dict[str, Path]] = defaultdict(dict)
        for path in self.paths:
            drafts[path.parent.resolve()][path.name] = self._waiting(path, "new")
        for folder, own in drafts.items():
            kinds = {}
            for name, waiting in own.items():
                with waiting.open("rb") as stream:
                    kinds[name] = result_kind(stream) or name
            check_folder(folder, kinds)
        for folder, own in drafts.items():
            with writing_to(folder):
                Written(folder).record(own, self.run)

    def _waiting(self, path: Path, age: str) -> Path:
        if (folder := path.parent) not in self.folders:
            folder.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(folder)
            self.folders[folder] = Path(tempfile.mkdtemp("", f"{_DRAFT}{os.getpid()}-", folder))
            for each in ("old", "new"):
                (self.folders[folder] / each).mkdir()
        return self.folders[folder] / age / path.name


@contextmanager
def draft(run: str = "") -> Iterator[Draft]:
    """What is added takes its place when the block ends well. Otherwise nothing changes."""
    files = Draft(run)
    try:
        yield files
        if files.paths:
            with uninterrupted():
                files.swap()
    finally:
        for folder in files.folders.values():
            shutil.rmtree(folder, ignore_errors=True)


def _place(path: Path) -> Path:
    """Two flags may spell one folder differently."""
    return path.parent.resolve() / path.name


def _remove_abandoned(folder: Path) -> None:
    """The drafts of commands that were killed on this computer."""
    for path in folder.glob(f"{_DRAFT}*"):
        with suppress(ValueError):
            if not psutil.pid_exists(int(path.name.removeprefix(_DRAFT).split("-")[0])):
                shutil.rmtree(path, ignore_errors=True)
