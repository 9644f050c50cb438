"""The panels that compare methods on the run's own split."""

import numpy as np
import streamlit as st

from milviz._utils.errors import InputError
from milviz.analysis import findings, verdict
from milviz.analysis.chance import doubted
from milviz.analysis.comparison import Comparison
from milviz.analysis.instance_scores import HOW_MEASURED, InstanceScores
from milviz.analysis.methods import BASELINE, OWN, STAGE, VARIANT, Method
from milviz.analysis.targets import has_several
from milviz.experiment.run import Run
from milviz.export import write_up
from milviz.figures.comparing import baseline_scores, flipped_bags, miki_ladder, roc_curves
from milviz.figures.instance_scores import bag_side_by_side, instance_aucs
from milviz.ui import charts, filtering, jobs, picking, state, widgets
from milviz.ui.compare.shared import cluster, metric_choice
from milviz.ui.own_scores import own_method, own_scores_panel
from milviz.ui.text import answer, literal, show_note, show_warning

_LATER = "Baselines join the list once their tab has fitted them."


@st.fragment
def parts_panel(run: Run) -> None:
    ablation = run.findings["ablation"]
    answer(verdict.ablation_sentence(ablation))
    figure = st.container()
    metric = metric_choice(ablation.target, ablation.metrics, ablation.deciding_metric, "parts")
    with figure:
        charts.show(miki_ladder(ablation, metric=metric), "ablation")
    with st.expander("What each row is"):
        rows = ablation.of_kind(STAGE, VARIANT)
        st.markdown("\n".join(f"- **{literal(m.name)}.** {literal(m.description)}" for m in rows))
    _table(ablation, "ablation-table")


@st.fragment
def flips_panel(run: Run) -> None:
    if not (run.offers("adaptation") or _fit_baselines(run)):
        return
    comparison, sentence = _so_far(run), st.container()
    left, right = st.columns([2, 3], gap="medium")
    with right:
        with st.container(horizontal=True):
            before, after = (
                _method_choice(comparison, label, usual)
                for label, usual in zip(("Before", "After"), comparison.usual_pair, strict=True)
            )
        if len(table := comparison.flips_table(before, after)):
            charts.table(
                table,
                "flipped-bags",
                on_select=lambda row: state.select("test", row["bag"]),
                height=min(250, 38 + 35 * len(table)),
                within=(run.split, "test"),
            )
        picking.selection_line(run.split)
    with sentence:
        answer(verdict.flips_sentence(comparison, before, after))
    with left:
        figure = flipped_bags(comparison, before.name, after.name, shown=filtering.shown(run.split))
        picking.show(figure, "flips", run.split, picking.test_bag)


@st.fragment
def baselines_panel(run: Run) -> None:
    has_baselines, comparison = _fit_baselines(run), _so_far(run)
    if comparison.of_kind(BASELINE, OWN) or has_baselines:
        above = st.container()
        metric = metric_choice(
            comparison.target, comparison.metrics, comparison.deciding_metric, "baselines"
        )
        with above:
            if has_baselines:
                answer(verdict.baseline_sentence(comparison, metric))
            for own in comparison.of_kind(OWN):
                answer(verdict.own_sentence(comparison, own, metric))
            charts.show(baseline_scores(comparison, metric=metric), "baselines")
    st.caption(literal(" ".join([verdict.on_baselines(comparison), *comparison.notes])))
    own_scores_panel(run)
    _table(comparison, "all-methods")
    with st.container(horizontal=True):
        if comparison.metrics:
            charts.csv_button(comparison.metrics_table(), "metrics", "Unrounded figures")
        charts.csv_button(comparison.scores_table(), "scores", "Every method's bag scores")
    charts.paragraph_of_methods(write_up.of_run(run, comparison))


@st.fragment
def instances_panel(run: Run) -> None:
    if not _fit_baselines(run):
        return
    comparison, test = _so_far(run), run.test
    found = state.cached(
        ("instance scores", comparison), lambda: InstanceScores.of(run, comparison)
    )
    answer(doubted(run, found.sentence))
    if has_several(run):
        st.caption("With several classes, an instance has its highest score as a key of any class.")
    if found.is_measurable:
        charts.table(found.metrics_table(), "instance_metrics")
        st.caption(HOW_MEASURED)
    side, bag, _ = state.selected(run.split) or (None, 0, None)
    bag = (
        bag if side == "test" else int(np.atleast_2d(comparison.main.scores.T).max(axis=0).argmax())
    )
    *left, right = st.columns([2, 3] if found.aucs else 1, gap="medium")
    for column in left:
        with column:
            charts.show(instance_aucs(found), "instance-aucs")
    with right:
        charts.show(bag_side_by_side(found, bag), "instances-side-by-side")
        widgets.kept(
            st.selectbox,
            "Test bag",
            "instances-bag",
            test.ids[bag],
            lambda chosen: state.select("test", chosen),
            options=test.ids.tolist(),
            filter_mode="prefix",
            help="At first the bag of the highest score, or the test bag selected on any page.",
        )
    charts.table(found.table(test.rows(bag)), "bag-instance-scores")
    charts.csv_button(found.table(), "instance-scores", "Every test instance")
    if len(found.scores.columns) == 1:
        st.caption("No baseline that was fitted for this run scores instances.")


@st.fragment
def roc_panel(run: Run) -> None:
    comparison = _so_far(run)
    if "AUC" not in comparison.metrics:
        show_note(
            "ROC curves need labelled test bags of two classes or more. The tab “Flipped bags” "
            "shows where the methods disagree."
        )
        return
    answer(verdict.ranking_sentence(comparison))
    figure = st.container()
    usual = [*comparison.ends, *comparison.of_kind(OWN)]
    if comparison.of_kind(BASELINE):
        usual.append(comparison.best_baseline("AUC"))
    names = widgets.remembered(
        st.multiselect,
        "Methods",
        "roc-methods",
        [method.name for method in usual],
        options=[method.name for method in comparison.methods],
        placeholder=f"This run of {run.method}",
        help=f"The curves to draw. {_LATER}",
    )
    with figure:
        charts.show(roc_curves(comparison, names), "roc")


def _fit_baselines(run: Run) -> bool:
    button = "Fit the baselines" if findings.is_slow(run, "baselines") else None
    return jobs.finding(run, "baselines", button=button, within=cluster) is not None


def _so_far(run: Run) -> Comparison:
    """The run's own forms, with the baselines and the user's model where they are ready."""
    fitted: Comparison = run.findings.get("baselines") or run.findings[findings.own_forms(run)]
    try:
        own = own_method(run)
    except InputError:
        own = None  # the panel that takes the file says why
    if own is None:
        return fitted
    key = ("with own", fitted, own)  # each is made once for its content
    return state.cached(key, lambda: fitted.with_methods([own]))


def _table(comparison: Comparison, key: str) -> None:
    for skipped in comparison.skipped.values():
        show_warning(skipped.sentence)
    charts.table(comparison.summary_table(), key)


def _method_choice(comparison: Comparison, label: str, usual: Method) -> Method:
    name = widgets.remembered(
        st.selectbox,
        label,
        f"flips-{label}",
        usual.name,
        options=[method.name for method in comparison.methods],
        help=f"Any two methods can be set side by side. {_LATER}",
    )
    return comparison.method(name)
