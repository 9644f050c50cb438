"""A map's points in the colours of one of the user's columns."""

import numpy as np

from milviz.analysis import columns
from milviz.analysis.instance_map import InstanceMap
from milviz.figures import points, theme
from milviz.figures.theme import Trace

_MOST_COLOURS = 12


def column_traces(view: InstanceMap, name: str) -> list[Trace]:
    """A measurement gets a scale. A category keeps its colour under any filter."""
    column = columns.column(view.split, name)
    if column.is_numeric:
        codes = column.codes[view.rows]
        scale = {"colorscale": "Viridis", "colorbar": theme.colour_bar(theme.plain(name))}
        # A few far values would leave all the others one colour.
        low, high = np.quantile(column.values[column.codes[column.codes >= 0]], [0.01, 0.99])
        scale |= {"cmin": low, "cmax": high} if low < high else {}
        values = column.values[codes[codes >= 0]]
        known = points.on_map(view, view.rows[codes >= 0], name, color=values, **scale)
        known["hovertemplate"] = "%{hovertext}<br>%{marker.color:.6~g}<extra></extra>"
        missing = points.on_map(view, view.rows[codes < 0], columns.MISSING, color=theme.FAINT)
        return [missing | {"showlegend": True}, known | {"showlegend": False}]
    names, levels = column.levels(_MOST_COLOURS)
    styles = [*map(theme.category_style, range(len(names) - 2)), *[(theme.FAINT, "circle")] * 2]
    styles[-1] = theme.FAINT, "x"
    traces = []
    for level in np.roll(range(len(names)), 2):  # the rest and the missing lie beneath
        if len(rows := view.rows[levels[view.rows] == level]):
            colour, symbol = styles[level]
            trace = points.on_map(
                view, rows, theme.cut(names[level], 24), color=colour, symbol=symbol
            )
            values = np.append(column.values, columns.MISSING)[column.codes[rows]]
            trace["hovertext"] += [f"<br>{text}" for text in theme.shortened(values, 60)]
            traces.append(trace | {"showlegend": True, "legendgroup": str(level)})
    return traces
