"""How a figure follows the explorer's filter.

A page draws a figure of all bags, as a notebook does. If the figure `follows`, `narrowed` draws it
again under the filter, which the figure and its helpers read from `shown`.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from inspect import signature
from typing import Any, TypeVar

import numpy as np
import plotly.graph_objects as go

from milviz._utils.errors import InputError
from milviz.analysis.filters import Shown
from milviz.analysis.instance_map import InstanceMap
from milviz.data.split import Split
from milviz.figures import theme

Draw = TypeVar("Draw", bound=Callable[..., go.Figure])
_filter: ContextVar[Shown | None] = ContextVar("filter", default=None)


def shown(split: Split) -> Shown:
    """Everything, but while `narrowed` draws."""
    return _filter.get() or Shown.all_of(split)


def current() -> Shown | None:
    return _filter.get()


def follows(side: str | None = None) -> Callable[[Draw], Draw]:
    """For a figure of the bags of one ``side``, of its own argument ``side``, or else of both."""

    def decorate(draw: Any) -> Any:
        own = signature(draw).parameters.get("side")

        @wraps(draw)
        def drawn(run: Any, *args: Any, **options: Any) -> go.Figure:
            figure = draw(run, *args, **options)
            its_side = options.get("side", own.default) if own else side
            figure._source = draw, run, args, options, its_side
            return figure

        return drawn

    return decorate


def narrowed(
    figure: go.Figure, filter_on: Callable[[Split], Shown | None], split: Split | None = None
) -> go.Figure:
    """The figure under a filter, saying what it shows; or as it is, saying that it is whole.

    ``split`` is for a figure that was drawn from a finding, which has none.
    """
    draw, run, args, options, side = getattr(figure, "_source", [None] * 5)
    if not (draw and (split := getattr(run, "split", split)) and (kept := filter_on(split))):
        return _noted(figure, "Not filtered.")
    if view := options.get("view"):
        options = options | {"view": narrowed_map(view, kept)}
    token = _filter.set(kept)
    try:
        figure = draw(run, *args, **options) if kept.rows_on(side).any() else _emptied(figure)
    except InputError:  # what passes is not enough for this figure
        figure = _emptied(figure)
    finally:
        _filter.reset(token)
    if view:
        _keep_extent(figure, view)
    return _noted(figure, kept.note(side))


def narrowed_map(view: InstanceMap, kept: Shown) -> InstanceMap:
    """A large map's sample is drawn anew, so that a small site still shows all its points."""
    eligible = np.asarray(view.eligible)[kept.rows[view.eligible]]
    most = max(1, len(view.rows))
    return InstanceMap.of(
        view.split, view.projection, eligible=eligible, always=view.rows, most=most
    )


def _keep_extent(figure: go.Figure, whole: InstanceMap) -> None:
    """So that one sees where on the whole map the points lie."""
    at = whole.projection.points[whole.eligible]
    for axis, values in zip((figure.layout.xaxis, figure.layout.yaxis), at.T, strict=True):
        if axis.range is None and (margin := 0.05 * np.ptp(values)):
            axis.range = values.min() - margin, values.max() + margin


def _noted(figure: go.Figure, note: str) -> go.Figure:
    how = figure.layout.title.subtitle
    how.text = f"{theme.plain(note)} {how.text}".strip()
    return figure


def _emptied(figure: go.Figure) -> go.Figure:
    empty = go.Figure([{"x": []}], {"xaxis": theme.HIDDEN_AXIS, "yaxis": theme.HIDDEN_AXIS})
    for name in ("title", "height", "margin"):
        empty.layout[name] = figure.layout[name]
    empty.layout.title.subtitle.text = ""
    theme.say(empty, "Nothing here passes the filter.")
    return empty
