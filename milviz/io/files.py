"""Paths, folders, uploads, zips and packed files, as named files. Nothing is extracted."""

import bz2
import gzip
import io
import lzma
import os
import re
import traceback
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zlib import crc32

from milviz._utils.errors import InputError, listing
from milviz.io import foreign
from milviz.io.limits import MAX_FILE_BYTES, MAX_FILES, Allowance, megabytes
from milviz.io.results import result_kind

_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ": "xz",
    **{b"BZh%d1AY" % level: "bzip2" for level in range(1, 10)},
    **dict.fromkeys([b"RDX2\n", b"RDX3\n", b"X\n\0\0\0"], "R"),
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x93NUMPY": "npy",
    b"PAR1\x15": "parquet",
    **{b"FCS%s  " % version: "fcs" for version in (b"2.0", b"3.0", b"3.1", b"3.2")},
    b"MATLAB 7.3": "matlab 7.3",
    b"MATLAB 5.0": "matlab",
    b"\x89PNG": "picture",
    b"\xff\xd8\xff": "picture",
    b"GIF87a": "picture",
    b"GIF89a": "picture",
    b"II*\0": "picture",
    b"MM\0*": "picture",
    **{bytes([0x80, protocol]): "pickle" for protocol in (2, 3, 4, 5)},
}
_CLUTTER = re.compile(r"(\.|~\$).*|__MACOSX|Thumbs\.db|desktop\.ini")
_UNPACKERS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}


@contextmanager
def blamed_on(part: str) -> Iterator[None]:
    """Around a library that decodes bytes: what it raises means that they are damaged.

    What milviz's own lines raise is a bug, and passes.
    """
    try:
        yield
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        is_ours = frame.f_globals.get("__name__", "").startswith("milviz.")
        if is_ours or isinstance(error, MemoryError):
            raise
        detail = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(
            f"{part} cannot be read: it is damaged or cut short ({detail})."
        ) from error


@dataclass(frozen=True, eq=False)
class File:
    name: str  # with forward slashes, from the top of its folder or zip
    size: int
    open: Callable[[], IO[bytes]]
    allowance: Allowance
    path: Path | None = None

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "File":
        return cls(name, len(data), partial(io.BytesIO, data), Allowance(len(data)))

    @classmethod
    def of_path(cls, path: Path, name: str) -> "File":
        size = path.stat().st_size
        return cls(name, size, lambda: path.open("rb"), Allowance(size), path)

    @cached_property
    def is_plain(self) -> bool:
        """Whether these very bytes lie at ``path``, unpacked."""
        return self.path is not None and self.path.stat().st_size == self.size

    @property
    def full_name(self) -> str:
        """With the folder that was given, whose name may tell the format."""
        return str(self.path) if self.is_plain else self.name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def bare_path(self) -> PurePosixPath:
        """Without its ending, and with accents composed as tables spell them."""
        path = PurePosixPath(unicodedata.normalize("NFC", self.name))
        return path.parent / path.stem

    def read(self, most: int | None = None) -> bytes:
        if most is None and self.size > MAX_FILE_BYTES:
            raise InputError(
                f"{self.name} holds {megabytes(self.size)}; "
                f"the limit is {megabytes(MAX_FILE_BYTES)} for one file."
            )
        with blamed_on(self.name), self.open() as stream:
            return stream.read(self.size if most is None else most)

    def read_text(self) -> bytes:
        """Each cell and line takes far more memory parsed than packed, so they are counted."""
        data = self.read()
        if self.size > 10 * self.allowance.stored:
            self.allowance.check(100 * max(data.count(b"\n"), data.count(b"\r")), self.name)
            self.allowance.check(8 * sum(map(data.count, b",;\t| ")), self.name)
        return data

    @cached_property
    def kind(self) -> str:
        """What the first bytes say that this is, whatever its name."""
        with blamed_on(self.name), self.open() as stream:
            if result_kind(stream):
                return "result"
        head = self.read(foreign.HEAD_BYTES)
        kind = next((kind for start, kind in _SIGNATURES.items() if head.startswith(start)), "text")
        if kind == "zip":
            return self._zip_kind()
        if head[124:128] in (b"\0\x01IM", b"\x01\0MI"):
            return "matlab"
        if kind in ("text", "matlab") and b"Julia" not in head[:16] and self._is_hdf5():
            return "hdf5" if kind == "text" else "matlab 7.3"
        if head[8:12] == b"WEBP" or (head[:2] == b"BM" and head[6:10] == bytes(4)):
            return "picture"
        if kind == "picture" and foreign.has_foreign_ending(self.name):  # a scanner's own TIFF
            return "foreign"
        return "foreign" if kind == "text" and foreign.is_foreign(self.full_name, head) else kind

    def _is_hdf5(self) -> bool:
        """Its signature may follow a user block of 512 bytes, or of twice that, and so on."""
        with blamed_on(self.name), self.open() as stream:
            for at in (0, *(2**power for power in range(9, self.size.bit_length()))):
                stream.seek(at)
                if stream.read(6) == b"\x89HDF\r\n":
                    return True
        return False

    def archive(self) -> zipfile.ZipFile:
        """This zip, once its table of contents is known to be within the limits."""
        with blamed_on(self.name):
            archive = zipfile.ZipFile(io.BytesIO(self.read()))
        _check_count(len(archive.filelist), self.name)
        self.allowance.check(sum(member.file_size for member in archive.filelist), self.name)
        return archive

    def _zip_kind(self) -> str:
        names = self.archive().namelist()
        if "xl/workbook.xml" in names:
            return "excel"
        if any(name.endswith("/data.pkl") for name in names):
            return "pickle"  # as torch.save writes
        if "mimetype" in names or "[Content_Types].xml" in names:
            return "foreign"  # an office document
        is_npz = names and all(name.endswith(".npy") and "/" not in name for name in names)
        return "npz" if is_npz else "zip"


