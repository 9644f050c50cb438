"""Many bags as small graphs, to choose one from."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.graphs.gallery import Thumbnail
from milviz.figures import theme
from milviz.figures.graphs import parts

_COLUMNS = 9
_ROW_HEIGHT = 90


def gallery_figure(
    thumbnails: Sequence[Thumbnail],
    styles: Mapping[str, parts.Style],
    *,
    selected: str | None = None,
) -> go.Figure:
    """Each cell's customdata starts with its position in ``thumbnails``."""
    rows, columns = np.divmod(np.arange(len(thumbnails)), _COLUMNS)
    corners = np.column_stack([columns, -rows])
    placed = [
        corner + [0.19, 0.29] + 0.62 * small.points
        for corner, small in zip(corners, thumbnails, strict=True)
    ]
    ends = np.concatenate([p[small.edges] for p, small in zip(placed, thumbnails, strict=True)])
    edges = parts.strokes(ends, color=theme.translucent(theme.GUIDE, 0.5), width=0.8)
    traces: list[parts.Trace] = []
    for label in dict.fromkeys(small.label for small in thumbnails):
        x, y = np.vstack([p for p, s in zip(placed, thumbnails, strict=True) if s.label == label]).T
        colour, symbol = styles.get(label, parts.NO_CLASS)
        marker = {"color": colour, "symbol": symbol, "size": 4.5}
        name = theme.plain(parts.class_caption(label))
        traces.append(
            {"x": x, "y": y, "mode": "markers", "marker": marker, "name": name, "hoverinfo": "skip"}
        )
    captions = theme.plain_list(parts.shortened(small.bag, 13) for small in thumbnails)
    text = {"mode": "text", "text": captions, "hoverinfo": "skip", "showlegend": False}
    traces.append({"x": columns + 0.5, "y": 0.15 - rows, "textfont": {"size": 12}, **text})
    traces.append(
        parts.click_targets(
            columns + 0.5,
            0.5 - rows,
            80,
            customdata=[
                [i, theme.plain(small.bag), theme.plain(small.label), small.size]
                for i, small in enumerate(thumbnails)
            ],
            hovertemplate="Bag %{customdata[1]}<br>%{customdata[2]}<br>"
            "%{customdata[3]:,} instances<extra></extra>",
        )
    )
    frames = [
        parts.backdrop(x + 0.03, x + 0.97, y + 0.03, y + 0.97, small.bag == selected)
        for (x, y), small in zip(corners.tolist(), thumbnails, strict=True)
    ]
    layout = {
        "xaxis": {**parts.HIDDEN_AXIS, "range": [0, _COLUMNS]},
        "yaxis": {**parts.HIDDEN_AXIS, "range": [-rows[-1], 1.02]},
        "shapes": [*frames, edges] if len(ends) else frames,
        "legend": {"itemsizing": "constant", "itemclick": False, "itemdoubleclick": False},
    }
    how = "Click a bag to open it."
    if not all(small.is_whole for small in thumbnails):
        how += " Large bags show a sample of their instances, and only the strongest edges."
    return theme.finish(
        go.Figure(traces, layout),
        "Bags as ε-graphs, sorted by class",
        how,
        height=40 + _ROW_HEIGHT * int(rows[-1] + 1),
    )
