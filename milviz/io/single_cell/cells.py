"""What one file of single cells holds, whatever its format."""

from dataclasses import dataclass, field

import pandas as pd

from milviz._utils.arrays import Matrix
from milviz.io.cell_reading import CellReading


@dataclass(frozen=True, eq=False)
class Cells:
    """A row for each cell, not yet transformed.

    Attributes
    ----------
    names : the genes, markers or components in the columns of ``values``.
    usual : how to read this file where the user does not say.
    described : AnnData's obs.
    variable : the genes that the file marks as highly variable.
    linear : the names that no transform touches, as is customary for scatter.
    """

    values: Matrix
    names: list[str]
    usual: CellReading
    notes: list[str]
    described: pd.DataFrame = field(default_factory=pd.DataFrame)
    variable: frozenset[str] = frozenset()
    linear: frozenset[str] = frozenset()
