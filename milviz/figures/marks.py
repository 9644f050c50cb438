"""The user's marks, laid over any figure whose points have the codes of `points`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.figures import theme

_FEW = 8  # marks of a kind; more are drawn smaller, so that they hide less


@dataclass(frozen=True)
class Mark:
    """``edge`` sets it off from any picture. ``sign`` stands for it in a text."""

    meaning: str
    sign: str
    symbol: str
    colour: str
    edge: str
    size: int

    @property
    def html(self) -> str:
        look = f"color:{self.colour};text-shadow:0 0 2px {self.edge},0 0 1px {self.edge}"
        return f'<span title="Your mark: {self.meaning}" style="{look}">{self.sign}&nbsp;</span>'


KEY = Mark("a key", "★", "star", "#FFD400", "#000000", 16)
NO_KEY = Mark("not a key", "✖", "x", "#D7191C", "#FFFFFF", 13)
LABELLED = Mark("a bag that you labelled", "⬢", "hexagon", "#FFFFFF", "#000000", 13)


def add_marks(figure: go.Figure, codes: Mapping[int, Array], marks: Mapping[int, Mark]) -> None:
    """``codes`` has each trace's, by its position. The line on how to read it explains them."""
    if not marks or not codes:
        return
    drawn = np.concatenate(list(codes.values()))
    at, seen = np.vstack([_places(figure.data[i]) for i in codes]), []
    for mark in (KEY, NO_KEY, LABELLED):
        if len(own := at[np.isin(drawn, [code for code in marks if marks[code] is mark])]):
            size = mark.size * (0.7 if len(own) > _FEW else 1)
            look = {"symbol": mark.symbol, "color": mark.colour, "size": size, "opacity": 1}
            figure.add_trace(
                theme.scatter_type(len(drawn))(  # WebGL points would cover any others
                    x=own[:, 0],
                    y=own[:, 1],
                    name=mark.meaning,
                    mode="markers",
                    marker=look | {"line": {"color": mark.edge, "width": 1.2}},
                    hoverinfo="skip",
                    showlegend=False,
                )
            )
            seen.append(mark)
    how = figure.layout.title.subtitle
    first, *signed = how.text.split("<br>")
    how.text = "<br>".join([first + legend(seen), *signed])


def legend(marks: list[Mark]) -> str:
    """To follow another sentence."""
    meanings = ", ".join(f"{mark.sign} {mark.meaning}" for mark in marks)
    return f" Your marks: {meanings}." * bool(marks)


def _places(trace: Any) -> Array:
    """A picture's ``meta`` moves its marks from the middle of each box to a corner."""
    x = np.arange(len(trace.y)) if trace.x is None else trace.x
    return np.column_stack([x, trace.y]) + (trace.meta or 0)
