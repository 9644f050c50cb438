"""Charts whose points are bags or instances: a click selects one, and a lasso takes several."""

from collections.abc import Callable, Hashable

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from milviz._utils.arrays import Array
from milviz.data.split import Split
from milviz.ui import charts, lasso, state
from milviz.ui.charts import Outline, Point
from milviz.ui.text import literal

Place = tuple[str, int, int | None]  # a side, a bag's position on it, and a place in the bag
Locate = Callable[[Point], Place]


def show(
    figure: go.Figure,
    key: str,
    split: Split,
    locate: Locate,
    *,
    on_click: Callable[[Point], None] | None = None,
    scene: Hashable = None,
) -> None:
    """``locate`` says what a point stands for. ``on_click`` takes the place of selecting it."""
    traces = [trace for trace in figure.data if trace.customdata is not None]

    def rows_of(point: Point) -> Array:
        side, bag, place = locate(point)
        rows = split.rows_of(side, bag)
        return rows if place is None else rows[[place]]

    def select(point: Point) -> None:
        side, bag, place = locate(point)
        state.drop_lasso()
        state.select(side, split.sides[side].ids[bag], place)

    def take(outline: Outline) -> None:
        if outline.points:
            drawn = [point for trace in traces for point in _points(trace)]
            inside, among = (
                np.unique(np.concatenate([rows_of(point) for point in points]))
                for points in (outline.points, drawn)
            )
            state.lasso(split, inside, among)

    if len(rows := state.lassoed(split)):
        is_held = np.zeros(split.n_rows, dtype=bool)
        is_held[rows] = True
        _dim_the_rest(traces, lambda point: bool(is_held[rows_of(point)].any()))
    charts.show(figure, key, on_click=on_click or select, on_lasso=take, scene=scene)


def marked_place(point: Point) -> Place:
    """For the points of `marks.side_points`."""
    side, bag, place = point[:3]
    return side, int(bag), None if place < 0 else int(place)


def test_bag(point: Point) -> Place:
    """For points whose customdata starts with a test bag's position."""
    return "test", int(point[0]), None


def instance_of(side: str, bag: int) -> Locate:
    """For points whose customdata starts with a place in that bag."""
    return lambda point: (side, bag, int(point[0]))


def selection_line(split: Split, *, names_lasso: bool = True) -> None:
    """Names the lasso and the selected bag, each with the way to more."""
    selected = state.selected(split)
    if names_lasso and lasso.summary_line(split) and selected is None:
        return
    if selected is None:
        st.caption("Click a point or a row, or drag a lasso around points. Every page follows.")
        return
    side, bag, place = selected
    bags = split.sides[side]
    instance = "" if place is None else f", instance {bags.instance_names[bags.rows(bag)][place]}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"Selected: **{literal(f'{side} bag {bags.ids[bag]}{instance}')}**")
        st.page_link("pages/inspector.py", label="Inspect it", icon=":material/search:")


def _points(trace: go.Scatter) -> list[Point]:
    return [list(data) if np.ndim(data) else [data] for data in trace.customdata]


def _dim_the_rest(traces: list[go.Scatter], is_held: Callable[[Point], bool]) -> None:
    held = [[i for i, point in enumerate(_points(trace)) if is_held(point)] for trace in traces]
    if any(held):
        for trace, places in zip(traces, held, strict=True):
            trace.selectedpoints, trace.unselected = places, {"marker": {"opacity": 0.25}}
