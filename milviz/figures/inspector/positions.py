"""A bag's instances where the file places them."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis.inspection import Inspection
from milviz.figures import map_parts, theme


def instance_positions(
    bag: Inspection, coordinates: Array, *, selected: int | None = None, height: int = 340
) -> go.Figure:
    """A point's customdata is the instance's place in the bag."""
    places = np.arange(len(coordinates))
    marker = map_parts.score_colours(bag.positiveness) | {
        "symbol": "square",
        "size": float(np.clip(200 / np.sqrt(len(places)), 3, 22)),
        "line": {"color": theme.SELECTED, "width": 3 * (places == selected)},
    }
    figure = go.Figure(
        theme.scatter_type(len(places))(
            x=coordinates[:, 0],
            y=coordinates[:, 1],
            mode="markers",
            marker=marker,
            customdata=places,
            hovertext=theme.plain_list(bag.instance_names),
            hovertemplate="Instance %{hovertext}<br>%{marker.color:.2f}<extra></extra>",
        ),
        {"coloraxis": map_parts.score_axis()},
    ).update_yaxes(scaleanchor="x", autorange="reversed")
    how = "At the file's coordinates, with y downwards as in a picture. Pink instances are keys."
    return theme.finish(figure, "Instances by position", how, x="x", y="y", height=height)
