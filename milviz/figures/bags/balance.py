"""How many bags each class has."""

from collections import Counter

import plotly.graph_objects as go

from milviz.data.labels import class_names
from milviz.data.split import Split
from milviz.figures import bars, theme


def class_balance(split: Split, *, height: int = 190) -> go.Figure:
    counts = {side: Counter(sorted(class_names(bags))) for side, bags in split.sides.items()}
    figure = go.Figure(
        [
            go.Bar(
                x=theme.plain_list(by_class),
                y=list(by_class.values()),
                name=side,
                marker=bars.side_fill(side),
            )
            for side, by_class in counts.items()
        ]
    ).update_xaxes(type="category")
    how = "Bags of each class, on each side."
    return theme.finish(figure, "Class balance", how, x="Bag label", y="Bags", height=height)
