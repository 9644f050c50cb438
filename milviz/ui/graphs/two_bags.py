"""Two bags side by side, and their kernel value taken apart."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from milviz.analysis.graphs.pair import PairParts, pair_parts
from milviz.data.labels import class_names
from milviz.figures.graphs.pair_graphs import pair_graphs
from milviz.figures.graphs.pair_terms import pair_terms
from milviz.ui import charts, lasso, picking, state
from milviz.ui.charts import Point
from milviz.ui.graphs.scene import Place, Scene, pick_bag, pick_method
from milviz.ui.text import answer, plain_errors


def pair_panel(scene: Scene) -> None:
    places = current_pair(scene)

    def select_first(place: Place) -> None:
        set_pair(scene, place, places[1])

    def locate(point: Point) -> picking.Place:
        return *places[point[-1]], int(point[0])

    def select_node(point: Point) -> None:
        # The first bag is the selected one, so a click in the second swaps them.
        set_pair(scene, *(places[::-1] if point[-1] else places), int(point[0]))

    first, second, third = st.columns([3, 3, 1.5])
    with first:
        pick_bag(scene, "First bag", places[0], select_first, "The selected bag.")
    with second:
        help = "The bag to compare it with."
        pick_bag(scene, "Second bag", places[1], lambda p: set_pair(scene, places[0], p), help)
    with third:
        method = pick_method(scene)
    with plain_errors():
        figure, pair = pair_picture(scene, method)
        answer(_sentence(method, pair, scene.study.models[method].setting_.edge_share))
        left, right = st.columns([3, 2])
        with left:
            picking.show(figure, "bag-pair", scene.split, locate, on_click=select_node)
        with right:
            charts.show(pair_terms(pair), "kernel-terms")
        lasso.summary_line(scene.split)
        st.markdown("**The pairs of instances that add most**")
        charts.table(
            _top_pairs(scene, places, pair),
            "top-instance-pairs",
            on_select=lambda row: set_pair(scene, *places, int(pair.pairs[row.name, 0])),
            column_config={
                name: st.column_config.NumberColumn(format="%.3g")
                for name in ("Similarity k", "Adds")
            },
        )


def current_pair(scene: Scene) -> tuple[Place, Place]:
    """The selected bag, and its chosen partner or else another bag of its class."""
    first, _ = scene.selection()
    side, name = st.session_state.get(state.widget_key("graphs-partner"), ("training", None))
    if (bag := scene.split.sides[side].position_of.get(name)) is not None:
        return first, (side, bag)
    train = scene.split.train
    is_alike = class_names(train) == scene.label_of(first)
    return first, scene.telling_bag(is_alike & (train.ids != scene.id_of(first)))


def set_pair(scene: Scene, first: Place, second: Place, instance: int | None = None) -> None:
    scene.select(first, instance)
    st.session_state[state.widget_key("graphs-partner")] = second[0], scene.id_of(second)


def pair_picture(scene: Scene, method: str) -> tuple[go.Figure, PairParts]:
    places = current_pair(scene)
    views = [scene.view_of(place) for place in places]
    first, second = (scene.study.sides[side][bag] for side, bag in places)
    pair = state.cached(
        ("graph pair", scene.key, method, places),
        lambda: pair_parts(scene.study.models[method], first, second),
    )
    figure = pair_graphs(
        [view.graph() if method == "MIGraph" else view.cliques() for view in views],
        [(scene.id_of(place), scene.label_of(place)) for place in places],
        [scene.style_of(place) for place in places],
        pair,
        selected=scene.selection()[1],
    )
    return figure, pair


def _sentence(method: str, pair: PairParts, edge_share: float | None) -> str:
    value = f"Under {method} their kernel value is {pair.value:.3g}"
    if len(pair.terms) == 1:
        return f"{value}, all from pairs of instances: cliques set the weights, and add no term."
    if edge_share == 0:
        return f"{value}, all from the nodes: tuning on the training bags gave the edges no share."
    return f"{value}: {pair.terms[0]:.3g} from the nodes and {pair.terms[1]:.3g} from the edges."


def _top_pairs(scene: Scene, places: tuple[Place, Place], pair: PairParts) -> pd.DataFrame:
    first, second = (scene.view_of(place).names for place in places)
    return pd.DataFrame(
        {
            "Instance of the first bag": [first[a] for a in pair.pairs[:, 0]],
            "Instance of the second bag": [second[b] for b in pair.pairs[:, 1]],
            "Similarity k": pair.similarities,
            "Adds": pair.contributions,
        }
    )
