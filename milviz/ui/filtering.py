"""The user's filter, as charts and tables ask for it. `filter_panel` has its controls."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from milviz.analysis import columns
from milviz.analysis.columns import Column
from milviz.analysis.filters import Shown, described
from milviz.data.split import Split
from milviz.experiment import design
from milviz.figures.sources import Source
from milviz.ui import class_view, state


def chosen() -> dict[str, Any]:
    """A condition for each column that the user has picked, blank or not. Each data set's own."""
    return state.held_with_data("filter")


def conditions() -> dict[str, Any]:
    return {name: c for name, c in chosen().items() if c and c != (None, None)}


def column(split: Split, name: str) -> Column:
    return state.cached(("column", split.fingerprint, name), lambda: columns.column(split, name))


def active(split: Split) -> Shown | None:
    """None with no filter, and for a stale result whose bags lack the filter's columns."""
    if not (wanted := conditions()) or not wanted.keys() <= set(columns.column_names(split)):
        return None
    run, labelled = state.workspace().run, class_view.whole_split(split)
    is_merged = run and run.setup.positive and len(design.classes_of(run.dataset)) > 2
    if run and run.split is split and is_merged:
        # The run has merged the classes, and the filter names the data's own.
        key = "split", design.split_key(run.dataset, run.setup)
        labelled = state.cached(key, lambda: design.make_split(run.dataset, run.setup))
    rows = state.cached(  # the rows alone: the cache would count the split's bytes again
        ("shown", split.fingerprint, repr(wanted)),
        lambda: Shown.of(split, wanted, lambda name: column(labelled, name)).rows,
    )
    return Shown(split, rows, described(wanted))


def shown(split: Split) -> Shown:
    return active(split) or Shown.all_of(split)


def draw(figure: Callable[..., go.Figure], source: Source, *args: Any, **options: Any) -> go.Figure:
    """One of the figures that follow the filter, under it."""
    return figure(source, *args, shown=shown(source.split), **options)


def narrowed_table(
    frame: pd.DataFrame, split: Split, side: str | None
) -> tuple[pd.DataFrame, str, str]:
    """The table, what to say of it, and the end of its file's name.

    With a ``side``, any column ``bag`` names its bags. With none, the index holds the split's rows.
    """
    if (kept := active(split)) is None:
        return frame, "", ""
    bags = kept.bags_on(side)
    if side is None:
        frame = frame[kept.rows[frame.index]]
    elif "bag" in frame:
        frame = frame[frame["bag"].isin(split.sides[side].ids[bags])]
    return frame, kept.note(side), f"-filtered-{bags.sum()}-of-{len(bags)}-bags"
