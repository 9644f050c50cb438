"""The VDM distances that a feature space learnt, under the user's own names."""

from dataclasses import dataclass, replace

from milviz._utils.arrays import Array
from milviz.data.features import FeatureSpace, ValueShares

MOST_VALUES = 200


@dataclass(frozen=True, eq=False)
class CategoryView:
    """``shares`` is (values, classes) and ``distances`` (values, values), of ``n_values`` seen."""

    attribute: str
    values: list[str]
    shares: Array
    distances: Array
    n_values: int


def category_view(space: FeatureSpace, vdm: ValueShares) -> CategoryView:
    """The values are sorted by their share of the last class, so that alike ones are adjacent."""
    kept = vdm.shares[:-1][:MOST_VALUES, -1].argsort(kind="stable")
    shown = replace(vdm, values=vdm.values[kept], shares=vdm.shares[[*kept, -1]])
    names = space.schema.categories.get(vdm.column)
    return CategoryView(
        space.schema.feature_names[vdm.column],
        [names[int(code)] if names else f"{code:g}" for code in shown.values],
        shown.shares[:-1],
        shown.distances(),
        len(vdm.values),
    )
