"""The scores of the user's own model, which belong to the bags that they were given for."""

import math
from dataclasses import dataclass, replace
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

_HELD = "own-scores"


@dataclass(frozen=True, eq=False)
class _Upload:
    scores: ScoreTable
    made_for: str
    column: str | None = None
    threshold: float | None = None


def own_method(run: Run) -> Method | None:
    """The scores that were uploaded for this run's bags, if any. May raise `InputError`."""
    if (held := _uploads().get(_bags_of(run))) is None:
        return None
    return state.cached(held, lambda: held.scores.method(run.test, held.column, held.threshold))


def own_scores_panel(run: Run) -> None:
    uploads, key = _uploads(), _bags_of(run)

    def receive(file: Any) -> None:
        made_for = provenance.described(run.dataset, replace(run.setup, settings={}))
        table = ScoreTable.read(file.name, file.getvalue())
        uploads[key] = _Upload(table, made_for.removesuffix(" · default settings"))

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
                f"{last.scores.name} is set aside, since it scores other bags than this run's: "
                f"{last.made_for}. It returns with them."
            )
        with st.container(horizontal=True):
            template = pd.DataFrame({"bag": run.test.ids, "score": ""})
            charts.csv_button(template, "your-scores", "A table to fill in")
            if key in uploads:
                st.button("Remove your model", type="tertiary", on_click=remove)


def _uploads() -> dict[Any, _Upload]:
    return st.session_state.setdefault(_HELD, {})


def _bags_of(run: Run) -> tuple[str, str]:
    """Ids are not enough: another seed draws other bags under the same ids."""
    return run.split.fingerprint, str(run.positive)


def _reading(run: Run, held: _Upload) -> None:
    def change(**choices: Any) -> None:
        _uploads()[_bags_of(run)] = replace(held, **choices)

    threshold = held.threshold
    try:
        if own := own_method(run):
            threshold = own.threshold
            st.caption(literal(own.description))
    except InputError as error:
        show_error(error, here="Compare")
    if not held.scores.candidates:
        return
    with st.container(horizontal=True):
        widgets.kept(
            st.selectbox,
            "Column of scores",
            "own-column",
            held.column or held.scores.likely_column,
            lambda column: change(column=column, threshold=None),
            options=held.scores.candidates,
            width=260,
            help="A higher score must mean positive.",
        )
        widgets.number(
            "Positive above",
            "own-threshold",
            threshold,
            lambda new: change(threshold=new),
            bounds=(-math.inf, math.inf),
            step=0.05,
            optional="by the scores' range",
            width=260,
            help="At first 0.5 for probabilities, 50 for percentages and 0 for margins. Choosing "
            "it by the test result flatters your model.",
        )
