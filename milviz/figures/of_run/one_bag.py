"""Figures of one bag of a run, by its id."""

from typing import Any

import plotly.graph_objects as go

from milviz._utils.errors import InputError
from milviz.analysis.inspection import Inspection
from milviz.experiment.run import Run
from milviz.figures.graphs.bag_graph import bag_graph
from milviz.figures.inspector.evidence import score_evidence
from milviz.figures.inspector.positions import instance_positions
from milviz.figures.inspector.ranking import instance_ranking


def bag_ranking(run: Run, bag: Any, *, side: str = "test") -> go.Figure:
    """Its instances, ranked by positiveness."""
    return instance_ranking(Inspection.of(run, bag, side))


def bag_epsilon_graph(
    run: Run, bag: Any, *, side: str = "test", epsilon: float | None = None
) -> go.Figure:
    """Its ε-graph in the run's scaling, coloured by positiveness."""
    inspection = Inspection.of(run, bag, side)
    return bag_graph(inspection.graph_view.graph(epsilon), scores=inspection.positiveness)


def bag_evidence(run: Run, bag: Any, *, side: str = "test") -> go.Figure:
    """What each of MIKI's views adds to its score."""
    return score_evidence(Inspection.of(run, bag, side).contributions())


def bag_positions(run: Run, bag: Any, *, side: str = "test") -> go.Figure:
    """Its instances at the file's coordinates."""
    inspection = Inspection.of(run, bag, side)
    if inspection.coordinates is None:
        raise InputError("These bags have no coordinates.")
    return instance_positions(inspection, inspection.coordinates)
