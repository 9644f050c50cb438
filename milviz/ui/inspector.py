"""The Inspector's panels: one bag, taken apart."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from milviz._utils.errors import InputError
from milviz.analysis.inspection import Inspection
from milviz.experiment.run import Run
from milviz.figures.graphs.bag_graph import bag_graph
from milviz.figures.inspector.evidence import score_evidence
from milviz.figures.inspector.positions import instance_positions
from milviz.figures.inspector.ranking import instance_ranking
from milviz.models.graphs.distances import LARGEST_GRAPH
from milviz.ui import cards, charts, lasso, picking, state, widgets
from milviz.ui.text import answer, literal, show_warning

_CARDS = 6


@st.fragment
def bag_panel(run: Run) -> None:
    bag, place = _pick_bag(run)
    _score(bag, place)
    panels = {
        "Ranking and score": lambda: _ranking(bag, place),
        "Graph, weight and nearest bags": lambda: _context(bag, place),
        "All instances, and their prototypes": lambda: _instances(bag),
    }
    widgets.lazy_tabs(panels, "inspector-tab")
    lasso.summary_line(run.split)


def _pick_bag(run: Run) -> tuple[Inspection, int | None]:
    """The selected bag and place in it; at first, the test bag of highest score."""
    side, position, place = state.selected(run.split) or ("test", _top_bag(run, "test"), None)
    with st.container(horizontal=True):
        widgets.kept(
            st.segmented_control,
            "Side",
            "inspector-side",
            side,
            lambda new: state.select(new, run.split.sides[new].ids[_top_bag(run, new)]),
            options=list(run.split.sides),
            required=True,
            help="Training bags also have a weight.",
        )
        bags = run.split.sides[side]
        widgets.kept(
            st.selectbox,
            "Bag",
            f"inspector-{side}",
            bags.ids[position],
            lambda name: state.select(side, name),
            options=bags.ids[np.argsort(-run.bag_scores(side), kind="stable")].tolist(),
            width=300,
            help="By falling score. Type an id to search, or click a bag on any page.",
        )
    key = ("inspection", run.fingerprint, side, position)
    return state.cached(key, lambda: Inspection(run, side, position)), place


def _top_bag(run: Run, side: str) -> int:
    return int(run.bag_scores(side).argmax())


def _switched_off(bag: Inspection) -> set[int]:
    key = (bag.run.fingerprint, bag.side, bag.position)
    if st.session_state.get("switched-off", (None,))[0] != key:
        st.session_state["switched-off"] = key, set()
    return st.session_state["switched-off"][1]


def _score(bag: Inspection, place: int | None) -> None:
    run, off = bag.run, frozenset(_switched_off(bag))
    label = "has no label" if bag.label is None else f"is labelled “{bag.label}”"
    called = run.labels_for(np.array([bag.score]))[0]
    sentence = f"Bag {bag.name} {label}. It scores {bag.score:.3f}, so MIKI calls it “{called}”."
    try:
        if off:
            score = bag.score_without(off)
            sentence += (
                f" With {len(off):,} of its {len(bag.rows):,} instances off, it scores "
                f"{score:.3f}: “{run.labels_for(np.array([score]))[0]}”."
            )
        answer(sentence)
    except InputError as error:
        show_warning(str(error))
    _cards(bag, place)


def _ranking(bag: Inspection, place: int | None) -> None:
    off = frozenset(_switched_off(bag))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        figure = instance_ranking(bag, switched_off=off, selected=place, height=220)
        _instance_chart(figure, "ranking", bag)
    if len(off) < len(bag.rows):
        with right:
            charts.show(score_evidence(bag.contributions(off), height=220), "evidence", scene=off)


def _cards(bag: Inspection, selected: int | None) -> None:
    """The top instances, and the selected one, each with its switch."""
    off, places = _switched_off(bag), bag.ranking[:_CARDS].tolist()
    if selected is not None and selected not in places:
        places[-1] = selected
    for column, place in zip(st.columns(_CARDS), places, strict=False):
        with column, st.container(border=True, gap="xxsmall", height="stretch"):
            is_numbered = bag.bags.instance_ids is None
            name = "Instance " * is_numbered + literal(bag.instance_names[place])
            widgets.kept(
                st.toggle,
                f":primary-background[{name}]" if place == selected else name,
                f"instance-on-{place}",
                place not in off,
                lambda _, place=place: off.symmetric_difference_update({place}),  # type: ignore[misc]
                help="Switch this instance off to see the bag's score without it.",
            )
            cards.instance_face(bag.bags, bag.run.split.local_row(bag.rows[place]), bag.run.train)
            st.caption(f"Positiveness {bag.positiveness[place]:.2f}")


def _instances(bag: Inspection) -> None:
    lasso.instance_table(bag.run.split, bag.instance_table(), "bag-instances")
    off, names = _switched_off(bag), bag.instance_names

    def store(places: list[int]) -> None:
        off.clear()
        off.update(places)

    widgets.kept(
        st.multiselect,
        "Instances switched off",
        "instances-off",
        sorted(off),
        store,
        options=bag.ranking.tolist(),
        format_func=lambda place: f"{names[place]} (place {place + 1})",
        placeholder="None",
        help="Any instance of the bag, by falling positiveness. The score above follows.",
    )


def _context(bag: Inspection, place: int | None) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        if (at := bag.coordinates) is not None:
            figure = instance_positions(bag, at, selected=place)
            _instance_chart(figure, "positions", bag)
        if len(bag.rows) > LARGEST_GRAPH:
            st.caption(f"No graph is drawn for a bag of over {LARGEST_GRAPH:,} instances.")
        else:
            figure = bag_graph(bag.graph_view.graph(), scores=bag.positiveness, selected=place)
            _instance_chart(figure, "bag-graph", bag)
    with right:
        _weight(bag)
        st.markdown("**Nearest bags**, by their similarity to the prototypes")
        charts.table(
            bag.nearest_bags(6),
            "nearest-bags",
            on_select=lambda row: state.select(row["side"], row["bag"]),
        )


def _weight(bag: Inspection) -> None:
    st.markdown("**Its weight, taken apart**")
    if (factors := bag.weight_factors()) is None:
        st.caption("Only training bags have a weight. Click one among the nearest bags.")
        return
    labels = {
        "W⁰": "How much commoner bags like it are in test than in training.",
        "× max w": "The largest weight among its instances.",
        "× scale": "What keeps the mean weight at 1 and the classes in balance, and any clipping.",
        "= weight": "Its weight in the classifier.",
    }
    for column, (label, about), value in zip(st.columns(4), labels.items(), factors, strict=True):
        column.metric(label, f"{value:.2f}", help=about)


def _instance_chart(figure: go.Figure, key: str, bag: Inspection) -> None:
    place = bag.side, bag.position
    scene = bag.run.fingerprint, place
    picking.show(figure, key, bag.run.split, picking.instance_of(*place), scene=scene)
