"""All instances on one map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz._utils.errors import check_choice
from milviz.analysis.instance_map import InstanceMap
from milviz.data.bags import text_array
from milviz.data.labels import class_names
from milviz.data.split import BACKGROUND, CONCEPT, Split
from milviz.figures import map_parts, theme

_UNKNOWN = ("", BACKGROUND)
_MOST_COLOURS = 20


def colourings(split: Split) -> list[str]:
    has_concepts = all(CONCEPT in bags.columns for bags in split.sides.values())
    return ["side", "bag label", *[CONCEPT] * has_concepts]


def instance_map(
    view: InstanceMap,
    by: str,
    classes: Sequence[Any],
    positive: Sequence[Any],
    *,
    height: int = 400,
) -> go.Figure:
    """``by`` is one of the `colourings`."""
    check_choice("by", by, colourings(view.split))
    sides = view.split.sides
    if by == "side":
        traces = [
            map_parts.points(view, view.rows_on(side), side, _side_marker(side)) for side in sides
        ]
    elif by == CONCEPT:
        values = text_array(np.concatenate([bags.columns[CONCEPT] for bags in sides.values()]))
        traces = _by_text(view, values[view.rows], _concept_styles(view.split, values))
    else:
        labels = np.concatenate([class_names(bags) for bags in sides.values()])
        drawn = labels[view.split.bag_of_row[view.rows]]
        traces = _by_text(view, drawn, theme.class_styles(classes, positive))
    how = "Each point is an instance. Training and test share one projection."
    return map_parts.finish_map(view, traces, f"Instances, by {by}", how, height)


def _concept_styles(split: Split, values: Array) -> dict[str, theme.Style]:
    """In the split's own order where these are its sub-concepts, as on the Shift page."""
    found = set(values) - set(_UNKNOWN)
    names = split.concepts if found <= set(split.concepts) else sorted(found)[:_MOST_COLOURS]
    return {n: (theme.category_colour(i), theme.category_symbol(i)) for i, n in enumerate(names)}


def _by_text(
    view: InstanceMap, drawn: Array, styles: dict[str, theme.Style]
) -> list[map_parts.Trace]:
    is_other = ~np.isin(drawn, list(styles))
    faint = view.rows[is_other]
    name = BACKGROUND if BACKGROUND in drawn[is_other] else "other or unknown"
    traces = [map_parts.points(view, faint, name, {"color": theme.FAINT})] * bool(len(faint))
    larger = {"size": 7} if len(faint) > len(drawn) / 2 else {}
    return traces + [
        map_parts.points(view, view.rows[drawn == name], name, {"color": c, "symbol": s} | larger)
        for name, (c, s) in styles.items()
        if name in drawn
    ]


def _side_marker(side: str) -> dict[str, str]:
    return {"color": theme.SIDE_COLOURS[side], "symbol": theme.SIDE_SYMBOLS[side]}
