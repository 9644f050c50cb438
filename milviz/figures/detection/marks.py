"""Clickable points that stand for a bag, or for an instance in it."""

from typing import Any

import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.figures import theme


def side_points(
    side: str, bags: Bags, owners: Array, places: Array | None, points: Array, **marker: Any
) -> go.Scatter:
    """A point's ``customdata`` is its side, its bag's position, its place or −1, and its name."""
    names = [f"bag {name}" for name in bags.ids[owners]]
    if places is not None:
        instances = bags.instance_names[bags.offsets[owners] + places]
        names = [f"{bag}, instance {name}" for bag, name in zip(names, instances, strict=True)]
    spots = [-1] * len(owners) if places is None else places.tolist()
    style = {"color": theme.SIDE_COLOURS[side], "symbol": theme.SIDE_SYMBOLS[side], "size": 9}
    return theme.scatter_type(len(owners))(
        x=points[:, 0],
        y=points[:, 1],
        mode="markers",
        name=side,
        marker=style | {"opacity": 0.75, "line": {"width": 0}} | marker,
        customdata=[
            [side, *each]
            for each in zip(owners.tolist(), spots, theme.plain_list(names), strict=True)
        ],
        hovertemplate=f"{side} %{{customdata[3]}}<extra></extra>",
    )


def rings(points: Array, name: str, *, is_selection: bool = False) -> go.Scatter:
    """Rings around points that are drawn already. Clicks pass through them."""
    colour, size, width = (theme.SELECTED, 22, 3) if is_selection else (theme.GUIDE, 16, 1.5)
    return go.Scatter(
        x=points[:, 0],
        y=points[:, 1],
        mode="markers",
        name=name,
        showlegend=not is_selection,
        marker={"symbol": "circle-open", "color": colour, "size": size, "line": {"width": width}},
        hoverinfo="skip",
    )
