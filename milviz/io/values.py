"""A column's cells as ids, labels, flags or categories."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.labels import guess_positive, is_positive_evident
from milviz.io.column import Column
from milviz.io.numbers import is_missing, parse_number, resembles_number
from milviz.io.roles import name_key

SIDES = {
    **dict.fromkeys(["train", "training", "val", "valid", "validation", "dev"], False),
    **dict.fromkeys(["test", "testing"], True),
}
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
DATE = re.compile(
    r"(?i)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
    rf"|\d\d?\.?[- /]?{_MONTH}[- /]?(\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})(,?[ T]\d.*)?"
    r"|\d\d?:\d\d(:\d\d)?"
)
# From 1990 to 2040: in Excel's days, as 20240305, and in Unix's seconds.
_DATE_NUMBERS = ((32_874, 51_136), (19_900_101, 20_400_101), (631_152_000, 2_208_988_800))
_WHOLE_FLOAT = re.compile(r"-?\d+\.0+|-?\d\.\d+e\+\d\d", re.IGNORECASE)


def holds_dates(column: Column, *, as_numbers: bool) -> bool:
    if column.is_numeric:
        numbers = column.numbers()[~np.isnan(column.numbers())] if as_numbers else np.empty(0)
        ranges = _DATE_NUMBERS if len(numbers) else ()
        return any(low <= numbers.min() and numbers.max() <= high for low, high in ranges)
    known = [value for value in column.values[:1000] if not is_missing(value)]
    return 10 * sum(not DATE.fullmatch(value) for value in known) <= len(known)


def holds_numbers(column: Column) -> bool:
    """Whether most cells do, perhaps with units."""
    counts = zip(column.values[:1000], np.bincount(column.codes), strict=False)
    return sum(n if resembles_number(v) else -n for v, n in counts if not is_missing(v)) >= 0


def holds_prose(column: Column) -> bool:
    """Several words a cell, and too many different cells for categories."""
    known = [value for value in column.values[:1000] if not is_missing(value)]
    words = sum(max(len(value.split()), len(value.encode()) // 12) for value in known)
    has_spaces = any(" " in value or not value.isascii() for value in known)
    is_varied = len(column.values) > min(20, len(column.codes) / 2)
    return words >= 4 * len(known) and has_spaces and is_varied


def spelling_key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def lookalikes(values: Array) -> list[list[int]]:
    """Sets of values that differ only in letter case, width or a closing full stop."""
    keys = list(map(spelling_key, values))
    alike = defaultdict(list)
    for i, key in enumerate(keys if len(set(keys)) < len(keys) else ()):
        alike[key].append(i)
    return [same for same in alike.values() if len(same) > 1]


def id_values(values: Array) -> Array:
    """Ids as they are spelt, except that whole numbers saved as floats lose their ``.0``."""
    if all(_WHOLE_FLOAT.fullmatch(value) and float(value) % 1 == 0 for value in values):
        whole = np.array([str(int(float(value))) for value in values], dtype=object)
        if len(set(whole)) == len(values):
            return whole
    return values


def _known_values(column: Column) -> list[Any]:
    return [
        v if is_known else None for v, is_known in zip(column.values, column.is_known, strict=True)
    ]


def tidy_values(column: Column, notes: list[str], *, verbatim: bool = False) -> list[Any]:
    """For each distinct value: None if it is absent, else its commonest spelling."""
    if verbatim:
        return [value or None for value in column.values]
    tidy = _known_values(column)
    counts = np.bincount(column.codes)
    for same in lookalikes(column.values):
        usual = tidy[max(same, key=lambda i: (counts[i], -len(str(column.values[i]).encode()), i))]
        if usual is not None and len(usual) > 2:  # Co and CO, or c and C, are different things
            others = [column.values[i] for i in same if column.values[i] != usual]
            notes.append(f"{others[0]!r} was read as {usual!r}, which differs only in spelling.")
            for i in same:
                tidy[i] = usual
    return tidy


def label_values(column: Column, notes: list[str], *, verbatim: bool = False) -> list[Any]:
    """For each distinct value its label: booleans or numbers if all are, else text; or None."""
    if verbatim:
        return tidy_values(column, notes, verbatim=True)
    texts = _known_values(column)
    known = [text for text in texts if text is not None]
    if all(text.lower() in ("true", "false") for text in known):
        return [text and text.lower() == "true" for text in texts]
    numbers = {text: parse_number(text, "," if "," in text else ".") for text in known}
    if column.is_numeric:  # the file's decimal mark settles such as 1,200
        numbers = {t: x for t, x in zip(texts, column.parsed, strict=True) if t is not None}
    if not all(x is not None and np.isfinite(x) for x in numbers.values()):
        return tidy_values(column, notes)
    is_whole = all(x % 1 == 0 and abs(x) < 2**53 for x in numbers.values() if x)
    convert: Any = int if is_whole else float
    return [None if text is None else convert(numbers[text]) for text in texts]


def key_flags(column: Column, bag_codes: Array | None = None) -> Array | None:
    """For each row, whether it has the positive one of two values. None if it is not so simple.

    Where their wording does not tell, the keys have the value that fewer bags hold.
    """
    if len(column.values) > 20:
        return None
    values = label_values(column, [])
    classes = sorted(set(values) - {None})
    if None in values or len(classes) > 2:
        return None
    if len(classes) == 1:  # set against a value that is neither clearly positive nor negative
        only = classes[0]
        is_word = isinstance(only, str)
        is_key = guess_positive(np.array([only, "~"])) == only if is_word else only > 0
        return np.full(len(column.codes), bool(is_key))
    positive = guess_positive(np.array(classes))
    is_key = np.array([value == positive for value in values])[column.codes]
    if bag_codes is None or is_positive_evident(np.array(classes)):
        return is_key
    return ~is_key if len(set(bag_codes[is_key])) > len(set(bag_codes[~is_key])) else is_key


def side_values(column: Column, name: str) -> list[str | None] | None:
    """For each distinct value "train", "test" or, if blank, None. None if they are not sides."""
    words = [spelling_key(value) for value in column.values[: 9 * len(SIDES)]]
    if any(words) and set(words) <= {*SIDES, ""}:
        return [("test" if SIDES[word] else "train") if word else None for word in words]
    is_test, is_train = ("test" in name_key(name)), ("train" in name_key(name))
    if is_test == is_train or (flags := key_flags(column)) is None:
        return None
    return ["test" if flag == is_test else "train" for flag in flags[column.first_rows]]
