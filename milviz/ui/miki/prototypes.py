"""The Prototypes tab."""

from math import ceil

import streamlit as st

from milviz import figures
from milviz._utils.words import two_places
from milviz.experiment import tables
from milviz.experiment.frames import CONCEPT_NAME
from milviz.experiment.run import Run
from milviz.ui import cards, filtering, lasso, maps, marking, picking, renaming, state, widgets
from milviz.ui.text import literal

_COLUMNS, _PAGE = 6, 12


@st.fragment
def prototypes_panel(run: Run) -> None:
    renaming.concepts_panel(run)
    with st.container(horizontal=True):
        choices = maps.controls(run.split)
    view = maps.view(run.split, choices, always=run.prototypes.rows)
    left, right = st.columns(2, gap="medium")
    with left:
        maps.show(
            filtering.draw(figures.prototype_map, run, view=view, height=360), view, "prototypes"
        )
    with right:
        embedding_chart(run, "embedding")
    picking.selection_line(run.split)
    _gallery(run)
    lasso.instance_table(run.split, tables.prototypes(run), "prototype-table")


def embedding_chart(run: Run, key: str) -> None:
    selected = state.selected(run.split)
    bag = selected[1] + len(run.train) * (selected[0] == "test") if selected else None
    picking.show(
        filtering.draw(figures.embedding_heatmap, run, selected=bag, height=360), key, run.split
    )


def _gallery(run: Run) -> None:
    table = tables.prototypes(run).sort_values("positiveness", ascending=False)
    table = table[filtering.shown(run.split).rows[table.index]]
    if table.empty:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        concept = st.pills(
            "Gallery: sub-concept",
            sorted(set(table[CONCEPT_NAME])),
            format_func=literal,
            key=f"gallery-{run.fingerprint}",
            help="Pick one to see only its prototypes. With none picked, they take turns.",
        )
        table = table if concept is None else table[table[CONCEPT_NAME] == concept]
        rows = table.groupby([CONCEPT_NAME, "side"]).cumcount().sort_values(kind="stable").index
        last, about = ceil(len(rows) / _PAGE), "The most positive of each sub-concept come first."
        name = f"gallery-page-{concept}"
        page = widgets.number(f"Page, of {last}", name, 1, bounds=(1, last), width=140, help=about)
    shown = rows[(page - 1) * _PAGE : page * _PAGE]
    for start in range(0, len(shown), _COLUMNS):
        for column, row in zip(st.columns(_COLUMNS), shown[start:], strict=False):
            with column, st.container(border=True, gap="xxsmall", height="stretch"):
                _card(run, int(row))


def _card(run: Run, row: int) -> None:
    about = run.instances.iloc[row]
    cards.instance_face(run.split.sides[about["side"]], run.split.local_row(row), run.train)
    name, positiveness = literal(about[CONCEPT_NAME]), two_places(about["positiveness"])
    st.caption(f"**{name}**, {about['side']}  \nPositiveness {positiveness}")
    marking.control(run.split, [row], "prototype", is_small=True)
    st.button(
        literal(f"Bag {about['bag']}"),
        key=f"prototype-{row}",
        on_click=state.select_row,
        args=(run.split, row),
        type="tertiary",
        icon=":material/ads_click:",
    )
