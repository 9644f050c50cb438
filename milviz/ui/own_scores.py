"""The scores of the user's own model, which belong to the bags that they were given for."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from milviz._utils.errors import InputError
from milviz.analysis.methods import Method
from milviz.analysis.own_scores import as_method
from milviz.data.labels import labels_of
from milviz.data.split import Split
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import ScoreFile, Setup, two_classes
from milviz.experiment.kinds import kind_of_run
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run
from milviz.experiment.score_table import Matched, ScoreTable
from milviz.models.methods import GIVEN
from milviz.ui import charts, opening, state, widgets
from milviz.ui.text import literal, show_error, show_note
from milviz.ui.upload.files import Source

_HELD = "own-scores"
_Upload = dict[str, Any]  # plain, so that it is kept: source, made_for, the choices, earlier


class Scored(NamedTuple):
    """The bags that scores are for: a run's, or the current ones, which need no fit."""

    dataset: Dataset
    setup: Setup
    split: Split
    positive: Any

    @classmethod
    def of(cls, run: Run | None) -> "Scored":
        if run := run and run.whole:
            return cls(run.dataset, run.setup, run.split, run.positive)
        now = state.workspace().dataset, state.workspace().setup
        return cls(*now, *two_classes(state.split(), *now))

    @property
    def classes(self) -> list[Any]:
        """Those that each need a column of scores; none where one column serves."""
        classes = sorted(set(labels_of(self.split.train)))
        return classes if len(classes) > 2 else []

    @property
    def key(self) -> tuple[str, str]:
        """Ids are not enough: another seed draws other bags under the same ids."""
        return self.split.fingerprint, str(self.positive)


def own_method(run: Run) -> Method | None:
    """The scores that were uploaded for this run's bags, if any. May raise `InputError`.

    While a new file is refused, the earlier one stays in use.
    """
    sides = Scored.of(run)
    if run.setup.method == GIVEN or (held := _uploads().get(sides.key)) is None:
        return None
    return as_method(_matched(sides, _in_use(sides, held) or held))


def _matched(sides: Scored, held: _Upload) -> Matched:
    source, choices = held["source"], (held["column"], held["threshold"], held.get("ids"))
    key = _HELD, source.digest, choices, sides.key
    test, table = sides.split.test, _table(source)
    if classes := sides.classes:
        return state.cached(key, lambda: table.matched_classes(test, classes, *choices)[0])
    return state.cached(key, lambda: table.matched(test, *choices))


def _in_use(sides: Scored, held: _Upload | None) -> _Upload | None:
    for upload in filter(None, (held, held and held.get("earlier"))):
        with suppress(InputError):
            _matched(sides, upload)
            return upload
    return None


def _open_as_run(sides: Scored, held: _Upload) -> None:
    source, setup = held["source"], sides.setup.with_method(GIVEN)
    choices = {"score_column": held["column"], "threshold": held["threshold"]}
    settings = setup.settings | choices | {"id_column": held.get("ids")}
    file = ScoreFile(source.name, source.content[source.name], sides.split.fingerprint)
    setup = replace(setup, settings=settings, scores=file)
    given = sides.dataset, setup, sides.split
    opening.adopt(kind_of_run(*given).on(*given, sides.positive))
    st.switch_page("pages/overview.py")


def own_scores_panel(run: Run | None = None) -> None:
    if (run.split if run else state.split()).train.outcome:  # scores are of classes
        return
    sides = Scored.of(run)
    uploads, key = _uploads(), sides.key

    def receive(file: Any) -> None:
        made_for = Recipe.of(sides.dataset, sides.setup).data_caption
        _table(source := Source.of_uploads([file]))  # an unreadable file changes nothing
        earlier = _in_use(sides, uploads.get(key))
        uploads[key] = {"source": source, "made_for": made_for, "column": None, "threshold": None}
        uploads[key]["earlier"] = earlier and earlier | {"earlier": None}

    def remove() -> None:
        held = uploads.pop(key, None)
        if (in_use := _in_use(sides, held)) and in_use is not held:  # only the refused file goes
            uploads[key] = in_use

    with st.container(border=True):
        widgets.uploader(
            "Add your own model: a table with the columns bag and score"
            + ", one for each class" * bool(sides.classes),
            _HELD,
            receive,
            help="One row for each test bag, or for each of their instances, where a bag takes its "
            "top score. With the columns instance and attention too, you get overlays. A higher "
            "score means positive. Train your model on the training bags only.",
        )
        if key in uploads:
            _reading(sides, uploads[key])
        elif uploads:
            last = [*uploads.values()][-1]
            show_note(
                f"{last['source'].name} is set aside, since it scores other bags than this "
                f"run's: {last['made_for']}. It returns with them."
            )
        with st.container(horizontal=True):
            about = "For the Inspector, the overlays, the Errors page and the report."
            if (held := _in_use(sides, uploads.get(key))) and st.button(
                "Open as a run", help=about
            ):
                _open_as_run(sides, held)
            columns = [f"score {name}" for name in sides.classes] or ["score"]
            template = pd.DataFrame({"bag": sides.split.test.ids} | dict.fromkeys(columns, ""))
            charts.csv_button(template, "your-scores", "A table to fill in")
            if key in uploads:
                name = literal(uploads[key]["source"].name)
                is_refused = _in_use(sides, uploads[key]) not in (None, uploads[key])
                label = f"Remove {name}" if is_refused else "Remove your model"
                st.button(label, type="tertiary", on_click=remove)


def _uploads() -> dict[Any, _Upload]:
    return state.held("own scores")


def _table(source: Source) -> ScoreTable:
    content = source.content[source.name]
    return state.cached((_HELD, source.digest), lambda: ScoreTable.read(source.name, content))


def _reading(sides: Scored, held: _Upload) -> None:
    scores, threshold, ids = _table(held["source"]), held["threshold"], held.get("ids")
    try:
        ids = scores.id_column(sides.split.test, ids)
        threshold = _matched(sides, held).threshold
    except InputError as error:
        show_error(error, here="Compare")
    if in_use := _in_use(sides, held):
        still = "" if in_use is held else "Still in use: "
        st.caption(still + literal(_matched(sides, in_use).description))
    with st.container(horizontal=True):
        widgets.kept(
            st.selectbox,
            "Column of bag ids",
            "own-ids",
            ids,
            lambda column: held.update(ids=column),
            options=list(scores.table.columns),
            width=220,
            help="It must name each test bag as your data does.",
        )
        if ids is None or sides.classes or not scores.candidates(ids):
            return
        widgets.kept(
            st.selectbox,
            "Column of scores",
            "own-column",
            held["column"] or scores.likely_column(ids),
            lambda column: held.update(column=column, threshold=None),
            options=scores.candidates(ids),
            width=220,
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
