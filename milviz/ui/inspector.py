"""The Inspector's panels: one bag, taken apart."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from milviz import figures
from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.words import counted, two_places
from milviz.analysis.inspection import Inspection
from milviz.data.places import shown_as, slide_of
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.export.geojson import file_stems
from milviz.figures import theme
from milviz.figures.inspector import bag_on_map
from milviz.figures.sources import view_note
from milviz.ui import (
    cards,
    charts,
    class_view,
    filtering,
    lasso,
    maps,
    marking,
    marks,
    overlay,
    picking,
    slide_folder,
    state,
    widgets,
)
from milviz.ui.text import answer, literal, plain_errors, show_note, show_warning

_CARDS, _GALLERY = 6, 9
_HEIGHT, _SLIDE_HEIGHT = 330, 440


@st.fragment
def bag_panel(run: Run) -> None:
    bag, place = _pick_bag(run)
    _score(bag)
    panels = {
        "Ranking and score": lambda: _ranking(bag, place),
        "Graph and nearest bags": lambda: _context(bag, place),
        "All instances": lambda: _instances(bag),
    }
    if overlay.has_picture(run):
        name = "On the image" if shown_as(run.train) == "image" else "In the document"
        pictures = {name: lambda: _picture(bag, place), "Gallery": lambda: _gallery(bag)}
        panels = pictures | {
            name: partial(_under_cards, bag, place, panel) for name, panel in panels.items()
        }
    else:
        _cards(bag, place)
    widgets.lazy_tabs(panels, "inspector-tab")
    picking.selection_line(run.split, is_inspected=True)
    marking.bar(run.split, (bag.side, bag.position, place))


def _pick_bag(run: Run) -> tuple[Inspection, int | None]:
    """The selected bag and place in it; at first, the test bag of highest score."""
    selected = state.selected(run.split)
    if selected and selected[0] not in run.scored_sides:
        show_note("Your table scores the test bags only, so a test bag is shown.")
        selected = None
    rankings = {side: _ranked(run, side, selected) for side in run.scored_sides}
    side, position, place = selected or ("test", int(rankings["test"][0]), None)

    def select(side: str, position: int) -> None:
        state.select(side, run.split.sides[side].ids[position])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        picking.bag_choice(run.split, "Bag", (side, position), lambda at: select(*at), width=300)
        widgets.kept(
            st.segmented_control,
            "Side",
            "inspector-side",
            side,
            lambda new: select(new, rankings[new][0]),
            options=list(rankings),
            required=True,
            help="The method has learnt the training bags, so their scores flatter it.",
        )
        widgets.number(
            f"Rank, of {len(rankings[side]):,}",
            "inspector-rank",
            1 + np.argmax(rankings[side] == position),
            lambda rank: select(side, rankings[side][rank - 1]),
            bounds=(1, len(rankings[side])),
            width=150,
            help="Step through this side's bags, from the highest score down.",
        )
        class_view.colour_control(run)
    return Inspection.of(run, run.split.sides[side].ids[position], side), place


def _ranked(run: Run, side: str, selected: tuple[str, int, int | None] | None) -> Array:
    """By falling score: the bags that pass the filter, or all if none does; and the selected."""
    passes = filtering.shown(run.split).bags_on(side)
    passes = passes | (not passes.any())
    if selected and selected[0] == side:
        passes[selected[1]] = True
    ranking = np.argsort(-run.bag_scores(side), kind="stable")
    return ranking[passes[ranking]]


def _switched_off(bag: Inspection) -> set[int]:
    key = (bag.run.whole.fingerprint, bag.side, bag.position)
    if st.session_state.get("switched-off", (None,))[0] != key:
        st.session_state["switched-off"] = key, set()
    return st.session_state["switched-off"][1]


def _score(bag: Inspection) -> None:
    off = frozenset(_switched_off(bag))
    try:
        sentence = bag.verdict()
        if off:
            instances = counted(len(bag.rows), "instance")
            sentence += f" With {len(off):,} of its {instances} off, {bag.verdict_without(off)}"
        answer(sentence)
    except InputError as error:
        show_warning(str(error))


def _picture(bag: Inspection, place: int | None) -> None:
    run, epsilon = class_view.coloured(bag.run), None
    height = _SLIDE_HEIGHT if slide_of(bag.bags, bag.position) else _HEIGHT
    picture, controls = st.columns([4, 1])
    with controls, st.container(gap="xsmall"):
        overlay.look_controls(run)
        if shown_as(bag.bags) == "document":
            figure = figures.bag_overlay(run, bag.name, side=bag.side, **overlay.look(run))
            overlay.png_button(figure, file_stems(bag.bags)[bag.position])
        else:
            epsilon = _epsilon(bag)
    with picture:
        if epsilon is None:
            overlay.bag_picture(run, bag.side, bag.position, "overlay", height=height)
        else:
            named = {"side": bag.side, "selected": place, "height": height, **overlay.look(run)}
            figure = figures.bag_graph_overlay(run, bag.name, epsilon=epsilon, **named)
            _show(figure, "graph-overlay", bag)
        slide_folder.control(bag.bags, bag.position)
    _cards(bag, place)


def _epsilon(bag: Inspection) -> float | None:
    """None while the graph is not asked for."""
    held = state.held_with_data("graph on the image")

    def control(widget: Any, label: str, first: Any, **options: Any) -> Any:
        store = partial(held.__setitem__, label)
        return widgets.kept(widget, label, label, held.get(label, first), store, **options)

    if not control(st.toggle, "ε-graph", False, help="Join the patches that look alike."):
        return None
    ends = {"min_value": 0.05, "max_value": 1.5, "step": 0.05}
    about = "As a multiple of the bag's mean distance between patches, which is MIGraph's ε."
    return control(st.slider, "ε", 1.0, help=about, **ends) * bag.graph_view.epsilon


def _gallery(bag: Inspection) -> None:
    run, side = bag.run, bag.side
    ranking = np.argsort(-run.bag_scores(side), kind="stable")
    if not len(ranking := ranking[filtering.shown(run.split).bags_on(side)[ranking]]):
        st.caption(f"The filter leaves no {side} bag.")
        return
    picture, controls = st.columns([4, 1])
    with controls, st.container(gap="xsmall"):
        last, about = ceil(len(ranking) / _GALLERY), "From the highest score down."
        page = widgets.number(
            f"Page, of {last}", f"gallery-{side}", 1, bounds=(1, last), help=about
        )
        overlay.look_controls(run := class_view.coloured(run))
        names = bag.bags.ids[ranking[(page - 1) * _GALLERY : page * _GALLERY]]
        named = {"side": side, "pointed": list(marks.on(run.split)), **overlay.look(run)}
        figure = filtering.draw(figures.overlay_gallery, run, names.tolist(), **named)
    with picture:
        picking.show(figure, "overlay-gallery", run.split)


def _under_cards(bag: Inspection, place: int | None, panel: Callable[[], None]) -> None:
    _cards(bag, place)
    panel()


def _ranking(bag: Inspection, place: int | None) -> None:
    off = frozenset(_switched_off(bag))
    named = {"side": bag.side, "switched_off": off, "height": 195}
    coloured = class_view.coloured(bag.run)
    left, middle, *rest = st.columns([2, 1] if bag.run.train.outcome else [6, 5, 8])
    with left:
        _show(figures.bag_ranking(coloured, bag.name, selected=place, **named), "ranking", bag)
    with middle:
        if maps.is_drawn(view := maps.view(bag.run.split)):
            figure = bag_on_map(Inspection(coloured, bag.side, bag.position), view, height=195)
            _show(theme.preface(figure, view_note(coloured)), "bag-on-map", bag)
    if rest and len(off) < len(bag.rows):
        with rest[0]:
            charts.show(figures.bag_evidence(bag.run, bag.name, **named), "evidence")


def _cards(bag: Inspection, selected: int | None) -> None:
    """The top instances, and the selected one, each with its mark and its switch."""
    off, places = _switched_off(bag), bag.ranking[:_CARDS].tolist()
    if selected is not None and selected not in places:
        places[-1] = selected
    for column, place in zip(st.columns(_CARDS, gap="xsmall"), places, strict=False):
        with column, st.container(border=True, gap="xxsmall", height="stretch"):
            is_numbered = bag.bags.instance_ids is None
            name = "Instance " * is_numbered + literal(bag.instance_names[place])
            st.markdown(f"**:primary-background[{name}]**" if place == selected else f"**{name}**")
            cards.instance_face(bag.bags, bag.run.split.local_row(bag.rows[place]), bag.run.train)
            said = f"Positiveness {two_places(bag.positiveness[place])}"
            if isinstance(whole := bag.run.whole, OutcomeRun):
                said = f"Adds {whole.worded(whole.parts[bag.rows[place]])}"
            elif whole is not bag.run:
                spoken_for = whole.speaks_for[bag.rows[place]]
                said += "" if spoken_for is None else f"  \nSpeaks for {literal(spoken_for)}"
            st.caption(said)
            marking.control(bag.run.split, [int(bag.rows[place])], "card", is_small=True)
            if bag.run.offers("new bags"):
                widgets.kept(
                    st.toggle,
                    "On",
                    f"instance-on-{place}",
                    place not in off,
                    lambda _, place=place: off.symmetric_difference_update({place}),  # type: ignore[misc]
                    help="Switch this instance off to see the bag's score without it.",
                )


def _instances(bag: Inspection) -> None:
    lasso.instance_table(bag.run.split, bag.instance_table(), "bag-instances")
    if not bag.run.offers("new bags"):
        return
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
    with left, plain_errors():
        if bag.coordinates is not None:
            figure = figures.bag_positions(class_view.coloured(bag.run), bag.name, side=bag.side)
            _show(figure, "positions", bag)
        figure = figures.bag_epsilon_graph(bag.run, bag.name, side=bag.side, selected=place)
        _show(figure, "bag-graph", bag)
    with right, plain_errors():
        if bag.run.offers("weights"):
            _weight(bag)
        st.markdown("**Nearest bags**, whose top instance is most like this bag's")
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
        column.metric(label, f"{value:.3g}", help=about)


def _show(figure: go.Figure, key: str, bag: Inspection) -> None:
    picking.show(
        figure, key, bag.run.split, scene=(bag.run.whole.fingerprint, bag.side, bag.position)
    )
