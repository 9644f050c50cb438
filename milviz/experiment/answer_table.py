"""Answers as a table that people can type, and back."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags
from milviz.data.classes import REST
from milviz.data.labels import is_absent
from milviz.data.split import Split
from milviz.experiment.answers import Answer, Answers, merged
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup, two_classes
from milviz.experiment.lesson import Lesson
from milviz.io import read_table
from milviz.io.finding import loose
from milviz.io.roles import name_key
from milviz.io.spreadsheet import unescape
from milviz.io.values import SIDES

# A frame, a list of rows, a file's path, or an upload's name and content.
Source: TypeAlias = pd.DataFrame | list[Mapping[str, Any]] | str | PathLike[str] | tuple[str, bytes]
COLUMNS = (
    *("side", "bag", "instance", "is_key", "label"),
    *("keys_of", "rejected", "simulated", "bag_was"),
)
_SYNONYMS = {"bagid": "bag", "instanceid": "instance"}
_SYNONYMS |= dict.fromkeys(["instancelabel", "key", "answer"], "is_key")
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "key", "ja", "oui", "sí", "wahr", "vrai"], True),
    **dict.fromkeys(["no", "n", "false", "f", "0", "-1", "nein", "non", "falsch", "faux"], False),
    **dict.fromkeys(["", "skip", "skipped", "?", "-", "na", "n/a", "nan", "unsure"], None),
}


def table(lesson: Lesson) -> pd.DataFrame:
    """A row for each answer and skip, which `added` takes back."""
    words = {True: "yes", False: "no", None: ""}
    rows = [
        (
            *(lesson.side_of(each) or "test" * each.is_apart, each.bag, each.instance or ""),
            *(words[each.is_key], each.label or "", each.about, each.rejected),
            *("yes" * each.is_simulated, each.stamp),
        )
        for each in lesson.setup.answers
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS))


def added(lesson: Lesson, source: Source) -> tuple[Answers, list[str]]:
    """The lesson's answers and those of ``source``; and a sentence for each that was refused."""
    new, refused = [], []
    for row in _rows(source):
        try:
            new.append(_answer(lesson, row))
        except InputError as error:
            refused.append(f"An answer was refused: {error}")
    return merged(lesson.setup.answers, new), list(dict.fromkeys(refused))


def added_to(
    setup: Setup, source: Source, dataset: Dataset, split: Split
) -> tuple[Setup, list[str]]:
    """As `added`, before there is a run."""
    answers, refused = added(Lesson(dataset, setup, *two_classes(split, dataset, setup)), source)
    return replace(setup, answers=answers), refused


def _rows(source: Source) -> list[dict[str, str]]:
    """Each has a text for all `COLUMNS`."""
    if isinstance(source, str | PathLike):
        if not Path(source).is_file():
            raise InputError(f"There is no file {str(source)!r}.")
        source = Path(source).name, Path(source).read_bytes()
    if isinstance(source, tuple):
        source = read_table(*source).map(unescape)
    if not isinstance(source, pd.DataFrame | list):
        raise InputError("Answers must be a data frame, a list of rows, or the path of a table.")
    frame = pd.DataFrame(source, dtype=object)
    headers = {name_key(str(header)): header for header in frame.columns}
    spellings = _SYNONYMS | {name_key(name): name for name in COLUMNS}
    own = {name: frame[headers[key]].tolist() for key, name in spellings.items() if key in headers}
    is_of_bags = "label" in own and all(is_absent(x) or x == "" for x in own.get("instance", ()))
    if len(frame) and not ("bag" in own and ("is_key" in own or is_of_bags)):
        raise InputError(
            "Answers need the columns 'bag', 'instance' and 'is_key', or 'bag' and 'label'. These "
            f"have {listing(frame.columns, 12)}."
        )
    blank = dict.fromkeys(COLUMNS, "")
    return [
        blank | {n: str(cell) for n, cell in zip(own, cells, strict=True) if not is_absent(cell)}
        for cells in zip(*own.values(), strict=True)
    ]


def _answer(lesson: Lesson, row: dict[str, str]) -> Answer:
    is_apart, bags, bag = _bag(lesson, row["bag"], row["side"].strip())
    position, instance, label = bags.position_of[bag], None, None
    is_key = _yes_or_no(row["is_key"], bag)
    if row["instance"]:
        names = bags.instance_names[bags.rows(position)]
        if (instance := _spelt(row["instance"], names)) is None:
            raise InputError(f"bag {bag!r} has no instance {row['instance']!r}.")
    elif row["label"]:
        if (label := _spelt(row["label"], lesson.classes)) is None:
            known = listing(lesson.classes)
            raise InputError(f"the label {row['label']!r} of bag {bag!r} is not among {known}.")
        is_key = None
    elif is_key is not None:
        raise InputError(f"the row of bag {bag!r} needs an instance, or else a label.")
    if row["bag_was"] not in ("", stamp := lesson.stamp(bags, position, instance)):
        raise InputError(f"bag {bag!r} has been drawn or cut anew since it was given.")
    about = _about(lesson, row["keys_of"], bag) if instance is not None else ""
    origin = row["rejected"], bool(_yes_or_no(row["simulated"], bag))
    return Answer(bag, instance, is_key, label, about, is_apart, stamp, *origin)


def _bag(lesson: Lesson, name: str, side: str) -> tuple[bool, Bags, str]:
    """Whether it is apart, the bags that hold it, and its id. It need not be in the split."""
    sets = {False: lesson.dataset.bags or lesson.split.train}
    if lesson.is_test_apart:
        sets[True] = lesson.split.test
        if side:
            if (is_test := SIDES.get(side.casefold())) is None:
                raise InputError(f"the side of bag {name!r} is {side!r}, not training or test.")
            sets = {is_test: sets[is_test]}
    found = [(is_apart, bags, _spelt(name, bags.position_of)) for is_apart, bags in sets.items()]
    fitting = [(is_apart, bags, bag) for is_apart, bags, bag in found if bag is not None]
    if len(fitting) > 1:
        raise InputError(f"both sides have a bag {name!r}, so it needs a column 'side'.")
    if not fitting:
        where = f"{side} " if side and lesson.is_test_apart else ""
        raise InputError(f"there is no {where}bag {name!r}.")
    return fitting[0]


def _about(lesson: Lesson, name: str, bag: str) -> str:
    """The class whose keys are meant. It may be a merged one, which another setup made."""
    if not name and lesson.positive is not None:
        return str(lesson.positive)
    if (known := _spelt(name, [*lesson.classes, REST])) is None and lesson.positive is None:
        raise InputError(
            f"the row of bag {bag!r} needs one of {listing(lesson.classes)} in a column 'keys_of', "
            "to say whose keys are meant."
        )
    return known or name


def _spelt(name: str, names: Collection[str]) -> str | None:
    """The one of the names that is meant, also after a spreadsheet has made 7.0 of 007."""
    if name in names:
        return name
    meant = loose(name.strip())
    alike = {each for each in names if loose(each.strip()) == meant}
    return alike.pop() if len(alike) == 1 else None


def _yes_or_no(text: str, bag: str) -> bool | None:
    word = text.strip().casefold().removesuffix(".0").rstrip(".!")
    if word not in _WORDS:
        raise InputError(f"{text!r}, in a row of bag {bag!r}, is neither yes nor no.")
    return _WORDS[word]
