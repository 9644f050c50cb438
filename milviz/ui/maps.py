"""Maps of instances on a page: the projection, clicks, the lasso and what they select."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array, subsample
from milviz.analysis.instance_map import InstanceMap
from milviz.analysis.projection import MAX_DRAWN, Projection, project
from milviz.data.split import Split
from milviz.ui import charts, jobs, state, widgets
from milviz.ui.charts import Outline, Point

_MOST_ON_REQUEST = 20_000


@dataclass(frozen=True)
class MapChoices:
    wants_umap: bool = False
    most: int = MAX_DRAWN


def controls(split: Split) -> MapChoices:
    """Shared by every map, so a choice holds on all pages. Call it in a horizontal container."""
    method, most = "PCA", MAX_DRAWN
    if not _pca(split).is_exact:
        about = "PCA keeps large distances. UMAP parts clusters better, and is slow the first time."
        method = widgets.view_choice("Projection", ["PCA", "UMAP"], "map-projection", about)
    if split.n_rows > MAX_DRAWN:
        sizes = {f"{size:,}": size for size in (MAX_DRAWN, _MOST_ON_REQUEST)}
        about = "More points redraw more slowly. Prototypes and the selection are always drawn."
        most = sizes[widgets.view_choice("Most points", list(sizes), "map-points", about)]
    return MapChoices(method == "UMAP", most)


def view(
    split: Split,
    choices: MapChoices | None = None,
    *,
    eligible: Array | None = None,
    always: Array | Sequence[int] = (),
) -> InstanceMap:
    """The map with the selection marked. PCA stands in while UMAP works."""
    choices, projection = choices or MapChoices(), None
    if choices.wants_umap:
        scaling = state.feature_options()["scaling"]
        key = (split.fingerprint, scaling)
        projection = jobs.result(
            "umap", key, lambda report: project(split, "UMAP", scaling, report)
        )
    marked, pointed = state.lassoed(split), []
    if (selected := state.selected(split)) is not None:
        rows = split.rows_of(*selected[:2])
        marked = marked if len(marked) else rows
        pointed = [] if selected[2] is None else [rows[selected[2]]]
    return InstanceMap.of(
        split,
        projection or _pca(split),
        eligible=eligible,
        always=always,
        marked=subsample(marked, _MOST_ON_REQUEST, seed=0),  # a lasso can hold a million
        pointed=pointed,
        most=choices.most,
    )


def show(figure: go.Figure, drawn: InstanceMap, key: str) -> None:
    def select(point: Point) -> None:
        state.drop_lasso()
        state.select_row(drawn.split, point[0])

    def take(outline: Outline) -> None:
        inside = drawn.within(np.array(outline.x), np.array(outline.y))
        state.lasso(drawn.split, inside, drawn.eligible)

    scene = drawn.split.fingerprint, drawn.projection.axes
    charts.show(figure, key, on_click=select, on_lasso=take, scene=scene)


def _pca(split: Split) -> Projection:
    scaling = state.feature_options()["scaling"]
    return state.cached(("pca", split.fingerprint, scaling), lambda: project(split, "PCA", scaling))
