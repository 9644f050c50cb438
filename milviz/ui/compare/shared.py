"""What the Compare page's panels have in common: the comparison so far, and its metric."""

import os

import streamlit as st

from milviz._utils.cluster import workers
from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz.analysis.comparison import Comparison, add_baselines
from milviz.experiment.run import Run
from milviz.ui import jobs, state
from milviz.ui.own_scores import own_method

_MOST_UNASKED = 5_000  # training instances; on more, the user starts the baselines


def scheduler() -> str | None:
    """Whoever starts the server names the cluster. A visitor may not: Dask runs what it is sent."""
    return os.environ.get("DASK_SCHEDULER_ADDRESS") or None


def ablation_result(run: Run) -> Comparison | None:
    return jobs.finding(run, "ablation")


def baselines_result(run: Run, ablation: Comparison) -> Comparison | None:
    def work(report: Progress) -> Comparison:
        with workers(scheduler()):
            return add_baselines(ablation, run, progress=report)

    button = "Fit the baselines" if run.n_train_rows > _MOST_UNASKED else None
    if (fitted := jobs.result("baselines", run.fingerprint, work, button=button)) is not None:
        run.findings["baselines"] = fitted
    return fitted


def so_far(run: Run, ablation: Comparison) -> Comparison:
    """The ablation, with the baselines and the user's model where they are ready."""
    fitted: Comparison = jobs.finished("baselines", run.fingerprint) or ablation
    try:
        own = own_method(run)
    except InputError:
        own = None  # the panel that takes the file says why
    if own is None:
        return fitted
    key = ("with own", run.fingerprint, len(fitted.methods), own.description, own.scores.tobytes())
    return state.cached(key, lambda: fitted.with_methods([own]))


def metric_choice(offered: tuple[str, ...], default: str, key: str) -> str:
    if len(offered) < 2:
        return default
    chosen = st.segmented_control(
        "Measure",
        offered,
        default=default,
        required=True,
        key=state.widget_key(f"compare-metric-{key}"),
        persist_state="session",
        help="Accuracy is the share of bags called rightly. Balanced accuracy gives both classes "
        "the same weight. AUC judges the ranking of bags, whatever the threshold.",
    )
    return chosen or default
