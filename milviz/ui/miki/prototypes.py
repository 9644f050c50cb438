"""The Prototypes tab."""

import numpy as np
import streamlit as st

from milviz import figures
from milviz._utils.arrays import Array
from milviz.experiment import tables
from milviz.experiment.run import Run
from milviz.ui import cards, lasso, maps, picking, state
from milviz.ui.charts import Point
from milviz.ui.text import literal

_COLUMNS, _PAGE = 6, 12


@st.fragment
def prototypes_panel(run: Run) -> None:
    with st.container(horizontal=True):
        choices = maps.controls(run.split)
    view = maps.view(run.split, choices, always=run.prototypes.rows)
    left, right = st.columns(2, gap="medium")
    with left:
        maps.show(figures.prototype_map(run, view=view, height=360), view, "prototypes")
    with right:
        if not lasso.contrast_panel(view):
            embedding_chart(run, "embedding")
    picking.selection_line(run.split, names_lasso=False)
    if not lasso.rows_panel(run.split, lambda: run.instances):
        _gallery(run)
        lasso.instance_table(run.split, tables.prototypes(run), "prototype-table")


def embedding_chart(run: Run, key: str) -> None:
    def locate(point: Point) -> picking.Place:
        kind, index = point
        if kind == "row":
            return run.split.locate(index)
        is_test = index >= len(run.train)
        return "test" if is_test else "training", index - len(run.train) * is_test, None

    selected = state.selected(run.split)
    bag = selected[1] + len(run.train) * (selected[0] == "test") if selected else None
    picking.show(figures.embedding_heatmap(run, selected=bag, height=360), key, run.split, locate)


def _gallery(run: Run) -> None:
    origins = run.prototypes
    with st.container(horizontal=True, vertical_alignment="bottom"):
        concept = st.pills(
            "Gallery: sub-concept",
            np.unique(origins.concepts).tolist(),
            key=f"gallery-{run.fingerprint}",
            help="Pick one to see only its prototypes. With none picked, they take turns.",
        )
        rows = _taking_turns(run, concept)
        n_pages = -(-len(rows) // _PAGE)
        page = st.number_input(
            f"Page, of {n_pages}",
            1,
            n_pages,
            key=f"gallery-page-{run.fingerprint}-{concept}",
            width=140,
            help="Within a sub-concept, the highest scores come first.",
        )
    shown = rows[(page - 1) * _PAGE : page * _PAGE]
    for start in range(0, len(shown), _COLUMNS):
        for column, row in zip(st.columns(_COLUMNS), shown[start:], strict=False):
            with column, st.container(border=True, gap="xxsmall", height="stretch"):
                _card(run, int(row))


def _taking_turns(run: Run, concept: int | None) -> Array:
    """The best of each sub-concept and side, then the second best of each, and so on."""
    table = tables.prototypes(run)
    table = table if concept is None else table[table["sub-concept"] == concept]
    turn = table.groupby(["sub-concept", "side"]).cumcount()
    return turn.sort_values(kind="stable").index.to_numpy()


def _card(run: Run, row: int) -> None:
    about = run.instances.iloc[row]
    cards.instance_face(run.split.sides[about["side"]], run.split.local_row(row), run.train)
    st.caption(
        f"Sub-concept {about['sub-concept']}  \nScore {about['positiveness']:.2f}, {about['side']}"
    )
    st.button(
        literal(f"Bag {about['bag']}"),
        key=f"prototype-{row}",
        on_click=state.select_row,
        args=(run.split, row),
        type="tertiary",
        icon=":material/ads_click:",
    )
