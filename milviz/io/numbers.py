"""Numbers as people write them: decimal commas, thousands marks, spreadsheet errors."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(
    {"", "?", "-", "--", ".", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "<na>", "missing"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
_WORDS = dict.fromkeys(MISSING, "nan") | {"true": "1", "false": "0", "∞": "inf", "-∞": "-inf"}
_PLAIN = re.compile(r"-?\d+(\.\d+)?")
_NEGATIVE = re.compile(r"^(?:\((.+)\)|(.+)-)$")  # as accountants write
# Libraries drop a thousands mark wherever it stands, and so read 0,5 as 5.
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+(?:\{mark}\d*)?", re.ASCII)
    for mark, other in (".,", ",.")
}
_WITH_UNIT = re.compile(r"([<>~≤≥]=? ?)?[+-]?[$€£¥]? ?[+-]?\d[\d.,' ]*(%|[$€£¥]| [^\W\d]{1,3})?")


def parse_number(text: str, decimal: str) -> float | None:
    """The value of a stripped cell; NaN if it is missing, None if it is no number."""
    if decimal == "." and _PLAIN.fullmatch(text):
        return float(text)
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").lower()
    if text in _WORDS:
        return float(_WORDS[text])
    text = _NEGATIVE.sub(r"-\1\2", text)
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    if "_" in text or (decimal == "," and "." in text):
        return None
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return None


def is_number(text: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    value = parse_number(text, ".")
    if value is None and "," in text:
        value = parse_number(text, ",")
    return value is not None and value == value


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def resembles_number(text: str) -> bool:
    """A number, or one with a unit: such a column is not taken for categories."""
    return is_number(text) or bool(_WITH_UNIT.fullmatch(text))


def leading_number(text: str) -> float:
    """Roughly, the number in such as ``>10`` or ``2,5 nM``. NaN for words."""
    match = resembles_number(text) and re.search(r"\d+([.,]\d+)?", text)
    return float(match[0].replace(",", ".")) if match else float("nan")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove: 0,5 proves the comma, and 1,234 nothing."""
    marks: set[str] = set()
    for text in cells:
        if "," in text or ("." in text and "." not in marks):
            fitting = [mark for mark in ".," if parse_number(text, mark) is not None]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks
