"""Any text file as UTF-8 bytes whose lines end in a line feed."""

import codecs
import re

from milviz._utils.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_FIX = "Save it as UTF-8, or name its encoding (encoding=, --encoding), such as cp1251 or gbk."
_PADDING = re.compile(rb'(?<=[^\d\0.,;\s])\0+(?=[",;\t\r\n])')  # as fixed-width exports leave


def as_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, list[str]]:
    """The text, and a note if its encoding was a guess."""
    notes = []
    encoding = encoding or _evident_encoding(data)
    if encoding:
        data = _decode(data, encoding).encode()
    elif not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError as error:
            data = _as_western(data, error.start)
            notes.append("The file is not UTF-8, so it was read as Western Windows text (cp1252).")
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" in data:
        data = _PADDING.sub(b"", data)
        if b"\0" in data:
            raise InputError(
                f"Line {_line_at(data, data.index(0)):,} holds zero bytes: the file is damaged, "
                "or is in no format that milviz reads."
            )
    if data.find(b"\n", 0, -1) < 0 or data.endswith(b"\r"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):  # pasted from a chat or a README
        data = re.sub(rb"\A```.*|```\s*\Z", b"", data)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return data, notes


def _line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:2000]
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[high::2].count(0) > len(head) / 4 and head[low::2].count(0) < len(head) / 50:
            return encoding
    return None


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "ignore").count("\n") + 1
        raise InputError(f"Line {line:,} is not {encoding} text, or is cut short. {_FIX}") from None


def _as_western(data: bytes, first_bad: int) -> bytes:
    """Western text has an accent here and there; other scripts have runs of them."""
    other_script = re.search(rb"[\xa1-\xff]{4}|[\x81\x8d\x8f\x90\x9d]|[\x82-\x8f][\x80-\xff]", data)
    if b"\0" in data[:2000]:
        raise InputError("The file is in no format that milviz reads.")
    if other_script or not data[:first_bad].isascii():
        raise InputError(f"Line {_line_at(data, first_bad):,} is not UTF-8 text. {_FIX}")
    return data.decode("cp1252").encode()
