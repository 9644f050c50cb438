"""How large the bags are."""

import numpy as np
import plotly.graph_objects as go

from milviz.data.split import Split
from milviz.figures import bars, theme


def bag_sizes(split: Split, *, height: int = 190) -> go.Figure:
    sizes = np.concatenate([split.train.sizes, split.test.sizes])
    step = int(np.ceil((np.ptp(sizes) + 1) / 20))
    edges = np.arange(sizes.min() - 0.5, sizes.max() + step, step)
    groups = [(side, bags.sizes, bars.side_fill(side)) for side, bags in split.sides.items()]
    how = f"From {sizes.min():,} to {sizes.max():,} instances."
    figure = bars.histogram(groups, edges)
    return theme.finish(figure, "Bag sizes", how, x="Instances in a bag", y="Bags", height=height)
