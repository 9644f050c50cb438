"""Which instances of a split a map draws."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz.analysis.projection import MAX_DRAWN, Projection, rows_to_draw
from milviz.data.split import Split


@dataclass(frozen=True, eq=False)
class InstanceMap:
    """Rows count the training instances, then the test instances.

    Attributes
    ----------
    eligible : the rows that pass the user's filter, drawn or not.
    rows : those that are drawn.
    """

    split: Split
    projection: Projection
    eligible: Array
    rows: Array

    @classmethod
    def of(
        cls,
        split: Split,
        projection: Projection,
        *,
        eligible: Array | None = None,
        always: Array | Sequence[int] = (),
        most: int = MAX_DRAWN,
    ) -> "InstanceMap":
        """A large map is a fixed subsample, which keeps the ``always`` rows."""
        eligible = np.arange(split.n_rows) if eligible is None else eligible
        rows = rows_to_draw(eligible, np.intersect1d(always, eligible), most)
        return cls(split, projection, eligible, rows)

    @property
    def subsample_note(self) -> str:
        if len(self.rows) == len(self.eligible):
            return ""
        return f" A sample of {len(self.rows):,} of {len(self.eligible):,} is drawn."

    def rows_on(self, side: str, rows: Array | None = None) -> Array:
        rows = self.rows if rows is None else rows
        return rows[(rows >= self.split.train.n_instances) == (side == "test")]

    def within(self, xs: Array, ys: Array) -> Array:
        """The eligible rows inside a closed outline, by counting its crossings to their right."""
        x, y = self.projection.points[self.eligible].T
        inside = np.zeros(len(x), dtype=bool)
        for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return self.eligible[inside]
