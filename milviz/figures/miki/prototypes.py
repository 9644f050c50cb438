"""The prototypes on the map of instances."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis import findings
from milviz.analysis.instance_map import InstanceMap
from milviz.experiment.run import Run
from milviz.figures import map_parts, theme


def prototype_map(run: Run, *, view: InstanceMap | None = None, height: int = 420) -> go.Figure:
    view, origins = view or findings.default_map(run), run.prototypes
    others = np.setdiff1d(view.rows, origins.rows)
    traces = [map_parts.points(view, others, "other", {"color": theme.FAINT}, showlegend=False)]
    for concept in np.unique(origins.concepts):
        rows = origins.rows[origins.concepts == concept]
        marker = {"color": theme.category_colour(concept - 1), "size": 10}
        traces += map_parts.points_by_side(view, rows, str(concept), lambda _, style=marker: style)  # type: ignore[misc]
    how = "Colour is the sub-concept. Circles come from training bags, triangles from test bags."
    figure = map_parts.finish_map(view, traces, f"{len(origins.rows):,} prototypes", how, height)
    return figure.update_layout(legend_title_text="Sub-concept ")
