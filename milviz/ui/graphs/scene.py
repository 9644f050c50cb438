"""The fitted graph methods, and what every panel of the page needs to know of them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
import streamlit as st

from milviz._utils.arrays import Array
from milviz.analysis.graphs.bag import BagView
from milviz.analysis.graphs.study import GraphStudy, graph_methods, study_graphs
from milviz.data.labels import class_names
from milviz.data.split import Split
from milviz.experiment import design
from milviz.figures.graphs.parts import NO_CLASS, Style, class_caption, counted
from milviz.figures.theme import class_styles
from milviz.ui import jobs, state
from milviz.ui.graphs import settings

Place = tuple[str, int]  # a side, and a bag's position on it

TAB_KEY = "graphs-tab"
BAG_TAB, PAIR_TAB = "One bag", "Two bags"
_TELLING_SIZE = 12  # instances: enough for a graph, few enough to read


@dataclass(frozen=True, eq=False)
class Scene:
    split: Split
    study: GraphStudy
    styles: dict[str, Style]
    key: Hashable

    def id_of(self, place: Place) -> str:
        return str(self.split.sides[place[0]].ids[place[1]])

    def label_of(self, place: Place) -> str:
        side, bag = place
        names = state.cached(
            ("graph labels", self.key, side), lambda: class_names(self.split.sides[side])
        )
        return str(names[bag])

    def style_of(self, place: Place) -> Style:
        return self.styles.get(self.label_of(place), NO_CLASS)

    def view_of(self, place: Place) -> BagView:
        return state.cached(("graph view", self.key, place), lambda: self.study.bag_view(*place))

    def selection(self) -> tuple[Place, int | None]:
        """The selected bag and instance, or else a training bag that makes a good picture."""
        if (selected := state.selected(self.split)) is not None:
            return selected[:2], selected[2]
        is_positive = np.isin(np.asarray(self.split.train.labels), state.positive_classes())
        return self.telling_bag(is_positive), None

    def telling_bag(self, is_preferred: Array) -> Place:
        distance = np.abs(np.log(self.split.train.sizes / _TELLING_SIZE))
        return "training", int(np.lexsort((distance, np.logical_not(is_preferred)))[0])

    def select(self, place: Place, instance: int | None = None) -> None:
        state.select(place[0], self.id_of(place), instance)


def current_scene() -> Scene | None:
    """The scene, or None while the fit's progress or failure is drawn in its place."""
    split, options = state.split_or_stop(), settings.options()
    key = (split.fingerprint, tuple(options.items()))
    methods = graph_methods(split.train, **options)
    study = jobs.result("graphs", key, lambda report: study_graphs(methods, split.sides, report))
    if study is None:
        return None
    classes = design.classes_of(state.workspace().dataset).tolist()
    return Scene(split, study, class_styles(classes, state.positive_classes()), key)


def open_tab(name: str) -> None:
    st.session_state[TAB_KEY] = name


def pick_bag(
    scene: Scene, label: str, current: Place, on_pick: Callable[[Place], None], help: str
) -> None:
    """A list of all bags, searchable by id, that shows ``current`` however it was chosen."""

    def described() -> dict[Place, str]:
        return {
            (side, bag): f"{name} ({class_caption(label)}, {counted(size, 'instance')}, {side})"
            for side, bags in scene.split.sides.items()
            for bag, (name, label, size) in enumerate(
                zip(bags.ids, class_names(bags), bags.sizes, strict=True)
            )
        }

    options, key = state.cached(("graph bags", scene.key), described), f"graphs-{label}"
    st.session_state[key] = current
    st.selectbox(
        label,
        options,
        format_func=options.__getitem__,
        key=key,
        on_change=lambda: on_pick(st.session_state[key]),
        help=f"{help} Type an id to search.",
    )


def pick_method(scene: Scene) -> str:
    return st.segmented_control(
        "Method",
        list(scene.study.models),
        default=next(iter(scene.study.models)),
        required=True,
        key="graphs-method",
        persist_state="session",
        help="MIGraph compares the nodes and edges of ε-graphs. miGraph makes a clique count once.",
    )
