"""The scores of the user's own model, which belong to the bags that they were given for."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from milviz._utils.errors import InputError
from milviz.analysis.methods import Method
from milviz.analysis.own_scores import ScoreTable
from milviz.experiment import provenance
from milviz.experiment.run import Run
from milviz.ui import charts, state, widgets
from milviz.ui.text import literal, show_error, show_note
from milviz.ui.upload.files import Source

_HELD = "own-scores"
_Upload = dict[str, Any]  # source, made_for, column and threshold: plain, so that it is kept


def own_method(run: Run) -> Method | None:
    """The scores that were uploaded for this run's bags, if any. May raise `InputError`."""
    if (held := _uploads().get(_bags_of(run))) is None:
        return None
    source, choices = held["source"], (held["column"], held["threshold"])
    key = _HELD, source.digest, choices, _bags_of(run)
    return state.cached(key, lambda: _table(source).method(run.test, *choices))


def own_scores_panel(run: Run) -> None:
    uploads, key = _uploads(), _bags_of(run)

    def receive(file: Any) -> None:
        made_for = provenance.described(run.dataset, replace(run.setup, settings={}))
        made_for = made_for.removesuffix(" · default settings")
        _table(source := Source.of_uploads([file]))  # an unreadable file changes nothing
        uploads[key] = {"source": source, "made_for": made_for, "column": None, "threshold": None}

    def remove() -> None:
        uploads.pop(key, None)

    with st.container(border=True):
        widgets.uploader(
            "Add your own model: a table with the columns bag and score",
            _HELD,
            receive,
            help="One row for each test bag, or for each of their instances, where a bag takes its "
            "top score. A higher score means positive. Train your model on this run's training "
            "bags only.",
        )
        if key in uploads:
            _reading(run, uploads[key])
        elif uploads:
            last = [*uploads.values()][-1]
            show_note(
                f"{last['source'].name} is set aside, since it scores other bags than this "
                f"run's: {last['made_for']}. It returns with them."
            )
        with st.container(horizontal=True):
            template = pd.DataFrame({"bag": run.test.ids, "score": ""})
            charts.csv_button(template, "your-scores", "A table to fill in")
            if key in uploads:
                st.button("Remove your model", type="tertiary", on_click=remove)


def _uploads() -> dict[Any, _Upload]:
    return state.held("own scores")


def _table(source: Source) -> ScoreTable:
    content = source.content[source.name]
    return state.cached((_HELD, source.digest), lambda: ScoreTable.read(source.name, content))


def _bags_of(run: Run) -> tuple[str, str]:
    """Ids are not enough: another seed draws other bags under the same ids."""
    return run.split.fingerprint, str(run.positive)


def _reading(run: Run, held: _Upload) -> None:
    scores, threshold = _table(held["source"]), held["threshold"]
    try:
        if own := own_method(run):
            threshold = own.threshold
            st.caption(literal(own.description))
    except InputError as error:
        show_error(error, here="Compare")
    if not scores.candidates:
        return
    with st.container(horizontal=True):
        widgets.kept(
            st.selectbox,
            "Column of scores",
            "own-column",
            held["column"] or scores.likely_column,
            lambda column: held.update(column=column, threshold=None),
            options=scores.candidates,
            width=260,
            help="A higher score must mean positive.",
        )
        widgets.number(
            "Positive above",
            "own-threshold",
            threshold,
            lambda new: held.update(threshold=new),
            bounds=(-math.inf, math.inf),
            step=0.05,
            optional="by the scores' range",
            width=260,
            help="At first 0.5 for probabilities, 50 for percentages and 0 for margins. Choosing "
            "it by the test result flatters your model.",
        )
