"""The user's own names for sub-concepts. They change what is shown, and no result."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from milviz._utils.errors import InputError, listing
from milviz.data.bags import Bags, text_array
from milviz.data.split import BACKGROUND, CONCEPT, Split
from milviz.experiment.concepts import MIKI_CONCEPT, concept_order, known_kinds

MAX_NAME = 60  # letters
_NUMBERED = MIKI_CONCEPT.format(r"\d+")


def renames_after(
    split: Split, found: Mapping[str, int], changes: Mapping[str, str]
) -> dict[str, str]:
    """`Split.renames`, once some names change. An empty name is taken back.

    ``found`` has the number of each sub-concept that the method found, by its shown name.
    """
    keys = _keys(split, found)
    if unknown := [name for name in changes if name not in keys]:
        raise InputError(f"No sub-concept is called {listing(unknown)}: {listing(keys, 12)}.")
    typed = {keys[name]: " ".join(str(new).split()) for name, new in changes.items()}
    renames = {key: new for key, new in (split.renames | typed).items() if new not in ("", key)}
    names = [renames.get(key, key if key in typed else name) for name, key in keys.items()]
    for name in (renames[key] for key in keys.values() if key in renames):
        if name == BACKGROUND or names.count(name) > 1:
            raise InputError(f"{name!r} is taken. Each sub-concept needs a name of its own.")
        if len(name) > MAX_NAME:
            raise InputError(f"A sub-concept's name may have {MAX_NAME} letters.")
    return renames


def _keys(split: Split, found: Mapping[str, int]) -> dict[str, str]:
    """Where `Split.renames` keeps each shown name.

    A name that is made from the data's own changes with them, so it is kept under its number.
    """
    keys, first = {name: name for name in own_names(split)}, _first_names(split)
    is_from_data = known_kinds(split) is not None
    for name, number in found.items():
        keys.setdefault(name, MIKI_CONCEPT.format(number) if is_from_data else name)
    return {name: first.get(name, key) for name, key in keys.items()}


def with_renames(split: Split, renames: Mapping[str, str]) -> Split:
    """With these in place of any that it has. The data's own sub-concepts are rewritten."""
    first = _first_names(split)

    def named(shown: str) -> str:
        return renames.get(name := first.get(shown, shown), name)

    def rewritten(bags: Bags) -> Bags:
        if CONCEPT not in bags.columns:
            return bags
        codes, names = pd.factorize(text_array(bags.columns[CONCEPT]).astype(object))
        if (new := list(map(named, names))) == list(names):
            return bags
        return replace(bags, columns=bags.columns | {CONCEPT: text_array(new)[codes]})

    train, test = map(rewritten, split.sides.values())
    concepts = tuple(map(named, split.concepts))
    return replace(split, train=train, test=test, concepts=concepts, renames=dict(renames))


def own_names(split: Split) -> list[str]:
    """Of the sub-concepts that the data has before any fit."""
    return [*split.concepts, *concept_order(split)]


def own_renames(split: Split) -> dict[str, str]:
    """Those that hold for another fit too, whose own clusters may be others."""
    own = own_names(split)
    return {old: new for old, new in split.renames.items() if new in own}


def of_class(renames: Mapping[str, str], name: Any) -> dict[str, str]:
    """Of a run with several classes, those that hold in one's view.

    Each class numbers its own clusters, so the names for these are kept under the class's.
    """
    own = {key.removeprefix(f"{name}: "): new for key, new in renames.items()}
    return {key: new for key, new in own.items() if not re.fullmatch(f".+: {_NUMBERED}", key)}


def with_those_of_class(
    renames: Mapping[str, str], name: Any, own: Mapping[str, str]
) -> dict[str, str]:
    """The reverse of `of_class`, once a view's names have become ``own``."""
    is_other = re.compile(f"(?!{re.escape(str(name))}: {_NUMBERED}$).+: {_NUMBERED}").fullmatch
    ours = {f"{name}: {k}" if re.fullmatch(_NUMBERED, k) else k: new for k, new in own.items()}
    return {key: new for key, new in renames.items() if is_other(key)} | ours


def _first_names(split: Split) -> dict[str, str]:
    return {new: old for old, new in split.renames.items()}
