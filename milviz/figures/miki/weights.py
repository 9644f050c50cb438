"""One kind of weight, by class."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.errors import check_choice
from milviz.experiment.run import Run
from milviz.figures import bars, theme
from milviz.models.density_ratio import effective_size

_TITLES = {
    "bag": ("Importance weights of training bags", "Final weight W"),
    "ratio": ("Density ratio W⁰ of training bags", "W⁰ = p_test / p_train"),
    "instance": ("Weights of training instances", "Instance weight w"),
}


def weight_histogram(
    run: Run, *, kind: str = "bag", round_number: int | None = None, height: int = 300
) -> go.Figure:
    """``kind`` is "bag" for the final weights, "ratio" for W⁰, or "instance"."""
    check_choice("kind", kind, _TITLES)
    model, is_positive = run.model, run.truth(run.split.train) == 1
    if kind == "instance":
        is_positive = is_positive[run.split.train.bag_of_instance]
        weights = run.round(round_number).instance_weights
        every = np.concatenate([state.instance_weights for state in model.rounds_])
    else:
        weights = every = model.bag_weights_ if kind == "bag" else model.density_ratios_
    groups = [
        (f"{label}", weights[is_positive == member], bars.class_fill(member))
        for label, member in ((run.positive, True), (run.negative, False))
    ]
    figure = bars.ratio_histogram(groups, every.min(), every.max())
    if kind == "instance":
        bars.log_counts(figure)
    title, x = _TITLES[kind]
    size = f"{effective_size(weights):,.0f} of {len(weights):,}"
    how = f"By bag label. Above 1 is more like test. Effective size {size}."
    y = "Instances (log)" if kind == "instance" else "Bags"
    theme.finish(figure, title, how, x=x, y=y, height=height)
    return theme.fix_margins(figure, may_grow=len(f"{run.positive}{run.negative}") > 16)
