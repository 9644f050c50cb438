"""Any text file as UTF-8 bytes whose lines end in a line feed."""

import re

import chardet

from milviz._utils.errors import InputError, NoRows
from milviz.io.questions import Question

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# A table has too few words for a detector to tell these apart, so the user sees a line in each.
_OTHERS = ("cp1251", "cp1252", "cp1250", "cp1253", "gbk", "shift_jis", "cp949", "mac_roman")
_OTHER_SCRIPT = re.compile(rb"[\xa1-\xff]{3}")  # no Western word has three such letters in a row
_NO_TEXT = "This is not text, and in no format that milviz knows. Save it as CSV, .npz or HDF5."
_PADDING = re.compile(rb'(?<=[^\d\0.,;\s])\0+(?=[",;\t\r\n])')  # as fixed-width exports leave


def as_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, list[str]]:
    """The text, and a note if its encoding was a guess."""
    notes = []
    if encoding is None:
        most = 4096 if data.isascii() else len(data) + 1  # the one accent may be in the last line
        found = chardet.detect(data, include_encodings=_UNICODE + _OTHERS[:2], max_bytes=most)
        encoding = (found["encoding"] or "utf-8").lower()
        if encoding not in _UNICODE:
            if encoding != "windows-1252" or _OTHER_SCRIPT.search(data):
                raise _which_encoding(data, "UTF-8")
            notes.append("Text that is not UTF-8 was read as Western Windows text (cp1252).")
    try:
        if not (encoding in ("ascii", "utf-8") and data.isascii()):
            data = data.decode(encoding).lstrip("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeError:
        raise _which_encoding(data, encoding) from None
    if b"\0" in data and b"\0" in (data := _PADDING.sub(b"", data)):
        line = _line_at(data, data.index(0))
        raise InputError(
            f"Line {line:,} holds zero bytes: it is damaged." if line > 1 else _NO_TEXT
        )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):  # pasted from a chat or a README
        data = re.sub(rb"\A```.*|```\s*\Z", b"", data)
    if not data or data.isspace():
        raise NoRows("The file is empty.")
    return data, notes


def _line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def _which_encoding(data: bytes, tried: str) -> InputError:
    words = re.search(rb"\w{0,20}[\x80-\xff][^\n\r,;\t]{0,30}", data)
    if words is None or b"\0" in data[:2000]:
        return InputError(_NO_TEXT)
    return Question(
        f"Line {_line_at(data, words.start()):,} is not {tried} text. Which encoding is it in?",
        "encoding",
        {name: [words[0].decode(name, "replace")] for name in _OTHERS},
    )
