"""Does MIKI carry over to a new site?"""

import streamlit as st

from milviz._utils.words import counted
from milviz.analysis import site_words
from milviz.analysis.baselines import BASELINES
from milviz.analysis.batch import Results
from milviz.analysis.site_findings import SiteResults
from milviz.analysis.sites import Sites
from milviz.experiment.recipe import EACH_SITE, Recipe
from milviz.export import write_up
from milviz.figures.sites import site_scores
from milviz.ui import charts, running, state
from milviz.ui.compare import batches
from milviz.ui.compare.shared import metric_choice
from milviz.ui.text import answer, literal, show_note


def sites_panel() -> None:
    """It needs no run: it takes the current bags and settings."""
    dataset, setup = state.workspace().dataset, running.under("MIKI", state.workspace().setup)
    if not dataset.sites:
        show_note(
            "With bags from several hospitals, speakers or other sites, this tests on each site in "
            "turn. On the Bags page, give the role “site” to the column that names them."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Baselines"):
            baselines = batches.baselines_choice("sites", list(BASELINES))
        plan = Sites(dataset, setup, baselines=baselines)
        batches.start_or_stop("sites", plan, "Leave out each site")
        sites = counted(len(dataset.sites), "site")
        settings = "" if plan.target.outcome else ", with MIKI's current settings"
        st.caption(
            f"The {sites} of {literal(dataset.name)}{settings}. A click on a result makes that "
            "site the test side on every page."
        )
    invitation = (
        "Each site is the test side in turn. For each, milviz tests whether its keys shifted, and "
        "measures MIKI with and without adaptation, and the baselines."
    )
    if plan.target.outcome:
        invitation = "Each site is the test side in turn, for the automatic choice and baselines."
    batches.results("sites", plan, _results, invitation)


def _results(plan: Sites, done: Results) -> None:
    above, usual = st.container(), SiteResults(plan, done).metric
    offered = [name for name in plan.target.METRICS if not plan.target.named(name).is_loss]
    found = SiteResults(plan, done, metric_choice(plan.target, offered, usual, "sites"))
    names = list(found.sites)
    with above:
        answer(site_words.headline(found))
        st.markdown(literal(site_words.summary(found)))
        figure = site_scores(found, plan.setup.test_site)
        recipe = Recipe.of(plan.dataset, plan.setup_of((EACH_SITE, 0)))
        charts.show(
            figure,
            "sites",
            on_click=lambda point: _open(names[int(point[0])]),
            made_by=recipe.caption,
        )
    for note in site_words.notes(found):
        show_note(note)
    charts.table(
        site_words.overview(found),
        "sites-table",
        on_select=lambda row: _open(row["site"]),
        column_config={"adaptation": st.column_config.TextColumn(width=140)},
    )
    charts.csv_button(plan.by_method(done), "sites", "Unrounded figures")
    charts.paragraph_of_methods(write_up.of_sites(plan))


def _open(site: str) -> None:
    state.choose(test_site=site)
    running.start()
