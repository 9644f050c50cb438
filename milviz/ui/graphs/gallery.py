"""Choosing a bag by its picture."""

import streamlit as st

from milviz.analysis.graphs.gallery import gallery_pages, thumbnails
from milviz.figures.graphs.gallery import gallery_figure
from milviz.ui import lasso, picking, state
from milviz.ui.charts import Point
from milviz.ui.graphs.scene import BAG_TAB, Scene, open_tab


def gallery_panel(scene: Scene) -> None:
    with st.container(horizontal=True):
        side = st.segmented_control(
            "Side",
            list(scene.study.sides),
            default="training",
            required=True,
            key="graphs-side",
            persist_state="session",
            help="Test bags are scaled as the training bags were.",
        )
        bags = scene.study.sides[side]
        pages = state.cached(("graph pages", scene.key, side), lambda: gallery_pages(bags))
        number = st.number_input(
            f"Page, of {len(pages):,}",
            1,
            len(pages),
            key=f"graphs-page-{len(pages)}",
            width=150,
            persist_state="session",
            help="Every page has its share of each class.",
        )
    page = pages[number - 1]
    small = state.cached(("graph gallery", scene.key, side, number), lambda: thumbnails(bags[page]))

    def locate(point: Point) -> picking.Place:
        return side, int(page[int(point[0])]), None

    def open_bag(point: Point) -> None:
        scene.select(locate(point)[:2])
        open_tab(BAG_TAB)

    place, _ = scene.selection()
    selected = scene.id_of(place) if place[0] == side else None
    figure = gallery_figure(small, scene.styles, selected=selected)
    picking.show(figure, "gallery", scene.split, locate, on_click=open_bag)
    lasso.summary_line(scene.split)
