"""VDM distances between the values of one categorical attribute."""

import plotly.graph_objects as go

from milviz.analysis.graphs.categories import CategoryView
from milviz.figures import theme
from milviz.figures.graphs.parts import shortened

_MOST_WRITTEN = 10
_MOST_NAMED = 25


def category_figure(view: CategoryView, *, height: int = 320) -> go.Figure:
    size = len(view.values)
    cells = go.Heatmap(
        z=view.distances,
        zmin=0,
        zmax=float(view.distances.max()) or 1,
        colorscale=theme.SIMILARITY_SCALE,
        reversescale=True,
        xgap=int(size <= _MOST_NAMED),
        ygap=int(size <= _MOST_NAMED),
        texttemplate="%{z:.3f}" if size <= _MOST_WRITTEN else None,
        colorbar={"title": {"text": "VDM"}, "thickness": 12, "outlinewidth": 0},
        hovertemplate="VDM %{z:.3g}<extra></extra>",
    )
    named = range(0, size, -(-size // _MOST_NAMED))
    axis = {
        "tickvals": list(named),
        "ticktext": [theme.plain(shortened(view.values[i], 16)) for i in named],
        "showgrid": False,
        "zeroline": False,
    }
    how = "Two values are close when they occur in the same classes."
    if size < view.n_values:
        how += f" The first {size:,} of {view.n_values:,} values."
    figure = go.Figure(cells, {"xaxis": axis, "yaxis": axis | {"autorange": "reversed"}})
    return theme.finish(figure, f"Distances between values of {view.attribute}", how, height=height)
