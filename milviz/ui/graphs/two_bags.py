"""Two bags side by side, and their kernel value taken apart."""

from typing import Any

import pandas as pd
import streamlit as st

from milviz import figures
from milviz.analysis.graphs.pair import PairParts
from milviz.analysis.graphs.study import Place
from milviz.data.labels import class_names
from milviz.ui import charts, picking, state
from milviz.ui.graphs.scene import Scene
from milviz.ui.text import answer, plain_errors


def pair_panel(scene: Scene) -> None:
    first, second = current_pair(scene)

    def select_node(row: int) -> None:
        # The first bag is the selected one, so a click in the second swaps them.
        side, bag, instance = scene.split.locate(row)
        set_pair(scene, (side, bag), second if (side, bag) == first else first, instance)

    left, middle, right = st.columns([3, 3, 1.5])
    with left:
        picking.bag_choice(scene.split, "First bag", first, lambda at: set_pair(scene, at, second))
    with middle:
        picking.bag_choice(scene.split, "Second bag", second, lambda at: set_pair(scene, first, at))
    with right:
        method = scene.pick_method()
    picking.selection_line(scene.split)
    with plain_errors():
        pair, named = named_pair(scene, method)
        answer(_sentence(method, pair, scene.study.models[method].setting_.edge_share))
        left, right = st.columns([3, 2])
        with left:
            figure = figures.bag_pair(scene, **named)
            picking.show(figure, "bag-pair", scene.split, on_click=select_node)
        with right:
            charts.show(figures.pair_terms(scene, **named), "kernel-terms")
        st.markdown("**The pairs of instances that add most**")
        places = scene.study.bag_view(*first).places
        charts.table(
            _top_pairs(scene, (first, second), pair),
            "top-instance-pairs",
            on_select=lambda row: set_pair(
                scene, first, second, int(places[pair.pairs[row.name, 0]])
            ),
            column_config=dict.fromkeys(("Similarity k", "Adds"), charts.SIGNIFICANT),
        )


def current_pair(scene: Scene) -> tuple[Place, Place]:
    """The selected bag, and its chosen partner or else another bag of its class."""
    first = scene.place
    side, name = st.session_state.get(state.widget_key("graphs-partner"), ("training", None))
    if (bag := scene.split.sides[side].position_of.get(name)) is not None:
        return first, (side, bag)
    train = scene.split.train
    is_alike = class_names(train) == class_names(scene.split.sides[first[0]])[first[1]]
    return first, scene.telling_bag(is_alike & (train.ids != scene.id_of(first)))


def set_pair(scene: Scene, first: Place, second: Place, instance: int | None = None) -> None:
    scene.select(first, instance)
    st.session_state[state.widget_key("graphs-partner")] = second[0], scene.id_of(second)


def named_pair(scene: Scene, method: str) -> tuple[PairParts, dict[str, Any]]:
    """The current pair's kernel value, and the arguments that name the pair to a figure."""
    first, second = current_pair(scene)
    other = {"other": scene.id_of(second), "other_side": second[0], "method": method}
    return scene.study.pair(method, first, second), scene.bag | other


def _sentence(method: str, pair: PairParts, edge_share: float | None) -> str:
    value = f"Under {method} their kernel value is {pair.value:.3g}"
    if len(pair.terms) == 1:
        return f"{value}, all from pairs of instances: cliques set the weights, and add no term."
    if edge_share == 0:
        return f"{value}, all from the nodes: tuning on the training bags gave the edges no share."
    return f"{value}: {pair.terms[0]:.3g} from the nodes and {pair.terms[1]:.3g} from the edges."


def _top_pairs(scene: Scene, places: tuple[Place, Place], pair: PairParts) -> pd.DataFrame:
    first, second = (scene.study.bag_view(*place).names for place in places)
    return pd.DataFrame(
        {
            "Instance of the first bag": [first[a] for a in pair.pairs[:, 0]],
            "Instance of the second bag": [second[b] for b in pair.pairs[:, 1]],
            "Similarity k": pair.similarities,
            "Adds": pair.contributions,
        }
    )
