"""Where the instances of positive bags lie on each side of a shift."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis.instance_map import InstanceMap
from milviz.data.split import Split
from milviz.figures import map_parts, theme


def keys_of(split: Split, positive: Sequence[Any]) -> tuple[Array, str]:
    """The rows that best show the keys before any fit, and what to call them."""
    known = [bags.instance_labels for bags in split.sides.values()]
    if all(labels is not None for labels in known):
        return np.concatenate([np.asarray(labels) for labels in known]), "Key instances"
    if split.concepts:
        return split.is_among(positive)[split.bag_of_row], "Instances of positive bags"
    return np.ones(split.n_rows, dtype=bool), "All instances"


def key_map(view: InstanceMap, is_key: Array, what: str, *, height: int = 260) -> go.Figure:
    """``is_key`` marks the rows to colour, and ``what`` names them."""
    others = view.rows[~is_key[view.rows]]
    traces = [map_parts.points(view, others, "others", {"color": theme.FAINT, "size": 4})]
    for side in view.split.sides:
        marker = {"color": theme.SIDE_COLOURS[side], "symbol": theme.SIDE_SYMBOLS[side], "size": 7}
        traces.append(
            map_parts.points(view, view.rows_on(side, view.rows[is_key[view.rows]]), side, marker)
        )
    return map_parts.finish_map(view, traces, what, "Under a shift, the colours part.", height)
