"""How single cells are read: the layer, the transform and the spillover."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import streamlit as st

from milviz.io.cell_reading import CellReading
from milviz.ui import widgets

_OFFERED = ("none", "log1p", "lognorm", "arcsinh 5", "arcsinh 150", "arcsinh 6000")
_ABOUT_LAYER = "X, a layer, or an embedding. A UMAP is made to be seen, and is poor to learn from."
_ABOUT_TRANSFORM = (
    "lognorm scales each cell's counts to a sum of 10,000, and takes log(1 + x). For another "
    "cofactor, type it: arcsinh 500."
)
_ABOUT_SPILLOVER = (
    "By the matrix in each FCS file. Turn it off if the values are compensated already."
)

Correct: TypeAlias = Callable[[str, Any], None]


def cell_options(reading: CellReading, correct: Correct, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if reading.layer:
            store = partial(correct, "layer")
            look = {"options": reading.layers, "help": _ABOUT_LAYER, "width": 200}
            widgets.kept(st.selectbox, "Features", f"layer-{key}", reading.layer, store, **look)
        _transform(reading.transform, correct, key)
        if not reading.layer:
            _spillover(reading.compensate, correct, key)


def unread_cell_options(options: Mapping[str, Any], correct: Correct, key: str) -> None:
    """For files that were refused, perhaps for want of one of these."""
    st.caption("For single cells:")
    _transform(options.get("transform"), correct, f"unread-{key}")
    _spillover(options.get("compensate", True), correct, f"unread-{key}")


def _transform(value: str | None, correct: Correct, key: str) -> None:
    widgets.kept(
        st.selectbox,
        "Transform",
        f"transform-{key}",
        value,
        partial(correct, "transform"),
        options=list(dict.fromkeys([*_OFFERED, value or "none"])),
        accept_new_options=True,
        help=_ABOUT_TRANSFORM,
        width=200,
    )


def _spillover(value: bool, correct: Correct, key: str) -> None:
    store = partial(correct, "compensate")
    widgets.kept(st.toggle, "Undo spillover", f"spill-{key}", value, store, help=_ABOUT_SPILLOVER)
