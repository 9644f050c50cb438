"""The kernel between all training bags, as a matrix and as a map."""

import numpy as np
import pandas as pd
import streamlit as st

from milviz.analysis.graphs.kernel import MOST_BAGS, KernelView, kernel_view
from milviz.analysis.projection import rows_to_draw
from milviz.figures.graphs.kernel_map import kernel_map
from milviz.figures.graphs.kernel_matrix import kernel_matrix
from milviz.ui import charts, picking, state
from milviz.ui.charts import Point
from milviz.ui.graphs.scene import PAIR_TAB, Place, Scene, open_tab, pick_method
from milviz.ui.graphs.two_bags import set_pair


def kernel_panel(scene: Scene) -> None:
    view, selected = current_kernel(scene, pick_method(scene))

    def place_of(position: float) -> Place:
        return "training", scene.split.train.position_of[view.ids[int(position)]]

    def open_pair(cell: Point) -> None:
        set_pair(scene, place_of(cell[0]), place_of(cell[1]))
        open_tab(PAIR_TAB)

    left, right = st.columns(2)
    with left:
        figure = kernel_matrix(view, scene.styles, selected=selected)
        charts.show(figure, "kernel-matrix", on_click=open_pair)
    with right:
        figure = kernel_map(view, scene.styles, selected=selected)
        picking.show(figure, "kernel-map", scene.split, lambda point: (*place_of(point[0]), None))
    picking.selection_line(scene.split)
    frame = pd.DataFrame(view.gram, columns=view.ids)
    frame.insert(0, "bag", view.ids, allow_duplicates=True)
    charts.csv_button(frame, "bag-kernel", "This matrix as CSV")


def current_kernel(scene: Scene, method: str) -> tuple[KernelView, str | None]:
    """The view, which keeps the selected bag in any sample, and that bag's id if it is in it."""
    place, _ = scene.selection()
    kept = [place[1]] if place[0] == "training" else []
    positions = rows_to_draw(np.arange(len(scene.split.train)), np.array(kept), MOST_BAGS)
    view = state.cached(
        ("graph kernel", scene.key, method, positions.tobytes()),
        lambda: kernel_view(scene.study.models[method], positions),
    )
    return view, scene.id_of(place) if kept else None
