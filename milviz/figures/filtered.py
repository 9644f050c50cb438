"""What the figures that follow the explorer's filter have in common."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
import plotly.graph_objects as go

from milviz._utils.errors import InputError
from milviz.analysis.filters import Shown
from milviz.analysis.instance_map import InstanceMap
from milviz.figures import theme
from milviz.figures.sources import default_map

Draw: TypeAlias = Callable[..., go.Figure]


def follows(side: str | None = None) -> Callable[[Draw], Draw]:
    """For a figure of the bags of one ``side``, of its own argument ``side``, or else of both.

    It gets what is ``shown``, by default everything, and a map gets a ``view`` of just that. Under
    a filter it then says what it shows, or that nothing passes.
    """

    def decorate(draw: Draw) -> Draw:
        takes = signature(draw).parameters

        @wraps(draw)
        def drawn(run: Any, *args: Any, shown: Shown | None = None, **options: Any) -> go.Figure:
            shown = shown or Shown.all_of(run.split)
            view = (options.pop("view", None) or default_map(run)) if "view" in takes else None

            def of(kept: Shown) -> go.Figure:
                on_map = {"view": narrowed_map(view, kept)} if view else {}
                return draw(run, *args, shown=kept, **options, **on_map)

            if shown.is_all:
                return of(shown)
            its_side = options.get("side", takes["side"].default) if "side" in takes else side
            figure = None
            with suppress(InputError):  # what passes is not enough for this figure
                figure = of(shown) if shown.rows_on(its_side).any() else None
            if figure is None:
                figure = _emptied(of(Shown.all_of(shown.split)))
            if view:
                _keep_extent(figure, view)
            figure._is_filtered = True
            return theme.preface(figure, shown.note(its_side))

        return drawn

    return decorate


def mark_if_whole(figure: go.Figure) -> None:
    """While a filter is on, a figure that was not drawn under it must say so."""
    if not hasattr(figure, "_is_filtered"):
        theme.preface(figure, "Not filtered.")


def narrowed_map(view: InstanceMap, kept: Shown) -> InstanceMap:
    """A large map's sample is drawn anew, so that a small site still shows all its points."""
    if kept.is_all:
        return view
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


def _emptied(figure: go.Figure) -> go.Figure:
    empty = go.Figure([{"x": []}], {"xaxis": theme.HIDDEN_AXIS, "yaxis": theme.HIDDEN_AXIS})
    for name in ("title", "height", "margin"):
        empty.layout[name] = figure.layout[name]
    empty.layout.title.subtitle.text = ""
    theme.say(empty, "Nothing here passes the filter.")
    return empty
