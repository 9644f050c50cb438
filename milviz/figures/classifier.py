"""What MIKI makes of bags: their embedding and their weights."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.errors import check_choice
from milviz.analysis.embedding import embedding_of
from milviz.analysis.filters import Shown
from milviz.analysis.projection import rows_to_draw
from milviz.experiment.run import Run
from milviz.figures import bars, filtered, points, theme
from milviz.figures.positiveness import prototype_names
from milviz.models.density_ratio import effective_size

_MOST_BAGS, _MOST_PROTOTYPES = 400, 250
_WEIGHTS = {
    "bag": ("Importance weights of training bags", "Final weight W"),
    "ratio": ("Density ratio W⁰ of training bags", "W⁰ = p_test / p_train"),
    "instance": ("Weights of training instances", "Instance weight w"),
}


@filtered.follows()
def embedding_heatmap(
    run: Run, *, shown: Shown, selected: int | None = None, height: int = 420
) -> go.Figure:
    """Each bag's similarity to each prototype. ``selected`` counts training, then test bags."""
    split, embedding, names = run.split, embedding_of(run), prototype_names(run)
    styles = points.concept_styles(split, names)
    by_concept = np.concatenate([np.flatnonzero(names == name) for name in styles])
    columns = by_concept[rows_to_draw(np.arange(len(names)), most=_MOST_PROTOTYPES)]
    kept = np.flatnonzero(shown.bags)
    bags = rows_to_draw(kept, kept[kept == selected], _MOST_BAGS)
    is_positive = np.append(run.truth(run.train) == 1, run.bag_scores("test") > 0.5)
    blocks = 2 * (bags >= len(run.train)) + ~is_positive[bags]
    order = np.lexsort(
        (embedding[np.ix_(bags, columns)].argmax(axis=1) * is_positive[bags], blocks)
    )
    bags, blocks = bags[order], blocks[order]

    cells = theme.heatmap(embedding[np.ix_(bags, columns)], "Similarity", zmin=0, zmax=1)
    square = {"symbol": "square", "size": 7, "opacity": 1}
    left, top = -0.5 - 0.02 * len(columns), -0.5 - 0.025 * len(bags)
    at = np.column_stack([np.full(len(bags), left), np.arange(len(bags))])
    colours = np.where(is_positive[bags], theme.POSITIVE, theme.NEGATIVE).tolist()
    traces = [cells, points.scatter(split, ~bags, at, "bags", color=colours, **square)]
    traces[1]["showlegend"] = False
    for name, (colour, _) in styles.items():
        places = np.flatnonzero(names[columns] == name)
        at, rows = np.column_stack([places, np.full(len(places), top)]), run.prototypes.rows
        traces.append(
            points.passing(shown, rows[columns[places]], at, name, color=colour, **square)
        )
    block_names = [
        f"{side}<br>{theme.plain(label)}"
        for side in ("training,", "test, called")
        for label in (run.positive, run.negative)
    ]
    ticks = {np.flatnonzero(blocks == b).mean(): block_names[b] for b in np.unique(blocks)}
    layout = {
        "xaxis": theme.ticks([], []) | {"range": [2 * left + 0.5, len(columns) - 0.5]},
        "yaxis": theme.ticks(ticks, ticks.values()) | {"range": [len(bags) - 0.5, 2 * top + 0.5]},
    }
    figure = go.Figure(traces, layout)
    for edge in np.flatnonzero(np.diff(blocks)):
        figure.add_hline(edge + 0.5, line={"color": "white", "width": 1})
    for row in np.flatnonzero(bags == selected).tolist():
        figure.add_hline(row, line={"color": theme.SELECTED}, name=theme.SELECTION)
    how = "A row is a bag, bright where it holds something like that prototype."
    if (len(bags), len(columns)) != (len(kept), len(names)):
        how += f" A sample of {len(bags):,} bags and {len(columns):,} prototypes is drawn."
    x = "Prototypes, by sub-concept"
    return theme.finish(figure, "The embedding: bags by prototypes", how, x=x, height=height)


@filtered.follows("training")
def weight_histogram(
    run: Run, *, shown: Shown, kind: str = "bag", round_number: int | None = None, height: int = 300
) -> go.Figure:
    """``kind`` is "bag" for the final weights, "ratio" for W⁰, or "instance"."""
    check_choice("kind", kind, _WEIGHTS)
    is_positive = run.truth(run.train) == 1
    if kind == "instance":
        is_positive = is_positive[run.train.bag_of_instance]
        weights = run.round(round_number).instance_weights
        every = np.concatenate([state.instance_weights for state in run.rounds])
    else:
        weights = every = run.bag_weights if kind == "bag" else run.miki.density_ratios_
    is_kept = shown.rows_on("training") if kind == "instance" else shown.bags_on("training")
    if is_listed := kind == "instance" and not weights.all():
        is_kept, every = is_kept & (weights > 0), every[every > 0]
    weights, is_positive = weights[is_kept], is_positive[is_kept]
    groups = [
        (str(label), weights[is_positive == member], bars.class_fill(member))
        for label, member in ((run.positive, True), (run.negative, False))
    ]
    figure, y = bars.ratio_histogram(groups, every.min(), every.max()), "Bags"
    if kind == "instance":
        figure, y = bars.log_counts(figure), "Instances (log)"
    title, x = _WEIGHTS[kind]
    size = f"{effective_size(weights):,.0f} of {len(weights):,}"
    how = f"By bag label. Above 1 is more like test. Effective size {size}"
    how += " on the shortlists." if is_listed else "."
    return theme.finish(figure, title, how, x=x, y=y, height=height)
