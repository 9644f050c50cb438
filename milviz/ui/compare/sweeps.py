"""When does MIKI help?"""

import streamlit as st

from milviz.analysis.batch import Results
from milviz.analysis.curves import FLATTERY, NAMES, Curves
from milviz.analysis.sweep import SHARE, STRENGTH, USUAL_VALUES, Sweep, parse_values, values_text
from milviz.analysis.targets import has_several
from milviz.experiment import design
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run
from milviz.export import write_up
from milviz.figures.sweeps import sweep_curves
from milviz.ui import charts, running, state, widgets
from milviz.ui.compare import batches
from milviz.ui.compare.shared import metric_choice
from milviz.ui.text import answer, show_warning

TAB_KEY, SWEEP_TAB = "compare-tab", "When does it help?"
_INVITATION = (
    "A sweep fits MIKI again and again, with and without adaptation, to find where it helps. "
    "Choose what to vary, and run it: the curves grow as it goes."
)
_WITHOUT_LABELS = (
    "Measuring accuracy needs test labels. Without them, a sweep can still show how many bags are "
    "called positive as the share that you expect varies."
)


def sweep_panel(run: Run) -> None:
    controls, results = st.columns([1, 3], gap="medium")
    with controls:
        sweep = _chosen_sweep(run)
        batches.start_or_stop("sweep", sweep, "Run the sweep")
    with results:
        invitation = _WITHOUT_LABELS if run.test.labels is None else _INVITATION
        batches.results("sweep", sweep, _curves, invitation)


def open_share_sweep() -> None:
    """From another page."""
    state.held("views")["sweep-varied"] = SHARE
    st.session_state[TAB_KEY] = SWEEP_TAB
    st.switch_page("pages/compare.py")


def _chosen_sweep(run: Run) -> Sweep:
    can_shift = bool(run.dataset.world) or design.needs_splitting(run.dataset, run.setup)
    offered = [name for name in USUAL_VALUES if can_shift or name != STRENGTH]
    if has_several(run):
        offered.remove(SHARE)
    elif run.test.labels is None:
        offered = [SHARE]
    varied = widgets.remembered(
        st.selectbox,
        "Vary",
        "sweep-varied",
        offered[0],
        options=offered,
        format_func=lambda name: NAMES.get(name, name),
        help="The shift's strength, or one of MIKI's settings. The rest stays as it is.",
    )
    held = state.held("sweep values")

    def store(text: str) -> None:
        held[varied] = Sweep(run.dataset, run.setup, varied, parse_values(text), 1).values

    values = held.get(varied, USUAL_VALUES[varied])
    how = "The values to try, separated by commas."
    widgets.kept(st.text_input, "Values", f"sweep-{varied}", values_text(values), store, help=how)
    how = "Each value is run once with each seed. More seeds narrow the bands."
    n_repeats = widgets.number("Seeds", "sweep-seeds", 5, bounds=(1, 100), help=how)
    baselines = batches.baselines_choice("sweep", [])
    setup = running.under("MIKI", run.setup)
    return Sweep(run.dataset, setup, varied, values, n_repeats, baselines=baselines)


def _curves(sweep: Sweep, done: Results) -> None:
    above, metrics = st.container(), sweep.usable_metrics
    curves = Curves(sweep, done, metric_choice(sweep.target, metrics, metrics[0], "sweep"))
    with above:
        answer(curves.sentence)
        if curves.runs:
            made_by = Recipe.of(sweep.dataset, sweep.setup).caption
            charts.show(sweep_curves(curves), "sweep", made_by=made_by)
    if sweep.varied not in NAMES:
        show_warning(FLATTERY)
    if curves.caveat:
        st.caption(curves.caveat)
    charts.table(curves.table(), "sweep-means")
    charts.paragraph_of_methods(write_up.of_sweep(sweep))
