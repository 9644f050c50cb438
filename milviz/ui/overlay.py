"""A bag's picture on a page: positiveness on its image, or its highlighted sentences."""

from functools import partial
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from milviz import figures
from milviz._utils.arrays import Array
from milviz.analysis.targets import has_several
from milviz.data.places import shown_as, slide_of
from milviz.experiment.run import Run
from milviz.figures.canvas import usual_colours
from milviz.figures.heat import OPACITY, THRESHOLD, Scene
from milviz.figures.marks import KEY, NO_KEY, legend
from milviz.figures.overlays import document_html, how_to_read
from milviz.figures.sources import view_note
from milviz.figures.theme import OVERLAY_SCALES
from milviz.ui import marks, picking, state, widgets
from milviz.ui.text import literal

_CLICKS = Path(__file__).with_name("document.js").read_text("utf-8")
_PATCH = 90  # pixels
_LONG_DOCUMENT = 900  # letters; a longer one scrolls


def has_picture(run: Run) -> bool:
    return all(map(shown_as, run.split.sides.values()))


def bag_picture(run: Run, side: str, position: int, key: str, *, height: int = 300) -> None:
    """With the look that the user set. A click on a patch selects it. See `has_picture`."""
    bags = run.split.sides[side]
    if shown_as(bags) == "document":
        values = run.positiveness[run.split.rows_of(side, position)]
        document(run, side, position, values, key, height=height)
        return
    named = {"side": side, "selected": selected_place(run, side, position), **look(run)}
    figure = figures.bag_overlay(run, bags.ids[position], height=height, **named)
    picking.show(figure, key, run.split, scene=(run.whole.fingerprint, side, position))


def selected_place(run: Run, side: str, position: int) -> int | None:
    at = state.selected(run.split)
    return at[2] if at and at[:2] == (side, position) else None


def document(run: Run, side: str, position: int, values: Array, key: str, *, height: int) -> None:
    """Its sentences, coloured by ``values``. A click selects one."""

    def clicked() -> None:
        if point := st.session_state[f"sentence-{key}"].get("click"):
            state.drop_lasso()
            state.select(side, bags.ids[position], point["place"])

    bags, given = run.split.sides[side], marks.on(run.split)
    assert bags.texts is not None
    rows = bags.rows(position)
    is_long = sum(map(len, bags.texts[rows])) > _LONG_DOCUMENT
    how = how_to_read(bags, look(run)["threshold"], values, has_several(run))
    has_keys = bags.instance_labels is not None and bags.instance_labels[rows].any()
    how += " True keys are underlined." * bool(look(run)["outline"] and has_keys)
    own = {given.get(row) for row in run.split.rows_of(side, position)}
    how += legend([mark for mark in (KEY, NO_KEY) if mark in own])
    named = {"side": side, "selected": selected_place(run, side, position), **look(run)}
    with st.container(key=f"document-{key}", gap="xxsmall"):
        with st.container(border=True, height=height if is_long else "content"):
            text = document_html(run, bags.ids[position], positiveness=values, marks=given, **named)
            st.html(text)
        st.caption(literal(f"{view_note(run)} {how}".strip()))
        mount = st.components.v2.component("sentences", js=_CLICKS, isolate_styles=False)
        mount(key=f"sentence-{key}", on_click_change=clicked)


def top_patches(run: Run, side: str, position: int) -> None:
    """Of a slide, whose whole picture is too small to show any cell."""
    if slide_of(bags := run.split.sides[side], position):
        values = run.positiveness[run.split.rows_of(side, position)]
        if patches := Scene.of(bags, position).top_patches(values):
            st.image(patches, width=_PATCH)
            st.caption("Its most positive patches.")


def png_button(figure: go.Figure, name: str) -> None:
    """Call it before the figure is shown, which takes its title away."""
    st.download_button(
        "Save as PNG",
        figures.overlay_png(figure),
        f"{name}.overlay.png",
        "image/png",
        on_click="ignore",
        icon=":material/download:",
    )


def look(run: Run) -> dict[str, Any]:
    """One choice for every picture of a data set, as arguments of the figures."""
    first: dict[str, Any] = {"opacity": OPACITY, "threshold": THRESHOLD, "outline": True}
    first["colours"] = usual_colours(shown_as(run.train) == "document")
    return first | state.held_with_data("overlay")


def look_controls(run: Run) -> None:
    def control(widget: Any, label: str, name: str, **options: Any) -> None:
        store = partial(state.held_with_data("overlay").__setitem__, name)
        widgets.kept(widget, label, f"overlay-{name}", look(run)[name], store, **options)

    ends = {"max_value": 1.0, "step": 0.05}
    control(st.slider, "Opacity", "opacity", min_value=0.0, help="Of the colour.", **ends)
    about = "Instances of lower positiveness stay clear. This changes no score."
    control(st.slider, "Threshold", "threshold", min_value=-1.0, help=about, **ends)
    if not has_several(run):  # whose classes have their own
        about = "Choose what stands out on your pictures."
        control(st.selectbox, "Colours", "colours", options=list(OVERLAY_SCALES), help=about)
    sides = run.split.sides.values()
    if shown_as(run.train) == "document":
        if any(bags.instance_labels is not None for bags in sides):
            control(st.toggle, "True keys", "outline", help="From your instance labels.")
    elif any(getattr(o, "mask", None) is not None for b in sides for o in b.originals.values()):
        control(st.toggle, "Mask's outline", "outline", help="MIKI never sees the masks.")
