"""How far each bag's score falls without its key instance."""

import pandas as pd
import plotly.graph_objects as go

from milviz.data.split import Split
from milviz.figures import theme
from milviz.figures.detection.marks import rings, side_points


def falls(keys: pd.DataFrame, split: Split, selected_row: int | None = None) -> go.Figure:
    """``keys`` is `KeyCheck.keys`."""
    keys, axes = keys.dropna(subset="without_key"), ["positiveness", "fall"]
    figure = go.Figure()
    for side, bags in split.sides.items():
        part = keys[keys["side"] == side]
        owners, places = part["bag"].to_numpy(), part["place"].to_numpy()
        figure.add_trace(side_points(side, bags, owners, places, part[axes].to_numpy()))
    chosen = keys.loc[keys["row"] == selected_row, axes].to_numpy()
    figure.add_trace(rings(chosen, "selected", is_selection=True))
    figure.update_xaxes(zeroline=False)
    figure.update_yaxes(zerolinecolor=theme.GUIDE)
    return theme.finish(
        figure,
        "How far each bag's score falls without its key",
        "High: the bag rests on this key. Near 0: it may hold a second one.",
        x="Positiveness of the key",
        y="Fall of the bag's score",
        height=320,
    )
