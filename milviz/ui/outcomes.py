"""The Overview's and the Errors page's panels for a continuous outcome."""

from functools import partial

import streamlit as st

from milviz import figures
from milviz._utils.errors import InputError
from milviz.analysis import columns, summary
from milviz.analysis.errors import groupings
from milviz.analysis.residuals import Residuals
from milviz.experiment.outcome_run import OutcomeRun
from milviz.ui import charts, cutting, filtering, maps, mistakes, picking, widgets
from milviz.ui.text import answer, literal, show_note


@st.fragment
def overview_panel(run: OutcomeRun) -> None:
    answer(summary.predictions_sentence(run, filtering.active(run.split)))
    left, right = st.columns(2, gap="medium")
    with left:
        picking.show(filtering.draw(figures.predicted_against_true, run), "predicted", run.split)
        st.page_link("pages/errors.py", label="The residuals", icon=":material/arrow_forward:")
    with right:
        view = maps.view(run.split)
        figure = filtering.draw(figures.positiveness_map, run, view=view, height=380)
        maps.show(figure, view, "overview-map")
        label = "Each instance's part in its bag"
        st.page_link("pages/inspector.py", label=label, icon=":material/arrow_forward:")
    picking.selection_line(run.split)
    cutting.offer("Asking whether the key instances shifted, or whether MIKI helps,")


@st.fragment
def errors_panel(run: OutcomeRun) -> None:
    shown = filtering.shown(run.split)
    try:
        found = Residuals.of(run, shown.bags_on("test"))
    except InputError as error:
        show_note(str(error))
        charts.show(filtering.draw(figures.predicted_against_true, run), "predicted")
        return
    if not len(found.positions):
        show_note("No labelled test bag passes the filter. Widen it above, or clear it.")
        return
    answer(summary.predictions_sentence(run, filtering.active(run.split)))
    panels = {
        "Predicted against true": _against_true,
        "By site or column": _by_column,
        "Farthest off": _farthest,
    }
    widgets.lazy_tabs({name: partial(p, found) for name, p in panels.items()}, "residuals-tab")
    picking.selection_line(run.split)


def _against_true(found: Residuals) -> None:
    figure = filtering.draw(figures.predicted_against_true, found.run)
    picking.show(figure, "predicted", found.run.split)


def _farthest(found: Residuals) -> None:
    run, table = found.run, found.worst_first()

    def heading(position: int) -> str:
        true, predicted = map(run.worded, table.loc[position, ["label", "prediction"]])
        return f"**{literal(run.test.ids[position])}**: true {true}, predicted {predicted}"

    mistakes.bag_list(run, table.index.to_numpy(), table, heading, st.container())


def _by_column(found: Residuals) -> None:
    run = found.run
    left, right = st.columns([2, 3], gap="medium")
    with left:
        about = "A bag counts under every value that one of its instances has."
        names = groupings(run.split)
        look = {"options": names, "format_func": columns.caption, "help": about}
        name = widgets.remembered(st.selectbox, "Residuals by", "residuals-by", names[0], **look)
        answer(found.sentence_by(table := found.by(name), name))
        st.caption("Each further column that you try is one more chance of a false lead.")
    with right:
        picking.show(filtering.draw(figures.residuals_by, run, name), "residuals", run.split)
    formats = dict.fromkeys(table.columns[2:], charts.SIGNIFICANT)
    charts.table(table, "residuals-table", column_config=formats, within=(run.split, "test"))
