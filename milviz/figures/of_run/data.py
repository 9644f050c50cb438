"""The figures of the Bags and Shift pages."""

import plotly.graph_objects as go

from milviz._utils.errors import InputError
from milviz.analysis import findings
from milviz.analysis.shift.candidate_projection import project_candidates
from milviz.analysis.shift.detection import ShiftTest
from milviz.experiment.run import Run
from milviz.figures.bags import balance, instances, keys, mix, sizes
from milviz.figures.detection.candidate_map import candidate_map
from milviz.figures.detection.contrast import contrast_bars


def instance_map(run: Run, *, by: str = "side") -> go.Figure:
    """All instances, coloured by "side", "bag label" or, where it is known, "concept"."""
    classes = run.model.classes_.tolist()
    return instances.instance_map(findings.default_map(run), by, classes, [run.positive])


def class_balance(run: Run) -> go.Figure:
    return balance.class_balance(run.split, height=300)


def bag_sizes(run: Run) -> go.Figure:
    return sizes.bag_sizes(run.split, height=300)


def concept_mix(run: Run) -> go.Figure:
    """The positive bags of each sub-concept, where milviz made the shift."""
    if not run.split.concepts:
        raise InputError("This run keeps the data's own sides, so it has no mix of sub-concepts.")
    return mix.concept_mix(run.split, "The mix of sub-concepts", height=300)


def key_map(run: Run) -> go.Figure:
    """The known keys on each side, or else the instances of positive bags."""
    return keys.key_map(
        findings.default_map(run), *keys.keys_of(run.split, [run.positive]), height=400
    )


def shift_map(run: Run) -> go.Figure:
    """The shift test's key candidates."""
    result = _shift_test(run)
    projection = project_candidates(result, run.split, run.model.scaling)
    return candidate_map(result, run.split, projection)


def shift_features(run: Run) -> go.Figure:
    """The features in which those candidates differ most."""
    differences = _shift_test(run).differences
    assert differences is not None
    return contrast_bars(differences, "test", "training")


def _shift_test(run: Run) -> ShiftTest:
    result: ShiftTest = findings.finding(run, "shift")
    if result.differences is None:
        raise InputError(result.sentence)
    return result
