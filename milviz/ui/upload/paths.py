"""Files that are opened by their path, and who may do so.

A path is read with the rights of whoever started the explorer. So it takes the token. It is free
only while the explorer serves its own computer, and otherwise confined to the folders named at
its start.
"""

import os
from pathlib import Path

import streamlit as st

from milviz._utils.errors import InputError, listing
from milviz.export.store import digest
from milviz.io.limits import MAX_FILES
from milviz.ui import access
from milviz.ui.upload.files import Source

VARIABLE = "MILVIZ_DATA_FOLDERS"
_LOOPBACK = {"127.0.0.1", "::1", "localhost"}
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def are_open() -> bool:
    return access.is_owner() and (bool(folders()) or _is_free())


def folders() -> list[Path]:
    named = os.environ.get(VARIABLE, "")
    parts = [] if named.lower() == "off" else filter(None, named.split(os.pathsep))
    return [Path(part).expanduser().resolve() for part in parts]


def allowed(path: str | Path) -> bool:
    """Links are followed first."""
    is_within = any(map(Path(os.path.realpath(path)).is_relative_to, folders()))
    return access.is_owner() and (is_within or _is_free())


def _is_free() -> bool:
    hosts = set(st.get_option("server.allowedHosts") or ["*"])
    is_local = {st.get_option("server.address"), *hosts} <= _LOOPBACK
    is_direct = not any(name in st.context.headers for name in _PROXY_HEADERS)
    return is_local and is_direct and not os.environ.get(VARIABLE)


def checked(typed: str) -> Path:
    """A refusal never tells whether a path outside the allowed folders exists."""
    text = os.path.expanduser(typed.strip().strip("\"'"))  # noqa: PTH111 (this one never raises)
    if "\0" in text:
        raise InputError("That is not a path.")
    path = Path(os.path.abspath(Path(*folders()[:1], text)))  # noqa: PTH100 (keeps a link's name)
    if not allowed(path):
        raise InputError(_only_within())
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 (likewise)
        raise InputError(f"There is no file or folder {str(path)!r}.")
    return path


def source_at(typed: str) -> Source:
    """Its digest follows the files' sizes and dates, so that a changed file is read again."""
    path, stamps = checked(typed), []
    for file in _within(path):
        if not allowed(file):
            raise InputError(f"{file.name} is a link to another folder. {_only_within()}")
        stamps.append((str(file), file.stat().st_size, file.stat().st_mtime_ns))
    return Source(path.name or str(path), digest(str(path), sorted(stamps)), str(path))


def _within(path: Path) -> list[Path]:
    found = [] if path.is_dir() else [path]
    for parent, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith(".")]
        found += filter(os.path.isfile, (Path(parent, name) for name in names))
        if len(found) > MAX_FILES:
            raise InputError(f"{path} holds more than {MAX_FILES:,} files, which is the limit.")
    return found


def _only_within() -> str:
    if not (folders() and access.is_owner()):
        return "This explorer opens no path."
    return f"This explorer opens only paths within {listing(map(str, folders()))}."
