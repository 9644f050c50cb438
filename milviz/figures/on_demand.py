"""The one place where a figure starts work. The other modules draw what has been found."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import plotly.graph_objects as go

from milviz._utils.errors import InputError
from milviz.analysis.comparison import Comparison
from milviz.analysis.curves import Curves
from milviz.analysis.filters import Shown
from milviz.analysis.findings import finding, own_forms
from milviz.analysis.learning import untaught
from milviz.analysis.sweep import STRENGTH, Sweep
from milviz.analysis.targets import has_several, key_views
from milviz.data.labels import needs_classes
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.figures import comparing, outcomes, sweeps, theme
from milviz.figures.sources import view_note
from milviz.models.methods import METHODS

_MAPS = ("instance_map", "key_map", "positiveness_map", "label_map", "prototype_map")
# Given a run of several classes, these show the first class that has keys, and say so.
_OF_ONE_CLASS = (
    *("shift_shares", "shift_map", "shift_features", "positiveness_distribution", "label_map"),
    *("prototype_map", "prototype_counts", "prototype_gallery", "embedding_heatmap"),
    *("weight_histogram", "weight_balance", "weight_support", "weight_remedies"),
    *("key_falls", "key_stability", "bag_evidence"),
)
# Given an outcome, a figure of classes gives way to its counterpart. Only those after need none.
_COUNTERPARTS = {
    "class_balance": outcomes.outcome_histogram,
    "bag_scores": outcomes.predicted_against_true,
    "errors_by": outcomes.residuals_by,
    "bag_ranking": outcomes.bag_parts,
}
_OF_ANY_LABEL = (
    *(draw.__name__ for draw in _COUNTERPARTS.values()),
    *("instance_map", "bag_sizes", "key_map", "positiveness_map", "positiveness_distribution"),
    *("bag_positions", "bag_epsilon_graph", "bag_overlay", "bag_graph_overlay", "overlay_gallery"),
    "baseline_scores",
)
_NEEDED_BY = {
    "shift": ("shift_shares", "shift_map", "shift_features"),
    "candidate map": ("shift_map",),
    "weight check": ("weight_balance", "weight_support", "weight_remedies"),
    "key check": ("key_falls", "key_stability"),
    "key stability": ("key_stability",),
    "structure": ("structure_accuracy",),
    "graphs": (
        *("bag_pair", "bag_gallery", "bag_affinity", "bag_distances"),
        *("kernel_matrix", "kernel_map", "pair_terms"),
    ),
}


def public(draw: Callable[..., go.Figure]) -> Callable[..., go.Figure]:
    """Given a run, it first finds what the figure needs, and signs it with the run's recipe."""

    @wraps(draw)
    def drawn(run: Any, *args: Any, **options: Any) -> go.Figure:
        if isinstance(run, OutcomeRun) and draw.__name__ not in _OF_ANY_LABEL:
            if draw.__name__ not in _COUNTERPARTS:
                raise InputError(needs_classes(run.outcome))
            return public(_COUNTERPARTS[draw.__name__])(run, *args, **options)
        if not isinstance(run, Run):  # pages also draw from data alone, or from a finding
            return draw(run, *args, **options)
        if draw.__name__ in _OF_ONE_CLASS or options.get("round_number"):
            run = key_views(run)[0]
        _find_for(draw.__name__, run, options)
        figure = theme.preface(draw(run, *args, **options), view_note(run))
        is_batch = draw.__name__ == "sweep_curves"  # whose runs get no answers
        return theme.sign(
            figure, f"Data: {untaught(run.recipe).caption if is_batch else run.caption}"
        )

    return drawn


def _find_for(figure: str, run: Run, options: dict[str, Any]) -> None:
    for name, figures in _NEEDED_BY.items():
        if figure in figures:
            finding(run, name)
    if figure in _MAPS:
        view = options.get("view")
        projection = view.projection if view else finding(run, "projection")
        # Without prototypes an instance's score depends on its bag, so a place alone has none.
        has_surface = projection.is_exact and run.offers("prototypes") and not has_several(run)
        if figure == "positiveness_map" and has_surface:
            finding(run, "surface")


def miki_ladder(run: Run | Comparison, *, metric: str | None = None) -> go.Figure:
    """MIKI with each part added in turn. Without test labels, where the stages disagree."""
    found = finding(run, "ablation") if isinstance(run, Run) else run
    return comparing.miki_ladder(found, metric=metric)


def baseline_scores(run: Run | Comparison, *, metric: str | None = None) -> go.Figure:
    """The run's method against every other."""
    found = finding(run, "baselines") if isinstance(run, Run) else run
    return comparing.baseline_scores(found, metric=metric)


def roc_curves(run: Run, methods: Sequence[str] = ()) -> go.Figure:
    """By default of the run's method; for MIKI, with and without the test bags."""
    return comparing.roc_curves(_comparison(run, *methods), methods)


def flipped_bags(
    run: Run, before: str | None = None, after: str | None = None, *, shown: Shown | None = None
) -> go.Figure:
    """Each test bag's score under two methods: by default MIKI without and with its weights.

    A run of another method is by default set against MIKI.
    """
    found = _comparison(run, before or "MIKI", after)
    return comparing.flipped_bags(found, before, after, shown=shown or Shown.all_of(run.split))


def _comparison(run: Run, *names: str | None) -> Comparison:
    """The baselines are fitted only if one of them is named."""
    others = {listed.title for listed in METHODS.values()} - {run.method}
    return finding(run, own_forms(run) if others.isdisjoint(names) else "baselines")


def sweep_curves(
    run: Run,
    varied: str = STRENGTH,
    values: Sequence[Any] = (0, 0.5, 1),
    *,
    n_seeds: int = 3,
    baselines: Sequence[str] = (),
) -> go.Figure:
    """Accuracy as the shift's strength, or a setting of MIKI, varies. Each call runs the sweep."""
    sweep = Sweep(
        run.dataset, run.setup, varied, tuple(values), n_seeds, baselines=tuple(baselines)
    )
    return sweeps.sweep_curves(Curves(sweep, sweep.run({}), sweep.usable_metrics[0]))
