"""The columns that say what kind of cell each instance is."""

import re

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz.data.bags import Bags, text_array
from milviz.data.split import Split
from milviz.io.bag_columns import as_texts
from milviz.io.numbers import is_number
from milviz.io.roles import name_key

# Names in the form that `name_key` gives, the most telling first.
_NAMES = (
    r"celltypes?",
    r"(?!.*(ontology|score|prob|conf)).*cell(type|class|label|annot).*",
    r"(leiden|louvain)(res|r)?\d*|(seurat|meta|cell)clusters?",
)


def cell_type_columns(bags: Bags) -> list[str]:
    """Annotated types first, and then clusters."""
    found = (name for kind in _NAMES for name in bags.columns if re.fullmatch(kind, name_key(name)))
    return list(dict.fromkeys(found))


def cell_types(split: Split) -> Array | None:
    """(rows,) each instance's type, or empty. A bare number gets the column's name before it."""
    if (name := next(iter(cell_type_columns(split.train)), None)) is None:
        return None
    parts = [bags.columns.get(name, np.full(bags.n_instances, "")) for bags in split.sides.values()]
    codes, values = pd.factorize(np.concatenate(parts, dtype=object), use_na_sentinel=False)
    return text_array(f"{name} {v}" if is_number(v) else v for v in as_texts(values))[codes]