def gather(source: Any, notes: list[str] | None = None) -> list[File]:
    """`unpacked` files, without the results that milviz itself wrote."""
    files = unpacked(source)
    results = [file.name for file in files if file.kind == "result"]
    if len(results) == len(files):
        raise InputError(
            f"There are only results that milviz wrote, and no bags: {listing(results, 4)}."
        )
    if results and notes is not None:
        notes.append(f"Passed over, as results that milviz wrote: {listing(results, 4)}.")
    return [file for file in files if file.kind != "result"]


def unpacked(source: Any) -> list[File]:
    """The files of a path, an open file, a list of those or a name → bytes mapping, unpacked."""
    given = _files_of(source)
    given = [file for file in given if not _is_clutter(file.name)] or given
    files = [inner for file in given for inner in _unpacked(file, depth=0)]
    if not files:
        raise InputError("There are no files to read: the folder or zip is empty.")
    return files


def _files_of(source: Any) -> list[File]:
    if isinstance(source, File):
        return [source]
    if isinstance(source, Mapping) and all(isinstance(data, bytes) for data in source.values()):
        return [File.of_bytes(str(name), data) for name, data in source.items()]
    if isinstance(source, list | tuple):
        return [file for part in source for file in _files_of(part)]
    if hasattr(source, "read"):
        data = source.getvalue() if hasattr(source, "getvalue") else source.read()
        name = Path(str(getattr(source, "name", "the file"))).name
        return [File.of_bytes(name, data.encode() if isinstance(data, str) else data)]
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "Bags are read from a path, an open file, a list of those or a pandas frame, not from "
            f"{type(source).__name__}. For arrays, use Bags.from_arrays."
        )
    try:
        path = Path(source).expanduser()
        if path.is_dir():
            return _folder(path)
        if not path.exists():
            raise InputError(f"There is no file or folder {str(source)!r}.")
        with path.open("rb") as stream:
            if not path.is_file():  # a pipe can be read only once
                return [File.of_bytes(path.name, stream.read(MAX_FILE_BYTES + 1))]
        return [File.of_path(path, path.name)]
    except OSError as error:
        raise InputError(f"{str(source)!r} cannot be opened: {error.strerror}.") from None


def _folder(top: Path) -> list[File]:
    files = []
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        for path in (Path(parent, name) for name in sorted(names) if not _is_clutter(name)):
            if path.is_file():
                files.append(File.of_path(path, path.relative_to(top).as_posix()))
        _check_count(len(files), top.name)
    together = Allowance(sum(file.size for file in files))
    return [replace(file, allowance=together) for file in files]


def _is_clutter(name: str) -> bool:
    """What operating systems and editors leave in a folder."""
    return any(map(_CLUTTER.fullmatch, PurePosixPath(name).parts))


def _check_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(f"{name} holds more than {MAX_FILES:,} files, which is the limit.")


def _unpacked(file: File, depth: int) -> list[File]:
    if file.kind not in ("zip", *_UNPACKERS):
        return [file]
    if depth > 1 or (depth and file.kind == "zip"):
        raise InputError(f"{file.name} is an archive inside an archive. Unpack it first.")
    members = _members(file) if file.kind == "zip" else [_decompressed(file)]
    files = [inner for member in members for inner in _unpacked(member, depth + 1)]
    file.allowance.check(sum(inner.size for inner in files), file.name)
    return files


def _members(file: File) -> list[File]:
    archive = file.archive()
    files = []
    for member in sorted(archive.filelist, key=lambda member: member.filename):
        name = _member_name(member).replace("\\", "/")
        if name.endswith("/") or _is_clutter(name):
            continue
        if member.flag_bits & 1:
            raise InputError(f"{file.name} is protected by a password. Unpack it first.")
        files.append(File(name, member.file_size, partial(archive.open, member), file.allowance))
    return files


def _member_name(member: zipfile.ZipInfo) -> str:
    """Unless flagged as UTF-8, a name is in code page 437; yet many tools write UTF-8 unflagged."""
    if member.flag_bits & 0x800 or member.filename != member.orig_filename:
        return member.filename
    raw, at = member.filename.encode("cp437"), member.extra.find(b"up")
    if at >= 0 and member.extra[at + 4 : at + 9] == b"\1" + crc32(raw).to_bytes(4, "little"):
        raw = member.extra[
            at + 9 : at + 4 + int.from_bytes(member.extra[at + 2 : at + 4], "little")
        ]
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return member.filename


def _decompressed(file: File) -> File:
    packed = file.read()

    def opened() -> Any:
        return _UNPACKERS[file.kind](io.BytesIO(packed))

    size = 0
    with blamed_on(file.name), opened() as stream:  # no stated size can be trusted
        while block := stream.read(2**22):
            size += len(block)
            file.allowance.check(size, file.name)
    name = re.sub(r"(?i)\.(gz|bz2|xz)$", "", file.name)
    return File(name, size, opened, file.allowance, file.path)
