"""MIGraph and miGraph, and every bag as a graph."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from milviz.ui import cutting, shell, widgets
from milviz.ui.graphs.accuracy import accuracy_panel
from milviz.ui.graphs.all_bags import gallery_panel, kernel_panel
from milviz.ui.graphs.categories import category_panel
from milviz.ui.graphs.one_bag import bag_panel
from milviz.ui.graphs.scene import BAG_TAB, PAIR_TAB, TAB_KEY, Scene, current_scene
from milviz.ui.graphs.settings import settings_panel
from milviz.ui.graphs.two_bags import pair_panel
from milviz.ui.graphs.walk_through import walk_through_panel
from milviz.ui.text import show_note

shell.enter("Graphs")
if cutting.offer("This page"):
    st.stop()
panels: dict[str, Callable[[Scene], None]] = {
    BAG_TAB: bag_panel,
    "Gallery": gallery_panel,
    PAIR_TAB: pair_panel,
    "All bags": kernel_panel,
    "Does structure help?": lambda scene: accuracy_panel(),
    "Categories": category_panel,
    "Walk-through": walk_through_panel,
}


def draw(panel: Callable[[Scene], None]) -> None:
    if scene := current_scene():
        panel(scene)
        for note in scene.study.notes:
            show_note(note)
    settings_panel(scene.study if scene else None)


widgets.lazy_tabs({name: partial(draw, panel) for name, panel in panels.items()}, TAB_KEY)
