"""The panels of Recent runs: the list, two runs side by side, and where they are kept."""

from datetime import UTC, datetime, timedelta, timezone
from functools import partial

import numpy as np
import streamlit as st
from pandas import DataFrame

from milviz._utils.places import writing_to
from milviz._utils.words import two_places
from milviz.analysis import two_runs
from milviz.export.store import MAX_UNNAMED_RUNS, Entry, Store, megabytes, run_key
from milviz.ui import charts, jobs, keeper, opening, state, widgets
from milviz.ui.text import answer, literal, plain_errors, show_note, show_warning

_LONGEST_NAME = 80


def page() -> None:
    tab = keeper.current()
    if tab is None or (store := tab.store) is None:
        show_note(
            "Nothing is kept on disk, since the explorer was started without a workspace. A reload "
            "keeps your work, and a restart loses it."
        )
        return
    keeper.catch_up(tab)
    if tab.trouble:
        show_warning(f"{tab.trouble} A restart would lose that: use Save and export.")
    entries = store.entries()
    panels = {"Runs": _list_panel, "Compare two": _pair_panel}
    widgets.lazy_tabs({name: partial(f, store, entries) for name, f in panels.items()}, "runs-tab")
    _folder_panel(store)


def _list_panel(store: Store, entries: list[Entry]) -> None:
    if not entries:
        show_note("Each result is listed here once MIKI has run." if store.is_on else "None.")
    run = state.workspace().run
    for entry in entries:
        with st.container(border=True, key=entry.key):
            _row(store, entry, is_open=run is not None and run_key(run) == entry.key)


def _row(store: Store, entry: Entry, *, is_open: bool) -> None:
    named, about, actions = st.columns([3, 7, 2.4], vertical_alignment="center")
    with named:
        widgets.kept(
            st.text_input,
            "Name",
            f"name-{entry.key}",
            entry.name,
            partial(store.rename, entry.key),
            placeholder="Name it, to keep it",
            max_chars=_LONGEST_NAME,
            label_visibility="collapsed",
        )
    with about, st.container(gap=None):
        st.markdown(f"**{_headline(entry)}**" + " :blue-badge[open now]" * is_open)
        st.caption(literal(entry.described))
    with actions, st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        is_wanted = st.button("Reopen", key=f"reopen-{entry.key}")
        with st.popover("Delete", type="tertiary"):
            delete = partial(keeper.delete_run, store, entry.key)
            st.button("Delete it for good", key=f"delete-{entry.key}", on_click=delete)
    if is_wanted:
        with plain_errors():
            with st.spinner("Opening…"):
                opening.adopt(store.get(entry.key))
            st.switch_page("pages/overview.py")


def _headline(entry: Entry) -> str:
    zone = timezone(timedelta(minutes=-(st.context.timezone_offset or 0)))
    made = datetime.fromtimestamp(entry.made, UTC).astimezone(zone)
    scores = {"accuracy": entry.accuracy, "AUC": entry.auc, "R²": entry.r2}
    known = [f"{name} {two_places(score)}" for name, score in scores.items() if not np.isnan(score)]
    return " · ".join([f"{made.day} {made:%b, %H:%M:%S}", *known])


def _pair_panel(store: Store, entries: list[Entry]) -> None:
    if len(entries) < 2:
        show_note("This needs two runs. Change a setting, and run MIKI again.")
        return
    by_key, chosen, keys = {entry.key: entry for entry in entries}, state.held("two runs"), []
    for column, name, usual in zip(st.columns(2), two_runs.NAMES, entries[1::-1], strict=True):
        keys.append(chosen[name] if chosen.get(name) in by_key else usual.key)
        with column, st.container(gap="xxsmall"):
            widgets.kept(
                st.selectbox,
                f"Run {name}",
                f"run-{name}",
                keys[-1],
                partial(chosen.__setitem__, name),
                options=by_key,
                format_func=lambda key: _label(by_key[key]),
                help="One of the recent runs.",
            )
            st.caption(literal(by_key[keys[-1]].described))
    if found := jobs.result("two runs", tuple(keys), lambda _: _compared(store, keys)):
        _side_by_side(*found)


def _label(entry: Entry) -> str:
    return f"{entry.name or entry.described.split(' · ')[0]} · {_headline(entry)}"


def _compared(store: Store, keys: list[str]) -> tuple:
    """Tables and words only, so that neither run stays in memory."""
    first, second = map(store.get, keys)
    changes = first.recipe.changes_to(second.recipe)
    shared = two_runs.on_shared_bags(first, second)
    flips = None if shared is None or shared.target.outcome else shared.flips_table(*shared.methods)
    tables = two_runs.scores_table(first, second), two_runs.settings_table(first, second), flips
    words = two_runs.warnings(first, second), two_runs.sentence(first, second, shared)
    return *words, changes, *tables


def _side_by_side(
    warnings: list[str],
    sentence: str,
    changes: list[str],
    scores: DataFrame,
    settings: DataFrame,
    flips: DataFrame | None,
) -> None:
    if warnings:
        show_warning(" ".join(warnings))
    answer(sentence)
    st.markdown(literal(f"From A to B, {'; '.join(changes) or 'no setting changed'}."))
    left, right = st.columns([2, 3])
    with left:
        charts.table(scores, "two-scores")
    with right:
        charts.table(settings, "two-settings", height=283)
    if flips is not None and len(flips):
        named = {c: c.replace("before", "in A").replace("after", "in B") for c in flips.columns}
        charts.table(flips.rename(columns=named), "two-flips")


def _folder_panel(store: Store) -> None:
    def switch(on: bool) -> None:
        with writing_to(store.folder):
            store.switch(on)

    st.caption(
        f"Your data, settings and results are kept in {literal(store.folder)}, for this browser "
        f"only. The workspace takes {megabytes(store.size())} of at most {megabytes(store.limit)}. "
        f"Named runs stay; of the others, the last {MAX_UNNAMED_RUNS} do while there is room."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        about = "When it is off, nothing more is written, and a restart begins afresh."
        widgets.kept(st.toggle, "Keep my work on disk", "keeps", store.is_on, switch, help=about)
        if not store.is_on:
            with st.popover("Delete all that is kept", type="tertiary"):
                st.button("Delete it all for good, named runs too", on_click=store.clear)
