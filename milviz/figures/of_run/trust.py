"""The figures of the Trust tab."""

import plotly.graph_objects as go

from milviz._utils.errors import InputError
from milviz.analysis import findings
from milviz.experiment.run import Run
from milviz.figures.trust.balance import balance
from milviz.figures.trust.falls import falls
from milviz.figures.trust.remedies import remedies
from milviz.figures.trust.stability import stability
from milviz.figures.trust.support import support


def weight_balance(run: Run) -> go.Figure:
    """Training against test, before and after weighting."""
    return balance(findings.finding(run, "weight check"))


def weight_support(run: Run) -> go.Figure:
    """The test bags that no training bag is near."""
    return support(findings.finding(run, "weight check"), run.split)


def weight_remedies(run: Run) -> go.Figure:
    """What clipping and the relative ratio would do."""
    if not (check := findings.finding(run, "weight check")).remedies:
        raise InputError("This run has no bag weights to remedy. Fit it with weigh_bags=True.")
    return remedies(check)


def key_falls(run: Run) -> go.Figure:
    """How far each bag's score falls without its key."""
    return falls(findings.finding(run, "key check").keys, run.split)


def key_stability(run: Run) -> go.Figure:
    """How often each key is chosen under other seeds."""
    return stability(
        findings.finding(run, "key check").keys, findings.finding(run, "key stability")
    )
