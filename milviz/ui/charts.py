"""How every figure and table reaches the page, with its downloads.

`st.plotly_chart` takes no clicks while it takes lassos, loses the zoom at each click, and saves no
title. So chart.js draws the figures, with the script that comes with Plotly's Python package.
"""

import html
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import plotly
import plotly.graph_objects as go
import streamlit as st
from plotly.io.json import to_json_plotly
from streamlit.components.v1 import declare_component

from milviz.data.split import Split
from milviz.figures import filtered, theme
from milviz.figures.canvas import layers_of
from milviz.io.printed import FORMATS
from milviz.ui import filtering, state, zoom
from milviz.ui.text import literal

MAX_TABLE_ROWS = 50_000
SIGNIFICANT = st.column_config.NumberColumn(format="%.3g")  # where two places would show 0.00
_USUAL = st.column_config.NumberColumn(format="%.2f")
_MOST_CELLS_AT_ONCE = 50_000
_UNUSED_TOOLS = ("toImage", "autoScale2d", "zoomIn2d", "zoomOut2d", "select2d")
_FRAME = """<div class="milviz-chart"><div class="milviz-plot" role="figure"></div>
<div class="milviz-images"><button data-format="svg" title="Save as SVG">SVG</button>
<button data-format="png" title="Save as PNG">PNG</button>
<button class="milviz-enlarge" title="Full screen"><svg viewBox="0 0 9 9" width="11" height="11">
<path fill="currentColor" d="M0 0h3v1H1v2H0zm6 0h3v3H8V1H6zM0 6h1v2h2v1H0zm8 0h1v3H6V8h2z"/>
</svg></button></div></div>"""
_SCRIPT = "".join(
    Path(__file__).with_name(js).read_text("utf-8") for js in ("chart.js", "slide.js")
)

Point = list[Any]  # a point's customdata


@dataclass(frozen=True)
class Outline:
    """A lasso's corners, the visible points inside it, and the traces that the legend hides."""

    x: list[float]
    y: list[float]
    points: list[Point]
    hidden: list[int]


def show(
    figure: go.Figure,
    key: str,
    *,
    on_click: Callable[[Point], None] | None = None,
    on_lasso: Callable[[Outline], None] | None = None,
    scene: Hashable = None,
    made_by: str = "",
) -> None:
    """Draw a finished figure under its title. This changes the figure: do not cache it.

    The callbacks run before the page redraws. The zoom, and what the legend hides, are kept for as
    long as ``scene`` stays the same; without one, for as long as the figure does. Its saved
    image names the page's result or data, or else ``made_by``: a recipe's caption.
    """

    def clicked() -> None:
        if on_click and (point := st.session_state[key].get("click")):
            on_click(point)

    def lassoed() -> None:
        if on_lasso and (drawn := st.session_state[key].get("lasso")):
            on_lasso(Outline(**drawn))

    if filtering.conditions():
        filtered.mark_if_whole(figure)
    title, how_to_read = theme.lift_title(figure)
    spec = figure.to_plotly_json()
    layout = spec["layout"]
    layout.pop("template", None)
    lines = [f"Data: {made_by or _caption()}", html.unescape(how_to_read)]
    layout["meta"] = {
        "name": key,
        "title": title,
        "label": html.unescape(title),
        "lines": [part for line in lines for part in theme.wrapped(line)],
    }
    layout |= {"hovermode": "closest"} | ({"dragmode": "lasso"} if on_lasso else {})
    unused = [*_UNUSED_TOOLS, *["lasso2d"] * (on_lasso is None)]
    data = {
        "figure": spec,
        "config": {
            "displaylogo": False,
            "showSendToCloud": False,
            "modeBarButtonsToRemove": unused,
        },
        "scene": str(hash(to_json_plotly(spec) if scene is None else scene)),
        "library": _plotly_address(),
        "slide": (layers := layers_of(figure)) and zoom.described(layers),
    }
    how_to_read += " Turn the wheel to zoom, and drag to move." * bool(layers)
    mount = st.components.v2.component("chart", html=_FRAME, js=_SCRIPT, isolate_styles=False)
    with st.container(key=f"figure-{key}", gap="xxsmall"):
        st.html(
            f'<div class="milviz-title">{title}</div><div class="milviz-how">{how_to_read}</div>'
        )
        mount(
            key=key,
            data=to_json_plotly(data).encode(),
            on_click_change=clicked,
            on_lasso_change=lassoed,
        )


def _caption() -> str:
    """Under a stale result, the page does not show the current data."""
    workspace = state.workspace()
    if workspace.shown:
        return workspace.shown.caption
    return state.recipe().data_caption + workspace.own_settings


def _plotly_address() -> str:
    """Streamlit serves the files in a component's folder."""
    served = declare_component("plotly", Path(plotly.__file__).with_name("package_data"))
    return f"component/{served.name}/plotly.min.js?{plotly.__version__}"


def table(
    frame: pd.DataFrame,
    key: str,
    *,
    on_select: Callable[[pd.Series], None] | None = None,
    height: int | None = None,
    column_config: dict[str, Any] | None = None,
    within: tuple[Split, str | None] | None = None,
) -> None:
    """A sortable table with its files. ``on_select`` gets the clicked row, however it is sorted.

    ``within`` makes it follow the filter: see `filtering.narrowed_table`.
    """
    frame, note, ending = filtering.narrowed_table(frame, *within) if within else (frame, "", "")
    shown = frame.head(MAX_TABLE_ROWS)

    def selected() -> None:
        cells = st.session_state[key]["selection"]["cells"]
        if on_select and cells:
            on_select(shown.iloc[cells[0][0]])

    largest = shown.select_dtypes("float").abs().max()
    decimals = {name: SIGNIFICANT if 0 < top < 0.1 else _USUAL for name, top in largest.items()}
    with st.container(gap="xxsmall"):
        st.dataframe(
            shown,
            key=key,
            hide_index=True,
            placeholder="–",
            height=height if height and height < 35 * (len(shown) + 1) else "auto",
            column_config=decimals | (column_config or {}),
            on_select=selected if on_select else "ignore",
            selection_mode="single-cell",
        )
        if len(shown) < len(frame):
            st.caption(f"The first {len(shown):,} of {len(frame):,} rows. The CSV has them all.")
        if note:
            st.caption(literal(note))
        with st.container(horizontal=True, gap="small"):
            for form in FORMATS:
                _file_button(frame, key + ending, form, form)


def csv_button(frame: pd.DataFrame, key: str, label: str) -> None:
    _file_button(frame, key, label, "CSV")


def paragraph_of_methods(text: str) -> None:
    with st.expander("A paragraph of methods, and the papers to cite"):
        st.code(text, None, wrap_lines=True)


def _file_button(frame: pd.DataFrame, key: str, label: str, form: str) -> None:
    suffix, write = FORMATS[form]
    st.download_button(
        literal(label),
        # A file that is built on the click can be swept away by any redraw before it is fetched.
        write(frame) if frame.size <= _MOST_CELLS_AT_ONCE else lambda: write(frame),
        key + suffix,
        "text/csv" if form == "CSV" else "text/plain",
        key=f"{suffix[1:]}-{key}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
