"""Which bag or file a cell names, and which side the name of a file or folder gives."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from milviz._utils.arrays import Array
from milviz.io.column import Column, clean_text
from milviz.io.roles import name_words
from milviz.io.values import SIDES

SEVERAL = -2  # in place of a position, where a cell fits several names


def side_named(name: str) -> str:
    """``train`` for ``seg_train`` or ``trainLabels.csv``; blank unless one side is named."""
    words = SIDES.keys() & name_words(name)
    return words.pop() if len(words) == 1 else ""


def owners_of(
    cells: Array, names: Array, hints: Callable[[int], Iterable[str]] = lambda row: ()
) -> Array:
    """For each cell, the first of the names that it gives, perhaps as ``slides/a.svs``; or -1.

    A name may be a path. Where a cell fits the ends of several, its row's ``hints`` may name the
    folder or side of one.
    """
    first = {clean_text(name): i for i, name in reversed(list(enumerate(names))) if name}
    column = Column(cells)
    codes, values = column.codes, column.values
    exact, near = _index(first, str), _index(first, loose)
    taken = {first.get(value) for value in values}
    fits = [exact(cell) or [i for i in near(cell) if i not in taken] for cell in values]
    owners = np.array([SEVERAL if fit[1:] else [*fit, -1][0] for fit in fits], dtype=int)[codes]
    for row in np.flatnonzero(owners == SEVERAL).tolist():
        said = _words(hints(row))
        counts = {i: len(said & _words(str(names[i]).split("/")[:-1])) for i in fits[codes[row]]}
        most = max(counts.values())
        best = [i for i in counts if counts[i] == most]
        owners[row] = SEVERAL if best[1:] else best[0]
    return owners


def _index(names: dict[str, int], key: Callable[[str], str]) -> Callable[[str], list[int]]:
    """Finds the names that a cell ends in, or else those that end in the cell."""
    whole, ending_in = defaultdict(list), defaultdict(list)
    for name, i in names.items():
        whole[key(name)].append(i)
        for end in _ends(name)[1:]:
            ending_in[key(end)].append(i)

    def find(cell: str) -> list[int]:
        if len(cell) > 1000:  # a text, or an embedded picture
            return []
        path = cell.replace("\\", "/").removeprefix("./")
        stem, ending = posixpath.splitext(path)
        stems = () if ending[1:].strip("0").isdigit() else (stem, stem.removesuffix(".ome"))
        forms = dict.fromkeys([cell, path, *stems])
        found = [whole.get(key(end)) for form in forms for end in _ends(form)]
        return next(filter(None, found + [ending_in.get(key(form)) for form in forms]), [])

    return find


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[i:]) for i in range(len(parts))]


def loose(name: str) -> str:
    """As a name survives Windows, macOS and spreadsheets: in any case, and 007 as 7."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(^|/)0*(\d+)(\.0+)?$", r"\1\2", name)


def _words(parts: Iterable[str]) -> set[str]:
    return {side_named(part) or part.casefold() for part in parts}
