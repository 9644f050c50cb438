"""Choosing bags and instances: a click selects one, a lasso takes several, and all pages follow."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from milviz._utils.arrays import Array
from milviz.analysis.graphs.study import Place
from milviz.analysis.instance_map import InstanceMap
from milviz.data.split import Split
from milviz.figures import filtered, points, theme
from milviz.figures.marks import add_marks
from milviz.ui import charts, filtering, lasso, marking, marks, state, widgets
from milviz.ui.charts import Outline, Point
from milviz.ui.text import literal


def show(
    figure: go.Figure,
    key: str,
    split: Split,
    coding: Callable[[Split, Array], Array] = lambda _, codes: codes,
    *,
    on_click: Callable[[int], None] | None = None,
    scene: Hashable = None,
    view: InstanceMap | None = None,
) -> None:
    """Draw a figure whose points have the codes of `figures.points`, with the selection marked.

    ``coding`` makes those codes from other customdata. ``on_click`` gets one, in place of selecting
    it. With the ``view`` of a sampled map, a lasso also takes the instances that are not drawn.
    """
    view = view and filtered.narrowed_map(view, filtering.shown(split))

    def codes_of(data: Any) -> Array:
        return coding(split, np.array([np.ravel(each)[0] for each in data]).astype(int))

    def clicked(point: Point) -> None:
        state.drop_lasso()
        (on_click or (lambda code: select(split, code)))(int(codes_of([point])[0]))

    def lassoed(outline: Outline) -> None:
        if view and len(view.rows) < len(view.eligible) and not outline.hidden:
            state.lasso(split, view.within(np.array(outline.x), np.array(outline.y)), view.eligible)
        else:
            visible = np.concatenate(
                [[], *(c for i, c in codes.items() if i not in outline.hidden)]
            )
            state.lasso(split, _rows(split, codes_of(outline.points)), _rows(split, visible))

    codes = {
        i: codes_of(trace.customdata)
        for i, trace in enumerate(figure.data)
        if trace.customdata is not None and trace.type != "heatmap"
    }
    _dim_outside_the_lasso(figure, split, codes)
    _ring_the_selection(figure, split, codes)
    takes_lasso = figure.data[0].type != "heatmap" or len(codes) > 1
    if takes_lasso:  # a matrix has its codes in every cell
        add_marks(figure, codes, marks.on(split))
    charts.show(
        figure, key, on_click=clicked, on_lasso=lassoed if takes_lasso else None, scene=scene
    )


def test_bag(split: Split, positions: Array) -> Array:
    """The coding of points whose customdata starts with a test bag's position."""
    return points.bag_codes(split, "test", positions)


def select(split: Split, code: int) -> None:
    side, bag, place = split.locate(_rows(split, np.array([code]))[0])
    state.select(side, split.sides[side].ids[bag], place if code >= 0 else None)


def bag_choice(
    split: Split, label: str, current: Place, on_pick: Callable[[Place], None], **options: Any
) -> None:
    """A list of all bags that shows ``current``, however it was chosen.

    Shorter ids come first, so that an id typed in full is the first match: 7, before 72 and 17.
    """

    def listed() -> dict[Place, str]:
        sides = split.sides.items()
        ids = {(side, bag): name for side, bags in sides for bag, name in enumerate(bags.ids)}
        counts = Counter(ids.values())
        return {
            place: name + f" ({place[0]})" * (counts[name] > 1)
            for place, name in sorted(ids.items(), key=lambda item: (len(item[1]), item[1]))
        }

    names = state.cached(("bag list", split.fingerprint), listed)
    options |= {"options": names, "format_func": names.get, "filter_mode": "contains"}
    help = "Type an id to search, or click a bag on any page."
    widgets.kept(st.selectbox, label, f"pick-{label}", current, on_pick, help=help, **options)


def selection_line(split: Split, *, is_inspected: bool = False) -> None:
    """Names the selection in the page's header, with the way to more. Call it once a page."""
    selected, has_lasso = state.selected(split), len(state.lassoed(split)) > 0
    with st.container(key="selection", horizontal=True, vertical_alignment="center"):
        if selected:
            side, bag, place = selected
            bags = split.sides[side]
            name = f"{side} bag {theme.cut(bags.ids[bag], 30)}"
            if place is not None:
                name += f", instance {theme.cut(bags.instance_names[bags.rows(bag)][place], 20)}"
            st.markdown(f"Selected: **{literal(name)}**", width="content")
            if not is_inspected:
                st.page_link("pages/inspector.py", label="Inspect it", icon=":material/search:")
        elif has_lasso:
            st.markdown(lasso.sentence(split), width="content")
        if has_lasso and st.button("Open the lasso", type="tertiary") | state.take_new_lasso():
            lasso.drawer(split)
        if selected or has_lasso:
            st.button(
                "Clear", on_click=state.clear_selection, type="tertiary", icon=":material/close:"
            )
        else:
            st.caption(
                "Click a point or a row, or drag a lasso. Every page follows.", width="content"
            )
    if not is_inspected:
        marking.bar(split)


def _rows(split: Split, codes: Array) -> Array:
    """Sorted. A bag stands for all its instances."""
    codes = codes.astype(int)
    of_bags = np.flatnonzero(np.isin(split.bag_of_row, ~codes[codes < 0]))
    return np.union1d(of_bags, codes[codes >= 0])


def _dim_outside_the_lasso(figure: go.Figure, split: Split, codes: dict[int, Array]) -> None:
    rows = state.lassoed(split)
    held = np.append(rows, ~np.unique(split.bag_of_row[rows]))
    inside = {i: np.flatnonzero(np.isin(ours, held)).tolist() for i, ours in codes.items()}
    for i, places in inside.items() if any(inside.values()) else ():
        if figure.data[i].marker.opacity != 0:
            figure.data[i].update(selectedpoints=places, unselected_marker_opacity=0.15)


def _ring_the_selection(figure: go.Figure, split: Split, codes: dict[int, Array]) -> None:
    traces = {i: figure.data[i] for i in codes}
    seen = [i for i, trace in traces.items() if trace.type != "bar" and trace.marker.opacity != 0]
    if not (selected := state.selected(split)) or not seen:
        return
    side, bag, place = selected
    drawn = np.concatenate([codes[i] for i in seen])
    at = np.vstack([np.column_stack([traces[i].x, traces[i].y]) for i in seen])
    rows, bag_code = split.rows_of(side, bag), points.bag_codes(split, side, bag)
    is_own = np.isin(drawn, rows)
    # In a picture of one or two bags, a ring on each of the bag's instances would say nothing.
    if len(np.unique(split.bag_of_row[drawn[drawn >= 0]])) > 2 and is_own.any():
        figure.add_trace(theme.ring(at[is_own], 13, 1.5))
    if (is_pointed := np.isin(drawn, [bag_code, *([] if place is None else [rows[place]])])).any():
        figure.add_trace(theme.ring(at[is_pointed], 26))
