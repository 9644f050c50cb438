"""A command's files take the place of earlier ones together, or not at all."""

import errno
import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zlib import crc32

import psutil

from milviz._utils.errors import InputError
from milviz.cli.stopping import uninterrupted

_DRAFT = f".milviz-draft-{crc32(platform.node().encode()):08x}-"  # and the process's id
_CAUSES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your quota on the disk is full",
    errno.EFBIG: "the disk is full, or allows no file this large",
}


class Draft:
    """Files that wait in a hidden folder beside their place. See `draft`."""

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self.outdated: list[Path] = []
        self.folders: dict[Path, Path] = {}

    def add(self, path: Path, content: bytes | Callable[[IO[bytes]], Any]) -> None:
        with naming(path), self._waiting(path, "new").open("wb") as stream:
            content(stream) if callable(content) else stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        self.paths.append(path)

    def add_csv(self, path: Path, table: Any) -> None:
        from milviz.io import safe_csv

        self.add(path, safe_csv(table))

    def remove(self, paths: Iterable[Path]) -> None:
        self.outdated += paths

    def swap(self) -> None:
        """No system renames several files at once. So the old leave before the new come, and the
        first file, which is replaced in one step, is never missing."""
        first, *others = self.paths
        leaving = {_place(path): path for path in (*self.outdated, *reversed(others))}
        leaving.pop(_place(first), None)
        moves = [(p, p, self._waiting(p, "old")) for p in leaving.values() if p.is_file()]
        n_undoable = len(moves)
        moves += [(path, self._waiting(path, "new"), path) for path in self.paths]
        for n_done, (path, origin, target) in enumerate(moves):
            try:
                with naming(path):
                    origin.replace(target)
            except InputError:  # as when a spreadsheet on Windows holds the file open
                for _, back, moved in moves[:n_done] * (n_done <= n_undoable):
                    moved.replace(back)
                raise

    def _waiting(self, path: Path, age: str) -> Path:
        if (folder := path.parent) not in self.folders:
            folder.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(folder)
            self.folders[folder] = Path(tempfile.mkdtemp("", f"{_DRAFT}{os.getpid()}-", folder))
            for each in ("old", "new"):
                (self.folders[folder] / each).mkdir()
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "a folder has that name")
        return self.folders[folder] / age / path.name


@contextmanager
def draft() -> Iterator[Draft]:
    """What is added takes its place when the block ends well. Otherwise nothing changes."""
    files = Draft()
    try:
        yield files
        if files.paths:
            with uninterrupted():
                files.swap()
    finally:
        for folder in files.folders.values():
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failure to write becomes an error that names the file and the cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {cause_of(error)}.") from None


def cause_of(error: OSError) -> str:
    return _CAUSES.get(error.errno or 0, error.strerror or str(error))


def check_folder(folder: Path, names: Iterable[str] = (), inputs: Iterable[Any] = ()) -> None:
    """Before the long work: the files called ``names`` can go there, and replace no input."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"The output must be a folder, but {str(nearest)!r} is a file.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{folder} cannot be written: you have no permission.")
    read = {Path(name).resolve() for name in inputs if name}
    for path in (folder / name for name in names):
        if path.resolve() in read:
            raise InputError(f"A result would replace your input {path}. Choose another --out.")


def _place(path: Path) -> Path:
    """Two flags may spell one folder differently."""
    return path.parent.resolve() / path.name


def _remove_abandoned(folder: Path) -> None:
    """The drafts of commands that were killed on this computer."""
    for path in folder.glob(f"{_DRAFT}*"):
        with suppress(ValueError):
            if not psutil.pid_exists(int(path.name.removeprefix(_DRAFT).split("-")[0])):
                shutil.rmtree(path, ignore_errors=True)
