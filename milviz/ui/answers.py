"""The Overview's panels: the result at a glance, and the four answers."""

import streamlit as st

from milviz import figures
from milviz.analysis import findings, key_features, summary
from milviz.analysis.targets import OF_ONE_CLASS
from milviz.experiment.controls import EXPECTED_SHARE
from milviz.experiment.run import Run
from milviz.figures import theme
from milviz.figures.key_features import key_heatmap
from milviz.figures.sources import view_note
from milviz.ui import charts, filtering, jobs, maps, picking, running, state, widgets
from milviz.ui.compare.sweeps import open_share_sweep
from milviz.ui.text import answer, literal, show_warning

# A question's figure, and where to read more.
_EVIDENCE = {
    "shift": ("shift_shares", "shift", "The shift test in full"),
    "keys": ("prototype_counts", "miki", "Positiveness, prototypes and weights"),
    "ablation": ("miki_ladder", "compare", "Baselines, and the bags that flip"),
    "structure": ("structure_accuracy", "graphs", "Every bag as a graph"),
}
_WITHOUT_PROTOTYPES = {"keys": ("positiveness_distribution", "inspector", "Each bag's instances")}


def result_panel(run: Run) -> None:
    if run.whole is not run:
        _of_all_classes(run.whole)
        _of_one_class(run)
        return
    _at_a_glance(run)
    if not run.offers("adaptation") or state.workspace().setup.method != run.setup.method:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=420):
            widgets.setting(EXPECTED_SHARE)
        share = state.workspace().setup.settings.get(EXPECTED_SHARE.name)
        if share != run.settings[EXPECTED_SHARE.name]:
            running.run_button("share", "Run again")
        if st.button("What if that share is wrong?", type="tertiary", icon=":material/show_chart:"):
            open_share_sweep()


@st.fragment
def _of_all_classes(run: Run) -> None:
    _verdict(run)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        view = maps.view(run.split, always=run.prototype_rows)
        figure = filtering.draw(figures.positiveness_map, run, view=view, height=390)
        maps.show(figure, view, "overview-classes")
    with right:
        picking.show(filtering.draw(figures.bag_scores, run), "overview-calls", run.split)


@st.fragment
def _of_one_class(view: Run) -> None:
    st.subheader(literal(view_note(view).rstrip(".")), anchor=False)
    _keys_and_weights(view)


@st.fragment
def _at_a_glance(run: Run) -> None:
    _verdict(run)
    _keys_and_weights(run)


def _verdict(run: Run) -> None:
    answer(summary.predictions_sentence(run, filtering.active(run.split)))
    whole = "Not filtered. " if filtering.active(run.split) else ""
    st.markdown(literal(whole + summary.share_sentence(run)))


def _keys_and_weights(run: Run) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        view = maps.view(run.split, always=run.prototype_rows)
        maps.show(
            filtering.draw(figures.positiveness_map, run, view=view, height=390),
            view,
            "overview-map",
        )
    with right:
        if run.offers("weights"):
            charts.show(
                filtering.draw(figures.weight_histogram, run, height=390), "overview-weights"
            )
        else:
            picking.show(filtering.draw(figures.bag_scores, run), "overview-scores", run.split)
    picking.selection_line(run.split)
    for warning in summary.weight_warnings(run):
        show_warning(warning)


def four_answers(run: Run) -> None:
    questions = findings.questions(run)
    cells = [*st.columns(2, border=True), *st.columns(len(questions) - 2, border=True)]
    evidence = _EVIDENCE if run.offers("prototypes") else _EVIDENCE | _WITHOUT_PROTOTYPES
    for cell, (name, question) in zip(cells, questions.items(), strict=True):
        with cell:
            st.subheader(question, anchor=False)
            asked = run if name in OF_ONE_CLASS else run.whole
            if run.whole is not run:
                st.caption(literal(view_note(asked) or f"All {len(asked.classes)} classes."))
            if name == "keys" or _is_found(asked, name):
                figure, page, label = evidence[name]
                answer(summary.answer(asked, name))
                draw = getattr(figures, figure)
                drawn = filtering.draw(draw, asked) if name == "keys" else draw(asked)
                charts.show(drawn, f"answer-{name}")
                st.page_link(f"pages/{page}.py", label=label, icon=":material/arrow_forward:")


def keys_panel(run: Run) -> None:
    with st.container(border=True):
        st.subheader("What are the keys like?", anchor=False)
        if not _is_found(run, "key features"):
            return
        groups = run.findings["key features"]
        answer(key_features.sentence(run, groups))
        if groups:
            charts.show(theme.preface(key_heatmap(run, groups), view_note(run)), "key-features")
            with st.expander("Their means, beside the other instances'"):
                means = dict.fromkeys(key_features.MEANS, charts.SIGNIFICANT)
                charts.table(key_features.table(run, groups), "keys", column_config=means)


def _is_found(run: Run, name: str) -> bool:
    button = "Find out" if findings.is_slow(run, name) else None
    return jobs.finding(run, name, button=button) is not None
