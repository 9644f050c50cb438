"""How positiveness is distributed on each side."""

import numpy as np
import plotly.graph_objects as go

from milviz.experiment.run import Run
from milviz.figures import bars, theme


def positiveness_distribution(run: Run, *, height: int = 420) -> go.Figure:
    last = run.rounds[-1]
    sides = run.split.sides
    groups = [(side, run.on_side(side, last.scores), bars.side_fill(side)) for side in sides]
    figure = bars.log_counts(bars.histogram(groups, np.linspace(-1, 1, 25)))
    for side, threshold in run.thresholds().items():
        line = {"color": theme.SIDE_COLOURS[side], "dash": "dash", "width": 2}
        figure.add_vline(threshold, line=line, name=f"threshold {threshold:.2f}", showlegend=True)
    how = "Key candidates lie right of their side's dashed threshold"
    how += "." if run.model.published else "; a bag gives its top instance first."
    return theme.finish(
        figure,
        "Positiveness on each side",
        how,
        x="Positiveness",
        y="Instances (log)",
        height=height,
    )
