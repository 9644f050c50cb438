"""One round: the labels that step A gave, the key candidates, and the instance weights."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis import findings
from milviz.analysis.instance_map import InstanceMap
from milviz.experiment.run import Run
from milviz.figures import map_parts, theme

_OUTLINE = "#5F6673"


def label_map(
    run: Run, *, view: InstanceMap | None = None, round_number: int = 1, height: int = 325
) -> go.Figure:
    view, state = view or findings.default_map(run), run.round(round_number)
    labels = np.zeros(len(state.scores), dtype=int)
    labels[state.candidates] = state.concepts[state.candidates]
    labels[: len(state.labels)] = state.labels
    weights = np.pad(state.instance_weights, (0, run.test.n_instances), constant_values=1)
    is_crowded = len(view.rows) >= 1000

    def marker(rows: Array) -> dict[str, Any]:
        concept, is_candidate = labels[rows[0]], np.isin(rows, state.candidates)
        usual = 9 if concept or not is_crowded else 5
        return {
            "color": theme.category_colour(concept - 1) if concept else theme.FAINT,
            "size": np.clip(usual * np.sqrt(weights[rows]), usual / 2, 40).astype(np.float32),
            "line": {"color": _OUTLINE, "width": 1.0 * is_candidate if is_candidate.any() else 0},
        }

    concepts, traces = np.unique(labels[view.rows]), []
    for concept in concepts:
        rows = view.rows[labels[view.rows] == concept]
        traces += map_parts.points_by_side(view, rows, str(concept or "negative"), marker)
    how = (
        "Colour is the sub-concept, an outline marks a key candidate, and a training circle's "
        "area is its weight. Triangles are test instances."
    )
    how += " Negatives have a smaller scale." * is_crowded
    title = f"Round {round_number}: labels, candidates and weights"
    return map_parts.finish_map(view, traces, title, how, height, may_grow=len(concepts) > 7)
