"""How many prototypes each sub-concept has."""

import numpy as np
import plotly.graph_objects as go

from milviz.experiment.run import Run
from milviz.figures import bars, theme


def prototype_counts(run: Run, *, height: int = 260) -> go.Figure:
    origins = run.prototypes
    concepts = np.unique(origins.concepts)
    figure = go.Figure(
        [
            go.Bar(
                x=concepts,
                y=[(origins.concepts[members] == concept).sum() for concept in concepts],
                name=side,
                marker=bars.side_fill(side),
            )
            for side, members in (("training", ~origins.is_test), ("test", origins.is_test))
        ]
    ).update_xaxes(type="category")
    how = "The kinds of key that MIKI found, and the side that their prototypes came from."
    return theme.finish(
        figure, "Prototypes by sub-concept", how, x="Sub-concept", y="Prototypes", height=height
    )
