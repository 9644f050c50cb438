"""A command replaces only a result of the same kind that milviz wrote and nobody has changed."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from milviz._utils.errors import InputError

_LIST = ".milviz-results.json"


class Written:
    """A folder's hidden list: name → the run that it shows, and the checksums that it may have.

    A file that is not listed, as when it was copied there, is judged by its content alone.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: dict[str, tuple[str, list[str]]] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            listed = json.loads((folder / _LIST).read_bytes())
            self.entries = {Path(name).name: (run, [*sums]) for name, (run, sums) in listed.items()}

    def objection(self, name: str, kinds: Iterable[str]) -> str | None:
        """Why the file of that name must stay, if there is one and it is not of these kinds."""
        from milviz.io.results import result_kind

        path = self.folder / name
        if not os.path.lexists(path) or (path.is_file() and path.stat().st_size == 0):
            return None
        if not path.is_file():
            return "a folder has that name" if path.is_dir() else "it is not an ordinary file"
        with path.open("rb") as stream:
            kind = result_kind(stream)
        if kind is not None and kind not in kinds:
            return "it is another kind of result"
        if name in self.entries and _checksum(path) not in self.entries[name][1]:
            return "it has changed since milviz wrote it"
        return None if kind else "milviz did not write it"

    def of_other_runs(self, run: str, kinds: Iterable[str]) -> list[Path]:
        """``kinds`` are endings."""
        others = [
            n for n, (shown, _) in self.entries.items() if shown != run and n.endswith((*kinds,))
        ]
        return [self.folder / name for name in others if not self.objection(name, kinds)]

    def record(self, drafts: Mapping[str, Path], run: str) -> None:
        """Before the drafts take their places, so the old checksums stay valid too."""
        from milviz.io.writing import replacing

        entries = {name: e for name, e in self.entries.items() if (self.folder / name).exists()}
        for name, draft in drafts.items():
            present = [path for path in (draft, self.folder / name) if path.exists()]
            entries[name] = run, list(map(_checksum, present))
        with replacing(self.folder / _LIST) as stream:
            stream.write(json.dumps(entries).encode())


def check_folder(folder: Path, kinds: Mapping[str, str] | Iterable[str]) -> None:
    """Files can go there and replace none of the user's. Give names → kinds, or usual names."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"The output must be a folder, but {str(nearest)!r} is a file.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{folder} cannot be written: you have no permission.")
    written = Written(folder)
    for name in kinds:
        if why := written.objection(name, [kinds[name] if isinstance(kinds, Mapping) else name]):
            raise InputError(
                f"{folder / name} is not replaced: {why}. Move it, or write somewhere else."
            )


def _checksum(path: Path) -> str:
    fast: Any = xxh3_128
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, fast).hexdigest()
