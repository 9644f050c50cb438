"""Maps of instances on a page: their projection, and how many points they draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array, subsample
from milviz.analysis.instance_map import InstanceMap
from milviz.analysis.projection import MAX_DRAWN, Projection, project
from milviz.data.pieces import AbsentFeatures
from milviz.data.split import Split
from milviz.ui import class_view, jobs, marks, picking, state, widgets
from milviz.ui.text import show_note

_MOST_ON_REQUEST = 20_000


@dataclass(frozen=True)
class MapChoices:
    wants_umap: bool = False
    most: int = MAX_DRAWN


@dataclass(frozen=True, eq=False)
class _NoMap(Projection):
    """Where the features are not at hand, so that the rest of a page is still drawn."""

    reason: str = ""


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
    """The map, which keeps the selected bag and the marks. PCA stands in while UMAP works."""
    choices, projection = choices or MapChoices(), None
    if choices.wants_umap:
        scaling, whole = _scaling(), class_view.whole_split(split)
        key = (whole.fingerprint, scaling)
        projection = jobs.result(
            "umap", key, lambda report: project(whole, "UMAP", scaling, report)
        )
    if (selected := state.selected(split)) is not None:
        rows = split.rows_of(*selected[:2])
        always = np.concatenate(
            [always, subsample(rows, MAX_DRAWN, seed=0), rows[[selected[2] or 0]]]
        )
    marked = np.array([row for row in marks.on(split) if row >= 0], dtype=int)
    always = np.concatenate([always, subsample(marked, MAX_DRAWN, seed=0)])
    projection = projection or _pca(split)
    return InstanceMap.of(split, projection, eligible=eligible, always=always, most=choices.most)


def is_drawn(drawn: InstanceMap) -> bool:
    """If not, this says why."""
    if isinstance(drawn.projection, _NoMap):
        show_note(f"No map is drawn. {drawn.projection.reason}")
    return not isinstance(drawn.projection, _NoMap)


def show(figure: go.Figure, drawn: InstanceMap, key: str) -> None:
    if is_drawn(drawn):
        scene = class_view.whole_split(drawn.split).fingerprint, drawn.projection.axes
        picking.show(figure, key, drawn.split, scene=scene, view=drawn)


def _pca(split: Split) -> Projection:
    scaling, split = _scaling(), class_view.whole_split(split)
    try:
        return state.cached(
            ("pca", split.fingerprint, scaling), lambda: project(split, "PCA", scaling)
        )
    except AbsentFeatures as error:
        nowhere = np.zeros((split.n_rows, 2))
        return _NoMap(nowhere, ("", ""), np.zeros(split.n_rows, dtype=bool), reason=str(error))


def _scaling() -> str:
    """A stale result keeps its own."""
    run = state.workspace().shown
    return (run.settings if run else state.feature_options())["scaling"]
