"""Which method is best on these bags, over many splits?"""

import streamlit as st

from milviz._utils.words import counted
from milviz.analysis.batch import Results
from milviz.analysis.cross_validation import USUAL_FOLDS, CrossValidation, blind_methods
from milviz.experiment import design
from milviz.export import write_up
from milviz.figures.cross_validation import fold_scores
from milviz.io.bag_columns import own_folds
from milviz.models.methods import FITTED, REGRESSORS
from milviz.ui import charts, out_of_fold, state, widgets
from milviz.ui.compare import batches
from milviz.ui.compare.shared import metric_choice
from milviz.ui.text import answer, literal

_NAME = "cv"
_USUAL = ["MIKI", "miGraph", "mean-logistic"]
_REGRESSING = ["no-graph", "miGraph", "pooling", "mean-logistic"]


def cross_validation_panel() -> None:
    """It needs no run: it takes the current bags and settings."""
    dataset, setup = state.workspace().dataset, state.workspace().setup
    outcome = design.predicted_outcome(dataset, setup)
    offered = REGRESSORS if outcome else FITTED
    methods = widgets.remembered(
        st.multiselect,
        "Methods",
        "cv-regressors" if outcome else "cv-methods",
        [*(_REGRESSING if outcome else _USUAL), *blind_methods(dataset)],
        options=list(offered),
        format_func=lambda key: offered[key].title,
        placeholder="Choose at least one",
        help="All get the same folds. The others are compared with the first.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        has_own = dataset.bags is not None and bool(own_folds(dataset.bags))
        n_folds, n_repeats = (USUAL_FOLDS, 1) if has_own else _counts()
        plan = CrossValidation(
            dataset, setup, baselines=tuple(methods), n_folds=n_folds, n_repeats=n_repeats
        )
        beside = st.container(width="content")
    plan = state.cached((_NAME, plan.subject, plan.wanted, n_folds, n_repeats), plan.prepared)
    with beside:
        batches.start_or_stop(_NAME, plan, "Cross-validate")
    bags = f"{counted(len(plan.bags), 'bag')} of {dataset.name}"
    st.caption(literal(" ".join([f"The {bags}, in {plan.folds.description}.", *plan.notes])))
    invitation = (
        "One split can flatter any method. Here each fold is held out in turn, so that every bag "
        "is scored by methods that never saw its label."
    )
    batches.results(_NAME, plan, _results, invitation, offers_runs=False)


def _counts() -> tuple[int, int]:
    about = "Each keeps each class's share, and keeps groups and copies whole."
    folds = widgets.number("Folds", "cv-folds", USUAL_FOLDS, bounds=(2, 100), width=130, help=about)
    about = "Each repeat draws other folds. That steadies the means, and takes as much longer."
    return folds, widgets.number("Repeats", "cv-repeats", 1, bounds=(1, 100), width=130, help=about)


def _results(plan: CrossValidation, done: Results) -> None:
    if not plan.wanted:
        return
    found, above = plan.results(done), st.container()
    offered = [measure.name for measure in plan.target.MEASURES]
    measure = metric_choice(plan.target, offered, plan.target.RANKING, _NAME)
    with above:
        answer(found.sentence)
        charts.show(fold_scores(found, measure), _NAME, made_by=plan.recipe(found.first).caption)
    _errors_buttons(plan, done)
    st.caption("Means over the folds, with 95% intervals that allow for shared training bags.")
    charts.table(found.worded_table(), "cv-means")
    if len(found.titles) > 1:
        charts.table(found.worded_table(differences=True), "cv-differences")
    with st.container(horizontal=True):
        charts.csv_button(found.table(), "cv", "Unrounded figures")
        charts.csv_button(found.by_fold, "cv_folds", "Every fold")
        charts.csv_button(plan.by_bag(done), "cv_scores", "Every bag's score")
    if found.is_whole:
        charts.paragraph_of_methods(write_up.of_cross_validation(plan))


def _errors_buttons(plan: CrossValidation, done: Results) -> None:
    if not plan.whole_repeats(done):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Every bag's score, on the Errors page:", width="content")
        for key, title in plan.titles.items():
            if st.button(title, key=f"cv-errors-{key}", icon=":material/arrow_forward:"):
                out_of_fold.open_on_errors(plan, done, key)
